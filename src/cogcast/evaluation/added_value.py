"""Whether the measured values predict more than the clinical values do, with the knowledge of who was measured."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cogcast.evaluation import comparisons, metrics, references
from cogcast.evaluation.folds import Dataset
from cogcast.evaluation.shortcuts import Shortcuts
from cogcast.models.linear import Logistic

COLUMNS = ["model", "difference", "low", "high", "p_holm", "clinical_auc", "reference"]


def _gains(
    models: pd.DataFrame, clinical: pd.DataFrame, linear: pd.DataFrame, classes: list[str], seed: int
) -> Iterator[dict]:
    draws = metrics.resample_people(linear, seed)
    baseline = comparisons.Aucs.of(linear, classes, draws)
    for model, rows in clinical.groupby("model", sort=False):
        full = comparisons.Aucs.of(models[models["model"] == model], classes, draws)
        against = {"logistic": baseline}
        if model != "logistic":
            against[model] = comparisons.Aucs.of(rows, classes, draws)
        gaps = {name: full.minus(reference) for name, reference in against.items()}
        harder = min(gaps, key=lambda name: gaps[name].z)
        clinical_auc = against[harder].resampled[list(full.resampled)].iloc[0].mean()
        yield {"model": model, "reference": harder, "clinical_auc": clinical_auc, **gaps[harder]._asdict()}


def table(
    predictions: pd.DataFrame, clinical: pd.DataFrame, data: Dataset, shortcuts: Shortcuts, **options: Any
) -> pd.DataFrame:
    """Each model's gain in cross-validated AUC over its `clinical` reference, with people matched on any confounders.

    A learner that makes poor use of clinical values would gain too easily, so it must beat logistic regression's
    reference as well. The row shows the harder of the two comparisons.
    """
    if clinical.empty:
        return pd.DataFrame(columns=COLUMNS)
    linear = clinical[clinical["model"] == "logistic"]
    if linear.empty:
        linear = references.predict("logistic", Logistic(**options), data, data.cross_validation())
    main = predictions.query("experiment == 'main' and scheme == 'cv'")
    main, clinical, linear = map(shortcuts.match, (main, clinical, linear))
    gains = pd.DataFrame(_gains(main, clinical, linear, shortcuts.classes, options["seed"]))
    return gains.assign(p_holm=comparisons.holm(gains["p"].to_numpy()))[COLUMNS]
