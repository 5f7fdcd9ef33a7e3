"""Graphs of a set that share transfers, as neighbourhoods cut from one ledger do."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphshape.graph import GraphSet
from graphshape.structure.cutting import communities

LARGEST_SHARE = 0.25  # of the labelled graphs; a larger group would leave the folds too uneven
BEYOND_CHANCE = 0.2  # of the smaller graph's transfers


def overlap_groups(graphs: GraphSet, rows: np.ndarray) -> np.ndarray | None:
    """Return a group for each graph such that those at `rows` share no transfer between groups.

    A transfer is known by its two ids, its amount and its time. Where overlaps join too many
    graphs, the groups are communities, which share few. `None` means that none is shared.
    """
    transfers, (nodes, names) = graphs.union.transfers, pd.factorize(graphs.node_ids)
    owners = graphs.owners[transfers.source]
    # Where each graph numbers its own nodes, ids mean nothing, and amounts may agree by chance.
    are_ids_local = len(names) <= 1.5 * graphs.sizes.max()
    is_plain = transfers.time is None and len(np.unique(transfers.amount[:10_000])) < 20
    if len(names) == len(nodes) or (is_plain and are_ids_local):
        return None
    chosen = np.flatnonzero(np.isin(owners, rows))
    keys, counts = np.zeros(len(chosen), np.uint64), np.bincount(owners)
    ends = nodes[transfers.source], nodes[transfers.target]
    for part in (*ends, transfers.amount, transfers.time):
        keys = keys if part is None else pd.util.hash_array(pd.util.hash_array(part[chosen]) + keys)
    order = np.argsort(keys, kind="stable")
    keys, owners = keys[order], owners[chosen][order]
    shared = np.flatnonzero((keys[1:] == keys[:-1]) & (owners[1:] != owners[:-1]))
    pairs = owners[shared], owners[shared + 1]
    overlaps = sparse.csr_array((np.ones(len(shared)), pairs), (len(graphs),) * 2)
    if are_ids_local:
        smaller = np.minimum(*(counts[end] for end in overlaps.tocoo().coords))
        overlaps.data *= overlaps.data >= np.maximum(BEYOND_CHANCE * smaller, 3)
        overlaps.eliminate_zeros()
    if not overlaps.nnz:
        return None
    groups = connected_components(overlaps, directed=False)[1]
    if np.bincount(groups[rows]).max() > LARGEST_SHARE * len(rows):
        groups = communities(overlaps + overlaps.T, 1.0, 0)
    return groups if len(np.unique(groups[rows])) > 1 else None
