"""Collective inference: the trees' predictions inform each other along the edges."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import stats
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.learners.attribution import Attribution, add_whole_effect, rows_of
from graphshape.learners.base import Learner, TrainingSet, centred_logits, one_hot
from graphshape.learners.class_prior import ClassPrior
from graphshape.learners.trees import MOST_CLASSES_AS_COLUMNS, Trees
from graphshape.structure.products import means_over, product
from graphshape.tasks.folds import UNKNOWN

MOST_NODES, FEWEST_PAIRS, LEAST_ASSORTATIVITY = 200_000, 20, 0.2
SIGNIFICANCE = 0.01


@dataclass(eq=False, repr=False)
class NeighboursPredictions(Learner):
    """Mean-field inference, with the trees' predictions as each node's own evidence.

    It stands in for nearby labels where none is known. A labelled node gives no evidence: the trees
    know it by heart, and would seem better than they will be on a new graph.

    Attributes:
        affinities: (classes, classes) how much more often than by chance two classes are linked.
        independent: neighbours overlap, so beyond this many, n count as the root of n times it.
    """

    key, tasks, teachers = "neighbours' predictions", ("nodes",), ("trees",)
    expensive = True
    rounds: int = 12
    independent: float = 6.0
    trees: Trees = field(init=False)
    shares: np.ndarray = field(init=False)
    affinities: np.ndarray = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return store.task.graph.symmetrised.nnz > 0

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        """Only where linked labelled nodes share a class far more often than by chance."""
        if training.n_classes > MOST_CLASSES_AS_COLUMNS or training.n_rows > MOST_NODES:
            return False
        if (total := (pairs := _linked_pairs(store, training)).sum()) < 2 * FEWEST_PAIRS:
            return False
        chance = np.sum((pairs.sum(axis=0) / total) ** 2)
        return bool(pairs.trace() / total - chance > LEAST_ASSORTATIVITY * (1 - chance))

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self | ClassPrior:
        if not isinstance(trees := training.teachers[0], Trees):
            return ClassPrior().fit(store, training)
        counts = np.bincount(training.codes, minlength=training.n_classes) + 1
        self.trees, self.shares = trees, counts / counts.sum()
        pairs = _linked_pairs(store, training) + FEWEST_PAIRS * np.outer(self.shares, self.shares)
        # Inference would split two classes that nothing tells apart at random, and be sure of it.
        columns = trees.table.unpooled(store)
        local = [place for place, column in enumerate(columns.names) if column.kind != "shape"]
        alike = _indistinct(np.nan_to_num(columns.values[training.rows][:, local]), training)
        count, groups = connected_components(alike)
        pairs = (merge := np.eye(count)[groups]).T @ pairs @ merge
        self.affinities = merge @ (pairs * pairs.sum() / np.outer(*[pairs.sum(0)] * 2)) @ merge.T
        return self if count > 1 else ClassPrior().fit(store, training)

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return softmax(np.log(self.shares) + self._from_neighbours(store, known)[rows], axis=1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        logits = self._from_neighbours(store, known)[rows_of(cases)]
        add_whole_effect(cases, Column("pattern", "neighbours' predictions"), logits, weight)

    def _from_neighbours(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        """Return the (nodes, classes) logits that each node's neighbours give it."""
        links, unlabelled = store.task.graph.symmetrised, np.flatnonzero(known == UNKNOWN)
        own, degrees = np.tile(np.log(self.shares), (len(known), 1)), np.diff(links.indptr)
        if len(unlabelled):
            own[unlabelled] = centred_logits(self.trees.predict_proba(store, unlabelled, known))
        counts = np.minimum(degrees, np.sqrt(self.independent * degrees))[:, None]
        means, given = means_over(links), np.zeros_like(own)
        for _ in range(self.rounds):
            sent = softmax(own + given, axis=1) @ self.affinities
            # Measured against the average neighbour, no class can take over the whole graph.
            sent = np.log(sent / np.average(sent, axis=0, weights=degrees + 1e-9))
            given = (given + counts * product(means, sent)) / 2
        return given


def _indistinct(values: np.ndarray, training: TrainingSet) -> np.ndarray:
    """Return (classes, classes) marks of the pairs whose means differ clearly in no column."""
    marks = one_hot(training.codes, training.n_classes).astype(np.float64)
    sizes = np.maximum(marks.sum(axis=0), 1)
    means = marks.T @ values / sizes[:, None]
    spreads = (values - means[training.codes]).std(axis=0) + 1e-6
    gaps = (np.abs(means[:, None] - means) / spreads).max(axis=2, initial=0)
    chances = 2 * stats.t.sf(gaps / np.sqrt(1 / sizes[:, None] + 1 / sizes), len(values) - 1)
    return chances * values.shape[1] >= SIGNIFICANCE * bool(values.size)


def _linked_pairs(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    """Return (classes, classes) counts of the edges between labelled nodes, each both ways."""
    among = store.task.graph.symmetrised[training.rows][:, training.rows].tocoo()
    pairs = np.zeros((training.n_classes,) * 2)
    np.add.at(pairs, tuple(training.codes[end] for end in among.coords), 1)
    return pairs
