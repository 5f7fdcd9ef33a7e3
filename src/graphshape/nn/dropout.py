"""Dropout that draws eight random bits per value."""

import torch
from torch import Tensor


def dropout(values: Tensor, rate: float) -> Tensor:
    """As torch's dropout, with `rate` rounded to 256ths, and several times faster on a CPU."""
    dropped = min(round(256 * rate), 255)
    if dropped == 0:
        return values
    words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
    draws = words.random_(-(2**63), None).view(torch.uint8)[: values.numel()]
    mask = (draws >= dropped).view(torch.uint8).to(values.dtype).mul_(256 / (256 - dropped))
    return values * mask.view(values.shape)
