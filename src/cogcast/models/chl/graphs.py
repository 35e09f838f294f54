"""One modality's hypergraph by weighted star expansion (Eq. 1), and the plain graph that CSL has in its place.

Relevance is an array of (vertex, problem, class). Many problems, each with its own hyperedge weights, share
each matrix product.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from cogcast.hypergraph import knn

TRAINING_BANDS = 1e-4  # a training person's values are stored, so only double precision's rounding can move them
DEGREE_TOLERANCE, MAX_STEPS = 1e-5, 300  # of the search for hyperedge weights
MIN_NEIGHBOURS = 5  # a hyperedge reaches this many, however remote its centre


def _known(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have any value, and the points with 0 for the missing ones."""
    missing = np.isnan(points)
    return ~missing.all(axis=1), np.where(missing, 0, points) if missing.any() else points


class Space:
    """People as points in one feature space. Rows of NaN lack the modality."""

    def __init__(self, points: np.ndarray) -> None:
        self.present, self._points = _known(points)
        self._band = knn.band_of(self._points)
        self.apart = knn.distances(self._points, self._points)
        np.fill_diagonal(self.apart, 0)
        self.apart[~self.present] = self.apart[:, ~self.present] = np.inf
        known = self.apart[np.ix_(self.present, self.present)]
        self.mean = max(known.sum() / max(known.size - len(known), 1), 1e-9)

    def distances_from(self, points: np.ndarray) -> np.ndarray:
        present, points = _known(points)
        return np.where(present[:, None] & self.present, knn.distances(points, self._points), np.inf)

    def radii(self, apart: np.ndarray, reach: float, own: int) -> np.ndarray:
        """The radius of the hyperedge around each row. `own` is 1 where the row itself is among the columns."""
        last = min(MIN_NEIGHBOURS - 1 + own, self.present.sum() - 1)
        return np.maximum(reach * self.mean, np.nan_to_num(np.partition(apart, last, axis=1)[:, last], posinf=0))

    def weights(self, apart: np.ndarray, radii: np.ndarray, spread: float, bands: float = 1) -> np.ndarray:
        """Eq. 1, which fades to 0 within so many `bands` beyond the radius."""
        weights = apart / -(spread * self.mean)
        return np.multiply(np.exp(weights, out=weights), knn.inside(apart, radii, bands * self._band), out=weights)


def _product(matrix: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    # Transposed, because BLAS is faster with the thin matrix on the left.
    return (relevance.reshape(len(relevance), -1).T @ matrix.T).T.reshape(len(matrix), *relevance.shape[1:])


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


class StarHypergraph:
    """A hyperedge around each person in each feature space of a modality."""

    def __init__(self, spaces: list[Space], reach: float, spread: float) -> None:
        self.spaces, self._reach, self._spread = spaces, reach, spread
        self._radii = [space.radii(space.apart, reach, own=1) for space in spaces]
        self.incidence = self._joined([space.apart for space in spaces], TRAINING_BANDS)
        self.degrees, self.edge_degrees = self.incidence.sum(axis=1), self.incidence.sum(axis=0)

    def _joined(self, apart: list[np.ndarray], bands: float = 1) -> np.ndarray:
        parts = zip(self.spaces, apart, self._radii, strict=True)
        return np.hstack([space.weights(rows, radii, self._spread, bands) for space, rows, radii in parts])

    def _own(self, apart: list[np.ndarray]) -> list[np.ndarray]:
        return [
            space.weights(rows, space.radii(rows, self._reach, own=0)[:, None], self._spread)
            for space, rows in zip(self.spaces, apart, strict=True)
        ]

    def _normalised(self, relevance: np.ndarray) -> np.ndarray:
        return np.sqrt(_inverse(self.degrees))[:, None, None] * relevance

    def edge_sums(self, relevance: np.ndarray) -> np.ndarray:
        return _product(self.incidence.T, self._normalised(relevance))

    def theta(self, relevance: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Θ F, with Θ = Dv^-1/2 H W De^-1 H' Dv^-1/2."""
        scale = (weights * _inverse(self.edge_degrees)[:, None])[..., None]
        return self._normalised(_product(self.incidence, scale * self.edge_sums(relevance)))

    @cached_property
    def _factor(self) -> tuple:
        """Of H H'. It only steers the ascent, so single precision costs no accuracy."""
        single = self.incidence.astype(np.float32)
        gram = single @ single.T
        gram[np.diag_indices_from(gram)] += (
            1e-3 + 1e-6 * gram.sum(axis=1).max()
        )  # absent or identical people make it singular
        return linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)

    def reweigh(self, relevance: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """The hyperedge weights of Eq. 9, where `rates` is each problem's alpha / 2 mu.

        That is a projection onto the non-negative weights that keep each vertex's degree, solved by accelerated
        ascent of its dual. With one space H is invertible, and the weights can only be 1.
        """
        if len(self.spaces) == 1:
            return np.ones((self.incidence.shape[1], len(rates)))
        wanted = rates * (self.edge_sums(relevance) ** 2).sum(axis=2) * _inverse(self.edge_degrees)[:, None]
        ahead = previous = wanted
        for step in range(MAX_STEPS):
            shortfall = self.degrees[:, None] - self.incidence @ ahead.clip(0)
            if np.abs(shortfall).max() < DEGREE_TOLERANCE:
                break
            current = ahead + self.incidence.T @ linalg.cho_solve(
                self._factor, shortfall.astype(np.float32), check_finite=False
            )
            momentum = step / (step + 3) if (current < 0).any() else 0  # it only slows a problem without active bounds
            ahead, previous = current + momentum * (current - previous), current
        return ahead.clip(0)

    def attach(
        self, apart: list[np.ndarray], relevance: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new rows' part of Θ: what each receives from the training vertices, and its diagonal entry.

        Each has its own hyperedge in each space, and joins the hyperedges whose radius covers it.
        """
        joined, normalised = self._joined(apart), self._normalised(relevance)
        shares = joined * _inverse(self.edge_degrees + joined)
        received = _product(shares, weights[..., None] * self.edge_sums(relevance))
        kept, degrees = (shares * joined) @ weights, joined @ weights
        for own in self._own(apart):
            size, has = 1 + own.sum(axis=1, keepdims=True), own.any(axis=1, keepdims=True)
            received += _product(own / size, normalised)
            kept, degrees = kept + has / size, degrees + has
        return received * np.sqrt(_inverse(degrees))[..., None], kept * _inverse(degrees)


class SimpleGraph(StarHypergraph):
    """The same neighbours and weights, joined in pairs."""

    def __init__(self, spaces: list[Space], reach: float, spread: float) -> None:
        super().__init__(spaces, reach, spread)
        directed = sum(np.hsplit(self.incidence, len(spaces)))
        self.adjacency = (directed + np.transpose(directed)) / 2
        self.degrees = self.adjacency.sum(axis=1)

    def theta(self, relevance: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self._normalised(_product(self.adjacency, self._normalised(relevance)))

    def reweigh(self, relevance: np.ndarray, rates: np.ndarray) -> np.ndarray:
        return np.ones((self.incidence.shape[1], len(rates)))

    def attach(
        self, apart: list[np.ndarray], relevance: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        links = np.sum([*np.hsplit(self._joined(apart), len(apart)), *self._own(apart)], axis=0) / 2
        loops = len(apart) * links.any(axis=1, keepdims=True)
        inverse = _inverse(loops + links.sum(axis=1, keepdims=True))
        return _product(links * np.sqrt(inverse), self._normalised(relevance)), loops * inverse
