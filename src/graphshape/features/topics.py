"""Wide, sparse features reduced to a few dozen topics, and the nodes that are nearest by them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

N_TOPICS = 64
LARGEST_BLOCK = 4096
PARTITIONS = 2


@dataclass(frozen=True)
class Topics:
    """Latent semantic analysis: rare words count for more, then a truncated SVD."""

    word_weights: np.ndarray
    components: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(cls, words: Any, ignored: int = 0) -> Self:
        """Fit on a (n, words) matrix, whose last `ignored` columns are no words."""
        holders = np.asarray((words != 0).sum(axis=0))
        weights = (1 + np.log((1 + words.shape[0]) / (1 + holders))).astype(np.float32)
        weights[len(weights) - ignored :] = 0
        weighted = normalize(words * weights)
        count = min(N_TOPICS, words.shape[0], words.shape[1] - ignored)
        components = randomized_svd(weighted, count, n_iter=3, random_state=0)[2]
        return cls(weights, components, (weighted @ components.T).mean(axis=0))

    def __call__(self, words: Any) -> np.ndarray:
        """Return (n, topics) vectors of unit length; zeros for a node without words."""
        projected = normalize(words * self.word_weights) @ self.components.T
        return normalize((projected - self.centre) * projected.any(axis=1, keepdims=True))


def knn_graph(vectors: np.ndarray, k: int) -> sparse.csr_array:
    """Return the symmetric graph in which each node gives half an edge to its `k` nearest.

    Nearness is the inner product. Beyond 4,096 nodes the search is approximate: it looks within
    the leaves of random projection trees.
    """
    random, n_nodes = np.random.default_rng(0), len(vectors)
    edges = sparse.csr_array((n_nodes, n_nodes))
    partitions = 1 if n_nodes <= LARGEST_BLOCK else PARTITIONS
    for _ in range(partitions):
        pairs = []
        for block in _blocks(vectors, random.permutation(n_nodes), random):  # ties ignore the ids
            products = vectors[block] @ vectors[block].T
            np.fill_diagonal(products, 0)
            count = min(k, len(block))
            nearest = np.argpartition(products, -count, axis=1)[:, -count:]
            rows, places = np.nonzero(np.take_along_axis(products, nearest, axis=1) > 0)
            pairs.append([block[rows], block[nearest[rows, places]]])
        ends = np.hstack(pairs)
        edges += sparse.csr_array((np.full(ends.shape[1], 0.5 / partitions), ends), edges.shape)
    return edges + edges.T


def _blocks(vectors: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    if len(rows) <= LARGEST_BLOCK:
        return [rows]
    direction = np.subtract(*vectors[random.choice(rows, 2, replace=False)])
    halves = np.array_split(rows[np.argsort(vectors[rows] @ direction, kind="stable")], 2)
    return [block for half in halves for block in _blocks(vectors, half, random)]
