"""The named columns that trees read about a whole graph."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphshape import topology
from graphshape.features.columns import Column, Columns
from graphshape.features.encoding import Encoder, TableEncoder, fit_encoder
from graphshape.features.measures import cycle_columns, flow_columns
from graphshape.features.nodes import encoded_attributes, fit_edge_encoder
from graphshape.features.topics import Topics
from graphshape.graph import Graph, GraphSet
from graphshape.runtime.progress import step
from graphshape.structure.aggregates import SUMMARIES, groups_of, summarise
from graphshape.structure.flows import links
from graphshape.topology.ego import diagrams_at
from graphshape.topology.filtrations import filtration_of
from graphshape.topology.neighbourhoods import skeleton_of

DEGREE_BINS = (1, 2, 3, 4, 6, 9, 15, 31, 63)


@dataclass(frozen=True)
class Measures:
    """By kind, unscaled columns with a row per node, and with a row per graph."""

    nodes: dict[str, pd.DataFrame]
    wholes: dict[str, pd.DataFrame]


def node_groups(graphs: GraphSet) -> dict[str, sparse.csr_array]:
    """(graphs, nodes) matrices that store all nodes of each graph, and those of greatest degree."""
    owners = graphs.owners
    degrees, members = np.diff(graphs.union.symmetrised.indptr), groups_of(owners, len(graphs))
    is_busiest = degrees == np.maximum.reduceat(degrees, graphs.offsets[:-1])[owners]
    busiest = members.multiply(is_busiest).tocsr()
    busiest.eliminate_zeros()
    return {"nodes": members, "best linked nodes": busiest}


@dataclass
class GraphProfile:
    """Scales and the choice of columns are fitted on the first set, and kept for later ones."""

    with_shape: bool
    attribute_encoder: Encoder | None
    edge_encoder: TableEncoder | None
    topics: Topics | None = None
    encoders: dict[str, TableEncoder] = field(default_factory=dict)
    distinct: dict[str, list[int]] = field(default_factory=dict)

    @classmethod
    def fit(cls, graphs: GraphSet, with_shape: bool) -> Self:
        union = graphs.union
        profile = cls(with_shape, fit_encoder(union.features), fit_edge_encoder(union))
        if not isinstance(profile.attribute_encoder, TableEncoder | None):
            profile.topics = Topics.fit(encoded_attributes(union, profile.attribute_encoder))
        return profile

    def measures(self, graphs: GraphSet) -> Measures:
        step(f"Describing {len(graphs):,} graphs")
        union, owners = graphs.union, graphs.owners
        flows = flow_columns(graphs, self.edge_encoder)
        nodes = {"flow": flows.join(_places(union, flows))}
        wholes = {"flow": _totals(graphs, flows, owners)}
        if self.with_shape:
            nodes["shape"] = cycle_columns(union)
            wholes["shape"] = _persistence(union, owners)
        return Measures(nodes, wholes)

    def columns(self, graphs: GraphSet, measures: Measures) -> Columns:
        """Totals of the whole graph, summaries over its nodes, and its busiest node's own row."""
        union, wholes = graphs.union, measures.wholes
        nodes = self._distinct("nodes", self._encoded("nodes", measures.nodes))
        members, busiest = node_groups(graphs).values()
        tables = [
            *self._encoded("graphs", wholes),
            nodes.summarised(members, "nodes", SUMMARIES),
            nodes.summarised(busiest, "best linked nodes", ["mean"]),
        ]
        if self.attribute_encoder is not None:
            attributes = self._attributes(union)
            tables.append(attributes.summarised(members, "nodes", ["mean", "spread"]))
            excess = attributes.values - self._least(attributes)
            names = [replace(c, summary="sum", over="nodes") for c in attributes.columns]
            tables.append(Columns((members @ excess.astype(np.float64)).round(3), names))
        return self._distinct("graphs", tables)

    def _least(self, attributes: Columns) -> np.ndarray:
        """What a flag that is off is encoded as, so that sums of flags are counts."""
        least = np.zeros(len(attributes.columns), dtype=np.float32)
        if isinstance(self.attribute_encoder, TableEncoder):
            for place, scale in enumerate(self.attribute_encoder.scales.values()):
                least[place] = scale(np.zeros(1))[0] * scale.is_flag
        return least

    def _attributes(self, union: Graph) -> Columns:
        values = encoded_attributes(union, self.attribute_encoder)
        if isinstance(self.attribute_encoder, TableEncoder):
            return Columns.encoded("attribute", self.attribute_encoder, values)
        assert self.topics is not None
        topics = self.topics(values)
        return Columns(
            topics, [Column("attribute", f"topic {k + 1}") for k in range(topics.shape[1])]
        )

    def _encoded(self, rows: str, tables: dict[str, pd.DataFrame]) -> list[Columns]:
        parts = []
        for kind, table in tables.items():
            if (name := f"{kind} of {rows}") not in self.encoders:
                self.encoders[name] = TableEncoder.fit(table)
            parts.append(Columns.encoded(kind, self.encoders[name], self.encoders[name](table)))
        return parts

    def _distinct(self, rows: str, parts: list[Columns]) -> Columns:
        joined = Columns.joined(parts)
        if rows not in self.distinct:
            self.distinct[rows] = joined.distinct_places()
        return joined.only(self.distinct[rows])


def _places(union: Graph, flows: pd.DataFrame) -> pd.DataFrame:
    """Each node's part in the flow, and its neighbours' degrees."""
    receives, sends = flows["in_degree"] > 0, flows["out_degree"] > 0
    table = pd.DataFrame(
        {"only_sends": sends & ~receives, "only_receives": receives & ~sends}, dtype=float
    )
    table["passes_on"] = (sends & receives).astype(float)
    around = summarise(union.symmetrised, flows[["degree"]].to_numpy())[..., 0]
    table[[f"{summary}_neighbour_degree" for summary in SUMMARIES]] = np.nan_to_num(around)
    return table


def _totals(graphs: GraphSet, flows: pd.DataFrame, owners: np.ndarray) -> pd.DataFrame:
    union, count = graphs.union, len(graphs)

    def total(values: pd.Series) -> np.ndarray:
        return np.bincount(owners, values, count)

    table = pd.DataFrame({"nodes": graphs.sizes, "edges": total(flows["degree"]) / 2})
    table["density"] = table["edges"] / np.maximum(graphs.sizes * (graphs.sizes - 1) / 2, 1)
    table["transfers"], table["amount"] = total(flows["out_transfers"]), total(flows["out_amount"])
    linked = links(union)
    for name, connection in (("parts", "weak"), ("strong_parts", "strong")):
        parts = connected_components(linked, connection=connection)[1]
        sizes = np.bincount(parts)[parts]
        table[name] = total(1 / sizes).round()
        table[f"largest_of_{name}"] = np.maximum.reduceat(sizes, graphs.offsets[:-1]) / graphs.sizes
    table["independent_cycles"] = table["edges"] - table["nodes"] + table["parts"]
    for name in ("in_degree", "out_degree"):
        table[f"nodes_without_{name}"] = total(flows[name] == 0)
        table[f"nodes_with_{name}_over_1"] = total(flows[name] > 1)
    for most in DEGREE_BINS:
        table[f"share_with_degree_up_to_{most}"] = total(flows["degree"] <= most) / graphs.sizes
    amounts = pd.Series(np.abs(union.transfers.amount)).groupby(owners[union.transfers.source])
    for share in (0.1, 0.5, 0.9):
        table[f"amount_quantile_{share}"] = amounts.quantile(share)
    table["largest_transfer_share"] = (amounts.max() / amounts.sum()).round(9)
    return table


def _persistence(union: Graph, owners: np.ndarray) -> pd.DataFrame:
    """How each graph's parts appear and merge, as its nodes enter by rising or falling degree."""
    parts = connected_components(union.symmetrised, directed=False)[1]
    centres = np.unique(parts, return_index=True)[1]
    degrees, skeleton, tables = np.diff(union.symmetrised.indptr), skeleton_of(union), []
    largest = int(np.bincount(parts).max())
    for name, values in (("rising", degrees), ("falling", -degrees)):
        filtration = filtration_of(union, values, "auto")
        diagrams = diagrams_at(skeleton, centres, largest, largest, filtration, 0, None)
        summaries = topology.persistence_summaries(diagrams).groupby(owners[centres])
        sums = summaries[["count", "total_persistence", "entropy"]].sum()
        tables.append(sums.join(summaries["max_persistence"].max()).add_prefix(f"{name}_degree_"))
    return pd.concat(tables, axis=1).round(6)
