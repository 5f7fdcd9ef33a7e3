"""The persistence diagram of every node's neighbourhood."""

from functools import partial
from typing import Any

import numpy as np

from graphshape.graph import Graph
from graphshape.graph.ids import Labels
from graphshape.runtime.errors import check_count
from graphshape.runtime.parallel import map_chunks, stop_flag, stop_if_asked
from graphshape.topology.attributes import AttributeMetric
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.filtrations import Filtration, filtration_of
from graphshape.topology.hashing import group_equal_rows
from graphshape.topology.higher import diagrams_through_gudhi
from graphshape.topology.neighbourhoods import (
    Skeleton,
    reach,
    skeleton_of,
)
from graphshape.topology.persistence import diagram_rows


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
        filtration: of nodes, where an edge enters with its later end: "degree" (inside the
            neighbourhood), "global-degree", or a value per node. Or of edges, where nodes enter at
            0: "attribute", "weight", "flow-share", "time", values by pair of ids, a sparse
            matrix, or an array along `graph.edges`; a pair with several enters at the least. Or
            the name of a column of the nodes or edges, or a function from a graph to such values.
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
    diagrams = diagrams_at(skeleton_of(graph), centres, hops, size, levels, dimension, n_jobs)
    return Diagrams(diagrams.shapes[twins], diagrams.offsets, diagrams.points)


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
    work = partial(_rows_at, hops, max_size, int(dimension))
    chunks = map_chunks(work, len(centres), n_jobs, 2048, (skeleton, centres, filtration), 128)
    lengths, points = map(np.concatenate, zip(*chunks, strict=True))
    return Diagrams.from_sorted(lengths, points.reshape(-1, 3))


def _rows_at(
    hops: int,
    max_size: int,
    dimension: int,
    skeleton: Skeleton,
    centres: np.ndarray,
    filtration: Filtration,
    start: int,
    stop: int,
) -> tuple[np.ndarray, np.ndarray]:
    task = skeleton, centres[start:stop], hops, max_size, filtration, dimension
    rows = diagram_rows(*task, stop_flag())
    stop_if_asked()
    return rows


def _twins(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Group nodes with the same neighbours: from 2 hops on, their neighbourhoods are the same."""
    matrix = graph.symmetrised
    # Isolated nodes share no neighbourhood, so each is given itself as a neighbour.
    isolated = np.diff(matrix.indptr) == 0
    nodes = np.flatnonzero(isolated)
    words = np.insert(matrix.indices.astype(np.int64), matrix.indptr[nodes], -1 - nodes)
    return group_equal_rows(matrix.indptr + np.append(0, np.cumsum(isolated)), words)
