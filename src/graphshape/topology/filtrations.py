"""Filtrations: the value at which each node and edge of a neighbourhood enters the complex."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphshape.graph import Graph
from graphshape.graph.ids import Labels, is_by_id, locate_labels
from graphshape.runtime.errors import InputError, check_choice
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
        return _ranked(BY_NODE, _node_values(graph, filtration))
    check_choice("filtration", filtration, FILTRATIONS)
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
    source, target = graph.symmetrised.tocoo().coords
    keys, firsts = source.astype(np.int64) << 32 | target, np.full(len(source), np.inf)
    for ends in (transfers.source, transfers.target), (transfers.target, transfers.source):
        np.minimum.at(firsts, keys.searchsorted(transfers.between(*ends).pair_keys()), times)
    return 1 + firsts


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
