from collections import Counter

import numpy as np
import pandas as pd

from graphshape import GraphSet
from graphshape.datasets import cash_flows
from graphshape.features import FeatureStore
from graphshape.features.topics import knn_graph
from graphshape.learners.base import TrainingSet
from graphshape.learners.nearby_labels import out_of_fold
from graphshape.learners.wl_kernel import colour_flags
from graphshape.structure.colours import refined_colours


def test_shared_flags_are_the_optimal_assignment_kernel():
    graphs = GraphSet.from_edges(cash_flows(2, smallest=40, largest=60).transfers)
    cut = graphs.offsets[1]
    counts = [(Counter(row[:cut]), Counter(row[cut:])) for row in refined_colours(graphs.union, 2)]
    flags = colour_flags(FeatureStore(graphs), [], 2)
    shared = np.intersect1d(flags[:, :cut], flags[:, cut:])
    assert len(shared) == sum((first & second).total() for first, second in counts) > cut


def test_out_of_fold_keeps_the_order_of_rows():
    known, rows = np.array([0, -1, 1, 1, -1, 0, 1]), np.array([6, 1, 0, 3, 4])
    found = out_of_fold(lambda shown, own: np.column_stack([own, shown[own]]), rows, known, 5)
    assert found.tolist() == [[row, -1] for row in rows]


def test_likeness_links_the_nearest_and_never_nodes_without_features():
    angles = np.array([0, 0.1, 1, 1.1])
    vectors = np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), [0, 0]])
    assert knn_graph(vectors, 1).toarray().argmax(axis=1)[:4].tolist() == [1, 0, 3, 2]
    assert knn_graph(vectors, 1).sum() == 4


def test_a_sample_of_many_labels_keeps_the_rarest_class():
    labels = pd.Series(np.append(np.zeros(999, int), 1))
    training = TrainingSet(labels, labels[:0], 1001, 2)
    assert np.bincount(training.at_most(10).codes).tolist() == [10, 1]
    assert training.at_most(1000).known.tolist() == [*labels, -1]
