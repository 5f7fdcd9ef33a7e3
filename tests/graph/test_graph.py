import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from truth import random_graph, undirected

from graphshape import Graph, InputError
from graphshape.graph import Transfers, ids, numbering

PAYMENTS = pd.DataFrame({"Sender": list("baaca"), "TO": list("abbcd"), "Amount": [1, 2, -3, 4, 0]})


def test_repeats_add_up_by_size_and_transfers_stay():
    graph = Graph.from_edges(PAYMENTS)
    assert graph.ids.tolist() == list("abcd")
    assert graph.adjacency.toarray().tolist() == [[0, 5, 0, 0], [1, 0, 0, 0], [0, 0, 4, 0], [0] * 4]
    assert graph.edges["weight"].tolist() == [-3, 2, 0, 1, 4]


def test_symmetrising_halves_drops_loops_and_keeps_zero_amounts():
    matrix = Graph.from_edges(PAYMENTS).symmetrised
    assert dict(matrix.todok()) == {(0, 1): 3, (1, 0): 3, (0, 3): 0, (3, 0): 0}


@pytest.mark.parametrize("seed", range(10))
def test_symmetrising_equals_the_dense_formula(seed):
    graph = random_graph(seed)
    weights = graph.adjacency.toarray() * (1 - np.eye(graph.n_nodes))
    assert_allclose(graph.symmetrised.toarray(), (weights + weights.T) / 2)
    assert graph.symmetrised.nnz == 2 * undirected(graph).number_of_edges()
    assert graph.symmetrised.has_canonical_format


def test_undirected_edges_count_once_however_stored():
    assert Graph.from_edges(PAYMENTS, directed=False).adjacency[[0, 1, 2], [1, 0, 2]].tolist() == [
        6,
        6,
        4,
    ]
    whole = np.array([[1, 2], [2, 0]])
    for matrix in (whole, np.triu(whole), np.tril(whole)):
        assert_array_equal(Graph(matrix, directed=False).adjacency.toarray(), whole)


def test_row_order_changes_nothing():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(4, size=(300, 4)), columns=["from", "to", "time", "kind"])
    table["amount"] = random.random(300).round(1)
    tables = table, table.sample(frac=1, random_state=1), table[1:]
    same, shuffled, other = (Graph.from_edges(t, edge_features="kind").fingerprint for t in tables)
    assert same == shuffled != other


def test_ids_and_labels_keep_their_types():
    edges = pd.DataFrame({"u": [7, "7", (1, 2)], "v": ["7", 8, 7]})
    graph = Graph.from_edges(edges, pd.DataFrame({"id": [7, 8], "y": [True, None]}), label="y")
    assert graph.ids.tolist() == [7, 8, "7", (1, 2)]
    assert graph.labels.to_dict() == {7: True}
    assert graph.features is None
    assert Graph.from_edges(pd.DataFrame({"u": [2**62 + 1], "v": [3]})).ids.tolist() == [
        3,
        2**62 + 1,
    ]


def test_ids_may_span_columns_without_colliding():
    edges = pd.DataFrame([["a:b", "c", "a", "b:c"]], columns=["b1", "a1", "b2", "a2"])
    assert Graph.from_edges(edges, source=["b1", "a1"], target="b2,a2").n_nodes == 2


def test_node_table_adds_isolated_nodes_and_only_real_features():
    count = 12
    nodes = pd.DataFrame(
        {
            "Unnamed: 0": range(count),
            "id": list("abcdefghijkl"),
            "position": np.arange(count)[::-1] + 1,
            "customer_id": np.arange(count) * 17,
            "name": [f"name {i}" for i in range(count)],
            "opened": pd.date_range("2020", periods=count),
            "income": np.arange(count) ** 2,
            "region": ["x", "y", None] * 4,
            "label": ["p", None] * 6,
        }
    )
    graph = Graph.from_edges(PAYMENTS, nodes, label="label")
    assert graph.n_nodes == count
    assert graph.features.columns.tolist() == ["income", "region"]
    assert Graph.from_edges(PAYMENTS, nodes, features="opened").features.columns == ["opened"]


@pytest.mark.parametrize("name", [None, "who"])
def test_a_node_table_may_have_its_ids_as_index(name):
    nodes = pd.DataFrame({"x": [1.5, 2]}, index=pd.Index(["b", "a"], name=name))
    assert Graph.from_edges(PAYMENTS, nodes).features["x"].dropna().to_dict() == {"a": 2, "b": 1.5}


def test_features_are_matched_by_id_or_else_by_position():
    by_id = Graph(np.eye(2), pd.DataFrame({"x": [1, 2]}, index=["b", "a"]), ids=["a", "b"])
    by_position = Graph(np.eye(2), pd.DataFrame({"x": [1, 2]}), ids=["a", "b"])
    assert (by_id.features["x"].tolist(), by_position.features["x"].tolist()) == ([2, 1], [1, 2])
    assert sparse.issparse(Graph(np.eye(2), sparse.eye(2)).features)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph(np.ones((2, 3))), "square"),
        (lambda: Graph(np.eye(2) * np.nan), "missing"),
        (lambda: Graph(np.eye(2), ids=["a"]), "1 ids for 2"),
        (lambda: Graph(np.eye(2), ids=["a", "a"]), "distinct"),
        (lambda: Graph(np.eye(2), np.ones((3, 1))), "do not fit"),
        (lambda: Graph(np.eye(2), labels={"0": "x"}), "not in the data"),
        (lambda: Graph.from_edges(pd.DataFrame({"a": [None, None], "b": 2})), "No row has an id"),
        (lambda: Graph.from_edges(PAYMENTS.assign(Amount="much")), "must hold numbers"),
        (lambda: Graph.from_edges(PAYMENTS, weight="fee"), "no column 'fee'"),
        (lambda: Graph.from_edges(PAYMENTS, pd.DataFrame({"id": ["z"]})), "None of"),
        (lambda: Graph.from_edges(PAYMENTS, pd.DataFrame({"id": "a", "x": [1, 2]})), "differ in"),
    ],
)
def test_bad_input_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize("n_nodes", [1, 9, 2**31 - 1])
def test_the_standard_order_is_by_ends_then_time_then_amount(n_nodes):
    random = np.random.default_rng(0)
    ends = random.choice(random.integers(n_nodes, size=6), (2, 200)).astype(np.int32)
    rows = Transfers(*ends, *random.integers(3, size=(2, 200)).astype(float))
    found = rows.in_standard_order(True)
    expected = sorted(zip(rows.source, rows.target, rows.time, rows.amount, strict=True))
    assert list(zip(found.source, found.target, found.time, found.amount, strict=True)) == expected


@pytest.mark.parametrize("collides", [False, True])
def test_the_kernel_numbers_ids_as_pandas_does(monkeypatch, collides):
    random = np.random.default_rng(0)
    names = ["", "é", "a", "aa", *(f"n{number}" for number in range(3000))]
    pieces = [pd.Series(random.choice(names, size)) for size in (3, 0, 900, 8000)]
    columns = pd.concat(pieces), pieces[3][17:], pd.RangeIndex(0)
    expected = ids.number_ids(*columns)
    monkeypatch.setattr(ids, "FEWEST_FOR_KERNEL", 0)
    if collides:
        monkeypatch.setattr(numbering, "_hash", lambda *parts: parts[-1].fill(7))
    assert (numbering.factorize_text([pd.Index(columns[0])]) is None) == collides
    found = ids.number_ids(*columns)
    assert found[0].equals(expected[0])
    assert all(map(np.array_equal, found[1], expected[1], strict=False))
