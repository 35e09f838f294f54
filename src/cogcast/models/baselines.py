"""The plain models that a new method must beat."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat
from sklearn.linear_model import LogisticRegression

from cogcast.features.samples import Samples
from cogcast.models.base import Model, Setting, State


def per_class(decisions: np.ndarray) -> np.ndarray:
    """scikit-learn gives two classes one column; give each its own."""
    decisions = decisions.reshape(len(decisions), -1)
    return np.hstack([-decisions, decisions]) / 2 if decisions.shape[1] == 1 else decisions


@dataclass(kw_only=True, eq=False, repr=False)
class Logistic(Model):
    """Logistic regression with an L2 penalty, on all features."""

    c: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (0.001, 0.01, 0.1, 1.0, 10.0)
    """Inverse strengths of the penalty to choose among."""

    def _settings(self) -> list[Setting]:
        return [{"c": c} for c in self.c]

    def _learn(self, samples: Samples, y: np.ndarray, setting: Setting) -> State:
        fitted = LogisticRegression(C=setting["c"], class_weight="balanced", max_iter=2000).fit(samples.filled, y)
        return {"weights": fitted.coef_, "intercepts": fitted.intercept_}

    def _score(self, state: State, samples: Samples) -> np.ndarray:
        return per_class(samples.filled @ state["weights"].T + state["intercepts"])
