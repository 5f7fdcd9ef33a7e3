"""Generated cash flows of the four kinds of community in the SA-GCN paper, whose data is private.

Every kind draws its size, its unit of money and its density from the same distributions. Part of
each community follows another kind's pattern, and random transfers lie on top.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape.runtime.errors import check_count

Flows = list[tuple[np.ndarray, np.ndarray, np.ndarray]]  # senders, receivers, amounts
Random = np.random.Generator


@dataclass(frozen=True)
class CashFlows:
    """`transfers` has the columns case, sender, receiver and amount; `kinds` is indexed by case."""

    transfers: pd.DataFrame
    kinds: pd.Series


def _recruiters(size: int, random: Random) -> np.ndarray:
    """Draw the recruiter of members 1 and up: an earlier member, most often one of the first."""
    return (np.arange(1, size) * random.random(size - 1) ** random.uniform(1, 3)).astype(int)


def _served_by(count: int, hubs: int, random: Random) -> np.ndarray:
    return (hubs * random.random(count) ** 2).astype(int)


def _pyramid_scheme(size: int, random: Random) -> Flows:
    """Entry fees go to the recruiter, who passes a share up; a few members get a return."""
    members, recruiters = np.arange(1, size), _recruiters(size, random)
    fees = random.choice([1, 2, 5], size - 1) * random.lognormal(0, 0.3, size - 1)
    takings = np.bincount(recruiters, fees, size)[1:]
    passes, paid = takings > 0, random.random(size - 1) < random.uniform(0, 0.4)
    return [
        (members, recruiters, fees),
        (members[passes], recruiters[passes], takings[passes] * random.uniform(0.3, 0.8)),
        (recruiters[paid], members[paid], 0.3 * fees[paid]),
    ]


def _underground_exchange(size: int, random: Random) -> Flows:
    """Clients either pay a broker or are paid by one, and brokers settle among themselves."""
    brokers = 2 + int(size * random.uniform(0.005, 0.06))
    clients, broker = np.arange(brokers, size), _served_by(size - brokers, brokers, random)
    pays = random.random(len(clients)) < random.uniform(0.3, 0.8)
    sums = random.lognormal(0, 1, len(clients))
    first, second = random.integers(brokers, size=(2, 3 * brokers))
    return [
        (np.where(pays, clients, broker), np.where(pays, broker, clients), sums),
        (first, second, random.lognormal(np.log(size / brokers / 3), 1, len(first))),
    ]


def _gambling(size: int, random: Random) -> Flows:
    """Players place stakes with an agent and win some back; agents pay the house."""
    agents = 2 + int(size * random.uniform(0.002, 0.05))
    players = np.repeat(np.arange(agents, size), 1 + random.poisson(0.3, size - agents))
    agent, stakes = (
        _served_by(size, agents, random)[players],
        random.lognormal(0, 0.8, len(players)),
    )
    wins = random.random(len(players)) < random.uniform(0.1, 0.5)
    return [
        (players, agent, stakes),
        (agent[wins], players[wins], 1.9 * stakes[wins]),
        (
            np.arange(1, agents),
            np.zeros(agents - 1, dtype=int),
            1 + 0.2 * np.bincount(agent, stakes, agents)[1:],
        ),
    ]


def _social_selling(size: int, random: Random) -> Flows:
    """Buyers pay one or two resellers, who restock from those above them; some get refunds."""
    sellers = 2 + int(size * random.uniform(0.04, 0.3))
    buyers = np.repeat(np.arange(sellers, size), 1 + random.poisson(0.2, size - sellers))
    seller, prices = _served_by(len(buyers), sellers, random), random.lognormal(0, 0.6, len(buyers))
    refunds = random.random(len(buyers)) < random.uniform(0, 0.25)
    return [
        (buyers, seller, prices),
        (
            np.arange(1, sellers),
            _recruiters(sellers, random),
            1 + 0.6 * np.bincount(seller, prices, sellers)[1:],
        ),
        (seller[refunds], buyers[refunds], prices[refunds]),
    ]


KINDS: dict[str, Callable[[int, Random], Flows]] = {
    "pyramid scheme": _pyramid_scheme,
    "underground exchange": _underground_exchange,
    "gambling": _gambling,
    "social selling": _social_selling,
}


def _pattern(kind: str, size: int, random: Random) -> np.ndarray:
    """(3, transfers) senders, receivers and amounts of one kind, with a median amount of 1."""
    flows = np.hstack([np.stack(flow) for flow in KINDS[kind](size, random)])
    flows[2] /= np.median(flows[2])
    return flows


def _community(kind: str, size: int, random: Random) -> np.ndarray:
    others = max(5, int(size * random.uniform(0.05, 0.5)))
    primary = _pattern(kind, size - others, random)
    borrowed = _pattern(
        str(random.choice([other for other in KINDS if other != kind])), others, random
    )
    borrowed[:2] += size - others
    count = max(
        size // 10, int(size * random.uniform(1.7, 2.6)) - primary.shape[1] - borrowed.shape[1]
    )
    noise = np.vstack([random.integers(size, size=(2, count)), random.lognormal(-0.5, 1.2, count)])
    flows = np.hstack([primary, borrowed, noise])
    backwards = random.random(flows.shape[1]) < random.uniform(0, 0.25)
    flows[:2] = random.permutation(size)[np.where(backwards, flows[1::-1], flows[:2]).astype(int)]
    flows[2] *= random.lognormal(random.normal(5, 1), random.uniform(0.1, 0.8), flows.shape[1])
    return flows


def cash_flows(
    n_graphs: int = 1944, seed: int = 0, smallest: int = 100, largest: int = 3000
) -> CashFlows:
    """Communities of four kinds, equally many of each, with sizes even on a logarithmic scale.

    >>> cash_flows(8).kinds.value_counts().tolist()
    [2, 2, 2, 2]
    """
    check_count("n_graphs", n_graphs, 1)
    check_count("smallest", smallest, 20)
    check_count("largest", largest, smallest)
    random = np.random.default_rng(seed)
    cases = pd.Index([f"C{number:05d}" for number in range(n_graphs)], name="case")
    kinds = pd.Series(random.permutation(np.resize(list(KINDS), n_graphs)), cases, name="kind")
    sizes = np.exp(random.uniform(np.log(smallest), np.log(largest), n_graphs)).round().astype(int)
    graphs = [_community(kind, size, random) for kind, size in zip(kinds, sizes, strict=True)]
    senders, receivers, amounts = np.hstack(graphs)
    transfers = pd.DataFrame(
        {
            "case": cases.repeat([graph.shape[1] for graph in graphs]),
            "sender": senders.astype(np.int32),
            "receiver": receivers.astype(np.int32),
            "amount": np.maximum(amounts.round(2), 0.01),
        }
    )
    return CashFlows(transfers, kinds)
