"""A graph's nodes as batches for a TRI network. Folds and choices share this work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from graphshape.features import FeatureStore
from graphshape.features.channels import Channels, channel_matrix
from graphshape.features.node_inputs import NodeEncoder, TRIInputs, append_columns
from graphshape.features.relations import ShapeRule, diagrams_by, neighbour_distances_by, rewired_by
from graphshape.features.store import cached, cached_briefly
from graphshape.nn.calibration import probabilities
from graphshape.nn.propagation import STAN, GeneralisedLaplacian, TruncatedSeries
from graphshape.nn.saved import network_from
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.training import as_input, torch_settings
from graphshape.nn.tri import TRINetwork
from graphshape.runtime.state import State

COLUMNS_AT_ONCE = 32  # so that what is being propagated stays in the processor's cache


@dataclass(frozen=True)
class Batch:
    """All that a network needs to score some nodes; `rows` picks them from its output."""

    features: Tensor | SparseMatrix
    series: nn.Module | None = None
    stan: nn.Module | None = None
    rows: Tensor | None = None
    channels: SparseMatrix | None = None

    def all_logits(self, network: nn.Module) -> Tensor:
        return network(self.features, self.series, self.stan, self.channels)

    def pick(self, logits: Tensor) -> Tensor:
        return logits if self.rows is None else logits.index_select(0, self.rows)


def batch_of(store: FeatureStore, inputs: TRIInputs, rows: np.ndarray, among: np.ndarray) -> Batch:
    """Return the batch of these nodes. Work is done once for all `among`, a sorted superset."""
    (stan, series), device = _operators(store, inputs), store.device
    if not (is_gated := bool(inputs.channels.names)) and stan is None and series is None:
        return Batch(as_input(node_features(store, inputs)[rows], device))
    if inputs.settings.propagate == "first":
        is_whole = len(among) == len(store.task.ids)
        propagated = (_propagated_all if is_whole else _propagated)(store, inputs, among, device)
        return Batch(propagated if rows is among else propagated[among.searchsorted(rows)])
    if inputs.settings.stan_reads == "diagrams":
        features = as_input(node_features(store, inputs), device)
    else:
        features = _plain_input(store, inputs.encoder, inputs.choice.structure, device)
    gated = _channels(store, inputs.channels, inputs.rule, device) if is_gated else None
    return Batch(features, series, stan, torch.tensor(rows, device=device), gated)


def predict_nodes(
    store: FeatureStore, inputs: TRIInputs, network: State, factor: float, rows: np.ndarray
) -> np.ndarray:
    """Return (rows, classes) probabilities, with the logits multiplied by `factor`."""
    nodes, places = np.unique(rows, return_inverse=True)
    with torch_settings(store.device, len(store.task.ids)), torch.no_grad():
        batch = batch_of(store, inputs, nodes, nodes)
        logits = batch.all_logits(network_from(TRINetwork, network).to(store.device))
        return probabilities(batch.pick(logits), factor)[places]


def node_states(
    store: FeatureStore, inputs: TRIInputs, network: State
) -> tuple[np.ndarray, np.ndarray]:
    """Return all nodes' (n, k) inputs of the last layer, propagated, and their (n, c) gates."""
    nodes = np.arange(len(store.task.ids))
    with torch_settings(store.device, len(nodes)), torch.no_grad():
        batch, module = batch_of(store, inputs, nodes, nodes), network_from(TRINetwork, network)
        h = module.to(store.device).hidden(batch.features, batch.series, batch.stan).flatten(1)
        gates = h[:, :0] if module.gates is None else module.gates(h)
        h = h if batch.series is None or module.every_layer else batch.series(h)
        return h.cpu().numpy(), gates.cpu().numpy()


def node_features(store: FeatureStore, inputs: TRIInputs) -> Any:
    """Return all nodes' features before propagation; under STN, with their neighbours' shapes."""
    if inputs.settings.stan_reads == "diagrams":
        return _with_neighbours_shapes(store, inputs)
    return inputs.encoder.transform(store, inputs.choice.structure)


def influence_of(
    store: FeatureStore, inputs: TRIInputs
) -> Callable[[np.ndarray], np.ndarray] | None:
    """Return the `learners.attribution.Influence` of STAN and the series, if either is used."""
    with torch_settings(store.device, len(store.task.ids)):
        operators = nn.Sequential(*(op for op in _operators(store, inputs) if op is not None))

    def influence(marks: np.ndarray) -> np.ndarray:
        with torch_settings(store.device, len(marks)):
            weights = torch.tensor(marks, device=store.device)
            values = torch.zeros_like(weights, requires_grad=True)
            return torch.autograd.grad(operators(values), values, weights)[0].cpu().numpy()

    return influence if len(operators) else None


def _operators(store: FeatureStore, inputs: TRIInputs) -> tuple[STAN | None, nn.Module | None]:
    """Return the STAN and the series that act on the features, or `None` for one left out."""
    settings, choice, series = inputs.settings, inputs.choice, None
    if choice.mu and settings.depth:
        rewires = choice.add is not None or choice.drop is not None
        rewiring = (inputs.rule, choice.add, choice.drop, choice.shape_weight) if rewires else ()
        laplacian = _laplacian(store, settings.sigma, settings.rho, store.device, *rewiring)
        series = TruncatedSeries(laplacian, choice.mu, settings.depth, normalised=True)
    if settings.stan_reads == "diagrams" or not (choice.alpha and settings.iterations):
        return None, series
    return _stan(store, inputs.rule, choice.alpha, settings.iterations, store.device), series


@cached
def _laplacian(
    store: FeatureStore,
    sigma: float,
    rho: float,
    device: str,
    rule: ShapeRule | None = None,
    add: float | None = None,
    drop: float | None = None,
    shape_weight: float | None = None,
) -> nn.Module:
    edges = store.task.graph.symmetrised if rule is None else rewired_by(store, rule, add, drop)
    return GeneralisedLaplacian(edges, sigma, rho, shape_weight, by_component=False).to(device)


@cached_briefly
def _channels(
    store: FeatureStore, channels: Channels, rule: ShapeRule, device: str
) -> SparseMatrix:
    return SparseMatrix(channel_matrix(store, channels, rule)).to(device)


@cached
def _stan(store: FeatureStore, rule: ShapeRule, alpha: float, iterations: int, device: str) -> STAN:
    return STAN(neighbour_distances_by(store, rule), alpha, iterations, normalised=True).to(device)


@cached_briefly
def _plain_input(
    store: FeatureStore, encoder: NodeEncoder, structure: bool, device: str
) -> Tensor | SparseMatrix:
    return as_input(encoder.transform(store, structure), device)


@cached_briefly
def _with_neighbours_shapes(store: FeatureStore, inputs: TRIInputs) -> Any:
    """STN: append STAN's weighted sum of the neighbours' diagram vectors."""
    vectors = inputs.encoder.persistence.vectorise(diagrams_by(store, inputs.rule))
    vectors, alpha = np.arcsinh(vectors.to_numpy(np.float32)), inputs.choice.alpha
    shapes = np.zeros_like(vectors)
    if alpha and (iterations := inputs.settings.iterations):
        with torch_settings("cpu", len(vectors)):
            average = _stan(store, inputs.rule, alpha, iterations, "cpu").average
            shapes = alpha * average(torch.tensor(vectors)).numpy()
    return append_columns(inputs.encoder.transform(store, inputs.choice.structure), shapes)


def _propagate(store: FeatureStore, inputs: TRIInputs, rows: np.ndarray, device: str) -> Tensor:
    """Propagating the inputs needs no weights, so it is done once and not in every epoch."""
    features = node_features(store, inputs)
    operators = nn.Sequential(*(op for op in _operators(store, inputs) if op is not None))
    propagated = torch.empty(len(rows), features.shape[1], dtype=torch.float32, device=device)
    for start in range(0, features.shape[1], COLUMNS_AT_ONCE):
        block = features[:, (columns := slice(start, start + COLUMNS_AT_ONCE))]
        dense = block.toarray() if sparse.issparse(block) else block
        propagated[:, columns] = operators(as_input(dense, device))[rows]
    return propagated


_propagated, _propagated_all = cached(_propagate, keep=24), cached_briefly(_propagate)
