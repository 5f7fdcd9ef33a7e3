"""Our tree predictions against LightGBM's own."""

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from graphshape.learners.leaves import Leaves

FOREST = {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}


@pytest.mark.parametrize("kind", [{}, FOREST])
@pytest.mark.parametrize(("classes", "leaves"), [(1, 2), (1, 64), (3, 9), (4, 64)])
def test_scores_equal_lightgbms(kind, classes, leaves):
    random = np.random.default_rng(leaves)
    seen, new = random.normal(size=(2, 700, 9)).astype(np.float32)
    seen[:, 3], new[:, 3] = seen[:, 3].round(), new[:, 3].round()
    seen[:, :4][random.random((700, 4)) < 0.2] = np.nan
    new[random.random(new.shape) < 0.2] = np.nan  # also in columns that had no gaps
    settings = {"objective": "multiclass" if classes > 1 else "binary", "num_class": classes}
    settings |= kind | {"num_leaves": leaves, "min_data_in_leaf": 2, "verbose": -1}
    truth = random.integers(min(max(classes, 2), 3), size=700)  # a fourth class has bare roots
    booster = lightgbm.train(settings | {"num_threads": 1}, lightgbm.Dataset(seen, truth), 12)
    ours = Leaves.read(booster.model_to_string())
    at_cuts = np.tile(ours.thresholds[:300, None], 9)
    table = np.vstack([seen, new, at_cuts, np.nextafter(at_cuts, np.float32(np.inf))])
    table = table[~(np.abs(table) < 1e-30).any(axis=1) | (table == 0).any(axis=1)]
    expected = booster.predict(table, raw_score=True).reshape(len(table), -1)
    assert_allclose(ours.scores(table[:, ours.used]), expected / (12 if kind else 1), atol=1e-9)
