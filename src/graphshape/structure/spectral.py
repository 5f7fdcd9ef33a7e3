"""Laplacian eigenmaps of each graph: the lowest non-trivial solutions of L y = lambda D y."""

from typing import NamedTuple

import numpy as np

from graphshape.graph import Graph, GraphSet
from graphshape.runtime.compiled import inlined_kernel, kernel
from graphshape.runtime.errors import check_count
from graphshape.runtime.parallel import bounded, map_chunks
from graphshape.structure.centrality import side_by_side
from graphshape.structure.eigen import SIMD_WIDTH, Operator, eigenspace, solve_dense, solve_sparse
from graphshape.topology.components import root

SPARE_VECTORS = 3  # at least this many more than asked for are computed
LARGEST_DENSE = 80


class Spectra(NamedTuple):
    values: np.ndarray  # (graphs, computed) ascending; NaN where there is none
    vectors: np.ndarray  # (nodes, computed) orthonormal within a graph: D^(1/2) y
    degrees: np.ndarray  # (nodes,)
    spaces: np.ndarray  # (graphs, dimensions, 2) the columns of each one's eigenspace, if whole


def laplacian_eigenmaps(
    graphs: Graph | GraphSet, dimensions: int = 3, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, (dimensions,) per graph, and the (nodes, dimensions) Y with Y^T D Y = I.

    Weights are symmetrised, and each component's trivial vector is skipped. Where a graph has too
    few vectors, or the solver does not converge, the value is NaN and the vector zero. Signs, and
    the basis for a repeated eigenvalue, are arbitrary.

    >>> laplacian_eigenmaps(Graph(np.eye(3, k=1)), 3)[0].round(6)
    array([ 1.,  2., nan])
    """
    spectrum = spectra(graphs, dimensions, True, n_jobs)
    roots = np.sqrt(np.where(spectrum.degrees > 0, spectrum.degrees, 1))[:, None]
    values, vectors = spectrum.values[:, :dimensions], spectrum.vectors[:, :dimensions] / roots
    return values[0] if isinstance(graphs, Graph) else values, vectors


def spectra(
    graphs: Graph | GraphSet, dimensions: int, every_vector: bool, n_jobs: int | None
) -> Spectra:
    """Compute each graph's lowest eigenpairs.

    Unless `every_vector` is set, only the vectors of whole eigenspaces are made accurate.
    """
    check_count("dimensions", dimensions, 1)
    union, offsets = side_by_side(graphs)
    matrix, n_graphs = union.symmetrised, len(offsets) - 1
    computed = -(-(dimensions + SPARE_VECTORS) // SIMD_WIDTH) * SIMD_WIDTH
    result = Spectra(
        np.full((n_graphs, computed), np.nan),
        np.zeros((union.n_nodes, computed)),
        matrix.sum(axis=1),
        np.zeros((n_graphs, dimensions, 2), dtype=np.int64),
    )
    parts = offsets, matrix.indptr, matrix.indices, matrix.data
    with bounded(n_jobs):
        map_chunks(lambda *span: _fill(*parts, *span, every_vector, result), n_graphs, n_jobs, 64)
    return result


@kernel
def _fill(
    offsets: np.ndarray,
    starts: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    every_vector: bool,
    out: Spectra,
) -> None:
    computed, dimensions = out.values.shape[1], out.spaces.shape[1]
    for graph in range(start, stop):
        first, last = offsets[graph], offsets[graph + 1]
        nodes, operator = _normalised(starts, indices, weights, out.degrees, first, last)
        if len(nodes) == 0:
            continue
        is_small = len(nodes) <= max(LARGEST_DENSE, 4 * computed)
        if is_small:
            values, vectors, count = solve_dense(operator)
        else:
            values, vectors, count = solve_sparse(operator, computed, dimensions, every_vector)
        is_all = is_small and count <= computed
        count = min(count, computed)
        _store(out, graph, nodes, values[:count], vectors, is_all)


@inlined_kernel
def _store(
    out: Spectra,
    graph: int,
    nodes: np.ndarray,
    values: np.ndarray,
    vectors: np.ndarray,
    is_all: bool,
) -> None:
    for column in range(len(values)):
        out.values[graph, column] = values[column]
        for row in range(len(nodes)):
            out.vectors[nodes[row], column] = vectors[row, column]
    for column in range(min(len(values), out.spaces.shape[1])):
        low, high = eigenspace(values, column)
        if high < len(values) or is_all:
            out.spaces[graph, column, 0], out.spaces[graph, column, 1] = low, high


@kernel
def _normalised(
    starts: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    first: int,
    stop: int,
) -> tuple[np.ndarray, Operator]:
    """The nodes of one graph that carry any weight, and D^(-1/2) W D^(-1/2) among them."""
    # In order of their numbers of links, the lengths of rows become predictable to the processor.
    counts, places = np.empty(stop - first), np.empty(stop - first, dtype=np.uint32)
    size = 0
    for node in range(first, stop):
        counts[node - first] = starts[node + 1] - starts[node] if degrees[node] > 0 else np.inf
        size += degrees[node] > 0
    nodes = np.argsort(counts, kind="mergesort")
    for row in range(len(nodes)):
        places[nodes[row]] = row
        nodes[row] += first
    rows, components = np.zeros(size + 1, dtype=np.uint32), np.empty(size, dtype=np.uint32)
    columns = np.empty(starts[stop] - starts[first], dtype=np.uint32)
    values, trivial, used = np.empty(len(columns)), np.empty(size), 0
    for row in range(size):
        components[row], trivial[row] = row, np.sqrt(degrees[nodes[row]])
    for row in range(size):
        for entry in range(starts[nodes[row]], starts[nodes[row] + 1]):
            if weights[entry] > 0:
                column = places[indices[entry] - first]
                columns[used], values[used] = (
                    column,
                    weights[entry] / trivial[row] / trivial[column],
                )
                components[root(components, column)] = root(components, np.uint32(row))
                used += 1
        rows[row + 1] = used
    volumes = np.zeros(size)
    for row in range(size):
        components[row] = root(components, np.uint32(row))
        volumes[components[row]] += degrees[nodes[row]]
    for row in range(size):
        trivial[row] /= np.sqrt(volumes[components[row]])
    return nodes[:size], Operator(rows, columns, values, components, trivial)
