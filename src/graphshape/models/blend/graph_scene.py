"""A set of graphs as the members of a blend see it."""

from functools import cached_property
from typing import Any

import numpy as np

from graphshape.features.columns import Columns
from graphshape.features.graph_profile import GraphProfile, Measures
from graphshape.graph import GraphSet
from graphshape.models.blend.assignment import colour_flags
from graphshape.ragged import entries_of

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

    @cached_property
    def measures(self) -> Measures:
        return self.profile.measures(self.data, self.n_jobs)

    @cached_property
    def columns(self) -> Columns:
        return self.profile.columns(self.data, self.measures, self.n_jobs)

    def table(self, source: str, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.columns.values[rows]

    @cached_property
    def _flags(self) -> np.ndarray:
        return colour_flags(self.data, self.node_labels, MOST_ROUNDS)

    def flags(self, rounds: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These graphs' flags end to end, and where each graph's begin."""
        offsets, nodes = entries_of(self.data.offsets, rows)
        return self._flags[: rounds + 1, nodes].T.ravel(), offsets * (rounds + 1)
