import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from leaks import tamper_with_second_plan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from truth import from_networkx

from graphshape import TRIGNN, Graph, InputError
from graphshape.datasets import payment_network
from graphshape.tasks.folds import plan_folds
from graphshape.topology.planning import Reach, plan_reach

QUICK = {"epochs": 40, "folds": 2, "random_state": 0}


def payments(seed, size=400):
    network = payment_network(size, seed)
    return Graph.from_edges(network.payments, network.accounts), network.roles


def citations(seed=0):
    """Communities, with words that hint weakly at them."""
    random, topics = np.random.default_rng(seed), np.arange(300) // 100
    network = nx.planted_partition_graph(3, 100, 0.06, 0.003, seed=seed)
    rates = 0.03 + 0.03 * (np.arange(150) % 3 == topics[:, None])
    words = sparse.csr_array(random.random(rates.shape) < rates)
    return from_networkx(network, features=words), pd.Series(topics)


def test_roles_are_learnt_and_carry_over_to_a_new_graph():
    graph, roles = payments(0, 800)
    model = TRIGNN(random_state=0, folds=2).fit(graph, roles[::2])
    assert model.classes_.tolist() == ["customer", "employer", "merchant", "mule"]
    assert model.score(graph, roles[1::2]) > 0.85
    assert model.score(*payments(1, 800)) > 0.85


def test_communities_are_learnt_through_propagation():
    graph, topics = citations()
    train, validation, test = topics[::10], topics[1::5], topics[2::5]
    model = TRIGNN(random_state=0).fit(graph, train, validation)
    alone = TRIGNN(mu=0, alpha=0, structure=False, random_state=0).fit(graph, train, validation)
    assert model.score(graph, test) > 0.9 > 0.7 > alone.score(graph, test)
    assert model.choices_[0]["add"] is None


def test_validation_turns_shape_edges_on_where_they_help():
    # Corners of triangles and of squares, each with a very noisy hint of which it is.
    network = nx.disjoint_union_all([nx.cycle_graph(3)] * 80 + [nx.cycle_graph(4)] * 60)
    kinds = pd.Series(np.arange(480) // 240)
    hints = kinds.to_numpy() + np.random.default_rng(0).normal(0, 2, 480)
    graph = from_networkx(network, features=hints)
    model = TRIGNN(dimension=1, structure=False, mu=0.9, alpha=0, random_state=0).fit(
        graph, kinds[::3], kinds[1::3]
    )
    assert model.choices_[0]["add"] is not None
    assert model.score(graph, kinds[2::3]) > 0.7


@pytest.mark.parametrize("filtration", ["degree", "attribute", "weight", "global-degree"])
@pytest.mark.parametrize("make", [TRIGNN, TRIGNN.literal])
def test_fitted_and_fresh_predictions_agree(make, filtration):
    graph, roles = payments(0, 120)
    model = make(filtration=filtration, add=0.05, drop=0.9, alpha=0.3, mu=0.6, **QUICK)
    fitted = model.fit(graph, roles[::2]).predict_proba(graph)
    renamed = Graph(graph.transfers, graph.features.reset_index(drop=True), ids=range(120))
    assert_allclose(fitted.sum(axis=1), 1)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(renamed), fitted, atol=1e-5)


def test_every_part_has_an_effect():
    graph, topics = citations()
    changes = [{}, {"add": None}, {"drop": None}, {"alpha": 0}, {"iterations": 2}, {"sigma": 0}]
    changes += [{"depth": 0}, {"layers": 3}, {"branches": 1}, {"dimension": 1}, {"order": 2}]
    changes += [{"shape_weight": 1}, {"propagate": "first"}, {"consistency": 1}, {"hops": 1}]
    changes += [{"stan_reads": "diagrams"}]
    quick = QUICK | {"epochs": 10, "folds": 1}
    models = [TRIGNN.literal(**quick | change).fit(graph, topics[::5]) for change in changes]
    assert len({model.predict_proba(graph).tobytes() for model in models}) == len(changes)


def test_a_seed_repeats_the_result_and_leaves_torch_alone():
    graph, roles = payments(0)
    state = torch.get_rng_state()
    model = TRIGNN(**QUICK)
    first = model.fit(graph, roles[::3]).predict_proba(graph)
    assert torch.equal(state, torch.get_rng_state())
    assert_array_equal(
        clone(model).fit(graph, roles[::3][::-1].to_dict()).predict_proba(graph), first
    )
    assert not np.array_equal(
        model.set_params(random_state=1).fit(graph, roles[::3]).predict_proba(graph), first
    )


@pytest.mark.parametrize(
    "options", [{}, {"filtration": "attribute", "alpha": 0.3}], ids=["degree", "HVDM"]
)
def test_held_out_labels_reach_nothing_that_scores_them(monkeypatch, options):
    graph, roles = payments(0)
    planned = tamper_with_second_plan(monkeypatch)
    honest, tampered = (
        TRIGNN(**QUICK, **options).fit(graph, roles[::2]).out_of_fold_ for _ in range(2)
    )
    first, second = (fold.held_out for fold in planned[0].folds)
    assert_array_equal(honest[first], tampered[first])
    assert not np.allclose(honest[second], tampered[second])


def test_shuffled_labels_score_at_chance_out_of_fold():
    graph, _ = payments(0)
    labels = pd.Series(np.random.default_rng(0).integers(2, size=400), graph.ids)
    model = TRIGNN(random_state=0).fit(graph, labels)
    assert 0.42 < np.mean(model.out_of_fold_.argmax(axis=1) == labels) < 0.58
    assert model.out_of_fold_.max(axis=1).mean() < 0.65


def test_validation_labels_are_never_trained_on():
    labels = pd.Series(["a", "b"] * 10)
    targets = plan_folds(30, labels, labels[15:], 5, np.random.RandomState(0))
    assert [(f.train.tolist(), f.validation.tolist()) for f in targets.folds] == [
        (list(range(15)), list(range(15, 20)))
    ]


@pytest.mark.parametrize(
    "labels", [{0: "a", 1: "b"}, {0: True, 1: False, 2: True}, {0: 1, 1: "x", 2: 1}]
)
@pytest.mark.parametrize("edges", [sparse.csr_array((5, 5)), sparse.eye_array(5, k=1)])
def test_tiny_inputs_work_and_labels_keep_their_type(edges, labels):
    predicted = TRIGNN(**QUICK).fit(Graph(edges), labels).predict(Graph(edges)).tolist()
    assert len(predicted) == 5
    assert {(type(label), label) for label in predicted} <= {(type(v), v) for v in labels.values()}


def test_a_hub_gets_a_cap_and_a_sparse_graph_none(caplog):
    caplog.set_level("INFO", "graphshape")
    assert plan_reach(from_networkx(nx.cycle_graph(5000))) == Reach(2, None)
    network = nx.star_graph(10_000)
    network.add_edges_from(nx.gnm_random_graph(10_000, 10_000, seed=0).edges)
    labels = pd.Series({node: network.degree[node] > 2 for node in range(600)})
    graph = from_networkx(network)
    model = TRIGNN(**QUICK).fit(graph, labels[:400])
    assert f"cut at {model.reach_.max_size:,} nodes" in caplog.text
    assert model.score(graph, labels[400:]) > 0.9
    assert plan_reach(graph, 3, None) == Reach(3, None)


@pytest.mark.parametrize(
    "options",
    [
        {"mu": 2},
        {"layers": 0},
        {"hops": -1},
        {"filtration": "x"},
        {"device": "tpu"},
        {"device": "cuda:99"},
        {"add": "some"},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        TRIGNN(**options).fit(Graph(np.eye(2)), {0: "a", 1: "b"})


def test_bad_labels_are_refused():
    graph = Graph(np.eye(3))
    with pytest.raises(NotFittedError):
        TRIGNN().predict(graph)
    for labels, message in [
        (None, "no labels"),
        ({0: 1, 1: 1}, "two classes"),
        ([1, 2, 1], "mapping"),
    ]:
        with pytest.raises(InputError, match=message):
            TRIGNN().fit(graph, labels)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("make", [TRIGNN, TRIGNN.literal])
@pytest.mark.parametrize("data", [citations, payments])
def test_a_model_fitted_on_a_gpu_predicts_the_same_on_a_cpu(make, data):
    graph, labels = data(0)
    model = make(device="cuda", **QUICK).fit(graph, labels[::2])
    other, _ = data(1)
    on_gpu = model.predict_proba(other)
    assert_allclose(model.set_params(device="cpu").predict_proba(other), on_gpu, atol=1e-4)
