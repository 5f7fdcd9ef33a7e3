"""Numbering millions of text ids, faster than Arrow's own dictionary."""

import numpy as np
import pandas as pd
import pyarrow as pa

from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.parallel import map_chunks

EMPTY = -1
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def factorize_text(columns: list[pd.Index]) -> tuple[list[np.ndarray], pd.Index] | None:
    """Return each column's codes and the distinct values of all; `None` if two hashes collide.

    Rows are matched by a 64-bit hash, so that many look-ups can wait for memory at once. Their
    bytes are compared afterwards.
    """
    whole = pa.concat_tables([pa.table({"id": column}) for column in columns])["id"]
    chunks = [chunk for chunk in whole.cast(pa.large_string()).chunks if len(chunk)]
    places = np.split(codes := np.empty(len(whole), np.int32), np.cumsum([len(c) for c in chunks]))
    slots, seen, distinct = np.full((2, 2), EMPTY), np.empty(0, np.int64), []
    for chunk, chunk_codes in zip(chunks, places, strict=False):
        if 3 * (len(seen) + len(chunk)) > 2 * len(slots):
            slots = np.full((1 << (2 * (len(seen) + len(chunk))).bit_length(), 2), EMPTY)
            _look_up(seen, slots, 0, np.empty(len(seen), np.int32), np.empty_like(seen))
        hashes, firsts = np.empty((2, len(chunk)), np.int64)
        _hash(*_parts(chunk), hashes)
        firsts = firsts[: _look_up(hashes, slots, len(seen), chunk_codes, firsts)]
        seen = np.concatenate([seen, hashes[firsts]])
        distinct.append(chunk.take(firsts))
    values = pa.concat_arrays(distinct)
    agree = map_chunks(
        lambda at, _: _agree(*_parts(chunks[at]), places[at], *_parts(values)), len(chunks), None, 1
    )
    if not all(agree):
        return None
    return np.split(codes, np.cumsum([len(c) for c in columns]))[:-1], pd.Index(values.to_pandas())


def _parts(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, letters = text.buffers()
    starts = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    return starts.view(np.uint64), np.frombuffer(letters or b"", np.uint8)


@inner_kernel
def _hash(starts: np.ndarray, letters: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        mixed = MULTIPLIER
        for at in range(starts[row], starts[row + 1]):
            mixed = (mixed ^ np.uint64(letters[at])) * MULTIPLIER
        hashes[row] = mixed ^ mixed >> np.uint64(32)


@inner_kernel
def _look_up(
    hashes: np.ndarray, slots: np.ndarray, count: int, codes: np.ndarray, firsts: np.ndarray
) -> int:
    """Fill `codes` from the open-addressing table `slots` of (hash, code), adding new hashes.

    New codes start at `count`. Returns how many were added; `firsts` gets their rows.
    """
    mask, added = len(slots) - 1, 0
    for row in range(len(hashes)):  # without a branch, these reads overlap
        slot = hashes[row] & mask
        codes[row] = slots[slot, 1] | -np.int64(slots[slot, 0] != hashes[row])
    for row in range(len(hashes)):
        if codes[row] == EMPTY:
            slot = hashes[row] & mask
            while slots[slot, 1] != EMPTY and slots[slot, 0] != hashes[row]:
                slot = (slot + 1) & mask
            if slots[slot, 1] == EMPTY:
                slots[slot, 0], slots[slot, 1], firsts[added] = hashes[row], count + added, row
                added += 1
            codes[row] = slots[slot, 1]
    return added


@inner_kernel
def _agree(
    starts: np.ndarray,
    letters: np.ndarray,
    codes: np.ndarray,
    value_starts: np.ndarray,
    value_letters: np.ndarray,
) -> bool:
    difference = 0
    for row in range(len(codes)):
        first, other, length = starts[row], value_starts[codes[row]], starts[row + 1] - starts[row]
        if length != value_starts[codes[row] + 1] - other:
            return False
        for at in range(length):
            difference |= letters[first + at] ^ value_letters[other + at]
    return difference == 0
