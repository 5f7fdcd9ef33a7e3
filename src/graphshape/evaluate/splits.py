"""Ways to part labelled rows into training, validation and test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape.graph.ids import Labels, check_classes, known_labels
from graphshape.graph.tables import as_floats
from graphshape.runtime.errors import InputError, check_between, check_count, listed, quoted
from graphshape.tasks.folds import fold_without, group_folds, round_robin, shuffled_by_class

PARTS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "dev": 1, "test": 2}
REPEATS_OF_ONE_SPLIT = 5
Parts = list[tuple[np.ndarray, np.ndarray]]  # rows to learn from, and rows to test on


@dataclass(frozen=True)
class Split:
    """Ids. Models train on `train`, may choose settings by `validation`, and never see `test`.

    `may_pool` says that `validation` was merely set aside from the training rows, so a model that
    would rather cross-validate may take it back.
    """

    train: pd.Index
    validation: pd.Index
    test: pd.Index
    may_pool: bool = False


def make_splits(
    labels: Labels,
    folds: int = 5,
    repeats: int | None = None,
    *,
    test_share: float | None = None,
    parts: pd.Series | None = None,
    groups: pd.Series | None = None,
    times: pd.Series | None = None,
    seed: int = 0,
) -> list[Split]:
    """Stratified folds, unless one other way is chosen. A fifth of the training rows validate.

    Args:
        repeats: how often all is done, with new seeds; 1 for folds, and else 5.
        test_share: one stratified split with this share for the test.
        parts: by id, "train", "validation" or "test"; a row without one is left out.
        groups: by id; no group is on both sides of a split.
        times: by id; the rows form `folds` + 1 periods, and each is tested after all before it.

    >>> [len(split.test) for split in make_splits(dict(enumerate("ab" * 6)), folds=3)]
    [4, 4, 4]
    """
    known = known_labels(labels)
    codes, rows = check_classes(known).get_indexer(known), np.arange(len(known))
    if sum(way is not None for way in (test_share, parts, groups, times)) > 1:
        raise InputError("Choose only one of --test-share, --split-by, --group-by and --time-by.")
    if repeats is None:
        repeats = 1 if test_share is None and parts is None else REPEATS_OF_ONE_SPLIT
    check_count("--folds", folds, 2)
    check_count("--repeats", repeats, 1)
    random, splits = np.random.RandomState(seed), []
    for _ in range(repeats):
        validation = rows[:0]
        if parts is not None:
            train, validation, test = _given(parts.reindex(known.index))
            pairs = [(train, test)]
        elif groups is not None:
            if (values := _complete(groups, known.index)).nunique() < 2:
                raise InputError(
                    f"Column {quoted(groups.name)} has one group only. Split another way."
                )
            pairs = [
                (np.setdiff1d(rows, test), test)
                for test in group_folds(values, codes, folds, random)
            ]
        elif times is not None:
            pairs = _by_time(as_floats(_complete(times, known.index)), folds)
        elif test_share is not None:
            pairs = _by_share(codes, test_share, random)
        else:
            pairs = [
                (np.setdiff1d(rows, test), test)
                for test in round_robin(shuffled_by_class(rows, codes, random), folds)
            ]
        for train, test in pairs:
            if len(np.unique(codes[train])) < 2 or not len(test):
                raise InputError(
                    f"A split has {len(test):,} test rows and training labels of "
                    f"{len(np.unique(codes[train]))} classes; it needs a test row and two classes. "
                    "Add labels, or split another way."
                )
            inner = fold_without(train, rows[:0], codes, random)
            chosen = (train, validation) if len(validation) else (inner.train, inner.validation)
            named = [known.index[np.sort(part)] for part in (*chosen, test)]
            splits.append(Split(named[0], named[1], named[2], may_pool=not len(validation)))
    return splits


def _complete(values: pd.Series, ids: pd.Index) -> pd.Series:
    values = values.reindex(ids)
    if values.hasnans:
        raise InputError(
            f"Column {quoted(values.name)} is empty for {listed(ids[values.isna()])}. Fill it in."
        )
    return values


def _given(parts: pd.Series) -> list[np.ndarray]:
    codes = parts.astype(str).str.lower().map(PARTS)
    if len(unknown := parts[parts.notna() & codes.isna()].unique()):
        raise InputError(
            f"Column {quoted(parts.name)} holds {listed(unknown)}. Use train, validation or test."
        )
    return [np.flatnonzero(codes == part) for part in range(3)]


def _by_share(codes: np.ndarray, share: float, random: np.random.RandomState) -> Parts:
    check_between("--test-share", share, 0, 1)
    order = shuffled_by_class(np.arange(len(codes)), codes, random)
    is_test = np.diff(np.floor(np.arange(len(codes) + 1) * share + 1e-9)) > 0
    return [(order[~is_test], order[is_test])]


def _by_time(times: np.ndarray, folds: int) -> Parts:
    cuts = np.quantile(times, np.arange(1, folds + 1) / (folds + 1), method="inverted_cdf")
    periods = np.searchsorted(cuts, times)  # equal times stay together
    if len(later := np.unique(periods)[1:]) == 0:
        raise InputError("Nearly all labelled rows have the same time. Split another way.")
    return [
        (np.flatnonzero(periods < period), np.flatnonzero(periods == period)) for period in later
    ]
