"""Using other nodes' known labels, without giving a node its own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, normalised_adjacency
from graphshape.features.columns import Column
from graphshape.features.single_links import single_links
from graphshape.learners.base import Learner, TrainingSet, one_hot
from graphshape.structure.products import means_over, product
from graphshape.tasks.folds import UNKNOWN
from graphshape.tasks.nodes import TWO_STEPS

ONE_OFF = ["one-off receivers", "one-off senders", "one-off partners"]


def out_of_fold(
    derive: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rows: np.ndarray,
    known: np.ndarray,
    n_folds: int,
) -> np.ndarray:
    """Return `derive(known, rows)`, serving a labelled row with its fold of the labels hidden.

    Leaving out just the one label would give it away, as the difference from its neighbours' view.
    """
    folds = np.random.default_rng(0).integers(n_folds, size=len(known))
    folds[known == UNKNOWN] = n_folds
    parts = [
        derive(np.where(folds == fold, UNKNOWN, known), rows[folds[rows] == fold])
        for fold in np.unique(folds[rows])
    ]
    derived = np.concatenate(parts)
    derived[np.argsort(folds[rows], kind="stable")] = derived.copy()
    return derived


@dataclass(frozen=True)
class NearbyLabels:
    """Columns of the classes' shares among labelled neighbours, and of the share that is labelled.

    They are taken over each of the task's poolings, over a diffusion, and if asked over the
    partners of a single transfer each way, which are counted rather than averaged.
    """

    n_classes: int
    by_single_transfers: bool = False
    diffusion: Diffusion = field(default_factory=Diffusion)
    folds: int = 5

    def names(self, store: FeatureStore) -> list[Column]:
        """Return a `Column` for each column. Its name is the class's number, or empty for any."""
        names = [*map(str, range(self.n_classes)), ""]
        places = [*store.task.poolings, "surroundings", *ONE_OFF * self.by_single_transfers]
        return [Column("label", name, over=place) for place in places for name in names]

    def transform(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return out_of_fold(partial(self._shares, store), rows, known, self.folds)

    def _shares(self, store: FeatureStore, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        labels, means = one_hot(known, self.n_classes), []
        for over in store.task.poolings:
            last = store.task.pooling_steps(over)[-1]
            source = product(means_over(last), labels) if over == TWO_STEPS else labels
            means.append(product(means_over(last[rows]), source))
        means.append(self.diffusion(normalised_adjacency(store), labels)[rows])
        if self.by_single_transfers:
            means += [links[rows] @ labels for links in single_links(store)]
        density, columns = np.float32(max(labels.sum(), 1) / len(labels)), []
        with np.errstate(invalid="ignore"):
            for part in means:
                total = part.sum(axis=1, keepdims=True)
                columns += [part / total, total / density]
        return np.hstack(columns)


@dataclass(eq=False, repr=False)
class LabelPropagation(Learner):
    """A learner that only passes known labels on. It learns nothing, and so works on any graph."""

    tasks, reads_labels = ("nodes",), True
    folds: int = 5
    n_classes: int = field(init=False)

    def _propagate(self, store: FeatureStore, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return store.task.graph.symmetrised.nnz > 0

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.n_classes = training.n_classes
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return out_of_fold(partial(self._propagate, store), rows, known, self.folds)
