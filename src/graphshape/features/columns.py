"""A table of numbers whose columns say where they come from."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphshape.features.encoding import TableEncoder
from graphshape.structure.aggregates import SUMMARIES, fill_summaries


@dataclass(frozen=True)
class Column:
    """`kind` is "attribute", "flow", "shape" or "label". With `over`, it summarises such rows."""

    kind: str
    name: str
    says: str = ""
    summary: str = ""
    over: str = ""


@dataclass(frozen=True)
class Selection:
    """Some rows of a table, with further columns for them. Nothing is copied until it is read."""

    values: Any
    rows: np.ndarray
    further: np.ndarray | None = None

    def whole(self, span: slice = slice(None)) -> Any:
        own = self.values[self.rows[span]]
        if sparse.issparse(own):
            return sparse.csr_matrix(own)  # LightGBM takes no sparse arrays
        return own if self.further is None else np.hstack([own, self.further[span]])

    def part(self, span: slice, columns: np.ndarray) -> np.ndarray:
        found = self.whole(span)
        return found[:, columns].toarray() if sparse.issparse(found) else found.take(columns, 1)


@dataclass(frozen=True)
class Columns:
    values: np.ndarray  # (rows, columns) float32
    columns: list[Column]

    @classmethod
    def encoded(cls, kind: str, encoder: TableEncoder, values: np.ndarray) -> Self:
        return cls(values, [Column(kind, str(name), says) for name, says in encoder.sources])

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        tables = list(parts)
        values = np.hstack([table.values for table in tables], dtype=np.float32)
        return cls(values, [column for table in tables for column in table.columns])

    def only(self, places: Iterable[int]) -> Self:
        chosen = list(places)
        return type(self)(
            self.values.take(chosen, axis=1), [self.columns[place] for place in chosen]
        )

    def distinct_places(self) -> list[int]:
        """Of the columns that vary, the first of each set of equals."""
        firsts: dict[bytes, int] = {}
        for place, column in enumerate(self.values.T):
            if np.ptp(rounded := column.round(4) + 0.0) != 0 and not np.isnan(rounded).all():
                firsts.setdefault(hashlib.sha1(rounded).digest(), place)
        return list(firsts.values())

    def summarised(
        self,
        groups: sparse.csr_array,
        over: str,
        summaries: Sequence[str],
        out: np.ndarray | None = None,
    ) -> Self:
        """A row per group, with the chosen ones of `SUMMARIES` for each column; stored in `out`."""
        columns = [replace(c, summary=name, over=over) for name in summaries for c in self.columns]
        shape = groups.shape[0], len(columns)
        values = np.empty(shape, dtype=np.float32) if out is None else out[:, : len(columns)]
        fill_summaries(groups, self.values, list(map(SUMMARIES.index, summaries)), values)
        return type(self)(values, columns)
