"""What each node does within sliding windows of time. The cost is linear in its transfers."""

import numpy as np
import pandas as pd

from graphshape.runtime.compiled import kernel
from graphshape.runtime.parallel import map_chunks
from graphshape.structure.timeline import Timeline

PER_WINDOW = [
    f"{side}_{name}" for name in ("burst", "fan", "one_off_sum") for side in ("in", "out")
]
PER_WINDOW += ["passed_on", "one_off_passed_on"]
OVERALL = [f"{side}_{name}" for name in ("one_off_share", "max_one_off") for side in ("in", "out")]
OVERALL += ["first_time_share", "one_off_ratio", "forwarded_amount", "forwarding_gap"]
OVERALL += ["forwarding_delay"]
RECENT, TOLERANCE = 8, 0.15  # events that are searched for a like amount; and how alike, as a log


def burst_statistics(timeline: Timeline, windows: list[float]) -> pd.DataFrame:
    """Return a row per node. A column of the k-th window ends in `_k`; NaN means none.

    Within a window, and for each direction: the most transfers (`burst`), the most first-time
    counterparties (`fan`), and the greatest sum of one-off transfers. `passed_on` is the share of
    the money received that leaves within the window, and `one_off_passed_on` the greatest sum that
    comes and goes in one-off transfers. Forwarding is a one-off payment that follows a receipt of
    nearly its amount: the largest such, and the `gap` in amount and `delay` of the closest.
    """
    arguments = timeline, np.array(windows, dtype=np.float64)
    chunks = map_chunks(
        lambda *span: _bursts(*arguments, *span), len(timeline.starts) - 1, None, 8192
    )
    names = [f"{name}_{k}" for k in range(len(windows)) for name in PER_WINDOW]
    return pd.DataFrame(np.concatenate(chunks), columns=names + OVERALL, copy=False)


@kernel
def _bursts(timeline: Timeline, windows: np.ndarray, start: int, stop: int) -> np.ndarray:
    table = np.zeros((stop - start, 8 * len(windows) + 9), dtype=np.float32)
    for node in range(start, stop):
        events = timeline.events[timeline.starts[node] : timeline.starts[node + 1]]
        transfers, sides, row = events >> 1, events & 1, table[node - start]
        times, sizes = timeline.time[transfers], timeline.size[transfers]
        is_first, is_one_off = timeline.is_first[transfers], timeline.is_one_off[transfers]
        for k, window in enumerate(windows):
            _slide(times, sizes, sides, is_first, is_one_off, window, row[8 * k :])
        _overall(times, sizes, sides, is_first, is_one_off, windows[-1], row[8 * len(windows) :])
    return table


@kernel
def _slide(
    times: np.ndarray,
    sizes: np.ndarray,
    sides: np.ndarray,
    is_first: np.ndarray,
    is_one_off: np.ndarray,
    window: float,
    row: np.ndarray,
) -> None:
    sums, unspent = np.zeros(6), sizes * (sides == 0)
    oldest = spending = 0
    passed = 0.0
    for event in range(len(times)):
        while times[oldest] < times[event] - window:
            sums[sides[oldest]] -= 1
            sums[2 + sides[oldest]] -= is_first[oldest]
            sums[4 + sides[oldest]] -= sizes[oldest] * is_one_off[oldest]
            oldest += 1
        sums[sides[event]] += 1
        sums[2 + sides[event]] += is_first[event]
        sums[4 + sides[event]] += sizes[event] * is_one_off[event]
        for column in range(sides[event], 6, 2):
            row[column] = max(row[column], sums[column])
        if sides[event]:
            row[7] = max(row[7], min(sums[4], sums[5]))
            owed, spending = sizes[event], max(spending, oldest)
            while owed > 0 and spending < event:  # first in, first out
                spent = min(owed, unspent[spending])
                owed, unspent[spending], passed = (
                    owed - spent,
                    unspent[spending] - spent,
                    passed + spent,
                )
                spending += unspent[spending] == 0
    received = passed + unspent.sum()
    row[6] = passed / received if received > 0 else np.nan


@kernel
def _overall(
    times: np.ndarray,
    sizes: np.ndarray,
    sides: np.ndarray,
    is_first: np.ndarray,
    is_one_off: np.ndarray,
    window: float,
    row: np.ndarray,
) -> None:
    counts, logs = np.zeros(2), 0.0
    row[7] = row[8] = np.nan
    for event in range(len(times)):
        counts[sides[event]] += 1
        logs += np.log(max(sizes[event], 1e-30))
        if not is_one_off[event]:
            continue
        row[sides[event]] += 1
        row[2 + sides[event]] = max(row[2 + sides[event]], sizes[event])
        for earlier in range(max(0, event - RECENT), event * sides[event]):
            delay = times[event] - times[earlier]
            if (
                not sides[earlier]
                and is_one_off[earlier]
                and delay <= window
                and sizes[earlier] * sizes[event] > 0
            ):
                gap = abs(np.log(sizes[event] / sizes[earlier]))
                row[6] = max(row[6], sizes[event] * (gap <= TOLERANCE))
                if not gap >= row[7]:
                    row[7], row[8] = gap, delay
    row[0], row[1], row[4] = row[0] / counts[0], row[1] / counts[1], is_first.sum() / counts.sum()
    row[5] = max(row[2], row[3]) / np.exp(logs / counts.sum())
