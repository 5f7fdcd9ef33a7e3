"""Labels as a bank has them: whole rings or parts of them, in groups, in time and with weights."""

import numpy as np
import pandas as pd
import pytest

from graphshape import Graph, GraphClassifier, GraphSet, InputError, NodeClassifier
from graphshape.datasets import bank_ledger
from graphshape.ensemble.planning import holdout_groups
from graphshape.evaluate import evaluate, make_splits
from graphshape.features import FeatureStore
from graphshape.features.flows import Flows
from graphshape.graph.ids import locate_labels

LEDGER, SMALL = bank_ledger(2500, 60, 0.12), bank_ledger(300, 60, 0.2)
STORE = FeatureStore(Graph.from_edges(LEDGER.transfers))
QUICK = {"learners": ["logistic regression"], "features": ["flows", "timing"], "random_state": 0}


@pytest.mark.parametrize("whole_rings", [True, False])
def test_rings_are_held_out_whole_only_where_they_were_labelled_whole(whole_rings):
    labels = LEDGER.reported(whole_rings=whole_rings).reindex(STORE.task.ids)
    assert holdout_groups(STORE, locate_labels(labels, STORE.task.ids))[1] == whole_rings


def test_a_given_prevalence_sets_the_mean_probability():
    labels = LEDGER.reported().reindex(STORE.task.ids)
    for share in 0.03, 0.1:
        model = NodeClassifier(prevalence={"sar": share}, **QUICK).fit(STORE, labels)
        assert model.probabilities_[labels.isna(), 1].mean() == pytest.approx(share, rel=0.3)


def test_class_weights_multiply_the_odds():
    graph, labels = Graph.from_edges(SMALL.transfers, SMALL.accounts), SMALL.truth[::2]
    plain, weighted = (
        NodeClassifier(class_weight=weights, **QUICK).fit(graph, labels).predict_proba(graph)
        for weights in (None, {"sar": 4})
    )
    assert weighted[:, 1] / weighted[:, 0] == pytest.approx(4 * plain[:, 1] / plain[:, 0])


def test_sample_weights_count_and_a_weight_of_zero_drops_the_label():
    graph, labels = Graph.from_edges(SMALL.transfers, SMALL.accounts), SMALL.truth[::2]

    def fitted(labels, weights=None):
        model = NodeClassifier(prevalence="labels", **QUICK)
        return model.fit(graph, labels, sample_weight=weights).probabilities_[:, 1]

    assert (fitted(labels, dict.fromkeys(labels.index[:30], 0)) == fitted(labels[30:])).all()
    assert fitted(labels, 1 + 4 * (labels == "sar")).mean() > fitted(labels).mean() + 0.05
    with pytest.raises(InputError, match="0 or more"):
        fitted(labels, -np.ones(graph.n_nodes))


def test_graphs_that_share_transfers_stay_in_one_fold():
    random, parts = np.random.default_rng(0), []
    for ring in range(40):
        edges = pd.DataFrame({"from": np.arange(5), "to": np.roll(np.arange(5), 1)}) + 5 * ring
        edges["amount"] = random.lognormal(5, 1, 5)
        parts += [edges.assign(case=4 * ring + copy) for copy in range(4)]
    graphs, labels = (
        GraphSet.from_edges(pd.concat(parts), "case"),
        pd.Series(np.arange(160) // 4 % 2),
    )
    model = GraphClassifier(learners=["trees"], random_state=0).fit(graphs, labels)
    assert np.mean(model.out_of_fold_.argmax(axis=1) == labels) < 0.7
    for split in make_splits(labels, data=graphs) + make_splits(
        labels, test_share=0.3, data=graphs
    ):
        assert not set(split.test // 4) & set(split.train.append(split.validation) // 4)


def test_no_later_transfer_moves_a_back_test():
    labels, random = SMALL.truth[::2], np.random.default_rng(0)
    days = pd.to_timedelta(random.uniform(20, 60, len(labels)), "D")
    times = pd.Series(pd.Timestamp("2026-01-01") + days, labels.index)
    soon_after = times[labels == "sar"] + pd.Timedelta(minutes=1)
    tells = pd.DataFrame({"timestamp": soon_after.array, "sender": soon_after.index})
    tells = tells.assign(receiver="the police", amount=1e6, currency="EUR", memo="seized")
    results = [
        evaluate(
            Graph.from_edges(transfers, SMALL.accounts),
            labels,
            make_splits(labels, 2, times=times),
            model=NodeClassifier(learners=["trees"], folds=2),
        ).tables
        for transfers in (SMALL.transfers, pd.concat([SMALL.transfers, tells], ignore_index=True))
    ]
    assert results[0]["test_predictions"].equals(results[1]["test_predictions"])
    assert results[0]["periods"].equals(results[1]["periods"])
    assert results[0]["periods"].drop_duplicates("split")["rows"].tolist() == [50, 50]


def test_counts_are_rates_so_that_a_shorter_window_looks_alike():
    state, month = Flows().fit(STORE), FeatureStore(STORE.task.graph.as_of(window="30d"))
    whole, half = (
        Flows().transform(s, state, slice(None))["in_amount"].mean() for s in (STORE, month)
    )
    assert half == pytest.approx(whole, rel=0.15)


def test_the_labels_of_rings_that_are_over_change_no_later_prediction():
    graph, rings = Graph.from_edges(LEDGER.transfers, LEDGER.accounts), LEDGER.rings
    early, late = graph.as_of("2026-01-30"), graph.as_of(window="29d")
    labels = graph.ids.to_series().isin(rings["account"][rings["start"] < "2026-01-28"])
    learners = ["logistic regression", "label spreading"]
    model = NodeClassifier(**QUICK | {"learners": learners}).fit(early, labels)
    assert model.members_.loc["label spreading", "weight"] > 0.05
    assert (model.predict_proba(late, same_ids=True) == model.predict_proba(late)).all()
