import numpy as np
import pandas as pd
from scipy import sparse

from graphshape import Graph, GraphSet
from graphshape.features import FeatureStore
from graphshape.features.channels import Channels, channel_matrix, edge_channels
from graphshape.features.relations import ShapeRule
from graphshape.structure.relative_times import relative_times
from graphshape.structure.sampling import receptive_field, sampled_rows


def channels(n_nodes, density):
    return sparse.random_array((2 * n_nodes, n_nodes), density=density, format="csr", rng=0)


def test_a_sampled_row_is_the_row_on_average():
    matrix, random = channels(20, 0.6), np.random.default_rng(0)
    draws = [sampled_rows(matrix, np.arange(40), 3, random) for _ in range(1500)]
    assert np.diff(draws[0].indptr).max() == 3
    assert np.allclose(draws[0].sum(axis=1), matrix.sum(axis=1))
    assert np.allclose(np.mean([d.toarray() for d in draws], axis=0), matrix.toarray(), atol=0.12)


def test_a_whole_receptive_field_gives_the_rows_what_the_graph_does():
    matrix, rows, x = channels(200, 0.01), np.array([150, 3, 77]), np.arange(200.0)
    nodes, matrices = receptive_field(matrix, rows, 3)
    near = x[nodes]
    for step in matrices:
        x, near = ((m @ v).reshape(-1, 2) @ [1, -2] for m, v in ((matrix, x), (step, near)))
    assert len(nodes) < 200 and np.allclose(near, x[rows])


def test_a_sampled_field_keeps_to_its_budget_at_any_depth():
    nodes, matrices = receptive_field(channels(500, 0.2), np.arange(5), 6, budget=40)
    assert len(set(nodes)) == len(nodes) <= 45 and nodes[:5].tolist() == [0, 1, 2, 3, 4]
    assert [m.shape[0] for m in matrices] == [2 * m.shape[1] for m in matrices[1:]] + [10]


def test_channels_weigh_partners_by_direction_amount_and_time():
    rows = [(0, 1, 1, 0), (0, 2, 3, 50), (3, 0, 5, 51)]
    graph = Graph.from_edges(pd.DataFrame(rows, columns=["source", "target", "amount", "time"]))
    names = edge_channels(graph)
    matrix = channel_matrix(FeatureStore(graph), Channels(names), ShapeRule())
    of_first = dict(zip(names, matrix[:6].toarray().tolist(), strict=True))
    assert of_first["receivers"] == [0, 0.5, 0.5, 0]
    assert of_first["receivers by amount"] == [0, 0.25, 0.75, 0]
    assert of_first["senders"] == of_first["senders by time"] == [0, 0, 0, 1]
    # The gaps are 50 and 1, with a median of 25.5.
    _, early, late, _ = of_first["receivers by time"]
    assert np.isclose(late / early, (50 + 25.5 / 4) / (1 + 25.5 / 4))
    assert edge_channels(Graph(np.ones((3, 3)), directed=False)) == ["neighbours"]


def test_times_are_shares_of_each_graphs_own_span():
    rows = [("a", 0, 1, 100), ("a", 1, 2, 110), ("a", 1, 2, 140), ("b", 0, 1, 7)]
    edges = pd.DataFrame(rows, columns=["graph", "source", "target", "time"])
    times = relative_times(GraphSet.from_edges(edges, "graph")).fillna(-1)
    assert times.iloc[1].tolist() == [0, 0, 0.25, 1]
    assert times.iloc[3].tolist() == [-1, -1, 0, 0]
