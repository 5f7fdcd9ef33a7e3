"""The protocol of a learner, and the labels that one may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from graphshape.features import FeatureFamily, FeatureStore
from graphshape.features.registry import FittedFamily
from graphshape.learners.attribution import Attribution
from graphshape.runtime.state import State, from_plain, to_plain
from graphshape.tasks.folds import UNKNOWN

MOST_LABELS_FOR_NETWORKS = 20_000
LOGIT_FLOOR = 0.002


@dataclass(frozen=True)
class TrainingSet:
    """All that a learner is told of the labels. Those that will score it are not in here.

    Attributes:
        train: the class numbers to learn from, indexed by position of the row.
        validation: likewise, those by which it may stop and choose its settings.
        labelled: the positions of all labelled rows, the same in every fold, so that folds can
            share work on them.
        families: the columns that the user chose, for a learner that reads a table.
        teachers: the learners that it named, fitted on the same labels.
        may_pool: whether `validation` was merely set aside from `train`, and may rejoin it.
        weights: how much each of the `n_rows` rows counts, or `None` if all count alike.
        groups: by position, values that keep rows together if the training set is split further.
        effort: how much to try: "quick", "normal" or "best".
        deadline: when to stop with the best so far, as `time.time` counts.
    """

    train: pd.Series
    validation: pd.Series
    n_rows: int
    n_classes: int
    seed: int = 0
    labelled: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    families: Sequence[FeatureFamily] = ()
    teachers: Sequence[Learner] = ()
    may_pool: bool = False
    weights: np.ndarray | None = None
    groups: pd.Series | None = None
    effort: str = "normal"
    deadline: float = np.inf

    @property
    def rows(self) -> np.ndarray:
        return self.train.index.to_numpy()

    @property
    def codes(self) -> np.ndarray:
        return self.train.to_numpy()

    @property
    def row_weights(self) -> np.ndarray | None:
        """The weights of the rows of `train`."""
        return None if self.weights is None else self.weights[self.rows]

    @property
    def known(self) -> np.ndarray:
        """The (n_rows,) class numbers of `train`, and `UNKNOWN` elsewhere."""
        known = np.full(self.n_rows, UNKNOWN)
        known[self.rows] = self.codes
        return known

    def at_most(self, count: int) -> Self:
        """Return a sample of `count` labels that keeps every class; a quarter as many validate."""

        def sample(labels: pd.Series, size: int) -> pd.Series:
            shuffled = labels.iloc[np.random.default_rng(self.seed).permutation(len(labels))]
            return shuffled[(np.arange(len(labels)) < size) | ~shuffled.duplicated()].sort_index()

        train, validation = sample(self.train, count), sample(self.validation, count // 4)
        return replace(self, train=train, validation=validation)

    def stratified(self, count: int) -> tuple[pd.Series, np.ndarray | None]:
        """Return about `count` of `train`, with rare classes whole, and weights that undo that."""
        if len(self.train) <= count:
            return self.train, self.row_weights
        sizes = np.bincount(self.codes)
        most = np.interp(
            count,
            [np.minimum(sizes, size).sum() for size in np.sort(sizes)],
            np.sort(sizes),
            count / len(sizes),
        )
        shares = np.minimum(most / np.maximum(sizes, 1), 1)
        is_kept = np.random.default_rng(self.seed).random(len(self.train)) < shares[self.codes]
        sample = self.train[is_kept]
        weights = (1 if self.weights is None else self.weights[sample.index]) / shares[sample]
        return sample, weights / weights.mean()

    def all_classes(self, probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Return probabilities of these class numbers, with zeros for every other class."""
        widened = np.zeros((len(probabilities), self.n_classes))
        widened[:, classes] = probabilities
        return widened


class Predictor(Protocol):
    """What the loop over folds fits and scores."""

    def fit(self, store: FeatureStore, training: TrainingSet) -> Predictor:
        """Learn from the training set, and return the fitted predictor, usually `self`."""

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return (rows, classes) probabilities for the rows at these positions, on any data.

        `known` holds every row's class number or `UNKNOWN`. A row's own must never reach it.
        """


@runtime_checkable
class Learner(Predictor, Protocol):
    """A member of a blend. Subclass it as a dataclass, whose fields are then its saved state.

    Attributes:
        key: the name in `learners=`, `members_`, `LEARNERS` and saved models.
        tasks: the keys of the tasks that it serves; none means all.
        reads_labels: whether its predictions use other rows' known labels.
        stops_early: whether it needs validation labels. If so, the folds' fits are averaged, and
            otherwise it is fitted once more on all labels.
        expensive: whether it must earn a larger weight to stay beyond the first folds.
        uses_shape: whether `shape=False` leaves it out.
        teachers: the keys of learners whose predictions it learns from.
    """

    key: str
    tasks: tuple[str, ...] = ()
    reads_labels: bool = False
    stops_early: bool = False
    expensive: bool = False
    uses_shape: bool = False
    teachers: tuple[str, ...] = ()

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        """Return whether the data has what it reads."""
        return True

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        """Return whether it is worth trying unasked, with this many labels and classes."""
        return True

    def prepare(self, store: FeatureStore, training: TrainingSet) -> None:
        """Put into the store what all folds share, before they divide the threads among them."""
        return None

    def fit(self, store: FeatureStore, training: TrainingSet) -> Learner:
        """Learn from the training set, and return the fitted learner, usually `self`."""

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        """Add to each case `weight` times the effect of each column and node on its logits."""
        return None

    def embed(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        """Return a learned vector for each row: a network's last hidden layer, or else logits."""
        return centred_logits(self.predict_proba(store, np.arange(len(known)), known))

    def fitted_families(self) -> list[FittedFamily]:
        """Return the families that give values and words to the columns that it attributes to."""
        return []

    def choices(self) -> dict[str, Any]:
        """Return the settings that validation chose."""
        return {}

    def state(self) -> State:
        """Return all that its predictions depend on, as dicts, lists, scalars and arrays."""
        return to_plain(self) | {"key": self.key}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild a fitted learner from what `state` returned."""
        return from_plain(cls, state)


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return (rows, classes) marks; a row of zeros for `UNKNOWN`."""
    return (codes[:, None] == np.arange(n_classes)).astype(np.float32)


def centred_logits(probabilities: np.ndarray, floor: float = LOGIT_FLOOR) -> np.ndarray:
    """Return log probabilities of mean 0 in each row. The floor lets none rule a class out."""
    logs = np.log(probabilities + floor / probabilities.shape[1], dtype=np.float32)
    return logs - logs.mean(axis=1, keepdims=True)


def softmax_parameters(model: Any, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a scikit-learn linear classifier's (inputs, classes) slopes and (classes,) bias."""
    fitted = np.vstack([model.coef_.T, model.intercept_])
    parameters = np.zeros((len(fitted), n_classes), dtype=np.float32)
    parameters[-1] = -10  # for a class that is not among the labels
    parameters[:, model.classes_] = fitted if fitted.shape[1] > 1 else fitted * [-0.5, 0.5]
    return parameters[:-1], parameters[-1]
