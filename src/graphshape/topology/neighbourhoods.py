"""k-hop neighbourhoods and the edges inside them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphshape.graph import Graph
from graphshape.runtime.compiled import ZERO, inlined_kernel, kernel, with_room
from graphshape.runtime.errors import check_count
from graphshape.runtime.parallel import map_chunks
from graphshape.runtime.ragged import offsets_of

STRIDE = 8  # most nodes own no more edges than this


class Skeleton(NamedTuple):
    """The symmetrised graph, with each node's neighbours listed by falling degree.

    An edge belongs to its end of lower degree. A hub owns few edges, so the edges inside a
    neighbourhood are found without reading any hub's list.
    """

    starts: np.ndarray  # (n + 1,) where each node's neighbours begin
    owned_stops: np.ndarray  # (n,) where the neighbours end whose edge the node owns
    neighbours: np.ndarray
    positions: np.ndarray  # of each entry (neighbour, node) in `graph.symmetrised.data`


class Edges(NamedTuple):
    """A neighbourhood's edges: both ends' places among the members, and the skeleton's entry."""

    owners: np.ndarray
    others: np.ndarray
    entries: np.ndarray


def by_falling_degree(graph: Graph) -> np.ndarray:
    return np.argsort(-np.diff(graph.symmetrised.indptr), kind="stable")


def skeleton_of(graph: Graph, order: np.ndarray | None = None) -> Skeleton:
    """Build the skeleton, with neighbours listed in `order`, by default by falling degree."""
    matrix = graph.symmetrised
    starts = matrix.indptr.astype(np.uint32)
    order = by_falling_degree(graph) if order is None else order
    return Skeleton(starts, *_list_in_order(starts, matrix.indices.astype(np.uint32), order))


def reach(graph: Graph, hops: int, max_size: int | None) -> tuple[int, int]:
    """Validate `hops` and `max_size`, and return them as integers of at most the node count."""
    check_count("hops", hops, 0)
    if max_size is not None:
        check_count("max_size", max_size, 1)
    return int(min(hops, graph.n_nodes)), int(min(max_size or graph.n_nodes, graph.n_nodes))


def neighbourhoods(
    graph: Graph,
    hops: int = 2,
    *,
    max_size: int | None = None,
    centres: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """(n, n) sparse and boolean: row u marks u and the nodes within `hops` of it.

    Direction is ignored. With `max_size`, the breadth-first search, which visits neighbours of
    high degree first, stops at that many nodes. `centres` asks for the rows at those
    positions only.

    >>> path = Graph(sparse.eye_array(4, k=1))
    >>> neighbourhoods(path, hops=2)[[0]].indices.tolist()
    [0, 1, 2]
    """
    skeleton, limits = skeleton_of(graph), reach(graph, hops, max_size)
    rows = np.arange(graph.n_nodes)[slice(None) if centres is None else centres]
    chunks = map_chunks(
        lambda start, stop: _list_members(skeleton, rows[start:stop], *limits), len(rows), n_jobs
    )
    sizes, members = map(np.concatenate, zip(*chunks, strict=True))
    marks = np.ones(len(members), dtype=bool), members.view(np.int32), offsets_of(sizes)
    matrix = sparse.csr_array(marks, shape=(len(rows), graph.n_nodes))
    matrix.sort_indices()
    return matrix


@kernel
def _list_in_order(
    starts: np.ndarray, indices: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    filled = starts.copy()
    owned_stops = np.empty(len(order), dtype=np.uint32)
    neighbours = np.empty(len(indices), dtype=np.uint32)
    entries = np.empty(len(indices), dtype=np.uint32)
    for node in order:
        owned_stops[node] = filled[node]
        for entry in range(starts[node], starts[node + 1]):
            other = indices[entry]
            neighbours[filled[other]] = node
            entries[filled[other]] = entry
            filled[other] += 1
    return owned_stops, neighbours, entries


@inlined_kernel
def gather(
    skeleton: Skeleton,
    centre: int,
    hops: int,
    max_size: int,
    members: np.ndarray,
    places: np.ndarray,
) -> int:
    """Fill `members` breadth-first and return their number.

    `places` must be all zero. It comes back with each member's place, counted from 1.
    """
    members[0] = centre
    places[centre] = 1
    size, visited = np.uint32(1), 0
    for _ in range(hops):
        frontier_end = int(size)
        for at in range(visited, frontier_end):
            node = members[at]
            for entry in range(skeleton.starts[node], skeleton.starts[node + 1]):
                if size == max_size:
                    return max_size
                other = skeleton.neighbours[entry]
                place = places[other]
                members[size] = other
                size = np.uint32(size + (place == 0))
                places[other] = place | size * (place == 0)
        if size == frontier_end:
            break
        visited = frontier_end
    return int(np.int64(size))


@inlined_kernel
def release(members: np.ndarray, size: int, places: np.ndarray) -> None:
    for at in range(size):
        places[members[at]] = 0


@inlined_kernel
def inner_edges(
    skeleton: Skeleton, members: np.ndarray, size: int, places: np.ndarray, edges: Edges
) -> int:
    """Fill `edges` with those between members, and return their number.

    Entries are written first and kept or not afterwards, as branches here would be unpredictable.
    So `edges` needs room for all that the members own, and `STRIDE` more.
    """
    owners, others, entries = edges
    listed = count = np.uint64(0)
    for at in range(np.uint64(size)):
        start, stop = skeleton.starts[members[at]], skeleton.owned_stops[members[at]]
        place, entry, listed = listed, np.uint64(start), listed + np.uint64(stop - start)
        while True:
            for step in range(np.uint64(STRIDE)):
                owners[place + step], entries[place + step] = at, entry + step
            place, entry = place + np.uint64(STRIDE), entry + np.uint64(STRIDE)
            if place >= listed:
                break
    for row in range(listed):
        other = places[skeleton.neighbours[entries[row]]]
        owners[count], others[count], entries[count] = owners[row], other - 1, entries[row]
        count += np.uint64(other != 0)
    return int(np.int64(count))


@kernel
def _list_members(
    skeleton: Skeleton, centres: np.ndarray, hops: int, max_size: int
) -> tuple[np.ndarray, np.ndarray]:
    members = np.empty(max_size, dtype=np.uint32)
    places = np.zeros(len(skeleton.owned_stops), dtype=np.uint32)
    sizes = np.empty(len(centres), dtype=np.int64)
    listing, used = np.empty(1024, dtype=np.uint32), ZERO
    for row, centre in enumerate(centres):
        size = gather(skeleton, centre, hops, max_size, members, places)
        listing = with_room(listing, used, size)
        for at in range(size):
            listing[used + at] = members[at]
        used += size
        sizes[row] = size
        release(members, size, places)
    return sizes, listing[:used]


@kernel
def measure(skeleton: Skeleton, centres: np.ndarray, hops: int, max_size: int) -> np.ndarray:
    """(centres, 2) the nodes in each neighbourhood, and the edges read to extract it."""
    members = np.empty(max_size, dtype=np.uint32)
    places = np.zeros(len(skeleton.owned_stops), dtype=np.uint32)
    counts = np.zeros((len(centres), 2), dtype=np.int64)
    for row in range(len(centres)):
        size = gather(skeleton, centres[row], hops, max_size, members, places)
        counts[row, 0] = size
        for at in range(size):
            counts[row, 1] += skeleton.owned_stops[members[at]] - skeleton.starts[members[at]]
        release(members, size, places)
    return counts
