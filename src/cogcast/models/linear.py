"""Linear baselines: what a new method must beat."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from cogcast.config.base import Grid, Pattern
from cogcast.features import regions
from cogcast.features.adjustment import HEAD_SIZE
from cogcast.features.samples import CLINICAL, Samples
from cogcast.models.base import Model, Setting, State

LARGEST = 10


def per_class(decisions: np.ndarray) -> np.ndarray:
    """scikit-learn gives two classes one column; give each its own."""
    decisions = decisions.reshape(len(decisions), -1)
    return np.hstack([-decisions, decisions]) / 2 if decisions.shape[1] == 1 else decisions


@dataclass(kw_only=True, eq=False, repr=False)
class Logistic(Model):
    """Logistic regression with an L2 penalty, on all features."""

    c: Grid[PositiveFloat] = (0.001, 0.01, 0.1, 1.0, 10.0)
    """Inverse strengths of the penalty to choose among."""

    def _settings(self, samples: Samples) -> list[Setting]:
        return [{"c": c} for c in self.c]

    def _estimator(self, c: float) -> Any:
        return LogisticRegression(C=c, class_weight="balanced", max_iter=2000)

    def _learn(self, samples: Samples, y: np.ndarray, setting: Setting) -> State:
        fitted = self._estimator(setting["c"]).fit(samples.filled, y, samples.relative_weights)
        return {"weights": fitted.coef_, "intercepts": fitted.intercept_}

    def _score(self, state: State, samples: Samples) -> np.ndarray:
        return per_class(samples.filled @ state["weights"].T + state["intercepts"])

    @property
    def selected_(self) -> list[str] | None:
        """The groups of features with the largest weights, where there are enough for that to say something."""
        groups = [regions.group(modality, feature) for modality, _, feature in self.reads_]
        sizes = pd.Series((self.state_["model"]["weights"] ** 2).sum(axis=0)).groupby(pd.Index(groups)).sum()
        return list(sizes.nlargest(LARGEST).index) if len(sizes) > 2 * LARGEST else None


@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVM(Logistic):
    """A linear support vector machine, on all features."""

    c: Grid[PositiveFloat] = (0.00001, 0.0001, 0.001, 0.01, 0.1)
    """Costs of a margin error to choose among."""

    def _estimator(self, c: float) -> Any:
        return LinearSVC(C=c, class_weight="balanced", max_iter=5000, random_state=self.seed)


@dataclass(kw_only=True, eq=False, repr=False)
class Demographics(Logistic):
    """Logistic regression on demographics alone."""

    features: Pattern = "(age|sex|education)$"
    """The pattern of the clinical predictors to use."""

    def _reads(self, samples: Samples) -> Samples:
        return samples.matching(self.features, CLINICAL)


@dataclass(kw_only=True, eq=False, repr=False)
class Cognition(Demographics):
    """Logistic regression on cognitive scores alone."""

    features: Pattern = "mmse|cdr|adas|faq|moca|ravlt|logical_memory|adni_"
    """The pattern of the clinical predictors to use."""


@dataclass(kw_only=True, eq=False, repr=False)
class Hippocampus(Logistic):
    """Logistic regression on the volumes of the hippocampi alone, adjusted for head size."""

    features: Pattern = "(gm|left|right|lh|rh)?[-_. ]?hippocamp"
    """The pattern of the features to use."""

    def _reads(self, samples: Samples) -> Samples:
        volumes = samples.matching(self.features)
        adjusted = "head_size" in self.adjust_for and volumes.modalities
        return samples.matching(f"{self.features}|{HEAD_SIZE}$") if adjusted else volumes
