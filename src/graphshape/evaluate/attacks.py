"""Random tampering with a graph, or with each graph of a set. None is aimed at a model."""

from dataclasses import replace

import numpy as np

from graphshape.graph import Graph, GraphSet, Transfers
from graphshape.runtime.errors import InputError, listed
from graphshape.structure.centrality import side_by_side

DRAWS = 20  # a graph with hardly a free pair left gets fewer fake edges than asked for


def add_fake_edges[Data: (Graph, GraphSet)](data: Data, share: float, seed: int = 0) -> Data:
    """Link unlinked pairs, `share` times as many as are linked, with real transfers' amounts."""
    (union, offsets), random = side_by_side(data), np.random.default_rng(seed)
    real = union.transfers
    taken, rows = np.unique(real.smaller_end_first().pair_keys(), return_index=True)
    pending = real.take(np.resize(random.permutation(rows), round(share * len(rows))))
    parts = [real]
    for _ in range(DRAWS):
        owners = np.searchsorted(offsets, pending.source, side="right") - 1
        drawn = pending.between(
            *random.integers(offsets[owners], offsets[owners + 1], (2, len(pending)))
        )
        keys = drawn.smaller_end_first().pair_keys()
        is_new = np.isin(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
        is_new &= (drawn.source != drawn.target) & ~np.isin(keys, taken)
        parts.append(drawn.take(is_new))
        taken, pending = np.concatenate([taken, keys[is_new]]), pending.take(~is_new)
    return _with_transfers(data, Transfers.joined(parts))


def drop_edges[Data: (Graph, GraphSet)](data: Data, share: float, seed: int = 0) -> Data:
    """Remove all transfers between this share of the linked pairs."""
    real = side_by_side(data)[0].transfers
    pairs, of_row = np.unique(real.smaller_end_first().pair_keys(), return_inverse=True)
    stays = np.random.default_rng(seed).permutation(len(pairs)) >= round(share * len(pairs))
    return _with_transfers(data, real.take(stays[of_row]))


def blur_amounts[Data: (Graph, GraphSet)](data: Data, spread: float, seed: int = 0) -> Data:
    """Multiply each amount by a factor whose logarithm has this standard deviation."""
    real = side_by_side(data)[0].transfers
    factors = np.random.default_rng(seed).lognormal(0, spread, len(real))
    return _with_transfers(data, replace(real, amount=real.amount * factors))


def as_version_of[Data: (Graph, GraphSet)](data: Data, attacked: Data) -> Data:
    """The attacked edges, on the original's nodes or in the order of its graphs."""
    if isinstance(data, GraphSet):
        if len(missing := data.ids.difference(attacked.ids)):
            raise InputError(f"The attacked set lacks the graphs {listed(missing)}. Add them.")
        return attacked[attacked.ids.get_indexer(data.ids)]
    places = data.ids.get_indexer(attacked.ids)
    if (places < 0).any():
        raise InputError(
            f"The attacked graph has new nodes: {listed(attacked.ids[places < 0])}. "
            "List them in the node table too."
        )
    rows = attacked.transfers
    return _with_transfers(data, rows.between(places[rows.source], places[rows.target]))


def _with_transfers[Data: (Graph, GraphSet)](data: Data, transfers: Transfers) -> Data:
    old = side_by_side(data)[0]
    union = Graph(transfers.in_standard_order(old.directed), old.features, old.ids, old.directed)
    if isinstance(data, GraphSet):
        return GraphSet.from_union(union, data.offsets, data.node_ids, data.ids)
    return union
