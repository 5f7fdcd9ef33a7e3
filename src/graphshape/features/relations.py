"""How alike in shape the nodes of one graph are: what TIMR and STAN are built from."""

from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from graphshape import topology
from graphshape.graph import Graph
from graphshape.reuse import once, reused, shared_property
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import step
from graphshape.topology.attributes import AttributeMetric, usual_metric
from graphshape.topology.filtrations import Filtration, filtration_of
from graphshape.topology.planning import Reach, plan_reach

STAN_SIZE = 32  # within a budget, STAN reads this many of a neighbourhood's nearest nodes,
COMPARED_PAIRS = 500_000  # and TIMR compares this many pairs of shapes, or, if that is more,
SMALLEST_WINDOW = 8  # this many per shape


@dataclass(frozen=True)
class ShapeRule:
    """How diagrams are made and compared. `hops`, `max_size` and `cap` are settled in `fit`."""

    filtration: Any
    metric: str | AttributeMetric
    dimension: int
    order: float
    hops: Any
    max_size: Any
    budgeted: bool
    cap: float | None = None

    def reads_labels(self, graph: Graph) -> bool:
        if not self.by_attributes or graph.features is None or not isinstance(self.metric, str):
            return False
        return (usual_metric(graph.features) if self.metric == "auto" else self.metric) == "hvdm"

    @property
    def by_attributes(self) -> bool:
        return isinstance(self.filtration, str) and self.filtration == "attribute"

    def with_metric(self, graph: Graph, labels: pd.Series | None) -> ShapeRule:
        if not (self.by_attributes and isinstance(self.metric, str)):
            return self
        return replace(self, metric=AttributeMetric.fit(self.metric, graph.features, labels))


def relations_of(graph: Graph, rule: ShapeRule, labels: pd.Series | None) -> Relations:
    """`labels`, by position, are those that HVDM may learn from."""

    def make() -> Relations:
        return Relations(graph, rule.with_metric(graph, labels))

    return (
        make()
        if rule.reads_labels(graph)
        else reused(lambda: (joblib.hash(rule), graph.fingerprint), make)
    )


class Relations:
    """Computes each thing when it is first needed, and then settles what `rule` left open."""

    def __init__(self, graph: Graph, rule: ShapeRule) -> None:
        self.graph, self.rule = graph, rule
        self._rewired: dict[Any, topology.TIMR] = {}

    @shared_property
    def reach(self) -> Reach:
        rule, pairs = self.rule, COMPARED_PAIRS + STAN_SIZE * self.graph.n_nodes
        matching = self._filtration, rule.dimension, pairs
        reach = plan_reach(self.graph, rule.hops, rule.max_size, matching=matching)
        self.rule = replace(rule, hops=reach.hops, max_size=reach.max_size)
        return reach

    @shared_property
    def _filtration(self) -> Filtration:
        if self.rule.by_attributes and self.graph.features is None:
            raise InputError("The attribute filtration needs node features.")
        return filtration_of(self.graph, self.rule.filtration, self.rule.metric)

    @shared_property
    def diagrams(self) -> topology.Diagrams:
        step("Computing persistence diagrams")
        found = topology.ego_diagrams(
            self.graph,
            self.reach.hops,
            self._filtration,
            self.rule.dimension,
            max_size=self.reach.max_size,
        )
        cap = self.rule.cap
        if cap is None:
            values = self._filtration.values
            cap = float(values[-1] + 0.1 * (np.ptp(values) or max(1.0, abs(values[-1]))))
            self.rule = replace(self.rule, cap=cap)
        return found.capped(cap)

    def rewired(self, add: float | None, drop: float | None) -> topology.TIMR:
        return once(self._rewired, (add, drop), lambda: self._rewire(add, drop))

    def _rewire(self, add: float | None, drop: float | None) -> topology.TIMR:
        diagrams, rule, window = self.diagrams, self.rule, None
        if rule.budgeted:
            window = max(SMALLEST_WINDOW, COMPARED_PAIRS // diagrams.n_shapes)
        step("Rewiring by shape")
        return topology.timr(self.graph, diagrams, add, drop, order=rule.order, window=window)

    @shared_property
    def neighbour_distances(self) -> sparse.csr_array:
        """(n, n) from each node to the others of its neighbourhood."""
        size = self.reach.max_size
        if self.rule.budgeted:
            size = min(size or STAN_SIZE, STAN_SIZE)
        pairs = topology.neighbourhoods(self.graph, self.reach.hops, max_size=size).tocoo()
        ends = tuple(end[pairs.row != pairs.col] for end in pairs.coords)
        diagrams = self.diagrams
        step("Comparing the shapes of neighbours")
        distances = topology.paired(diagrams, ends[0], ends[1], self.rule.order)
        return sparse.csr_array((distances, ends), shape=pairs.shape)
