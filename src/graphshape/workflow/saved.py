"""A saved model, and new data read as that model knows it."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from graphshape.errors import InputError
from graphshape.graph import Graph, GraphSet
from graphshape.graph.columns import named_columns
from graphshape.io import read_graph, read_graphs
from graphshape.io.cells import respelled
from graphshape.io.networks import is_network
from graphshape.io.sources import Source, name_of, one_or_many
from graphshape.io.table import FilePath, about
from graphshape.models import load
from graphshape.models.base import NodeEstimator
from graphshape.models.schema import Schema
from graphshape.nn.training import device_named
from graphshape.parallel import thread_count


@dataclass(frozen=True)
class Opened:
    """`options` go to the model's `predict_proba` and `explain`."""

    model: Any
    data: Any
    known: pd.Series | None
    options: dict[str, Any]


def open_saved(
    model: FilePath,
    edges: Source,
    nodes: FilePath | None = None,
    label: str | None = None,
    same_ids: bool = False,
    allow_drift: bool = False,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Opened:
    """Columns that are not named are those of the fit."""
    thread_count(jobs), device_named(device)
    fitted = load(model).set_params(n_jobs=jobs, device=device)
    schema: Schema = fitted.schema_
    has_own_nodes = is_network(one_or_many(edges)) or not isinstance(fitted, NodeEstimator)
    if schema.node_columns and nodes is None and not has_own_nodes:
        raise InputError("The model was fitted with a node table. Pass one with --nodes.")
    usual: dict[str, Any] = {
        "weight": None if schema.has_amounts else "",
        "time": None if schema.has_times else "",
    }
    for given in (getattr(fitted, "reading_", {}), reading):
        usual |= {name: value for name, value in given.items() if value is not None}
    usual |= {"features": schema.node_columns, "edge_features": schema.edge_columns or None}
    usual |= {"undirected": not schema.directed, "categories": schema.categories, "nodes": nodes}
    options: dict[str, Any] = {"allow_drift": allow_drift}
    if not isinstance(fitted, NodeEstimator):
        if label is not None or same_ids:
            raise InputError("This model labels whole graphs, and takes no --label or --same-ids.")
        graphs = read_graphs(edges, **usual)
        parts = _renamed(graphs.union, schema), graphs.offsets, graphs.node_ids, graphs.ids
        data: Any = GraphSet.from_union(*parts)
        known = None
    elif usual.pop("graph", None) is not None:
        raise InputError("This model labels nodes, and takes no --graph.")
    else:
        data = read_graph(edges, label=label, **usual)
        known = (
            data.labels
            if data.labels is None
            else respelled(data.labels, list(map(str, fitted.classes_)))
        )
        data = _renamed(data, schema)
        options |= {"known": known, "same_ids": same_ids}
    with about(name_of(edges)):
        schema.check(data, allow_drift)
    return Opened(fitted, data, known, options)


def _renamed(graph: Graph, schema: Schema) -> Graph:
    """With the columns' names as they were spelled in the fit."""

    def own(table: Any, names: list[Any]) -> pd.DataFrame | None:
        if table is None or not names:
            return None
        return table[named_columns(table, names, "features")].set_axis(names, axis=1)

    rows = replace(graph.transfers, features=own(graph.transfers.features, schema.edge_columns))
    return Graph(rows, own(graph.features, schema.node_columns), graph.ids, graph.directed)
