"""A few plain columns per node or graph: cheap to compute, and easy to name to a user."""

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.encoding import Encoder, TableEncoder
from graphshape.graph import Graph, GraphSet
from graphshape.graph.tables import as_floats, as_table
from graphshape.reuse import reused
from graphshape.structure.aggregates import groups_of, summarise
from graphshape.structure.centrality import side_by_side
from graphshape.structure.flows import flow_statistics

GRAPH_TRAITS = ["in_degree", "out_degree", "in_amount", "out_amount", "in_transfers", "reciprocity"]
MOST_ATTRIBUTES = 100


def flow_traits(data: Graph | GraphSet) -> pd.DataFrame:
    """A node's flow statistics; a graph's size, and the mean and greatest of some of its nodes'."""
    return reused(lambda: ("traits", data.fingerprint), lambda: _flow_traits(data))


def _flow_traits(data: Graph | GraphSet) -> pd.DataFrame:
    graph = side_by_side(data)[0]
    flows = flow_statistics(graph)
    transfers = flows["in_transfers"] + flows["out_transfers"]
    flows["repeats"] = transfers / (flows["in_degree"] + flows["out_degree"]).clip(lower=1)
    if isinstance(data, Graph):
        around = summarise(graph.symmetrised, flows[["degree"]].to_numpy())[..., 0]
        flows["least_neighbour_degree"], flows["greatest_neighbour_degree"] = np.nan_to_num(
            around[:, 2:]
        ).T
        # Without direction, what comes in is what goes out.
        return flows[[name for name in flows if graph.directed or not name.startswith("in_")]]
    by_graph = flows[[*GRAPH_TRAITS, "repeats"]].groupby(data.owners)
    table = pd.DataFrame(
        {"nodes": data.sizes, "edges": np.diff(graph.symmetrised.indptr[data.offsets]) / 2}
    )
    parts = [by_graph.mean().add_prefix("mean:"), by_graph.max().add_prefix("greatest:")]
    return table.join(parts).set_axis(data.ids)


def attribute_traits(data: Graph | GraphSet, encoder: Encoder | None) -> pd.DataFrame:
    """Quantities as given and a flag per category; for graphs, means over the nodes. No words."""
    if not isinstance(encoder, TableEncoder):
        return pd.DataFrame(index=data.ids)
    table, columns = as_table(side_by_side(data)[0].features), {}
    for name in list(encoder.scales)[:MOST_ATTRIBUTES]:
        values = as_floats(table[name])
        columns[str(name)] = np.where(np.isfinite(values), values, np.nan)
    for name, known in encoder.categories.items():
        codes = pd.Index(known).get_indexer(table[name].astype(str))
        for code, value in enumerate(known[: max(0, MOST_ATTRIBUTES - len(columns))]):
            columns[f"{name} is {value}"] = (codes == code).astype(np.float32)
    found = pd.DataFrame(columns, index=range(len(table)))
    if isinstance(data, GraphSet):
        found = found.groupby(data.owners).mean()
    return found.set_axis(data.ids)


def gap_shares(data: Graph | GraphSet, encoder: Encoder | None) -> np.ndarray:
    """Per row, the share of the encoder's attributes that are missing; for words, 1 if all are."""
    features = side_by_side(data)[0].features
    if encoder is None:
        return np.zeros(len(data.ids))
    if isinstance(encoder, TableEncoder):
        names = list(dict.fromkeys([*encoder.scales, *encoder.with_gaps, *encoder.categories]))
        shares = as_table(features)[names].isna().to_numpy().mean(axis=1)
    else:
        shares = (abs(encoder(features)).sum(axis=1) == 0).astype(np.float64)
    return row_means_of(data, shares[:, None])[:, 0]


def row_means_of(data: Graph | GraphSet, values: np.ndarray) -> np.ndarray:
    """Values per node as values per row of the data."""
    if isinstance(data, Graph):
        return values
    members: sparse.csr_array = groups_of(data.owners, len(data))
    return summarise(members, values)[:, 0]
