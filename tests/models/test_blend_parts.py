from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from graphshape import GraphSet
from graphshape.datasets import cash_flows
from graphshape.features.topics import likeness_graph
from graphshape.models.blend.assignment import colour_flags
from graphshape.models.blend.members import Lesson
from graphshape.models.blend.spreading import without_own
from graphshape.models.blend.weights import Weights, opinion
from graphshape.structure.colours import refined_colours


def test_weights_recover_independent_evidence_and_ignore_noise():
    random = np.random.default_rng(0)
    evidence = random.normal(0, 0.7, (3, 20_000, 2))
    truth = (random.random(20_000) < softmax(evidence[0] + evidence[1], axis=1)[:, 1]).astype(int)
    opinions = np.array(
        [opinion(softmax(k * own, 1)) for k, own in zip((1, 0.25, 1), evidence, strict=True)]
    )
    assert Weights.fit(opinions, truth, np.ones(3, bool)).factors == pytest.approx(
        [1, 4, 0], abs=0.2
    )
    assert Weights.fit(opinions, truth, np.array([True, False, True])).factors[1] == 0


def test_few_labels_let_no_lucky_member_take_over():
    random, truth = np.random.default_rng(0), np.arange(10) % 2
    scores = np.eye(2)[truth] + random.normal(size=(50, 4, 10, 2))
    shares = [Weights.fit(own, truth, np.ones(4, bool)).shares for own in scores]
    assert np.mean(np.max(shares, axis=1)) < 0.55


def test_shared_flags_are_the_optimal_assignment_kernel():
    graphs = GraphSet.from_edges(cash_flows(2, smallest=40, largest=60).transfers)
    cut = graphs.offsets[1]
    counts = [(Counter(row[:cut]), Counter(row[cut:])) for row in refined_colours(graphs.union, 2)]
    flags = colour_flags(graphs, [], 2)
    shared = np.intersect1d(flags[:, :cut], flags[:, cut:])
    assert len(shared) == sum((first & second).total() for first, second in counts) > cut


def test_without_own_keeps_the_order_of_rows():
    known, rows = np.array([0, -1, 1, 1, -1, 0, 1]), np.array([6, 1, 0, 3, 4])
    found = without_own(lambda shown, own: np.column_stack([own, shown[own]]), rows, known)
    assert found.tolist() == [[row, -1] for row in rows]


def test_likeness_links_the_nearest_and_never_nodes_without_features():
    angles = np.array([0, 0.1, 1, 1.1])
    vectors = np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), [0, 0]])
    assert likeness_graph(vectors, 1).toarray().argmax(axis=1)[:4].tolist() == [1, 0, 3, 2]
    assert likeness_graph(vectors, 1).sum() == 4


def test_a_sample_of_many_labels_keeps_the_rarest_class():
    known = np.append(np.zeros(999, int), [1, -1])
    lesson = Lesson(known, np.full(1001, -1), 2, seed=0)
    assert np.bincount(lesson.at_most(10).truth).tolist() == [10, 1]
    assert np.array_equal(lesson.at_most(1000).known, known)
