"""Nodes that are alike in shape, without any labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape import topology
from graphshape.features.encoding import TableEncoder
from graphshape.features.relations import (
    ShapeRule,
    diagrams_by,
    neighbour_distances_by,
    resolve_rule,
)
from graphshape.features.store import FeatureStore
from graphshape.graph import Graph
from graphshape.graph.ids import position_of
from graphshape.runtime.errors import InputError, check_count
from graphshape.runtime.parallel import bounded
from graphshape.runtime.progress import note
from graphshape.structure.flows import flow_statistics
from graphshape.topology.planning import Reach

MOST_ADDED_EDGES, MOST_SHAPES_COMPARED = 5_000_000, 4000


def _shapes(graph: Graph, hops: Any, dimension: int = 0) -> tuple[FeatureStore, ShapeRule]:
    store = FeatureStore(graph)
    rule = resolve_rule(store, ShapeRule(dimension=dimension, hops=hops))
    note(f"Shape comes from {Reach(rule.hops, rule.max_size)}.")
    return store, rule


def neighbour_distances(
    graph: Graph, *, hops: Any = "auto", n_jobs: int | None = None
) -> sparse.csr_array:
    """(n, n) distances in shape from each node to the 32 nearest of its neighbourhood, for STAN."""
    with bounded(n_jobs):
        return neighbour_distances_by(*_shapes(graph, hops))


def similar(
    graph: Graph, id: Any, top: int = 10, *, hops: Any = "auto", n_jobs: int | None = None
) -> pd.DataFrame:
    """The nodes whose neighbourhoods are nearest in shape to one node's, nearest first.

    `shape_distance` sums the Wasserstein distances of the diagrams of components and of rings.
    Among equals, `flow_distance`, between scaled flow statistics, decides.

    >>> similar(Graph(np.eye(7, k=1), directed=False), 0, top=1)["id"].tolist()
    [6]
    """
    check_count("--top", top, 1)
    row, everyone = position_of(id, graph.ids), np.arange(graph.n_nodes)
    with bounded(n_jobs):
        by_dimension = (diagrams_by(*_shapes(graph, hops, dimension)) for dimension in (0, 1))
        shape = sum(topology.paired(d, np.full_like(everyone, row), everyone) for d in by_dimension)
    flows = flow_statistics(graph)
    scaled = TableEncoder.fit(flows)(flows)
    table = pd.DataFrame(
        {
            "id": graph.ids,
            "shape_distance": np.round(shape, 9),
            "flow_distance": np.linalg.norm(scaled - scaled[row], axis=1),
        }
    )
    return (
        table.drop(row).nsmallest(top, ["shape_distance", "flow_distance"]).reset_index(drop=True)
    )


def rewired_edges(
    graph: Graph,
    add: float | None = 0.01,
    drop: float | None = 0.95,
    *,
    per_node: int | None = None,
    hops: Any = "auto",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """TIMR's changes, each pair once: `source`, `target`, `change` and `distance`.

    `add` and `drop` are quantiles of distance, as in `topology.timr`. With `per_node`, only that
    many of each node's nearest are considered for an added edge.

    >>> rewired_edges(Graph(np.eye(3, k=1)), add=0, drop=None, hops=1).to_numpy().tolist()
    [[0, 2, 'added', 0.0]]
    """
    with bounded(n_jobs):
        diagrams, window = diagrams_by(*_shapes(graph, hops)), None
    if per_node is not None:
        window = 1  # only the threshold is needed
    elif add is not None and diagrams.n_shapes > MOST_SHAPES_COMPARED:
        window = max(ShapeRule.smallest_window, MOST_SHAPES_COMPARED**2 // diagrams.n_shapes)
        note(f"Each shape is compared with its {2 * window:,} nearest in total persistence.")
    rewired = topology.timr(graph, diagrams, add, drop, window=window, n_jobs=n_jobs)
    if per_node is not None and add is not None and graph.n_nodes > 1:
        check_count("--per-node", per_node, 1)
        others, distances = topology.nearest(
            diagrams, min(per_node, graph.n_nodes - 1), n_jobs=n_jobs
        )
        rows, places = np.nonzero(distances <= rewired.close_below)
        close = sparse.csr_array(
            (np.ones(len(rows), bool), (rows, others[rows, places])), graph.symmetrised.shape
        )
        close = close + close.T
    elif (count := rewired.close_counts[diagrams.shapes].sum() / 2) > MOST_ADDED_EDGES:
        raise InputError(
            f"So many nodes are alike that {count:,.0f} edges would be added; the limit is "
            f"{MOST_ADDED_EDGES:,}. Bound them with --per-node, such as --per-node 10."
        )
    else:
        close = rewired.positive()
    linked = graph.symmetrised.copy()
    linked.data[:] = 1
    changes = {
        "added": sparse.triu(close > linked, 1).coords,
        "dropped": sparse.triu(rewired.dropped, 1).coords,
    }
    tables = [
        pd.DataFrame(
            {
                **{"source": graph.ids[first], "target": graph.ids[second], "change": change},
                "distance": topology.paired(diagrams, first, second, n_jobs=n_jobs),
            }
        )
        for change, (first, second) in changes.items()
    ]
    return pd.concat(tables, ignore_index=True)
