"""Gradients of trained networks' logits with respect to their inputs, on the CPU."""

from collections.abc import Callable

import numpy as np
import torch

from graphshape.nn.sagcn import FieldBatch, FieldNetwork
from graphshape.nn.saved import network_from
from graphshape.nn.training import torch_settings
from graphshape.nn.tri import TRINetwork
from graphshape.runtime.state import State


def node_gradient(
    network: State, mixes_first: bool = False
) -> Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
    """Return a `learners.attribution.Gradient` for a TRI network.

    A row's logits are the weighted sum of its sources' logits or, if it `mixes_first`, the logits
    of the weighted sum of their inputs.
    """
    with torch_settings("cpu", 0):
        module = network_from(TRINetwork, network)

    def gradient(*arrays: np.ndarray) -> np.ndarray:
        with torch_settings("cpu", 0):
            inputs, weights, direction = (torch.tensor(a, dtype=torch.float32) for a in arrays)
            inputs.requires_grad_()
            logits = module(weights[None] @ inputs)[0] if mixes_first else weights @ module(inputs)
            return torch.autograd.grad(logits @ direction, inputs)[0].numpy()

    return gradient


def channel_effects(network: State, batch: FieldBatch, directions: np.ndarray) -> np.ndarray:
    """Return (graphs, channels) gradient times input, along each graph's (classes,) direction."""
    with torch_settings("cpu", len(batch.values)):
        batch = FieldBatch(*(part.clone() for part in batch))
        values = batch.values.requires_grad_()
        logits = network_from(FieldNetwork, network)(batch)
        (gradient,) = torch.autograd.grad(logits, values, torch.tensor(directions).to(logits))
        return np.add.reduceat((gradient * values).detach().sum(1).numpy(), batch.firsts.numpy())
