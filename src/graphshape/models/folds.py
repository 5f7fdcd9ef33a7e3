"""Who may see which label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph import Graph, GraphSet
from graphshape.graph.geometric import check_one_target
from graphshape.graph.ids import as_index, check_classes, locate_labels, sorted_unique
from graphshape.graph.interchange import as_graph
from graphshape.runtime.errors import InputError, check_count, listed
from graphshape.runtime.progress import note

VALIDATION_EVERY = 5  # of a fold's training labels, every fifth is kept to choose and to stop
FEWEST_TO_VALIDATE = 5


@dataclass(frozen=True)
class Fold:
    """Positions of rows to train on, to choose and stop by, and to leave wholly unseen."""

    train: np.ndarray
    validation: np.ndarray
    held_out: np.ndarray

    @property
    def judges(self) -> np.ndarray:
        """The rows by which a blend weighs its members."""
        return self.held_out if len(self.held_out) else self.validation


@dataclass(frozen=True)
class Targets:
    """`codes` holds each row's place among `classes`, or -1 where the label is unknown."""

    classes: np.ndarray
    codes: np.ndarray
    folds: list[Fold]

    @property
    def taught(self) -> np.ndarray:
        """The labelled rows, without those that the user gave only to validate."""
        first = self.folds[0]
        return np.flatnonzero(self.codes >= 0) if len(first.held_out) else first.train

    def only(self, rows: np.ndarray) -> Targets:
        """With positions among these ascending rows, which include all labelled ones."""
        folds = [Fold(*(rows.searchsorted(own) for own in vars(f).values())) for f in self.folds]
        return Targets(self.classes, self.codes[rows], folds)


def plan_targets(
    labels: pd.Series,
    validation: pd.Series | None,
    n_rows: int,
    n_folds: int,
    random: np.random.RandomState,
) -> Targets:
    """One fold if `validation` is given, else cross-validation. Both are indexed by position."""
    check_count("folds", n_folds, 1)
    given = labels
    if validation is not None:
        labels = labels.drop(validation.index, errors="ignore")
        check_classes(labels)
        given = pd.concat([labels, validation])
    classes = check_classes(given)
    codes = np.full(n_rows, -1)
    codes[given.index] = classes.get_indexer(as_index(given))
    rows, nobody = labels.index.to_numpy(), np.empty(0, dtype=np.int64)
    if validation is not None:
        folds = [Fold(rows, validation.index.to_numpy(), nobody)]
    else:
        order = class_by_class(rows, codes, random)
        hands = deal(order, n_folds) if n_folds > 1 else [nobody]
        folds = [fold_around(order, hand, codes, random) for hand in hands]
    names = np.array(classes.tolist()) if classes.dtype.kind in "biuf" else classes.to_numpy(object)
    return Targets(names, codes, folds)


def note_rare_classes(labels: pd.Series, n_folds: int) -> None:
    counts = labels.value_counts(sort=False)
    if len(rare := sorted_unique(counts.index[counts < n_folds])):
        note(
            f"Fewer than {n_folds} examples of {listed(rare)}: "
            "expect few such predictions, and a rough estimate."
        )


def class_by_class(
    rows: np.ndarray, codes: np.ndarray, random: np.random.RandomState
) -> np.ndarray:
    """The rows shuffled within each class. Dealing them out stratifies, however small a class."""
    shuffled = random.permutation(rows)
    return shuffled[np.argsort(codes[shuffled], kind="stable")]


def deal(rows: np.ndarray, hands: int) -> list[np.ndarray]:
    return [rows[start::hands] for start in range(min(hands, len(rows)))]


def fold_around(
    rows: np.ndarray, held_out: np.ndarray, codes: np.ndarray, random: np.random.RandomState
) -> Fold:
    rest = random.permutation(rows[~np.isin(rows, held_out)])
    place_in_class = pd.Series(codes[rest]).groupby(codes[rest]).cumcount().to_numpy()
    validates = place_in_class % VALIDATION_EVERY == VALIDATION_EVERY // 2
    validates &= validates.sum() >= FEWEST_TO_VALIDATE
    return Fold(np.sort(rest[~validates]), np.sort(rest[validates]), np.sort(held_out))


def combine(folds: list[Fold], probabilities: list[np.ndarray]) -> np.ndarray:
    """The folds' mean, except that a held-out row is predicted by its own fold alone."""
    combined = np.mean(probabilities, axis=0)
    combined[np.concatenate([folds[0].train, folds[0].validation])] = np.nan
    for fold, own in zip(folds, probabilities, strict=True):
        combined[fold.held_out] = own[fold.held_out]
    return combined


def graph_labels(graphs: Iterable[Graph], y: Any) -> tuple[GraphSet, pd.Series]:
    """The graphs as a set, and their known labels by position."""
    data = GraphSet.of(graphs)
    if y is None and data.labels is None and not isinstance(graphs, GraphSet):
        for graph in islice(graphs, 1):
            check_one_target(as_graph(graph), 1)
    return data, _located(y, data, isinstance(graphs, GraphSet))


def _located(y: Any, graphs: GraphSet, has_ids: bool) -> pd.Series:
    """A Series is by id, unless it can only be meant in order."""
    if y is None:
        return locate_labels({} if graphs.labels is None else graphs.labels, graphs.ids)
    if isinstance(y, pd.Series):
        may_be_ids = has_ids and (y.index.dtype.kind != "i" or y.index.isin(graphs.ids).all())
        if may_be_ids or len(y) != len(graphs):
            return locate_labels(y, graphs.ids)
    if isinstance(y, Mapping):
        return locate_labels(y, graphs.ids)
    y = y.detach().cpu().numpy() if hasattr(y, "detach") else y  # a tensor
    y = y.to_numpy() if isinstance(y, pd.DataFrame) else y
    if len(y) != len(graphs):
        raise InputError(f"There are {len(y):,} labels for {len(graphs):,} graphs.")
    return locate_labels(pd.Series(list(y), dtype=object), pd.RangeIndex(len(graphs)))
