"""Transfer classification."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph, TransferTable
from graphshape.structure.sweep import Memory, Rows, Sweep, in_order
from graphshape.tasks.base import Task


@dataclass(eq=False)
class TransferClassification(Task):
    """Each transfer is a row, which only earlier transfers may describe.

    With a `memory`, the rows go on from the transfers that it has seen, and join them.
    """

    key, is_sequential = "transfers", True
    data: TransferTable
    memory: Memory | None = None

    @property
    def graph(self) -> Graph:
        return self.data.graph

    @property
    def members(self) -> sparse.csr_array:
        transfers, shape = self.graph.transfers, (len(self.data), self.graph.n_nodes)
        ends = np.column_stack([transfers.source, transfers.target]).ravel()
        return sparse.csr_array(
            (np.ones(len(ends), bool), ends, np.arange(0, len(ends) + 1, 2)), shape
        )

    @property
    def poolings(self) -> dict[str, list[str]]:
        return {}

    @property
    def row_times(self) -> np.ndarray | None:
        return self.graph.transfers.time

    @property
    def row_columns(self) -> pd.DataFrame | None:
        return self.graph.transfers.features

    def sizes(self) -> pd.DataFrame:
        return pd.DataFrame({"amount": self.graph.transfers.amount}, copy=False)

    def times(self) -> pd.DataFrame | None:
        times = self.row_times
        return None if times is None else pd.DataFrame({"first": times, "last": times}, copy=False)

    def transfers_before(self, times: pd.Series) -> np.ndarray:
        return np.ones(len(self.data), dtype=bool)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows' positions by time, and then by their content."""
        return in_order(self._rows(self.graph.transfers.amount), self._accounts[0].hashes)

    def swept(
        self,
        key: Hashable,
        start: Callable[[], Sweep],
        values: np.ndarray,
        time_unit: float,
        turns: np.ndarray | None = None,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield what a sweep says of the rows, as `Sweep.feed` does. Without times it sees all.

        The memory's sweep for this `key` goes on, or else one from `start`. `turns` replace the
        times in saying which rows see which.
        """
        sweeps, rows = {} if self.memory is None else self.memory.sweeps, self._rows(values)
        if key not in sweeps:
            sweeps[key] = start()
        rows = rows._replace(time=rows.time / time_unit, turn=rows.turn if turns is None else turns)
        return sweeps[key].feed(rows, self.order, self._accounts[0], self.row_times is None)

    def _rows(self, values: np.ndarray) -> Rows:
        transfers, numbers = self.graph.transfers, self._accounts[1]
        times = np.zeros(len(values)) if transfers.time is None else transfers.time
        # numba compiles anew for an array that is read-only, as those from pandas are.
        times, values = (np.require(column, requirements=["C", "W"]) for column in (times, values))
        ends = transfers.source, transfers.target
        if self.memory is not None:
            ends = numbers[ends[0]], numbers[ends[1]]
        return Rows(*ends, times, times, values)

    @cached_property
    def _accounts(self) -> tuple[Memory, np.ndarray]:
        memory = self.memory or Memory()
        return memory, memory.numbers(self.graph.ids)
