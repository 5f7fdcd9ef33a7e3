"""NodeClassifier() on Cora's raw abstracts, beside the same model on TF-IDF made by hand.

Usage: text_accuracy.py [words by-hand sentences]

`sentences` needs the extra `text`. Splits are 60/20/20; the validation labels weigh the learners.
"""

import sys

from common import DATA, print_header, print_row, spread
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split

from graphshape import Graph, NodeClassifier, read_graph
from graphshape.features import FeatureStore, TextEmbeddings
from graphshape.features.registry import families_for

SEEDS = range(5)
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def split(labels, seed):
    rest, test = train_test_split(labels, test_size=0.2, stratify=labels, random_state=seed)
    return *train_test_split(rest, test_size=0.25, stratify=rest, random_state=seed), test


def words(graph):
    return graph, None


def by_hand(graph):
    weighted = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(graph.features["text"])
    return Graph(graph.transfers, weighted, graph.ids, graph.directed), None


def sentences(graph):
    return graph, [*families_for("nodes"), TextEmbeddings(SENTENCE_MODEL)]


WAYS = {"words": words, "by-hand": by_hand, "sentences": sentences}


def main(ways):
    folder = DATA / "cora_text"
    graph = read_graph(folder / "edges.csv.gz", folder / "nodes.csv.gz", label="label")
    print_header("Text as", "Accuracy", "By seed")
    for way in ways:
        data, features = WAYS[way](graph)
        store, scores = FeatureStore(data), []
        for seed in SEEDS:
            train, validation, test = split(graph.labels, seed)
            model = NodeClassifier(features=features, random_state=seed)
            scores.append(model.fit(store, train, validation=validation).score(store, test))
        print_row(way, spread(scores), ", ".join(f"{100 * score:.1f}" for score in scores))


if __name__ == "__main__":
    main(sys.argv[1:] or ["words", "by-hand"])
