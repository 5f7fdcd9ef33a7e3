"""The tables that describe the rings of a scan, and their members."""

import numpy as np
import pandas as pd

from graphshape.graph import GraphSet
from graphshape.structure.typology import role_of, typology_of

UNDIRECTED = "undirected"  # the typology and the role, where links have no direction


def rings_table(groups: GraphSet, scores: np.ndarray, are_dates: bool) -> pd.DataFrame:
    """Return a row per ring, with the columns of rings.csv."""
    transfers, count = groups.union.transfers, len(groups)
    owners = groups.owners[transfers.source]
    times = pd.Series(np.nan if transfers.time is None else transfers.time, range(len(owners)))
    times = pd.to_datetime(times.round(), unit="s") if are_dates else times
    links = np.column_stack([transfers.source, transfers.target])
    typologies = [
        typology_of(part.tolist()) if groups.union.directed else UNDIRECTED
        for part in np.split(links, owners.searchsorted(np.arange(1, count + 1)))[:-1]
    ]
    return pd.DataFrame(
        {
            "graph": groups.ids,
            "score": scores,
            "typology": pd.array(typologies, "str"),
            "accounts": groups.sizes,
            "transfers": np.bincount(owners, minlength=count),
            "amount": np.bincount(owners, np.abs(transfers.amount), count),
            "start": times.groupby(owners).min(),
            "end": times.groupby(owners).max(),
        }
    )


def members_table(groups: GraphSet) -> pd.DataFrame:
    """Return a row per account of each ring: `graph`, `id`, `role`, `received` and `sent`."""
    links = groups.union.adjacency
    senders, receivers = np.bincount(links.indices, None, groups.n_nodes), np.diff(links.indptr)
    roles = list(map(role_of, senders.tolist(), receivers.tolist(), strict=True))
    return pd.DataFrame(
        {
            "graph": groups.ids[groups.owners],
            "id": groups.node_ids,
            "role": pd.Series(
                roles if groups.union.directed else UNDIRECTED, range(groups.n_nodes), "str"
            ),
            "received": links.sum(axis=0),
            "sent": links.sum(axis=1),
        }
    )
