"""Running a trained message network on a graph of any size."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from graphshape.features import FeatureStore
from graphshape.features.channels import channel_matrix
from graphshape.features.node_inputs import TRIInputs
from graphshape.nn.calibration import probabilities
from graphshape.nn.messages import MessageLayer, MessageNetwork, normalised
from graphshape.nn.saved import network_from
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.training import as_input, torch_settings
from graphshape.runtime.state import State
from graphshape.structure.sampling import ReceptiveField, receptive_field

ROWS_AT_ONCE = 2**15


@dataclass(frozen=True)
class MessageBatch:
    """A `ReceptiveField` on a device, with its nodes' features."""

    nodes: np.ndarray
    features: Tensor | SparseMatrix
    channels: list[SparseMatrix]

    @classmethod
    def of(cls, features: Any, field: ReceptiveField, device: str) -> Self:
        distinct = {id(matrix): matrix for matrix in field.matrices}
        moved = {key: SparseMatrix(matrix).to(device) for key, matrix in distinct.items()}
        channels = [moved[id(matrix)] for matrix in field.matrices]
        return cls(field.nodes, as_input(features[field.nodes], device), channels)

    def logits(self, network: MessageNetwork, known: np.ndarray) -> Tensor:
        """Return the rows' logits, where `known` has the class numbers of all the graph's nodes."""
        return network(self.features, label_marks(network, known[self.nodes]), self.channels)


class NodeOutputs(NamedTuple):
    """Per row: its class probabilities, its last state, and its gates' means over the layers."""

    probabilities: np.ndarray
    states: np.ndarray
    gates: np.ndarray


def node_outputs(
    store: FeatureStore,
    inputs: TRIInputs,
    state: State,
    factor: float,
    known: np.ndarray,
    rows: np.ndarray,
) -> NodeOutputs:
    """Run the network on all that these rows read, with no sampling and a layer at a time."""
    features, device = inputs.encoder.transform(store, inputs.choice.structure), store.device
    channels = channel_matrix(store, inputs.channels, inputs.rule)
    (distinct, places), count = np.unique(rows, return_inverse=True), len(inputs.channels.names)
    with torch_settings(device, len(known)), torch.no_grad():
        network = network_from(MessageNetwork, state).to(device)
        field = receptive_field(channels, distinct, len(network.layers))
        blocks = np.array_split(field.nodes, 1 + len(field.nodes) // ROWS_AT_ONCE)
        h = torch.cat(
            [
                network.start(as_input(features[b], device), label_marks(network, known[b]))
                for b in blocks
            ]
        )
        gates = h.new_zeros(len(distinct), count)
        for layer, matrix in zip(network.layers, field.matrices, strict=True):
            assert isinstance(layer, MessageLayer)
            sent = torch.cat([layer.project(normalised(block)) for block in h.split(ROWS_AT_ONCE)])
            h = h[: matrix.shape[0] // count]
            gates += layer.gates(normalised(h[: len(distinct)])) / len(network.layers)
            for number, block in enumerate(h.split(ROWS_AT_ONCE)):
                first = number * ROWS_AT_ONCE * count
                means = SparseMatrix(matrix[first : first + len(block) * count]).to(device)(sent)
                block.copy_(layer.update(block, z := normalised(block), means, layer.gates(z)))
        h = normalised(h)
        parts = probabilities(network.head(h), factor), h.cpu().numpy(), gates.cpu().numpy()
        return NodeOutputs(*(part[places] for part in parts))


def label_marks(network: MessageNetwork, codes: np.ndarray) -> Tensor:
    """Return (nodes, classes) marks of class numbers; no columns if the network reads none."""
    classes = np.arange(network.head.out_features * (network.labels is not None))
    return torch.from_numpy(codes[:, None] == classes).to(network.head.weight)
