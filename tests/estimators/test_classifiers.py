import numpy as np
import pandas as pd
import pytest
import torch
from leaks import tamper_with_second_plan
from scipy import sparse

from graphshape import SAGCN, Graph, GraphClassifier, GraphSet, InputError, NodeClassifier
from graphshape.datasets import cash_flows, payment_network
from graphshape.ensemble import stacking
from graphshape.graph import graphset


def payments(size=300, seed=0):
    network = payment_network(size, seed)
    return Graph.from_edges(network.payments, network.accounts), network.roles


def communities(seed=0, words=False):
    """Three groups of 80 that look alike, and differ only in who is linked with whom."""
    random, groups = np.random.default_rng(seed), np.arange(240) % 3
    chances = np.where(groups[:, None] == groups, 0.08, 0.003)
    features = None
    if words:
        features = random.random((240, 120)) < np.where(
            groups[:, None] == np.arange(120) % 3, 0.08, 0.04
        )
    edges = np.triu(random.random((240, 240)) < chances, 1)
    return Graph(edges, features, directed=False), pd.Series(groups)


def quick(**settings):
    return NodeClassifier(**{"shape": False, "folds": 3, "random_state": 0} | settings)


@pytest.fixture(scope="module")
def on_communities():
    graph, groups = communities()
    return quick().fit(graph, groups[:60]), graph, groups


def test_communities_are_found_by_the_members_that_read_labels(on_communities):
    model, graph, groups = on_communities
    assert model.score(graph, groups[60:]) > 0.93
    readers = model.members_.loc[["label spreading", "spectral position"]]
    assert readers["weight"].sum() > 0.5
    assert readers["weight_without_labels"].sum() == 0
    assert model.members_["weight"].sum() == pytest.approx(1)


def test_labels_reach_a_new_graph_only_through_known(on_communities):
    model, _, groups = on_communities
    other = communities(1)[0]
    labelled = Graph(other.adjacency, directed=False, labels=groups)
    assert np.array_equal(model.predict_proba(labelled), model.predict_proba(other))
    assert model.score(other, groups) < 0.45
    assert model.predict_proba(other).max(axis=1).mean() < 0.6
    renamed = (groups + 1) % 3
    assert np.mean(model.predict(other, renamed[:60])[60:] == renamed[60:]) > 0.9
    with pytest.raises(InputError, match="not '7'"):
        model.predict(other, {0: 7})


def test_a_known_label_does_not_come_back_to_its_node(on_communities):
    model, graph, _ = on_communities
    first, second = (model.predict_proba(graph, {5: label}) for label in (0, 1))
    assert np.array_equal(first[5], second[5])
    assert not np.array_equal(first, second)


def test_roles_carry_over_to_a_network_without_labels():
    graph, roles = payments()
    model = NodeClassifier(folds=3, random_state=0).fit(graph, roles)
    assert model.score(*payments(400, seed=1)) > 0.9
    assert model.members_["folds"].min() < 3  # the hopeless are dropped early


def test_propagation_lifts_weak_words():
    graph, groups = communities(words=True)
    model = quick().fit(graph, groups[:12], groups[12:100])
    accuracy = model.members_["accuracy"]
    assert accuracy["propagation"] > accuracy["network on attributes"] + 0.2
    assert model.score(graph, groups[100:]) > 0.9
    assert np.isnan(model.out_of_fold_[:12]).all()


@pytest.mark.parametrize("job", ["nodes", "graphs"])
def test_no_member_sees_the_labels_that_judge_it(job, monkeypatch):
    if job == "nodes":
        (data, labels), model = payments(120), NodeClassifier(folds=2, random_state=0)
    else:
        flows = cash_flows(40, smallest=20, largest=25)
        data, labels = GraphSet.from_edges(flows.transfers), flows.kinds
        model = GraphClassifier(folds=2, adversarial=False, random_state=0)
    monkeypatch.setattr(stacking, "FEWEST_TO_DROP", np.inf)
    plans = tamper_with_second_plan(monkeypatch)
    honest, tampered = (model.fit(data, labels).judged_ for _ in range(2))
    count = len(plans[0].folds[0].held_out)
    assert np.array_equal(honest.opinions[:, :count], tampered.opinions[:, :count])
    assert not np.array_equal(honest.opinions[:, count:], tampered.opinions[:, count:])


@pytest.mark.parametrize("job", ["nodes", "graphs"])
def test_validation_labels_neither_train_nor_tune_a_member(job):
    (data, groups), model = communities(), quick(shape=True)
    if job == "graphs":
        data = GraphSet(Graph(np.eye(4 + n % 3 + n % 5, k=1)) for n in range(90))
        model = GraphClassifier(random_state=0)
    given = groups[30:90], (groups[30:90] + 1) % 3
    first, second = (model.fit(data, groups[:30], labels).judged_ for labels in given)
    assert {"TRI-GNN", "SA-GCN+"} & set(first.names)
    assert np.array_equal(first.opinions, second.opinions)


def test_the_estimate_is_at_chance_for_shuffled_labels():
    graph, roles = payments(400)
    noise = pd.Series(np.random.default_rng(0).permutation(400) % 2, roles.index)
    found = quick().fit(graph, noise).out_of_fold_
    assert abs(np.mean(found.argmax(axis=1) == noise) - 0.5) < 0.07
    assert found.max(axis=1).mean() < 0.57


RING = sparse.eye_array(12, k=1) + sparse.eye_array(12, k=-11)
NO_EDGES = sparse.csr_array((12, 12))


@pytest.mark.parametrize(
    ("graph", "labels"),
    [
        (Graph(RING), {0: "a", 6: "b"}),
        (Graph(RING, directed=False), {0: "a", 1: "a", 2: "a", 6: "b", 9: "c"}),
        (Graph(NO_EDGES), {0: "a", 1: "a", 6: "b"}),
        (Graph(RING, pd.DataFrame({"x": [np.nan] * 12, "y": list("pq") * 6})), {0: "a", 1: "b"}),
    ],
)
def test_little_to_learn_from_gives_modest_answers(graph, labels):
    found = NodeClassifier(random_state=0).fit(graph, labels).out_of_fold_
    assert np.allclose(found.sum(axis=1), 1)
    assert found.max() < 0.999


def test_attributes_without_edges_and_ten_labels():
    values = np.random.default_rng(0).normal(size=200) + np.resize([0, 6], 200)
    graph, labels = Graph(sparse.csr_array((200, 200)), values), pd.Series(np.arange(200) % 2)
    assert quick().fit(graph, labels[:10]).score(graph, labels[10:]) > 0.95


def test_a_rare_class_is_ranked_first():
    graph, roles = payments(1000)
    is_employer = roles == "employer"
    model = quick().fit(graph, is_employer[:200])
    top = np.argsort(-model.probabilities_[200:, 1])[: is_employer[200:].sum()]
    assert is_employer[200:].iloc[top].mean() > 0.8


def test_graphs_that_differ_in_direction_or_node_labels_alone():
    def star(size, kind):
        edges = sparse.coo_array(np.eye(size)[[0]].T * np.ones(size) - np.diag(np.eye(size)[0]))
        return Graph(
            edges.T if kind == "in" else edges,
            pd.DataFrame({"kind": ["x" if kind == "marked" else "y"] * size}),
        )

    kinds = ["in", "out", "marked"] * 10
    graphs = [star(4 + number % 7, kind) for number, kind in enumerate(kinds)]
    model = GraphClassifier(folds=2, adversarial=False, random_state=0).fit(graphs, kinds)
    assert model.predict([star(12, kind) for kind in kinds[:3]]).tolist() == kinds[:3]
    assert model.members_.loc["Weisfeiler-Lehman, 2 rounds", "accuracy"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_two_graphs_without_edges(seed):
    graphs = [Graph(sparse.csr_array((size, size))) for size in (1, 3)]
    model = GraphClassifier(random_state=seed).fit(graphs, ["a", "b"])
    assert np.allclose(model.predict_proba(graphs).sum(axis=1), 1)


def test_folds_that_run_ahead_change_nothing():
    network = payment_network(200)
    graph, labels = Graph.from_edges(network.payments), network.roles[:160]
    alone, together = (
        NodeClassifier(folds=3, random_state=0, n_jobs=n_jobs).fit(graph, labels)
        for n_jobs in (1, 2)
    )
    assert alone.members_["folds"].nunique() > 1
    assert np.array_equal(alone.out_of_fold_, together.out_of_fold_)


@pytest.mark.parametrize("model", [SAGCN(epochs=2, folds=2), GraphClassifier(folds=2)])
def test_a_set_taken_in_blocks_gives_the_whole_ones_result(model, monkeypatch):
    flows = cash_flows(40, 0, 20, 25)
    graphs = GraphSet.from_edges(flows.transfers, "case", flows.kinds[::2])
    whole = model.set_params(random_state=0).fit(graphs).out_of_fold_
    monkeypatch.setattr(graphset, "NODES_PER_BLOCK", 150)
    monkeypatch.setattr(graphset, "MOST_NODES_AT_ONCE", 200)
    assert len(graphs.blocks(np.arange(40))) > 4
    assert np.allclose(model.fit(graphs).out_of_fold_, whole, atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_blend_fitted_on_a_gpu_predicts_and_explains_the_same_on_a_cpu():
    (graph, groups), other = communities(words=True), communities(1, words=True)[0]
    model = quick(shape=True, device="cuda").fit(graph, groups[:30], groups[30:70])
    on_gpu = model.predict_proba(other), model.explain(other, 0).reasons["effect"]
    model.set_params(device="cpu")
    assert np.allclose(model.predict_proba(other), on_gpu[0], atol=1e-3)
    assert np.allclose(model.explain(other, 0).reasons["effect"], on_gpu[1], atol=1e-2)
