"""The report's figures, as SVG."""

import io

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

STYLE = {
    "font.size": 9,
    "svg.hashsalt": "cogcast",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _mean_curve(rows: pd.DataFrame, positive: str, false_rates: np.ndarray) -> np.ndarray:
    curves = (roc_curve(repeat["label"] == positive, repeat[f"p_{positive}"]) for _, repeat in rows.groupby("repeat"))
    return np.mean([np.interp(false_rates, false, true) for false, true, _ in curves], axis=0)


@mpl.rc_context(STYLE)
def roc(predictions: pd.DataFrame, classes: list[str]) -> str:
    """Each model's ROC curve, averaged over the repeats. More than two classes get a panel each."""
    positives = classes[-1:] if len(classes) == 2 else classes
    figure = Figure((3.6 * len(positives) + 1.5, 3.6), layout="constrained")
    false_rates = np.linspace(0, 1, 401)
    for axes, positive in zip(figure.subplots(1, len(positives), squeeze=False)[0], positives, strict=True):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.set_prop_cycle(mpl.cycler(linestyle=["-", "--"]) * mpl.rcParams["axes.prop_cycle"])
        if predictions["label"].eq(positive).nunique() == 2:
            for model, rows in predictions.groupby("model", sort=False):
                axes.plot([0, *false_rates], [0, *_mean_curve(rows, positive, false_rates)], label=model)
        title = f"{positive} against {classes[0] if len(classes) == 2 else 'the rest'}"
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity", title=title, aspect="equal")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
