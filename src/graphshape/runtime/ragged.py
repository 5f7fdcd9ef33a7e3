"""Rows of unequal length, stored end to end with their offsets."""

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def entries_of(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Select `rows`: return their new offsets, and the indices of their entries in the old data."""
    lengths = offsets[rows + 1] - offsets[rows]
    chosen = offsets_of(lengths)
    return chosen, np.arange(chosen[-1]) + np.repeat(offsets[rows] - chosen[:-1], lengths)
