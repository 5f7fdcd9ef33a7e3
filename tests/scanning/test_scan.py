"""Rings are planted by hand, in a background that is not that of our generator."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import graphshape as gs
from graphshape.structure import cut, ring_model
from graphshape.structure.pairs import pairs_of

COLUMNS = ["source", "target", "amount", "time"]
SHOP, EMPLOYER = 1000, 1001
CYCLE, FAN = [1, 2, 3, 4, 5, 6], [6, *range(20, 32)]  # they share an account


def background(seed=0):
    """Random payments, a shop that everyone uses, and wages that all go out on one day."""
    random = np.random.default_rng(seed)
    ends = random.integers(1000, size=(2, 5000))
    ends[1, :2000] = SHOP
    amounts = random.lognormal(4, 1, 5000).round(2)
    table = pd.DataFrame(
        dict(zip(COLUMNS, (*ends, amounts, random.uniform(0, 90, 5000)), strict=True))
    )
    wages = [(EMPLOYER, k, 2000.0 + k, day) for k in range(100, 180) for day in (25.0, 55.0, 85.0)]
    return pd.concat([table, pd.DataFrame(wages, columns=COLUMNS)], ignore_index=True)


def ledger():
    steps = enumerate(pairwise([*CYCLE, CYCLE[0]]))
    cycle = [(a, b, 900 * 0.98**k, 10 + k / 4) for k, (a, b) in steps]
    fan = [(a, FAN[0], 40.0 + 3 * k, 60 + k / 10) for k, a in enumerate(FAN[1:])]  # usual amounts
    return pd.concat([background(), pd.DataFrame(cycle + fan, columns=COLUMNS)], ignore_index=True)


def alarms(table, **options):
    result = gs.scan(gs.Graph.from_edges(table, **options))
    members = result.members.groupby("graph")["id"].agg(sorted)
    return {ring.typology: members[ring.graph] for ring in result.alarms.itertuples()}


@pytest.fixture(scope="module")
def result():
    return gs.scan(gs.Graph.from_edges(ledger()))


def test_rings_that_share_an_account_stay_apart_and_hubs_join_nothing():
    assert alarms(ledger()) == {"cycle": CYCLE, "fan-in": FAN}


def test_the_tables_describe_the_planted_cycle(result):
    ring = result.rings[result.rings["typology"] == "cycle"].iloc[0]
    assert ring[["accounts", "transfers", "start", "end"]].tolist() == [6, 6, 10, 11.25]
    assert ring["amount"] == pytest.approx(900 * (1 - 0.98**6) / 0.02)
    roles = result.members[result.members["graph"] == ring["graph"]]["role"]
    assert set(roles) == {"intermediary"}
    assert set(result.accounts["id"].head(18)) == {*CYCLE, *FAN}
    assert len(result.accounts) == 1002 and len(result.rings) == 200
    reasons = result.accounts.set_index("id")["reasons"]
    assert f"intermediary in ring {ring['graph']} (cycle, 6 accounts)" in reasons[1]
    assert "higher than" in reasons[SHOP]


def test_cut_by_flows_gives_the_same_groups_and_no_transfer_twice(result):
    graph = gs.Graph.from_edges(ledger())
    edges = (found := cut(graph, "flows", n_jobs=1)).graphs.edges
    pd.testing.assert_frame_equal(edges, result.groups.edges)
    assert not edges.duplicated(["source", "target", "time"]).any()
    assert len(edges) + found.transfers_between == len(graph.transfers)


def test_units_and_the_order_of_rows_change_nothing(result):
    table = ledger().sample(frac=1, random_state=0)
    table = table.assign(amount=table["amount"] * 1e18, time=table["time"] * 86_400 + 1.7e9)
    other = gs.scan(gs.Graph.from_edges(table))
    pd.testing.assert_frame_equal(other.members[["graph", "id"]], result.members[["graph", "id"]])
    assert other.rings["start"].dt.year.isin([2023, 2024]).all()


def test_ledgers_without_rings_raise_no_more_alarms_than_the_score_says():
    scores = [gs.scan(gs.Graph.from_edges(background(seed))).rings["score"] for seed in range(4)]
    assert sum((each > 0).sum() for each in scores) <= 4
    assert sum((each > -1).sum() for each in scores) <= 40


def test_the_invoices_of_a_small_trade_do_not_come_before_the_rings():
    for seed in range(3):
        generated = gs.datasets.bank_ledger(1000, seed=seed)
        accounts = gs.scan(gs.Graph.from_edges(generated.transfers)).accounts
        assert (generated.truth[accounts["id"].head(30)] == "sar").mean() > 0.85


def test_a_ring_is_found_on_standing_relationships_too():
    usual = [(a, b, 20.0, day) for a, b in pairwise(CYCLE) for day in (2.0, 40.0, 80.0)]
    assert alarms(pd.concat([ledger(), pd.DataFrame(usual, columns=COLUMNS)]))["cycle"] == CYCLE


@pytest.mark.parametrize("size", [15, 40, 400])
def test_a_fan_to_new_accounts_is_one_ring(size):
    fan = [(7, 2000 + k, 950.0 - k / 10, 30 + 2 * k / size) for k in range(size)]
    found = alarms(pd.concat([background(), pd.DataFrame(fan, columns=COLUMNS)]))
    assert len(found) == 1 and len(found["fan-out"]) > 0.95 * size


def test_without_times_amounts_still_show_the_cycle(caplog):
    table = ledger()
    table.loc[table["time"].between(10, 11.25) & (table["amount"] > 800), "amount"] *= 50
    with caplog.at_level("INFO", "graphshape"):
        assert alarms(table.drop(columns="time"))["cycle"] == CYCLE
    assert "no times" in caplog.text


def test_undated_and_undirected_transfers():
    table = ledger()
    table.loc[:4999:7, "time"] = np.nan
    assert alarms(table)["cycle"] == CYCLE
    assert set(alarms(table, directed=False)) == {"undirected"}


@pytest.mark.parametrize(
    "adjacency", [np.zeros((2, 2)), np.eye(3), np.eye(2, k=1), np.ones((3, 3))]
)
def test_tiny_graphs_raise_no_alarm(adjacency):
    result = gs.scan(gs.Graph(adjacency))
    assert result.alarms.empty and np.isfinite(result.accounts["score"]).sum() == len(adjacency)


def test_an_account_unlike_its_partners_stands_out():
    table = pd.DataFrame({"source": range(400), "target": [(k + 1) % 400 for k in range(400)]})
    place = np.sin(np.arange(400) * np.pi / 200)
    place[100] = place[300]  # a usual value, in the wrong place
    result = gs.scan(gs.Graph.from_edges(table, pd.DataFrame({"id": range(400), "place": place})))
    assert result.alarms.empty  # without times, a long path is no chain
    assert "unlike its partners" in result.accounts.head(5).set_index("id")["reasons"][100]


def test_the_likelihood_of_alike_amounts_is_that_of_a_joint_normal():
    model = ring_model.learned_model(pairs_of(gs.Graph.from_edges(ledger())), [], np.empty(0))
    scores = np.array([1.9, 2.1, 2.2, 1.8, 2.0])
    # Alike amounts make all the difference between these two groups.
    alike, ordinary = (
        ring_model.Totals(5, 6, -30.0, 0.0, 5.0, total, squares, -99.0, 0.2, 0.3)
        for total, squares in ((scores.sum(), scores @ scores), (0.0, 50.0))
    )
    gain = ring_model.score_of.py_func(alike, model) - ring_model.score_of.py_func(ordinary, model)
    joint = stats.multivariate_normal(np.full(5, 0.5), 1.3**2 + 0.2**2 * np.eye(5))
    ratio = joint.logpdf(scores) - stats.norm.logpdf(scores).sum()
    assert gain == pytest.approx(ratio + np.log(0.5 / 3) - np.log(0.2))
