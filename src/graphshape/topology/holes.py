"""Persistence in dimension 1, by following which holes each edge winds around.

An edge's winding is a list of terms, `hole << 4 | coefficient`, and is empty for edges of the
spanning forest. An edge that closes a cycle but no triangle opens a hole, which takes the edge's
number. Otherwise its first triangle fixes its winding, and any other triangle that winds around
something fills the youngest such hole, which from then on stands for a sum of older ones.

Triangles are never stored, and only an edge's first is looked for while no hole is open.
"""

from typing import NamedTuple

import numpy as np

from graphshape.compiled import inner_kernel, kernel
from graphshape.topology.components import LOW, root
from graphshape.topology.hashing import MIXER, table_size
from graphshape.topology.neighbourhoods import Edges

PRIME = 11  # GUDHI's default field of coefficients
OUT_OF_ROOM = -1


class Complex(NamedTuple):
    """The edges added so far, by node and by pair of ends."""

    starts: np.ndarray  # per node, its span of `neighbours` and `via`
    stops: np.ndarray
    neighbours: np.ndarray
    via: np.ndarray
    pairs: np.ndarray  # a hash table; 0 is free
    pair_edges: np.ndarray


class Windings(NamedTuple):
    """Lists of terms, and the sum being added up."""

    terms: np.ndarray
    spans: np.ndarray  # per edge, where its terms start and stop
    is_open: np.ndarray
    heap: np.ndarray  # the holes in the sum, youngest on top; place 0 holds their number
    sums: np.ndarray  # per hole, its coefficient plus PRIME; 0 if not in the heap


@kernel
def hole_buffers(n_nodes: int, n_edges: int, n_terms: int) -> tuple[Complex, Windings]:
    starts = np.empty(n_nodes, dtype=np.uint32)
    neighbours = np.empty(2 * (n_edges + n_nodes), dtype=np.uint32)
    pairs = np.empty(table_size(2 * n_edges), dtype=np.int64)
    pair_edges = np.empty(len(pairs), dtype=np.uint32)
    added = Complex(
        starts, np.empty_like(starts), neighbours, np.empty_like(neighbours), pairs, pair_edges
    )
    return added, Windings(
        np.empty(n_terms, dtype=np.int64),
        np.empty((n_edges, 2), dtype=np.int64),
        np.empty(n_edges, dtype=np.bool_),
        np.empty(n_edges + 1, dtype=np.int64),
        np.empty(n_edges, dtype=np.int64),
    )


@inner_kernel
def drop_leaves(degrees: np.ndarray, edges: Edges, keys: np.ndarray) -> int:
    """Keep the edges that may lie on a cycle, and count them. Most of a sparse graph is leaves."""
    kept = 0
    for key in keys:
        row = np.uint32(key)
        keys[kept] = key
        kept += min(degrees[edges.owners[row]], degrees[edges.others[row]]) > 1
    return kept


@inner_kernel
def holes(
    degrees: np.ndarray,
    edges: Edges,
    order: np.ndarray,
    never: int,
    parents: np.ndarray,
    added: Complex,
    windings: Windings,
    points: np.ndarray,
) -> int:
    """Fill `points` in order of death and count them; `OUT_OF_ROOM` asks for more terms."""
    mask = _clear(degrees, len(order), parents, added, windings)
    terms, spans, is_open = windings.terms, windings.spans, windings.is_open
    count = n_open = used = 0
    for edge in range(len(order)):
        level, row = order[edge] >> 32, np.uint32(order[edge])
        near, far = edges.owners[row], edges.others[row]
        if added.stops[near] - added.starts[near] > added.stops[far] - added.starts[far]:
            near, far = far, near
        near_root, far_root = root(parents, near), root(parents, far)
        parents[near_root] = far_root
        closes_cycle, triangles = near_root == far_root, 0
        for link in range(added.starts[near], added.stops[near] if closes_cycle else 0):
            apex = added.neighbours[link]
            place = _place(added.pairs, mask, apex, far)
            if added.pairs[place] == 0:
                continue
            triangles += 1
            if n_open == 0:
                break
            if used + n_open >= len(terms):
                return OUT_OF_ROOM
            first, second = np.int64(added.via[link]), np.int64(added.pair_edges[place])
            if _is_empty(spans, first) & _is_empty(spans, second) & _is_empty(spans, edge):
                continue
            # Around the triangle. An edge's winding runs from its smaller end to its larger.
            _add(windings, first, 1 if near < apex else PRIME - 1)
            _add(windings, second, 1 if apex < far else PRIME - 1)
            _add(windings, edge, 1 if far < near else PRIME - 1)
            stop = _write_sum(windings, used)
            if stop > used and triangles == 1:
                _scale(terms, used, stop, 1 if near < far else PRIME - 1)
                spans[edge, 0], spans[edge, 1] = used, stop
            elif stop > used:
                hole = terms[used] >> 4
                _scale(terms, used + 1, stop, PRIME - _inverse(terms[used] & 15))
                spans[hole, 0], spans[hole, 1], is_open[hole] = used + 1, stop, False
                n_open -= 1
                points[count] = level << 32 | order[hole] >> 32
                count += order[hole] >> 32 < level
            used = stop
        if closes_cycle and triangles == 0:
            if used >= len(terms):
                return OUT_OF_ROOM
            terms[used] = edge << 4 | 1
            spans[edge, 0], spans[edge, 1], is_open[edge] = used, used + 1, True
            used += 1
            n_open += 1
        _link(added, mask, near, far, edge)

    for hole in range(len(order)):
        points[count] = never << 32 | order[hole] >> 32
        count += is_open[hole]
    return count


@inner_kernel
def _clear(
    degrees: np.ndarray, n_edges: int, parents: np.ndarray, added: Complex, windings: Windings
) -> int:
    """Ready the buffers for a new graph, and return the mask of its hash table."""
    start, mask = 0, table_size(2 * n_edges) - 1
    for node in range(len(degrees)):
        parents[node] = node
        added.starts[node] = added.stops[node] = start
        start += degrees[node]
    for place in range(mask + 1):
        added.pairs[place] = 0
    for edge in range(n_edges):
        windings.spans[edge, 0] = windings.spans[edge, 1] = windings.sums[edge] = 0
        windings.is_open[edge] = False
    windings.heap[0] = 0
    return mask


@inner_kernel
def _pair(first: int, second: int) -> int:
    return (min(first, second) & LOW) << 32 | max(first, second) & LOW


@inner_kernel
def _place(pairs: np.ndarray, mask: int, first: int, second: int) -> int:
    """Where the hash table holds this pair of ends, or is free for it."""
    pair = _pair(first, second)
    place = (pair * MIXER >> 32) & mask
    while pairs[place] != 0 and pairs[place] != pair:
        place = (place + 1) & mask
    return place


@inner_kernel
def _link(added: Complex, mask: int, first: int, second: int, edge: int) -> None:
    for node, other in ((first, second), (second, first)):
        added.neighbours[added.stops[node]], added.via[added.stops[node]] = other, edge
        added.stops[node] += 1
    place = _place(added.pairs, mask, first, second)
    added.pairs[place], added.pair_edges[place] = _pair(first, second), edge


@inner_kernel
def _is_empty(spans: np.ndarray, edge: int) -> bool:
    return spans[edge, 0] == spans[edge, 1]


@inner_kernel
def _add(windings: Windings, edge: int, factor: int) -> None:
    """Add a multiple of an edge's winding to the sum, and forget a winding that has vanished."""
    spans, vanished = windings.spans, True
    for at in range(spans[edge, 0], spans[edge, 1]):
        hole, coefficient = windings.terms[at] >> 4, windings.terms[at] & 15
        if _is_empty(spans, hole):
            continue
        vanished = False
        if windings.sums[hole] == 0:
            _push(windings.heap, hole)
        windings.sums[hole] = (windings.sums[hole] + coefficient * factor) % PRIME + PRIME
    if vanished:
        spans[edge, 1] = spans[edge, 0]


@inner_kernel
def _write_sum(windings: Windings, stop: int) -> int:
    """Write the sum from `stop` on, in open holes alone and youngest first; return its end."""
    while windings.heap[0]:
        hole = _pop(windings.heap)
        coefficient, windings.sums[hole] = windings.sums[hole] - PRIME, 0
        if coefficient and windings.is_open[hole]:
            windings.terms[stop] = hole << 4 | coefficient
            stop += 1
        elif coefficient:
            _add(windings, hole, coefficient)
    return stop


# numba's heapq works on lists, whose reference counts cost more than this whole algorithm.
@inner_kernel
def _push(heap: np.ndarray, value: int) -> None:
    heap[0] += 1
    place = heap[0]
    while place > 1 and heap[place >> 1] < value:
        heap[place] = heap[place >> 1]
        place >>= 1
    heap[place] = value


@inner_kernel
def _pop(heap: np.ndarray) -> int:
    top, last = heap[1], heap[heap[0]]
    heap[0] -= 1
    place, child = 1, 2
    while child <= heap[0]:
        child += child < heap[0] and heap[child + 1] > heap[child]
        if heap[child] < last:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child
    heap[place] = last
    return top


@inner_kernel
def _scale(terms: np.ndarray, start: int, stop: int, factor: int) -> None:
    for at in range(start, stop):
        terms[at] = terms[at] & ~15 | (terms[at] & 15) * factor % PRIME


@inner_kernel
def _inverse(coefficient: int) -> int:
    inverse = 1
    while inverse * coefficient % PRIME != 1:
        inverse += 1
    return inverse
