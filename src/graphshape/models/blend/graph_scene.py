"""A set of graphs as the members of a blend see it."""

from typing import Any
from uuid import uuid4

import numpy as np

from graphshape.features.columns import Columns, Selection
from graphshape.features.graph_profile import GraphProfile, Measures
from graphshape.graph import GraphSet
from graphshape.models.blend.assignment import colour_flags
from graphshape.reuse import shared_property
from graphshape.runtime.ragged import entries_of

MOST_ROUNDS = 5


class GraphScene:
    """`node_labels` are the attributes that colour refinement starts from."""

    def __init__(
        self,
        graphs: GraphSet,
        profile: GraphProfile,
        node_labels: list[Any],
        n_jobs: int | None,
        device: str,
    ) -> None:
        self.data, self.profile, self.node_labels = graphs, profile, node_labels
        self.n_jobs, self.device = n_jobs, device
        self.fingerprint = uuid4().hex  # by which a cluster knows it

    @shared_property
    def measures(self) -> Measures:
        return self.profile.measures(self.data)

    @shared_property
    def columns(self) -> Columns:
        return self.profile.columns(self.data, self.measures)

    def table(self, source: str, rows: np.ndarray, known: np.ndarray) -> Selection:
        return Selection(self.columns.values, rows)

    @shared_property
    def _flags(self) -> np.ndarray:
        return colour_flags(self.data, self.node_labels, MOST_ROUNDS)

    def flags(self, rounds: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These graphs' flags end to end, and where each graph's begin."""
        offsets, nodes = entries_of(self.data.offsets, rows)
        return self._flags[: rounds + 1, nodes].T.ravel(), offsets * (rounds + 1)
