"""HGNN+ (Gao et al. 2023) on a kNN hypergraph of each modality."""

import warnings
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import dhg
import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from cogcast.features.samples import Samples
from cogcast.hypergraph import knn
from cogcast.models.base import Model, Setting, State


def to_dhg(hypergraphs: dict[str, knn.Hypergraph], vertices: int) -> dhg.Hypergraph:
    """All modalities' hyperedges. dhg merges equal ones, so their weights are added."""
    edges = [edge for _, graph in sorted(hypergraphs.items()) for edge in graph.rows[graph.members].tolist()]
    edges += [[vertex] for vertex in sorted(set(range(vertices)).difference(*edges))]  # dhg would zero these
    with warnings.catch_warnings(action="ignore"):
        return dhg.Hypergraph(vertices, edges, merge_op="sum")


def _convolve(
    training: np.ndarray, new: np.ndarray, graphs: list[tuple[knn.Hypergraph, Any, Any]]
) -> tuple[np.ndarray, np.ndarray]:
    """One HGNN+ step, the mean over hyperedges of the mean over their members.

    Messages flow from the training rows to each attached row, and never back or between new rows.
    """
    sums, degrees = np.zeros_like(training), np.zeros((len(training), 1))
    new_sums, new_degrees = np.zeros_like(new), np.zeros((len(new), 1))
    for graph, own, joined in graphs:
        incidence = graph.incidence(len(training))
        totals = incidence.T @ training
        sums += incidence @ totals / graph.size
        degrees += incidence.sum(axis=1)[:, None]
        has_own, joins = own.sum(axis=1)[:, None] > 0, joined.sum(axis=1)[:, None]
        new_sums += (own @ training + has_own * new) / graph.size + (joined @ totals + joins * new) / (graph.size + 1)
        new_degrees += has_own + joins
    return (
        np.where(degrees > 0, sums / np.maximum(degrees, 1), training),
        np.where(new_degrees > 0, new_sums / np.maximum(new_degrees, 1), new),
    )


@dataclass(kw_only=True, eq=False, repr=False)
class HGNNPlus(Model):
    """A two-layer HGNN+ on a kNN hypergraph of each modality."""

    k: Annotated[int, Field(ge=2)] = 10
    """People in a hyperedge, with its centre. It is capped at a quarter of the training people."""
    hidden: PositiveInt = 32
    """Width of the hidden layer."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """Share of hidden units dropped in training."""
    epochs: PositiveInt = 100
    """Steps of Adam, each on the whole hypergraph."""
    learning_rate: PositiveFloat = 0.01
    """Adam's step size."""
    weight_decay: NonNegativeFloat = 0.01
    """The L2 penalty."""

    def _learn(
        self,
        samples: Samples,
        y: np.ndarray,
        setting: Setting,
        hypergraphs: dict[str, knn.Hypergraph] | None = None,
    ) -> State:
        hypergraphs = hypergraphs or knn.build(samples, self.k)
        graph = to_dhg(hypergraphs, len(samples))
        features, labels = torch.tensor(samples.filled, dtype=torch.float32), torch.tensor(y)
        balance = 1 / torch.bincount(labels)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            network = dhg.models.HGNNP(features.shape[1], self.hidden, len(balance), drop_rate=self.dropout)
            optimiser = torch.optim.Adam(network.parameters(), self.learning_rate, weight_decay=self.weight_decay)
            for _ in range(self.epochs):
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(network(features, graph), labels, balance).backward()
                optimiser.step()
        return {
            "training": samples.values,
            "hypergraphs": {name: asdict(graph) for name, graph in hypergraphs.items()},
            "weights": {name: value.numpy() for name, value in network.state_dict().items()},
        }

    def _score(self, state: State, samples: Samples) -> np.ndarray:
        training = replace(samples, values=state["training"])
        graphs = [
            (graph, *graph.attach(training.modality(name), samples.modality(name)))
            for name, arrays in sorted(state.get("hypergraphs", {}).items())
            for graph in [knn.Hypergraph(**arrays)]
        ]
        known, new = training.filled, samples.filled
        for layer in range(2):
            if layer:
                known, new = known.clip(0), new.clip(0)
            weight, bias = (state["weights"][f"layers.{layer}.theta.{name}"] for name in ("weight", "bias"))
            known, new = _convolve(known @ weight.T + bias, new @ weight.T + bias, graphs)
        return new
