"""PageRank and degree centrality, for one graph or for each graph of a set."""

import numpy as np

from graphshape.graph import Graph, GraphSet
from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.errors import check_between
from graphshape.runtime.parallel import map_chunks

SETTLED = 1e-10  # the summed change per step at which PageRank stops


def side_by_side(graphs: Graph | GraphSet) -> tuple[Graph, np.ndarray]:
    """Return the disjoint union of the graphs, and the offsets of each one's nodes in it."""
    if isinstance(graphs, Graph):
        return graphs, np.array([0, graphs.n_nodes])
    graphs = GraphSet.of(graphs)
    return graphs.union, graphs.offsets


def pagerank(
    graphs: Graph | GraphSet, teleport: float = 0.15, *, n_jobs: int | None = None
) -> np.ndarray:
    """Each node's weighted PageRank within its graph. A node with no way out spreads evenly.

    >>> pagerank(Graph(np.array([[0, 1], [0, 0]]))).round(3)
    array([0.351, 0.649])
    """
    check_between("teleport", teleport, 0.001, 1)
    union, offsets = side_by_side(graphs)
    matrix = union.adjacency
    counts, outflow = np.diff(matrix.indptr), matrix.sum(axis=1)
    shares = matrix.data / np.repeat(np.where(outflow > 0, outflow, 1), counts)
    sources = np.repeat(np.arange(union.n_nodes, dtype=np.uint32), counts)
    links = matrix.indptr, sources, matrix.indices.astype(np.uint32), (1 - teleport) * shares
    ranks, spare = np.empty(union.n_nodes), np.empty(union.n_nodes)
    map_chunks(
        lambda start, stop: _iterate(offsets[start : stop + 1], *links, ranks, spare),
        len(offsets) - 1,
        n_jobs,
        largest=128,
    )
    return ranks


@inner_kernel
def _iterate(
    offsets: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    ranks: np.ndarray,
    received: np.ndarray,
) -> None:
    for graph in range(len(offsets) - 1):
        first, stop = offsets[graph], offsets[graph + 1]
        nodes = range(np.uint64(first), np.uint64(stop))
        for node in nodes:
            ranks[node], received[node] = 1 / (stop - first), 0.0
        change = 1.0
        while change > SETTLED:
            passed = 0.0
            for link in range(np.uint64(starts[first]), np.uint64(starts[stop])):
                amount = shares[link] * ranks[sources[link]]
                received[targets[link]] += amount
                passed += amount
            # Whatever followed no link, by teleport or for lack of one, is spread evenly.
            even, change = (1 - passed) / (stop - first), 0.0
            for node in nodes:
                change += abs(received[node] + even - ranks[node])
                ranks[node], received[node] = received[node] + even, 0.0


def degree_centrality(graphs: Graph | GraphSet) -> np.ndarray:
    """Each node's weighted out-degree over n - 1, where n counts the nodes of its graph.

    >>> degree_centrality(Graph(np.array([[0, 4, 2], [0, 0, 0], [1, 0, 0]])))
    array([3. , 0. , 0.5])
    """
    union, offsets = side_by_side(graphs)
    sizes = np.diff(offsets)
    return union.adjacency.sum(axis=1) / np.repeat(np.maximum(sizes - 1, 1), sizes)
