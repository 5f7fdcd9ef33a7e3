"""A ledger as pairs of accounts, and the background rate at which such pairs arise.

The background is a configuration model in which each account has its own mix of amounts and of
one-time and standing partners. So a shop explains its own customers, and an employer its wages.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from graphshape.graph import Graph
from graphshape.runtime.compiled import inlined_kernel
from graphshape.runtime.ragged import offsets_of
from graphshape.structure.cycles import shared_neighbours

ONCE, REPEATED, ACQUAINTED = KINDS = range(3)  # the last: once, between accounts with other deals
BAND_LIMITS = -2.3, -1.4, -0.5, 0.5, 1.3, 2.0  # normal scores of the amount
N_BANDS, N_GRADES = len(BAND_LIMITS) + 1, 48
OUTSIZED = 8.0  # times the usual amount of a pair's other transfers
KIND_SMOOTHING, BAND_SMOOTHING = 2.0, 4.0  # pairs of the whole ledger's mix, added to an account's

PAIR = np.dtype(
    [(name, np.int32) for name in ("source", "target")]
    # Times are ranks from 0 to 1, which evens out nights, weekends and growth.
    + [(name, np.float32) for name in ("first", "last")]
    # The mean normal score of the amount and of its square, and how much they count.
    + [(name, np.float32) for name in ("amount", "square", "weight")]
    # How many other pairs each end has of this kind, and of this kind and band.
    + [(f"{end}_{what}", np.float32) for end in ("source", "target") for what in ("kind", "band")]
    + [(name, np.float32) for name in ("kind_smoothing", "band_smoothing", "scale", "closing")]
    + [(name, np.uint8) for name in ("kind", "band", "grade")],
    align=True,
)


class Pairs(NamedTuple):
    """Each sender and receiver with all transfers between them, but outsized ones, which are apart.

    Attributes:
        table: a `PAIR` record for each. `closing` bounds its surprise within a group that holds
            both accounts already, since friends of friends deal with each other.
        starts, incident: each account's pairs, in order of their first transfers.
        owners: each transfer's pair; -1 for one from an account to itself.
    """

    table: np.ndarray
    starts: np.ndarray
    incident: np.ndarray
    owners: np.ndarray
    directed: bool
    has_times: bool


def pairs_of(graph: Graph) -> Pairs:
    """Return the pairs of a graph that has a transfer between two different accounts."""
    transfers = graph.transfers
    rows = np.flatnonzero(transfers.source != transfers.target)
    sizes = _log_sizes(transfers.amount[rows])
    keys, numbers = np.unique(transfers.pair_keys()[rows], return_inverse=True)
    counts = np.bincount(numbers)[numbers]
    others = (np.bincount(numbers, sizes)[numbers] - sizes) / np.maximum(counts - 1, 1)
    is_outsized = (counts > 1) & (sizes > others + np.log(OUTSIZED))
    del counts, others
    split, places = np.unique(numbers[is_outsized], return_inverse=True)
    numbers[is_outsized] = len(keys) + places

    table = np.zeros(len(keys) + len(split), PAIR)
    table["source"], table["target"] = np.divmod(np.append(keys, keys[split]), 1 << 32)
    counts, is_split = np.bincount(numbers), np.zeros(len(table), bool)
    is_split[split] = is_split[len(keys) :] = True
    is_mutual = np.isin(table["target"].astype(np.int64) << 32 | table["source"], keys)
    table["kind"] = np.where(counts > 1, REPEATED, np.where(is_mutual | is_split, ACQUAINTED, ONCE))
    has_times = _rank_times(table, numbers, transfers.time, rows)
    _score_amounts(table, np.bincount(numbers, sizes) / counts)
    owners = np.full(len(transfers), -1, np.int32)
    owners[rows] = numbers
    del keys, numbers, rows, sizes, counts

    _count_background(table, graph)
    shared = shared_neighbours(graph)
    partners = np.diff(shared.indptr)
    fewer = np.minimum(partners[table["source"]], partners[table["target"]])
    closeness = shared[table["source"], table["target"]] / fewer + is_mutual * is_mutual.mean()
    table["closing"] = -np.log(closeness + is_split + 1e-30)

    in_time = np.argsort(table["first"], kind="stable")
    ends = np.column_stack([table["source"][in_time], table["target"][in_time]]).ravel()
    incident = in_time.astype(np.int32)[np.argsort(ends, kind="stable") // 2]
    starts = offsets_of(np.bincount(ends, minlength=graph.n_nodes))
    return Pairs(table, starts, incident, owners, graph.directed, has_times)


@inlined_kernel
def surprise_of(
    pair: Any, at_source: tuple[int, int], at_target: tuple[int, int]
) -> tuple[float, float]:
    """Return minus the log of a pair's background rate, and the part that is due to its amount.

    At each end, a group has claimed so many pairs of this kind, and of this band too. Those are
    no evidence of the account's habits, or a large fan would explain itself.
    """
    rate = habit = 1.0
    for of_kind, of_band in (
        (pair.source_kind - at_source[0], pair.source_band - at_source[1]),
        (pair.target_kind - at_target[0], pair.target_band - at_target[1]),
    ):
        share = (of_band + pair.band_smoothing) / (of_kind + BAND_SMOOTHING)
        rate *= (of_kind + pair.kind_smoothing) * share
        habit *= share * BAND_SMOOTHING / pair.band_smoothing
    return -np.log(rate * pair.scale), -np.log(habit)


def _log_sizes(amounts: np.ndarray) -> np.ndarray:
    sizes = np.abs(amounts)
    return np.log(np.maximum(sizes, sizes.min(where=sizes > 0, initial=1e300) / 2))


def _rank_times(
    table: np.ndarray, numbers: np.ndarray, times: np.ndarray | None, rows: np.ndarray
) -> bool:
    """Fill in `first` and `last`, and return whether times differ. Undated pairs span all time."""
    table["last"] = 1
    if times is None:
        return False
    limits = np.full((2, len(table)), np.nan)
    np.fmin.at(limits[0], numbers, times[rows])
    np.fmax.at(limits[1], numbers, times[rows])
    is_dated = np.isfinite(limits[0])
    _, places, counts = np.unique(limits[:, is_dated], return_inverse=True, return_counts=True)
    ranks = offsets_of(counts) / max(counts.sum(), 1)
    table["first"][is_dated], table["last"][is_dated] = ranks[places[0]], ranks[places[1] + 1]
    return len(counts) > 1


def _score_amounts(table: np.ndarray, sizes: np.ndarray) -> None:
    """Fill in normal scores. Equal amounts share the mean and spread of the ranks they take up."""
    _, values, counts = np.unique(sizes.round(9), return_inverse=True, return_counts=True)
    scores, starts = ndtri((np.arange(len(sizes)) + 0.5) / len(sizes)), offsets_of(counts)[:-1]
    table["amount"] = (np.add.reduceat(scores, starts) / counts)[values]
    table["square"] = (np.add.reduceat(scores**2, starts) / counts)[values]
    table["band"] = np.digitize(table["amount"], BAND_LIMITS)
    table["grade"] = np.clip((table["amount"] / 8 + 0.5) * N_GRADES, 0, N_GRADES - 1)
    # Where senders commonly pay everyone one price, that price is evidence only once.
    prices = table["source"].astype(np.int64) << 32 | values
    _, places, counts = np.unique(prices, return_inverse=True, return_counts=True)
    alike, could_be = counts[places], np.bincount(table["source"])[table["source"]] > 1
    table["weight"] = 1 - np.sum(alike > 1) / max(could_be.sum(), 1) * (1 - 1 / alike)


def _count_background(table: np.ndarray, graph: Graph) -> None:
    """Fill in what `surprise_of` reads."""
    kinds, bands = table["kind"].astype(np.int64), table["band"].astype(np.int64)
    cells, n_nodes = kinds * N_BANDS + bands, graph.n_nodes
    degrees = np.bincount(np.append(table["source"], table["target"]), minlength=n_nodes)
    totals = np.bincount(cells, minlength=len(KINDS) * N_BANDS).reshape(-1, N_BANDS) + 0.5
    smoothing = min(KIND_SMOOTHING, len(table) / np.count_nonzero(degrees))
    table["kind_smoothing"] = (smoothing * totals.sum(axis=1) / totals.sum())[kinds]
    table["band_smoothing"] = (BAND_SMOOTHING * totals / totals.sum(axis=1)[:, None]).ravel()[cells]
    for what, values, count in (("kind", kinds, len(KINDS)), ("band", cells, totals.size)):
        keys = {end: table[end].astype(np.int64) * count + values for end in ("source", "target")}
        counts = {end: np.bincount(key, minlength=n_nodes * count) for end, key in keys.items()}
        for end, key in keys.items():
            at_end = counts[end] if graph.directed else counts["source"] + counts["target"]
            table[f"{end}_{what}"] = at_end[key] - 1

    # Busy accounts may deal with each other, or avoid each other, more than their counts say.
    tiers = np.digitize(degrees, 4 ** np.arange(1, 5))
    blocks = (bands * 5 + tiers[table["source"]]) * 5 + tiers[table["target"]]
    seen = np.bincount(blocks, minlength=N_BANDS * 25).reshape(N_BANDS, 5, 5)
    seen = seen if graph.directed else seen + seen.transpose(0, 2, 1)
    in_band = seen.sum(axis=(1, 2), keepdims=True)
    expected = seen.sum(axis=1, keepdims=True) * seen.sum(axis=2, keepdims=True) / (in_band + 1e-9)
    # Per unit of the ledger's density of amounts, which the ring model's densities are too.
    lifts = (seen + 2) / (expected + 2) * in_band.sum() / (in_band + 1e-9)
    table["scale"] = lifts.ravel()[blocks] / totals.ravel()[cells] / (1 if graph.directed else 2)
