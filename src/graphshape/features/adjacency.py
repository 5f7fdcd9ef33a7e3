"""Normalised adjacency matrices to propagate over, and diffusion along them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphshape.features.attributes import AttributeEncoding, node_topics
from graphshape.features.store import FeatureStore, cached
from graphshape.features.topics import knn_graph
from graphshape.structure.cycles import shared_neighbours
from graphshape.structure.products import Rows, scaled, series
from graphshape.structure.weights import log_scaled


@dataclass(frozen=True)
class Diffusion:
    """The truncated series of (decay * A)^i, as in personalised PageRank."""

    steps: int = 10
    decay: float = 0.9

    def __call__(self, matrix: sparse.csr_array, values: np.ndarray) -> np.ndarray:
        """Return (nodes, k) values diffused along the (nodes, nodes) matrix."""
        return series(Rows.of(matrix), values, self.decay, self.steps)


@dataclass(frozen=True)
class Rewiring:
    """Changes to the edges by the nodes' topics.

    Attributes:
        nearest, weight: each node gains edges of this weight to this many of the nearest in topic.
        sifting: an edge in no triangle is multiplied by this power of the share of `sampled` random
            pairs that are less alike than its ends. 0 leaves the edges as they are.
    """

    sifting: int = 0
    nearest: int = 10
    weight: float = 0.1
    sampled: int = 20_000


@cached
def normalised_adjacency(
    store: FeatureStore, rewiring: Rewiring | None = None, encoding: AttributeEncoding | None = None
) -> sparse.csr_array:
    """Return D^-1/2 (W + I) D^-1/2 of the log-scaled amounts, rewired by the encoding's topics."""
    edges = store.task.graph.symmetrised.copy()
    edges.data = log_scaled(edges.data)
    if rewiring is not None and encoding is not None:
        if rewiring.sifting:
            edges.data *= _plausibility(store, node_topics(store, encoding), rewiring)
        edges = edges + rewiring.weight * _nearest_by_topic(store, encoding, rewiring.nearest)
    edges = edges + sparse.eye_array(edges.shape[0])
    scale = edges.sum(axis=1) ** -0.5
    return scaled(edges, scale, scale)


@cached
def _nearest_by_topic(store: FeatureStore, encoding: AttributeEncoding, k: int) -> sparse.csr_array:
    return knn_graph(node_topics(store, encoding), k)


def _plausibility(store: FeatureStore, topics: np.ndarray, rewiring: Rewiring) -> np.ndarray:
    def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        blocks = (np.array_split(ends, 1 + len(ends) // 2**16) for ends in (first, second))
        pairs = zip(*blocks, strict=True)
        return np.concatenate([np.vecdot(topics[a], topics[b]) for a, b in pairs])

    triangles, random = shared_neighbours(store.task.graph).tocoo(), np.random.default_rng(0)
    by_chance = np.sort(cosines(*random.integers(len(topics), size=(2, rewiring.sampled))))
    ranks = np.searchsorted(by_chance, cosines(*triangles.coords)) / rewiring.sampled
    return np.where(triangles.data > 0, 1, ranks**rewiring.sifting)
