"""What a TRI network is told about each node, and the settings by which that is propagated."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.attributes import attribute_encoder, encoded_attributes
from graphshape.features.channels import Channels
from graphshape.features.columns import Column, encoded_names
from graphshape.features.encoding import Encoder, SparseEncoder, TableEncoder
from graphshape.features.flows import (
    as_rates,
    edge_column_means,
    edge_column_names,
    edge_encoder,
    fit_period,
    node_flows,
)
from graphshape.features.persistence import Persistence, PersistenceState
from graphshape.features.registry import FittedFamily
from graphshape.features.relations import ShapeRule
from graphshape.features.store import FeatureStore, cached, cached_briefly
from graphshape.features.table import FeatureTable
from graphshape.features.timing import Windows
from graphshape.structure.products import means_over, product
from graphshape.tasks.nodes import neighbours_by_direction
from graphshape.topology.planning import Reach


@dataclass(frozen=True)
class NodeEncoder:
    """The scales of a node's inputs. Those of flows and shape are `None` if neither is read.

    `others` holds further families, such as those in time, which only message passing reads.
    """

    persistence: PersistenceState
    period: Windows
    directed: bool
    attributes: Encoder | None
    edges: TableEncoder | None
    flows: TableEncoder | None = None
    shapes: TableEncoder | None = None
    others: FeatureTable | None = None

    @property
    def has_words(self) -> bool:
        return isinstance(self.attributes, SparseEncoder)

    def transform(self, store: FeatureStore, structure: bool) -> Any:
        """Return the (nodes, f) attributes, and with `structure` the structural columns too."""
        return (
            _with_structure(store, self)
            if structure
            else encoded_attributes(store, self.attributes)
        )

    def names(self, store: FeatureStore, structure: bool) -> list[Column]:
        """Return a `Column` for each column of `transform`."""
        attributes = encoded_names("attribute", self.attributes)
        if not structure:
            return attributes
        flows = encoded_names("flow", self.flows)
        flows += [Column("flow", name) for name in edge_column_names(self.edges)]
        pooled = flows if self.has_words else flows + attributes
        sides = ("receivers", "senders") if self.directed else ("neighbours",)
        means = [replace(column, summary="mean", over=side) for side in sides for column in pooled]
        shapes = encoded_names("shape", self.shapes)
        others = [] if self.others is None else self.others.transform(store).names
        return [*attributes, *flows, *shapes, *means, *others, Column("constant", "")]


@dataclass(frozen=True)
class Choice:
    """The settings that validation may decide. `mu` 0 leaves the series out, and `alpha` 0 STAN."""

    structure: bool
    mu: float
    add: float | None
    shape_weight: float | None
    drop: float | None
    alpha: float


@dataclass(frozen=True)
class PropagationSettings:
    """The settings of propagation that stay fixed during a fit; see `TRIGNN`."""

    propagate: str
    sigma: float
    rho: float
    depth: float
    iterations: int
    stan_reads: str


@dataclass(frozen=True)
class TRIInputs:
    """All that decides a TRI network's inputs on any graph."""

    encoder: NodeEncoder
    settings: PropagationSettings
    rule: ShapeRule
    choice: Choice
    channels: Channels


@cached
def fit_node_encoder(
    store: FeatureStore, reach: Reach, structure: bool, others: FeatureTable | None = None
) -> NodeEncoder:
    persistence, directed = PersistenceState(reach), store.task.graph.directed
    encoder = NodeEncoder(
        persistence, fit_period(store), directed, attribute_encoder(store), edge_encoder(store)
    )
    if not structure:
        return encoder
    flows, shapes = map(TableEncoder.fit, _flows_and_shapes(store, encoder))
    return replace(encoder, flows=flows, shapes=shapes, others=others)


def append_columns(features: Any, columns: np.ndarray) -> Any:
    """Join dense columns to features. Beside words, they are scaled in place to unit length too."""
    if not sparse.issparse(features):
        return np.hstack([features, columns])
    columns /= np.sqrt(columns.shape[1])
    return sparse.hstack([features, sparse.csr_array(columns)], format="csr")


def _flows_and_shapes(store: FeatureStore, encoder: NodeEncoder) -> list[pd.DataFrame]:
    flows = as_rates(store, node_flows(store), encoder.period)
    repeated = [] if encoder.directed else [name for name in flows if name.startswith("in_")]
    shapes = FittedFamily(Persistence(), encoder.persistence).transform(store)
    return [flows.drop(columns=repeated), shapes]


@cached_briefly
def _with_structure(store: FeatureStore, encoder: NodeEncoder) -> Any:
    assert encoder.flows is not None and encoder.shapes is not None
    graph, attributes = store.task.graph, encoded_attributes(store, encoder.attributes)
    raw_flows, raw_shapes = _flows_and_shapes(store, encoder)
    flows = [encoder.flows(raw_flows)]
    if encoder.edges is not None:
        flows.append(edge_column_means(graph, encoder.edges).to_numpy())
    pooled = np.hstack(flows if encoder.has_words else [*flows, attributes])
    means = [product(means_over(side), pooled) for side in neighbours_by_direction(graph).values()]
    if encoder.others is not None:
        means.append(np.nan_to_num(encoder.others.transform(store).values))
    constant = np.ones((graph.n_nodes, 1), dtype=np.float32)  # all else may be empty
    return append_columns(
        attributes, np.hstack([*flows, encoder.shapes(raw_shapes), *means, constant])
    )
