"""Members that learn from guesses about the unlabelled nodes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from graphshape.models.blend.members import Lesson, per_class
from graphshape.models.blend.spreading import one_hot, spread
from graphshape.models.blend.weights import opinion
from graphshape.runtime.native import linear_solver

MOST_GUESSES = 50_000
TRUSTED_SHARE, COST, SMOOTHING_STEPS = 0.8, 3.0, 4
ROUNDS, SHARPNESS, PULL_OF_LABELS = 8, 15.0, 0.3


def _sample(lesson: Lesson) -> np.ndarray:
    return np.random.default_rng(lesson.seed).permutation(len(lesson.known))[:MOST_GUESSES]


@dataclass(frozen=True)
class Student:
    """A linear model of the attributes, taught the surer guesses of other members, then spread.

    With thousands of examples it finds telling words that no labelled node happens to use.
    """

    slopes: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, scene: Any, lesson: Lesson) -> Self:
        rows = np.union1d(_sample(lesson), lesson.rows[:MOST_GUESSES])
        advice = [opinion(t.probabilities(scene, rows, lesson.known)) for t in lesson.teachers]
        guesses = softmax(np.sum(advice, axis=0), axis=1) + 2 * one_hot(
            lesson.known[rows], lesson.n_classes
        )
        classes = guesses.argmax(axis=1)
        is_sure = pd.Series(guesses.max(axis=1)).groupby(classes).rank(pct=True) > 1 - TRUSTED_SHARE
        model = LogisticRegression(alpha=1 / COST, solver="lbfgs", max_iter=40)
        with linear_solver():
            model.fit(scene.unit_attributes[rows[is_sure]], classes[is_sure])
        return cls(*per_class(model, lesson.n_classes))

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        own = softmax(scene.unit_attributes @ self.slopes + self.bias, axis=1)
        return normalize(spread(scene.view("edges"), own, SMOOTHING_STEPS)[rows], "l1")


@dataclass(frozen=True)
class Prototypes:
    """A centre per class among the smoothed topics, drawn towards the nodes that it attracts."""

    centres: np.ndarray

    @classmethod
    def fit(cls, scene: Any, lesson: Lesson) -> Self:
        labels, others = (
            one_hot(lesson.truth, lesson.n_classes),
            scene.smooth_topics[_sample(lesson)],
        )
        centres = labelled = normalize(labels.T @ scene.smooth_topics[lesson.rows])
        for _ in range(ROUNDS):
            attracted = normalize(softmax(SHARPNESS * others @ centres.T, axis=1).T @ others)
            centres = normalize(PULL_OF_LABELS * labelled + (1 - PULL_OF_LABELS) * attracted)
        return cls(centres * labelled.any(axis=1, keepdims=True))

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return softmax(SHARPNESS / 2 * scene.smooth_topics[rows] @ self.centres.T, axis=1)
