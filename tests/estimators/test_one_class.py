"""Labels of one class."""

import numpy as np
import pandas as pd
import pytest

import graphshape as gs
from graphshape.datasets import payment_network
from graphshape.ensemble.precision import recall_at

NETWORK = payment_network(400, seed=1)
GRAPH, IS_SHOP = gs.Graph.from_edges(NETWORK.payments), NETWORK.roles == "merchant"
KNOWN = IS_SHOP.index[IS_SHOP][::2]
QUICK = {"learners": ["trees with nearby labels", "forest"], "folds": 3, "random_state": 0}


def test_recall_by_hand():
    table = recall_at(np.array([9.5, 7, 3.5, 0]), np.arange(10.0), [1, 3, 7], 4)
    assert table["expected_recall"].tolist() == [0.25, 0.375, 0.75]  # a tie counts half
    assert (table["recall_low"] < 0.4).all() and (table["recall_high"] > 0.6).all()


@pytest.mark.parametrize(("positive", "other"), [("shop", "unlabelled"), (1, 0), (True, False)])
def test_the_hidden_cases_come_first_also_after_saving(positive, other, tmp_path):
    model = gs.NodeClassifier(**QUICK).fit(GRAPH, pd.Series(positive, KNOWN))
    assert model.positive_class_ == positive and set(model.classes_) == {positive, other}
    model.save(tmp_path / "model")
    loaded = gs.load(tmp_path / "model")
    scores = pd.DataFrame(loaded.predict_proba(GRAPH), GRAPH.ids, loaded.classes_).drop(KNOWN)
    assert scores.to_numpy() == pytest.approx(
        model.probabilities_[~GRAPH.ids.isin(KNOWN)], abs=1e-5
    )
    hidden = IS_SHOP.sum() - len(KNOWN)
    assert (
        IS_SHOP[scores.loc[:, scores.columns == positive].squeeze().nlargest(hidden).index].mean()
        > 0.8
    )
    assert loaded.precision(scores.to_numpy(), positive) is None
    assert loaded.recall(scores.to_numpy(), [2 * hidden])["expected_recall"][0] > 0.7


def test_random_labels_promise_no_more_than_chance():
    known = GRAPH.ids[np.random.default_rng(0).permutation(GRAPH.n_nodes)[:60]]
    model = gs.NodeClassifier(**QUICK).fit(GRAPH, pd.Series("case", known))
    others = model.probabilities_[~GRAPH.ids.isin(known)]
    assert model.recall(others, [len(others) // 5])["recall_low"][0] < 0.2
