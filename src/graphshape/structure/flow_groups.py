"""Groups of transfers that belong together, and how many as surprising chance would give."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.sparse import csgraph

from graphshape.graph import Graph
from graphshape.runtime.progress import note, step
from graphshape.runtime.ragged import flattened, offsets_of
from graphshape.structure.growth import best_seeds, grown
from graphshape.structure.pairs import Pairs, pairs_of
from graphshape.structure.ring_model import MOST_PAIRS, RingModel, learned_model

LISTED = 200  # groups, or all that chance does not explain if those are more
ROUNDS, PASSES = 3, 3  # of learning what rings are like; and of growing around taken pairs
FEW_SEEDS, USUAL_SEEDS, PAIRS_PER_SEED = 600, 15_000, (3, 20)
USUAL_SCORE = -8.0  # of a group that means nothing
# The scores at these shares of the ranking are taken for ordinary, and give the tail's slope.
ORDINARY_RANKS, SLOPES, FEWEST_ORDINARY = (0.3, 0.75), (0.35, 1.0), 50
MOST_GROUPS_SHARING = 20


@dataclass(frozen=True)
class FlowGroups:
    """The most surprising groups of a ledger, in that order. They share no transfer.

    Attributes:
        transfers: each group's positions in `graph.transfers`, ascending.
        scores: minus the decimal logarithm of how many groups as surprising chance would give.
        odds: by account, that it is in a ring, through all groups that hold it, listed or not.
        has_times: whether the transfers have times that differ.
    """

    transfers: list[np.ndarray]
    scores: np.ndarray
    odds: np.ndarray
    has_times: bool


def flow_groups(graph: Graph, listed: int = LISTED) -> FlowGroups:
    """Return the `listed` most surprising groups, and any more that score above 0."""
    if (graph.transfers.source == graph.transfers.target).all():
        return FlowGroups([], np.empty(0), np.zeros(graph.n_nodes), False)
    step("Learning the ledger's background")
    pairs, groups, beliefs = pairs_of(graph), list[np.ndarray](), np.empty(0)
    if not pairs.has_times:
        note("The transfers have no times that differ, so groups rest on structure and amounts.")
    for number in range(1, ROUNDS + 1):
        step(f"Searching for groups, round {number} of {ROUNDS}")
        model = learned_model(pairs, groups[: len(beliefs)], beliefs)
        groups, factors = _merged(pairs, *_search(pairs, model))
        log_chances = _log_chances(factors)
        if not len(beliefs := _beliefs(np.exp(log_chances))):
            break
    n_rings, count = max(1.0, float(beliefs.sum())), max(listed, int(np.sum(log_chances < 0)))
    odds = n_rings / 2 * np.exp(np.minimum(-log_chances, 600))
    if not pairs.has_times:  # a weak group is then as likely a community, and says nothing
        odds *= log_chances < 0
    return FlowGroups(
        _transfers_of(pairs, groups[:count]),
        -log_chances[:count] / np.log(10),
        (_memberships(pairs, groups) > 0).T @ odds,
        pairs.has_times,
    )


def _search(pairs: Pairs, model: RingModel) -> tuple[list[np.ndarray], np.ndarray]:
    """Return groups that share no pair, and their log Bayes factors, best first."""
    most, fewest = (len(pairs.table) // count for count in PAIRS_PER_SEED)
    seeds = best_seeds(pairs, model, max(FEW_SEEDS, fewest, min(most, USUAL_SEEDS)))
    is_taken, chosen, factors = np.zeros(len(pairs.table), bool), [], []
    for _ in range(PASSES):
        groups, scores = grown(pairs, model, seeds, is_taken)
        sizes = np.array(list(map(len, groups)), dtype=int)
        # Tight groups choose first, or one loose group would swallow several rings.
        tightness = (scores - USUAL_SCORE) / np.maximum(sizes, 1) ** 0.8
        for place in np.argsort(-tightness, kind="stable")[: np.count_nonzero(sizes)]:
            if not is_taken[groups[place]].any():
                is_taken[groups[place]] = True
                chosen.append(groups[place])
                factors.append(scores[place])
        seeds = seeds[~is_taken[seeds].any(axis=1)]
    return _best_first(chosen, np.array(factors))


def _best_first(
    groups: list[np.ndarray], factors: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    order = np.argsort(-factors, kind="stable")
    return [groups[place] for place in order], factors[order]


def _merged(
    pairs: Pairs, groups: list[np.ndarray], factors: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Join a ring's stages: groups close in time, with one hub or half the same accounts."""
    count = int(np.sum(factors > USUAL_SCORE))
    if not pairs.has_times or not count:
        return groups, factors
    links, rows = _memberships(pairs, groups[:count]), pairs.table[np.concatenate(groups[:count])]
    starts = offsets_of(sizes := np.array(list(map(len, groups[:count]))))[:-1]
    first, last = (
        np.minimum.reduceat(rows["first"], starts),
        np.maximum.reduceat(rows["last"], starts),
    )
    # An account in very many groups is a shop or an exchange, and ties none of them together.
    is_usable = np.bincount(links.indices)[links.indices] <= MOST_GROUPS_SHARING
    is_hub = links.data >= np.maximum(3, 0.7 * sizes.repeat(accounts := np.diff(links.indptr)))
    members, hubs = (
        sparse.csr_array((mask.astype(int), links.indices, links.indptr), links.shape)
        for mask in (is_usable, is_usable & is_hub)
    )
    shared = (members @ members.T + MOST_PAIRS * (hubs @ hubs.T)).tocoo()
    a, b = shared.coords
    gaps = np.maximum(first[a], first[b]) - np.minimum(last[a], last[b])
    is_one = shared.data >= np.maximum(3, np.minimum(accounts[a], accounts[b]) / 2)
    shorter, longer = np.sort([(last - first)[a], (last - first)[b]], axis=0)
    is_one &= (gaps <= shorter) & (longer <= 5 * shorter + 0.01)
    joined = sparse.coo_array((is_one[is_one], (a[is_one], b[is_one])), shared.shape)
    _, parts = csgraph.connected_components(joined, directed=False)
    stages = pd.Series(parts).groupby(parts).indices.values()
    whole = [np.concatenate([groups[k] for k in each]) for each in stages]
    totals = [factors[each[0]] + factors[each[1:]].clip(0).sum() for each in stages]
    return _best_first(whole + groups[count:], np.append(totals, factors[count:]))


def _memberships(pairs: Pairs, groups: list[np.ndarray]) -> sparse.csr_array:
    """Return the (groups, accounts) numbers of pairs."""
    numbers, owners = flattened(groups)
    rows = pairs.table[numbers]
    places = np.tile(owners, 2), np.append(rows["source"], rows["target"])
    return sparse.csr_array((np.ones(2 * len(rows)), places), (len(groups), len(pairs.starts) - 1))


def _log_chances(factors: np.ndarray) -> np.ndarray:
    """Return the log of how many ordinary groups would reach each of these falling scores.

    Their tail is taken for exponential. Under the background model its slope would be 1 at least,
    but real ledgers have structure that the model lacks.
    """
    high, low = (int(share * len(factors)) for share in ORDINARY_RANKS)
    if len(factors) < FEWEST_ORDINARY:
        return np.log(low + 1) - SLOPES[0] * (factors - USUAL_SCORE)
    slope = np.clip(np.log(low / high) / (factors[high] - factors[low] + 1e-9), *SLOPES)
    return np.log(low) - slope * (factors - factors[low])


def _beliefs(chances: np.ndarray) -> np.ndarray:
    """Return the probability that each of the first groups is a ring, while that is above 0.

    Among ordinary groups the expected count rises by one from each to the next. A smaller step is
    the local false discovery rate.
    """
    beliefs = 1 - isotonic_regression(np.diff(chances, prepend=0)).x if len(chances) else chances
    return beliefs[beliefs > 0][: int(ORDINARY_RANKS[0] * len(chances))]


def _transfers_of(pairs: Pairs, groups: list[np.ndarray]) -> list[np.ndarray]:
    owners = np.full(len(pairs.table) + 1, -1, np.int32)  # the last is for transfers in no pair
    for number, group in enumerate(groups):
        owners[group] = number
    rows = np.flatnonzero((owners := owners[pairs.owners]) >= 0)
    rows = rows[np.argsort(owners[rows], kind="stable")]
    return np.split(rows, offsets_of(np.bincount(owners[rows]))[1:])[:-1]
