import numpy as np
import pytest
from scipy import stats

from graphshape.evaluate import metrics


def test_scores_by_hand():
    truth, risk = np.array([1, 0, 1, 0, 0]), np.array([0.95, 0.75, 0.25, 0.05, 0.05])
    probabilities = np.column_stack([1 - risk, risk])
    assert metrics.scores(truth, probabilities, rarest=1) == pytest.approx(
        {
            "accuracy": 3 / 5,
            "balanced_accuracy": (1 / 2 + 2 / 3) / 2,
            "macro_f1": (1 / 2 + 2 / 3) / 2,
            "roc_auc": 5 / 6,
            "average_precision": (1 + 2 / 3) / 2,
            "precision_at_top": 1 / 2,
            "calibration_error": (3 * 0.05 + 2 * 0.75) / 5,
        }
    )
    assert metrics.confusion(truth, probabilities).tolist() == [[2, 1], [1, 1]]


def test_one_class_cannot_be_ranked():
    found = metrics.scores(np.array([0, 0]), np.eye(2), rarest=1)
    assert found["accuracy"] == 0.5
    assert np.isnan([found["roc_auc"], found["precision_at_top"]]).all()


def test_ties_share_the_top():
    assert metrics.precision_at_top(np.array([1, 1, 0, 0, 0]), np.array([9, 1, 1, 1, 1]), 3) == 0.5


def test_intervals_and_p_values_equal_scipy():
    expected = stats.binomtest(45, 50).proportion_ci(method="wilson")
    assert metrics.wilson_interval(0.9, 50) == pytest.approx(list(expected))
    differences = np.array([0.02, 0.01, 0.04, -0.01, 0.03])
    plain = stats.ttest_1samp(differences, 0)
    assert metrics.paired_p_value(differences, 0) == pytest.approx(plain.pvalue)
    assert metrics.paired_p_value(differences, 0.25) == pytest.approx(
        2 * stats.t.sf(plain.statistic / 1.5, 4)
    )
    assert metrics.paired_p_value(np.zeros(3), 0) == 1
