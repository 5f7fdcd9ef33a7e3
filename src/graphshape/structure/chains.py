"""Chains: one-off transfers that lie closer in time, at an account, than its own rate explains.

Transfers are the points of a filtration. Two that share an account are joined at the chance of so
close a pair there, so a busy account joins nothing. A chain is a component at some level.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, inner_kernel, kernel, with_room
from graphshape.runtime.parallel import map_chunks
from graphshape.structure.timeline import Timeline

JOINED = 3  # each transfer is compared with this many that follow it at an account


class Links(NamedTuple):
    """Pairs of transfers, by their numbers in the `Timeline`, and the chance of so close a pair."""

    first: np.ndarray
    second: np.ndarray
    chance: np.ndarray


def links_in_time(timeline: Timeline, window: float, resolution: float, span: float) -> Links:
    """Link transfers that are at most `window` apart, and count a gap as `resolution` at least.

    An account's rate is taken over the data's `span`, outside the window, or a burst would hide
    itself.
    """
    arguments = timeline, window, resolution, max(span, window)
    chunks = map_chunks(
        lambda *rows: _links(*arguments, *rows), len(timeline.starts) - 1, None, 8192
    )
    return Links(*map(np.concatenate, zip(*chunks, strict=True)))


def chains_at(links: Links, n_transfers: int, levels: list[float]) -> np.ndarray:
    """Return (levels, transfers) numbers of the transfers' chains, at ascending chances."""
    chains = np.empty((len(levels), n_transfers), dtype=np.uint32)
    _join(
        links, np.array(levels, dtype=np.float32), np.arange(n_transfers, dtype=np.uint32), chains
    )
    return chains


@kernel
def _links(
    timeline: Timeline, window: float, resolution: float, span: float, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    firsts, seconds, chances = (
        np.empty(64, np.uint32),
        np.empty(64, np.uint32),
        np.empty(64, np.float32),
    )
    used = 0
    for node in range(start, stop):
        transfers = timeline.events[timeline.starts[node] : timeline.starts[node + 1]] >> 1
        transfers = transfers[timeline.is_one_off[transfers]]
        times, room = timeline.time[transfers], JOINED * len(transfers)
        firsts, seconds = with_room(firsts, used, room), with_room(seconds, used, room)
        chances = with_room(chances, used, room)
        low = high = 0
        for event in range(len(times)):
            while times[low] < times[event] - window:
                low += 1
            while high < len(times) and times[high] <= times[event] + window:
                high += 1
            rate = (len(times) - (high - low) + 1) / max(span - 2 * window, window)
            for later in range(event + 1, min(event + 1 + JOINED, high)):
                gap = max(times[later] - times[event], resolution)
                firsts[used], seconds[used] = transfers[event], transfers[later]
                chances[used] = -np.expm1(-rate * gap)
                used += 1
    return firsts[:used], seconds[:used], chances[:used]


@inlined_kernel
def _root(parents: np.ndarray, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@inner_kernel
def _join(links: Links, levels: np.ndarray, parents: np.ndarray, chains: np.ndarray) -> None:
    for level in range(len(levels)):
        below = levels[level - 1] if level else -1
        for link in range(len(links.chance)):
            if below < links.chance[link] <= levels[level]:
                first, second = (
                    _root(parents, links.first[link]),
                    _root(parents, links.second[link]),
                )
                parents[max(first, second)] = min(first, second)
        for point in range(len(parents)):  # a parent is an earlier point, whose root is known
            chains[level, point] = parents[point] = parents[parents[point]]
