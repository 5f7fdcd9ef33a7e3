import datetime

import pandas as pd
import pytest

from graphshape import Graph, GraphSet, InputError

EDGES = pd.DataFrame(
    {
        "from": list("abcd"),
        "to": list("bcde"),
        "amount": [1, 2, 3, 4],
        "date": pd.to_datetime(
            ["2026-01-01 09:00", "2026-01-31 18:00", "2026-02-01 00:00", "2026-03-01 00:00"]
        ),
    }
)


@pytest.mark.parametrize(
    ("time", "window", "amounts"),
    [
        ("2026-01-31", None, [1, 2]),
        ("2026-01-31T12:00", None, [1]),
        (datetime.date(2026, 1, 31), "30d", [2]),
        (pd.Timestamp("2026-02-01"), datetime.timedelta(hours=7), [2, 3]),
        (None, "1w", [4]),
    ],
)
def test_as_of_keeps_the_transfers_of_a_period(time, window, amounts):
    assert Graph.from_edges(EDGES).as_of(time, window).edges["weight"].tolist() == amounts


def test_the_past_of_a_ledger_is_the_ledger_that_was_saved_then():
    assert (
        Graph.from_edges(EDGES).as_of("2026-01-31").fingerprint
        == Graph.from_edges(EDGES[:2]).fingerprint
    )


def test_every_graph_of_a_set_stays():
    graphs = GraphSet.from_edges(EDGES.assign(case=list("xxyy")), "case").as_of("2026-01-15")
    assert [len(graph.transfers) for graph in graphs] == [1, 0]


@pytest.mark.parametrize(
    ("time", "window", "message"),
    [
        ("03/04/26", None, "must be a date"),
        (20260131, None, "must be a date"),
        (None, "30", "such as 30d"),
        ("2025-01-01", None, "run from 2026-01-01 09:00:00 to 2026-03-01"),
    ],
)
def test_a_bad_period_is_named(time, window, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edges(EDGES).as_of(time, window)


def test_a_graph_without_times_has_no_past():
    with pytest.raises(InputError, match="--time"):
        Graph.from_edges(EDGES.drop(columns="date")).as_of("2026-01-31")
