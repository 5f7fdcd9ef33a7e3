"""Persistence in dimension 2 and up, through GUDHI."""

import numpy as np
from scipy import sparse

from graphshape.graph import Graph
from graphshape.runtime.errors import extra
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.filtrations import BY_EDGE, BY_NODE, Filtration
from graphshape.topology.neighbourhoods import neighbourhoods


def diagrams_through_gudhi(
    graph: Graph, hops: int, max_size: int | None, filtration: Filtration, dimension: int
) -> Diagrams:
    gudhi = extra("gudhi", "gudhi")
    matrix = graph.symmetrised
    entries = sparse.csr_array(
        (np.arange(1, matrix.nnz + 1), matrix.indices, matrix.indptr), shape=matrix.shape
    )
    balls = neighbourhoods(graph, hops, max_size=max_size)
    diagrams = []
    for centre in range(graph.n_nodes):
        members = balls.indices[balls.indptr[centre] : balls.indptr[centre + 1]]
        inner = entries[members][:, members].tocoo()
        births = np.bincount(inner.row, minlength=len(members))
        if filtration.kind == BY_NODE:
            births = filtration.levels[members]
        levels = np.maximum(births[inner.row], births[inner.col])
        if filtration.kind == BY_EDGE:
            births, levels = np.zeros_like(births), filtration.levels[inner.data - 1]
        tree = gudhi.SimplexTree()
        tree.insert_batch(np.arange(len(members))[None], filtration.values[births])
        tree.insert_batch(np.stack(inner.coords), filtration.values[levels])
        tree.expansion(dimension + 1)
        tree.compute_persistence(persistence_dim_max=tree.dimension() <= dimension)
        diagrams.append(tree.persistence_intervals_in_dimension(dimension))
    return Diagrams.of(diagrams)
