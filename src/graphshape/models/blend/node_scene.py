"""One graph as the members of a blend see it. Each thing is computed once, when first needed."""

from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from graphshape.features.columns import Column, Columns
from graphshape.features.node_profile import NodeProfile
from graphshape.features.nodes import row_means, sides_of
from graphshape.features.topics import likeness_graph
from graphshape.graph import Graph
from graphshape.models.blend.spreading import one_hot, spread, without_own
from graphshape.nn.propagation import log_scaled
from graphshape.structure.cycles import shared_neighbours

NEAREST, LIKENESS_WEIGHT = 10, 0.1
SIFTING_POWER, SAMPLED_PAIRS = 5, 20_000
POSITIONS = 64


class NodeScene:
    def __init__(self, graph: Graph, profile: NodeProfile, n_jobs: int | None, device: str) -> None:
        self.data, self.profile, self.n_jobs, self.device = graph, profile, n_jobs, device
        self.view = cache(self._view)

    @cached_property
    def attributes(self) -> Any:
        return self.profile.attributes(self.data)

    @cached_property
    def unit_attributes(self) -> Any:
        """With rows of about unit length, as words have anyway."""
        values = self.attributes
        return values if sparse.issparse(values) else values / np.float32(values.shape[1] ** 0.5)

    @cached_property
    def measures(self) -> dict[str, pd.DataFrame]:
        return self.profile.measures(self.data, self.n_jobs)

    @cached_property
    def columns(self) -> Columns:
        return self.profile.columns(self.data, self.attributes, self.measures, self.n_jobs)

    def table(self, source: str, rows: np.ndarray, known: np.ndarray) -> Any:
        """The rows' "attributes", their "columns", or those with "labels of N" classes nearby."""
        if source == "attributes":
            chosen = self.attributes[rows]
            return sparse.csr_matrix(chosen) if sparse.issparse(chosen) else chosen
        if source == "columns":
            return self.columns.values[rows]
        n_classes = int(source.removeprefix("labels of "))
        nearby = without_own(lambda shown: self._labels_nearby(shown, n_classes), rows, known)
        return np.hstack([self.columns.values[rows], nearby])

    def label_columns(self, n_classes: int) -> list[Column]:
        """What follows `columns` in a table with labels; a column's name is its class's number."""
        places = [*self._sides, "neighbours' neighbours", "surroundings"]
        names = [*map(str, range(n_classes)), ""]
        return [Column("label", name, over=place) for place in places for name in names]

    def _labels_nearby(self, known: np.ndarray, n_classes: int) -> np.ndarray:
        """For each kind of neighbour, the classes' shares among the labelled, and their share."""
        labels, edges = one_hot(known, n_classes), self.data.symmetrised
        found = [row_means(side, labels) for side in self._sides.values()]
        found += [row_means(edges, row_means(edges, labels)), spread(self.view("edges"), labels)]
        with np.errstate(invalid="ignore"):
            totals = [part.sum(axis=1, keepdims=True) for part in found]
            pairs = zip(found, totals, strict=True)
            density = np.float32(max(labels.sum(), 1) / len(labels))
            return np.hstack([x for part, total in pairs for x in (part / total, total / density)])

    @cached_property
    def _sides(self) -> dict[str, sparse.csr_array]:
        return sides_of(self.data, self.profile.directed)

    def _view(self, name: str) -> sparse.csr_array:
        """D^-1/2 (W + I) D^-1/2 for the "edges", those "with likeness", or both but "sifted"."""
        edges = self.data.symmetrised.copy()
        edges.data = log_scaled(edges.data) * (self._plausibility if name == "sifted" else 1)
        if name != "edges":
            edges = edges + LIKENESS_WEIGHT * self._likeness
        edges = edges + sparse.eye_array(self.data.n_nodes)
        scale = sparse.diags_array(edges.sum(axis=1) ** -0.5)
        return sparse.csr_array(scale @ edges @ scale, dtype=np.float32)

    @cached_property
    def _topics(self) -> np.ndarray:
        assert self.profile.topics is not None
        return self.profile.topics(self.attributes)

    @cached_property
    def smooth_topics(self) -> np.ndarray:
        return normalize(spread(self.view("edges"), self._topics, 4))

    @cached_property
    def _likeness(self) -> sparse.csr_array:
        return likeness_graph(self._topics, NEAREST)

    @cached_property
    def _plausibility(self) -> np.ndarray:
        """Per edge, 1 if it lies in a triangle, else less the more its ends look like strangers."""
        edges, random = shared_neighbours(self.data).tocoo(), np.random.default_rng(0)
        strangers = np.sort(
            self._cosines(*random.integers(edges.shape[0], size=(2, SAMPLED_PAIRS)))
        )
        ranks = np.searchsorted(strangers, self._cosines(*edges.coords)) / SAMPLED_PAIRS
        return np.where(edges.data > 0, 1, ranks**SIFTING_POWER)

    def _cosines(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        parts = (np.array_split(ends, 1 + len(ends) // 2**16) for ends in (first, second))
        pairs = zip(*parts, strict=True)
        return np.concatenate([np.vecdot(self._topics[a], self._topics[b]) for a, b in pairs])

    @cached_property
    def position(self) -> np.ndarray:
        """(n, k) of unit length, from the leading eigenvectors; close within a community."""
        edges = self.data.symmetrised.copy()
        edges.data = log_scaled(edges.data)
        degrees = edges.sum(axis=1)
        # Raising all degrees keeps small parts and twigs from taking the leading vectors.
        scale = sparse.diags_array((degrees + degrees.mean() + 1e-9) ** -0.5)
        shifted = scale @ edges @ scale + 0.7 * sparse.eye_array(len(degrees))
        count = min(POSITIONS, -(-len(degrees) // 4))
        vectors = randomized_svd(shifted.astype(np.float32), count, n_iter=8, random_state=0)[0]
        return normalize(spread(self.view("edges"), vectors, 3))
