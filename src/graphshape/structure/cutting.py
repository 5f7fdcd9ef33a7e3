"""One large network cut into many small ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from graphshape.graph import Graph, GraphSet
from graphshape.graph.ids import as_index
from graphshape.graph.tables import as_table
from graphshape.graph.transfers import Transfers
from graphshape.runtime.errors import InputError, check_between, check_choice, listed
from graphshape.runtime.parallel import bounded
from graphshape.runtime.progress import note
from graphshape.runtime.ragged import entries_of, flattened, offsets_of
from graphshape.structure.flow_groups import flow_groups
from graphshape.topology.neighbourhoods import neighbourhoods

WAYS = ("components", "communities", "ego", "flows")
MOST_ROWS_READ = 200_000_000
CENTRES_PER_BLOCK = 256


@dataclass(frozen=True)
class Cut:
    """The groups that hold a transfer, and how many transfers lie within no group."""

    graphs: GraphSet
    transfers_between: int


def cut(
    graph: Graph,
    by: str = "components",
    *,
    centres: Iterable[Any] | None = None,
    hops: int = 1,
    resolution: float = 1.0,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Cut:
    """Split a graph into groups of nodes, each with all transfers among them, or into flows.

    Args:
        by: "components", ignoring direction; "communities", by Leiden on the symmetrised
            weights; or "ego", the neighbourhoods of `centres`, which may overlap. Neighbourhoods
            take their centres' ids, and other groups are numbered from 1 by falling size. Or
            "flows": the groups of transfers that `graphshape.scan` lists, most surprising first.
        hops: the neighbourhoods' radius.
        resolution: higher values give smaller communities.

    >>> cut(Graph(np.array([[0, 1, 0], [0, 0, 0], [0, 0, 2]]))).graphs.sizes
    array([2, 1])
    """
    check_choice("--by", by, WAYS)
    if (by == "ego") != (centres is not None):
        raise InputError("--by ego and --accounts go together. Pass both or neither.")
    if by == "flows":
        with bounded(n_jobs):
            groups_found = flow_groups(graph)
        return of_transfers(graph, groups_found.transfers)
    if centres is not None:
        ids, groups = _around(graph, as_index(centres).unique(), hops, n_jobs)
    else:
        if by == "components":
            _, parts = csgraph.connected_components(graph.symmetrised, directed=False)
        else:
            parts = communities(graph.symmetrised, resolution, seed)
        groups = _by_falling_size(parts)
        ids = pd.RangeIndex(1, groups.shape[0] + 1)
    return _induced(graph, groups, ids)


def of_transfers(graph: Graph, groups: list[np.ndarray]) -> Cut:
    """Return a graph for each group of positions in `graph.transfers`, numbered from 1."""
    rows, owners = flattened(groups)
    ends = np.array([graph.transfers.source[rows], graph.transfers.target[rows]])
    keys, (sources, targets) = np.unique(owners << 32 | ends, return_inverse=True)
    offsets, ids = offsets_of(np.bincount(keys >> 32)), pd.RangeIndex(1, len(groups) + 1)
    inner = graph.transfers.take(rows).between(sources, targets)
    graphs = _as_set(graph, inner, offsets, keys.astype(np.int32), ids)
    return Cut(graphs, len(graph.transfers) - len(rows))


def communities(matrix: sparse.csr_array, resolution: float, seed: int) -> np.ndarray:
    """Return the number of each node's Leiden community in a symmetric matrix."""
    from graspologic_native import leiden_csr

    check_between("--resolution", resolution, 1e-9)
    n_nodes = matrix.shape[0]
    if matrix.nnz == 0:
        return np.arange(n_nodes)
    # An edge of amount zero is still an edge, if the weakest.
    weights = np.maximum(matrix.data / (matrix.data.mean() or 1.0), 1e-6)
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), weights
    _, membership = leiden_csr(*parts, n_nodes, resolution=resolution, iterations=2, seed=seed)
    numbers = np.arange(n_nodes) + n_nodes
    numbers[list(membership)] = list(membership.values())
    return numbers


def _by_falling_size(parts: np.ndarray) -> sparse.csr_array:
    parts = pd.factorize(parts)[0]
    places = np.argsort(np.argsort(-np.bincount(parts), kind="stable"))
    return sparse.csr_array(
        (np.ones(len(parts), dtype=bool), (places[parts], np.arange(len(parts))))
    )


def _around(
    graph: Graph, centres: pd.Index, hops: int, n_jobs: int | None
) -> tuple[pd.Index, sparse.csr_array]:
    positions = graph.ids.get_indexer(centres)
    if (positions < 0).all():
        raise InputError(
            f"None of the accounts ({listed(centres, 3)}) occurs in the edges "
            f"({listed(graph.ids, 3)}). Check that both spell ids alike."
        )
    if (positions < 0).any():
        note(f"Skipped accounts that have no transfers: {listed(centres[positions < 0])}.")
    positions = np.sort(positions[positions >= 0])
    sent = np.bincount(graph.transfers.source, minlength=graph.n_nodes) + 1
    blocks, rows = [], 0
    for block in np.array_split(positions, -(-len(positions) // CENTRES_PER_BLOCK)):
        blocks.append(neighbourhoods(graph, hops, centres=block, n_jobs=n_jobs))
        rows += sent[blocks[-1].indices].sum()
        if rows > MOST_ROWS_READ:
            raise InputError(
                f"Together the neighbourhoods touch over {MOST_ROWS_READ:,} transfers. "
                "List fewer accounts, or lower --hops."
            )
    return graph.ids[positions], sparse.vstack(blocks, format="csr")


def _induced(graph: Graph, groups: sparse.csr_array, ids: pd.Index) -> Cut:
    """Build the subgraph that each row of the (groups, nodes) matrix `groups` induces."""
    transfers, members = graph.transfers, groups.indices
    by_source = np.argsort(transfers.source, kind="stable")
    starts = offsets_of(np.bincount(transfers.source, minlength=graph.n_nodes))
    owners = np.repeat(np.arange(groups.shape[0]), np.diff(groups.indptr))
    keys, kept = owners << 32 | members, []
    for block in np.array_split(np.arange(len(members)), 1 + len(members) // 16_384):
        spans, rows = entries_of(starts, members[block])
        rows, sources = by_source[rows], np.repeat(block, np.diff(spans))
        wanted = owners[sources] << 32 | transfers.target[rows]
        targets = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        kept.append(np.stack([rows, sources, targets])[:, keys[targets] == wanted])
    rows, sources, targets = np.hstack(kept)
    inner = transfers.take(rows).between(sources, targets)
    graphs = _as_set(graph, inner, groups.indptr.astype(np.int64), members, ids)
    return Cut(graphs[np.unique(owners[sources])], len(transfers) - len(np.unique(rows)))


def _as_set(
    graph: Graph, inner: Transfers, offsets: np.ndarray, members: np.ndarray, ids: pd.Index
) -> GraphSet:
    """Build a set whose nodes are these `members` of a graph, which `inner` numbers from 0."""
    features = graph.features
    if features is not None:
        features = as_table(features).iloc[members].reset_index(drop=True)
    union = Graph(inner, features, pd.RangeIndex(len(members)), graph.directed)
    return GraphSet.from_union(union, offsets, graph.ids[members], ids)
