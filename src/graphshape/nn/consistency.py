"""Consistency regularisation: under noise, unlabelled nodes should keep their pseudo-labels."""

from torch import Tensor

SHARPENING = 2.0
WARM_UP_EPOCHS = 50  # early targets are poor, so the loss grows to its full weight over these


def sharpened(scores: Tensor) -> Tensor:
    """Turn (n, classes) logits into sharpened probabilities, as (classes, n), which is faster."""
    return (SHARPENING * scores.T).softmax(0)


def consistency_loss(scores: Tensor, guesses: Tensor, epoch: int) -> Tensor:
    return min(1.0, epoch / WARM_UP_EPOCHS) * (scores.T.softmax(0) - guesses).square().sum(0).mean()
