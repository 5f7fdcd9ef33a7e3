"""A transfer's reference, currency and amount before conversion stay with it."""

import numpy as np
import pandas as pd
import pytest

from graphshape import Graph, GraphSet, read_graph, read_graphs

RATES = {"EUR": 1, "USD": 0.5}
PAYMENTS = pd.DataFrame(
    {
        "case": ["y", "x", "y", "x"],
        "from": ["c", "b", "a", "b"],
        "to": ["a", "a", "c", "a"],
        "amount": [40.1, 30.0, 20.0, 30.0],
        "currency": ["usd", "€", "USD", "EUR"],
        "hash": ["h1", "h2", "h3", "h4"],
        "Reference": ["007", "=1+1", None, "R4"],
    }
)


def shown(graph):
    rows = graph.transfers
    table = rows.details.assign(converted=rows.amount).astype(object).fillna("")
    return sorted(table.itertuples(index=False, name=None))


EXPECTED = [
    ("", "USD", 20.0, 10.0),
    ("007", "USD", 40.1, 20.05),
    ("=1+1", "EUR", 30.0, 30.0),
    ("R4", "EUR", 30.0, 30.0),
]


def test_files_and_frames_give_the_same_details(tmp_path):
    PAYMENTS.to_csv(path := tmp_path / "payments.csv", index=False)
    for graph in (
        read_graph(path, rates=RATES),
        read_graphs(path, rates=RATES).union,
        Graph.from_edges(PAYMENTS, rates=RATES),
        GraphSet.from_edges(PAYMENTS, rates=RATES).union,
    ):
        assert shown(graph) == EXPECTED
        assert graph.transfers.details["currency"].dtype == "category"
        assert graph.transfers.features is None


def test_details_follow_transfers_into_and_out_of_sets():
    graphs = GraphSet.from_edges(PAYMENTS, rates=RATES)
    assert shown(graphs[0]) == EXPECTED[2:]
    francs = Graph.from_edges(pd.DataFrame({"from": [1], "to": [2], "Amount (CHF)": [5]}))
    joined = GraphSet([Graph(np.eye(1)), graphs[1], francs]).union
    assert shown(joined) == [("", "", "", 1.0), ("", "CHF", "", 5.0), *EXPECTED[:2]]
    assert joined.transfers.details["currency"].dtype == "category"


@pytest.mark.parametrize("time", [1.0, np.nan])
def test_details_change_no_fingerprint_and_ignore_the_order_of_rows(time):
    table = PAYMENTS.assign(time=time)
    graph, backwards, plain = (
        Graph.from_edges(rows, rates=RATES)
        for rows in (table, table[::-1], table.drop(columns=["hash", "Reference"]))
    )
    assert graph.transfers.details.equals(backwards.transfers.details)
    assert graph.fingerprint == plain.fingerprint


def test_a_column_with_another_role_is_no_reference():
    graph = Graph.from_edges(PAYMENTS, currency="", edge_features="Reference")
    assert list(graph.transfers.details) == ["reference"]
    assert set(graph.transfers.details["reference"]) == {"h1", "h2", "h3", "h4"}
    assert Graph.from_edges(PAYMENTS[["from", "to", "amount"]]).transfers.details is None


@pytest.mark.parametrize(
    ("cells", "expected"),
    [([12, None], "12"), ([2**62 + 1, 3], str(2**62 + 1)), ([b"\xff\x01", None], "0xff01")],
)
def test_references_of_any_type_become_text(cells, expected):
    table = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "tx_id": cells})
    for graph in Graph.from_edges(table), read_graph(table):
        assert graph.transfers.details["reference"][0] == expected
