from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graphshape import TRIGNN, Graph, InputError
from graphshape.datasets import payment_network

NETWORK = payment_network(1000)
GRAPH = Graph.from_edges(NETWORK.payments, NETWORK.accounts)


def fitted(labels):
    return TRIGNN(epochs=5, folds=1, add=None, drop=None, alpha=0).fit(GRAPH, labels)


def scaled(factor):
    return Graph(
        replace(GRAPH.transfers, amount=GRAPH.transfers.amount * factor), GRAPH.features, GRAPH.ids
    )


@pytest.fixture(scope="module")
def model():
    return fitted(NETWORK.roles[::3])


def test_rows_are_familiar_when_labels_are_a_fair_sample(model):
    assert model.unfamiliar(GRAPH).mean() < 0.03
    assert not model.unfamiliar(GRAPH)[::3].any()


def test_rows_are_unfamiliar_when_only_the_busiest_were_labelled():
    is_busy = NETWORK.roles.isin(["merchant", "employer"]).to_numpy()
    assert fitted(NETWORK.roles[is_busy]).unfamiliar(GRAPH)[~is_busy].mean() > 0.6


@pytest.mark.parametrize("factor", [1e18, 1 / 1500])
def test_another_unit_is_refused_unless_allowed(model, factor):
    with pytest.raises(InputError, match=r"another unit.*--allow-drift"):
        model.predict(scaled(factor))
    assert len(model.predict(scaled(factor), allow_drift=True)) == 1000


def test_drift_names_the_columns_that_moved_and_no_others(model):
    april = payment_network(1000, seed=1)
    accounts = april.accounts.assign(months_open=april.accounts["months_open"] + 100, region="moon")
    drift = model.drift(Graph.from_edges(april.payments, accounts)).set_index("column")
    assert {name.split()[0] for name in drift.index} == {"'months_open'", "'region"}
    assert drift.loc["'months_open'", "median_now"] == accounts["months_open"].median()
    tenfold = model.drift(scaled(10))
    assert tenfold["column"].str.contains("amount").all()
    assert np.allclose(tenfold["median_now"], 10 * tenfold["median_before"])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (Graph(GRAPH.transfers, GRAPH.features[["region"]], GRAPH.ids), "missing: 'months_open'"),
        (Graph(GRAPH.transfers, GRAPH.features, GRAPH.ids, directed=False), "directed edges"),
        (Graph.from_edges(NETWORK.payments.iloc[:, :2], NETWORK.accounts), "have none"),
    ],
)
def test_data_that_lacks_what_the_model_read_is_refused(model, graph, message):
    with pytest.raises(InputError, match=message):
        model.predict(graph)


def test_columns_match_by_name(model):
    shuffled = pd.concat(
        [GRAPH.features.iloc[:, ::-1], pd.Series(1, GRAPH.ids, name="new")], axis=1
    )
    found = model.predict_proba(Graph(GRAPH.transfers, shuffled, GRAPH.ids))
    assert np.allclose(found, model.probabilities_, atol=1e-6)
