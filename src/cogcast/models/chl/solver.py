"""Centralized learning (Eq. 2 to 9), and the fusion of its relevance matrices (Eq. 10)."""

from dataclasses import dataclass

import numpy as np

from cogcast.models.chl.graphs import StarHypergraph

TOLERANCE, ROUGH_TOLERANCE = 1e-6, 1e-3  # the rough one for relevance that only steers the next weights


def onto_simplex(points: np.ndarray) -> np.ndarray:
    """The nearest point to each row whose entries are non-negative and sum to 1."""
    levels = (np.sort(points)[..., ::-1].cumsum(axis=-1) - 1) / np.arange(1, points.shape[-1] + 1)
    return (points - levels.max(axis=-1, keepdims=True)).clip(0)


@dataclass
class Problems:
    """Learning problems on the same hypergraphs, solved together."""

    graphs: list[StarHypergraph]
    alphas: np.ndarray
    """The weight of each hypergraph (row) in each problem; a column sums to 1."""
    fidelities: np.ndarray
    """Each problem's lambda."""

    def laplacian(self, relevance: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
        """Δ F, by Eq. 5."""
        parts = zip(self.graphs, self.alphas, weights, strict=True)
        return relevance - sum(alpha[:, None] * graph.theta(relevance, own) for graph, alpha, own in parts)

    def relevance(
        self, labels: np.ndarray, weights: list[np.ndarray], start: np.ndarray | None, tolerance: float
    ) -> np.ndarray:
        """Eq. 8, by conjugate gradients on (Δ + λI) F = λY for all problems and classes at once."""
        fidelity = self.fidelities[:, None]
        found = np.repeat(labels[:, None], len(fidelity), axis=1) if start is None else start
        residual = fidelity * (labels[:, None] - found) - self.laplacian(found, weights)
        direction, norm = residual, (residual**2).sum(axis=0)
        for _ in range(len(labels) + 100):
            if (norm <= (tolerance * fidelity) ** 2).all():
                break
            image = self.laplacian(direction, weights) + fidelity * direction
            step = norm / ((direction * image).sum(axis=0) + 1e-300)
            found, residual = found + step * direction, residual - step * image
            norm, previous = (residual**2).sum(axis=0), norm
            direction = residual + norm / (previous + 1e-300) * direction
        return found

    def learn(self, labels: np.ndarray, rigidity: float, rounds: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Relevance and hyperedge weights in turn. `rigidity` is mu."""
        weights = [np.ones((graph.incidence.shape[1], len(self.fidelities))) for graph in self.graphs]
        rounds *= any(len(graph.spaces) > 1 for graph in self.graphs)
        found = None
        for _ in range(rounds):
            found = self.relevance(labels, weights, found, ROUGH_TOLERANCE)
            weights = [
                graph.reweigh(found, alpha / (2 * rigidity))
                for graph, alpha in zip(self.graphs, self.alphas, strict=True)
            ]
        return self.relevance(labels, weights, found, TOLERANCE), weights

    def attach(self, apart: list[list[np.ndarray]], relevance: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
        """The relevance of new rows: each one's own line of Eq. 8, with that of the training people held fixed."""
        received, kept = np.zeros(()), np.zeros(())
        for graph, alpha, rows, own in zip(self.graphs, self.alphas, apart, weights, strict=True):
            message, diagonal = graph.attach(rows, relevance, own)
            received, kept = received + alpha[:, None] * message, kept + alpha * diagonal
        return received / (1 + self.fidelities - kept)[..., None]


def fusion_weights(roughness: np.ndarray, evenness: float) -> np.ndarray:
    """Eq. 10 on the simplex, for each row of Ω. Its eta is `evenness` times the mean Ω, whatever the cohort's size."""
    return onto_simplex(-roughness / (2 * evenness * roughness.mean(axis=-1, keepdims=True) + 1e-300))
