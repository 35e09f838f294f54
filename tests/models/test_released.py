"""Model folders of each released format still open, and give the probabilities that they gave then."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cogcast.evaluation import fitting
from cogcast.evaluation.folds import Dataset
from cogcast.models import registry
from cogcast.models.linear import Logistic
from cogcast.prediction.context import Context

RELEASED = Path(__file__).parent / "released"  # fitted on random numbers


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/*/")), ids=lambda folder: f"{folder.parent.name}-{folder.name}"
)
def test_a_released_model_scores_as_it_did(folder):
    X = pd.read_csv(folder.parent / "samples.csv", header=[0, 1, 2])
    expected = pd.read_csv(folder.parent / "probabilities.csv")[folder.name]
    np.testing.assert_allclose(registry.load(folder).predict_proba(X)[:, 1], expected, atol=1e-6)


def test_a_released_task_opens_and_can_be_fitted_again():
    data = Dataset.load(RELEASED / "format-1-harmonised")
    found = fitting.predict(Logistic(adjust_for=["site"]), data)
    assert sorted(found["participant_id"]) == sorted(data.splits["participant_id"])
    assert Context.load(RELEASED / "format-1-harmonised/logistic").covariates == ["age", "site"]
