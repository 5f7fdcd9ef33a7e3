"""Persistence in dimension 1 of a clique complex, by the annotations of persistent cohomology.

An edge that closes a cycle but no triangle creates a cocycle (a hole), which takes the edge's
number. Otherwise its first triangle fixes its annotation, and any other triangle whose boundary has
a non-zero annotation kills the youngest cocycle in it.

Triangles are never stored, and only an edge's first is looked for while no cocycle is alive.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, inner_kernel, kernel
from graphshape.topology.annotations import (
    OUT_OF_ROOM,
    PRIME,
    Annotations,
    add,
    append,
    collect,
    fill_youngest,
    is_empty,
    refresh,
)
from graphshape.topology.components import LOW, root
from graphshape.topology.hashing import MIXER, table_size
from graphshape.topology.neighbourhoods import Edges

MOST_NODES_UNHASHED = 2048  # up to here every pair of nodes has its own place in the table


class Complex(NamedTuple):
    """The edges added so far, by node and by pair of ends."""

    starts: np.ndarray  # per node, its span of `neighbours` and `via`
    stops: np.ndarray
    neighbours: np.ndarray
    via: np.ndarray
    table: np.ndarray  # of edges. Never cleared: an entry counts only if its edge points back.
    places: np.ndarray  # per edge, in the table
    pairs: np.ndarray  # per edge, its ends
    is_stopped: np.ndarray  # one flag, since a single dense neighbourhood can take minutes


@kernel
def complex_buffers(n_nodes: int, n_edges: int, is_stopped: np.ndarray) -> Complex:
    size = max(table_size(2 * n_edges), min(n_nodes, MOST_NODES_UNHASHED) ** 2 // 2)
    starts, links = np.empty(n_nodes, np.uint32), np.empty(2 * (n_edges + n_nodes), np.uint32)
    by_edge = np.empty(n_edges, np.uint64), np.empty(n_edges, np.int64)
    by_node = starts, np.empty_like(starts), links, np.empty_like(links)
    return Complex(*by_node, np.empty(size, np.uint32), *by_edge, is_stopped)


@inlined_kernel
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
    annotations: Annotations,
    points: np.ndarray,
) -> int:
    """Fill `points` with the diagram in dimension 1, in order of death, and return their number.

    `order` holds the edges' keys in filtration order, and `never` is the level that stands for
    infinity. Returns `OUT_OF_ROOM` if `annotations` needs more terms, or on being stopped.
    """
    _clear(degrees, len(order), parents, added, annotations)
    mask = 0 if len(degrees) <= MOST_NODES_UNHASHED else table_size(2 * len(order)) - 1
    spans, is_open = annotations.spans, annotations.is_open
    count = n_open = used = 0
    for number, key in enumerate(order):
        edge, level, row = np.uint32(number), key >> 32, np.uint32(key)
        near, far = edges.owners[row], edges.others[row]
        if added.stops[near] - added.starts[near] > added.stops[far] - added.starts[far]:
            near, far = far, near
        near_root, far_root = root(parents, near), root(parents, far)
        parents[max(near_root, far_root)] = min(near_root, far_root)
        limit = len(annotations.terms) - n_open - 3  # a sum has at most a term per live cocycle
        if used >= limit or added.is_stopped[0]:
            return OUT_OF_ROOM
        closes_cycle, first_apex = near_root == far_root, near
        for link in range(added.starts[near], added.stops[near] if closes_cycle else np.uint32(0)):
            apex, first = added.neighbours[link], added.via[link]
            second = _look_up(added, mask, apex, far, edge)[0]
            if second == edge:
                continue
            # An annotation runs from the smaller end to the larger; so does this walk.
            first_sign = 1 if (near < apex) == (near < far) else PRIME - 1
            second_sign = 1 if (apex < far) == (near < far) else PRIME - 1
            if first_apex == near:
                first_apex = apex
                if n_open == 0:
                    break
                spans[edge, 0] = used
                used = append(annotations, first, first_sign, used)
                used = spans[edge, 1] = append(annotations, second, second_sign, used)
                continue
            if (
                is_empty(annotations, first)
                & is_empty(annotations, second)
                & is_empty(annotations, edge)
            ):
                continue
            if _look_up(added, mask, apex, first_apex, edge)[0] != edge:
                continue  # the other three faces of a tetrahedron are there, so it adds nothing
            for side in (first, second, edge):
                used = refresh(annotations, side, used, limit)
            if used == OUT_OF_ROOM:
                return OUT_OF_ROOM
            stop = add(annotations, first, first_sign, used)
            stop = add(annotations, second, second_sign, stop)
            stop = collect(annotations, used, add(annotations, edge, PRIME - 1, stop))
            if stop > used:
                birth = order[fill_youngest(annotations, used, stop)] >> 32
                points[count] = level << 32 | birth
                count += birth < level
                n_open, used = n_open - 1, stop
        if closes_cycle and first_apex == near:
            annotations.terms[used] = edge << 4 | 1
            spans[edge, 0], spans[edge, 1], is_open[edge] = used, used + 1, True
            n_open, used = n_open + 1, used + 1
        _link(added, mask, near, far, edge)

    for cocycle in range(len(order)):
        points[count] = never << 32 | order[cocycle] >> 32
        count += is_open[cocycle]
    return count


@inlined_kernel
def _clear(
    degrees: np.ndarray, n_edges: int, parents: np.ndarray, added: Complex, annotations: Annotations
) -> None:
    start = 0
    for node in range(len(degrees)):
        parents[node] = node
        added.starts[node] = added.stops[node] = start
        start += degrees[node]
    for edge in range(n_edges):
        annotations.spans[edge, 0] = annotations.spans[edge, 1] = annotations.sums[edge] = 0
        annotations.is_open[edge] = False


@inlined_kernel
def _pair(first: int, second: int) -> int:
    return (min(first, second) & LOW) << 32 | max(first, second) & LOW


@inlined_kernel
def _look_up(added: Complex, mask: int, first: int, second: int, n_edges: int) -> tuple[int, int]:
    """The edge between two nodes, or else `n_edges`; and its place in the table."""
    pair = _pair(first, second)
    high = pair & LOW
    place = np.uint64(
        pair * MIXER >> 32 & mask if mask else (high * (high - 1) >> 1) + (pair >> 32)
    )
    while True:
        edge = min(added.table[place], n_edges)
        edge = edge if added.places[edge] == place else n_edges
        if mask == 0 or edge == n_edges or added.pairs[edge] == pair:
            return edge, place  # type: ignore[return-value]
        place = np.uint64(np.int64(place) + 1 & mask)


@inlined_kernel
def _link(added: Complex, mask: int, first: int, second: int, edge: int) -> None:
    for node, other in ((first, second), (second, first)):
        added.neighbours[added.stops[node]], added.via[added.stops[node]] = other, edge
        added.stops[node] += 1
    place = _look_up(added, mask, first, second, edge)[1]
    added.table[place], added.places[edge], added.pairs[edge] = edge, place, _pair(first, second)
