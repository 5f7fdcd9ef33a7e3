"""A table of numbers whose columns say where they come from."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from graphshape.features.encoding import Encoder, TableEncoder, TextEncoder
from graphshape.structure.aggregates import SUMMARIES, fill_summaries


@dataclass(frozen=True)
class Column:
    """Where an encoded column comes from.

    Attributes:
        kind: "attribute", "word", "flow", "shape", "label", "pattern", or a family's own.
        name: of the column before encoding; or the word.
        condition: for a flag, what it marks: "is missing", or "is" and a category. For a word,
            the name of its column of text.
        summary, over: for a pooled column, which of `SUMMARIES` it takes, and over which nodes.
    """

    kind: str
    name: str
    condition: str = ""
    summary: str = ""
    over: str = ""


def encoded_names(kind: str, encoder: Encoder | None) -> list[Column]:
    """Return a `Column` for each column that the encoder gives."""
    if encoder is None:
        return []
    if isinstance(encoder, TableEncoder):
        return [Column(kind, str(name), condition) for name, condition in encoder.sources]
    if isinstance(encoder, TextEncoder):
        texts = encoder.vocabularies.items()
        words = [Column("word", word, str(name)) for name, known in texts for word in known.words]
        return words + encoded_names(kind, encoder.others)
    return [Column(kind, str(name)) for name in encoder.names or range(encoder.width)]


@dataclass(frozen=True)
class Columns:
    """(rows, columns) float32 `values`, with a `Column` for each in `names`."""

    values: np.ndarray
    names: list[Column]

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def joined(cls, parts: Sequence[Self], n_rows: int) -> Self:
        arrays = [np.empty((n_rows, 0)), *(part.values for part in parts)]
        return cls(np.hstack(arrays, dtype=np.float32), [n for part in parts for n in part.names])

    def select(self, places: Iterable[int]) -> Self:
        chosen = list(places)
        return type(self)(self.values.take(chosen, axis=1), [self.names[k] for k in chosen])

    def distinct_places(self) -> list[int]:
        """Return the positions of the columns that vary and repeat no earlier one."""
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
        """Return these summaries of each column for each row of `groups`, stored in `out`."""
        names = [
            replace(c, summary=summary, over=over) for summary in summaries for c in self.names
        ]
        shape = groups.shape[0], len(names)
        values = np.empty(shape, dtype=np.float32) if out is None else out[:, : len(names)]
        fill_summaries(groups, self.values, list(map(SUMMARIES.index, summaries)), values)
        return type(self)(values, names)
