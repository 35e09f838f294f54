"""The accelerated proximal gradient solver of Eq. 13, for many penalties at once.

It minimises, over the weights w of each modality m and visit t,

    sum(w' Q w / 2 - c' w) + beta * sum over groups of sqrt(size) * norm + mu * sum |w[m, t + 1] - w[m, t]|

Weights are indexed (visit, feature, problem, output), with the modalities side by side along the features.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

CHECK_EVERY = 10


def total_variation(values: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """The exact proximal step of total variation along the first axis.

    The first value is the mean of all, clipped in turn to what each shorter leading run allows. What it gives
    up is carried into the next, which is then the first of a shorter problem.
    """
    count, sums = len(values), values.cumsum(axis=0)
    found, used = np.empty_like(values), 0.0
    for start in range(count):
        first = (sums[-1] - used) / (count - start)
        for end in range(count - 2, start - 1, -1):
            total, length = sums[end] - used, end - start + 1
            first = np.minimum(np.maximum(first, (total - penalty) / length), (total + penalty) / length)
        found[start] = first
        used = used + first
    return found


@dataclass
class Problem:
    quadratics: list[np.ndarray]
    """Q of each modality, by (visit, feature, feature)."""
    linear: np.ndarray
    """c, by (visit, feature, output)."""
    groups: np.ndarray
    """The group of each feature."""

    @cached_property
    def _members(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(self.groups)), (self.groups, np.arange(len(self.groups)))))

    @cached_property
    def group_scales(self) -> np.ndarray:
        """1 for the largest groups, and so for all where the modalities share an atlas."""
        sizes = np.bincount(self.groups)
        return np.sqrt(sizes / sizes.max())[:, None]

    def strengths(self, weights: np.ndarray) -> np.ndarray:
        """The scaled norm of each group in each problem."""
        return np.sqrt(self._members @ np.einsum("tdsc,tdsc->ds", weights, weights)) / self.group_scales

    def emptying_beta(self, mu: np.ndarray) -> np.ndarray:
        """For each mu, the least beta that selects nothing."""
        return self.strengths(total_variation(np.repeat(self.linear[:, :, None], len(mu), axis=2), mu[:, None])).max(
            axis=0
        )

    def _gradient(self, weights: np.ndarray) -> np.ndarray:
        flat, start = weights.reshape(*weights.shape[:2], -1), 0
        product = np.empty_like(flat)
        for quadratic in self.quadratics:
            own = slice(start, start := start + quadratic.shape[1])
            np.matmul(quadratic, flat[:, own], out=product[:, own])
        return product.reshape(weights.shape) - self.linear[:, :, None]

    def solve(self, beta: np.ndarray, mu: np.ndarray, tolerance: float = 1e-4, steps: int = 5000) -> np.ndarray:
        """The weights for each pair of penalties. A problem is done when a step changes it by `tolerance`."""
        # The largest eigenvalue is the Lipschitz constant, so no line search is needed.
        largest = [linalg.eigvalsh(q, subset_by_index=[len(q) - 1] * 2)[0] for own in self.quadratics for q in own]
        rate = 1 / max(*largest, 1e-12)
        found = np.zeros((*self.linear.shape[:2], len(beta), self.linear.shape[2]))
        active, current, ahead, age = np.arange(len(beta)), found.copy(), found.copy(), np.zeros(len(beta))
        for step in range(1, steps + 1):
            moved = ahead - rate * self._gradient(ahead)
            if mu.any():
                moved = total_variation(moved, rate * mu[active, None])
            moved *= (1 - rate * beta[active] / (self.strengths(moved) + 1e-300)).clip(0)[self.groups][..., None]
            change, pull, current = moved - current, moved - ahead, moved
            # Eq. 19's momentum, started afresh whenever it works against the gradient.
            age = np.where(np.einsum("tdsc,tdsc->s", pull, change) < 0, 0, age + 1)
            ahead = current + (age / (age + 3))[:, None] * change
            if step % CHECK_EVERY == 0 or step == steps:
                found[:, :, active] = current
                left = np.abs(pull).max(axis=(0, 1, 3)) > tolerance * np.abs(current).max(axis=(0, 1, 3))
                if not left.any():
                    break
                active, current, ahead, age = (
                    active[left],
                    current.compress(left, 2),
                    ahead.compress(left, 2),
                    age[left],
                )
        return found
