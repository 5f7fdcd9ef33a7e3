"""The table that trees and users' classifiers read: families' columns, encoded and pooled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from graphshape.features.columns import Columns, encoded_names
from graphshape.features.encoding import TableEncoder
from graphshape.features.family import FeatureFamily
from graphshape.features.registry import FittedFamily
from graphshape.features.store import FeatureStore
from graphshape.runtime.state import digest

MOST_POOLED, FEW_NODES = 64, 200_000  # columns; up to this many nodes, twice as many are pooled


@dataclass(frozen=True)
class FeatureTable:
    """The fitted layout of the table.

    Its columns are, in order: the node columns, if rows are nodes; the columns of families that
    describe whole rows; and the summaries of each of the task's poolings.

    Attributes:
        encoders: one per family; `None` where the family encodes its columns itself.
        node_columns: of all columns per node, the positions of those that are used.
        pooled: of those, the positions of the ones that are pooled.
        poolings: the task's, as they were in the fit.
        selected: the positions of the table's columns that are used, or `None` for all.
    """

    families: list[FittedFamily]
    encoders: list[TableEncoder | None]
    node_columns: list[int]
    pooled: list[int]
    poolings: dict[str, list[str]]
    selected: list[int] | None

    @classmethod
    def fit(cls, store: FeatureStore, families: Sequence[FeatureFamily]) -> Self:
        """Fit the families and their scales, and leave out constant and repeated columns."""
        fitted = [FittedFamily.fit(store, family) for family in families]
        return store.get(
            "table layout", tuple(map(digest, fitted)), lambda: cls._fit(store, fitted)
        )

    @classmethod
    def _fit(cls, store: FeatureStore, families: list[FittedFamily]) -> Self:
        tables = [family.transform(store) for family in families]
        encoders = [TableEncoder.fit(t) if isinstance(t, pd.DataFrame) else None for t in tables]
        layout = cls(families, encoders, [], [], store.task.poolings, None)
        by_node = layout._encode(store, per_node=True)
        count, half = (
            len(distinct := by_node.distinct_places()),
            (MOST_POOLED if len(by_node) > FEW_NODES else 2 * MOST_POOLED) // 2,
        )
        # Attributes come first. Where they are very many, the last columns must still be pooled.
        pooled = [place for place in range(count) if place < half or place >= count - half]
        layout, by_node = (
            replace(layout, node_columns=distinct, pooled=pooled),
            by_node.select(distinct),
        )
        columns = layout._assemble(store, by_node)
        if not store.task.rows_are_nodes:  # summaries over a few nodes often repeat each other
            layout = replace(layout, selected=(selected := columns.distinct_places()))
            columns = columns.select(selected)
        store.get("table", digest(layout), lambda: columns, keep=2)
        return layout

    def transform(self, store: FeatureStore) -> Columns:
        """Return the table, with a row for each of the task's rows."""

        def compute() -> Columns:
            by_node = self._encode(store, per_node=True).select(self.node_columns)
            columns = self._assemble(store, by_node)
            return columns if self.selected is None else columns.select(self.selected)

        return store.get("table", digest(self), compute, keep=2)

    def unpooled(self, store: FeatureStore) -> Columns:
        """Return the table's first columns, which are about a row itself, without a copy."""
        columns = self.transform(store)
        count = sum(not name.over for name in columns.names)
        return Columns(columns.values[:, :count], columns.names[:count])

    def _encode(self, store: FeatureStore, per_node: bool) -> Columns:
        parts = []
        for fitted, encoder in zip(self.families, self.encoders, strict=True):
            if fitted.family.per_node == per_node:
                table = fitted.transform(store)
                if encoder is not None:
                    table = Columns(encoder(table), encoded_names(fitted.family.kind, encoder))
                parts.append(table)
        return Columns.joined(parts, store.task.graph.n_nodes if per_node else len(store.task.ids))

    def _assemble(self, store: FeatureStore, by_node: Columns) -> Columns:
        task, pooled = store.task, by_node.select(self.pooled)
        unpooled = [by_node] * task.rows_are_nodes + [self._encode(store, per_node=False)]
        names = [name for part in unpooled for name in part.names]
        # This is the largest thing that a fit holds, so it is filled in place.
        width = len(names) + len(self.pooled) * sum(map(len, self.poolings.values()))
        values = np.empty((len(task.ids), width), dtype=np.float32)
        np.concatenate([part.values for part in unpooled], 1, out=values[:, : len(names)])
        del unpooled
        for over, summaries in self.poolings.items():
            (*earlier, last), source = task.pooling_steps(over), pooled
            for groups in earlier:
                source = source.summarised(groups, over, ["mean"])
            names += source.summarised(last, over, summaries, values[:, len(names) :]).names
        return Columns(values, names)
