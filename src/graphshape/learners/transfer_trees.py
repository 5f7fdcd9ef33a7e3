"""Trees on single transfers, so that a node is as suspect as its most suspect one."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax

from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.features.motifs import Motifs, MotifState
from graphshape.features.one_offs import one_offs
from graphshape.features.registry import FittedFamily
from graphshape.features.timing import fit_windows
from graphshape.learners.attribution import Attribution
from graphshape.learners.base import Learner, TrainingSet
from graphshape.learners.class_prior import ClassPrior
from graphshape.learners.trees import Inputs, Trees
from graphshape.tasks.folds import UNKNOWN

MOST_TRANSFERS, MOST_EXAMPLES, LEAST_LABELLED_SHARE = 2_000_000, 20_000, 0.3
LOWEST_LOGIT = -9.0  # that of a node with no one-off transfer


@dataclass(eq=False, repr=False)
class TransferTrees(Trees):
    """Multiple-instance learning for two classes: a node's log odds are its transfers' greatest.

    A one-off transfer is an example if both its ends are labelled, and is of the `rare` class if
    both are. It is described by its own columns and by those of its two ends.
    """

    tasks = ("nodes",)
    key: str = "trees on transfers"
    motifs: MotifState = field(init=False)
    rare: int = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return (
            training.n_classes == 2
            and bool(fit_windows(store).lengths)
            and super().applies(store, training)
        )

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        is_dense = len(training.train) >= LEAST_LABELLED_SHARE * training.n_rows
        return is_dense and len(store.task.graph.transfers) <= MOST_TRANSFERS

    def _changes(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {"extra_trees": True, "num_leaves": min(12, settings["num_leaves"])}

    def fit(self, store: FeatureStore, training: TrainingSet) -> Learner:
        self._fit_inputs(store, training)
        self.motifs = FittedFamily.fit(store, Motifs()).state
        self.rare, known = int(np.bincount(training.codes, minlength=2).argmin()), training.known
        source, target, _ = one_offs(store, self.motifs)
        is_rare = (known[source] == self.rare) & (known[target] == self.rare)
        rows = np.flatnonzero((known[source] != UNKNOWN) & (known[target] != UNKNOWN))
        rows = rows[:: 1 + len(rows) // MOST_EXAMPLES]
        if len(np.unique(is_rare[rows])) < 2:
            return ClassPrior().fit(store, training)
        codes = np.where(is_rare[rows], self.rare, 1 - self.rare)
        weights = (
            None
            if training.weights is None
            else np.sqrt(training.weights[source[rows]] * training.weights[target[rows]])
        )
        return self._boost(store, training, self._transfers(store, rows).read(), codes, weights)

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        logits = np.zeros((len(rows), 2))
        logits[:, self.rare] = self._most_suspect(store, rows)[1]
        return softmax(logits, axis=1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        """A node's own columns keep their effects. All the others' are summed."""
        source, target, values = one_offs(store, self.motifs)
        transfers, _ = self._most_suspect(store, np.array([case.row for case in cases]))
        columns, whole = self.table.unpooled(store).names, Column("pattern", "transfer")
        for case, transfer in zip(cases, transfers, strict=True):
            if transfer >= 0:
                sends, others = source[transfer] == case.row, [whole] * len(columns)
                names = (columns + others if sends else others + columns) + [whole] * values.shape[
                    1
                ]
                inputs, before = self._transfers(store, np.array([transfer])), case.columns[whole]
                self._add_shapley(inputs._replace(names=names), [case], weight)
                effect = np.array([case.columns[whole] - before])
                case.add_nodes((target if sends else source)[[transfer]], effect)

    def _transfers(self, store: FeatureStore, rows: np.ndarray) -> Inputs:
        source, target, values = one_offs(store, self.motifs)
        return Inputs(
            self.table.unpooled(store).values, [], source[rows], values[rows], target[rows]
        )

    def _most_suspect(
        self, store: FeatureStore, nodes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's most suspect one-off transfer, or -1; and its log odds."""
        source, target, _ = one_offs(store, self.motifs)
        rows = np.flatnonzero(np.isin(source, nodes) | np.isin(target, nodes))
        best, odds = np.full(len(store.task.ids), -1), np.full(len(rows) + 1, LOWEST_LOGIT)
        if len(rows):
            odds[:-1] = self._logits(self._transfers(store, rows))[:, 1] * (2 * self.rare - 1)
        order = np.argsort(odds[:-1], kind="stable")
        for ends in source, target:
            np.maximum.at(best, ends[rows[order]], np.arange(len(rows)))
        chosen = np.append(order, -1)[best[nodes]]
        return np.append(rows, -1)[chosen], np.maximum(odds[chosen], LOWEST_LOGIT)
