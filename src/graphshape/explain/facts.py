"""The unscaled values and the meaning of a column, and the nodes that it summarises."""

from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features import FeatureStore, Meaning
from graphshape.features.columns import Column
from graphshape.features.flows import Flows
from graphshape.features.registry import FittedFamily
from graphshape.graph.history import duration_in_words, has_dates
from graphshape.graph.tables import as_floats
from graphshape.graph.text import has_word
from graphshape.structure.aggregates import groups_of

MOST_SAMPLED = 20_000
INDIRECT = ("surroundings", "neighbours' neighbours")


def number(value: float) -> str:
    """Format a number for a reason.

    >>> number(12345.678), number(0.012345), number(3e21)
    ('12,346', '0.0123', '3e+21')
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


class Facts:
    """Looks columns up among the data's attributes, and in the tables of the given families."""

    def __init__(self, store: FeatureStore, families: list[FittedFamily]) -> None:
        self.store, self.families, self.graph = store, families, store.task.graph
        self._values, self._sample = cache(self._find), cache(self._sorted_sample)
        self._source = cache(self._family_of)
        self._pooling = cache(lambda over: store.task.pooling_steps(over)[-1])

    def values(self, column: Column) -> np.ndarray | None:
        """Return a value per node if the column is pooled, and else per row. A flag is 1 or 0."""
        return self._values(column.kind, column.name, column.condition, bool(column.over))

    def sample(self, column: Column) -> np.ndarray:
        """Return some of the values, ascending, without gaps."""
        return self._sample(column.kind, column.name, column.condition, bool(column.over))

    def meaning(self, column: Column) -> Meaning:
        source = self._source(column.kind, column.name, bool(column.over))
        return (
            Flows().describe(column.name)
            if source is None
            else source.family.describe(column.name, source.state)
        )

    def subject(self, column: Column) -> str:
        """Return the name under which a column's effect is summed with those of like columns."""
        source = self._source(column.kind, column.name, bool(column.over))
        return column.name if source is None else source.family.subject(column.name)

    def evidence(self, column: Column, row: int) -> np.ndarray:
        """Return the positions of the transfers behind a row's column, such as a cycle's.

        If the column is pooled, they are those of the node with the greatest value.
        """
        source, none = (
            self._source(column.kind, column.name, bool(column.over)),
            np.empty(0, np.int64),
        )
        if source is None or not source.family.per_node or column.over in INDIRECT:
            return none
        nodes = self.group(row, column.over) if column.over else np.array([row])
        values = self._values(column.kind, column.name, "", bool(column.over))
        if values is None or not ((values := np.nan_to_num(values[nodes])) > 0).any():
            return none
        return source.family.evidence(
            self.store, source.state, column.name, int(nodes[values.argmax()])
        )

    def in_words(self, column: Column, value: float) -> str:
        """Return a value of a column, with its unit."""
        unit = "" if column.kind == "attribute" else self.meaning(column).unit
        if unit == "time":
            return duration_in_words(value, self._has_dates)
        if unit == "factor":
            return (
                f"{np.expm1(value):.1%} apart"
                if value < np.log(2)
                else f"a factor of {number(np.exp(value))}"
            )
        return f"{number(value)} {self._currency if unit == 'amount' else ''}".strip()

    def has_word(self, column: Column, node: int) -> bool:
        """Return whether a node's text holds the word that a column of the kind "word" counts."""
        cells = _named(self.graph.features, column.condition)
        return cells is not None and bool(has_word(cells.iloc[[node]], column.name)[0])

    def group(self, row: int, over: str) -> np.ndarray:
        """Return the nodes that a row's column is pooled over, or the first step towards them."""
        matrix = self._pooling(over)
        return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]

    def transfers_of(self, node: int, side: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the partner and size of each transfer that a node sends "out" or takes "in"."""
        arcs, by_end = self.graph.arcs, self._arcs_by_end[side]
        rows = by_end.indices[by_end.indptr[node] : by_end.indptr[node + 1]]
        return (arcs.target if side == "out" else arcs.source)[rows], np.abs(arcs.amount[rows])

    def _sorted_sample(self, kind: str, name: str, condition: str, is_pooled: bool) -> np.ndarray:
        values = self._values(kind, name, condition, is_pooled)
        assert values is not None
        values = values[:: 1 + len(values) // MOST_SAMPLED].astype(float)
        return np.sort(values[~np.isnan(values)])

    def _find(self, kind: str, name: str, condition: str, is_pooled: bool) -> np.ndarray | None:
        if kind == "attribute":
            values = _named(self.graph.features, name)
        else:
            source = self._source(kind, name, is_pooled)
            values = None if source is None else _named(source.transform(self.store), name)
        if values is None:
            return None
        if not condition:  # a table of transfers is too long to copy column by column
            return values.to_numpy() if values.dtype == np.float16 else as_floats(values)
        if condition == "is missing":
            return values.isna().to_numpy(np.float32)
        codes, distinct = pd.factorize(values)
        return np.append("is " + distinct.astype(str) == condition, False).astype(np.float32)[codes]

    def _family_of(self, kind: str, name: str, is_pooled: bool) -> FittedFamily | None:
        for fitted in self.families:
            is_in_place = self.store.task.rows_are_nodes or fitted.family.per_node == is_pooled
            if fitted.family.kind == kind and is_in_place:
                table = fitted.transform(self.store)
                if isinstance(table, pd.DataFrame) and name in table.columns.astype(str):
                    return fitted
        return None

    @cached_property
    def _has_dates(self) -> bool:
        return has_dates(self.graph)

    @cached_property
    def _currency(self) -> str:
        """The currency of all amounts, if they state one and were not converted."""
        details = self.graph.transfers.details
        if details is None or "currency" not in details or "amount" in details:
            return ""
        return str(codes[0]) if len(codes := details["currency"].dropna().unique()) == 1 else ""

    @cached_property
    def _arcs_by_end(self) -> dict[str, sparse.csr_array]:
        arcs, n_nodes = self.graph.arcs, self.graph.n_nodes
        return {"out": groups_of(arcs.source, n_nodes), "in": groups_of(arcs.target, n_nodes)}


def _named(table: pd.DataFrame | sparse.sparray | np.ndarray | None, name: str) -> pd.Series | None:
    """Return a column by its name as text. A matrix's columns are named by their numbers."""
    if isinstance(table, pd.DataFrame):
        places = np.flatnonzero(table.columns.astype(str) == name)
        return table.iloc[:, places[0]] if len(places) else None
    if table is None or not name.isdigit():
        return None
    column: Any = table[:, [int(name)]]
    return pd.Series((column.toarray() if sparse.issparse(column) else column).ravel())
