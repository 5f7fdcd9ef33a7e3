import numpy as np
import pandas as pd
import pytest

from graphshape import InputError
from graphshape.evaluate import make_splits

LABELS = pd.Series(["a"] * 80 + ["b"] * 20, index=[f"n{number}" for number in range(100)])
NUMBERS = pd.Series(np.random.default_rng(0).permutation(100), LABELS.index, name="x")


def learnt(split):
    assert pd.Index([*split.train, *split.validation, *split.test]).is_unique
    return split.train.append(split.validation)


def test_repeated_folds_are_stratified_and_cover_all():
    splits = make_splits(LABELS, folds=4, repeats=2)
    assert [LABELS[split.test].value_counts().tolist() for split in splits] == [[20, 5]] * 8
    assert sorted(name for split in splits[:4] for name in split.test) == sorted(LABELS.index)
    assert {len(learnt(split)) for split in splits} == {75}
    assert len({tuple(split.test) for split in splits}) == 8


def test_a_share_is_stratified():
    splits = make_splits(LABELS, test_share=0.3)
    assert [LABELS[split.test].value_counts().tolist() for split in splits] == [[24, 6]] * 5


def test_the_users_parts_stand():
    parts = (NUMBERS % 4).map({0: "Train", 1: "val", 2: "TEST"})
    (split,) = make_splits(LABELS, repeats=1, parts=parts)
    assert [set(NUMBERS[ids] % 4) for ids in (split.train, split.validation, split.test)] == [
        {0},
        {1},
        {2},
    ]
    assert len(split.train) == 25


@pytest.mark.parametrize("count", [3, 17])
def test_no_group_is_on_both_sides(count):
    groups = NUMBERS % count
    splits = make_splits(LABELS, groups=groups)
    assert sum(len(split.test) for split in splits) == 100
    assert not any(set(groups[learnt(split)]) & set(groups[split.test]) for split in splits)


def test_tests_come_strictly_later():
    times = pd.to_datetime(NUMBERS // 7, unit="D")
    splits = make_splits(LABELS, folds=3, times=times)
    assert len(splits) == 3
    assert all(times[learnt(split)].max() < times[split.test].min() for split in splits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": NUMBERS}, "Use train"),
        ({"parts": LABELS.map({"a": "train", "b": "test"})}, "two classes"),
        ({"groups": NUMBERS[1:]}, "empty for 'n0'"),
        ({"groups": NUMBERS * 0}, "one group"),
        ({"times": NUMBERS * 0}, "same time"),
        ({"times": NUMBERS, "test_share": 0.2}, "only one"),
        ({"test_share": 0}, "needs a test row"),
        ({"folds": 1}, "--folds"),
    ],
)
def test_bad_splits_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        make_splits(LABELS, **options)
