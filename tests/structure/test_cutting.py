import networkx as nx
import numpy as np
import pytest
from truth import from_networkx, random_graph, undirected

from graphshape import Graph, InputError
from graphshape.structure import cut


def assert_holds_groups(result, graph, groups):
    table = graph.edges
    inside = [table["source"].isin(group) & table["target"].isin(group) for group in groups]
    expected = [table[rows].to_numpy().tolist() for rows in inside if rows.any()]
    assert sorted(part.edges.to_numpy().tolist() for part in result.graphs) == sorted(expected)
    assert result.transfers_between == (~np.any(inside, axis=0)).sum()


@pytest.mark.parametrize("seed", range(10))
def test_components_and_neighbourhoods_equal_networkx(seed):
    graph = random_graph(seed)
    network = undirected(graph)
    assert_holds_groups(cut(graph), graph, list(nx.connected_components(network)))
    centres, hops = list(network)[::4], 1 + seed % 2
    balls = [set(nx.ego_graph(network, centre, hops)) for centre in centres]
    assert_holds_groups(cut(graph, "ego", centres=[*centres, "absent"], hops=hops), graph, balls)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e18])
def test_communities_follow_the_weights(unit):
    parts = np.repeat([0, 1, 2], [9, 8, 7])
    graph = Graph(np.triu(np.where(parts == parts[:, None], 50, 1), 1) * unit)
    result = cut(graph, "communities")
    assert_holds_groups(result, graph, [np.flatnonzero(parts == part) for part in range(3)])
    assert result.graphs.ids.tolist() == [1, 2, 3]
    assert result.graphs.sizes.tolist() == [9, 8, 7]


@pytest.mark.parametrize(
    "options", [{"by": "size"}, {"by": "ego"}, {"centres": [0]}, {"by": "ego", "centres": ["0"]}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        cut(from_networkx(nx.path_graph(3)), **options)
