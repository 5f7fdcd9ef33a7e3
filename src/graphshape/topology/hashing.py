"""Finding equal rows by hashing."""

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, kernel

MIXER = -0x61C8864680B583EB  # 2^64 over the golden ratio, as a signed integer


@inlined_kernel
def mix(word: int) -> int:
    """Scramble 64 bits, so that a sum of results identifies a multiset."""
    word = (word + (word >> 32) + 1) * MIXER
    return (word ^ word >> 29) * MIXER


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
            digest += mix(words[at] + ((at - offsets[row]) << 20))
        place = digest >> 32 & mask
        while table[place] and not _rows_equal(offsets, words, row, firsts[table[place] - 1]):
            place = (place + 1) & mask
        if table[place] == 0:
            firsts[n_groups] = row
            n_groups += 1
            table[place] = n_groups
        groups[row] = table[place] - 1
    return groups, firsts[:n_groups]


@inlined_kernel
def table_size(n_keys: int) -> int:
    """A power of two that keeps a hash table at most half full."""
    size = 4
    while size < 2 * n_keys:
        size *= 2
    return size


@inlined_kernel
def _rows_equal(offsets: np.ndarray, words: np.ndarray, first: int, second: int) -> bool:
    length = offsets[first + 1] - offsets[first]
    if length != offsets[second + 1] - offsets[second]:
        return False
    at = 0
    while at < length and words[offsets[first] + at] == words[offsets[second] + at]:
        at += 1
    return at == length
