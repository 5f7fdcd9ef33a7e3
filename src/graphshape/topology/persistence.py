"""Persistent homology of one graph's clique complex, in dimensions 0 and 1.

Filtration values are ranks here, called levels. Two 32-bit numbers share one integer so that
they sort together: an edge is `level << 32 | row`, and a point is `death << 32 | birth`.
"""

import heapq

import numpy as np

from graphshape.compiled import inner_kernel, kernel
from graphshape.topology.ragged import MIXER, table_size, with_room

LOW = 0xFFFFFFFF
PRIME = 11  # GUDHI's default field of coefficients


@inner_kernel
def sort_half(
    keys: np.ndarray, count: int, shift: int, top: int, spare: np.ndarray, bins: np.ndarray
) -> None:
    """Stable radix sort by the half at `shift`, which is at most `top`. `bins` holds 257."""
    while top > 0 and count > 1:
        n_bins = min(top, 255) + 1
        for digit in range(n_bins + 1):
            bins[digit] = 0
        for at in range(count):
            spare[at] = keys[at]
            bins[(keys[at] >> shift & 255) + 1] += 1
        for digit in range(1, n_bins):
            bins[digit] += bins[digit - 1]
        for at in range(count):
            digit = spare[at] >> shift & 255
            keys[bins[digit]] = spare[at]
            bins[digit] += 1
        top >>= 8
        shift += 8


@inner_kernel
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@inner_kernel
def components(
    births: np.ndarray,
    size: int,
    edges: np.ndarray,
    order: np.ndarray,
    never: int,
    parents: np.ndarray,
    points: np.ndarray,
) -> int:
    """Dimension 0 of a connected graph: where two components meet, the younger dies."""
    for node in range(size):
        parents[node] = node
    count, apart = 0, size
    for key in order:
        if apart == 1:
            break
        elder, younger = _root(parents, edges[key & LOW, 1]), _root(parents, edges[key & LOW, 0])
        if elder == younger:
            continue
        if births[younger] < births[elder]:
            elder, younger = younger, elder
        parents[younger] = elder
        apart -= 1
        points[count] = key & ~LOW | births[younger]
        count += births[younger] < key >> 32
    points[count] = never << 32 | births[_root(parents, np.uint32(0))]
    return count + 1


@kernel
def holes(
    degrees: np.ndarray,
    size: int,
    edges: np.ndarray,
    order: np.ndarray,
    never: int,
    parents: np.ndarray,
    points: np.ndarray,
) -> int:
    """Dimension 1, by following what each edge adds to the holes that a cycle winds around.

    An edge's winding is a list of terms, `hole << 4 | coefficient`, and is empty for edges of
    the spanning forest. An edge that closes a cycle but no triangle opens a hole. Otherwise its
    first triangle fixes its winding, and any other triangle that winds around something fills
    the youngest such hole, which from then on stands for a sum of older ones.

    Holes are numbered by the edge that opened them. Triangles are never stored, and not even
    looked for while no hole is open.
    """
    n_edges = len(order)
    lists = np.empty((size, 2), dtype=np.int64)  # start and stop among `links`
    links = np.empty((2 * n_edges, 2), dtype=np.uint32)  # neighbour, edge
    table = np.zeros((table_size(n_edges), 2), dtype=np.int64)  # pair of ends, edge
    windings = np.zeros((n_edges, 2), dtype=np.int64)  # start and stop among `terms`
    fillings = np.zeros((n_edges, 2), dtype=np.int64)  # likewise; start 0 while not filled
    is_open = np.zeros(n_edges, dtype=np.bool_)
    terms, used = np.empty(n_edges + 16, dtype=np.int64), 1
    heap = [0]
    heap.pop()
    start = 0
    for node in range(size):
        parents[node] = node
        lists[node, 0] = lists[node, 1] = start
        start += degrees[node]

    count = n_open = 0
    for edge in range(n_edges):
        level, row = order[edge] >> 32, order[edge] & LOW
        near, far = edges[row, 0], edges[row, 1]
        if lists[near, 1] - lists[near, 0] > lists[far, 1] - lists[far, 0]:
            near, far = far, near
        near_root, far_root = _root(parents, near), _root(parents, far)
        parents[near_root] = far_root
        explained = near_root != far_root
        for link in range(lists[near, 0], lists[near, 0 if explained else 1]):
            apex, first = links[link, 0], np.int64(links[link, 1])
            place = _place(table, apex, far)
            if table[place, 0] == 0:
                continue
            second, is_first_triangle = table[place, 1], not explained
            explained = True
            if n_open == 0:
                break
            # Around the triangle: near to apex, apex to far, and back along the new edge.
            _push(heap, terms, windings, first, 1 if near < apex else PRIME - 1)
            _push(heap, terms, windings, second, 1 if apex < far else PRIME - 1)
            _push(heap, terms, windings, edge, 1 if far < near else PRIME - 1)
            if len(heap) == 0:
                continue
            terms = with_room(terms, used, n_open)
            stop = _add_up(heap, terms, used, fillings, is_open)
            if stop == used:
                continue
            if is_first_triangle:
                _scale(terms, used, stop, 1 if near < far else PRIME - 1)
                windings[edge, 0], windings[edge, 1] = used, stop
            else:
                hole = terms[used] >> 4
                _scale(terms, used + 1, stop, PRIME - _inverse(terms[used] & 15))
                fillings[hole, 0], fillings[hole, 1] = used + 1, stop
                is_open[hole] = False
                n_open -= 1
                points[count] = level << 32 | order[hole] >> 32
                count += order[hole] >> 32 < level
            used = stop
        if not explained:
            terms = with_room(terms, used, 1)
            terms[used] = edge << 4 | 1
            windings[edge, 0], windings[edge, 1] = used, used + 1
            used += 1
            is_open[edge] = True
            n_open += 1
        _link(lists, links, table, near, far, edge)

    for hole in range(n_edges):
        if is_open[hole]:
            points[count] = never << 32 | order[hole] >> 32
            count += 1
    return count


@inner_kernel
def _pair(first: int, second: int) -> int:
    return np.int64(min(first, second)) << 32 | np.int64(max(first, second))  # type: ignore[return-value]


@inner_kernel
def _place(table: np.ndarray, first: int, second: int) -> int:
    """The row of the hash table that holds this pair of ends, or is free for it."""
    pair, mask = _pair(first, second), len(table) - 1
    place = (pair * MIXER >> 32) & mask
    while table[place, 0] != 0 and table[place, 0] != pair:
        place = (place + 1) & mask
    return place


@inner_kernel
def _link(
    lists: np.ndarray, links: np.ndarray, table: np.ndarray, first: int, second: int, edge: int
) -> None:
    for node, other in ((first, second), (second, first)):
        links[lists[node, 1], 0], links[lists[node, 1], 1] = other, edge
        lists[node, 1] += 1
    place = _place(table, first, second)
    table[place, 0], table[place, 1] = _pair(first, second), edge


@kernel
def _push(heap: list[int], terms: np.ndarray, spans: np.ndarray, row: int, factor: int) -> None:
    """Add a multiple of a list of terms to a sum, kept as a heap with the youngest hole on top."""
    for at in range(spans[row, 0], spans[row, 1]):
        heapq.heappush(heap, -(terms[at] & ~15 | (terms[at] & 15) * factor % PRIME))


@kernel
def _add_up(
    heap: list[int], terms: np.ndarray, stop: int, fillings: np.ndarray, is_open: np.ndarray
) -> int:
    """Write the sum from `stop` on, in open holes alone and youngest first; return its end."""
    while len(heap):
        hole, coefficient = -heap[0] >> 4, 0
        while len(heap) and -heap[0] >> 4 == hole:
            coefficient += -heapq.heappop(heap) & 15
        coefficient %= PRIME
        if coefficient and is_open[hole]:
            terms[stop] = hole << 4 | coefficient
            stop += 1
        elif coefficient:
            _push(heap, terms, fillings, hole, coefficient)
    return stop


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
