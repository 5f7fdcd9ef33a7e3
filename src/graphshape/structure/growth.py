"""Growing groups of pairs from seeds, one likeliest step at a time.

The steps make a nested sequence of connected groups, which is cut where its score peaks. So each
group has its own length of time and range of amounts.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphshape.runtime.compiled import inlined_kernel, inner_kernel
from graphshape.runtime.parallel import map_chunks, stop_flag, stop_if_asked
from graphshape.structure.pairs import KINDS, N_BANDS, Pairs, surprise_of
from graphshape.structure.ring_model import (
    MOST_PAIRS,
    RingModel,
    Totals,
    no_pairs,
    score_of,
    with_pair,
)

FOLLOWING = 8  # a pair is tried as a seed with this many that follow it at an account
BURSTS, SEEDS_PER_BURST = (4, 8, 16, 32), 30  # numbers of pairs; of other seeds for each
NEAREST, MOST_CANDIDATES = 48, 4096  # pairs that a busy member offers, and all members together
MATES = 2  # other pairs to a new account that are tried together with one
DEEPEST_DIP, LONGEST_DIP = 5.0, 8  # growth goes on this far below the peak, and this many pairs
FAN_PATIENCE = 3  # times as far for a fan, which stands out only once most of it is in
# Log priors of the ways in which an account joins. Loose ends would let a group run on for ever.
JOINING, AT_HUB, CHAIN, PASSING_ON, LOOSE_END = -1.5, 1.3, -0.5, -1.5, -6.0
# In a dense graph every group could grow large. The best seeds come first, and get most work.
STEPS_PER_BLOCK, STEPS_PER_SEED = 2_000_000, 1500
BLOCKS, ALL_BANDS = 16, N_BANDS

MEMBER = np.dtype([("node", "i4"), ("sent", "i4"), ("received", "i4"), ("time", "f4")])
# `outer` is the end that was no member when the pair was offered; `mate` an earlier pair to it.
CANDIDATE = np.dtype([("pair", "i4"), ("outer", "i4"), ("mate", "i4")])


class Scratch(NamedTuple):
    """The state of the group being grown. Members are numbered from 1, and 0 is any other account.

    Attributes:
        slots, offers: by account, its number as a member, and 1 + the last candidate to reach it.
        claimed: (members, ends, kinds, bands + 1) counts of the group's pairs.
        is_used, covered: by pair, whether it is in this group; and 1 + the best seed to reach it.
        counts: of members, of candidates, and of the pairs that one member sends or receives.
    """

    slots: np.ndarray
    offers: np.ndarray
    members: np.ndarray
    claimed: np.ndarray
    candidates: np.ndarray
    is_used: np.ndarray
    covered: np.ndarray
    counts: np.ndarray


def best_seeds(pairs: Pairs, model: RingModel, count: int) -> np.ndarray:
    """Return (seeds, 2) pairs that share an account: bursts' first, then the likeliest."""
    scores = np.full((2, len(pairs.incident)), -np.inf, np.float32)
    steps = np.zeros(len(pairs.incident), np.uint8)
    map_chunks(
        lambda *span: _score_seeds(pairs, model, *span, scores, steps), len(pairs.starts) - 1, None
    )
    chosen = []
    for values, most in zip(scores, (count // SEEDS_PER_BURST, count), strict=True):
        least = np.partition(values, -most)[-most] if most < len(values) else -np.inf
        places = np.flatnonzero((values >= least) & (values > -np.inf) & (steps > 0))
        chosen.append(places[np.argsort(-values[places], kind="stable")[:most]])
    places = pd.unique(np.concatenate(chosen))
    return pairs.incident[np.column_stack([places, places + steps[places]])]


def grown(
    pairs: Pairs, model: RingModel, seeds: np.ndarray, is_taken: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each seed's group of pairs that are not taken, and its score.

    A seed that lies within a group grown before it has no group of its own.
    """
    in_time = np.argsort(pairs.table["first"][seeds[:, 0]], kind="stable")
    blocks = [np.sort(block) for block in np.array_split(in_time, BLOCKS)]
    groups, scores = [seeds[:0, 0]] * len(seeds), np.full(len(seeds), -np.inf)

    def grow(start: int, stop: int) -> None:
        for block in blocks[start:stop]:
            rows = np.empty((len(block), MOST_PAIRS + 2), np.int32)
            sizes, peaks = np.zeros(len(block), np.int64), np.full(len(block), -np.inf)
            results = rows, sizes, peaks
            _grow_all(pairs, model, _scratch(pairs, is_taken), seeds[block], *results, stop_flag())
            stop_if_asked()
            scores[block] = peaks
            for place in np.flatnonzero(sizes):
                groups[block[place]] = rows[place, : sizes[place]].copy()

    map_chunks(grow, BLOCKS, None, 1)
    return groups, scores


def _scratch(pairs: Pairs, is_taken: np.ndarray) -> Scratch:
    n_nodes, most_members = len(pairs.starts) - 1, MOST_PAIRS + 4
    return Scratch(
        np.zeros(n_nodes, np.int32),
        np.zeros(n_nodes, np.int32),
        np.zeros(most_members, MEMBER),
        np.zeros((most_members, 2, len(KINDS), N_BANDS + 1), np.int32),
        np.zeros(MOST_CANDIDATES, CANDIDATE),
        is_taken.copy(),
        np.zeros(len(is_taken), np.int32),
        np.zeros(3, np.int64),
    )


@inlined_kernel
def _with_unclaimed(totals: Totals, model: RingModel, pair: Any, prior: float, new: int) -> Totals:
    surprise, habit = surprise_of(pair, (0, 0), (0, 0))
    accounts = model.accounts[pair.source] + model.accounts[pair.target]
    return with_pair(totals, model, pair, surprise + accounts + prior, habit, new)


@inner_kernel
def _score_seeds(
    pairs: Pairs, model: RingModel, start: int, stop: int, scores: np.ndarray, steps: np.ndarray
) -> None:
    for node in range(start, stop):
        end = pairs.starts[node + 1]
        for place in range(pairs.starts[node], end):
            first = pairs.table[pairs.incident[place]]
            totals = _with_unclaimed(no_pairs(), model, first, 0.0, 2)
            for later in range(place + 1, min(place + 1 + FOLLOWING, end)):
                second = pairs.table[pairs.incident[later]]
                if first.source + first.target == second.source + second.target:
                    continue
                # A fan, or money that comes in and goes out, is twice as likely as the reverse.
                is_likely = first.target == node or second.source == node
                prior = is_likely * np.log(2) - model.accounts[node]
                score = score_of(_with_unclaimed(totals, model, second, prior, 1), model)
                if score > scores[1, place]:
                    scores[1, place], steps[place] = score, later - place
            scores[0, place] = _burst(pairs, place, node)


@inlined_kernel
def _burst(pairs: Pairs, place: int, node: int) -> float:
    """Return the Poisson log likelihood ratio of a burst that begins here; -inf for none.

    Any two pairs of a large fan look usual for so busy an account. Only a few places are tried for
    each length, so that one fan does not supply all seeds.
    """
    start, end, best = pairs.starts[node], pairs.starts[node + 1], -np.inf
    first = pairs.table[pairs.incident[place]]
    for count in BURSTS:
        if place + count < end and (place - start) % (count // 2) == 0:
            last = max(first.last, pairs.table[pairs.incident[place + count]].last)
            expected = (end - start) * (last - first.first)
            if expected < count:
                best = max(best, count * np.log(count / expected) - count + expected)
    return best


@inlined_kernel
def _structure(
    pairs: Pairs, model: RingModel, group: Scratch, pair: Any, is_closing: bool
) -> tuple[float, float]:
    """Return a pair's surprise with the ways to order its ends' pairs, and the amount's part."""
    source, target, side = group.slots[pair.source], group.slots[pair.target], int(pairs.directed)
    claimed, sender, receiver = group.claimed, group.members[source], group.members[target]
    surprise, habit = surprise_of(
        pair,
        (claimed[source, 0, pair.kind, ALL_BANDS], claimed[source, 0, pair.kind, pair.band]),
        (claimed[target, side, pair.kind, ALL_BANDS], claimed[target, side, pair.kind, pair.band]),
    )
    sent = sender.sent + (1 - side) * sender.received
    received = receiver.received + (1 - side) * receiver.sent
    factorials = model.log_factorials
    orders = (
        factorials[sent + 1] - factorials[sent] + factorials[received + 1] - factorials[received]
    )
    return orders + (min(surprise, pair.closing) if is_closing else surprise), habit


@inlined_kernel
def _joining(pairs: Pairs, group: Scratch, pair: Any, outer: int) -> float:
    """Return the log prior that an account hangs on by this one pair: at a hub, or on a chain."""
    member = group.members[group.slots[pair.source + pair.target - outer]]
    degree, n_accounts = member.sent + member.received, group.counts[0]
    if degree > 1:
        return AT_HUB * (1 - 2 / degree) if 2 * degree > n_accounts else LOOSE_END
    is_forward = outer == pair.target
    wait = pair.first - member.time if is_forward else member.time - pair.first
    passes_on = pairs.directed and (member.received if is_forward else member.sent) == 1
    if not passes_on or wait < 0:
        return 0.0 if n_accounts < 3 else LOOSE_END
    if group.counts[2] > 1:
        return PASSING_ON
    # One order of a chain's transfers is that of the money, out of n! that chance could give.
    return np.log(n_accounts) + CHAIN * (n_accounts > 2) if wait > 0 else 0.0


@inner_kernel
def _add(
    pairs: Pairs, model: RingModel, group: Scratch, totals: Totals, number: int, prior: float
) -> Totals:
    """Add a pair to the group, and offer the pairs of its new accounts."""
    pair, group.is_used[number] = pairs.table[number], True
    is_closing = group.slots[pair.source] > 0 and group.slots[pair.target] > 0
    structure, habit = _structure(pairs, model, group, pair, is_closing)
    for side in range(2):
        node = pair.target if side else pair.source
        if not group.slots[node]:
            group.counts[0] += 1
            group.slots[node], member = group.counts[0], group.members[group.counts[0]]
            member.node, member.time = node, pair.first
            structure += model.accounts[node] + JOINING
            _offer(pairs, group, node, pair.first, MOST_PAIRS if not totals.n_pairs else NEAREST)
        slot = group.slots[node]
        group.members[slot].sent += 1 - side
        group.members[slot].received += side
        group.counts[2] = max(
            group.counts[2], group.members[slot].sent, group.members[slot].received
        )
        group.claimed[slot, side * pairs.directed, pair.kind, ALL_BANDS] += 1
        group.claimed[slot, side * pairs.directed, pair.kind, pair.band] += 1
    return with_pair(
        totals, model, pair, structure + prior, habit, group.counts[0] - totals.n_accounts
    )


@inlined_kernel
def _offer(pairs: Pairs, group: Scratch, node: int, time: float, most: int) -> None:
    """Make candidates of an account's pairs, or of the `most` that lie nearest to a time."""
    start, stop = pairs.starts[node], pairs.starts[node + 1]
    if stop - start > most:
        low, high = start, stop
        while low < high:
            middle = (low + high) // 2
            is_earlier = pairs.table[pairs.incident[middle]].first < time
            low, high = (middle + 1, high) if is_earlier else (low, middle)
        start = min(max(start, low - most // 2), stop - most)
        stop = start + most
    for place in range(start, stop):
        number = pairs.incident[place]
        outer = pairs.table[number].source + pairs.table[number].target - node
        if (
            not group.is_used[number]
            and not group.slots[outer]
            and group.counts[1] < MOST_CANDIDATES
        ):
            candidate = group.candidates[group.counts[1]]
            candidate.pair, candidate.outer, candidate.mate = number, outer, group.offers[outer] - 1
            group.counts[1] += 1
            group.offers[outer] = group.counts[1]


@inner_kernel
def _best_step(
    pairs: Pairs, model: RingModel, group: Scratch, totals: Totals
) -> tuple[int, int, float]:
    """Return the pair to add next, any second one to the same new account, and the step's prior."""
    best, current = -np.inf, score_of(totals, model)
    step: tuple[Any, Any, float] = (-1, -1, 0.0)
    for place in range(group.counts[1]):
        candidate = group.candidates[place]
        if group.is_used[candidate.pair]:
            continue
        pair, outer = pairs.table[candidate.pair], candidate.outer
        is_new = group.slots[outer] == 0
        structure, habit = _structure(pairs, model, group, pair, not is_new)
        structure += is_new * (model.accounts[outer] + JOINING)
        prior = _joining(pairs, group, pair, outer) if is_new else 0.0
        score = score_of(
            with_pair(totals, model, pair, structure + prior, habit, int(is_new)), model
        )
        if score > best:
            best, step = score, (np.int64(candidate.pair), -1, prior)
        mate = candidate.mate if is_new else -1
        for _ in range(MATES):
            if mate < 0:
                break
            number, mate = group.candidates[mate].pair, group.candidates[mate].mate
            second = pairs.table[number]
            is_fan = (pair.source == outer) == (second.source == outer) or not pairs.directed
            closing, other = _structure(pairs, model, group, second, True)
            closing += is_fan * np.log(2)
            with_first = with_pair(totals, model, pair, structure, habit, 1)
            score = score_of(with_pair(with_first, model, second, closing, other, 0), model)
            if score > max(best, current - 1):
                best, step = score, (np.int64(candidate.pair), np.int64(number), 0.0)
    return step


@inner_kernel
def _grow_all(
    pairs: Pairs,
    model: RingModel,
    group: Scratch,
    seeds: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    peaks: np.ndarray,
    stop: np.ndarray,
) -> None:
    steps_left = STEPS_PER_BLOCK
    for seed in range(len(seeds)):
        first, second, prior = np.int64(seeds[seed, 0]), np.int64(seeds[seed, 1]), 0.0
        if stop[0] or group.covered[first] == group.covered[second] != 0:
            continue
        totals, steps_left = no_pairs(), max(steps_left, 0) + STEPS_PER_SEED
        while first >= 0:
            for number in (first, second):
                if number >= 0:
                    rows[seed, totals.n_pairs] = number
                    totals = _add(pairs, model, group, totals, number, prior)
            score = score_of(totals, model)
            if score > peaks[seed]:
                peaks[seed], sizes[seed] = score, totals.n_pairs
            patience = FAN_PATIENCE if group.counts[2] == totals.n_pairs else 1
            is_lost = score < peaks[seed] - patience * DEEPEST_DIP
            is_lost |= totals.n_pairs > sizes[seed] + patience * LONGEST_DIP
            if is_lost or totals.n_pairs >= MOST_PAIRS - 1 or steps_left < 0:
                break
            steps_left -= group.counts[1]
            first, second, prior = _best_step(pairs, model, group, totals)

        for place in range(totals.n_pairs):
            number = rows[seed, place]
            group.is_used[number], rival = False, group.covered[number] - 1
            if place < sizes[seed] and (rival < 0 or peaks[rival] < peaks[seed]):
                group.covered[number] = seed + 1
        _clear(group)


@inlined_kernel
def _clear(group: Scratch) -> None:
    for slot in range(1, group.counts[0] + 1):
        member = group.members[slot]
        group.slots[member.node] = member.sent = member.received = 0
        group.claimed[slot] = 0
    for place in range(group.counts[1]):
        group.offers[group.candidates[place].outer] = 0
    group.counts[:] = 0
