"""Predicting with LightGBM's trees, many rows per instruction.

A split that sends a row right rules out the leaves to its left, and the row ends in the first leaf
that is left (Lucchese et al., "QuickScorer", 2015). So every split is tried, without a branch.
"""

import re
from typing import NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from graphshape.runtime.compiled import inner_kernel

MOST_LEAVES = 64  # one bit each
ROWS_AT_ONCE = 256
GAPS_GO_LEFT, KNOWS_GAPS = 2, 8  # bits of LightGBM's `decision_type`


class Leaves(NamedTuple):
    """Trees end to end. Each has one leaf more than splits, so tree t's begin t places later."""

    starts: np.ndarray  # where each tree's splits begin
    columns: np.ndarray  # places in `used`
    thresholds: np.ndarray
    gaps_go_right: np.ndarray
    survivors: np.ndarray  # per split, the leaves that a row going right may still reach
    values: np.ndarray  # from left to right
    used: np.ndarray  # the columns of the table that any split reads
    n_scores: int

    @classmethod
    def read(cls, text: str) -> Self:
        """Parse LightGBM's text format. All splits must be on numbers."""
        text = text.partition("\nend of trees")[0]

        def numbers(name: str, kind: type = np.int64) -> np.ndarray:
            return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), dtype=kind)

        counts, kinds = numbers("num_leaves"), numbers("decision_type")
        if counts.max() > MOST_LEAVES:
            raise ValueError(f"A tree has over {MOST_LEAVES} leaves.")
        starts, exact = np.append(0, np.cumsum(counts - 1)), numbers("threshold", np.float64)
        with np.errstate(over="ignore"):
            rounded = exact.astype(np.float32)
        thresholds = np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded)
        gaps_go_right = np.where(kinds & KNOWS_GAPS, kinds & GAPS_GO_LEFT == 0, exact < 0)
        survivors, order = np.empty(len(exact), np.uint64), np.empty(counts.sum(), np.int64)
        children = numbers("left_child"), numbers("right_child")
        _order_leaves(starts, *children, survivors, order, np.empty((2, MOST_LEAVES), np.int64))
        n_scores, values = int(numbers("num_tree_per_iteration")[0]), numbers("leaf_value", float)
        if "\naverage_output" in text:
            values /= len(counts) // n_scores
        used, columns = np.unique(numbers("split_feature"), return_inverse=True)
        splits = columns, thresholds, gaps_go_right, survivors
        return cls(starts, *splits, values[order], used, n_scores)

    def scores(self, table: np.ndarray) -> np.ndarray:
        """Return (rows, n_scores) log odds, from a float32 table of the `used` columns alone."""
        totals = np.zeros((self.n_scores, len(table)))
        spare = np.empty((len(self.used), ROWS_AT_ONCE), np.float32), np.empty(ROWS_AT_ONCE, "u8")
        _add_scores(self, np.ascontiguousarray(table, dtype=np.float32), *spare, totals)
        return totals.T


@inner_kernel
def _order_leaves(
    starts: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
    survivors: np.ndarray,
    order: np.ndarray,
    spare: np.ndarray,
) -> None:
    """A child is a later split of its tree, or else the complement of a leaf's number."""
    sizes, firsts = spare[0], spare[1]  # per split, how many leaves lie under it, and the first
    for tree in range(len(starts) - 1):
        start, count = starts[tree], starts[tree + 1] - starts[tree]
        order[start + tree], firsts[0] = start + tree, 0
        for split in range(count - 1, -1, -1):
            left, right = lefts[start + split], rights[start + split]
            sizes[split] = (sizes[left] if left >= 0 else 1) + (sizes[right] if right >= 0 else 1)
        for split in range(count):
            left, right, first = lefts[start + split], rights[start + split], firsts[split]
            on_left = sizes[left] if left >= 0 else 1
            survivors[start + split] = ~(((1 << on_left) - 1) << first)
            for child, place in ((left, first), (right, first + on_left)):
                if child >= 0:
                    firsts[child] = place
                else:
                    order[start + tree + place] = start + tree + ~child


@inner_kernel
def _add_scores(
    trees: Leaves, table: np.ndarray, block: np.ndarray, alive: np.ndarray, totals: np.ndarray
) -> None:
    everything = ~np.uint64(0)
    for first in range(0, len(table), ROWS_AT_ONCE):
        rows = range(np.uint64(min(ROWS_AT_ONCE, len(table) - first)))
        for row in rows:
            for column in range(np.uint64(len(block))):
                block[column, row] = table[np.uint64(first) + row, column]
        for tree in range(len(trees.starts) - 1):
            for row in rows:
                alive[row] = everything
            for split in range(trees.starts[tree], trees.starts[tree + 1]):
                x, limit = block[trees.columns[split]], trees.thresholds[split]
                left = trees.survivors[split]
                if trees.gaps_go_right[split]:  # any comparison with NaN is false
                    for row in rows:
                        alive[row] &= everything if x[row] <= limit else left
                else:
                    for row in rows:
                        alive[row] &= left if x[row] > limit else everything
            values = trees.values[trees.starts[tree] + tree :]
            scores = totals[tree % len(totals), first:]
            for row in rows:
                scores[row] += values[trailing_zeros(alive[row])]
