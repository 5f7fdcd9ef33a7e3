import networkx as nx
import numpy as np
import pytest
from truth import from_networkx, undirected

from graphshape import Graph, GraphSet
from graphshape.evaluate import attacks

GRAPH = from_networkx(nx.gnm_random_graph(60, 200, seed=0))


@pytest.mark.parametrize("share", [0.25, 1])
def test_exactly_the_share_is_added_or_dropped(share):
    real = set(undirected(GRAPH).edges)
    more, fewer = (
        undirected(f(GRAPH, share)) for f in (attacks.add_fake_edges, attacks.drop_edges)
    )
    assert all(more.has_edge(*edge) for edge in real)
    assert all(undirected(GRAPH).has_edge(*edge) for edge in fewer.edges)
    assert (len(more.edges), len(fewer.edges)) == (200 + 200 * share, 200 - 200 * share)


def test_fake_edges_stay_inside_their_graphs_and_spare_a_clique():
    graphs = GraphSet([from_networkx(nx.complete_graph(5)), GRAPH])
    assert [len(graph.edges) for graph in attacks.add_fake_edges(graphs, 1)] == [10, 400]


def test_noise_has_its_spread():
    assert np.log(attacks.blur_amounts(GRAPH, 0.5).transfers.amount).std() == pytest.approx(
        0.5, abs=0.06
    )


def test_a_supplied_attack_is_matched_by_id():
    original = Graph(np.eye(3, k=1), np.arange(3), ids=list("abc"))
    version = attacks.as_version_of(original, Graph(np.eye(2, k=1), ids=["c", "a"]))
    assert version.edges.to_numpy().tolist() == [["c", "a", 1]]
    assert version.features.tolist() == [[0], [1], [2]]
