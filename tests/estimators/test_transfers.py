"""Labelling transfers from their past."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import graphshape as gs


def ledger(seed=0, count=2400):
    """Some accounts always cheat, and so do most rows by cheque. Many times are equal."""
    random = np.random.default_rng(seed)
    source, target = random.integers(150, size=(2, count))
    how = random.choice(["card", "wire", "cheque"], count, p=[0.6, 0.36, 0.04])
    return pd.DataFrame(
        {
            "sender": [f"a{number}" for number in source],
            "receiver": [f"a{number}" for number in target + np.arange(count) // 40],
            "amount": random.lognormal(4, 1, count).round(2),
            "time": np.sort(random.integers(200, size=count)),
            "how": how,
            "verdict": np.where((source % 15 == 0) | (how == "cheque"), "fraud", "fine"),
        }
    )


TRUTH = ledger()
IS_NEW = TRUTH["time"] > 140
LEDGER = TRUTH.assign(verdict=TRUTH["verdict"].mask(IS_NEW))


@pytest.fixture(scope="module", autouse=True)
def few_trees():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("graphshape.learners.trees.MOST_TREES", 40)
        yield


def fit(table, **settings):
    return gs.TransferClassifier(folds=3, random_state=0, **settings).fit(table, "verdict")


@pytest.fixture(scope="module")
def model():
    return fit(LEDGER)


def quality(model):
    return average_precision_score(
        TRUTH["verdict"][IS_NEW] == "fraud", model.probabilities_[IS_NEW, 1]
    )


def test_it_learns_from_earlier_labels_and_own_columns(model):
    assert quality(model) > 0.97
    assert model.members_["weight"].idxmax() == "trees with earlier labels"
    assert quality(fit(LEDGER, learners=[LogisticRegression()])) < 0.8


def test_appending_later_rows_changes_no_score_even_of_a_new_fit(model):
    is_early = (LEDGER["time"] <= 160).to_numpy()
    np.testing.assert_array_equal(
        fit(LEDGER[is_early]).probabilities_, model.probabilities_[is_early]
    )
    with_labels = model.predict_proba(
        TRUTH.assign(verdict=TRUTH["verdict"].mask(is_early & IS_NEW))
    )
    np.testing.assert_allclose(with_labels[is_early], model.probabilities_[is_early], atol=1e-12)


def test_the_order_of_rows_changes_no_score(model):
    shuffled = LEDGER.sample(frac=1, random_state=0)
    np.testing.assert_array_equal(
        fit(shuffled).probabilities_, model.probabilities_[shuffled.index]
    )


def test_no_label_reaches_its_own_row_or_one_of_equal_time(model):
    changed = TRUTH.assign(verdict=TRUTH["verdict"].mask(TRUTH["time"] == 150, "fraud"))
    gaps = np.abs(model.predict_proba(changed) - model.predict_proba(TRUTH)).max(axis=1)
    assert gaps[TRUTH["time"] <= 150].max() == 0 < gaps[TRUTH["time"] > 150].max()


def test_batches_get_the_scores_of_the_whole_ledger(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = gs.load(tmp_path / "model")
    with pytest.raises(gs.InputError, match="follow"):
        loaded.update(TRUTH[:1])
    loaded.follow(TRUTH[:500])
    cuts = [500, 501, 502, 503, 520, 900, 901, 1700, len(TRUTH)]  # most fall within one time
    batches = [TRUTH[a:b][::-1] for a, b in pairwise(cuts)]
    scores = [loaded.update(batch)[::-1] for batch in batches[:4]]
    with pytest.raises(gs.InputError, match="older than the latest"):
        loaded.update(TRUTH[400:600])
    scores += [loaded.update(batch)[::-1] for batch in batches[4:]]
    np.testing.assert_allclose(np.vstack(scores), model.predict_proba(TRUTH)[500:], atol=1e-12)


def test_a_fit_is_the_past_that_updates_go_on_from_with_accounts_attributes(model):
    accounts = pd.DataFrame({"id": [f"a{k}" for k in range(150)], "risk": np.arange(150) % 15})
    whole, past = (
        gs.read_transfers(t, "verdict", nodes=accounts) for t in (LEDGER, LEDGER[~IS_NEW])
    )
    fitted = gs.TransferClassifier(learners=["trees"], folds=2, random_state=0).fit(past)
    scores = fitted.update(LEDGER[IS_NEW].drop(columns="verdict"))
    np.testing.assert_allclose(scores, fitted.predict_proba(whole)[IS_NEW], atol=1e-12)
    assert average_precision_score(TRUTH["verdict"][IS_NEW] == "fraud", scores[:, 1]) > 0.97


def test_without_times_the_whole_graph_counts_and_random_labels_stay_unlearned(caplog):
    with caplog.at_level("INFO", "graphshape"):
        untimed = fit(LEDGER.drop(columns="time"))
    assert "whole graph" in caplog.text and quality(untimed) > 0.95
    with pytest.raises(gs.InputError, match="without times"):
        untimed.update(LEDGER[:3])
    noise = LEDGER.drop(columns="time").assign(
        verdict=np.random.default_rng(0).random(len(LEDGER)) < 0.5
    )
    assert np.mean(fit(noise).out_of_fold_.argmax(axis=1) == noise["verdict"]) < 0.55


def test_thinning_the_commonest_class_keeps_its_share_in_probabilities_and_estimates(monkeypatch):
    monkeypatch.setattr("graphshape.estimators.transfers.MOST_ORDINARY", 400)
    is_case = np.random.default_rng(0).random(len(LEDGER)) < 0.1
    thinned = fit(LEDGER.assign(verdict=is_case), learners=["forest"])
    assert len(thinned.labels_) == len(LEDGER) > 3 * len(thinned.held_out_)
    for share in thinned.probabilities_[:, 1].mean(), is_case[thinned.held_out_].mean():
        assert share == pytest.approx(0.1, abs=0.05)  # it is a third among those fitted on


def test_positives_only():
    reported = fit(LEDGER.assign(verdict=LEDGER["verdict"].where(LEDGER["verdict"] == "fraud")))
    assert reported.positive_class_ == "fraud"
    scores = reported.probabilities_[IS_NEW, 0]
    assert average_precision_score(TRUTH["verdict"][IS_NEW] == "fraud", scores) > 0.9


def test_reasons_and_evidence_are_of_the_past(model):
    row = TRUTH.index[IS_NEW & (TRUTH["how"] == "cheque")][0]
    explanation = model.explain(LEDGER, row + 1)
    assert explanation.label == "fraud" and "'how' is cheque" in explanation.reasons["reason"][0]
    times = explanation.transfers["time"]
    assert times[0] == TRUTH["time"][row] > times[1:].max()


def test_undated_rows_are_refused():
    with pytest.raises(gs.InputError, match="1 transfers have no time"):
        fit(LEDGER.assign(time=LEDGER["time"].mask(LEDGER.index == 5)))
