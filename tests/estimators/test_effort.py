import numpy as np
import pandas as pd
import pytest

from graphshape import SAGCN, TRIGNN, Graph, GraphSet, InputError, NodeClassifier, load
from graphshape.datasets import payment_network
from graphshape.ensemble import cross_fit, stacking
from graphshape.features import FeatureStore
from graphshape.learners import tri_gnn
from graphshape.nn import message_batches

NETWORK = payment_network(300, seed=0)
STORE, ROLES = FeatureStore(Graph.from_edges(NETWORK.payments)), NETWORK.roles
PLAIN = {"add": None, "drop": None, "alpha": 0, "folds": 1, "random_state": 0}


def groups_that_pay_their_own(seed, signal, size=600):
    random, groups = np.random.default_rng(seed), np.arange(size) % 2
    source, anyone = np.arange(size).repeat(4), random.integers(size, size=4 * size)
    target = np.where(random.random(4 * size) < 0.8, anyone // 2 * 2 + groups[source], anyone)
    nodes = pd.DataFrame({"id": range(size), "score": random.normal(signal * groups)})
    graph = Graph.from_edges(pd.DataFrame({"source": source, "target": target}), nodes)
    return graph, pd.Series(groups)


def test_quick_leaves_the_networks_out():
    members = NodeClassifier(effort="quick", random_state=0).fit(STORE, ROLES[::2]).members_
    assert "TRI-GNN" not in members.index and members["folds"].max() == 3


@pytest.mark.parametrize("kind", [NodeClassifier, TRIGNN])
def test_a_time_limit_that_has_passed_still_gives_a_model(kind, tmp_path):
    model = kind(time_limit=1e-6, effort="best", random_state=0, n_jobs=1).fit(STORE, ROLES[::2])
    assert len(model.held_out_) == 30 and all(c["epochs"] == 1 for c in model.choices_)
    model.save(tmp_path / "model")
    assert np.allclose(load(tmp_path / "model").predict_proba(STORE), model.probabilities_)
    assert kind is TRIGNN or model.score(STORE, ROLES[1::2]) > 0.85


def test_a_fold_that_the_limit_cuts_short_does_not_count(monkeypatch):
    started, fit = [], cross_fit._fit_and_predict
    monkeypatch.setattr(cross_fit, "_fit_and_predict", lambda *a: started.append(1) or fit(*a))
    for module in (cross_fit, stacking):
        monkeypatch.setattr(module, "time", lambda: np.inf if len(started) >= 3 else 0)
    model = NodeClassifier(learners=["trees", "forest"], time_limit=99, n_jobs=1, random_state=0)
    model.fit(STORE, ROLES[::2])
    assert len(started) == 3 and model.members_["folds"].tolist() == [1, 1]


@pytest.mark.parametrize("bad", [{"effort": "most"}, {"time_limit": 0}, {"time_limit": "soon"}])
def test_bad_limits_are_refused(bad):
    with pytest.raises(InputError, match=r"effort|time limit"):
        NodeClassifier(**bad).fit(STORE, ROLES[::2])


def test_sampled_batches_learn_and_prediction_in_blocks_changes_nothing(monkeypatch):
    monkeypatch.setattr(tri_gnn, "NODES_PER_STEP", 64 * 16)
    graph, groups = groups_that_pay_their_own(0, 1.0, 3000)
    model = TRIGNN(propagate="messages", structure=False, epochs=100, **PLAIN)
    model.fit(graph, groups[:1500])
    assert model.score(graph, groups[1500:]) > 0.88  # a node's own score gives 0.69
    monkeypatch.setattr(message_batches, "ROWS_AT_ONCE", 700)
    assert np.allclose(model.predict_proba(graph, {}), model.probabilities_, atol=1e-5)


def test_at_best_effort_a_network_reads_labels_but_not_a_nodes_own(monkeypatch):
    monkeypatch.setattr(tri_gnn, "MANY_LABELS", 100)
    graph, groups = groups_that_pay_their_own(0, 0.0)
    model = TRIGNN(effort="best", structure=False, hidden=8, epochs=40, **PLAIN)
    assert model.fit(graph, groups[:400]).score(graph, groups[400:]) > 0.9
    flipped = model.predict_proba(graph, {0: 1 - groups[0]})
    assert np.allclose(flipped[0], model.probabilities_[0], atol=1e-6)
    assert not np.allclose(flipped, model.probabilities_, atol=1e-2)
    assert model.explain(graph, 500).reasons["kind"].iloc[0] == "label"


def test_gates_open_for_the_channel_that_holds_the_label():
    random, size = np.random.default_rng(0), 1500
    ends = {name: random.integers(size, size=4 * size) for name in ("source", "target")}
    edges = pd.DataFrame(ends).assign(amount=random.lognormal(0, 3, 4 * size))
    nodes = pd.DataFrame({"id": range(size), "score": random.normal(size=size)})
    labels = (edges["amount"] * nodes["score"].to_numpy()[edges["source"]]).groupby(edges["target"])
    graph, labels = Graph.from_edges(edges, nodes), labels.sum() > 0
    model = TRIGNN(structure=False, folds=1, random_state=0).fit(graph, labels[:1300])
    assert model.score(graph, labels[1300:]) > 0.88
    gates = model.gates(graph)
    assert gates.index.equals(graph.ids) and gates.mean().idxmax() == "senders by amount"
    assert list(gates) == list(model.choices_[0]["gates"]) and list(gates)[-2:] == ["TIMR", "STAN"]


@pytest.mark.parametrize("propagate", ["every", "last"])
def test_a_deep_network_does_not_collapse(propagate):
    graph, groups = groups_that_pay_their_own(0, 1.0)
    model = TRIGNN(propagate=propagate, layers=24, hidden=8, structure=False, mu=0.9, **PLAIN)
    assert model.set_params(epochs=40).fit(graph, groups[:100]).score(graph, groups[100:]) > 0.85


def test_predictions_inform_each_other_on_a_new_graph():
    (graph, groups), new = (groups_that_pay_their_own(seed, 0.6) for seed in (0, 1))
    alone, together = (
        NodeClassifier(learners=learners, random_state=0).fit(graph, groups[:400]).score(*new)
        for learners in (["trees"], ["trees", "neighbours' predictions"])
    )
    assert alone < 0.88 and together > 0.95


@pytest.mark.parametrize(
    "model", [TRIGNN(mu=0.5, epochs=60), TRIGNN(propagate="messages", epochs=60)]
)
def test_embeddings_of_a_new_graph_lie_near_their_class(model):
    model.set_params(**PLAIN).fit(STORE, ROLES)
    other = payment_network(300, seed=1)
    fitted, new = model.embed(STORE), model.embed(Graph.from_edges(other.payments))
    nearest = np.linalg.norm(new.to_numpy()[:, None] - fitted.to_numpy(), axis=2).argmin(axis=1)
    assert new.shape[1] == 64
    assert np.mean(ROLES[fitted.index[nearest]].to_numpy() == other.roles[new.index]) > 0.75


def test_a_filtration_by_column_is_saved_and_one_by_function_is_refused(tmp_path):
    (graph, groups), (new, _) = (groups_that_pay_their_own(s, 1, 100 + 20 * s) for s in (0, 1))
    by_name, by_function = (
        TRIGNN(filtration, hops=1, epochs=10, folds=1, random_state=0).fit(graph, groups)
        for filtration in ("score", lambda graph: graph.features["score"])
    )
    by_name.save(tmp_path / "model")
    assert np.allclose(load(tmp_path / "model").predict_proba(new), by_function.predict_proba(new))
    with pytest.raises(InputError, match="cannot be saved"):
        by_function.save(tmp_path / "other")


def chains(count):
    """Paths that differ only in whether their transfers go forward in time."""
    rows = [(g, k, k + 1, 9 * g + (k if g % 2 else 3 - k)) for g in range(count) for k in range(4)]
    edges = pd.DataFrame(rows, columns=["graph", "source", "target", "time"])
    return GraphSet.from_edges(edges, "graph"), pd.Series(np.arange(count) % 2)


@pytest.mark.parametrize("options", [{}, {"pooling": "tri", "alignment": "learned"}])
def test_sagcn_reads_the_order_in_time(options, tmp_path):
    graphs, forward = chains(40)
    model = SAGCN(epochs=4, folds=1, adversarial=True, random_state=0, **options)
    model.fit(graphs, forward[:30]).save(tmp_path / "model")
    saved = load(tmp_path / "model")
    assert saved.score(graphs, forward[30:]) == 1 and saved.embed(graphs).shape == (40, 64)
    assert "time of the" in saved.explain(graphs, 35).reasons["reason"].iloc[0]
    assert (
        model.set_params(times=False).fit(graphs, forward[:30]).score(graphs, forward[30:]) == 0.5
    )
