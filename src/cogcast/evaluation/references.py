"""A model's clinical reference: the same learner without the measured values, but knowing who has them.

Who gets which scan depends on the diagnosis, the site and the year, and so can predict by itself. Only what a model
gains over this reference is due to the measurements.
"""

from collections.abc import Iterable

import pandas as pd

from cogcast.evaluation import fitting
from cogcast.evaluation.folds import Dataset, Fold
from cogcast.features.samples import CLINICAL, COVARIATE
from cogcast.models.base import Model, NotApplicable

EXPERIMENT = "clinical reference"  # a study's own names have no spaces


def without_measurements(data: Dataset) -> Dataset:
    """Each measured modality becomes one clinical value at each visit: the share of its features that are known."""
    modality, visit = (data.X.columns.get_level_values(level) for level in range(2))
    kept = modality.isin([CLINICAL, COVARIATE])
    columns: dict[tuple[str, str, str], pd.Series] = {}
    for name in modality[~kept].unique():
        shares = {
            (CLINICAL, month, f"has {name}"): data.X.loc[:, (modality == name) & (visit == month)].notna().mean(axis=1)
            for month in visit[modality == name].unique()
        }
        if any(share[data.own].nunique() > 1 for share in shares.values()):
            columns |= shares
    added = [pd.DataFrame(columns)] if columns else []
    return Dataset(pd.concat([data.X.loc[:, kept], *added], axis=1), data.cohort, data.splits)


def predict(name: str, model: Model, data: Dataset, folds: Iterable[Fold]) -> pd.DataFrame:
    """The reference's predictions. A model that reads only clinical values, or none, has no reference."""
    read = model.modalities_read(data.X)
    if CLINICAL not in read or len(read) < 2 or getattr(model, "transductive", False):
        return pd.DataFrame()
    reduced = without_measurements(data)
    try:
        rows = [fitting.score(fitting.fit(model, reduced, fold), reduced, fold) for fold in folds]
    except NotApplicable:  # a fold's training people have no clinical value
        return pd.DataFrame()
    return fitting.named(name, EXPERIMENT, pd.concat(rows, ignore_index=True))
