"""Each node's transfers in order of time, which the kernels for features in time read."""

from typing import NamedTuple

import numpy as np

from graphshape.graph import Graph
from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.ragged import offsets_of

MOST_SAMPLED = 200_000


class Timeline(NamedTuple):
    """The dated transfers between two different nodes in order of time, and each node's events.

    Attributes:
        rows: each transfer's position in `graph.transfers`.
        is_first: whether it is the first from its sender to its receiver.
        is_one_off: whether all from that sender to that receiver lie within one longest window.
        starts: (nodes + 1,) where each node's events begin.
        events: twice the number of a transfer, plus 1 if the node sends it. At one moment,
            receiving comes before sending.
    """

    rows: np.ndarray
    source: np.ndarray
    target: np.ndarray
    size: np.ndarray
    time: np.ndarray
    is_first: np.ndarray
    is_one_off: np.ndarray
    starts: np.ndarray
    events: np.ndarray


def dated_rows(graph: Graph) -> np.ndarray:
    """Return the positions of the transfers that have a time and join two different nodes."""
    transfers = graph.transfers
    if transfers.time is None:
        return np.empty(0, dtype=np.int64)
    return np.flatnonzero(np.isfinite(transfers.time) & (transfers.source != transfers.target))


def time_span(graph: Graph) -> float:
    """Return the length of the time that the transfers cover, without the outermost 0.5%."""
    if not len(rows := dated_rows(graph)) or graph.transfers.time is None:
        return 0.0
    times = graph.transfers.time[rows[:: 1 + len(rows) // MOST_SAMPLED]]
    return float(np.ptp(np.quantile(times, [0.005, 0.995], method="nearest")))


def typical_gap(graph: Graph) -> float:
    """Return the median node's mean time between its transfers, or 0 if no node has one."""
    rows, transfers = dated_rows(graph), graph.transfers
    if transfers.time is None:
        return 0.0
    ends = np.concatenate([transfers.source[rows], transfers.target[rows]])
    first, last = np.full(graph.n_nodes, np.inf), np.full(graph.n_nodes, -np.inf)
    np.minimum.at(first, ends, times := np.tile(transfers.time[rows], 2))
    np.maximum.at(last, ends, times)
    counts, lasts = np.bincount(ends, minlength=graph.n_nodes), last > first
    return float(np.median((last - first)[lasts] / (counts[lasts] - 1))) if lasts.any() else 0.0


def without_hubs(timeline: Timeline, most_partners: int) -> Timeline:
    """Return it with all transfers of nodes that have more partners that way marked as repeated."""
    is_one_off, n_nodes = timeline.is_one_off.copy(), len(timeline.starts) - 1
    for ends in timeline.source, timeline.target:
        is_one_off &= np.bincount(ends[timeline.is_first], None, n_nodes)[ends] <= most_partners
    return timeline._replace(is_one_off=is_one_off)


def timeline_of(graph: Graph, longest_window: float) -> Timeline:
    """Sort a graph's transfers, which must have times."""
    transfers, rows = graph.transfers, dated_rows(graph)
    assert transfers.time is not None
    time, keys = transfers.time[rows], transfers.pair_keys()[rows]
    # The transfers of a table come sorted by pair and time.
    is_sorted = np.all((keys[1:] > keys[:-1]) | (keys[1:] == keys[:-1]) & (time[1:] >= time[:-1]))
    if not is_sorted:
        by_pair = np.lexsort((time, keys))
        rows, time, keys = rows[by_pair], time[by_pair], keys[by_pair]
    is_first = np.diff(keys, prepend=-1) != 0
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(keys))
    is_one_off = np.repeat(time[firsts + counts - 1] - time[firsts] <= longest_window, counts)

    order = np.argsort(time, kind="stable")
    rows, time = rows[order], time[order]
    source, target, n_nodes = transfers.source[rows], transfers.target[rows], graph.n_nodes
    starts = offsets_of(np.bincount(source, None, n_nodes) + np.bincount(target, None, n_nodes))
    events = np.empty(2 * len(rows), dtype=np.uint32)
    _list_events(source, target, time, starts.copy(), events)
    flags = is_first[order], is_one_off[order]
    return Timeline(
        rows, source, target, np.abs(transfers.amount[rows]), time, *flags, starts, events
    )


@inner_kernel
def _list_events(
    source: np.ndarray, target: np.ndarray, time: np.ndarray, stops: np.ndarray, events: np.ndarray
) -> None:
    first = 0
    for last in range(len(time)):
        events[stops[target[last]]] = 2 * last
        stops[target[last]] += 1
        if last + 1 == len(time) or time[last + 1] > time[last]:
            for transfer in range(first, last + 1):
                events[stops[source[transfer]]] = 2 * transfer + 1
                stops[source[transfer]] += 1
            first = last + 1
