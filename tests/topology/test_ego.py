import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance
from truth import from_networkx, gudhi_diagram, ordered, random_graph, undirected

from graphshape import Graph, InputError, topology
from graphshape.topology.attributes import AttributeMetric, usual_metric


def assert_equals_gudhi(graph, hops, dimension, filtration, node_value, edge_value=None, **options):
    found = topology.ego_diagrams(graph, hops, filtration, dimension, **options)
    network = undirected(graph)
    for centre in network:
        ball = nx.ego_graph(network, centre, hops)
        expected = gudhi_diagram(ball, node_value or ball.degree, edge_value, dimension)
        assert_allclose(ordered(found[centre]), ordered(expected), atol=1e-12)


@pytest.mark.parametrize("dimension", [0, 1, 2])
@pytest.mark.parametrize("seed", range(24))
def test_structural_filtrations_equal_gudhi(seed, dimension):
    graph, hops = random_graph(seed), seed % 3 + 1
    weights = graph.adjacency.toarray()
    values = np.random.default_rng(seed).normal(size=graph.n_nodes).round(seed % 2 * 5)
    arguments = graph, hops, dimension
    assert_equals_gudhi(*arguments, "degree", None)
    assert_equals_gudhi(*arguments, "global-degree", undirected(graph).degree)
    assert_equals_gudhi(*arguments, values, values.__getitem__)
    assert_equals_gudhi(
        *arguments, "weight", lambda _: 0, lambda u, v: (weights[u, v] + weights[v, u]) / 2
    )


@pytest.mark.parametrize("metric", ["euclidean", "hamming", "jaccard"])
@pytest.mark.parametrize("seed", range(6))
def test_attribute_filtration_equals_gudhi_with_scipy_metrics(seed, metric):
    size = random_graph(seed).n_nodes
    rows = np.random.default_rng(seed).integers(0, 3, (size, 4))
    graph = random_graph(
        seed, features=[rows, sparse.csr_array(rows), pd.DataFrame(rows)][seed % 3]
    )
    square = distance.cdist(*[rows > 0 if metric == "jaccard" else rows] * 2, metric)
    for dimension in (0, 1):
        assert_equals_gudhi(
            graph, 2, dimension, "attribute", lambda _: 0, lambda u, v: square[u, v], metric=metric
        )


@pytest.mark.parametrize("density", [0.08, 0.15, 0.3])
def test_many_holes_and_over_256_levels_equal_gudhi(density):
    network = nx.gnp_random_graph(90, density, seed=1)
    for (u, v), weight in zip(network.edges, np.random.default_rng(0).random(9999), strict=False):
        network[u][v]["weight"] = weight
    for dimension in (0, 1):
        found = topology.ego_diagrams(from_networkx(network), 90, "weight", dimension)[0]
        expected = gudhi_diagram(
            network, lambda _: 0, lambda *e: network.edges[e]["weight"], dimension
        )
        assert len(found) > 10
        assert_allclose(ordered(found), ordered(expected))


def test_projective_plane_has_no_hole_as_in_gudhi():
    # Modulo 2 it would have one. Subdividing makes the surface a clique complex.
    faces = ["123", "134", "145", "156", "162", "235", "346", "452", "563", "624"]
    cells = {frozenset(c) for f in faces for k in (1, 2, 3) for c in itertools.combinations(f, k)}
    network = nx.Graph((a, b) for a in cells for b in cells if a < b)
    graph = from_networkx(nx.convert_node_labels_to_integers(network))
    assert len(topology.ego_diagrams(graph, 9, np.zeros(31), 1)[0]) == 0


def test_star_by_hand():
    diagrams = topology.ego_diagrams(from_networkx(nx.star_graph(3)), hops=1)
    assert diagrams[0].tolist() == [[1, 3], [1, 3], [1, np.inf]]
    assert diagrams[-1].tolist() == [[1, np.inf]]
    assert diagrams.n_shapes == 2


def test_isolated_nodes_keep_their_own_values():
    diagrams = topology.ego_diagrams(Graph(sparse.csr_array((2, 2))), 2, [3, 5])
    assert [diagram.tolist() for diagram in diagrams] == [[[3, np.inf]], [[5, np.inf]]]


def test_values_by_id():
    graph = Graph(sparse.csr_array((2, 2)), ids=["a", "b"])
    assert topology.ego_diagrams(graph, 1, pd.Series({"b": 1, "a": 2}))[0][0, 0] == 2


def test_hub_of_degree_10000_is_exact():
    diagrams = topology.ego_diagrams(from_networkx(nx.star_graph(10_000)))
    assert diagrams.n_shapes == 1
    assert diagrams.points.tolist() == [[1, 10_000, 9_999], [1, np.inf, 1]]


@pytest.mark.parametrize("seed", range(8))
def test_neighbourhoods_equal_networkx_and_caps_keep_the_nearest(seed):
    graph = random_graph(seed)
    network = undirected(graph)
    whole = topology.neighbourhoods(graph, 2).toarray()
    capped = topology.neighbourhoods(graph, 2, max_size=6).toarray()
    diagrams = topology.ego_diagrams(graph, 2, max_size=6)
    for centre in network:
        hops = nx.single_source_shortest_path_length(network, centre, 2)
        assert set(np.flatnonzero(whole[centre])) == set(hops)
        members = np.flatnonzero(capped[centre]).tolist()
        assert sorted(hops[node] for node in members) == sorted(hops.values())[:6]
        ball = network.subgraph(members)
        assert_array_equal(
            ordered(diagrams[centre]), ordered(gudhi_diagram(ball, ball.degree, None, 0))
        )


def test_hvdm_by_hand():
    table = pd.DataFrame({"size": [0, 2, 4, np.nan], "kind": ["x", "x", "y", "z"]})
    assert usual_metric(table) == "hvdm"
    step = 1 / (4 * np.std([0, 2, 4]))
    pairs = np.array([0, 0, 0]), np.array([1, 2, 3])
    labelled = AttributeMetric.fit("hvdm", table, pd.Series(["a", "b", "b"]))
    # x is half a and half b, y is all b, and z was never labelled.
    expected = [(2 * step) ** 2, (4 * step) ** 2 + 0.5, 1 + 0.5]
    assert_allclose(labelled.between(table, *pairs) ** 2, expected)
    unlabelled = AttributeMetric.fit("hvdm", table)
    assert_allclose(unlabelled.between(table, *pairs) ** 2, [expected[0], expected[1] + 0.5, 2])


def test_hvdm_reads_only_the_labels_passed():
    table = pd.DataFrame({"size": [0, 1, 2], "kind": ["x", "y", "z"]})
    path, labels = sparse.eye_array(3, k=1), {0: "a", 1: "a", 2: "b"}
    plain = topology.ego_diagrams(Graph(path, table), 2, "attribute")[0]
    graph = Graph(path, table, labels=labels)
    assert_array_equal(topology.ego_diagrams(graph, 2, "attribute")[0], plain)
    assert not np.array_equal(topology.ego_diagrams(graph, 2, "attribute", labels=labels)[0], plain)


@pytest.mark.parametrize(
    "options",
    [
        {"hops": -1},
        {"hops": 1.5},
        {"filtration": "size"},
        {"filtration": "attribute"},
        {"filtration": [1, 2]},
        {"filtration": [1, 2, np.nan]},
        {"dimension": -1},
        {"max_size": 0},
        {"n_jobs": 0},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        topology.ego_diagrams(from_networkx(nx.path_graph(3)), **options)


def test_a_series_of_values_goes_by_id_unless_its_index_only_counts_rows():
    values = pd.Series([10.0, 20, 30, 40])
    for ids, births in (([2, 0, 1, 3], [10, 10, 10, 20]), (list("abcd"), [10, 10, 20, 30])):
        diagrams = topology.ego_diagrams(Graph(np.eye(4, k=1), ids=ids), 1, values)
        assert [diagram[:, 0].min() for diagram in diagrams] == births
