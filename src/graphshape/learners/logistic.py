"""Logistic regression on a node's own columns."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from graphshape.features import FeatureStore
from graphshape.features.registry import FittedFamily
from graphshape.features.table import FeatureTable
from graphshape.features.timing import fit_windows
from graphshape.learners.attribution import Attribution
from graphshape.learners.base import Learner, TrainingSet, softmax_parameters
from graphshape.runtime.native import linear_solver

PENALTY, MOST_ROWS = 40.0, 50_000


@dataclass(eq=False, repr=False)
class Logistic(Learner):
    """A ring's members share many values exactly. Trees can memorise those, and this cannot."""

    key, tasks = "logistic regression", ("nodes",)
    table: FeatureTable = field(init=False)
    slopes: np.ndarray = field(init=False)
    bias: np.ndarray = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return bool(FeatureTable.fit(store, training.families).unpooled(store).names)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return bool(fit_windows(store).lengths)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.table, sample = FeatureTable.fit(store, training.families), training.at_most(MOST_ROWS)
        model = LogisticRegression(alpha=PENALTY, solver="lbfgs", max_iter=60)
        inputs = self._inputs(store, sample.rows)
        with linear_solver():
            model.fit(inputs, sample.codes, sample_weight=sample.row_weights)
        self.slopes, self.bias = softmax_parameters(model, training.n_classes)
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return softmax(self._inputs(store, rows) @ self.slopes + self.bias, axis=1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        columns = self.table.unpooled(store)
        for case in cases:
            effects = columns.values[case.row] * (self.slopes @ case.direction)
            case.add_columns(columns.names, weight * np.nan_to_num(effects))

    def fitted_families(self) -> list[FittedFamily]:
        return self.table.families

    def _inputs(self, store: FeatureStore, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self.table.unpooled(store).values[rows], copy=False)
