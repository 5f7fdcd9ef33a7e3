"""The kernels for features in time, against hand-worked cases and brute force."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphshape import Graph
from graphshape.structure.bursts import burst_statistics
from graphshape.structure.chains import chains_at, links_in_time
from graphshape.structure.motifs import payments_of, scatter_gathers, temporal_cycles
from graphshape.structure.timeline import timeline_of, typical_gap


def graph_of(text):
    rows = [row.split() for row in text.split(",")]
    table = pd.DataFrame(rows, columns=["source", "target", "amount", "time"])
    return Graph.from_edges(table.astype({"amount": float, "time": float}))


def random_graph(seed, nodes=12, transfers=150):
    random = np.random.default_rng(seed)
    columns = {"source": nodes, "target": nodes, "amount": 50, "time": 60}
    return Graph.from_edges(
        pd.DataFrame({name: 1 + random.integers(n, size=transfers) for name, n in columns.items()})
    )


def named(graph, search, window):
    timeline = timeline_of(graph, window)
    groups = search(payments_of(timeline, window))
    edges = graph.edges.iloc[timeline.rows[groups.transfer]]
    pairs = (edges["source"] + edges["target"]).groupby(groups.group)
    return sorted(" ".join(sorted(set(group))) for _, group in pairs)


@pytest.mark.parametrize("seed", range(4))
def test_bursts_and_fans_are_the_most_in_any_window(seed):
    graph = random_graph(seed)
    table = burst_statistics(timeline_of(graph, 5), [5]).set_axis(graph.ids)
    edges = graph.edges.query("source != target").sort_values("time")
    for side, end in ("in", "target"), ("out", "source"):
        for name, rows in ("burst", edges), ("fan", edges.drop_duplicates(["source", "target"])):
            for node, times in rows.groupby(end)["time"]:
                most = max(times.between(time - 5, time).sum() for time in times)
                assert table.loc[node, f"{side}_{name}_0"] == most


def test_money_is_passed_on_first_in_first_out_and_only_within_the_window():
    graph = graph_of("a m 100 0, m b 95 2, c m 300 10, m d 50 30, m e 7 -5")
    row = burst_statistics(timeline_of(graph, 25), [3, 25]).set_axis(graph.ids).loc["m"]
    assert row[["passed_on_0", "passed_on_1"]].tolist() == pytest.approx([95 / 400, 145 / 400])
    assert row[["forwarded_amount", "forwarding_delay"]].tolist() == [95, 2]
    assert row["forwarding_gap"] == pytest.approx(np.log(100 / 95))


@pytest.mark.parametrize(
    ("ledger", "cycles"),
    [
        ("a b 1 1, b c 1 2, c a 1 3", ["ab bc ca"]),
        ("a b 1 3, b c 1 2, c a 1 1", []),
        ("a b 1 1, b c 1 2, c a 1 30", []),
        ("a b 1 1, b a 1 2", []),
    ],
)
def test_a_cycle_counts_only_if_its_transfers_follow_each_other(ledger, cycles):
    assert named(graph_of(ledger), temporal_cycles, 5) == cycles


@pytest.mark.parametrize("seed", range(4))
def test_every_cycle_that_is_found_is_simple_and_in_order(seed):
    graph = random_graph(seed, 25)
    timeline = timeline_of(graph, 20)
    groups = temporal_cycles(payments_of(timeline, 20))
    assert len(groups.group)
    for _, rows in graph.edges.iloc[timeline.rows[groups.transfer]].groupby(groups.group):
        assert len(nx.find_cycle(nx.from_pandas_edgelist(rows, create_using=nx.DiGraph))) == len(
            rows
        )
        assert (-rows["time"].diff().dropna()).between(0, 20).all()


def test_scatter_gather_needs_two_go_betweens_that_receive_before_they_send():
    ledger = "s a 1 1, s b 1 2, s c 1 4, a t 1 3, b t 1 4, c t 1 3"
    assert named(graph_of(ledger), partial(scatter_gathers, window=5), 5) == ["at bt sa sb"]


def test_a_busy_account_joins_no_chain():
    shopping = ", ".join(f"p{day} shop 5 {day}" for day in range(200))
    graph = graph_of(f"a b 9 50, b c 9 51, c d 9 52, {shopping}")
    timeline = timeline_of(graph, 10)
    chains = chains_at(links_in_time(timeline, 10, 0.1, 200), 203, [0.05])[0]
    assert sorted(np.bincount(chains))[-2:] == [1, 3]


def test_the_typical_gap_is_the_median_nodes():
    assert typical_gap(graph_of("a b 1 0, a b 1 10, a c 1 20, c d 1 22")) == 10
