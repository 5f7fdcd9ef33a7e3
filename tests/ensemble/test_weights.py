import numpy as np
import pytest
from scipy.special import softmax

from graphshape.ensemble.weights import Weights
from graphshape.learners.base import centred_logits


def test_weights_recover_independent_evidence_and_ignore_noise():
    random = np.random.default_rng(0)
    evidence = random.normal(0, 0.7, (3, 20_000, 2))
    truth = (random.random(20_000) < softmax(evidence[0] + evidence[1], axis=1)[:, 1]).astype(int)
    opinions = np.array(
        [centred_logits(softmax(k * own, 1)) for k, own in zip((1, 0.25, 1), evidence, strict=True)]
    )
    assert Weights.fit(opinions, truth, np.ones(3, bool)).factors == pytest.approx(
        [1, 4, 0], abs=0.2
    )
    assert Weights.fit(opinions, truth, np.array([True, False, True])).factors[1] == 0


def test_few_labels_let_no_lucky_member_take_over():
    random, truth = np.random.default_rng(0), np.arange(10) % 2
    scores = np.eye(2)[truth] + random.normal(size=(50, 4, 10, 2))
    shares = [Weights.fit(own, truth, np.ones(4, bool)).shares for own in scores]
    assert np.mean(np.max(shares, axis=1)) < 0.55
