"""Cycles and scatter-gather patterns whose one-off transfers follow each other in time.

Every search is bounded by a constant, so hubs cost no more per transfer than other nodes.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import kernel, with_room
from graphshape.runtime.parallel import map_chunks
from graphshape.runtime.ragged import offsets_of
from graphshape.structure.timeline import Timeline

FOLLOWED, VISITS, LONGEST_CYCLE = 6, 40, 12  # payments after each receipt; and per search
SLOTS = 256  # receivers that a sender's search for scatter-gather remembers


class Groups(NamedTuple):
    """Groups of transfers, as pairs of a group's number and a transfer's in the `Timeline`."""

    group: np.ndarray
    transfer: np.ndarray


class Payments(NamedTuple):
    """The one-off transfers, sorted by sender and time. `starts` is where each sender's begin."""

    starts: np.ndarray
    transfer: np.ndarray
    target: np.ndarray
    time: np.ndarray
    following: np.ndarray  # the first payment of its receiver that is no earlier


def payments_of(timeline: Timeline) -> Payments:
    events = timeline.events
    is_payment = (events & 1).astype(bool) & timeline.is_one_off[events >> 1]
    before, transfers = offsets_of(is_payment), (events[is_payment] >> 1).astype(np.int64)
    following = np.empty(len(timeline.time), dtype=np.int64)
    receipts = np.flatnonzero(~events & 1)
    following[events[receipts] >> 1] = before[receipts]
    columns = timeline.target[transfers], timeline.time[transfers], following[transfers]
    return Payments(before[timeline.starts], transfers, *columns)


def temporal_cycles(payments: Payments, window: float) -> Groups:
    """Return, for each payment, a shortest cycle of three or more that starts with it, if any.

    Each further payment comes at most `window` after the one before.
    """
    return _search(_cycles, payments, window)


def scatter_gathers(payments: Payments, window: float) -> Groups:
    """Return the sets of two-step paths from one sender to one receiver within a window."""
    return _search(_scatter_gathers, payments, window)


def _search(search: object, payments: Payments, window: float) -> Groups:
    def pairs(start: int, stop: int) -> np.ndarray:
        return search(payments, window, start, stop)  # type: ignore[operator]

    groups, members = (
        np.concatenate(map_chunks(pairs, len(payments.starts) - 1, None, 8192)).reshape(-1, 2).T
    )
    return Groups(groups, payments.transfer[members])


@kernel
def _cycles(payments: Payments, window: float, start: int, stop: int) -> np.ndarray:
    pairs, used = np.empty(64, np.int64), 0
    queue, parents, depths = np.full(VISITS, 0), np.full(VISITS, 0), np.full(VISITS, 0)
    for origin in range(start, stop):
        for first in range(payments.starts[origin], payments.starts[origin + 1]):
            queue[0], parents[0], depths[0], head, tail, closing = first, -1, 1, 0, 1, -1
            while head < tail and closing < 0 and depths[head] < LONGEST_CYCLE:
                last = queue[head]
                begin = payments.following[last]
                for step in range(
                    begin, min(begin + FOLLOWED, payments.starts[payments.target[last] + 1])
                ):
                    if payments.time[step] > payments.time[last] + window or tail == VISITS:
                        break
                    is_new = payments.target[step] != origin or depths[head] >= 2
                    for seen in range(tail):
                        is_new &= payments.target[queue[seen]] != payments.target[step]
                    if is_new:
                        queue[tail], parents[tail], depths[tail] = step, head, depths[head] + 1
                        closing = tail if payments.target[step] == origin else closing
                        tail += 1
                head += 1
            if closing >= 0:
                pairs = with_room(pairs, used, 2 * LONGEST_CYCLE)
            while closing >= 0:
                pairs[used], pairs[used + 1], closing = first, queue[closing], parents[closing]
                used += 2
    return pairs[:used]


@kernel
def _scatter_gathers(payments: Payments, window: float, start: int, stop: int) -> np.ndarray:
    """A group is numbered by its first path. Paths of two receivers may share a slot, and lose."""
    pairs, used = np.empty(64, np.int64), 0
    firsts, seconds, listed = np.full(SLOTS, -1), np.full(SLOTS, -1), np.full(SLOTS, 0)
    for origin in range(start, stop):
        for first in range(payments.starts[origin], payments.starts[origin + 1]):
            begin, middle = payments.following[first], payments.target[first]
            for second in range(begin, min(begin + FOLLOWED, payments.starts[middle + 1])):
                if payments.time[second] > payments.time[first] + window:
                    break
                receiver = payments.target[second]
                slot = receiver % SLOTS
                if (
                    firsts[slot] < payments.starts[origin]
                    or payments.target[seconds[slot]] != receiver
                    or payments.time[first] > payments.time[firsts[slot]] + window
                ):
                    firsts[slot], seconds[slot], listed[slot] = first, second, 0
                elif payments.target[firsts[slot]] != middle and receiver != origin:
                    pairs = with_room(pairs, used, 8)
                    group = (
                        FOLLOWED * firsts[slot] + seconds[slot] - payments.following[firsts[slot]]
                    )
                    for member in (first, second, firsts[slot], seconds[slot]):
                        pairs[used], pairs[used + 1] = group, member
                        used += 2
                    used, listed[slot] = used - 4 * listed[slot], 1
    return pairs[:used]
