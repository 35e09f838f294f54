"""How one layer of a graph network mixes its vertices, for training rows and for new rows that are attached alone.

Messages flow from the training rows to each new row, and never back or between new rows.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from cogcast.features.samples import Samples
from cogcast.hypergraph.knn import Hypergraph

# HGNN+'s mean of means (Gao et al. 2023); HGNN's symmetric form (Feng et al. 2019); a GCN on the kNN graph.
Kind = Literal["hgnn_plus", "hgnn", "graph"]


class Mixing(NamedTuple):
    within: sparse.csr_array
    """Training rows from training rows."""
    inward: sparse.csr_array
    """New rows from training rows."""
    own: np.ndarray
    """New rows from themselves, as a column."""

    def apply(self, training: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.within @ training, self.inward @ training + self.own * new


def _weights(graph: Hypergraph, training: Samples, new: Samples, kind: Kind) -> Mixing:
    """One modality's weights, before they are divided by the degrees."""
    incidence, (own, joined) = graph.incidence(len(training)), graph.attach(training, new)
    if kind == "graph":
        centres = graph.centres(len(training))
        links = centres @ incidence.T
        return Mixing(links.maximum(links.T), own.maximum(joined @ centres.T), 1.0 * new.present)
    shares = joined.copy()
    shares.data /= graph.size + joined.data  # a hyperedge grows by as much as the new row is in it
    return Mixing(
        incidence @ incidence.T / graph.size,
        own / graph.size + shares @ incidence.T,
        new.present / graph.size + (shares * joined).sum(axis=1),
    )


def mixing(graphs: Mapping[str, Hypergraph], training: Samples, new: Samples, kind: Kind = "hgnn_plus") -> Mixing:
    """Over the hyperedges of all modalities. A row that is in none keeps its own value."""
    within, inward = (sparse.csr_array((len(rows), len(training))) for rows in (training, new))
    own = np.zeros(len(new))
    for name, graph in sorted(graphs.items()):
        part = _weights(graph, training.modality(name), new.modality(name), kind)
        within, inward, own = within + part.within, inward + part.inward, own + part.own
    within = within + sparse.diags_array(1.0 * (within.sum(axis=1) == 0))
    own = own + (own == 0)
    degrees, new_degrees = within.sum(axis=1), inward.sum(axis=1) + own
    share = 1 if kind == "hgnn_plus" else 0.5  # of the division that falls to the receiver
    sending = sparse.diags_array(degrees ** (share - 1))
    return Mixing(
        (sparse.diags_array(degrees**-share) @ within @ sending).tocsr(),
        (sparse.diags_array(new_degrees**-share) @ inward @ sending).tocsr(),
        (own / new_degrees)[:, None],
    )
