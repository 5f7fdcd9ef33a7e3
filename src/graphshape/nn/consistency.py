"""Self-training: under noise, unlabelled nodes should keep their own best guess."""

from torch import Tensor

SHARPENING = 2.0
WARM_UP_EPOCHS = 50  # early guesses are poor, so the loss grows to its full weight over these


def sharpened(scores: Tensor) -> Tensor:
    """(classes, n) guesses, bolder than the (n, classes) scores. This way round is the faster."""
    return (SHARPENING * scores.T).softmax(0)


def consistency_loss(scores: Tensor, guesses: Tensor, epoch: int) -> Tensor:
    return min(1.0, epoch / WARM_UP_EPOCHS) * (scores.T.softmax(0) - guesses).square().sum(0).mean()
