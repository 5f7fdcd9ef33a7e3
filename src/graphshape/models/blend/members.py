"""What a blend asks of its members, and what it lets them see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from graphshape.graph import GraphSet
from graphshape.graph.graphset import MOST_NODES_AT_ONCE
from graphshape.reuse import reusing

UNKNOWN = -1
MOST_LABELS_FOR_NETWORKS = 20_000


@dataclass(frozen=True)
class Lesson:
    """Class numbers per row, `UNKNOWN` wherever a label is absent or hidden.

    A member learns from `known`. It may stop and choose its settings by `checked`. Its
    `teachers` have learned from the same labels.
    """

    known: np.ndarray
    checked: np.ndarray
    n_classes: int
    seed: int
    teachers: tuple[Member, ...] = ()

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.known != UNKNOWN)

    @property
    def truth(self) -> np.ndarray:
        return self.known[self.rows]

    def at_most(self, count: int) -> Self:
        """With a sample of the labels that keeps every class; a quarter as many check."""
        known, checked = np.full((2, len(self.known)), UNKNOWN)
        for codes, kept, most in ((self.known, known, count), (self.checked, checked, count // 4)):
            rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(codes != UNKNOWN))
            rows = np.append(rows[:most], rows[np.unique(codes[rows], return_index=True)[1]])
            kept[rows] = codes[rows]
        return replace(self, known=known, checked=checked)


class Member(Protocol):
    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        """(rows, classes). A row's own entry in `known` never reaches it."""


@dataclass(frozen=True)
class Candidate:
    """A way to make a member.

    One that `stops_early` needs labels to check against, so the folds' members are kept and
    averaged; any other is trained once more on all labels. One that `is_dear` stays only if the
    first folds show that it helps.
    """

    name: str
    fit: Callable[[Any, Lesson], Member]
    reads_labels: bool = False
    stops_early: bool = False
    is_dear: bool = False
    teachers: tuple[str, ...] = ()  # names of earlier candidates


def per_class(model: Any, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """A scikit-learn linear model's (inputs, classes) slopes and its bias, for a softmax."""
    found = np.vstack([model.coef_.T, model.intercept_])
    whole = np.zeros((len(found), n_classes), dtype=np.float32)
    whole[-1] = -10  # for a class that is not among the labels
    whole[:, model.classes_] = found if found.shape[1] > 1 else found * [-0.5, 0.5]
    return whole[:-1], whole[-1]


@dataclass(frozen=True)
class Shares:
    """The same answer for every row: the classes' shares among the labels."""

    shares: np.ndarray

    @classmethod
    def fit(cls, _: Any, lesson: Lesson) -> Self:
        counts = np.bincount(lesson.truth, minlength=lesson.n_classes) + 0.1
        return cls(counts / counts.sum())

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return np.tile(self.shares, (len(rows), 1))


@dataclass(frozen=True)
class Network:
    """One of our estimators as a member."""

    estimator: Any
    columns: np.ndarray  # the number of each of its classes
    n_classes: int

    @classmethod
    def fit(cls, estimator: Any, scene: Any, lesson: Lesson) -> Self:
        lesson = lesson.at_most(MOST_LABELS_FOR_NETWORKS)
        data, codes = scene.data, np.array([lesson.known, lesson.checked])
        if isinstance(data, GraphSet) and data.n_nodes > MOST_NODES_AT_ONCE:
            is_shown = (codes != UNKNOWN).any(axis=0)  # the others' turn comes if this member stays
            data, codes = data[is_shown], codes[:, is_shown]
        parts = (pd.Series(own)[own != UNKNOWN] for own in codes)
        estimator.set_params(random_state=lesson.seed, n_jobs=scene.n_jobs, device=scene.device)
        with reusing(None if data is scene.data else {}):
            estimator.learn(data, *parts)
        return cls(estimator, estimator.classes_, lesson.n_classes)

    def on(self, scene: Any) -> Any:
        return self.estimator.set_params(n_jobs=scene.n_jobs, device=scene.device)

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        found = np.zeros((len(rows), self.n_classes))
        data, estimator = scene.data, self.on(scene)
        if (
            isinstance(data, GraphSet)
            and 2 * len(rows) < len(data)
            and not estimator.remembers(data)
        ):
            data, rows = data[rows], np.arange(len(rows))
        found[:, self.columns] = estimator.infer(data, known)[rows]
        return found
