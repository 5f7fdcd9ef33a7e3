"""Rows of unequal length, stored end to end with their offsets."""

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def flattened(rows: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return rows of positions end to end, and the number of the row that each came from."""
    entries = np.concatenate([np.empty(0, np.int64), *rows])
    return entries, np.repeat(np.arange(len(rows)), list(map(len, rows)))


def entries_of(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Select `rows`: return their new offsets, and the indices of their entries in the old data."""
    lengths = offsets[rows + 1] - offsets[rows]
    chosen = offsets_of(lengths)
    return chosen, np.arange(chosen[-1]) + np.repeat(offsets[rows] - chosen[:-1], lengths)
