import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from graphshape import SAGCN, TRIGNN, Graph, GraphClassifier, GraphSet, InputError, NodeClassifier
from graphshape.datasets import payment_network
from graphshape.features import FeatureStore
from graphshape.features.registry import families_for
from graphshape.features.table import FeatureTable
from graphshape.learners import TrainingSet
from graphshape.learners.attribution import Attribution
from graphshape.learners.trees import Trees


@pytest.fixture(scope="module")
def mules():
    network = payment_network(600)
    graph, is_mule = Graph.from_edges(network.payments, network.accounts), network.roles == "mule"
    model = NodeClassifier(folds=2, random_state=0).fit(graph, is_mule[::2])
    rows = 1 + 2 * np.argsort(-model.probabilities_[1::2, 1])[:12]
    known = model.known_codes(store := FeatureStore(graph))
    return model, graph, rows, known, model.explainer(store, known).explain(rows, None, detailed=12)


def test_removing_the_stated_columns_moves_the_blend_more_than_random_ones(mules):
    model, graph, rows, known, explanations = mules
    store = FeatureStore(graph)
    columns = FeatureTable.fit(store, families_for("nodes")).transform(store)
    values, random = columns.values, np.random.default_rng(0)
    keys = pd.Series([(c.kind, c.name, c.over) for c in columns.names])
    original, typical = values.copy(), np.nanmedian(values, axis=0)

    def fall(chosen):
        for row, own in zip(rows, chosen, strict=True):
            values[row] = np.where(keys.isin(own), typical, original[row])
        return logit(model.probabilities_[rows, 1]) - model.ensemble_.logits(store, rows, known) @ [
            -1,
            1,
        ]

    stated = [
        list(map(tuple, e.reasons[["kind", "column", "over"]].to_numpy()[:4])) for e in explanations
    ]
    by_stated, by_chance = fall(stated), fall([random.choice(keys.unique(), 4) for _ in rows])
    assert (by_stated > by_chance).mean() > 0.9
    assert by_stated.mean() > 1 + 3 * abs(by_chance.mean())


def test_removing_the_stated_neighbours_moves_the_blend_more_than_random_ones(mules):
    model, graph, rows, _, explanations = mules
    random, falls = np.random.default_rng(0), []
    for row, explanation in list(zip(rows, explanations, strict=True))[:6]:
        partners = graph.symmetrised[[row]].indices
        stated = graph.ids.get_indexer(explanation.nodes["id"])
        stated = stated[np.isin(stated, partners)][:2]
        for chosen in (stated, random.choice(np.setdiff1d(partners, stated), 2)):
            ends = np.array([graph.transfers.source, graph.transfers.target])
            stays = ~((ends == row).any(axis=0) & np.isin(ends, chosen).any(axis=0))
            changed = Graph(graph.transfers.take(stays), graph.features, graph.ids)
            after = model.predict_proba(changed, same_ids=True)[row, 1]
            falls.append(logit(model.probabilities_[row, 1]) - logit(after))
    assert np.mean(falls[::2]) > np.mean(falls[1::2]) + 1


def test_an_explanation_is_of_the_prediction_and_names_other_labelled_cases(mules):
    model, graph, rows, _, explanations = mules
    assert [e.probability for e in explanations] == pytest.approx(
        model.probabilities_[rows, 1], abs=1e-5
    )
    assert "cycle" in " ".join(map(str, explanations))
    drawn = [(e.centre, nx.simple_cycles(e.scene.to_networkx())) for e in explanations]
    assert np.mean([any(centre in cycle for cycle in cycles) for centre, cycles in drawn]) > 0.9
    labelled = model.explain(graph, graph.ids[0], towards=True)
    assert labelled.label
    assert graph.ids[0] not in labelled.similar["id"].tolist()
    assert labelled.similar["id"].isin(graph.ids[::2]).all()
    with pytest.raises(InputError, match="no id 'nobody'"):
        model.explain(graph, "nobody")


@pytest.mark.parametrize("model", [NodeClassifier(folds=2), TRIGNN(folds=2, epochs=60)])
@pytest.mark.parametrize("width", [4, 120], ids=["table", "words"])
def test_the_column_that_decides_is_named_first(model, width):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((160, width)) < 0.05, dtype=float).add_prefix("c")
    table["<flag>"] = np.arange(160) % 2.0
    graph = Graph(random.random((160, 160)) < 0.01, table)
    model.set_params(random_state=0).fit(graph, table["<flag>"][:100])
    assert model.explain(graph, 131, towards=1.0).reasons["reason"][0].startswith("'<flag>': 1")


@pytest.mark.parametrize(
    "model", [GraphClassifier(folds=2, adversarial=False), SAGCN(folds=1, epochs=15)]
)
def test_the_transfer_that_decides_a_graph_is_named_first(model):
    random = np.random.default_rng(0)
    edges = pd.DataFrame({"case": np.repeat(np.arange(60), 8), "from": np.tile(np.arange(8), 60)})
    edges = edges.assign(to=edges["from"] + 1, amount=random.uniform(1, 2, 480))
    edges.loc[(edges["case"] % 2 == 1) & (edges["from"] == edges["case"] % 7), "amount"] = 500
    graphs = GraphSet.from_edges(edges)
    model.set_params(random_state=0).fit(graphs, {case: case % 2 for case in range(50)})
    explanation = model.explain(graphs, 53)
    assert explanation.transfers.iloc[0].tolist() == [4, 5, 500]
    assert "amount" in explanation.reasons["reason"][0]


@pytest.mark.parametrize("is_forest", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_trees_contributions_add_up_to_their_log_odds(mules, is_forest, n_classes):
    store, labels = FeatureStore(mules[1]), pd.Series(np.arange(600) % n_classes)
    training = TrainingSet(labels, labels[:0], 600, n_classes, families=families_for("nodes"))
    trees = Trees("trees", is_forest).fit(store, training)
    cases = [Attribution(row, np.array([-1, 1, 0][:n_classes]), False) for row in range(9)]
    trees.attribute(store, training.known, cases, 1.0)
    logs = np.log(trees.predict_proba(store, np.arange(9), training.known))
    totals = [sum(case.columns.values()) for case in cases]
    assert np.diff(totals) == pytest.approx(np.diff(logs[:, 1] - logs[:, 0]))
