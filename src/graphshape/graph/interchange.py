"""Graphs to and from NetworkX and igraph."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph.columns import feature_columns
from graphshape.graph.ids import as_index
from graphshape.graph.protocol import GraphLike
from graphshape.graph.tables import NESTED, as_floats, as_table
from graphshape.graph.transfers import Transfers
from graphshape.runtime.errors import InputError, extra, listed, quoted

Records = list[dict[Any, Any]]


def from_networkx[G: GraphLike](
    make: Callable[..., G], network: Any, label: Any = None, weight: str = "weight"
) -> G:
    ids, places = as_index(network), {node: place for place, node in enumerate(network)}
    links = list(network.edges(data=True))
    ends = [(places[source], places[target]) for source, target, _ in links]
    nodes = [attributes for _, attributes in network.nodes(data=True)]
    graph = _from_records(
        make, ids, nodes, ends, [link[2] for link in links], network.is_directed(), label, weight
    )
    graph.extras["graph"] = dict(network.graph)
    return graph


def from_igraph[G: GraphLike](
    make: Callable[..., G], network: Any, label: Any = None, weight: str = "weight"
) -> G:
    nodes, edges = ([item.attributes() for item in part] for part in (network.vs, network.es))
    names = as_index([record.get("name") for record in nodes])
    if is_named := names.is_unique and not names.hasnans:
        nodes = [{key: value for key, value in record.items() if key != "name"} for record in nodes]
    ids = names if is_named else pd.RangeIndex(len(nodes))
    graph = _from_records(
        make, ids, nodes, network.get_edgelist(), edges, network.is_directed(), label, weight
    )
    graph.extras["graph"] = {name: network[name] for name in network.attributes()}
    return graph


def _from_records[G: GraphLike](
    make: Callable[..., G],
    ids: pd.Index,
    nodes: Records,
    ends: Any,
    edges: Records,
    directed: bool,
    label: Any,
    weight: str,
) -> G:
    """Build a graph from attribute dicts. Those unfit as features stay in `extras`, for export."""
    table, links = _table(nodes).set_axis(ids), _table(edges)
    if label is not None and label not in table:
        raise InputError(
            f"There is no node attribute {quoted(label)}, only {listed(table.columns, 20)}."
        )
    labels = None if label is None else table.pop(label)
    flat = [name for name, values in table.items() if not _holds_nested(values)]
    usable = feature_columns(table[flat])
    amount = as_floats(links.pop(weight).fillna(1)) if weight in links else np.ones(len(edges))
    time = None
    if "time" in links and (
        links["time"].dtype.kind == "M" or all(isinstance(t, Real) for t in links["time"])
    ):
        time = as_floats(links.pop("time"))
    links = links.apply(
        lambda cells: cells.map(_frozen, "ignore") if _holds_nested(cells) else cells
    )
    source, target = np.array(ends, dtype=np.int32).reshape(-1, 2).T
    rows = Transfers(source, target, amount, time, links if links.shape[1] else None)
    graph = make(
        rows.in_standard_order(directed),
        table[usable].reset_index(drop=True),
        ids,
        directed,
        labels,
    )
    graph.extras |= {"nodes": table.drop(columns=usable), "label": label}
    return graph


def _table(records: Records) -> pd.DataFrame:
    """Records as a table. Integers and booleans keep their types, also where some are missing."""
    names = {key: None for record in records for key in record}
    columns = {n: pd.Series([record.get(n) for record in records], dtype=object) for n in names}
    table = pd.DataFrame(columns, index=range(len(records)))
    for name, values in table.items():
        if not _holds_nested(values):
            table[name] = pd.array([None if pd.isna(value) else value for value in values])
    return table


def _holds_nested(values: pd.Series) -> bool:
    return values.dtype == object and any(isinstance(value, NESTED) for value in values)


def _frozen(value: Any) -> Any:
    """Make nested values hashable, as tuples, since transfers are sorted by their content."""
    if isinstance(value, dict):
        return tuple((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, NESTED) else value


def _records(table: pd.DataFrame) -> Records:
    rows = table.astype(object).to_dict("records") if table.shape[1] else [{}] * len(table)
    return [
        {k: v for k, v in row.items() if isinstance(v, NESTED) or not pd.isna(v)} for row in rows
    ]


def _node_records(graph: GraphLike) -> Records:
    parts = [pd.DataFrame(index=range(graph.n_nodes)), graph.extras.get("nodes")]
    parts.append(None if graph.features is None else as_table(graph.features))
    if graph.labels is not None:
        labels = graph.labels.astype(object).reindex(graph.ids)
        parts.append(labels.to_frame(graph.extras.get("label") or "label"))
    return _records(pd.concat([p.reset_index(drop=True) for p in parts if p is not None], axis=1))


def _edge_records(rows: Transfers) -> Records:
    columns = {"weight": rows.amount} | ({} if rows.time is None else {"time": rows.time})
    return _records(pd.concat([rows.features, pd.DataFrame(columns)], axis=1))


def to_networkx(graph: GraphLike, multigraph: bool = False) -> Any:
    import networkx as nx

    kinds = (nx.Graph, nx.DiGraph), (nx.MultiGraph, nx.MultiDiGraph)
    network, ids = kinds[multigraph][graph.directed](), graph.ids.tolist()
    network.graph.update(graph.extras.get("graph", {}))
    network.add_nodes_from(zip(ids, _node_records(graph), strict=True))
    rows = graph.transfers
    for source, target, record in zip(rows.source, rows.target, _edge_records(rows), strict=True):
        ends = ids[source], ids[target]
        if not multigraph and (earlier := network.get_edge_data(*ends)) is not None:
            total = earlier["weight"] + record["weight"]
            record = {k: v for k, v in record.items() if earlier.get(k) == v} | {"weight": total}
            earlier.clear()
        network.add_edges_from([(*ends, record)])
    return network


def to_igraph(graph: GraphLike) -> Any:
    rows = graph.transfers
    ends = np.column_stack([rows.source, rows.target]).tolist()
    network = extra("igraph", "igraph").Graph(
        graph.n_nodes, ends, graph.directed, graph.extras.get("graph", {})
    )
    for part, records in ((network.vs, _node_records(graph)), (network.es, _edge_records(rows))):
        for name in {key: None for record in records for key in record}:
            part[str(name)] = [record.get(name) for record in records]
    if not graph.ids.equals(pd.RangeIndex(graph.n_nodes)):
        network.vs["name"] = graph.ids.tolist()
    return network
