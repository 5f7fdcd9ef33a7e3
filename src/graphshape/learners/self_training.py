"""Self-training: a linear model of the attributes, fitted to other learners' pseudo-labels."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, normalised_adjacency
from graphshape.features.attributes import attribute_encoder, has_wide_attributes, unit_attributes
from graphshape.features.columns import encoded_names
from graphshape.features.encoding import Encoder
from graphshape.learners.attribution import (
    Attribution,
    add_gradient_times_input,
    diffusion_influence,
    linear_gradient,
)
from graphshape.learners.base import (
    Learner,
    TrainingSet,
    centred_logits,
    one_hot,
    softmax_parameters,
)
from graphshape.runtime.native import linear_solver

MOST_PSEUDO_LABELS = 50_000
TRUSTED_SHARE, COST = 0.8, 3.0  # of each class's pseudo-labels; and the inverse of the penalty


def sampled_rows(training: TrainingSet) -> np.ndarray:
    """Return a sample of all rows, labelled or not, to give pseudo-labels to."""
    return np.random.default_rng(training.seed).permutation(training.n_rows)[:MOST_PSEUDO_LABELS]


@dataclass(eq=False, repr=False)
class SelfTraining(Learner):
    """With thousands of examples it finds telling words that no labelled node happens to use.

    Its probabilities are then smoothed over the edges.
    """

    key, tasks, expensive = "self-training", ("nodes",), True
    teachers = ("forest on attributes", "propagation")
    smoothing: Diffusion = field(default_factory=lambda: Diffusion(steps=4))
    encoder: Encoder | None = field(init=False)
    slopes: np.ndarray = field(init=False)
    bias: np.ndarray = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return has_wide_attributes(store) and store.task.graph.symmetrised.nnz > 0

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        rows = np.union1d(sampled_rows(training), training.rows[:MOST_PSEUDO_LABELS])
        known, self.encoder = training.known, attribute_encoder(store)
        logits = [centred_logits(t.predict_proba(store, rows, known)) for t in training.teachers]
        votes = softmax(np.sum(logits, axis=0), axis=1) + 2 * one_hot(
            known[rows], training.n_classes
        )
        classes = votes.argmax(axis=1)
        is_sure = pd.Series(votes.max(axis=1)).groupby(classes).rank(pct=True) > 1 - TRUSTED_SHARE
        model = LogisticRegression(alpha=1 / COST, solver="lbfgs", max_iter=40)
        with linear_solver():
            model.fit(unit_attributes(store, self.encoder)[rows[is_sure]], classes[is_sure])
        self.slopes, self.bias = softmax_parameters(model, training.n_classes)
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        unsmoothed = softmax(unit_attributes(store, self.encoder) @ self.slopes + self.bias, axis=1)
        return normalize(self.smoothing(normalised_adjacency(store), unsmoothed)[rows], "l1")

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        inputs = unit_attributes(store, self.encoder), encoded_names("attribute", self.encoder)
        influence = diffusion_influence(self.smoothing, normalised_adjacency(store))
        add_gradient_times_input(cases, *inputs, linear_gradient(self.slopes), influence, weight)
