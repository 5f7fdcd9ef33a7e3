"""The edge annotations of persistent cohomology, with coefficients modulo 11.

See Dey, Fan and Wang (2014), and Boissonnat, Dey and Maria (2013). An edge's annotation holds its
value under each live cocycle. A cocycle is named by the edge that created it, and is "open" until
it dies. The annotations around a cycle sum to zero exactly if the cycle is a boundary.

An annotation is a sparse list of terms, `edge << 4 | coefficient`. It is empty for edges of the
spanning forest, and the edge that created a live cocycle has only itself. A term may name any other
older edge, and then stands for that edge's annotation; `refresh` expands such terms lazily.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, kernel

PRIME = 11  # GUDHI's default field of coefficients
MINUS_INVERSES = np.array([0, *(PRIME - pow(number, -1, PRIME) for number in range(1, PRIME))])
OUT_OF_ROOM = -1


class Annotations(NamedTuple):
    """All edges' annotations. Arrays are unsigned, as numba checks signed indices for negatives."""

    terms: np.ndarray
    spans: np.ndarray  # per edge, where its terms start and stop
    is_open: np.ndarray  # per edge, whether it created a cocycle that is still alive
    sums: np.ndarray  # per cocycle, its coefficient in the sum being added up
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
    """Write a term for an edge at `stop`, unless its annotation is zero; return the new end."""
    annotations.terms[np.uint64(stop)] = edge << 4 | coefficient
    return stop + (not is_empty(annotations, edge))


@inlined_kernel
def refresh(annotations: Annotations, edge: int, used: int, limit: int) -> int:
    """Rewrite an edge's annotation from `used` on, in live cocycles alone; return the new end.

    The edges that its terms name are refreshed first. Returns `OUT_OF_ROOM` if `limit` is reached.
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
    is_stale = False
    for at in range(annotations.spans[edge, 0], annotations.spans[edge, 1]):
        is_stale |= not annotations.is_open[annotations.terms[at] >> 4]
    return is_stale


@inlined_kernel
def add(annotations: Annotations, edge: int, factor: int, stop: int) -> int:
    """Add `factor` times a refreshed annotation to `sums`.

    Cocycles new to the sum are listed in `terms` from `stop` on. Returns the list's new end.
    """
    terms, sums = annotations.terms, annotations.sums
    for at in range(annotations.spans[edge, 0], annotations.spans[edge, 1]):
        cocycle = terms[np.uint64(stop)] = terms[at] >> 4
        stop += sums[cocycle] == 0
        sums[cocycle] += np.uint64((terms[at] & 15) * factor)
    return stop


@inlined_kernel
def collect(annotations: Annotations, start: int, stop: int) -> int:
    """Turn the cocycles listed from `start` to `stop` into the sum's terms; return their end."""
    terms, kept = annotations.terms, start
    for at in range(np.uint64(start), np.uint64(stop)):
        cocycle = terms[at]
        coefficient = np.int64(annotations.sums[cocycle] % np.uint64(PRIME))
        annotations.sums[cocycle] = 0
        terms[np.uint64(kept)] = cocycle << 4 | coefficient
        kept += coefficient != 0
    return kept


@inlined_kernel
def fill_youngest(annotations: Annotations, start: int, stop: int) -> int:
    """Kill the youngest cocycle in a triangle's boundary annotation, and return it.

    The terms from `start` to `stop` must now sum to zero, so that cocycle's edge is annotated with
    the combination of the others that makes them do so.
    """
    terms, others = annotations.terms, range(np.uint64(start + 1), np.uint64(stop))
    youngest = terms[start]
    for at in others:
        youngest, terms[at] = max(youngest, terms[at]), min(youngest, terms[at])
    factor = MINUS_INVERSES[youngest & 15]
    for at in others:
        terms[at] = terms[at] & ~15 | np.uint32((terms[at] & 15) * factor) % np.uint32(PRIME)
    cocycle = youngest >> 4
    annotations.spans[cocycle, 0], annotations.spans[cocycle, 1] = start + 1, stop
    annotations.is_open[cocycle] = False
    return cocycle
