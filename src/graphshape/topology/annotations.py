"""Which holes each edge winds around, as sums with coefficients modulo 11.

An edge's annotation is a list of terms, `edge << 4 | coefficient`. It is empty for edges of the
spanning forest, and an open hole's edge has only itself. A term may name any other older edge, and
then stands for that edge's annotation; `refresh` spells such terms out only when they are needed.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, kernel

PRIME = 11  # GUDHI's default field of coefficients
MINUS_INVERSES = np.array([0, *(PRIME - pow(number, -1, PRIME) for number in range(1, PRIME))])
OUT_OF_ROOM = -1


class Annotations(NamedTuple):
    """Unsigned, since numba checks every signed index for a negative value."""

    terms: np.ndarray
    spans: np.ndarray  # per edge, where its terms start and stop
    is_open: np.ndarray
    sums: np.ndarray  # per hole, its coefficient in the sum being added up
    pending: np.ndarray  # a stack of edges to refresh


@kernel
def annotation_buffers(n_edges: int, n_terms: int) -> Annotations:
    return Annotations(
        np.empty(n_terms, dtype=np.uint32),
        np.empty((n_edges, 2), dtype=np.uint64),
        np.empty(n_edges, dtype=np.bool_),
        np.empty(n_edges, dtype=np.uint64),
        np.empty(n_edges + 1, dtype=np.uint32),
    )


@inlined_kernel
def is_empty(annotations: Annotations, edge: int) -> bool:
    return annotations.spans[edge, 0] == annotations.spans[edge, 1]


@inlined_kernel
def append(annotations: Annotations, edge: int, coefficient: int, stop: int) -> int:
    """Write a term for an edge at `stop`, unless it winds around nothing; return the new end."""
    annotations.terms[np.uint64(stop)] = edge << 4 | coefficient
    return stop + (not is_empty(annotations, edge))


@inlined_kernel
def refresh(annotations: Annotations, edge: int, used: int, limit: int) -> int:
    """Write an edge's annotation anew from `used` on, in open holes alone; return the new end.

    Its terms' own annotations come first. `OUT_OF_ROOM` says that `limit` was reached.
    """
    terms, spans, pending = annotations.terms, annotations.spans, annotations.pending
    pending[0], depth = edge, int(_is_stale(annotations, edge))
    while depth > 0 and 0 <= used < limit:
        top, before = pending[depth - 1], depth
        for at in range(spans[top, 0], spans[top, 1]):
            if _is_stale(annotations, terms[at] >> 4):
                pending[depth] = terms[at] >> 4
                depth += 1
                break
        if depth == before:
            stop = used
            for at in range(spans[top, 0], spans[top, 1]):
                stop = add(annotations, terms[at] >> 4, terms[at] & 15, stop)
            spans[top, 0], used = used, collect(annotations, used, stop)
            spans[top, 1], depth = used, depth - 1
    return used if 0 <= used < limit else OUT_OF_ROOM


@inlined_kernel
def _is_stale(annotations: Annotations, edge: int) -> bool:
    found = False
    for at in range(annotations.spans[edge, 0], annotations.spans[edge, 1]):
        found |= not annotations.is_open[annotations.terms[at] >> 4]
    return found


@inlined_kernel
def add(annotations: Annotations, edge: int, factor: int, stop: int) -> int:
    """Add a multiple of a fresh annotation to the sum, whose holes are listed up to `stop`."""
    terms, sums = annotations.terms, annotations.sums
    for at in range(annotations.spans[edge, 0], annotations.spans[edge, 1]):
        hole = terms[np.uint64(stop)] = terms[at] >> 4
        stop += sums[hole] == 0
        sums[hole] += np.uint64((terms[at] & 15) * factor)
    return stop


@inlined_kernel
def collect(annotations: Annotations, start: int, stop: int) -> int:
    """Turn the listed holes into the terms of the sum, and return their end."""
    terms, kept = annotations.terms, start
    for at in range(np.uint64(start), np.uint64(stop)):
        hole = terms[at]
        coefficient, annotations.sums[hole] = np.int64(annotations.sums[hole] % np.uint64(PRIME)), 0
        terms[np.uint64(kept)] = hole << 4 | coefficient
        kept += coefficient != 0
    return kept


@inlined_kernel
def fill_youngest(annotations: Annotations, start: int, stop: int) -> int:
    """These terms sum to nothing, so their youngest hole now stands for the others. Returns it."""
    terms, others = annotations.terms, range(np.uint64(start + 1), np.uint64(stop))
    youngest = terms[start]
    for at in others:
        youngest, terms[at] = max(youngest, terms[at]), min(youngest, terms[at])
    factor = MINUS_INVERSES[youngest & 15]
    for at in others:
        terms[at] = terms[at] & ~15 | np.uint32((terms[at] & 15) * factor) % np.uint32(PRIME)
    hole = youngest >> 4
    annotations.spans[hole, 0], annotations.spans[hole, 1] = start + 1, stop
    annotations.is_open[hole] = False
    return hole
