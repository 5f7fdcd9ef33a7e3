"""A table of numbers whose columns say where they come from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from graphshape.features.encoding import TableEncoder
from graphshape.structure.aggregates import SUMMARIES, summarise


@dataclass(frozen=True)
class Column:
    """`kind` is "attribute", "flow", "shape" or "label". With `over`, it summarises such rows."""

    kind: str
    name: str
    says: str = ""
    summary: str = ""
    over: str = ""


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
        return type(self)(self.values[:, chosen], [self.columns[place] for place in chosen])

    def distinct_places(self) -> list[int]:
        """Of the columns that vary, the first of each set of equals."""
        firsts: dict[bytes, int] = {}
        for place, column in enumerate(self.values.T):
            if np.ptp(rounded := column.round(4) + 0.0) != 0 and not np.isnan(rounded).all():
                firsts.setdefault(hashlib.sha1(rounded).digest(), place)
        return list(firsts.values())

    def summarised(
        self, groups: sparse.csr_array, over: str, summaries: Iterable[str], n_jobs: int | None
    ) -> Self:
        """A row per group, with the chosen ones of `SUMMARIES` for each column."""
        names = list(summaries)
        found = summarise(groups, self.values, n_jobs)[:, list(map(SUMMARIES.index, names))]
        columns = [replace(c, summary=name, over=over) for name in names for c in self.columns]
        return type(self)(found.reshape(len(found), len(columns)), columns)
