"""Each site's own result, when the models were trained on the others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cogcast.evaluation import metrics

COLUMNS = ["site", "people", "smallest_class", "model", "observed", "predicted", "value", "low", "high"]


def _rows(predictions: pd.DataFrame, cohort: pd.DataFrame, classes: list[str], seed: int) -> Iterator[tuple]:
    rows = predictions.query("experiment == 'main' and scheme == 'site'")
    for site, own in rows.groupby(rows["participant_id"].map(cohort.groupby("participant_id")["site"].first())):
        draws = metrics.resample_people(own, seed, "site")
        smallest = own.groupby("label")["participant_id"].nunique().reindex(classes, fill_value=0).min()
        for model, tested in own.groupby("model", sort=False):
            shares = np.average([tested["label"] == classes[-1], tested[f"p_{classes[-1]}"]], 1, tested["weight"])
            auc = metrics.auc_interval(metrics.resampled_auc(tested, classes, draws), tested)
            yield site, draws.shape[1], smallest, model, *shares, *auc


def table(predictions: pd.DataFrame, cohort: pd.DataFrame, classes: list[str], seed: int) -> pd.DataFrame:
    """The AUC, and the `observed` and the mean `predicted` share of the last class."""
    return pd.DataFrame(_rows(predictions, cohort, classes, seed), columns=COLUMNS)
