"""Splitting labelled rows into folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from graphshape.graph.ids import as_index, check_classes, sorted_unique
from graphshape.runtime.errors import InputError, check_count, listed
from graphshape.runtime.progress import note

UNKNOWN = -1  # the class number of a row whose label is absent or hidden
VALIDATION_EVERY = 5  # of a fold's training labels, every fifth is kept to choose and to stop
FEWEST_TO_VALIDATE = 5


@dataclass(frozen=True)
class Fold:
    """Positions of the rows to train on, to tune and stop by, and to leave wholly unseen."""

    train: np.ndarray
    validation: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class FoldPlan:
    """Labels and their folds.

    Attributes:
        codes: each row's place among `classes`, or `UNKNOWN`.
        trainable: the labelled rows, without those that the user gave only to validate.
        weights: how much each row counts, or `None` if all count alike.
        effort, deadline: how much to try, and until when, as `time.time` counts.
    """

    classes: np.ndarray
    codes: np.ndarray
    trainable: np.ndarray
    folds: list[Fold]
    weights: np.ndarray | None = None
    effort: str = "normal"
    deadline: float = np.inf


def plan_folds(
    n_rows: int,
    labels: pd.Series,
    validation: pd.Series | None,
    n_folds: int,
    random: np.random.RandomState,
    groups: np.ndarray | None = None,
    times: pd.Series | None = None,
) -> FoldPlan:
    """Plan stratified cross-validation, or one fold without held-out rows if `validation` is given.

    The Series are by position. Rows with equal `groups` are held out together. With `times`,
    each fold is a period, which is predicted from the periods before it.
    """
    check_count("folds", n_folds, 1)
    given = labels
    if validation is not None:
        labels = labels.drop(validation.index, errors="ignore")
        check_classes(labels)
        given = pd.concat([labels, validation])
    classes = check_classes(given)
    codes = np.full(n_rows, UNKNOWN)
    codes[given.index] = classes.get_indexer(as_index(given))
    names = np.array(classes.tolist()) if classes.dtype.kind in "biuf" else classes.to_numpy(object)
    rows, no_rows = labels.index.to_numpy(), np.empty(0, dtype=np.int64)
    if validation is not None:
        return FoldPlan(names, codes, rows, [Fold(rows, validation.index.to_numpy(), no_rows)])
    rows = shuffled_by_class(rows, codes, random)
    if n_folds == 1:
        held_out = [no_rows]
    elif times is not None:
        pairs = forward_folds(times[rows].to_numpy(), n_folds)
        folds = [
            fold_without(rows[earlier], rows[period], codes, random) for earlier, period in pairs
        ]
        return FoldPlan(names, codes, np.sort(rows), folds)
    elif groups is None:
        held_out = round_robin(rows, n_folds)
    else:
        held_out = [rows[f] for f in group_folds(groups[rows], codes[rows], n_folds, random)]
    folds = [fold_without(rows, part, codes, random) for part in held_out]
    return FoldPlan(names, codes, np.sort(rows), folds)


def note_rare_classes(labels: pd.Series, n_folds: int) -> None:
    counts = labels.value_counts(sort=False)
    if len(rare := sorted_unique(counts.index[counts < n_folds])):
        note(
            f"Fewer than {n_folds} examples of {listed(rare)}: "
            "expect few such predictions, and a rough estimate."
        )


def shuffled_by_class(
    rows: np.ndarray, codes: np.ndarray, random: np.random.RandomState
) -> np.ndarray:
    """Sort rows by class and shuffle each. `round_robin` then stratifies, however small a class."""
    shuffled = random.permutation(rows)
    return shuffled[np.argsort(codes[shuffled], kind="stable")]


def round_robin(rows: np.ndarray, n_folds: int) -> list[np.ndarray]:
    return [rows[start::n_folds] for start in range(min(n_folds, len(rows)))]


def group_folds(
    groups: np.ndarray | pd.Series, codes: np.ndarray, n_folds: int, random: np.random.RandomState
) -> list[np.ndarray]:
    """Return the positions in each of up to `n_folds` stratified folds that split no group."""
    numbers, names = pd.factorize(groups)
    if len(names) < 2:
        raise InputError("The labelled rows form one group only. Split another way.")
    if len(names) <= n_folds:
        return [np.flatnonzero(numbers == number) for number in range(len(names))]
    # scikit-learn balances only classes that can reach every fold.
    common = np.where(np.bincount(codes)[codes] >= n_folds, codes, np.bincount(codes).argmax())
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=random)
    return [test for _, test in splitter.split(codes, common, numbers) if len(test)]


def forward_folds(times: np.ndarray, n_folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Cut `n_folds` + 1 periods. For each but the first, return the rows before it and in it."""
    cuts = np.quantile(times, np.arange(1, n_folds + 1) / (n_folds + 1), method="inverted_cdf")
    periods = np.searchsorted(cuts, times)  # equal times stay together
    if len(later := np.unique(periods)[1:]) == 0:
        raise InputError("Nearly all labelled rows have the same time. Split another way.")
    return [(np.flatnonzero(periods < k), np.flatnonzero(periods == k)) for k in later]


def fold_without(
    rows: np.ndarray, held_out: np.ndarray, codes: np.ndarray, random: np.random.RandomState
) -> Fold:
    """Split the rows that are not held out into training and, if enough, stratified validation."""
    rest = random.permutation(rows[~np.isin(rows, held_out)])
    place_in_class = pd.Series(codes[rest]).groupby(codes[rest]).cumcount().to_numpy()
    validates = place_in_class % VALIDATION_EVERY == VALIDATION_EVERY // 2
    validates &= validates.sum() >= FEWEST_TO_VALIDATE
    return Fold(np.sort(rest[~validates]), np.sort(rest[validates]), np.sort(held_out))
