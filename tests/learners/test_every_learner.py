import copy
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from samples import sample, with_tasks

from graphshape.features import FeatureStore
from graphshape.features.registry import families_for
from graphshape.learners import LEARNERS, TrainingSet
from graphshape.learners.attribution import Attribution
from graphshape.persist.encoding import decode, encode

every_learner = pytest.mark.parametrize(("key", "task"), with_tasks(LEARNERS))


@cache
def fitted(key, task):
    """Return the learner, fitted on the first half of the rows, with its store and training set."""
    store, labels = FeatureStore(sample(task)[0]), pd.Series(sample(task)[1])
    half, learner = len(labels) // 2, copy.copy(LEARNERS[key])
    training = TrainingSet(
        labels[6:half],
        labels[:6],
        len(labels),
        2,
        labelled=np.arange(half),
        families=families_for(task),
        teachers=[fitted(teacher, task)[0] for teacher in learner.teachers],
    )
    assert learner.key == key and learner.applies(store, training)
    learner.prepare(store, training)
    return learner.fit(store, training), store, training


@every_learner
def test_it_learns_and_predicts_any_rows_in_any_order(key, task):
    learner, store, training = fitted(key, task)
    rows, truth = np.arange(training.n_rows), sample(task)[1]
    probabilities = learner.predict_proba(store, rows, training.known)
    assert np.allclose(probabilities.sum(axis=1), 1) and probabilities.min() >= 0
    accuracy = np.mean((probabilities.argmax(axis=1) == truth)[len(rows) // 2 :])
    assert accuracy > (0.4 if key == "class shares" else 0.85)
    some = np.array([30, 3, 17])
    assert np.allclose(
        learner.predict_proba(store, some, training.known), probabilities[some], atol=1e-5
    )


@every_learner
def test_only_declared_readers_use_labels_and_none_a_rows_own(key, task):
    learner, store, training = fitted(key, task)
    rows, changed = np.arange(training.n_rows), training.known
    changed[10] = 1 - changed[10]
    before, after = (
        learner.predict_proba(store, rows, known) for known in (training.known, changed)
    )
    assert np.array_equal(before[10], after[10])
    assert learner.reads_labels or np.array_equal(before, after)


@every_learner
def test_the_state_is_plain_and_enough_on_new_data(key, task):
    (learner, _, training), arrays = fitted(key, task), {}
    text = json.dumps(encode(learner.state(), arrays))
    loaded, other = LEARNERS[key].from_state(decode(json.loads(text), arrays)), sample(task, 1)[0]
    rows = np.arange(training.n_rows)
    predictions = (
        each.predict_proba(FeatureStore(other), rows, training.known) for each in (learner, loaded)
    )
    assert np.array_equal(*predictions)


@every_learner
def test_attributions_speak_for_the_true_class(key, task):
    learner, store, training = fitted(key, task)
    truth = sample(task)[1]
    cases = [Attribution(row, 2.0 * np.eye(2)[truth[row]] - 1, True) for row in range(20, 40)]
    learner.attribute(store, training.known, cases, 1.0)
    total = sum(sum(case.columns.values()) for case in cases)
    assert total == 0 if key == "class shares" else total > 1
