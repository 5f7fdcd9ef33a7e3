"""What a model is told about each node."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.encoding import Encoder, TableEncoder, fit_encoder
from graphshape.features.shape import ShapeColumns
from graphshape.graph import Graph
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import step
from graphshape.structure.aggregates import groups_of, summarise
from graphshape.structure.flows import flow_statistics, links
from graphshape.structure.products import means_over, product
from graphshape.topology.planning import Reach


def sides_of(graph: Graph, directed: bool) -> dict[str, sparse.csr_array]:
    """(n, n) matrices whose rows store each node's neighbours, by what those are to it."""
    if not directed:
        return {"neighbours": graph.symmetrised}
    outgoing = links(graph)
    return {"receivers": outgoing, "senders": outgoing.T.tocsr()}


def encoded_attributes(graph: Graph, encoder: Encoder | None) -> Any:
    """(n, f) dense, or sparse for wide features; f is 0 if the model has none."""
    if encoder is None:
        return np.zeros((graph.n_nodes, 0), dtype=np.float32)
    if graph.features is None:
        raise InputError("The model was fitted with node features, and this graph has none.")
    return encoder(graph.features)


def fit_edge_encoder(graph: Graph) -> TableEncoder | None:
    columns = graph.transfers.features
    return None if columns is None else TableEncoder.fit(columns)


def edge_feature_names(encoder: TableEncoder | None) -> list[str]:
    sources = [f"{name} {says}".strip() for name, says in encoder.sources] if encoder else []
    return [f"{side}_edges: {source}" for side in ("in", "out") for source in sources]


def edge_feature_means(graph: Graph, encoder: TableEncoder) -> np.ndarray:
    """The mean encoded columns of each node's incoming transfers, then of its outgoing ones."""
    if graph.arcs.features is None:
        raise InputError("The model was fitted with edge features, and this graph has none.")
    values, sides = encoder(graph.arcs.features), (graph.arcs.target, graph.arcs.source)
    means = np.hstack([summarise(groups_of(ends, graph.n_nodes), values)[:, 0] for ends in sides])
    return np.nan_to_num(means).round(6)  # the order of a sum must not show


@dataclass
class NodeDescriber:
    """Encodes nodes' attributes and their place in the network.

    The scaling of structure is fitted on the first graph described, and kept for later ones.
    """

    shape: ShapeColumns
    directed: bool
    attribute_encoder: Encoder | None
    edge_encoder: TableEncoder | None
    flow_encoder: TableEncoder | None = None
    shape_encoder: TableEncoder | None = None

    @classmethod
    def fit(cls, graph: Graph, reach: Reach) -> NodeDescriber:
        edge_encoder = fit_edge_encoder(graph)
        return cls(ShapeColumns(reach), graph.directed, fit_encoder(graph.features), edge_encoder)

    def attributes(self, graph: Graph) -> Any:
        return encoded_attributes(graph, self.attribute_encoder)

    def structure(self, graph: Graph, attributes: Any) -> np.ndarray:
        """(n, s) flow, shape, and the neighbours' mean flow and dense attributes."""
        step("Describing each node's flows and the shape of its neighbourhood")
        flows, shapes = self._flows(graph), self.shape(graph)
        self.flow_encoder = self.flow_encoder or TableEncoder.fit(flows)
        self.shape_encoder = self.shape_encoder or TableEncoder.fit(shapes)
        own = [self.flow_encoder(flows)]
        if self.edge_encoder is not None:
            own.append(edge_feature_means(graph, self.edge_encoder))
        shared = np.hstack(own if sparse.issparse(attributes) else [*own, attributes])
        sides = sides_of(graph, self.directed).values()
        means = [product(means_over(side), shared) for side in sides]
        constant = np.ones((graph.n_nodes, 1), dtype=np.float32)  # all else may be empty
        return np.hstack([*own, self.shape_encoder(shapes), *means, constant])

    def _flows(self, graph: Graph) -> pd.DataFrame:
        flows = flow_statistics(graph)
        repeated = [] if self.directed else [name for name in flows if name.startswith("in_")]
        return flows.drop(columns=repeated)
