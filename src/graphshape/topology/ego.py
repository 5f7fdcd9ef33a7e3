"""The persistence diagram of every node's neighbourhood."""

from typing import Any

import numpy as np

from graphshape.compiled import inner_kernel, kernel
from graphshape.errors import check_count
from graphshape.graph import Graph
from graphshape.graph.ids import Labels
from graphshape.parallel import map_chunks
from graphshape.topology.attributes import AttributeMetric
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.filtrations import BY_EDGE, BY_NODE, Filtration, filtration_of
from graphshape.topology.higher import diagrams_through_gudhi
from graphshape.topology.neighbourhoods import (
    Skeleton,
    gather,
    inner_edges,
    reach,
    release,
    skeleton_of,
)
from graphshape.topology.persistence import LOW, components, holes, sort_half
from graphshape.topology.ragged import group_equal_rows, with_room


def ego_diagrams(
    graph: Graph,
    hops: int = 2,
    filtration: Any = "degree",
    dimension: int = 0,
    *,
    metric: str | AttributeMetric = "auto",
    labels: Labels | None = None,
    max_size: int | None = None,
    n_jobs: int | None = None,
) -> Diagrams:
    """The diagram of the clique complex of each node's neighbourhood, in the order of `graph.ids`.

    Direction and self-loops are ignored. As in GUDHI, points of zero persistence are left out,
    a class that never dies has death `inf`, and coefficients are integers modulo 11.

    Args:
        hops: the neighbourhood's radius.
        filtration: "degree" (inside the neighbourhood), "global-degree", or a value per node,
            where an edge enters with its later end; or "attribute" or "weight", where nodes
            enter at 0 and an edge at its ends' distance or its symmetrised weight.
        dimension: 0 for components, 1 for rings; higher ones need the `gudhi` extra.
        metric: for "attribute": "euclidean", "hamming", "jaccard", "hvdm", or "auto" to choose
            by the columns' types.
        labels: training labels by id, for HVDM. `graph.labels` is never read.
        max_size: cut neighbourhoods short as `neighbourhoods` does. Without it all is exact.
        n_jobs: threads; all cores by default.

    >>> from scipy import sparse
    >>> square = Graph(sparse.eye_array(4, k=1) + sparse.eye_array(4, k=-3))
    >>> ego_diagrams(square, hops=2, dimension=1)[0]
    array([[ 2., inf]])
    """
    check_count("dimension", dimension, 0)
    hops, size = reach(graph, hops, max_size)
    levels = filtration_of(graph, filtration, metric, labels)
    if dimension > 1:
        return diagrams_through_gudhi(graph, hops, max_size, levels, dimension)
    twins = centres = np.arange(graph.n_nodes)
    if hops >= 2 and size == graph.n_nodes:
        twins, centres = _twins(graph)
    found = diagrams_at(skeleton_of(graph), centres, hops, size, levels, dimension, n_jobs)
    return Diagrams(found.shapes[twins], found.offsets, found.points)


def diagrams_at(
    skeleton: Skeleton,
    centres: np.ndarray,
    hops: int,
    max_size: int,
    filtration: Filtration,
    dimension: int,
    n_jobs: int | None,
) -> Diagrams:
    """The diagrams of the chosen nodes alone, in dimension 0 or 1."""
    chunks = map_chunks(
        lambda start, stop: _points(skeleton, centres[start:stop], hops, max_size, filtration, int(dimension)),
        len(centres),
        n_jobs,
        largest=max(256, len(centres) // 512),
    )
    lengths, points = map(np.concatenate, zip(*chunks, strict=True))
    return Diagrams.from_sorted(lengths, points.reshape(-1, 3))


def _twins(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Group nodes with the same neighbours: from 2 hops on, their neighbourhoods are the same."""
    matrix = graph.symmetrised
    # Isolated nodes share no neighbourhood, so each is given itself as a neighbour.
    isolated = np.diff(matrix.indptr) == 0
    nodes = np.flatnonzero(isolated)
    words = np.insert(matrix.indices.astype(np.int64), matrix.indptr[nodes], -1 - nodes)
    return group_equal_rows(matrix.indptr + np.append(0, np.cumsum(isolated)), words)


@inner_kernel
def _assign_levels(
    filtration: Filtration,
    members: np.ndarray,
    size: int,
    edges: np.ndarray,
    order: np.ndarray,
    degrees: np.ndarray,
    births: np.ndarray,
) -> int:
    """Fill in the degrees, the nodes' levels and the edges' keys; return the highest level."""
    for node in range(size):
        degrees[node] = 0
    for row in range(len(order)):
        degrees[edges[row, 0]] += 1
        degrees[edges[row, 1]] += 1
    top = 0
    for node in range(size):
        if filtration.kind == BY_NODE:
            births[node] = filtration.levels[members[node]]
        else:
            births[node] = 0 if filtration.kind == BY_EDGE else degrees[node]
        top = max(top, births[node])
    for row in range(len(order)):
        if filtration.kind == BY_EDGE:
            level = np.int64(filtration.levels[edges[row, 2]])
        else:
            level = np.int64(max(births[edges[row, 0]], births[edges[row, 1]]))
        order[row] = level << 32 | row
        top = max(top, int(level))
    return top


@inner_kernel
def _write_points(
    points: np.ndarray, count: int, never: int, values: np.ndarray, rows: np.ndarray, used: int
) -> int:
    """Append sorted points as birth, death and multiplicity; return the new end of `rows`."""
    for at in range(count):
        if at > 0 and points[at] == points[at - 1]:
            rows[used - 1] += 1
            continue
        death = points[at] >> 32
        rows[used] = values[points[at] & LOW]
        rows[used + 1] = np.inf if death == never else values[death]
        rows[used + 2] = 1
        used += 3
    return used


@kernel
def _points(
    skeleton: Skeleton,
    centres: np.ndarray,
    hops: int,
    max_size: int,
    filtration: Filtration,
    dimension: int,
) -> tuple[np.ndarray, np.ndarray]:
    most_edges = min(len(skeleton.neighbours), max_size * max_size) // 2 + 1
    places = np.zeros(len(skeleton.owned_stops), dtype=np.uint32)
    members = np.empty(max_size, dtype=np.uint32)
    degrees, births, parents = np.empty_like(members), np.empty_like(members), np.empty_like(members)
    edges = np.empty((most_edges, 3), dtype=np.uint32)
    keys = np.empty(most_edges, dtype=np.int64)
    points, spare = np.empty_like(keys), np.empty_like(keys)
    bins = np.empty(257, dtype=np.int64)
    lengths = np.empty(len(centres), dtype=np.int64)
    rows, used = np.empty(4096, dtype=np.float64), 0
    for at in range(len(centres)):
        size = gather(skeleton, centres[at], hops, max_size, members, places)
        order = keys[: inner_edges(skeleton, members, size, places, edges)]
        release(members, size, places)
        never = _assign_levels(filtration, members, size, edges, order, degrees, births) + 1
        sort_half(order, len(order), 32, never, spare, bins)
        if dimension == 0:
            count = components(births, size, edges, order, never, parents, points)
        else:
            count = holes(degrees, size, edges, order, never, parents, points)
        sort_half(points, count, 0, never, spare, bins)
        sort_half(points, count, 32, never, spare, bins)
        rows = with_room(rows, used, 3 * count)
        stop = _write_points(points, count, never, filtration.values, rows, used)
        lengths[at] = (stop - used) // 3
        used = stop
    return lengths, rows[:used]
