"""One graph as the members of a blend see it. Each thing is computed once, when first needed."""

from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from graphshape.features.columns import Column, Columns, Selection
from graphshape.features.node_profile import NodeProfile
from graphshape.features.nodes import sides_of
from graphshape.features.topics import likeness_graph
from graphshape.graph import Graph
from graphshape.models.blend.spreading import one_hot, spread, without_own
from graphshape.nn.propagation import log_scaled
from graphshape.reuse import once, shared_property
from graphshape.structure.cycles import shared_neighbours
from graphshape.structure.positions import leading_vectors
from graphshape.structure.products import Rows, means_over, product, scaled

NEAREST, LIKENESS_WEIGHT = 10, 0.1
SIFTING_POWER, SAMPLED_PAIRS = 5, 20_000
POSITIONS = 64


class NodeScene:
    def __init__(self, graph: Graph, profile: NodeProfile, n_jobs: int | None, device: str) -> None:
        self.data, self.profile, self.n_jobs, self.device = graph, profile, n_jobs, device
        self.fingerprint = uuid4().hex  # by which a cluster knows it
        self._views: dict[str, sparse.csr_array] = {}

    @shared_property
    def attributes(self) -> Any:
        return self.profile.attributes(self.data)

    @shared_property
    def unit_attributes(self) -> Any:
        """With rows of about unit length, as words have anyway."""
        values = self.attributes
        return values if sparse.issparse(values) else values / np.float32(values.shape[1] ** 0.5)

    @shared_property
    def measures(self) -> dict[str, pd.DataFrame]:
        return self.profile.measures(self.data)

    @shared_property
    def columns(self) -> Columns:
        return self.profile.columns(self.data, self.attributes, self.measures)

    def table(self, source: str, rows: np.ndarray, known: np.ndarray) -> Selection:
        """The rows' "attributes", their "columns", or those with "labels of N" classes nearby."""
        if source == "attributes":
            return Selection(self.attributes, rows)
        if source == "columns":
            return Selection(self.columns.values, rows)
        derive = partial(self._labels_nearby, int(source.removeprefix("labels of ")))
        return Selection(self.columns.values, rows, without_own(derive, rows, known))

    def label_columns(self, n_classes: int) -> list[Column]:
        """What follows `columns` in a table with labels; a column's name is its class's number."""
        places = [*self._sides, "neighbours' neighbours", "surroundings"]
        names = [*map(str, range(n_classes)), ""]
        return [Column("label", name, over=place) for place in places for name in names]

    def _labels_nearby(self, n_classes: int, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each kind of neighbour, the classes' shares among the labelled, and their share."""
        labels, edges = one_hot(known, n_classes), self._neighbours
        found = [product(means_over(side[rows]), labels) for side in self._sides.values()]
        found.append(product(means_over(self.data.symmetrised[rows]), product(edges, labels)))
        found.append(spread(self.view("edges"), labels)[rows])
        with np.errstate(invalid="ignore"):
            totals = [part.sum(axis=1, keepdims=True) for part in found]
            pairs = zip(found, totals, strict=True)
            density = np.float32(max(labels.sum(), 1) / len(labels))
            return np.hstack([x for part, total in pairs for x in (part / total, total / density)])

    @shared_property
    def _neighbours(self) -> Rows:
        return means_over(self.data.symmetrised)

    @shared_property
    def _sides(self) -> dict[str, sparse.csr_array]:
        return sides_of(self.data, self.profile.directed)

    def view(self, name: str) -> sparse.csr_array:
        """D^-1/2 (W + I) D^-1/2 for the "edges", those "with likeness", or both but "sifted"."""
        return once(self._views, name, lambda: self._view(name))

    def _view(self, name: str) -> sparse.csr_array:
        edges = self.data.symmetrised.copy()
        edges.data = log_scaled(edges.data) * (self._plausibility if name == "sifted" else 1)
        if name != "edges":
            edges = edges + LIKENESS_WEIGHT * self._likeness
        edges = edges + sparse.eye_array(self.data.n_nodes)
        scale = edges.sum(axis=1) ** -0.5
        return scaled(edges, scale, scale)

    @shared_property
    def _topics(self) -> np.ndarray:
        assert self.profile.topics is not None
        return self.profile.topics(self.attributes)

    @shared_property
    def smooth_topics(self) -> np.ndarray:
        return normalize(spread(self.view("edges"), self._topics, 4))

    @shared_property
    def _likeness(self) -> sparse.csr_array:
        return likeness_graph(self._topics, NEAREST)

    @shared_property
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

    @shared_property
    def position(self) -> np.ndarray:
        """(n, k) of unit length, from the leading eigenvectors; close within a community."""
        edges = self.data.symmetrised.copy()
        edges.data = log_scaled(edges.data)
        degrees = edges.sum(axis=1)
        # Raising all degrees keeps small parts and twigs from taking the leading vectors.
        scale = (degrees + degrees.mean() + 1e-9) ** -0.5
        edges = scaled(edges, scale, scale) + 0.7 * sparse.eye_array(len(scale), dtype=np.float32)
        vectors = leading_vectors(edges, min(POSITIONS, -(-len(degrees) // 4)))
        return normalize(spread(self.view("edges"), vectors, 3), copy=False)
