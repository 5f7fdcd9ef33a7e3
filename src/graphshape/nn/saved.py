"""Networks as plain state, and back."""

from collections.abc import Callable

import torch
from torch import nn

from graphshape.runtime.state import State


def network_state(network: nn.Module) -> State:
    """Return the network's constructor arguments, and its weights as arrays."""
    weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    return {"arguments": network.arguments, "weights": weights}


def network_from[Network: nn.Module](kind: Callable[..., Network], state: State) -> Network:
    """Rebuild a network on the CPU, in evaluation mode. Call it within `torch_settings`."""
    network = kind(*state["arguments"])
    network.load_state_dict({name: torch.tensor(array) for name, array in state["weights"].items()})
    return network.eval()
