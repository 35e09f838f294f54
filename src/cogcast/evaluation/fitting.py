"""Fit a model on each fold's training people, and score the people held out."""

from pathlib import Path

import pandas as pd
from sklearn.base import clone

from cogcast.evaluation import hypergraphs
from cogcast.evaluation.folds import Dataset, Fold
from cogcast.models.base import Model


def fit(model: Model, data: Dataset, fold: Fold, cache: Path | None = None) -> Model:
    """A copy of `model`, fitted on the fold's training rows and shown no others."""
    cached = {"hypergraphs": hypergraphs.load(cache, fold)} if cache and fold.scheme == "cv" else {}
    return clone(model).fit(data.X[fold.training], data.y[fold.training], **cached)


def score(fitted: Model, data: Dataset, fold: Fold) -> pd.DataFrame:
    probabilities = fitted.predict_proba(data.X[fold.testing])
    rows = data.cohort.loc[fold.testing, ["participant_id", "sample_id", "label"]]
    where = pd.DataFrame({"scheme": fold.scheme, "repeat": fold.repeat, "fold": fold.fold}, rows.index)
    columns = {f"p_{name}": column for name, column in zip(fitted.classes_, probabilities.T, strict=True)}
    return where.join(rows).assign(predicted=fitted.decide(probabilities), **columns)


def predict(model: Model, data: Dataset, cache: Path | None = None) -> pd.DataFrame:
    """Predictions for each fold. `cache` is the folder of the folds' hypergraphs."""
    folds = [*data.cross_validation(), *data.external()]
    return pd.concat([score(fit(model, data, fold, cache), data, fold) for fold in folds], ignore_index=True)
