"""Each case is a way in which a public data set gives its labels away."""

import numpy as np
import pandas as pd
import pytest

from graphshape import Graph, GraphSet
from graphshape.evaluate.shortcuts import find_shortcuts
from graphshape.features import FeatureStore

N = 400
LABELS = np.random.default_rng(1).permutation(N) < 120


def found_in(data, labels=LABELS):
    """Beside a model that is right 95% of the time."""
    guesses = labels ^ (np.arange(N) % 20 == 0)
    shortcuts = find_shortcuts(
        FeatureStore(data), pd.Series(labels.astype(int)), np.eye(2)[guesses.astype(int)]
    )
    return {shortcut.kind: shortcut.name for shortcut in shortcuts}


def transfers():
    random, source = np.random.default_rng(0), np.repeat(np.arange(N), 4)
    table = {
        "from": source,
        "to": random.integers(N, size=4 * N),
        "amount": random.uniform(50, 100, 4 * N),
    }
    return pd.DataFrame(table | {"time": random.uniform(0, 1e6, 4 * N)}), LABELS[source]


def cases(edges):
    """Each sender's transfers as a graph of its own."""
    return GraphSet.from_edges(edges.assign(case=edges["from"]))


@pytest.mark.parametrize("build", [Graph.from_edges, cases])
def test_fair_data_has_no_shortcut(build):
    assert found_in(build(transfers()[0])) == {}


def test_the_centres_inflow():
    edges, is_marked = transfers()
    edges = edges.assign(case=edges["from"], amount=edges["amount"] * np.where(is_marked, 9, 1))
    graphs = GraphSet.from_edges(edges.rename(columns={"from": "to", "to": "from"}))
    assert list(found_in(graphs)) == ["flow"]
    assert "amount" in found_in(graphs)["flow"]


def test_dates_of_graphs():
    edges, is_marked = transfers()
    assert list(found_in(cases(edges.assign(time=edges["time"] + 1e6 * is_marked)))) == ["date"]


def test_dates_of_accounts():
    edges, is_marked = transfers()
    edges = edges.assign(time=edges["time"] + 1e6 * is_marked, to=N)
    assert found_in(Graph.from_edges(edges))["date"].startswith("the date of")


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (np.arange(N) % 2 == 1, "whether the id is odd"),
        (np.arange(N) < 100, "the order of the ids"),
    ],
)
def test_ids(labels, name):
    assert found_in(cases(transfers()[0]), labels) == {"id": name}


@pytest.mark.parametrize(
    "values",
    [np.where(LABELS, np.arange(N) % 50, -1), np.where(LABELS, np.resize(list("abc"), N), "d")],
)
def test_a_column_that_records_the_label(values):
    nodes = pd.DataFrame({"id": range(N), "fraudStep": values})
    assert found_in(Graph.from_edges(transfers()[0], nodes)) == {"column": "the column 'fraudStep'"}


def test_small_transfers():
    edges, is_marked = transfers()
    edges.loc[is_marked & (edges.index % 4 == 0), "amount"] = 3
    assert found_in(Graph.from_edges(edges)) == {"flow": "the smallest amount sent"}


def test_repeated_pairs():
    edges, is_marked = transfers()
    repeated = pd.concat([edges, edges[is_marked]]).assign(amount=1, to=lambda t: t["to"] + N)
    assert "transfers" in found_in(Graph.from_edges(repeated.drop(columns="time")))["flow"]


def test_size():
    edges, is_marked = transfers()
    assert "size" in found_in(cases(edges[is_marked | (edges.index % 4 == 0)]))
