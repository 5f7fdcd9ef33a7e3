import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from graphshape import Graph, GraphSet, InputError, topology
from graphshape.datasets import payment_network
from graphshape.features import GraphFeatures, NodeFeatures, rewired_edges, similar, similarity

NETWORK = payment_network(200)
GRAPH = Graph.from_edges(NETWORK.payments)


def test_similar_finds_the_member_of_the_other_ring():
    pairs = ["ab", "bc", "cd", "da", "wx", "xy", "yz", "zw", "pq", "qr", "rs"]
    graph = Graph.from_edges(
        pd.DataFrame(map(list, pairs)).assign(amount=[1, 9, 9, 9, 9, 1, 9, 9, 1, 9, 9])
    )
    found = similar(graph, "a", top=20)
    assert found["id"][0] == "x"  # of seven with the same shape, the one with the same flows
    assert (found["shape_distance"] == 0).tolist() == [True] * 7 + [False] * 4


def test_rewired_edges_follow_the_definition(monkeypatch):
    small = Graph(np.random.default_rng(0).random((30, 30)) < 0.05)
    cap = 1.1 * np.diff(small.symmetrised.indptr).max()
    square = topology.pairwise(topology.ego_diagrams(small).capped(cap))
    low, high = np.quantile(square[np.triu_indices(30, 1)], [0.1, 0.3], method="inverted_cdf")
    linked, expected = small.symmetrised.toarray() > 0, {}
    for a, b in itertools.combinations(range(30), 2):
        if square[a, b] > high + 1e-9 if linked[a, b] else square[a, b] <= low + 1e-9:
            expected[a, b, "dropped" if linked[a, b] else "added"] = square[a, b]
    found = rewired_edges(small, 0.1, 0.3).set_index(["source", "target", "change"])["distance"]
    assert found.to_dict() == pytest.approx(expected)
    assert {key[2] for key in expected} == {"added", "dropped"}
    monkeypatch.setattr(similarity, "MOST_ADDED_EDGES", 5)
    with pytest.raises(InputError, match="--per-node"):
        rewired_edges(small, 0.1, None)
    bounded = rewired_edges(small, 0.1, None, per_node=1)
    assert 0 < len(bounded) <= 30
    assert {tuple(row) for row in bounded.to_numpy()[:, :3]} < set(expected)


def test_node_features_cross_validate_over_ids():
    pipeline = make_pipeline(NodeFeatures(GRAPH), RandomForestClassifier(30, random_state=0))
    assert (
        cross_val_score(pipeline, GRAPH.ids.to_numpy(), NETWORK.roles[GRAPH.ids], cv=2).mean()
        > 0.85
    )
    with pytest.raises(InputError, match="not in the graph"):
        NodeFeatures(GRAPH).fit_transform(["nobody"])


def test_graph_features_by_hand_and_in_any_company():
    ring, path = Graph(3 * np.roll(np.eye(4), 1, axis=1)), Graph(np.eye(5, k=1))
    transformer = GraphFeatures().fit([ring, path])
    table = transformer.transform(GraphSet([path, ring], ids=["path", "ring"]))
    names = ["nodes", "amount", "independent_cycles", "strong_parts", "mean_4_cycles"]
    assert table[names].to_numpy().tolist() == [[5, 4, 0, 5, 0], [4, 12, 1, 1, 1]]
    assert table.loc["ring"].equals(transformer.transform([ring]).iloc[0].rename("ring"))
