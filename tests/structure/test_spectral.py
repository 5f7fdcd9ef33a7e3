import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from truth import from_networkx, random_graph

from graphshape import Graph, GraphSet
from graphshape.datasets import cash_flows
from graphshape.structure import degree_centrality, laplacian_eigenmaps, pagerank

SMALL = [random_graph(seed) for seed in range(12)]
LARGE = {
    "ring": from_networkx(nx.cycle_graph(400)),
    "star": from_networkx(nx.star_graph(300)),
    "clique": from_networkx(nx.complete_graph(120)),
    "grid": from_networkx(nx.grid_2d_graph(15, 15)),
    "tree": from_networkx(nx.balanced_tree(3, 5)),
    "pairs": from_networkx(nx.Graph((2 * i, 2 * i + 1) for i in range(99))),
    "disconnected": from_networkx(nx.gnm_random_graph(500, 400, seed=0)),
    "weighted": GraphSet.from_edges(cash_flows(1, smallest=600, largest=600).transfers)[0],
}


@pytest.mark.parametrize("teleport", [0.15, 0.5])
def test_pagerank_and_degree_equal_networkx(teleport):
    ranks, degrees = [], []
    for graph in SMALL:
        network = nx.from_scipy_sparse_array(graph.adjacency, create_using=nx.DiGraph)
        ranks += nx.pagerank(network, 1 - teleport, tol=1e-13, max_iter=999).values()
        degrees += [d / max(len(network) - 1, 1) for _, d in network.out_degree(weight="weight")]
    assert_allclose(pagerank(GraphSet(SMALL), teleport), ranks, atol=1e-9)
    assert_allclose(degree_centrality(GraphSet(SMALL)), degrees)


@pytest.mark.parametrize("dimensions", [3, 10])
@pytest.mark.parametrize("graph", [*SMALL, *LARGE.values()], ids=[*map(str, range(12)), *LARGE])
def test_eigenmaps_equal_scipy(graph, dimensions):
    weights = graph.symmetrised.toarray()
    used = weights.sum(axis=1) > 0
    weights = weights[np.ix_(used, used)]
    degrees = np.diag(weights.sum(axis=1))
    expected = linalg.eigvalsh(degrees - weights, degrees)
    expected = expected[expected > 1e-10][:dimensions]

    values, vectors = laplacian_eigenmaps(graph, dimensions)
    count = len(expected)
    assert_allclose(values[:count], expected, atol=1e-9)
    assert np.isnan(values[count:]).all()
    assert not vectors[~used].any()
    assert not vectors[:, count:].any()
    vectors = vectors[used, :count]
    assert_allclose(vectors.T @ degrees @ vectors, np.eye(count), atol=1e-9)
    assert_allclose((degrees - weights) @ vectors, degrees @ vectors * expected, atol=1e-6)


def test_a_long_path_has_its_closed_form():
    values, _ = laplacian_eigenmaps(Graph(sparse.eye_array(2000, k=1)))
    assert_allclose(values, 1 - np.cos(np.pi * np.arange(1, 4) / 1999), rtol=1e-6)
