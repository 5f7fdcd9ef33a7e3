"""The channels of TRI-GNN: each gives a node a weighted mean over some other nodes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphshape.features.relations import ShapeRule, neighbour_distances_by, rewired_by
from graphshape.features.store import FeatureStore, cached_briefly
from graphshape.graph import Graph
from graphshape.structure.products import scaled
from graphshape.structure.sampling import sampled_rows
from graphshape.structure.weights import inverse_softmax, log_scaled
from graphshape.tasks.nodes import neighbours_by_direction

BY_SHAPE = ("TIMR", "STAN")


@dataclass(frozen=True)
class Channels:
    """Which channels a network has.

    Attributes:
        names: "neighbours", or "receivers" and "senders", each also "by amount" and "by time";
            "TIMR"; and "STAN".
        add, drop: TIMR's quantiles.
        close_nodes: this many stand for all the nodes that are close to one in shape.
    """

    names: list[str]
    add: float | None = 0.01
    drop: float | None = 0.9
    close_nodes: int = 8

    @property
    def need_shapes(self) -> bool:
        return any(name in BY_SHAPE for name in self.names)


def edge_channels(graph: Graph) -> list[str]:
    """Return the names of the channels that the graph's direction, amounts and times allow."""
    transfers, ways = graph.transfers, [""]
    for way, values in ((" by amount", transfers.amount), (" by time", transfers.time)):
        if values is not None and len(values := values[np.isfinite(values)]) and np.ptp(values):
            ways.append(way)
    sides = ("receivers", "senders") if graph.directed else ("neighbours",)
    return [side + way for way in ways for side in sides]


@cached_briefly
def channel_matrix(store: FeatureStore, channels: Channels, rule: ShapeRule) -> sparse.csr_array:
    """Return (nodes * channels, nodes) weights, a node's rows together; each sums to 1 or 0."""
    parts = [_means(_weights(store, channels, rule, name)) for name in channels.names]
    order = np.arange(len(parts) * parts[0].shape[0]).reshape(len(parts), -1).T.ravel()
    return sparse.vstack(parts, format="csr")[order]


def _weights(
    store: FeatureStore, channels: Channels, rule: ShapeRule, name: str
) -> sparse.csr_array:
    if name == "TIMR":
        return _rewired(store, channels, rule)
    if name == "STAN":
        return inverse_softmax(neighbour_distances_by(store, rule))
    graph, (side, _, way) = store.task.graph, name.partition(" by ")
    if not way:
        linked = neighbours_by_direction(graph)[side].copy()
        linked.data = np.ones(linked.nnz)
        return linked
    arcs = graph.arcs.take(graph.arcs.source != graph.arcs.target)
    own, other = (arcs.target, arcs.source) if side == "senders" else (arcs.source, arcs.target)
    if way == "amount":
        weights = np.abs(arcs.amount)
    else:
        weights = _closeness_in_time(arcs.source, arcs.target, arcs.time)[int(side == "senders")]
    return sparse.csr_array((weights, (own, other)), (graph.n_nodes,) * 2)


def _closeness_in_time(
    source: np.ndarray, target: np.ndarray, time: np.ndarray | None
) -> np.ndarray:
    """Return (2, transfers) weights, at the sender and at the receiver.

    A transfer weighs more the less time lies between it and that node's nearest other transfer,
    and a pair's transfers share one weight, so that a standing order does not drown a burst.
    """
    if time is None or not np.isfinite(time).any():
        return np.zeros((2, len(source)))
    nodes, times = np.concatenate([source, target]), np.tile(time, 2)
    order = np.lexsort((times, nodes))
    gaps = np.where(np.diff(nodes[order]) == 0, np.diff(times[order]), np.nan)
    nearest = np.empty(len(nodes))
    nearest[order] = np.fmin(np.append(gaps, np.nan), np.append(np.nan, gaps))
    typical = np.median(positive) if len(positive := gaps[gaps > 0]) else 1.0
    weights = np.nan_to_num(typical / (nearest + typical / 4), nan=1e-3).reshape(2, -1)
    _, pairs, repeats = np.unique(
        source.astype(np.int64) << 32 | target, return_inverse=True, return_counts=True
    )
    return weights / repeats[pairs] ** 2


def _rewired(store: FeatureStore, channels: Channels, rule: ShapeRule) -> sparse.csr_array:
    """TIMR's kept edges and its added ones, which weigh the same in all."""
    timr, count = rewired_by(store, rule, channels.add, channels.drop), channels.close_nodes
    kept = timr.kept.copy()
    kept.data = log_scaled(kept.data)
    shapes, members = np.arange(timr.diagrams.n_shapes), timr.membership.T.tocsr()
    close = scaled(timr.close.sorted_indices(), np.ones(len(shapes)), members.sum(axis=1))
    nodes = sampled_rows(close, shapes, count) @ _means(sampled_rows(members, shapes, count))
    added = sampled_rows(nodes.sorted_indices(), shapes, count)[timr.diagrams.shapes]
    return _means(kept) + _means(added)


def _means(weights: sparse.csr_array) -> sparse.csr_array:
    totals = weights.sum(axis=1)
    return scaled(weights, 1 / np.where(totals > 0, totals, 1), np.ones(weights.shape[1]))
