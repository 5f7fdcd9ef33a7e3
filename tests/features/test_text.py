"""Nodes' free text and transfers' memos as features: from words to reasons and saved models."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from graphshape import (
    Graph,
    GraphClassifier,
    GraphSet,
    InputError,
    NodeClassifier,
    load,
    read_graph,
)
from graphshape.evaluate.shortcuts import _candidates
from graphshape.features import FeatureStore, TextEmbeddings, memos
from graphshape.features.attributes import attribute_encoder
from graphshape.features.registry import FittedFamily
from graphshape.features.words import Vocabulary
from graphshape.topology.attributes import AttributeMetric
from graphshape.workflow.saved import open_saved

FILLERS = [a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmnr"]
LABELS = pd.Series(np.where(np.arange(80) % 2, "gambler", "tenant"))
QUICK = {"folds": 2, "random_state": 0, "n_jobs": 1}


def tables(seed=0):
    """Edges and nodes in which one word alone tells a node's class."""
    random, words = np.random.default_rng(seed), np.where(LABELS == "gambler", "Casino", "rent")
    source = np.arange(320) % 80
    edges = pd.DataFrame({"from": source, "to": random.integers(80, size=320)})
    edges["memo"] = [f"{words[node]} INV{random.integers(10**6)}/24" for node in source]
    about = [" ".join([*random.choice(FILLERS, 5), word]) for word in words]
    return edges, pd.DataFrame({"id": range(80), "about": about, "age": random.random(80)})


def described(seed=0):
    edges, nodes = tables(seed)
    return Graph.from_edges(edges, nodes, edge_features="")


def columns_of(family, data):
    store = FeatureStore(data)
    return FittedFamily.fit(store, family).transform(store)


def test_words_are_weighted_as_by_scikit_learn():
    cells = pd.concat([tables()[1]["about"], pd.Series(["bal bal bal once", ""])])
    vocabulary, theirs = Vocabulary.fit(cells), TfidfVectorizer(min_df=2, sublinear_tf=True)
    expected = theirs.fit_transform(cells).toarray()
    assert set(vocabulary.words) == set(theirs.vocabulary_)
    order = [theirs.vocabulary_[word] for word in vocabulary.words]
    np.testing.assert_allclose(vocabulary(cells).toarray(), expected[:, order], atol=1e-6)
    assert vocabulary(pd.Series([np.nan, np.nan])).nnz == 0


def test_a_model_learns_from_text_names_the_word_and_is_saved(tmp_path):
    learners = ["trees", "forest on attributes", "prototypes"]
    model = NodeClassifier(learners=learners, features=["attributes"], **QUICK)
    model.fit(described(), LABELS[:60]).save(tmp_path)
    new, loaded = described(seed=1), load(tmp_path)
    assert loaded.score(new, LABELS) > 0.95
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new), atol=1e-6)
    forest = NodeClassifier(learners=learners[1:2], **QUICK).fit(described(), LABELS[:60])
    reasons = set(forest.explain(new, 71).reasons["reason"])
    assert reasons >= {"'about' has the word 'casino'", "'about' lacks the word 'rent'"}


def test_other_columns_count_beside_text():
    edges, nodes = tables()
    nodes["area"] = np.where(nodes["age"] > 0.5, "north", "south")
    graph = Graph.from_edges(edges, nodes, edge_features="")
    for learner in "trees", "forest on attributes":
        model = NodeClassifier(learners=[learner], features=["attributes"], **QUICK)
        assert model.fit(graph, nodes["area"][:60]).score(graph, nodes["area"][60:]) > 0.9


def test_text_that_recurs_in_a_set_of_graphs_stays_text():
    edges, nodes = tables()
    graphs = GraphSet.from_edges(edges.assign(case=edges.index % 40), nodes=nodes)
    assert "casino" in attribute_encoder(FeatureStore(graphs)).words


def test_distinct_text_neither_returns_a_label_nor_looks_like_a_shortcut():
    graph = described()
    assert not AttributeMetric.fit("hvdm", graph.features, LABELS).class_shares
    assert list(_candidates(FeatureStore(graph), np.arange(80))["column"]) == ["the column 'age'"]


def test_memos_become_shares_of_each_accounts_transfers(monkeypatch):
    monkeypatch.setattr(memos, "TRANSFERS_AT_ONCE", 3)
    edges = pd.DataFrame({"from": list("aaab"), "to": list("bbcc")})
    edges["memo"] = ["RENT rent 77", None, "gift", "Rent"]
    table = columns_of(memos.Memos(), graph := Graph.from_edges(edges))
    assert list(table) == ["in_memo_has_rent", "out_memo_has_rent"]
    np.testing.assert_allclose(table, [[0, 1 / 3], [1 / 2, 1], [1 / 2, 0]], atol=1e-6)
    undirected = columns_of(memos.Memos(), Graph.from_edges(edges, directed=False))
    np.testing.assert_allclose(undirected["all_memo_has_rent"], [1 / 3, 2 / 3, 1 / 2], atol=1e-6)
    store, family = FeatureStore(graph), memos.Memos()
    rows = family.evidence(store, family.fit(store), "out_memo_has_rent", 0)
    assert graph.edges["memo"][rows].tolist() == ["RENT rent 77"]


def test_reference_numbers_in_memos_change_nothing():
    edges = tables()[0]
    plain = edges.assign(memo=edges["memo"].str.split().str[0])
    with_numbers, without = (columns_of(memos.Memos(), Graph.from_edges(e)) for e in (edges, plain))
    assert with_numbers.shape[1] == 4
    pd.testing.assert_frame_equal(with_numbers, without)


def test_a_named_column_of_phrases_is_a_memo_whose_rarer_words_become_topics():
    edges, nodes = tables()
    edges = edges.assign(said=nodes["about"].to_numpy()[edges["from"]], how="by card")
    store = FeatureStore(Graph.from_edges(edges, edge_features="said,how"))
    fitted = FittedFamily.fit(store, memos.Memos())
    assert list(fitted.state) == ["said"]
    assert fitted.transform(store).shape[1] == 2 * (memos.MOST_WORDS + memos.N_TOPICS)
    assert "casino" in fitted.family.describe("out_said_topic_1", fitted.state).text


def test_graphs_are_labelled_by_their_memos():
    edges = tables()[0]
    graphs = GraphSet.from_edges(edges.assign(case=edges["from"]))
    model = GraphClassifier(learners=["trees"], shape=False, **QUICK).fit(graphs, LABELS[:60])
    assert model.score(graphs, LABELS[60:]) == 1
    assert "share of its transfers whose 'memo' has" in model.explain(graphs, 71).reasons.reason[0]


@pytest.mark.parametrize("named", [None, ""])
def test_a_saved_model_reads_memos_as_its_fit_did(tmp_path, named):
    edges = tables()[0]
    edges.to_csv(path := tmp_path / "edges.csv", index=False)
    graph, labels = read_graph(path, edge_features=named), LABELS.rename(str)
    model = NodeClassifier(learners=["trees"], features=["flows", "memos"], **QUICK)
    model.fit(graph, labels[:60]).save(tmp_path / "model")
    assert (model.score(graph, labels[60:]) == 1) == (named is None)
    assert "INV" not in (tmp_path / "model" / "model.json").read_text()
    assert open_saved(tmp_path / "model", path).data.fingerprint == graph.fingerprint
    for memo in None, "1,250":  # neither raises a question, as it would in a column of numbers
        edges.assign(memo=memo).to_csv(path, index=False)
        opened = open_saved(tmp_path / "model", path)
        assert np.isfinite(opened.model.predict_proba(opened.data)).all()


def test_a_text_model_needs_text_and_the_extra(monkeypatch):
    model = NodeClassifier(learners=["trees"], features=[TextEmbeddings("no/model")], **QUICK)
    with pytest.raises(InputError, match="needs free text"):
        model.fit(Graph.from_edges(tables()[0], edge_features=""), LABELS)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"graphshape\[text\]"):
        model.fit(described(), LABELS)
    with pytest.raises(InputError, match="a name or a folder"):
        TextEmbeddings("")


def test_a_sentence_model_knows_words_that_the_fit_never_saw(tmp_path):
    pytest.importorskip("sentence_transformers", reason="the extra `text` is not installed")
    edges, nodes = tables()
    family = TextEmbeddings("sentence-transformers/all-MiniLM-L6-v2", dimensions=2)
    model = NodeClassifier(learners=["trees"], features=[family], **QUICK)
    model.fit(Graph.from_edges(edges, nodes), LABELS[:60]).save(tmp_path / "model")
    for table, name in (edges, "memo"), (nodes, "about"):
        table[name] = table[name].str.replace("Casino", "gambling").str.replace("rent", "lease")
    loaded, new = load(tmp_path / "model"), Graph.from_edges(edges, nodes)
    assert loaded.score(new, LABELS) > 0.9
    assert "meaning of" in loaded.explain(new, 71).reasons["reason"][0]
    assert loaded.recipe()["parameters"]["features"] == [vars(family)]

    loaded = load(tmp_path / "model")
    loaded.ensemble_.members[0].fits[0].table.families[0].state.probe[:] *= -1
    with pytest.raises(InputError, match="has changed since the fit"):
        loaded.predict(new)
    with pytest.raises(InputError, match="cannot be loaded"):
        TextEmbeddings(tmp_path).fit(FeatureStore(new))
