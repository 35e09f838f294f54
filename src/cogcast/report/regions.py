"""The regions that matter, on pictures of the brain, and how steadily they are chosen."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cogcast import atlas
from cogcast.bundle import RESOURCES
from cogcast.features import regions, volumes
from cogcast.features.samples import CLINICAL
from cogcast.report.publishing import Block, Folder, number, text
from cogcast.report.results import TaskResults

SLICES_MM = (-26, -14, -2, 12, 28, 44, 58)
ORIGIN = 71  # the template's slice at z = 0
SHOWN = 10


@cache
def _slices(name: str) -> np.ndarray:
    """Side by side, seen from above."""
    voxels = volumes.read(RESOURCES / "template" / f"{name}.nii.gz")
    return np.hstack([voxels[14:-14, 14:-14, ORIGIN + z].T[::-1] for z in SLICES_MM])


def picture(values: np.ndarray, label: str, colours: str, limits: tuple[float, float]) -> Figure:
    """`values` has one for each AAL label from 0, or NaN."""
    figure = Figure((10.5, 1.95), layout="constrained")
    axes = figure.add_subplot()
    brain = np.where(_slices("colin27_mask") > 0, _slices("colin27"), np.nan)
    axes.imshow(brain, cmap="gray", vmin=-60, vmax=135, interpolation="none")
    painted = axes.imshow(
        values[_slices("aal").astype(int)], colours, vmin=limits[0], vmax=limits[1], interpolation="none"
    )
    axes.set_xticks(
        (np.arange(len(SLICES_MM)) + 0.5) * brain.shape[1] / len(SLICES_MM), [f"z = {z}" for z in SLICES_MM]
    )
    axes.set(yticks=[], frame_on=False)
    axes.tick_params(length=0)
    axes.text(0, 10, "L")
    figure.colorbar(painted, label=label, shrink=0.8, pad=0.01, aspect=12)
    return figure


def stability(selected: pd.Series) -> float:
    """The mean overlap (Jaccard) of two folds' choices."""
    pairs = list(combinations(map(set, selected), 2))
    return float(np.mean([len(a & b) / max(len(a | b), 1) for a, b in pairs])) if pairs else np.nan


def blocks(task: TaskResults, folder: Folder) -> Iterator[Block]:
    selections, choices = task.main(task.selections), task.main(task.choices).dropna(subset="selected")
    selections = selections[
        ~selections["region"].isin([regions.group(CLINICAL, name) for name in task.rare_categories])
    ]
    if selections.empty:
        yield text("No model of this task points to regions. thm2tfs does, and so does logistic where there are many.")
    for model, rows in selections.groupby("model"):
        shares = np.full(len(atlas.REGIONS) + 1, np.nan)
        for name, share in rows[["region", "share"]].itertuples(index=False):
            shares[regions.labels(name)] = np.fmax(shares[regions.labels(name)], share)
        how = "has among its ten largest weights" if model in ("logistic", "svm") else "selects"
        overlap = number(stability(choices.loc[choices["model"] == model, "selected"]))
        yield text(f"What {model} {how}. Two folds' choices overlap by {overlap} on average (Jaccard; 1 is identical).")
        if not np.isnan(shares).all():
            figure = picture(shares, "Share of folds", "YlOrRd", (0, 1))
            yield folder.figure(f"regions_{model}", figure, f"The regions of {model}, on Colin27.")
        table = rows[["region", "share"]]
        shown = pd.DataFrame({"Region or feature": table["region"], "Folds": table["share"].map("{:.0%}".format)})[
            :SHOWN
        ]
        yield folder.table(
            f"regions_{model}", table, f"Chosen most often by {model}", shown, not np.isnan(shares).all()
        )
