"""Gradient boosting."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn.ensemble import HistGradientBoostingClassifier

from cogcast.config.base import Grid
from cogcast.features.samples import Samples, moments
from cogcast.models.base import Model, Setting, State
from cogcast.models.linear import per_class

_NODE = ("value", "feature_idx", "num_threshold", "missing_go_to_left", "left", "right", "is_leaf")


def _leaves(nodes: dict[str, np.ndarray], roots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The value of each tree for each row. Children are numbered from their tree's root."""
    at, rows = np.tile(roots, (len(values), 1)), np.arange(len(values))[:, None]
    while not (done := nodes["is_leaf"][at] > 0).all():
        seen = values[rows, nodes["feature_idx"][at]]
        left = np.where(np.isnan(seen), nodes["missing_go_to_left"][at], seen <= nodes["num_threshold"][at])
        at = np.where(done, at, roots + np.where(left, nodes["left"][at], nodes["right"][at]))
    return nodes["value"][at]


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoosting(Model):
    """Shallow boosted trees, on all features."""

    trees: Grid[PositiveInt] = (25, 50, 100, 150)
    """Numbers of rounds to choose among."""
    depth: PositiveInt = 3
    """Levels of a tree."""
    learning_rate: PositiveFloat = 0.07
    """The weight of each round."""

    def _settings(self, samples: Samples) -> list[Setting]:
        return [{"trees": trees} for trees in self.trees]

    def _estimator(self, trees: int, rows: int) -> HistGradientBoostingClassifier:
        return HistGradientBoostingClassifier(
            learning_rate=self.learning_rate,
            max_iter=trees,
            max_depth=self.depth,
            min_samples_leaf=int(np.clip(rows // 10, 2, 20)),
            l2_regularization=1.0,
            max_features=0.3,
            max_bins=32,
            early_stopping=False,
            random_state=self.seed,
        )

    def _learn(self, samples: Samples, y: np.ndarray, setting: Setting) -> State:
        """The trees as plain arrays, which scikit-learn could store only by pickling."""
        columns = moments(samples.values)[1] > 0
        columns[0] |= not columns.any()
        weights = samples.relative_weights if np.ptp(samples.weights) else None  # weighted binning is slower
        fitted = self._estimator(int(setting["trees"]), len(y)).fit(samples.values[:, columns], y, weights)
        trees = [tree.nodes for round_ in fitted._predictors for tree in round_]
        return {
            "columns": columns,
            "roots": np.cumsum([0, *map(len, trees[:-1])]).reshape(fitted.n_iter_, -1),
            "nodes": {name: np.concatenate([tree[name] for tree in trees]) for name in _NODE},
        }

    def _stages(self, state: State, samples: Samples) -> Iterator[np.ndarray]:
        roots = state["roots"]
        leaves = _leaves(state["nodes"], roots.ravel(), samples.values[:, state["columns"]])
        return map(per_class, leaves.reshape(len(samples), *roots.shape).cumsum(axis=1).swapaxes(0, 1))

    def _score(self, state: State, samples: Samples) -> np.ndarray:
        return list(self._stages(state, samples))[-1]

    def _try(self, training: Samples, y: np.ndarray, held_out: Samples) -> list[np.ndarray]:
        stages = list(self._stages(self._learn(training, y, {"trees": max(self.trees)}), held_out))
        return [stages[trees - 1] for trees in self.trees]
