"""The classes' shares among the labels, as the same answer for every row."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from graphshape.features import FeatureStore
from graphshape.learners.base import Learner, TrainingSet


@dataclass(eq=False, repr=False)
class ClassPrior(Learner):
    """It stands in where another learner has nothing to learn from."""

    key = "class shares"
    shares: np.ndarray = field(init=False)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return False

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        counts = np.bincount(training.codes, training.row_weights, training.n_classes) + 0.1
        self.shares = counts / counts.sum()
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return np.tile(self.shares, (len(rows), 1))
