"""The table of transfers, with nodes as positions, and the matrices derived from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.runtime.errors import InputError

LARGEST_AMOUNT = 1e150  # squares of sums stay finite


@dataclass(frozen=True)
class Transfers:
    """One entry per row of the edge table. `time` is in seconds or steps, NaN where unknown.

    `details` are shown in reasons, and no model reads them. Each of their columns is optional and
    may have gaps: `reference` as text, `currency` as a categorical code, and, if rates converted
    any amounts, each `amount` as it was before.
    """

    source: np.ndarray
    target: np.ndarray
    amount: np.ndarray
    time: np.ndarray | None = None
    features: pd.DataFrame | None = None
    details: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if (
            not -LARGEST_AMOUNT
            <= self.amount.min(initial=0)
            <= self.amount.max(initial=0)
            <= LARGEST_AMOUNT
        ):
            raise InputError(
                f"Edge weights must be numbers no larger than {LARGEST_AMOUNT:g}, "
                "but one is missing, infinite or larger. Correct or remove that edge."
            )

    def __len__(self) -> int:
        return len(self.source)

    @classmethod
    def from_matrix(cls, matrix: Any, directed: bool) -> Self:
        """A transfer per stored entry. Undirected, the two entries of a pair are one edge."""
        entries = matrix
        if getattr(matrix, "format", None) != "csr" or not matrix.has_canonical_format:
            entries = sparse.csr_array(matrix, dtype=np.float64, copy=True)
            entries.sum_duplicates()
        counts = entries.indptr[1:] - entries.indptr[:-1]
        rows = np.arange(len(counts), dtype=np.int32).repeat(counts)
        transfers = cls(rows, entries.indices.astype(np.int32), entries.data.astype(np.float64))
        if directed:
            return transfers
        edges = transfers.smaller_end_first()
        pair = edges.pair_keys()
        order = np.lexsort((-np.abs(edges.amount), pair))
        return edges.take(order[np.diff(pair[order], prepend=-1) != 0])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Concatenate the parts. Columns that only some have are gaps in the others."""
        time = None
        if any(part.time is not None for part in parts):
            time = np.concatenate(
                [np.full(len(p), np.nan) if p.time is None else p.time for p in parts]
            )
        sizes = [len(part) for part in parts]
        features = _stacked([part.features for part in parts], sizes)
        details = _stacked([part.details for part in parts], sizes)
        if details is not None and "currency" in details:
            details = details.astype({"currency": "category"})
        source, target, amount = map(
            np.concatenate, zip(*((p.source, p.target, p.amount) for p in parts), strict=True)
        )
        return cls(source, target, amount, time, features, details)

    def take(self, rows: np.ndarray | slice) -> Self:
        return self._take_with(rows, self.source[rows], self.target[rows])

    def _take_with(self, rows: np.ndarray | slice, source: np.ndarray, target: np.ndarray) -> Self:
        return type(self)(
            source,
            target,
            self.amount[rows],
            None if self.time is None else self.time[rows],
            _rows_of(self.features, rows),
            _rows_of(self.details, rows),
        )

    def between(self, source: np.ndarray, target: np.ndarray) -> Self:
        """The same transfers with their ends renumbered."""
        ends = source.astype(np.int32, copy=False), target.astype(np.int32, copy=False)
        return type(self)(*ends, self.amount, self.time, self.features, self.details)

    def smaller_end_first(self) -> Self:
        ends = self.source, self.target
        return self.between(np.minimum(*ends), np.maximum(*ends))

    def pair_keys(self) -> np.ndarray:
        return self.source.astype(np.int64) << 32 | self.target

    def in_standard_order(self, directed: bool) -> Self:
        """Sorted by content, so that not even rounding depends on the order of a file's rows."""
        edges = self if directed else self.smaller_end_first()
        order, source, target = _sorted_pairs(edges.source, edges.target)
        # Only the transfers of a pair that recurs need their other columns compared.
        tied = _tied([source, target])
        rows = replace(edges, features=None, details=None).take(order[tied])
        keys = [key for key in (rows.amount, rows.time, rows.pair_keys()) if key is not None]
        by_numbers = np.lexsort(keys)
        order[tied] = order[tied][by_numbers]
        # Hashing text is slow, so it settles only what numbers leave tied. Details count least,
        # so that they change nothing that a model reads.
        if tables := [table for table in (edges.details, edges.features) if table is not None]:
            still = _tied([key[by_numbers] for key in keys])
            tied, keys = tied[still], [key[by_numbers[still]] for key in keys]
            hashes = [pd.util.hash_pandas_object(t.iloc[order[tied]], index=False) for t in tables]
            order[tied] = order[tied][np.lexsort([*hashes, *keys])]
        return edges._take_with(order, source, target)

    def only_amounts(self) -> Self:
        return type(self)(self.source, self.target, self.amount)

    def both_ways(self) -> Self:
        """Undirected edges as a transfer each way; a self-loop stays one."""
        crossing = np.flatnonzero(self.source != self.target)
        doubled = self.take(np.concatenate([np.arange(len(self)), crossing]))
        return doubled.between(
            np.concatenate([self.source, self.target[crossing]]),
            np.concatenate([self.target, self.source[crossing]]),
        )

    def adjacency(self, n_nodes: int) -> sparse.csr_array:
        """(n, n) summed absolute amounts. Built from coordinates, as sparse sums drop zeros."""
        entries = np.abs(self.amount), (self.source, self.target)
        return sparse.csr_array(entries, shape=(n_nodes, n_nodes))


def _rows_of(table: pd.DataFrame | None, rows: np.ndarray | slice) -> pd.DataFrame | None:
    return None if table is None else table.iloc[rows].reset_index(drop=True)


def _stacked(tables: list[pd.DataFrame | None], sizes: list[int]) -> pd.DataFrame | None:
    if all(table is None for table in tables):
        return None
    filled = [pd.DataFrame(t, index=range(size)) for t, size in zip(tables, sizes, strict=True)]
    return pd.concat(filled, ignore_index=True)


def _tied(keys: list[np.ndarray]) -> np.ndarray:
    """The positions of the sorted rows that equal a neighbour in all keys. Gaps are equal."""
    is_same = True
    for key in keys:
        is_equal = key[1:] == key[:-1]
        is_same &= is_equal | np.isnan(key[:-1]) if key.dtype.kind == "f" else is_equal
    is_tied = np.zeros(len(keys[0]), dtype=bool)
    is_tied[1:] = is_same
    is_tied[:-1] |= is_same
    return np.flatnonzero(is_tied)


def _sorted_pairs(
    source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort by source and then target; return the order, the sources and the targets."""
    row_bits = len(source).bit_length()
    node_bits = int(max(source.max(initial=0), target.max(initial=0))).bit_length()
    if 2 * node_bits + row_bits > 64:
        order = np.argsort(source.astype(np.int64) << 32 | target)
        return order, source[order], target[order]
    # Sorting numbers that carry their row is several times faster than sorting rows by numbers.
    keys = source.astype(np.uint64)
    for bits, part in ((node_bits, target), (row_bits, np.arange(len(keys), dtype=np.uint32))):
        keys <<= bits
        np.bitwise_or(keys, part, out=keys, dtype=np.uint64, casting="unsafe")
    keys.sort()
    order = (keys & (1 << row_bits) - 1).view(np.int64)
    keys >>= row_bits
    target = keys.astype(np.int32) & (1 << node_bits) - 1
    keys >>= node_bits
    return order, keys.astype(np.int32), target
