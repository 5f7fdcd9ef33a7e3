"""What is promised of unlabelled rows, when the labels are no random sample of them."""

import numpy as np
import pytest
from scipy.special import expit, logit

from graphshape.ensemble.calibration import Calibration
from graphshape.ensemble.precision import PrecisionCurve, Prior


def scores(random, positives, negatives, gap=3.0):
    """Log likelihood ratios of two normal distributions, and which rows are positive."""
    truth = np.arange(positives + negatives) < positives
    return gap * (random.normal(size=len(truth)) + gap * truth - gap / 2), truth


def as_probabilities(log_odds):
    return np.column_stack([expit(-log_odds), expit(log_odds)])


def test_the_interval_of_precision_holds_and_is_narrower_with_a_known_prevalence():
    random, held, widths = np.random.default_rng(0), [], []
    for positives in np.geomspace(10, 800, 20).astype(int):
        (labelled, given), (others, truth) = (
            scores(random, 100, 400),
            scores(random, positives, 6000),
        )
        true = truth[np.argsort(-others)[:100]].mean()
        for known in Prior(0.02, 1.2), Prior(truth.mean(), 0.1):
            curve = PrecisionCurve.fit(labelled[given], labelled[~given], others, known)
            _, low, high, _ = curve.at([100]).iloc[0]
            held.append(low <= true <= high)
            widths.append(high - low)
    assert np.mean(held) >= 0.85
    assert np.mean(widths[1::2]) < np.mean(widths[::2]) < 0.45


@pytest.mark.parametrize("given", [None, (1, 0.05)])
def test_probabilities_come_to_describe_the_unlabelled_rows_in_the_same_order(given):
    random = np.random.default_rng(0)
    (labelled, codes), (others, _) = scores(random, 500, 500, 2), scores(random, 300, 5700, 2)
    plain = Calibration.of(
        np.array([as_probabilities(labelled)] * 2), codes.astype(int), np.zeros(2)
    )
    raw = as_probabilities(others)
    mapped = plain.fitted_to(raw, given)(raw)[:, 1]
    assert raw[:, 1].mean() > 0.2
    true = expit(others + logit(0.05))
    assert np.abs(mapped - true).mean() < np.abs(raw[:, 1] - true).mean() / 5
    assert (np.argsort(mapped) == np.argsort(others)).all()


def test_labels_drawn_at_random_need_no_map():
    random = np.random.default_rng(0)
    (labelled, codes), (others, _) = scores(random, 50, 450), scores(random, 500, 4500)
    held_out, raw = (as_probabilities(part + logit(0.1)) for part in (labelled, others))
    plain = Calibration.of(np.array([held_out] * 2), codes.astype(int), np.zeros(2))
    assert (plain.fitted_to(raw, None)(raw) == raw).all()


@pytest.mark.parametrize("gap", [1.5, 3])
def test_a_few_labels_of_each_class_do_not_make_a_common_class_rare(gap):
    for seed in range(5):
        random = np.random.default_rng(seed)
        (labelled, codes), (others, truth) = (
            scores(random, 20, 20, gap),
            scores(random, 1500, 3500, gap),
        )
        plain, raw = (
            Calibration.of(
                np.array([as_probabilities(labelled)] * 2), codes.astype(int), np.zeros(2)
            ),
            as_probabilities(others),
        )
        mapped = plain.fitted_to(raw, None)(raw)
        assert np.mean(mapped.argmax(axis=1) == truth) > np.mean(raw.argmax(axis=1) == truth) - 0.03


def test_a_weak_model_does_not_promise_the_labels_share():
    random = np.random.default_rng(0)
    (labelled, codes), (others, _) = scores(random, 60, 60, 0.2), scores(random, 100, 4900, 0.2)
    plain = Calibration.of(
        np.array([as_probabilities(labelled)] * 2), codes.astype(int), np.zeros(2)
    )
    assert plain.curve(as_probabilities(others), 1, None).at([100])["precision_low"][0] < 0.1
