"""What rings are like, and the log Bayes factor of a group of pairs against the background.

A ring draws its accounts, a window of time, and amounts that are either alike or like other rings'.
All of these start broad, and are learned from the groups that a first search finds.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import gammaln

from graphshape.runtime.compiled import inlined_kernel
from graphshape.structure.pairs import KINDS, N_GRADES, Pairs

MOST_PAIRS = 256  # in one group
SHORTEST_WINDOW, N_WINDOWS = 1 / 2000, 48  # a share of the ledger's time
UNTIMED_SHARE = 0.02  # of rings, which spread over the whole ledger
KIND_SHARES = 0.8, 0.15, 0.05
SPREADS = 0.05, 0.2, 0.6  # of a ring's amounts, in normal scores: equal, less a fee, and similar
MEAN_AMOUNT, MEAN_SPREAD = 0.5, 1.3  # the prior on their mean
ALIKE, LIKE_OTHER_RINGS, ORDINARY = np.log([0.5 / len(SPREADS), 0.3, 0.2])
COMMUNITY = -0.3  # per pair: the cost of picking a group out of a community
LIKELY = 0.8  # the probability of a ring from which its members are expected in others too
MOST_REUSED = 0.7  # the share of members that come from other rings
PRIOR_WEIGHT = 10.0  # what the broad model counts for, beside the groups that were found


class RingModel(NamedTuple):
    """Log probabilities that describe rings.

    Attributes:
        accounts, kinds: of each account, and each kind of pair.
        grades: of each grade of amount, less the ledger's own.
        windows: the density over the log of a ring's length, from the whole ledger's downwards.
        alike: (pairs, spreads, 3) terms of the marginal likelihood of normal amounts.
        untimed: of a ring that spreads over the whole ledger.
        most_structure: the most that links alone say for a group, per pair. Where there are times,
            a dense group whose times are ordinary is a community.
    """

    accounts: np.ndarray
    kinds: np.ndarray
    grades: np.ndarray
    windows: np.ndarray
    alike: np.ndarray
    log_factorials: np.ndarray
    untimed: float
    most_structure: float


class Totals(NamedTuple):
    """The sums over a group that its score depends on."""

    n_pairs: int
    n_accounts: int
    structure: float
    habits: float
    weight: float
    amount: float
    square: float
    grades: float
    first: float
    last: float


@inlined_kernel
def no_pairs() -> Totals:
    return Totals(0, 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)


@inlined_kernel
def with_pair(
    totals: Totals, model: RingModel, pair: Any, structure: float, habit: float, new_accounts: int
) -> Totals:
    """Add a pair. `structure` is its surprise, with the log prior of its place and new accounts.

    `habit` is the part of that which says how unusual its amount is for its two accounts.
    """
    return Totals(
        totals.n_pairs + 1,
        totals.n_accounts + new_accounts,
        totals.structure + structure + model.kinds[pair.kind],
        totals.habits + habit,
        totals.weight + pair.weight,
        totals.amount + pair.weight * pair.amount,
        totals.square + pair.weight * pair.square,
        totals.grades + pair.weight * model.grades[pair.grade],
        min(totals.first, pair.first),
        max(totals.last, pair.last),
    )


@inlined_kernel
def score_of(totals: Totals, model: RingModel) -> float:
    """Return the log Bayes factor of two or more pairs, with each sum taken at its largest term."""
    count, factorials = totals.n_pairs, model.log_factorials
    structure = totals.structure + factorials[totals.n_accounts] - factorials[count]

    length = np.log(max(totals.last - totals.first, SHORTEST_WINDOW))
    window = model.windows[min(int(length / np.log(SHORTEST_WINDOW) * N_WINDOWS), N_WINDOWS - 1)]
    timing = window - (count - 1) * length - (factorials[count] - factorials[count - 2])

    amounts, mean = max(totals.grades + LIKE_OTHER_RINGS, ORDINARY), totals.amount / totals.weight
    scatter, offset = totals.square - totals.amount * mean, (mean - MEAN_AMOUNT) ** 2
    terms, row = model.alike, max(1, int(totals.weight + 0.5))
    for spread in range(len(SPREADS)):
        alike = terms[row, spread, 0] - scatter * terms[row, spread, 1]
        amounts = max(amounts, alike - offset * terms[row, spread, 2] + totals.square / 2)
    # A trade has its own amounts, so the denser a group is, the less they tell it from a community.
    loops, unusual = count - totals.n_accounts + 1, amounts + min(totals.habits, 0)
    as_community = model.most_structure * count + min(unusual, 2 * unusual / max(loops + 1, 2))
    return min(structure + amounts, as_community) + max(timing, model.untimed)


def learned_model(pairs: Pairs, groups: list[np.ndarray], beliefs: np.ndarray) -> RingModel:
    """Return the model of these groups of pairs, each a ring with some probability.

    Without groups, it is the broad model.
    """
    table, degrees = pairs.table, np.diff(pairs.starts)
    kinds, grades, windows = np.zeros(len(KINDS)), np.zeros(N_GRADES), np.zeros(N_WINDOWS)
    members, memberships = np.zeros((2, len(degrees)))
    for group, belief in zip(groups, beliefs, strict=True):
        # The pairs of one ring resemble each other, and so count for less than their number.
        rows, weight = table[group], belief / len(group) ** 0.5
        np.add.at(kinds, rows["kind"], weight)
        np.add.at(grades, rows["grade"], weight)
        members[accounts := np.append(rows["source"], rows["target"])] += weight
        memberships[accounts] += belief * (belief > LIKELY)
        length = np.log(max(rows["last"].max() - rows["first"].min(), SHORTEST_WINDOW))
        windows[min(int(length / np.log(SHORTEST_WINDOW) * N_WINDOWS), N_WINDOWS - 1)] += belief

    windows = _with_prior(2 * gaussian_filter1d(windows, 3, mode="nearest"), np.ones(N_WINDOWS))
    return RingModel(
        np.log(_account_shares(degrees, members, memberships)),
        np.log(_with_prior(kinds, np.array(KIND_SHARES))),
        np.log(_grade_ratios(grades, np.bincount(table["grade"], minlength=N_GRADES))),
        np.log(windows * (1 - UNTIMED_SHARE) * N_WINDOWS / -np.log(SHORTEST_WINDOW)),
        _normal_terms(),
        gammaln(np.arange(MOST_PAIRS + 4) + 1.0),
        float(np.log(UNTIMED_SHARE)) if pairs.has_times else 0.0,
        COMMUNITY if pairs.has_times else np.inf,
    )


def _account_shares(
    degrees: np.ndarray, members: np.ndarray, memberships: np.ndarray
) -> np.ndarray:
    """Return how rings draw accounts: by their number of partners, or from other rings."""
    tiers = (1.5 * np.log2(degrees + 1)).astype(int)
    by_tier = np.bincount(tiers, members) / np.maximum(np.bincount(tiers), 1)
    fresh = _with_prior(by_tier[tiers], np.sqrt(degrees) + 1e-9)
    repeats = np.maximum(memberships - 1, 0).sum() / (memberships.sum() + PRIOR_WEIGHT)
    reused = min(2 * repeats, MOST_REUSED)
    return (1 - reused) * fresh + reused * memberships / max(memberships.sum(), 1)


def _grade_ratios(in_rings: np.ndarray, in_ledger: np.ndarray) -> np.ndarray:
    """Return how much commoner each grade of amount is in rings. At first, large ones are."""
    usual = _shares(in_ledger + 0.1)
    smoothed = gaussian_filter1d(in_rings / usual, 1.5, mode="nearest") * usual
    larger = usual * np.exp(1.2 * np.linspace(-4, 4, N_GRADES).clip(-1, 2))
    return _with_prior(smoothed * in_rings.sum() / max(smoothed.sum(), 1e-9), larger) / usual


def _shares(values: np.ndarray) -> np.ndarray:
    return values / values.sum()


def _with_prior(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return _shares(counts + PRIOR_WEIGHT * _shares(prior))


def _normal_terms() -> np.ndarray:
    counts, variances = np.arange(MOST_PAIRS + 3).clip(1)[:, None], np.array(SPREADS) ** 2
    constant = (
        ALIKE - (counts * np.log(variances) + np.log1p(counts * MEAN_SPREAD**2 / variances)) / 2
    )
    terms = constant, 0.5 / variances, 0.5 / (MEAN_SPREAD**2 + variances / counts)
    return np.stack(np.broadcast_arrays(*terms), axis=2)
