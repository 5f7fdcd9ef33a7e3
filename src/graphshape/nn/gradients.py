"""Gradients of trained networks' logits with respect to their inputs, on the CPU."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy import sparse

from graphshape.features import FeatureStore
from graphshape.features.channels import channel_matrix
from graphshape.features.node_inputs import TRIInputs
from graphshape.nn.message_batches import label_marks
from graphshape.nn.messages import MessageNetwork
from graphshape.nn.sa_training import Fields
from graphshape.nn.sagcn import FieldNetwork
from graphshape.nn.saved import network_from
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.training import torch_settings
from graphshape.nn.tri import TRINetwork
from graphshape.runtime.state import State
from graphshape.structure.sampling import receptive_field
from graphshape.tasks.folds import UNKNOWN

TRACED_NODES = 256  # of all that reach a row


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


def input_effects(
    store: FeatureStore,
    inputs: TRIInputs,
    state: State,
    known: np.ndarray,
    targets: list[tuple[int, np.ndarray]],
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield a message network's gradient times input, for each row and (classes,) direction.

    That is the nodes that were traced, their features' effects, and their labels'.
    """
    features = inputs.encoder.transform(store, inputs.choice.structure)
    channels = channel_matrix(store, inputs.channels, inputs.rule)
    with torch_settings("cpu", 0):
        network = network_from(MessageNetwork, state)
    for row, direction in targets:
        nodes, steps = receptive_field(channels, np.array([row]), len(network.layers), TRACED_NODES)
        x = features[nodes].toarray() if sparse.issparse(features) else features[nodes]
        with torch_settings("cpu", 0):
            marks = label_marks(network, np.where(nodes == row, UNKNOWN, known[nodes]))
            given = [part.requires_grad_() for part in (torch.from_numpy(x), marks)]
            logits = network(*given, list(map(SparseMatrix, steps)), linearised=True)
            logit = logits[0] @ logits.new_tensor(direction)
            slopes = torch.autograd.grad(logit, given, materialize_grads=True)
        yield nodes, slopes[0].numpy() * x, (slopes[1] * marks.detach()).sum(1).numpy()


def channel_effects(
    network: State, fields: Fields, graphs: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Return (graphs, channels) gradient times input, along each graph's (classes,) direction."""
    with torch_settings("cpu", len(fields.values)):
        module = network_from(FieldNetwork, network)
        batch = fields.batch(graphs, module.by_shape)
        values, logits = batch.values.requires_grad_(), module(batch)
        (gradient,) = torch.autograd.grad(logits, values, torch.tensor(directions).to(logits))
        return np.add.reduceat((gradient * values).detach().sum(1).numpy(), batch.firsts.numpy())
