"""The table that trees and users' classifiers read: families' columns, encoded and pooled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from graphshape.features.columns import Column, Columns, encoded_names
from graphshape.features.encoding import TableEncoder
from graphshape.features.family import FeatureFamily
from graphshape.features.registry import FittedFamily
from graphshape.features.store import FeatureStore
from graphshape.runtime.state import digest

MOST_SAMPLED = 200_000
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
    def fit(
        cls, store: FeatureStore, families: Sequence[FeatureFamily], pools: bool = True
    ) -> Self:
        """Fit the families and their scales, and leave out constant and repeated columns."""
        fitted = [FittedFamily.fit(store, family) for family in families]
        key, poolings = (pools, *map(digest, fitted)), store.task.poolings if pools else {}
        return store.get("table layout", key, lambda: cls._fit(store, fitted, poolings))

    @classmethod
    def _fit(
        cls, store: FeatureStore, families: list[FittedFamily], poolings: dict[str, list[str]]
    ) -> Self:
        tables = [family.transform(store) for family in families]
        stride = 1 + len(store.task.ids) // MOST_SAMPLED * store.task.is_sequential
        encoders = [
            TableEncoder.fit(t[::stride])
            if isinstance(t, pd.DataFrame) and not f.family.is_encoded
            else None
            for f, t in zip(families, tables, strict=True)
        ]
        layout = cls(families, encoders, [], [], poolings, None)
        if store.task.is_sequential:
            return layout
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
            if store.task.is_sequential:
                return self._on_demand(store)
            by_node = self._encode(store, per_node=True).select(self.node_columns)
            columns = self._assemble(store, by_node)
            return columns if self.selected is None else columns.select(self.selected)

        return store.get("table", digest(self), compute, keep=2)

    def unpooled(self, store: FeatureStore) -> Columns:
        """Return the table's first columns, which are about a row itself, without a copy."""
        columns = self.transform(store)
        if (count := sum(not name.over for name in columns.names)) == len(columns.names):
            return columns
        return Columns(columns.values[:, :count], columns.names[:count])

    def _encode(self, store: FeatureStore, per_node: bool) -> Columns:
        parts = [
            _encoded(fitted.transform(store), fitted.family.kind, encoder, slice(None))
            for fitted, encoder in zip(self.families, self.encoders, strict=True)
            if fitted.family.per_node == per_node
        ]
        return Columns.joined(parts, store.task.graph.n_nodes if per_node else len(store.task.ids))

    def _on_demand(self, store: FeatureStore) -> Columns:
        """Transfers are too many to copy, so rows are encoded and joined as they are read."""
        pairs = zip(self.families, self.encoders, strict=True)
        sources = [(f.transform(store), f.family.kind, encoder) for f, encoder in pairs]

        def read(rows: np.ndarray) -> Columns:
            return Columns.joined([_encoded(*source, rows) for source in sources], len(rows))

        return Columns(cast(np.ndarray, _Rows(read)), read(np.arange(0)).names)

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


@dataclass(frozen=True)
class _Rows:
    """Stands for an array of which only whole rows are read."""

    read: Callable[[np.ndarray], Columns]

    def __getitem__(self, rows: np.ndarray | int) -> np.ndarray:
        values = self.read(np.atleast_1d(rows)).values
        return values if np.ndim(rows) else values[0]


def _encoded(
    table: pd.DataFrame | Columns, kind: str, encoder: TableEncoder | None, rows: Any
) -> Columns:
    if isinstance(table, Columns):
        return Columns(table.values[rows], table.names)
    if encoder is None:
        return Columns(
            np.arcsinh(table.to_numpy()[rows], dtype=np.float32),
            [Column(kind, str(name)) for name in table],
        )
    return Columns(encoder(table.iloc[rows]), encoded_names(kind, encoder))
