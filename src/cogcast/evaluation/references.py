"""A model's clinical reference: the same learner without the measured values, but knowing who has them.

Only what a model gains over this reference is due to the measurements.
"""

from collections.abc import Iterable

import pandas as pd

from cogcast.evaluation import availability, fitting
from cogcast.evaluation.folds import Dataset, Fold
from cogcast.features.samples import CLINICAL, COVARIATE
from cogcast.models.base import Model, NotApplicable

EXPERIMENT = "clinical reference"  # a study's own names have no spaces


def without_measurements(data: Dataset) -> Dataset:
    """The measured values give way to clinical ones: the share of each modality that is known, and its common gaps."""
    shares, gaps = availability.shares(data.X), availability.gaps(data.X)
    varying = {name for (name, _), share in shares.items() if share[data.own].nunique() > 1}
    columns = {(CLINICAL, visit, f"has {name}"): share for (name, visit), share in shares.items() if name in varying}
    columns |= {
        (CLINICAL, visit, f"lacks {name} {feature}"): gap
        for (name, visit, feature), gap in gaps.items()
        if name != CLINICAL
    }
    kept = data.X.loc[:, data.X.columns.get_level_values(0).isin([CLINICAL, COVARIATE])]
    return Dataset(pd.concat([kept, pd.DataFrame(columns) if columns else None], axis=1), data.cohort, data.splits)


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
