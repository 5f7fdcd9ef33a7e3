"""Distances in shape between the nodes of one graph: what TIMR and STAN are built from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from graphshape import topology
from graphshape.features.store import FeatureStore, cached
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import step
from graphshape.topology.attributes import AttributeMetric
from graphshape.topology.filtrations import Filtration, filtration_of
from graphshape.topology.planning import plan_reach


@dataclass(frozen=True)
class ShapeRule:
    """How diagrams are made and compared. `resolve_rule` settles `hops`, `max_size` and `cap`.

    Attributes:
        budgeted: whether STAN reads only the `stan_size` nearest nodes of a neighbourhood, and
            TIMR compares only `compared_pairs` pairs of diagrams, or `smallest_window` for each.
        cap: the value at which classes that never die are taken to die.
    """

    filtration: Any = "degree"
    metric: AttributeMetric | str = "auto"
    dimension: int = 0
    order: float = 1
    hops: Any = "auto"
    max_size: Any = "auto"
    budgeted: bool = True
    cap: float | None = None
    stan_size: int = 32
    compared_pairs: int = 500_000
    smallest_window: int = 8

    @property
    def by_attributes(self) -> bool:
        return isinstance(self.filtration, str) and self.filtration == "attribute"


@cached
def resolve_rule(store: FeatureStore, rule: ShapeRule) -> ShapeRule:
    """Return the rule with the reach that is affordable on this graph, and with its cap."""
    graph, filtration = store.task.graph, _filtration(store, rule.filtration, rule.metric)
    matching = filtration, rule.dimension, rule.compared_pairs + rule.stan_size * graph.n_nodes
    reach, values = (
        plan_reach(graph, rule.hops, rule.max_size, matching=matching),
        filtration.values,
    )
    cap = float(values[-1] + 0.1 * (np.ptp(values) or max(1.0, abs(values[-1]))))
    return replace(rule, hops=reach.hops, max_size=reach.max_size, cap=cap)


@cached
def _filtration(store: FeatureStore, filtration: Any, metric: AttributeMetric | str) -> Filtration:
    if isinstance(metric, AttributeMetric) and store.task.graph.features is None:
        raise InputError("The attribute filtration needs node features.")
    return filtration_of(store.task.graph, filtration, metric)


@cached
def diagrams_by(store: FeatureStore, rule: ShapeRule) -> topology.Diagrams:
    """Return each node's capped diagram, under a resolved rule."""
    assert rule.cap is not None
    step("Computing persistence diagrams")
    filtration = _filtration(store, rule.filtration, rule.metric)
    diagrams = topology.ego_diagrams(
        store.task.graph, rule.hops, filtration, rule.dimension, max_size=rule.max_size
    )
    return diagrams.capped(rule.cap)


@cached
def rewired_by(
    store: FeatureStore, rule: ShapeRule, add: float | None, drop: float | None
) -> topology.TIMR:
    """Return the graph as TIMR rewires it at these quantiles of distance."""
    diagrams, window = diagrams_by(store, rule), None
    if rule.budgeted:
        window = max(rule.smallest_window, rule.compared_pairs // diagrams.n_shapes)
    step("Rewiring by shape")
    return topology.timr(store.task.graph, diagrams, add, drop, order=rule.order, window=window)


@cached
def neighbour_distances_by(store: FeatureStore, rule: ShapeRule) -> sparse.csr_array:
    """Return the (n, n) Wasserstein distances from each node to the others of its neighbourhood."""
    size = min(rule.max_size or rule.stan_size, rule.stan_size) if rule.budgeted else rule.max_size
    pairs = topology.neighbourhoods(store.task.graph, rule.hops, max_size=size).tocoo()
    first, second = (end[pairs.row != pairs.col] for end in pairs.coords)
    diagrams = diagrams_by(store, rule)
    step("Comparing the shapes of neighbours")
    distances = topology.paired(diagrams, first, second, rule.order)
    return sparse.csr_array((distances, (first, second)), shape=pairs.shape)
