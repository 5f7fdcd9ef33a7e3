"""Filtrations: the value at which each node and edge of a neighbourhood enters the complex."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph
from graphshape.graph.ids import Labels, is_by_id, locate_labels
from graphshape.graph.tables import as_floats, is_category
from graphshape.runtime.errors import InputError, check_choice, quoted
from graphshape.topology.attributes import AttributeMetric

FILTRATIONS = ("degree", "global-degree", "attribute", "weight", "flow-share", "time")
BY_INNER_DEGREE, BY_NODE, BY_EDGE = range(3)
LEAST_VALUE = 1e-6  # an edge that entered at 0, with the nodes, would leave no point


class Filtration(NamedTuple):
    """A filtration as integer ranks, `levels`, into its sorted distinct `values`.

    `BY_NODE` has a level per node, and an edge enters with its later end. `BY_EDGE` has one per
    entry of `graph.symmetrised`, and nodes enter at 0.
    """

    kind: int
    levels: np.ndarray
    values: np.ndarray


def filtration_of(
    graph: Graph,
    filtration: Any,
    metric: str | AttributeMetric = "auto",
    labels: Labels | None = None,
) -> Filtration:
    if isinstance(filtration, Filtration):
        return filtration
    if not isinstance(filtration, str):
        return _given(graph, filtration(graph) if callable(filtration) else filtration)
    if filtration not in FILTRATIONS:
        return _by_column(graph, filtration)
    matrix = graph.symmetrised
    degrees = np.diff(matrix.indptr)
    if filtration == "degree":
        possible = np.arange(degrees.max(initial=0) + 1.0)
        return Filtration(BY_INNER_DEGREE, np.empty(0, dtype=np.uint32), possible)
    if filtration == "global-degree":
        return _ranked(BY_NODE, degrees)
    if filtration == "weight":
        return by_edge(matrix.data)
    if filtration == "flow-share":
        flows = matrix.sum(axis=1)
        smaller = np.minimum(flows.repeat(degrees), flows[matrix.indices])
        return by_edge(
            np.maximum(1 - matrix.data / np.maximum(smaller, 1e-300), LEAST_VALUE).round(6)
        )
    if filtration == "time":
        return by_edge(_first_contacts(graph))
    if isinstance(metric, str):
        known = None if labels is None else locate_labels(labels, graph.ids)
        metric = AttributeMetric.fit(metric, graph.features, known)
    return by_edge(metric.between(graph.features, *matrix.tocoo().coords))


def by_edge(values: np.ndarray) -> Filtration:
    """Build an edge filtration from a value of 0 or more per entry of `graph.symmetrised`."""
    return _ranked(BY_EDGE, np.append(values, 0.0))


def _first_contacts(graph: Graph) -> np.ndarray:
    """Return, per entry of `graph.symmetrised`, 1 plus the time from the graph's first transfer."""
    transfers = graph.transfers.take(graph.transfers.source != graph.transfers.target)
    if transfers.time is None or not np.isfinite(transfers.time).any():
        raise InputError("The time filtration needs transfers with times. Name them with --time.")
    times = np.nan_to_num(transfers.time, nan=np.nanmax(transfers.time)) - np.nanmin(transfers.time)
    return 1 + _least_by_edge(graph, transfers.source, transfers.target, times)


def _least_by_edge(
    graph: Graph, source: np.ndarray, target: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Return, per entry of `graph.symmetrised`, the least value given either way; else `inf`."""
    rows, columns = graph.symmetrised.tocoo().coords
    keys = np.append(rows.astype(np.int64) << 32 | columns, np.iinfo(np.int64).max)
    least = np.full(len(keys), np.inf)
    for first, second in (source, target), (target, source):
        places = keys.searchsorted(wanted := first.astype(np.int64) << 32 | second)
        np.fmin.at(least, np.where(keys[places] == wanted, places, -1), values)
    return least[:-1]


def _by_column(graph: Graph, name: str) -> Filtration:
    """Filter by a column of the nodes' or, if they have none of this name, of the edges'."""
    transfers = graph.transfers
    of_nodes, of_edges = (
        table.rename(columns=str) if isinstance(table, pd.DataFrame) else pd.DataFrame()
        for table in (graph.features, transfers.features)
    )
    check_choice("filtration", name, [*FILTRATIONS, *of_nodes, *of_edges])
    if is_category(column := (of_nodes if name in of_nodes else of_edges)[name]):
        raise InputError(f"A filtration needs numbers, and the column {quoted(name)} holds none.")
    if name in of_nodes:
        return _ranked(BY_NODE, _node_values(graph, as_floats(column)))
    return _edge_values(graph, transfers.source, transfers.target, as_floats(column))


def _given(graph: Graph, given: Any) -> Filtration:
    """Filter by values, which are of the nodes unless they can only be of the edges."""
    transfers = graph.transfers
    if sparse.issparse(given) and given.shape == (graph.n_nodes,) * 2:
        entries = sparse.coo_array(given)
        return _edge_values(graph, entries.row, entries.col, entries.data)
    is_keyed = isinstance(given, dict | pd.Series) and len(given)
    key = next(iter(given.keys())) if is_keyed else None
    if isinstance(key, tuple) and len(key) == 2 and key not in graph.ids:
        pairs = pd.Series(given)
        source, target = (graph.ids.get_indexer(pairs.index.get_level_values(k)) for k in (0, 1))
        return _edge_values(graph, source, target, as_floats(pairs))
    index = getattr(given, "index", None)
    is_by_position = isinstance(given, np.ndarray) or isinstance(index, pd.RangeIndex)
    is_per_row = is_by_position and np.shape(given) == (len(transfers),)
    if is_per_row and (
        len(transfers) != graph.n_nodes or getattr(given, "name", None) in graph.edges
    ):
        return _edge_values(graph, transfers.source, transfers.target, np.asarray(given))
    return _ranked(BY_NODE, _node_values(graph, given))


def _edge_values(
    graph: Graph, source: np.ndarray, target: np.ndarray, values: np.ndarray
) -> Filtration:
    least = _least_by_edge(graph, source, target, values.astype(np.float64))
    if count := np.sum(~np.isfinite(least) | (least < 0)) // 2:
        raise InputError(
            f"A filtration needs a finite value of 0 or more for each edge; {count:,} have none."
        )
    return by_edge(least)


def _ranked(kind: int, values: np.ndarray) -> Filtration:
    distinct, levels = np.unique(values + 0.0, return_inverse=True)
    return Filtration(kind, levels.astype(np.uint32), distinct)


def _node_values(graph: Graph, given: Any) -> np.ndarray:
    if isinstance(given, dict) or (
        isinstance(given, pd.Series) and is_by_id(given.index, graph.ids)
    ):
        given = pd.Series(given).reindex(graph.ids)
    values = np.asarray(given, dtype=np.float64)
    if values.shape != (graph.n_nodes,) or not np.isfinite(values).all():
        raise InputError(f"A filtration needs a finite value for each of {graph.n_nodes:,} nodes.")
    return values
