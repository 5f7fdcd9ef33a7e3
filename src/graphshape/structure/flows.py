"""What each node sends and receives."""

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph


def links(graph: Graph) -> sparse.csr_array:
    """(n, n) 1 from row to column wherever there is a transfer between two different nodes."""
    pairs = graph.adjacency
    crossing = pairs.indices != np.arange(graph.n_nodes, dtype=np.int32).repeat(
        np.diff(pairs.indptr)
    )
    marks = sparse.csr_array(
        (crossing.astype(np.float64), pairs.indices, pairs.indptr), pairs.shape, copy=True
    )
    marks.eliminate_zeros()
    return marks


def flow_statistics(graph: Graph) -> pd.DataFrame:
    """Named statistics of each node's transfers, indexed by id.

    `degree`, `in_degree` and `out_degree` count other nodes, and `reciprocity` is the share of
    those that are linked both ways. Amounts count by their size. `balance` runs from -1, all
    sent, to 1, all received. With times, `time_span` and `mean_gap` describe the node's own
    transfers, never their place in the calendar.

    >>> flows = flow_statistics(Graph(sparse.csr_array([[0, 3], [1, 0]])))
    >>> flows[["out_amount", "balance", "reciprocity"]]
       out_amount  balance  reciprocity
    0         3.0     -0.5          1.0
    1         1.0      0.5          1.0
    """
    arcs, n_nodes, linked = graph.arcs, graph.n_nodes, links(graph)
    sizes = np.abs(arcs.amount)
    columns = {"degree": np.diff(graph.symmetrised.indptr).astype(np.float64)}
    for side, ends, axis in (("in", arcs.target, 0), ("out", arcs.source, 1)):
        count, total = np.bincount(ends, minlength=n_nodes), np.bincount(ends, sizes, n_nodes)
        smallest, largest = _extremes(ends, sizes, n_nodes)
        columns |= {
            f"{side}_degree": linked.sum(axis=axis),
            f"{side}_transfers": count,
            f"{side}_amount": total,
            f"{side}_mean_amount": _share(total, count),
            f"{side}_min_amount": smallest,
            f"{side}_max_amount": largest,
            f"{side}_negative_share": _share(np.bincount(ends, arcs.amount < 0, n_nodes), count),
        }
    received, sent = columns["in_amount"], columns["out_amount"]
    mutual = columns["in_degree"] + columns["out_degree"] - columns["degree"]
    columns["balance"] = _share(received - sent, received + sent).round(9)  # no rounding noise at 0
    columns["reciprocity"] = _share(mutual, columns["degree"])
    columns["self_transfers"] = np.bincount(arcs.source, arcs.source == arcs.target, n_nodes)
    if (time := graph.transfers.time) is not None:
        source, target = graph.transfers.source, graph.transfers.target
        dated = np.isfinite(time)
        crossing = dated & (source != target)
        ends = np.concatenate([source[dated], target[crossing]])
        first, last = _extremes(ends, np.concatenate([time[dated], time[crossing]]), n_nodes)
        columns["time_span"] = last - first
        columns["mean_gap"] = _share(last - first, np.bincount(ends, minlength=n_nodes) - 1)
    return pd.DataFrame(columns, index=graph.ids, dtype=np.float64, copy=False)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)


def _extremes(ends: np.ndarray, values: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each node's least and greatest value; 0 where it has none."""
    least, greatest = np.full(n_nodes, np.inf), np.full(n_nodes, -np.inf)
    np.minimum.at(least, ends, values)
    np.maximum.at(greatest, ends, values)
    return np.nan_to_num(least, posinf=0), np.nan_to_num(greatest, neginf=0)
