"""The bookkeeping of one explanation."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from graphshape.features.columns import Column

LEAST_EFFECT = 0.005  # anything smaller would be shown as 0.00


@dataclass
class Effects:
    """How far each column, and each other node, moves one row's log odds of a class.

    `direction` is 1 at that class and -1 at its rival.
    """

    row: int
    direction: np.ndarray
    needs_nodes: bool
    columns: dict[Column, float] = field(default_factory=lambda: defaultdict(float))
    nodes: dict[int, float] = field(default_factory=lambda: defaultdict(float))

    def add_columns(self, columns: Iterable[Column], amounts: np.ndarray) -> None:
        for column, amount in zip(columns, amounts.tolist(), strict=True):
            if amount:
                self.columns[column] += amount

    def add_nodes(self, nodes: np.ndarray, amounts: np.ndarray) -> None:
        for node, amount in zip(nodes.tolist(), amounts.tolist(), strict=True):
            if amount and node != self.row:
                self.nodes[node] += amount

    def share_out(self, nodes: np.ndarray, weights: np.ndarray, amount: float) -> None:
        """Split an amount among nodes in proportion to weights of 0 or more."""
        if (total := weights.sum()) > 0:
            self.add_nodes(nodes, amount * weights / total)
