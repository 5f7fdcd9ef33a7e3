import numpy as np
import pandas as pd
import pytest
import torch
from leaks import tamper_with_second_plan
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from truth import renumbered, symmetric_graphs

from graphshape import SAGCN, Graph, GraphSet, InputError, read_graphs
from graphshape.datasets import cash_flows
from graphshape.structure.alignment import CHANNELS

QUICK = {"epochs": 5, "folds": 1, "hidden": 16, "random_state": 0}


def fans(count=60, seed=0):
    """Stars that collect or pay out: only direction tells them apart."""
    random, graphs = np.random.default_rng(seed), []
    for number in range(count):
        weights = np.zeros((size := random.integers(3, 9), size))
        weights[0, 1:] = random.lognormal(size=size - 1)
        graphs.append(Graph(weights.T if number % 2 else weights, random.random(size)))
    return graphs, np.resize(["out", "in"], count)


@pytest.mark.parametrize("container", [list, GraphSet])
@pytest.mark.parametrize("labels", [np.array, pd.Series, list])
def test_cross_val_score(container, labels):
    graphs, y = fans()
    scores = cross_val_score(
        SAGCN(**QUICK), container(graphs), labels(y), cv=3, error_score="raise"
    )
    assert scores.min() > 0.9


@pytest.mark.parametrize("container", [list, GraphSet])
def test_grid_search_prefers_the_channel_that_knows_direction(container):
    graphs, y = fans()
    grid = {"channels": [("spectral",), ("flow",)]}
    search = GridSearchCV(SAGCN(**QUICK), grid, cv=2, scoring="roc_auc", error_score="raise")
    search.fit(container(graphs), y)
    assert search.best_params_ == {"channels": ("flow",)}
    assert_array_equal(search.predict(fans(seed=1)[0]), y)


def assert_ignores_numbering(model, graphs):
    expected = model.predict_proba(graphs)
    assert expected.std(axis=0).min() > 0.01
    assert_allclose(
        model.predict_proba([renumbered(graph, 1) for graph in graphs]), expected, atol=1e-5
    )


def test_renumbering_changes_no_probability():
    graphs = symmetric_graphs()
    model = SAGCN(adversarial=True, **QUICK | {"epochs": 20}).fit(
        graphs, np.arange(len(graphs)) % 3
    )
    assert_ignores_numbering(model, graphs)


def test_renumbering_changes_no_probability_on_imdb(data):
    graphs = read_graphs(data / "tu" / "IMDB-BINARY.zip")
    assert_ignores_numbering(SAGCN(**QUICK).fit(graphs), graphs)


def test_every_channel_and_setting_has_an_effect():
    graphs, y = fans(30)
    changes = [{"channels": [other for other in CHANNELS if other != name]} for name in CHANNELS]
    changes += [{}, {"adversarial": True}, {"signed": True}, {"width": 2}, {"field": 2}]
    changes += [{"adversarial": True, "epsilon": 0.5}, {"adversarial": True, "alpha": 0.9}]
    models = [SAGCN(**QUICK | change).fit(graphs, y) for change in changes]
    assert len({model.predict_proba(graphs).tobytes() for model in models}) == len(changes)


def test_only_quantities_are_perturbed():
    table = pd.DataFrame({"flag": [0, 1, 1], "size": [0.5, 2, 3], "kind": ["a", "a", "b"]})
    model = SAGCN(channels=["attributes"], **QUICK).fit([Graph(np.eye(3), table)] * 2, [0, 1])
    assert model.ensemble_.members[0].fits[0].encoder.continuous.tolist() == [
        False,
        True,
        False,
        False,
        False,
    ]


def test_edge_columns_are_learnt():
    table = pd.DataFrame({"graph": range(40), "from": "a", "to": "b", "how": ["cash", "card"] * 20})
    graphs = GraphSet.from_edges(table, edge_features="how")
    assert SAGCN(**QUICK).fit(graphs, table["how"]).score(graphs, table["how"]) == 1


def test_labels_by_id_or_in_order_and_a_seed_give_one_result():
    graphs, y = fans(30)
    named = GraphSet(graphs, [f"g{number}" for number in range(30)])
    known, model = pd.Series(y, named.ids)[:20], SAGCN(**QUICK)
    expected = model.fit(graphs, [*y[:20], *[None] * 10]).predict_proba(graphs)
    for arguments in [(named, known[::-1]), (named, known.to_dict()), (named.with_labels(known),)]:
        assert_array_equal(clone(model).fit(*arguments).predict_proba(named), expected)
    assert model.score(named, pd.Series(y, named.ids)[::-1]) == model.score(graphs, y) > 0.9
    assert_allclose(model.predict_proba(graphs[3:4]), expected[3:4], atol=1e-6)


def test_held_out_labels_reach_nothing_that_scores_them(monkeypatch):
    graphs, y = fans(80)
    planned = tamper_with_second_plan(monkeypatch)
    honest, tampered = (SAGCN(**QUICK | {"folds": 2}).fit(graphs, y).out_of_fold_ for _ in range(2))
    first, second = (fold.held_out for fold in planned[0].folds)
    assert_array_equal(honest[first], tampered[first])
    assert not np.allclose(honest[second], tampered[second])


def test_a_class_with_one_example_is_named(caplog):
    caplog.set_level("INFO", "graphshape")
    graphs, y = fans(12)
    model = SAGCN(**QUICK | {"folds": 5}).fit(graphs, [*y[:-1], "rare"])
    assert "examples of 'rare'" in caplog.text
    assert_allclose(model.out_of_fold_.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("graphs", "y", "message"),
    [
        (fans(4)[0], [0, 1], "2 labels for 4"),
        (fans(4)[0], None, "no labels"),
        (fans(4)[0], [1] * 4, "two classes"),
        ([], [], "list of Graph"),
        (np.eye(2), [0, 1], "not ndarray"),
    ],
)
def test_bad_input_is_refused(graphs, y, message):
    with pytest.raises(InputError, match=message):
        SAGCN().fit(graphs, y)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("adversarial", [False, True])
def test_a_model_fitted_on_a_gpu_predicts_the_same_on_a_cpu(adversarial):
    flows = cash_flows(60, largest=200)
    graphs = GraphSet.from_edges(flows.transfers, labels=flows.kinds)
    model = SAGCN(adversarial=adversarial, device="cuda", **QUICK).fit(graphs)
    on_gpu = model.predict_proba(graphs)
    assert_allclose(clone(model).fit(graphs).predict_proba(graphs), on_gpu, atol=1e-4)
    assert_allclose(model.set_params(device="cpu").predict_proba(graphs), on_gpu, atol=1e-4)
