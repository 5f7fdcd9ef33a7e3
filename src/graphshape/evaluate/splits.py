"""Ways to part labelled rows into training, validation and test."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graphshape.ensemble.planning import holdout_groups
from graphshape.features import FeatureStore
from graphshape.graph.ids import Labels, check_classes, known_labels, locate_labels
from graphshape.graph.tables import as_floats
from graphshape.runtime.errors import InputError, check_between, check_count, listed, quoted
from graphshape.tasks.folds import (
    fold_without,
    forward_folds,
    group_folds,
    round_robin,
    shuffled_by_class,
)

PARTS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "dev": 1, "test": 2}
REPEATS_OF_ONE_SPLIT = 5
Parts = list[tuple[np.ndarray, np.ndarray]]  # rows to learn from, and rows to test on


@dataclass(frozen=True)
class Split:
    """Ids. Models train on `train`, may choose settings by `validation`, and never see `test`.

    `may_pool` says that `validation` was merely set aside from the training rows, so a model that
    would rather cross-validate may take it back. `groups` and `times` are by id, if the split
    follows them. With `times`, models see no transfer from after a row's time or the test's end.
    """

    train: pd.Index
    validation: pd.Index
    test: pd.Index
    may_pool: bool = False
    groups: pd.Series | None = field(default=None, repr=False)
    times: pd.Series | None = field(default=None, repr=False)


def make_splits(
    labels: Labels,
    folds: int = 5,
    repeats: int | None = None,
    *,
    test_share: float | None = None,
    parts: pd.Series | None = None,
    groups: pd.Series | None = None,
    times: pd.Series | None = None,
    data: Any = None,
    seed: int = 0,
) -> list[Split]:
    """Stratified folds, unless one other way is chosen. A fifth of the training rows validate.

    Args:
        repeats: how often all is done, with new seeds; 1 for folds, and else 5.
        test_share: one stratified split with this share for the test.
        parts: by id, "train", "validation" or "test"; a row without one is left out.
        groups: by id; no group is on both sides of a split.
        times: by id; the rows form `folds` + 1 periods, and each is tested after all before it.
        data: the graph or the set. Folds and `test_share` then keep whole rings, and graphs that
            share transfers, on one side. Transfers are split by their times.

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
    if data is not None and parts is None and groups is None and times is None:
        store = data if isinstance(data, FeatureStore) else FeatureStore(data)
        if store.task.row_times is None:
            groups = _inferred_groups(store, known)
        else:
            times = pd.Series(store.task.row_times, store.task.ids)
    if times is not None:
        times = pd.Series(as_floats(_complete(times, known.index)), known.index)
    for _ in range(repeats):
        validation = rows[:0]
        if parts is not None:
            train, validation, test = _given(parts.reindex(known.index))
            pairs = [(train, test)]
        elif test_share is not None and times is not None:
            check_between("--test-share", test_share, 0, 1)
            is_test = (times > times.quantile(1 - test_share, "lower")).to_numpy()
            pairs = [(rows[~is_test], rows[is_test])]
        elif test_share is not None:
            numbers = rows if groups is None else groups[known.index].to_numpy()
            pairs = _by_share(codes, numbers, test_share, random)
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
            pairs = forward_folds(times.to_numpy(), folds)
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
            seen = None if times is None else times.iloc[np.union1d(train, test)]
            splits.append(Split(named[0], named[1], named[2], not len(validation), groups, seen))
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


def _by_share(
    codes: np.ndarray, groups: np.ndarray, share: float, random: np.random.RandomState
) -> Parts:
    """Draw a share of the groups, stratified by their first rows' classes."""
    check_between("--test-share", share, 0, 1)
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    order = shuffled_by_class(np.arange(len(firsts)), codes[firsts], random)
    is_drawn = np.diff(np.floor(np.arange(len(order) + 1) * share + 1e-9)) > 0
    rows = np.argsort(np.argsort(order)[numbers], kind="stable")
    is_test = np.isin(numbers[rows], order[is_drawn])
    return [(rows[~is_test], rows[is_test])]


def _inferred_groups(store: FeatureStore, labels: pd.Series) -> pd.Series | None:
    groups, _ = holdout_groups(store, locate_labels(labels, store.task.ids))
    return None if groups is None else pd.Series(groups, store.task.ids, name="groups")
