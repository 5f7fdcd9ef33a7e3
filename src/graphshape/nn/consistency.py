"""Self-training: under noise, unlabelled nodes should keep their own best guess."""

from torch import Tensor

SHARPENING = 2.0


def sharpened(scores: Tensor) -> Tensor:
    """(classes, n) guesses, bolder than the (n, classes) scores. This way round is the faster."""
    return (SHARPENING * scores.T).softmax(0)


def consistency_loss(scores: Tensor, guesses: Tensor) -> Tensor:
    return (scores.T.softmax(0) - guesses).square().sum(0).mean()
