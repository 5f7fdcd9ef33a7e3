"""A dense layer whose weights are drawn from the fit's own generator."""

import torch
from torch import nn

from graphshape.nn.dropout import generator


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, dtype=torch.float32)

    def reset_parameters(self) -> None:
        bound = self.in_features**-0.5
        for parameter in (self.weight, self.bias):
            nn.init.uniform_(parameter, -bound, bound, generator(parameter.device.type))
