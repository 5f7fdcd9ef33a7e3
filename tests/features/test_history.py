"""A transfer's past, against brute force and cases worked by hand."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphshape as gs
from graphshape.features import FAMILIES, FeatureStore
from graphshape.features.history import Scales

SCALES = Scales([1.0, 8.0, 40.0], False, 1.0, 1.0)


def history(rows):
    table = pd.DataFrame(rows, columns=["source", "target", "amount", "time"])
    store = FeatureStore(gs.read_transfers(table))
    return FAMILIES["history"].transform(store, SCALES, slice(None)).astype(float)


def random_rows(seed, count=300, accounts=25):
    random = np.random.default_rng(seed)
    ends, amounts = random.integers(accounts, size=(2, count)), random.integers(1, 99, count)
    return pd.DataFrame(
        {
            "source": ends[0],
            "target": ends[1],
            "amount": amounts,
            "time": random.integers(60, size=count),
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_fading_sums_are_those_of_strictly_earlier_rows(seed):
    columns = history(rows := random_rows(seed))
    for row in rows[::5].itertuples():
        past, found = rows[rows["time"] < row.time], columns.iloc[row.Index]
        pair = past[(past["source"] == row.source) & (past["target"] == row.target)]
        past = past[past["source"] != past["target"]]
        sent, received = past[past["source"] == row.source], past[past["target"] == row.target]
        firsts = received.groupby("source")["time"].min()
        expected = {
            "pair_transfers": len(pair),
            "pair_wait": row.time - pair["time"].max(),
            "sender_out_partners": sent["target"].nunique(),
            "sender_out_wait": row.time - sent["time"].max(),
            "sender_out_transfers_2": np.exp((sent["time"] - row.time) / 40).sum(),
            "sender_out_money_1": sent["amount"]
            @ np.exp((sent["time"] - row.time) / 8)
            / row.amount,
            "receiver_in_new_1": np.exp((firsts - row.time) / 8).sum(),
        }
        assert found[list(expected)].to_dict() == pytest.approx(expected, 2e-3, 1e-4, nan_ok=True)


def test_later_rows_and_the_order_of_rows_change_nothing():
    rows = random_rows(7, 2000, 60)
    early = rows[rows["time"] <= 30].sample(frac=1, random_state=0)
    np.testing.assert_array_equal(history(early), history(rows).loc[early.index])


def test_a_cycle_counts_only_in_order_of_time():
    steps = [("a", "b", 100, 1), ("b", "c", 98, 2), ("c", "d", 96, 3), ("d", "a", 94, 4)]
    last = history(steps).iloc[-1]
    assert last[["cycle", "chain", "alike_chain"]].tolist() == [4, 3, 3]
    assert last["forwarding_gap"] == pytest.approx(np.log(96 / 94), rel=1e-3)
    assert history([("a", "b", 100, 2.5), *steps[1:]])["cycle"].max() == 0
    assert history([*steps[:3], ("d", "a", 94, 3)])["cycle"].max() == 0  # equal times


def test_scatter_gather_and_bipartite():
    scatter = [("s", middle, 5, 1) for middle in "xyz"]
    gather = [(middle, "t", 5, 2 + k) for k, middle in enumerate("xyz")]
    assert history(scatter + gather)["scatter_gather"].tolist()[3:] == [0, 1, 2]
    layers = [(a, b, 5, k) for k, (a, b) in enumerate((a, b) for a in "abc" for b in "xyz")]
    assert history(layers)["bipartite"].tolist() == [0, 0, 0, 0, 1, 2, 0, 2, 4]


def test_clusters_are_the_components_and_their_loops_the_first_betti_number():
    rows = random_rows(1, 60, 50).query("source != target").drop_duplicates(["source", "target"])
    rows = rows.assign(time=np.arange(len(rows)) / 10).reset_index(drop=True)  # within one window
    columns, network = history(rows), nx.MultiGraph()
    for row in rows.itertuples():
        network.add_nodes_from([row.source, row.target])
        part = network.subgraph(nx.node_connected_component(network, row.source))
        loops = (len(part.edges) - len(part) + 2) * (row.target in part)
        assert columns.loc[row.Index, ["sender_cluster_2", "loops_2"]].tolist() == [
            len(part.edges),
            loops,
        ]
        network.add_edge(row.source, row.target)
    assert columns["loops_2"].max() > 1
