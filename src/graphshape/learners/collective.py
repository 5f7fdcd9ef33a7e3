"""Collective classification over the links that have a single transfer."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.features.single_links import single_links
from graphshape.learners.attribution import Attribution, rows_of
from graphshape.learners.base import TrainingSet, centred_logits, one_hot, softmax_parameters
from graphshape.learners.logistic import MOST_ROWS, Logistic
from graphshape.learners.nearby_labels import ONE_OFF
from graphshape.runtime.native import linear_solver
from graphshape.structure.aggregates import SUMMARIES, summarise
from graphshape.tasks.folds import UNKNOWN

MOST_CLASSES, FLOOR = 8, 1e-6


@dataclass(eq=False, repr=False)
class CollectiveLogistic(Logistic):
    """A second logistic regression, on the first one's logits and on a node's one-time partners.

    A partner counts by its label or, if it has none, by the first regression's probabilities.
    """

    key, reads_labels = "logistic regression with nearby labels", True
    second_slopes: np.ndarray = field(init=False)
    second_bias: np.ndarray = field(init=False)
    floor: float = FLOOR

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return training.n_classes <= MOST_CLASSES and super().is_default(store, training)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        super().fit(store, training)
        sample, model = training.at_most(MOST_ROWS), LogisticRegression(alpha=1.0, max_iter=100)
        inputs = self._second_inputs(store, sample.rows, training.known)
        with linear_solver():
            model.fit(inputs, sample.codes, sample_weight=sample.row_weights)
        self.second_slopes, self.second_bias = softmax_parameters(model, training.n_classes)
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        inputs = self._second_inputs(store, rows, known)
        return softmax(inputs @ self.second_slopes + self.second_bias, axis=1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        n_classes, columns = len(self.bias), self.table.unpooled(store)
        for case, inputs in zip(
            cases, self._second_inputs(store, rows_of(cases), known), strict=True
        ):
            slopes = weight * self.second_slopes @ case.direction
            through = self.slopes @ (slopes[:n_classes] - slopes[:n_classes].mean())
            case.add_columns(columns.names, np.nan_to_num(columns.values[case.row] * through))
            effect = inputs[n_classes:] @ slopes[n_classes:]
            case.add_columns([Column("label", "", over=ONE_OFF[2])], np.array([effect]))

    def _second_inputs(
        self, store: FeatureStore, rows: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Return the rows' logits, and the sum, mean and greatest of their partners' classes."""
        links = single_links(store)[2][rows]
        needed, beliefs = np.union1d(rows, links.indices), one_hot(known, len(self.bias))
        first = super().predict_proba(store, needed, known)
        beliefs[needed] += first * (known[needed, None] == UNKNOWN)
        summaries = np.nan_to_num(summarise(links, beliefs))
        pooled = (summaries[:, SUMMARIES.index(name)] for name in ("mean", "greatest"))
        logits = centred_logits(first[needed.searchsorted(rows)], self.floor)
        return np.hstack([logits, np.log1p(links @ beliefs), *pooled])
