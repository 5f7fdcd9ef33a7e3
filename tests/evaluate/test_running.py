import numpy as np
import pandas as pd
import pytest

from graphshape import SAGCN, TRIGNN, Graph, GraphSet, InputError, NodeClassifier, topology
from graphshape.datasets import cash_flows, payment_network
from graphshape.evaluate import Split, contenders, evaluate, make_splits
from graphshape.features import fields


def nodes():
    network = payment_network(400)
    return Graph.from_edges(network.payments, network.accounts), network.roles, TRIGNN(epochs=40)


def graphs():
    flows = cash_flows(400, smallest=20, largest=30)
    return GraphSet.from_edges(flows.transfers), flows.kinds, SAGCN(10, epochs=3, hidden=16)


both_jobs = pytest.mark.parametrize("job", [nodes, graphs])


@both_jobs
def test_shuffled_labels_score_at_chance(job):
    data, labels, model = job()
    shuffled = pd.Series(np.random.default_rng(7).permutation(400) % 2, labels.index)
    table = evaluate(data, shuffled, make_splits(shuffled, 2), model=model).tables["scores"]
    figures = ["accuracy", "balanced_accuracy", "roc_auc", "average_precision", "precision_at_top"]
    # A leak would raise a score. Two folds swing by 4 points between shuffles, downwards too.
    assert 0.38 < table[figures].min(axis=None) <= table[figures].max(axis=None) < 0.58
    assert table["macro_f1"].max() < 0.58


@both_jobs
def test_test_labels_change_no_prediction_of_any_model(job, tmp_path):
    data, labels, model = job()
    split = make_splits(labels, 2)[0]
    tampered = labels.copy()
    tampered[split.test] = np.roll(labels[split.test], 1)
    results = [
        evaluate(data, given, [split], model=model, journal=tmp_path / name).tables["scores"]
        for name, given in [("honest", labels), ("tampered", tampered)]
    ]
    honest, other = (
        {f.name: f.read_bytes() for f in folder.iterdir()} for folder in tmp_path.iterdir()
    )
    assert len(honest) == len(results[0]) >= 4
    assert honest == other
    assert results[0]["accuracy"][0] > results[1]["accuracy"][0] + 0.1


def test_an_interrupted_study_resumes_and_other_input_does_not(tmp_path, monkeypatch):
    data, labels, model = nodes()
    arguments = {"splits": make_splits(labels, 3), "model": model, "n_jobs": 1}
    expected = evaluate(data, labels, **arguments).tables["runs"]
    fits, fit = [], contenders.Model.fit

    def counted(self, store, training):
        fits.append(training.seed)
        if len(fits) == 3:
            raise KeyboardInterrupt
        return fit(self, store, training)

    monkeypatch.setattr(contenders.Model, "fit", counted)
    with pytest.raises(KeyboardInterrupt):
        evaluate(data, labels, journal=tmp_path, **arguments)
    assert evaluate(data, labels, journal=tmp_path, **arguments).tables["runs"].equals(expected)
    assert fits == [0, 1, 2, 2]
    evaluate(Graph(data.adjacency.T, ids=data.ids), labels, journal=tmp_path, **arguments)
    assert fits[4:] == [0, 1, 2]


@pytest.mark.parametrize(
    ("job", "module", "name", "calls"),
    [(nodes, topology, "ego_diagrams", 5), (graphs, fields, "align", 1)],
)
def test_shape_is_computed_once_for_all_splits(monkeypatch, job, module, name, calls):
    seen, compute = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: seen.append(a) or compute(*a, **k))
    data, labels, model = job()
    evaluate(data, labels, make_splits(labels, 3), model=model)
    assert len(seen) == calls  # for nodes: two radii by two dimensions, and TIMR's


@both_jobs
def test_studies_vary_what_they_name(job):
    data, labels, model = job()
    studies, splits = ["ablation", "sweep", "robustness"], make_splits(labels, 2)[:1]
    tables = evaluate(data, labels, splits, model=model, studies=studies, attacked=data).tables
    full = tables["scores"]["accuracy"][0]
    robust = tables["robustness"].set_index(["model", "setting", "value"]).sort_index()["accuracy"]
    ours = robust[tables["scores"]["model"][0]]
    assert (
        ours["fake edges", 0] == ours["supplied attack", 1] == full > ours["dropped edges", 1] + 0.1
    )
    assert len(ours) == 16
    assert tables["sweep"]["accuracy"].nunique() > 1
    ablation = tables["ablation"].set_index("model")
    assert np.allclose(ablation["accuracy_change"], ablation["accuracy"] - full)
    if job is nodes:
        assert ablation["accuracy_change"]["without flow and shape columns"] < -0.1
        assert tables["distances"]["pairs"].sum() == 20_000
    else:
        assert (len(ablation), ablation["accuracy_change"]["all channels"]) == (12, 0)


def test_a_split_that_trains_on_its_test_is_refused():
    data, labels, _ = nodes()
    with pytest.raises(InputError, match="twice"):
        evaluate(data, labels, [Split(labels.index[:300], labels.index[:0], labels.index[299:])])


@pytest.mark.parametrize("may_pool", [True, False])
def test_a_blend_takes_back_only_a_validation_part_that_was_merely_set_aside(may_pool):
    data, labels, _ = nodes()
    split = Split(labels.index[:60], labels.index[60:80], labels.index[80:], may_pool)
    model = NodeClassifier(learners=["trees"], folds=2)
    fitted = evaluate(data, labels, [split], model=model).first_model()
    assert len(fitted.labels_) == (80 if may_pool else 60)
    assert make_splits(labels)[0].may_pool
    assert not make_splits(
        labels, parts=pd.Series(np.resize(["train", "val", "test"], 400), labels.index)
    )[0].may_pool


def test_the_journal_tells_estimators_with_equal_settings_apart(tmp_path):
    class Contrary(TRIGNN):
        def predict_proba(self, graph):
            return super().predict_proba(graph)[:, ::-1]

    data, labels, _ = nodes()
    splits = make_splits(labels, test_share=0.5, repeats=1)
    first, second = (
        evaluate(data, labels, splits, model=kind(epochs=5), journal=tmp_path).tables["scores"]
        for kind in (TRIGNN, Contrary)
    )
    assert first["accuracy"][0] != second["accuracy"][0]
