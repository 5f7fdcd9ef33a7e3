"""Learned gates, by which each node takes more or less from each channel."""

import torch
from torch import Tensor, nn

CLOSED = -3.0  # the logit of a gate that starts nearly shut


class Gates(nn.Module):
    """(n, width) states -> (n, channels) gates between 0 and 1.

    The last `closed` channels start nearly shut and the others half open. Weight decay pulls each
    back to its start, so a channel opens only as far as the labels reward it.
    """

    start: Tensor

    def __init__(self, width: int, channels: int, closed: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width, channels, dtype=torch.float32))
        self.bias = nn.Parameter(self.weight.new_zeros(channels))
        start = self.weight.new_tensor([0.0] * (channels - closed) + [CLOSED] * closed)
        self.register_buffer("start", start)

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight), nn.init.zeros_(self.bias)

    def forward(self, h: Tensor) -> Tensor:
        return torch.addmm(self.bias + self.start, h, self.weight).sigmoid()
