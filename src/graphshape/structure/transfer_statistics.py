"""How a node's transfers vary: in amount, in their partners, and in time."""

import numpy as np
import pandas as pd

from graphshape.graph import Graph
from graphshape.structure.aggregates import groups_of, summarise


def transfer_statistics(graph: Graph) -> pd.DataFrame:
    """Statistics of each node's transfers, indexed by id; NaN where a node has too few.

    For each direction: the spread of the amounts' logarithms, and the mean and greatest number of
    transfers with one partner. With times: the gaps between a node's transfers, and the waits from
    receiving to sending. No column tells the place in the calendar.

    >>> edges = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "time": [10, 13]})
    >>> float(transfer_statistics(Graph.from_edges(edges)).loc["b", "mean_wait"])
    3.0
    """
    arcs, n_nodes = graph.arcs, graph.n_nodes
    paid = arcs.amount != 0
    logs = np.log(np.abs(arcs.amount[paid]))
    pairs, repeats = np.unique(arcs.pair_keys(), return_counts=True)

    def summaries(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
        return summarise(groups_of(owners, n_nodes), values[:, None])[..., 0].T

    columns = {}
    sides = {"in": (arcs.target, pairs.astype(np.int32)), "out": (arcs.source, pairs >> 32)}
    for side, (ends, pair_ends) in sides.items():
        columns[f"{side}_amount_spread"] = summaries(ends[paid], logs)[1].round(4)
        mean, _, _, greatest = summaries(pair_ends, repeats)
        columns |= {f"{side}_mean_repeats": mean, f"{side}_max_repeats": greatest}
    if (time := graph.transfers.time) is not None:
        dated = graph.transfers.take(np.isfinite(time))
        ends, times = (
            np.concatenate([dated.target, dated.source]),
            np.tile(time[np.isfinite(time)], 2),
        )
        order = np.lexsort((times, ends))  # at one moment, receiving comes first
        ends, gaps, sends = ends[order], np.diff(times[order]), order >= len(dated)
        follows = ends[1:] == ends[:-1]
        kinds = {"gap": follows} | (
            {"wait": follows & sends[1:] & ~sends[:-1]} if graph.directed else {}
        )
        for kind, chosen in kinds.items():
            names = f"mean_{kind}", f"{kind}_spread", f"min_{kind}", f"max_{kind}"
            columns |= dict(zip(names, summaries(ends[1:][chosen], gaps[chosen]), strict=True))
        del columns["mean_gap"]  # a flow statistic
    return pd.DataFrame(columns, index=graph.ids)
