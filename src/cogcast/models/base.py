"""The contract of all models, and the part of fitting that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from cogcast.cohort import splits
from cogcast.errors import StudyError
from cogcast.features import adjustment
from cogcast.features.samples import Samples
from cogcast.models import calibration

Setting = dict[str, float]
State = dict[str, Any]  # nested dictionaries of arrays


def mean_auc(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The AUC of each class against the rest, averaged, for scores of shape (..., samples, classes)."""
    ranks = rankdata((scores - scores.mean(axis=-1, keepdims=True)).round(12), axis=-2)
    member = np.eye(scores.shape[-1])[y]
    sizes = member.sum(axis=0)
    aucs = ((ranks * member).sum(axis=-2) - sizes * (sizes + 1) / 2) / np.maximum(sizes * (len(y) - sizes), 1)
    return aucs.mean(axis=-1)


@dataclass(kw_only=True, eq=False, repr=False)
class Model(ClassifierMixin, BaseEstimator):
    """A classifier that learns everything from the rows given to `fit`, and scores each new row alone.

    `X` is described in `cogcast.features.samples`. In `y`, None or NaN marks an unlabelled row.

    `fit` cross-validates the model's settings within the training people, keeps the one with the best AUC,
    and calibrates on its out-of-fold scores. A model supplies `_settings`, `_learn` and `_score`, which see
    standardised samples and classes numbered from 0 (-1 is unlabelled).
    """

    seed: int = 0
    inner_folds: int = 5

    uses_unlabelled: ClassVar[bool] = False

    def _settings(self) -> list[Setting]:
        """The settings to choose among. The first of equally good ones wins."""
        return [{}]

    def _learn(self, samples: Samples, y: np.ndarray, setting: Setting) -> State:
        raise NotImplementedError

    def _score(self, state: State, samples: Samples) -> np.ndarray:
        """A score for each row and class, on a scale like that of log odds."""
        raise NotImplementedError

    def _try(self, training: Samples, y: np.ndarray, held_out: Samples) -> Sequence[np.ndarray] | np.ndarray:
        """The scores of `held_out` under each setting. Override it where settings can share work."""
        return [self._score(self._learn(training, y, setting), held_out) for setting in self._settings()]

    def _standardise(self, training: Samples) -> tuple[adjustment.Adjustment, Samples]:
        learned = adjustment.learn(training)
        return learned, adjustment.apply(learned, training)

    def _search(self, samples: Samples, y: np.ndarray) -> tuple[Setting, np.ndarray]:
        """The best setting, and its out-of-fold scores of the labelled rows."""
        labelled = y >= 0
        people = min(len(set(samples.people[y == k])) for k in range(len(self.classes_)))
        if people < splits.MIN_TRAINING_PEOPLE or len(self.classes_) < 2:
            raise StudyError(f"a fit needs two classes with {splits.MIN_TRAINING_PEOPLE} or more people each")
        folds = np.full(len(y), -1)
        rng = np.random.default_rng(self.seed)
        folds[labelled] = splits.deal(samples.people[labelled], y[labelled], min(self.inner_folds, people), rng)
        scores = np.zeros((len(self._settings()), len(y), len(self.classes_)))
        merit = np.zeros(len(scores))
        for fold in range(folds.max() + 1):
            held = folds == fold
            rest = ~np.isin(samples.people, samples.people[held])
            if len(set(y[rest & labelled])) < len(self.classes_):
                continue
            learned, training = self._standardise(samples.rows(rest))
            scores[:, held] = self._try(training, y[rest], adjustment.apply(learned, samples.rows(held)))
            merit += mean_auc(scores[:, held], y[held])
        best = int(merit.round(9).argmax())
        return self._settings()[best], scores[best, labelled]

    def _training(self, X: Any, y: Any) -> tuple[Samples, np.ndarray, np.ndarray]:
        """The rows to learn from, their class numbers, and the classes."""
        numbers, classes = pd.factorize(np.asarray(y), sort=True)
        samples = Samples.of(X)
        if len(samples) != len(numbers):
            raise ValueError(f"X has {len(samples)} rows, but y has {len(numbers)}")
        if not samples.values.shape[1]:
            raise StudyError("there is nothing to predict from")
        used = (numbers >= 0) | self.uses_unlabelled
        return samples.rows(used), numbers[used], classes

    def fit(self, X: Any, y: Any, **cached: Any) -> Self:
        """`cached` holds what `_learn` would otherwise compute from these same rows."""
        samples, numbers, self.classes_ = self._training(X, y)
        self.columns_ = samples.columns
        self.setting_, scores = self._search(samples, numbers)
        learned, standardised = self._standardise(samples)
        labels = numbers[numbers >= 0]
        self.state_: State = {
            "adjustment": learned,
            "model": self._learn(standardised, numbers, self.setting_, **cached),
            "calibration": calibration.learn(scores, labels),
            "prevalence": np.bincount(labels) / len(labels),
        }
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        samples = Samples.of(X).with_columns(self.columns_)
        scores = self._score(self.state_["model"], adjustment.apply(self.state_["adjustment"], samples))
        return calibration.apply(self.state_["calibration"], scores)

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The class whose probability most exceeds its share in training, which is best for balanced accuracy."""
        return self.classes_[(probabilities / self.state_["prevalence"]).argmax(axis=1)]

    def predict(self, X: Any) -> np.ndarray:
        return self.decide(self.predict_proba(X))
