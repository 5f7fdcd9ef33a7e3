"""Cycles and scatter-gather patterns whose one-off transfers follow each other in time.

Every search is bounded by a constant, so hubs cost no more per transfer than other nodes.
"""

from collections.abc import Callable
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
    following: np.ndarray  # (payments, 2): the range of its receiver's next few within the window


def payments_of(timeline: Timeline, window: float) -> Payments:
    events = timeline.events
    is_payment = (events & 1).astype(bool) & timeline.is_one_off[events >> 1]
    before, transfers = offsets_of(is_payment), (events[is_payment] >> 1).astype(np.int64)
    following = np.empty(len(timeline.time), dtype=np.int64)
    receipts = np.flatnonzero(~events & 1)
    following[events[receipts] >> 1] = before[receipts]
    starts, target, time = (
        before[timeline.starts],
        timeline.target[transfers],
        timeline.time[transfers],
    )
    ranges = _ranges(following[transfers], starts[target + 1], time, window)
    return Payments(starts, transfers, target, time, ranges)


@kernel
def _ranges(firsts: np.ndarray, limits: np.ndarray, time: np.ndarray, window: float) -> np.ndarray:
    ranges = np.empty((len(time), 2), np.int32)
    for payment in range(len(time)):
        stop, limit = firsts[payment], min(firsts[payment] + FOLLOWED, limits[payment])
        while stop < limit and time[stop] <= time[payment] + window:
            stop += 1
        ranges[payment, 0], ranges[payment, 1] = firsts[payment], stop
    return ranges


def temporal_cycles(payments: Payments) -> Groups:
    """Return, for each payment, a shortest cycle of three or more that starts with it, if any."""
    return _search(_cycles, payments)


def scatter_gathers(payments: Payments, window: float) -> Groups:
    """Return the sets of two-step paths from one sender to one receiver within a window."""
    return _search(_scatter_gathers, payments, window)


def _search(search: Callable[..., np.ndarray], payments: Payments, *arguments: float) -> Groups:
    def pairs(start: int, stop: int) -> np.ndarray:
        return search(payments, *arguments, start, stop)

    groups, members = (
        np.concatenate(map_chunks(pairs, len(payments.starts) - 1, None, 8192)).reshape(-1, 2).T
    )
    return Groups(np.unique(groups, return_inverse=True)[1], payments.transfer[members])


@kernel
def _cycles(payments: Payments, start: int, stop: int) -> np.ndarray:
    pairs, used = np.empty(64, np.int64), 0
    queue, parents, depths = np.full(VISITS, 0), np.full(VISITS, 0), np.full(VISITS, 0)
    reached = np.full(VISITS, -1, np.int32)  # the queue's receivers, side by side for SIMD
    for origin in range(start, stop):
        for first in range(payments.starts[origin], payments.starts[origin + 1]):
            reached[:], reached[0] = -1, payments.target[first]
            queue[0], parents[0], depths[0], head, tail, closing = first, -1, 1, 0, 1, -1
            while head < tail < VISITS and closing < 0 and depths[head] < LONGEST_CYCLE:
                last = queue[head]
                for step in range(payments.following[last, 0], payments.following[last, 1]):
                    if tail == VISITS:
                        break
                    receiver = payments.target[step]
                    is_new = receiver != origin or depths[head] >= 2
                    for seen in range(VISITS):
                        is_new &= reached[seen] != receiver
                    if is_new:
                        reached[tail] = receiver
                        queue[tail], parents[tail], depths[tail] = step, head, depths[head] + 1
                        closing = tail if receiver == origin else closing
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
            middle, begin = payments.target[first], np.int64(payments.following[first, 0])
            for second in range(begin, np.int64(payments.following[first, 1])):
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
                    place = seconds[slot] - payments.following[firsts[slot], 0]
                    group = FOLLOWED * firsts[slot] + place
                    for member in (first, second, firsts[slot], seconds[slot]):
                        pairs[used], pairs[used + 1] = group, member
                        used += 2
                    used, listed[slot] = used - 4 * listed[slot], 1
    return pairs[:used]
