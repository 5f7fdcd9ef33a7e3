"""A ledger whose rows, and not its accounts, have the ids and the labels."""

import hashlib
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.graph.graph import Graph
from graphshape.graph.history import transfers_within
from graphshape.graph.ids import Labels, checked_ids, labels_by_id
from graphshape.runtime.errors import InputError


class TransferTable:
    """Transfers with ids and optional labels, in the order in which they were given.

    Args:
        graph: a directed graph. Its transfers are the rows, and must all have a time or none.
        ids: one per transfer; 1..n by default.
        labels: the known labels, by id.

    >>> TransferTable(Graph(np.eye(3, k=1)), labels={2: "fraud"})
    TransferTable(2 transfers, 3 accounts, 1 labels)
    """

    def __init__(self, graph: Graph, ids: Any = None, labels: Labels | None = None) -> None:
        count, times = len(graph.transfers), graph.transfers.time
        if not graph.directed:
            raise InputError("Transfers are labelled only where they have a direction.")
        if times is not None and (undated := np.isnan(times).sum()):
            raise InputError(
                f"{undated:,} transfers have no time, so it is not known what came before them. "
                "Fill it in or remove them, or pass --time '' to use no times."
            )
        self.graph = graph
        self.ids = (
            pd.RangeIndex(1, count + 1) if ids is None else checked_ids(ids, count, "transfers")
        )
        self.labels = labels_by_id(labels, self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a model may read, labels included, and of the ids."""
        parts = self.ids, pd.Series() if self.labels is None else self.labels
        sums = (pd.util.hash_pandas_object(part).to_numpy() for part in parts)
        return self.graph.fingerprint + hashlib.sha256(b"".join(sums)).hexdigest()

    def take(self, rows: np.ndarray) -> Self:
        """Return the transfers at these positions or in this mask, with all the accounts."""
        old, ids = self.graph, self.ids[rows]
        graph = Graph(old.transfers.take(rows), old.features, old.ids)
        graph.extras = dict(old.extras)
        return type(self)(
            graph, ids, None if self.labels is None else self.labels[self.labels.index.isin(ids)]
        )

    def with_transfers(self, kept: np.ndarray) -> Self:
        return self.take(kept)

    def as_of(self, time: Any = None, window: Any = None) -> Self:
        """The transfers that `Graph.as_of` keeps."""
        return self.take(transfers_within(self.graph, time, window))

    def __repr__(self) -> str:
        labelled = 0 if self.labels is None else len(self.labels)
        counts = f"{len(self):,} transfers, {self.graph.n_nodes:,} accounts, {labelled:,} labels"
        return f"TransferTable({counts})"
