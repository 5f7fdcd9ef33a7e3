from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphshape import Graph
from graphshape.features import FeatureStore
from graphshape.features.cycles import Cycles
from graphshape.structure.colours import refined_colours
from graphshape.structure.cycles import cycle_counts
from graphshape.structure.transfer_statistics import transfer_statistics


def pair(seed, directed):
    network = nx.gnm_random_graph(25, 40 if directed else 30, seed, directed)
    return network, Graph(nx.to_scipy_sparse_array(network), directed=directed)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_cycles_and_triangles_match_networkx(seed, directed):
    network, graph = pair(seed, directed)
    found = Cycles().transform(FeatureStore(graph), None, slice(None))
    cycles = Counter((len(c), node) for c in nx.simple_cycles(network, 5) for node in c)
    for length in (3, 4, 5):
        assert found[f"{length}_cycles"].tolist() == [cycles[length, node] for node in network]
    plain = network.to_undirected()
    assert found["triangles"].to_dict() == nx.triangles(plain)
    assert found["clustering"].to_dict() == pytest.approx(nx.clustering(plain))
    overlaps = [
        max((j for *_, j in nx.jaccard_coefficient(plain, plain.edges(n))), default=np.nan)
        for n in plain
    ]
    assert found["max_overlap"].tolist() == pytest.approx(overlaps, nan_ok=True)


def test_long_rings_are_found_and_dense_graphs_are_left_unknown():
    assert set(cycle_counts(Graph(np.roll(np.eye(12), 1, axis=1)))["shortest_cycle"]) == {12}
    clique = cycle_counts(Graph(np.ones((20, 20)))).iloc[0]
    assert clique["3_cycles"] == 19 * 18
    assert np.isnan(clique["4_cycles"])


@pytest.mark.parametrize("seed", range(4))
def test_colours_part_nodes_as_networkx_does(seed):
    network, graph = pair(seed, False)
    nx.set_node_attributes(network, "same", "start")
    hashes = nx.weisfeiler_lehman_subgraph_hashes(network, node_attr="start", iterations=2)
    for done, colours in enumerate(refined_colours(graph, 2)[1:]):
        expected = pd.factorize(pd.Series([hashes[node][done] for node in network]))[0]
        assert np.array_equal(pd.factorize(colours)[0], expected)


def test_habits_by_hand_and_in_any_year():
    edges = pd.DataFrame(
        {
            "from": list("aabb"),
            "to": list("bbcc"),
            "amount": [1, np.e**2, 5, 5],
            "time": [0, 4, 5, 9],
        }
    )
    found = transfer_statistics(Graph.from_edges(edges))
    names = ["in_amount_spread", "out_amount_spread", "in_max_repeats", "max_gap", "mean_wait"]
    assert found.loc["b", names].tolist() == [1, 0, 2, 4, 1]
    assert found.equals(
        transfer_statistics(Graph.from_edges(edges.assign(time=edges["time"] + 2e9)))
    )
