"""Who may see which label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape.errors import check_count, listed
from graphshape.graph.ids import as_index, check_classes
from graphshape.progress import note

VALIDATION_EVERY = 5  # of a fold's training labels, every fifth is kept to choose and to stop
FEWEST_TO_VALIDATE = 5


@dataclass(frozen=True)
class Fold:
    """Positions of rows to train on, to choose and stop by, and to leave wholly unseen."""

    train: np.ndarray
    validation: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class Targets:
    """`codes` holds each row's place among `classes`, or -1 where the label is unknown."""

    classes: np.ndarray
    codes: np.ndarray
    folds: list[Fold]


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
        counts = np.bincount(codes[rows])
        if (counts < n_folds).any():
            note(
                f"Fewer than {n_folds} examples of {listed(classes[counts < n_folds])}: "
                "expect few such predictions, and a rough estimate."
            )
        # Dealing shuffled rows class by class stratifies, however small a class is.
        shuffled = random.permutation(rows)
        dealt = shuffled[np.argsort(codes[shuffled], kind="stable")]
        count = min(n_folds, len(rows))
        hands = [dealt[start::count] for start in range(count)] if count > 1 else [nobody]
        folds = [_fold(dealt, hand, codes, random) for hand in hands]
    return Targets(
        np.array(classes.tolist())
        if classes.dtype.kind in "biuf"
        else classes.to_numpy(dtype=object),
        codes,
        folds,
    )


def _fold(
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
