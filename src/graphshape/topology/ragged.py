"""Rows of unequal length, stored end to end with their offsets."""

import numpy as np

from graphshape.compiled import inner_kernel, kernel

MIXER = -0x61C8864680B583EB  # 2^64 over the golden ratio, as a signed integer


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def entries_of(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of the chosen rows laid end to end, and where their entries are stored now."""
    lengths = offsets[rows + 1] - offsets[rows]
    chosen = offsets_of(lengths)
    return chosen, np.arange(chosen[-1]) + np.repeat(offsets[rows] - chosen[:-1], lengths)


@kernel
def group_equal_rows(offsets: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered in order of appearance, and each group's first row."""
    n_rows = len(offsets) - 1
    mask = table_size(n_rows) - 1
    table = np.zeros(mask + 1, dtype=np.int64)  # group + 1
    groups = np.empty(n_rows, dtype=np.int64)
    firsts = np.empty(n_rows, dtype=np.int64)
    n_groups = 0
    for row in range(n_rows):
        digest = 0
        for at in range(offsets[row], offsets[row + 1]):
            mixed = (words[at] + (words[at] >> 32) + ((at - offsets[row]) << 20)) * MIXER
            digest += (mixed ^ mixed >> 29) * MIXER
        place = digest >> 32 & mask
        while table[place] and not _rows_equal(offsets, words, row, firsts[table[place] - 1]):
            place = (place + 1) & mask
        if table[place] == 0:
            firsts[n_groups] = row
            n_groups += 1
            table[place] = n_groups
        groups[row] = table[place] - 1
    return groups, firsts[:n_groups]


@inner_kernel
def table_size(n_keys: int) -> int:
    """A power of two that keeps a hash table at most half full."""
    size = 4
    while size < 2 * n_keys:
        size *= 2
    return size


@inner_kernel
def _rows_equal(offsets: np.ndarray, words: np.ndarray, first: int, second: int) -> bool:
    length = offsets[first + 1] - offsets[first]
    if length != offsets[second + 1] - offsets[second]:
        return False
    at = 0
    while at < length and words[offsets[first] + at] == words[offsets[second] + at]:
        at += 1
    return at == length


@kernel
def with_room(array: np.ndarray, used: int, extra: int) -> np.ndarray:
    """`array`, or a larger copy if `extra` more entries would not fit after the used ones."""
    if used + extra <= len(array):
        return array
    larger = np.empty(2 * (used + extra), dtype=array.dtype)
    for at in range(used):
        larger[at] = array[at]
    return larger
