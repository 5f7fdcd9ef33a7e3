"""The named columns that trees read about a node."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.columns import Column, Columns
from graphshape.features.encoding import Encoder, TableEncoder, fit_encoder
from graphshape.features.measures import cycle_columns, flow_columns
from graphshape.features.nodes import encoded_attributes, fit_edge_encoder, sides_of
from graphshape.features.shape import ShapeColumns
from graphshape.features.topics import Topics
from graphshape.graph import Graph
from graphshape.runtime.progress import step
from graphshape.structure.aggregates import SUMMARIES
from graphshape.topology.planning import plan_reach

FEWEST_FOR_TOPICS = 48  # of dense attributes
TOPICS_SHOWN = 24
MOST_SHARED = 64  # columns that are summarised over neighbours


@dataclass
class NodeProfile:
    """Scales and the choice of columns are fitted on the first graph, and kept for later ones."""

    directed: bool
    shape: ShapeColumns | None
    attribute_encoder: Encoder | None
    edge_encoder: TableEncoder | None
    topics: Topics | None = None
    encoders: dict[str, TableEncoder] = field(default_factory=dict)
    distinct: list[int] | None = None

    @classmethod
    def fit(cls, graph: Graph, with_shape: bool) -> Self:
        shape = ShapeColumns(plan_reach(graph)) if with_shape else None
        profile = cls(graph.directed, shape, fit_encoder(graph.features), fit_edge_encoder(graph))
        attributes = profile.attributes(graph)
        if sparse.issparse(attributes) or attributes.shape[1] >= FEWEST_FOR_TOPICS:
            profile.topics = Topics.fit(attributes)
        return profile

    def attributes(self, graph: Graph) -> Any:
        return encoded_attributes(graph, self.attribute_encoder)

    def measures(self, graph: Graph) -> dict[str, pd.DataFrame]:
        """By kind, each node's own unscaled columns."""
        step("Describing each node's flows and the shape of its neighbourhood")
        found = {"flow": flow_columns(graph, self.edge_encoder)}
        if self.shape is not None:
            found["cycles"] = cycle_columns(graph)
            found["shape"] = self.shape(graph)
        return found

    def columns(self, graph: Graph, attributes: Any, measures: dict[str, pd.DataFrame]) -> Columns:
        """A node's own columns, then summaries of its neighbours', and means of theirs in turn."""
        parts = {}
        for kind, table in measures.items():
            if kind not in self.encoders:
                self.encoders[kind] = TableEncoder.fit(table)
            encoder = self.encoders[kind]
            parts[kind] = Columns.encoded(kind.replace("cycles", "shape"), encoder, encoder(table))
        shapes = [parts.pop("shape")] if "shape" in parts else []
        own = Columns.joined([*self._attribute_columns(attributes), *parts.values()])
        if self.distinct is None:
            self.distinct = own.distinct_places()
        own = own.only(self.distinct)
        count = len(own.columns)
        # Where attributes are very many, flows and cycles must still have their place.
        shared = own.only(range(count) if count <= MOST_SHARED else np.r_[:32, count - 32 : count])
        sides = sides_of(graph, self.directed)
        summaries = ("mean", "least", "greatest") if self.directed else SUMMARIES
        names = [column for part in (own, *shapes) for column in part.columns]
        # This is the largest thing that a fit holds, so it is filled in place.
        width = len(names) + (len(sides) * len(summaries) + 1) * len(shared.columns)
        values = np.empty((graph.n_nodes, width), dtype=np.float32)
        np.concatenate([part.values for part in (own, *shapes)], 1, out=values[:, : len(names)])
        del own, shapes, parts
        for name, side in sides.items():
            names += shared.summarised(side, name, summaries, values[:, len(names) :]).columns
        near = shared.summarised(graph.symmetrised, "neighbours", ["mean"])
        far = "neighbours' neighbours", ["mean"], values[:, len(names) :]
        return Columns(values, names + near.summarised(graph.symmetrised, *far).columns)

    def _attribute_columns(self, attributes: Any) -> list[Columns]:
        found = []
        if self.topics is not None:
            topics = self.topics(attributes)[:, :TOPICS_SHOWN]
            names = [Column("attribute", f"topic {k + 1}") for k in range(topics.shape[1])]
            found.append(Columns(topics, names))
        if isinstance(self.attribute_encoder, TableEncoder):
            found.append(Columns.encoded("attribute", self.attribute_encoder, attributes))
        return found
