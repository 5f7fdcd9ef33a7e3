"""Users' own learners, families of columns and models."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from samples import sample
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import graphshape as gs
from graphshape import features
from graphshape.evaluate import evaluate, make_splits

GRAPH, CLASSES = sample("nodes")[0].data, pd.Series(sample("nodes")[1])
BLENDS = {"nodes": gs.NodeClassifier, "graphs": gs.GraphClassifier}


def blend(task="nodes", **settings):
    return BLENDS[task](folds=2, random_state=0, **settings)


class Thirds(features.FeatureFamily):
    key = "thirds"

    def fit(self, store):
        return {"modulus": 3}

    def transform(self, store, state, rows):
        remainders = np.arange(store.task.graph.n_nodes)[rows] % state["modulus"]
        return pd.DataFrame({"rest": remainders})

    def describe(self, name, state):
        return features.Meaning("what is left over", "thirds")


@pytest.mark.parametrize("task", BLENDS)
def test_scikit_learn_classifiers_join_the_blend_and_give_reasons(task):
    data, labels = sample(task)[0].data, pd.Series(sample(task)[1]).map({0: "a", 1: "b"})
    pipeline = make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression())
    learners = ["trees", pipeline, ("margin", LinearSVC()), LGBMClassifier(verbose=-1)]
    model = blend(task, learners=learners).fit(data, dict(labels[:30]))
    assert model.members_.index.tolist() == [
        "trees",
        "LogisticRegression",
        "margin",
        "LGBMClassifier",
    ]
    assert model.members_["accuracy"].iloc[1:3].min() > 0.8
    assert not hasattr(pipeline[-1], "coef_")
    alone = blend(task, learners=[pipeline]).fit(data, dict(labels[:30]))
    assert np.mean(alone.predict(sample(task, 1)[0].data) == labels) > 0.85
    assert alone.explain(data, 35).reasons["effect"].iloc[0] > 0


def test_a_seed_reaches_a_users_classifier():
    model = blend(learners=[make_pipeline(RandomForestClassifier(3))])
    assert np.array_equal(*(model.fit(GRAPH, CLASSES[:30]).probabilities_ for _ in range(2)))


def test_a_family_is_learnt_from_explained_and_saved_once_it_is_registered(tmp_path, monkeypatch):
    labels = pd.Series(np.arange(90) % 3 == 0)
    model = blend(learners=["trees"], features=["flows", Thirds()]).fit(GRAPH, labels[:60])
    assert model.score(GRAPH, labels[60:]) > 0.9
    assert (
        model.explain(GRAPH, 63).reasons["reason"][0].startswith("what is left over, in thirds: 0")
    )
    with pytest.raises(gs.InputError, match=r"'thirds'.*FAMILIES"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    with monkeypatch.context() as patch:
        patch.setitem(features.FAMILIES, "thirds", Thirds())
        model.save(tmp_path / "model")
        assert np.allclose(gs.load(tmp_path).predict_proba(GRAPH), model.probabilities_)
        patch.setattr(Thirds, "version", 2)
        with pytest.raises(gs.InputError, match="version 1 of the family"):
            gs.load(tmp_path)
    with pytest.raises(gs.InputError, match=r"'thirds'.*FAMILIES"):
        gs.load(tmp_path)


def test_a_part_that_needs_pickle_is_named_on_saving(tmp_path):
    model = blend(learners=["trees", LogisticRegression()]).fit(GRAPH, CLASSES[:30])
    with pytest.raises(gs.InputError, match="'LogisticRegression' cannot be saved without pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_network_joins_with_its_settings_and_is_saved_with_them(tmp_path):
    model = blend(learners=["label spreading", gs.TRIGNN(hops=1, epochs=5)], features=["flows"])
    model.fit(GRAPH, CLASSES[:30]).save(tmp_path)
    loaded = gs.load(tmp_path)
    assert loaded.choices_[0]["hops"] == loaded.learners[1].hops == 1
    assert loaded.features == ["flows"]


class Short(Thirds):
    def transform(self, store, state, rows):
        return super().transform(store, state, rows)[1:]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learners": ["tree"]}, "among 'trees'"),
        ({"learners": ["SA-GCN"]}, "among 'trees'"),
        ({"learners": [gs.SAGCN()]}, "nothing to read"),
        ({"learners": [LinearRegression()]}, "classifiers, not"),
        ({"learners": [LinearSVC]}, "classifiers, not"),
        ({"learners": []}, "empty"),
        ({"learners": [LinearSVC(), LinearSVC(C=2)]}, "Two learners"),
        ({"learners": ["self-training"]}, "needs one of"),
        ({"learners": ["trees"], "features": []}, "nothing to read"),
        ({"features": ["totals"]}, "among 'attributes'"),
        ({"features": [Thirds]}, "instances"),
        ({"features": ["flows", "flows"]}, "Two families"),
        ({"features": [Short()]}, "with 90 rows"),
    ],
)
def test_bad_choices_are_refused(settings, message):
    with pytest.raises(gs.InputError, match=message):
        blend(**settings).fit(GRAPH, CLASSES)


class GCN(BaseEstimator):
    """It reads labels from the graph if there are any, and has the name of a baseline."""

    def fit(self, graph, labels):
        self.classes_ = np.unique(list(labels.values()))
        return self

    def predict_proba(self, graph):
        return np.eye(2)[np.zeros(graph.n_nodes, int) if graph.labels is None else graph.labels]


@pytest.mark.parametrize(
    ("model", "name", "least", "most"),
    [
        (GCN(), "GCN (yours)", 0.4, 0.6),
        (make_pipeline(FunctionTransformer(lambda x: x), LinearSVC()), "LinearSVC", 0.9, 1),
        (
            make_pipeline(features.NodeFeatures(), RandomForestClassifier(9)),
            "RandomForestClassifier",
            0.9,
            1,
        ),
        (gs.NodeClassifier(learners=["forest"]), "forest", 0.9, 1),
    ],
)
def test_evaluate_scores_any_model_under_its_own_name(model, name, least, most):
    labelled = gs.Graph(GRAPH.transfers, GRAPH.features, GRAPH.ids, labels=CLASSES)
    splits = make_splits(CLASSES, test_share=0.5, repeats=1)
    first = evaluate(labelled, splits=splits, model=model).tables["scores"].iloc[0]
    assert first["model"] == name and least <= first["accuracy"] <= most


def test_only_our_estimators_can_be_swept():
    with pytest.raises(gs.InputError, match="own estimators"):
        evaluate(GRAPH, CLASSES, model=GCN(), studies=["sweep"])


def test_grid_search_over_nodes():
    labels = CLASSES[:60].sample(frac=1, random_state=0).map({0: "a", 1: "b"})
    nodes, grid = gs.Nodes(GRAPH, labels.index), {"learners": [["class shares"], ["forest"]]}
    search = GridSearchCV(blend(), grid, cv=2, scoring="roc_auc", error_score="raise")
    assert search.fit(nodes, labels).best_params_ == {"learners": ["forest"]}
    assert search.predict(gs.Nodes(GRAPH, [71, 70])).tolist() == ["b", "a"]
    assert search.best_estimator_.score(nodes, labels.tolist()) > 0.9
    noise = np.random.default_rng(0).permutation(labels)
    guesses = cross_val_predict(gs.TRIGNN(epochs=50, folds=1, random_state=0), nodes, noise, cv=2)
    assert np.mean(guesses == noise) < 0.7
    with pytest.raises(gs.InputError, match="each of the 60 nodes"):
        blend().fit(nodes, labels[1:])


WITHOUT_NETWORKS = """
import sys
import graphshape as gs
network = gs.datasets.payment_network(100)
graph = gs.Graph.from_edges(network.payments)
gs.NodeClassifier(shape=False, folds=2).fit(graph, network.roles).save(sys.argv[1])
gs.load(sys.argv[1]).explain(graph, graph.ids[0])
print("torch" in sys.modules)
"""


def test_a_model_without_networks_never_loads_torch(tmp_path):
    command = [sys.executable, "-c", WITHOUT_NETWORKS, tmp_path]
    assert subprocess.check_output(command, text=True) == "False\n"
