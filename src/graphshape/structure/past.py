"""What a ledger's past says of a new transfer: its accounts' habits, its pair's, and its motifs.

Each account keeps sums that fade with time, and its last few new partners. So a transfer costs the
same however long the ledger is, and however busy its accounts are.
"""

from typing import Any, NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, inner_kernel
from graphshape.structure.sweep import Rows, with_rows

RECENT, LONGEST_CYCLE, CYCLE_STEPS = (
    8,
    14,
    48,
)  # new partners kept each way; and the search's limits
ALIKE = 0.15  # amounts within this log ratio count as passed on
OUT, IN = 0, 1
# Places in `Past.sums`. The last three each have one for every window.
COUNT, PARTNERS, MEAN, SCATTER, LAST, CONTACTS, TRANSFERS, NEW, MONEY = 0, 1, 2, 3, 4, 5, 6, 9, 12
FIRST_SEEN, LAST_LINK = 2, 3  # places in `Past.clocks`, after the last transfer OUT and IN
LINK = np.dtype(
    [("time", "f8"), ("partner", "i4"), ("size", "f4"), ("depth", "u1"), ("alike", "u1")]
)
PAIR = np.dtype([("key", "i8"), ("time", "f8"), ("size", "f4"), ("count", "f4")])

PER_SIDE = (
    *("partners", "repeats", "wait", "last_ratio", "surprise", "contacts"),
    *("transfers_0", "transfers_2", "new_0", "new_1", "new_2", "money_1"),
)
COLUMNS = (
    *(
        f"{e}_{way}_{name}"
        for e in ("sender", "receiver")
        for way in ("out", "in")
        for name in PER_SIDE
    ),
    *("amount", "to_itself", "sender_age", "receiver_age"),
    *("pair_transfers", "pair_wait", "pair_ratio", "back_transfers", "back_wait"),
    *(
        "chain",
        "alike_chain",
        "forwarding_gap",
        "cycle",
        "triangles",
        "scatter_gather",
        "bipartite",
    ),
    *(f"{name}_{k}" for k in (1, 2) for name in ("sender_cluster", "receiver_cluster", "loops")),
)
SIDES, OWN, OF_PAIR, MOTIFS, CLUSTERS = (
    0,
    4 * len(PER_SIDE),
    *(4 * len(PER_SIDE) + k for k in (4, 9, 16)),
)


class Past(NamedTuple):
    """The state of a ledger. Times and amounts are in whatever units the rows have.

    Attributes:
        windows: three ascending lengths of time, over which sums fade by a factor of e.
        sums, links: by account and direction; the latter a ring buffer of first transfers.
        pairs: a hash table of senders and receivers, at most three quarters full.
        clusters: by account and for the two longer windows, its place in `parents`; 0 for none.
            New pairs join clusters, and an account leaves its own after a window without one.
            These are the components of the filtration by time, and their loops its 1-cycles.
        parents, sizes: a union-find forest; and each root's numbers of pairs and of loops.
        used: how many pairs, and how many places in `parents`, are taken.
    """

    windows: np.ndarray
    sums: np.ndarray
    clocks: np.ndarray
    links: np.ndarray
    pairs: np.ndarray
    clusters: np.ndarray
    parents: np.ndarray
    sizes: np.ndarray
    used: np.ndarray
    stack: np.ndarray

    @classmethod
    def empty(cls, windows: np.ndarray) -> Past:
        by_account = np.zeros((0, 2, 15), "f4"), np.zeros((0, 4)), np.zeros((0, 2, RECENT), LINK)
        clusters = np.zeros((0, 2), "i4"), np.zeros(0, "i4"), np.zeros((0, 2), "i4")
        used, stack = np.array([0, 1]), np.zeros((RECENT * (CYCLE_STEPS + 1), 3))
        return cls(windows, *by_account, np.zeros(1, PAIR), *clusters, used, stack)

    def with_room(self, n_accounts: int, n_transfers: int) -> Past:
        pairs, most = self.pairs, self.used[0] + n_transfers
        if 4 * most >= 3 * len(pairs):
            _rehash(self.pairs, pairs := np.zeros(16 + 2 * most, PAIR))
        by_account = {
            n: with_rows(getattr(self, n), n_accounts)
            for n in ("sums", "clocks", "links", "clusters")
        }
        forest = {
            n: with_rows(getattr(self, n), self.used[1] + 2 * n_transfers)
            for n in ("parents", "sizes")
        }
        return self._replace(pairs=pairs, **by_account, **forest)


@inner_kernel
def sweep_past(
    past: Past,
    rows: Rows,
    order: np.ndarray,
    added: int,
    start: int,
    stop: int,
    lookahead: float,
    out: np.ndarray,
) -> int:
    """The kernel of a `Sweep` whose values are amounts. It fills in `COLUMNS`."""
    for place in range(start, stop):
        row = order[place]
        while added < len(order) and rows.turn[order[added]] < rows.turn[row] + lookahead:
            other = order[added]
            _add(past, rows.source[other], rows.target[other], rows.time[other], rows.value[other])
            added += 1
        source, target, time, amount = (
            rows.source[row],
            rows.target[row],
            rows.time[row],
            rows.value[row],
        )
        columns, size = out[place - start], _size(amount)
        for end in range(2):
            account = target if end else source
            for way in range(2):
                _describe_side(
                    past, account, way, time, size, columns[(2 * end + way) * len(PER_SIDE) :]
                )
            if past.sums[account, OUT, COUNT] + past.sums[account, IN, COUNT]:
                columns[OWN + 2 + end] = time - past.clocks[account, FIRST_SEEN]
        columns[OWN], columns[OWN + 1] = amount, source == target
        _describe_pair(past, source, target, time, size, columns[OF_PAIR:])
        if source != target:
            _describe_motifs(past, source, target, time, size, columns[MOTIFS:])
            _describe_clusters(past, source, target, time, columns[CLUSTERS:])
    return added


@inlined_kernel
def _size(amount: float) -> float:
    return np.log(abs(amount) + 1e-6)


@inlined_kernel
def _slot(pairs: np.ndarray, key: int) -> int:
    """Return the place of a key, which is never 0, or of the free slot where it belongs."""
    mixed = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    slot: Any = np.int64(mixed * np.uint64(len(pairs)) >> np.uint64(32))
    while pairs[slot].key != key and pairs[slot].key != 0:
        slot = slot + 1 if slot + 1 < len(pairs) else 0
    return slot


@inlined_kernel
def _key(source: int, target: int) -> Any:
    return (np.int64(source) + 1) << 32 | target


@inner_kernel
def _rehash(old: np.ndarray, new: np.ndarray) -> None:
    for slot in range(len(old)):
        if old[slot].key:
            new[_slot(new, old[slot].key)] = old[slot]


@inlined_kernel
def _kept(past: Past, account: int, way: int) -> int:
    return min(int(past.sums[account, way, PARTNERS]), RECENT)


@inlined_kernel
def _add(past: Past, source: int, target: int, time: float, amount: float) -> None:
    pair, size = past.pairs[_slot(past.pairs, _key(source, target))], _size(amount)
    is_new = pair.key == 0
    past.used[0] += is_new
    pair.key, pair.time, pair.size, pair.count = _key(source, target), time, size, pair.count + 1
    if source == target:  # it says nothing of how the account deals with others
        return
    depth, alike, _ = _chains(past, source, time, size) if is_new else (0, 0, 0.0)
    if is_new:
        _join(past, source, target, time)
    for way in range(2):
        account, partner = (target, source) if way else (source, target)
        sums = past.sums[account, way]
        if not past.sums[account, OUT, COUNT] + past.sums[account, IN, COUNT]:
            past.clocks[account, FIRST_SEEN] = time
        for k in range(3):
            kept = (
                np.exp((past.clocks[account, way] - time) / past.windows[k]) if sums[COUNT] else 0
            )
            sums[TRANSFERS + k] = kept * sums[TRANSFERS + k] + 1
            sums[NEW + k] = kept * sums[NEW + k] + is_new
            sums[MONEY + k] = kept * sums[MONEY + k] + min(abs(amount), 1e30)
        sums[COUNT] += 1
        offset = size - sums[MEAN]
        sums[MEAN] += offset / sums[COUNT]
        sums[SCATTER] += offset * (size - sums[MEAN])
        sums[LAST], past.clocks[account, way] = size, time
        if is_new:
            link = past.links[account, way, int(sums[PARTNERS]) % RECENT]
            link.time, link.partner, link.size = time, partner, size
            link.depth, link.alike = min(depth + 1, 255), min(alike + 1, 255)
            sums[PARTNERS] += 1
            contacts = np.log1p(
                past.sums[partner, OUT, PARTNERS] + past.sums[partner, IN, PARTNERS]
            )
            sums[CONTACTS] += (contacts - sums[CONTACTS]) / min(sums[PARTNERS], RECENT)
            past.clocks[account, LAST_LINK] = time


@inlined_kernel
def _describe_side(
    past: Past, account: int, way: int, time: float, size: float, out: np.ndarray
) -> None:
    sums = past.sums[account, way]
    out[0] = sums[PARTNERS]
    out[6:12] = 0
    if sums[COUNT]:
        wait, spread = (
            time - past.clocks[account, way],
            np.sqrt((sums[SCATTER] + 1) / (sums[COUNT] + 1)),
        )
        out[1], out[2], out[3] = sums[COUNT] / sums[PARTNERS], wait, np.exp(size - sums[LAST])
        out[4], out[5] = (size - sums[MEAN]) / spread, np.expm1(sums[CONTACTS])
        short, middle, long = (
            np.exp(-wait / past.windows[0]),
            np.exp(-wait / past.windows[1]),
            np.exp(-wait / past.windows[2]),
        )
        out[6], out[7] = short * sums[TRANSFERS], long * sums[TRANSFERS + 2]
        out[8], out[9], out[10] = short * sums[NEW], middle * sums[NEW + 1], long * sums[NEW + 2]
        out[11] = middle * sums[MONEY + 1] / np.exp(size)


@inlined_kernel
def _describe_pair(
    past: Past, source: int, target: int, time: float, size: float, out: np.ndarray
) -> None:
    pair = past.pairs[_slot(past.pairs, _key(source, target))]
    back = past.pairs[_slot(past.pairs, _key(target, source))]
    out[0], out[3] = pair.count, back.count
    if pair.count:
        out[1], out[2] = time - pair.time, np.exp(size - pair.size)
    if back.count:
        out[4] = time - back.time


@inlined_kernel
def _chains(past: Past, account: int, time: float, size: float) -> tuple[int, int, float]:
    """Return the longest chain that has lately reached an account, and the longest of this amount.

    Also returns how near the nearest amount that it has lately received is to this one.
    """
    depth, alike, gap = 0, 0, np.inf
    for k in range(_kept(past, account, IN)):
        link = past.links[account, IN, k]
        if time - link.time <= past.windows[1]:
            depth = max(depth, link.depth)
        if time - link.time <= past.windows[2]:
            gap = min(gap, abs(link.size - size))
            alike = max(alike, link.alike * (abs(link.size - size) < ALIKE))
    return depth, alike, gap


@inlined_kernel
def _shared(
    past: Past, first: int, way: int, second: int, other_way: int, but: int, since: float
) -> int:
    """Return how many of two accounts' recent partners are the same, not counting `but`."""
    count = 0
    for k in range(_kept(past, first, way)):
        link = past.links[first, way, k]
        if link.time >= since and link.partner != but:
            for j in range(_kept(past, second, other_way)):
                other = past.links[second, other_way, j]
                count += (other.partner == link.partner) & (other.time >= since)
    return count


@inlined_kernel
def _describe_motifs(
    past: Past, source: int, target: int, time: float, size: float, out: np.ndarray
) -> None:
    out[0], out[1], gap = _chains(past, source, time, size)
    out[2], since = gap if gap < np.inf else np.nan, time - past.windows[2]
    out[3], out[4:7] = _cycle(past, source, target, time), 0
    for way in range(4):
        out[4] += _shared(past, source, way & 1, target, way >> 1, -1, since)
    for k in range(_kept(past, target, IN)):
        link = past.links[target, IN, k]
        if link.time >= since and link.partner != source:
            out[5] += _shared(past, source, IN, link.partner, IN, target, since) > 0
            out[6] += _shared(past, source, OUT, link.partner, OUT, target, since)


@inlined_kernel
def _cycle(past: Past, source: int, target: int, time: float) -> int:
    """Return the length of a cycle that this transfer closes, each step after the last; or 0."""
    if not past.sums[target, OUT, COUNT] or past.clocks[target, OUT] < time - 2 * past.windows[2]:
        return 0
    stack, size = past.stack, 1
    stack[0, 0], stack[0, 1], stack[0, 2] = source, time, 1
    for _ in range(CYCLE_STEPS):
        size -= 1
        account, before, length = int(stack[size, 0]), stack[size, 1], int(stack[size, 2])
        count, newest = _kept(past, account, IN), int(past.sums[account, IN, PARTNERS])
        for k in range(newest - count, newest):  # the latest goes on top, and is followed first
            link = past.links[account, IN, k % RECENT]
            if max(before - past.windows[2], time - 2 * past.windows[2]) <= link.time <= before:
                if link.partner == target and length > 1:
                    return length + 1
                if length + 1 < LONGEST_CYCLE and link.partner != source and link.partner != target:
                    stack[size, 0], stack[size, 1], stack[size, 2] = (
                        link.partner,
                        link.time,
                        length + 1,
                    )
                    size += 1
        if not size:
            break
    return 0


@inlined_kernel
def _cluster(past: Past, account: int, scale: int, time: float) -> int:
    if time - past.clocks[account, LAST_LINK] > past.windows[scale] / 2:
        return 0
    root = past.clusters[account, scale - 1]
    while past.parents[root]:
        root = past.parents[root]
    return root


@inlined_kernel
def _join(past: Past, source: int, target: int, time: float) -> None:
    for scale in range(1, 3):
        root, other = _cluster(past, source, scale, time), _cluster(past, target, scale, time)
        if past.sizes[root, 0] < past.sizes[other, 0]:
            root, other = other, root
        if not root:
            root = past.used[1]
            past.used[1] += 1
        if other and other != root:
            past.parents[other] = root
            past.sizes[root, 0] += past.sizes[other, 0]
            past.sizes[root, 1] += past.sizes[other, 1]
        past.sizes[root, 0] += 1
        past.sizes[root, 1] += other == root
        past.clusters[source, scale - 1] = past.clusters[target, scale - 1] = root


@inlined_kernel
def _describe_clusters(past: Past, source: int, target: int, time: float, out: np.ndarray) -> None:
    for scale in range(1, 3):
        root, other, at = (
            _cluster(past, source, scale, time),
            _cluster(past, target, scale, time),
            3 * scale - 3,
        )
        out[at], out[at + 1] = past.sizes[root, 0], past.sizes[other, 0]
        out[at + 2] = (past.sizes[root, 1] + 1) * (root == other != 0)
