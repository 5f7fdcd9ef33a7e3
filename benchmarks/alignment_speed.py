"""Alignment beside the same work in NetworkX and SciPy.

Both sides start from one SciPy matrix per graph and end with the padded tensor of the paper's
channels: PageRank, degree centrality and three eigenmap coordinates. The peer settles no ties
beyond degree, and its eigenvectors depend on the order of nodes; ours do not.
"""

import networkx as nx
import numpy as np
from common import DATA, Ratio, timed
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh

from graphshape import Graph, GraphSet, read_graphs
from graphshape.datasets import cash_flows
from graphshape.structure import align

WIDTH, FIELD, DIMENSIONS = 100, 5, 3


def eigenmap(matrix):
    weights = (matrix + matrix.T) / 2
    scale = sparse.diags_array(np.maximum(weights.sum(axis=1), 1e-12) ** -0.5)
    normalised, size = scale @ weights @ scale, matrix.shape[0]
    if size <= 200:
        vectors = linalg.eigh(
            normalised.toarray(), subset_by_index=[max(size - DIMENSIONS - 1, 0), size - 1]
        )[1]
    else:
        vectors = eigsh(normalised, DIMENSIONS + 1, which="LA", tol=1e-8)[1]
    return np.pad(scale @ vectors[:, -2::-1], [(0, 0), (0, DIMENSIONS + 1 - vectors.shape[1])])


def peer(matrix):
    network = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
    ranks, degrees = nx.pagerank(network), matrix.sum(axis=1) / max(len(network) - 1, 1)
    values = np.column_stack([list(ranks.values()), degrees, eigenmap(matrix)])
    order = sorted(network, key=lambda node: (-ranks[node], -degrees[node]))
    places, either_way = {node: place for place, node in enumerate(order)}, nx.Graph(network.edges)
    either_way.add_nodes_from(network)
    tensor = np.zeros((WIDTH, FIELD, values.shape[1]))
    for row, centre in enumerate(order[:WIDTH]):
        field = []
        for layer in nx.bfs_layers(either_way, centre):
            field += sorted(layer, key=places.get)
            if len(field) >= FIELD:
                break
        tensor[row, : len(field)] = values[field[:FIELD]]
    return tensor


def ours(matrices):
    graphs = [Graph(matrix) for matrix in matrices]
    return align(graphs, WIDTH, FIELD, ["pagerank", "degree", "spectral"]).tensor()


def alignment():
    sets = {
        "NCI1": read_graphs(DATA / "tu" / "NCI1.zip"),
        "1,944 generated graphs": GraphSet.from_edges(cash_flows().transfers),
    }
    for name, graphs in sets.items():
        matrices = [graph.adjacency for graph in graphs]
        found = ours(matrices)
        seconds, expected = timed(lambda m=matrices: np.stack([peer(matrix) for matrix in m]))
        np.testing.assert_allclose(found[:, :, 0, 0], expected[:, :, 0, 0], atol=5e-3)
        own = timed(lambda m=matrices: ours(m), 5)[0]
        yield Ratio(f"Alignment of {name}", "NetworkX with SciPy", seconds, own, 50)
