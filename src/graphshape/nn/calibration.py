"""Temperature scaling (Guo et al., 2017)."""

import numpy as np
import torch
from torch import Tensor

LOG_FACTORS = torch.linspace(-2, 2, 21, dtype=torch.float32, device="cpu")
PRIOR = 2.0  # holds the factor near 1 while there are few labels


def calibrate(scores: Tensor, classes: Tensor) -> tuple[float, Tensor]:
    """Return the inverse temperature that best fits (n, classes) logits, and the (n,) log losses.

    Comparing networks by these losses shows how well they rank, not how confident they are.
    """
    logs = LOG_FACTORS.to(scores.device)
    scaled = logs.exp()[:, None, None] * scores.T
    rows = torch.arange(len(classes), device=scores.device)
    losses = -scaled.log_softmax(1)[:, classes, rows]
    best = (losses.sum(1) + PRIOR * logs**2).argmin()
    return float(logs[best].exp()), losses[best]


def probabilities(scores: Tensor, factor: float) -> np.ndarray:
    return (factor * scores.cpu().double()).softmax(1).numpy()
