"""A generated bank ledger with laundering rings in it."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import pandas as pd

from graphshape.runtime.errors import check_between, check_count

START = pd.Timestamp("2026-01-01")
TYPOLOGIES = ("fan-in", "fan-out", "cycle", "chain", "scatter-gather", "gather-scatter", "stack")
REUSED_SHARE, REPEATING_SHARE = 0.15, 0.3  # of ring members; and of rings
PRIVATE_MEMOS = ["thanks", "loan", "as agreed", "gift", "invoice", "car", "holiday", "deposit"]
Rows = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # senders, receivers, amounts, days


@dataclass(frozen=True)
class Ledger:
    """A ledger, and the truth about its rings.

    Attributes:
        transfers: `reference`, `timestamp`, `sender`, `receiver`, `amount`, `currency` and `memo`.
        accounts: the accounts' own columns, indexed by `account`. They say nothing of rings.
        rings: a row per member of each ring: `ring`, `typology`, `account`, and the ring's `start`
            and `end`.
        transfer_truth: for each row of `transfers`, "sar" if it is a ring's and else "ok".
    """

    transfers: pd.DataFrame
    accounts: pd.DataFrame
    rings: pd.DataFrame
    transfer_truth: pd.Series

    @property
    def truth(self) -> pd.Series:
        """By account, "sar" for a member of any ring and else "ok"."""
        is_member = self.accounts.index.isin(self.rings["account"])
        return pd.Series(np.where(is_member, "sar", "ok"), self.accounts.index, name="status")

    def reported(
        self, share: float = 0.5, reviewed: int = 300, whole_rings: bool = True, seed: int = 0
    ) -> pd.Series:
        """Return labels as a bank has them: some ring members, and some clean accounts.

        The "sar" labels are this `share` of the rings, whole; or else of all members, at random.
        """
        random, truth = np.random.default_rng(seed), self.truth
        unit = self.rings["ring" if whole_rings else "account"]
        units = random.permutation(unit.unique())
        members = self.rings["account"][unit.isin(units[: max(1, round(share * len(units)))])]
        clean = random.permutation(truth.index[truth == "ok"])[:reviewed]
        return truth[truth.index.isin([*members, *clean])]


def bank_ledger(
    n_accounts: int = 3000, days: int = 120, prevalence: float = 0.08, seed: int = 0
) -> Ledger:
    """Wages, rent, shopping and private payments, with rings among a `prevalence` of accounts.

    Everything is generated. Ring members lead ordinary lives too. Some serve in several rings, and
    some rings repeat their payments. Honest collections and house purchases look a little alike.

    >>> bank_ledger(200).transfers.columns.tolist()
    ['reference', 'timestamp', 'sender', 'receiver', 'amount', 'currency', 'memo']
    """
    check_count("n_accounts", n_accounts, 100)
    check_count("days", days, 10)
    check_between("prevalence", prevalence, 0, 0.5)
    random = np.random.default_rng(seed)
    cuts = [n_accounts // 25, n_accounts // 16]
    shops, employers, people = np.split(random.permutation(n_accounts), cuts)
    parts = _background(random, shops, employers, people, days)
    n_honest = sum(len(rows[0]) for rows, _ in parts)
    recruits, members, rings = list(random.permutation(people)), list[int](), list[pd.DataFrame]()
    while len(set(members)) < prevalence * n_accounts:
        size = int(random.integers(4, 13))
        reused = random.permutation(np.unique(members))[: random.binomial(size, REUSED_SHARE)]
        ring = random.permutation([*reused, *(recruits.pop() for _ in range(size - len(reused)))])
        typology = TYPOLOGIES[random.integers(len(TYPOLOGIES))]
        rows = _ring(random, typology, ring := ring.astype(int), days)
        parts.append((rows, None))
        members += ring.tolist()
        about = {"ring": len(rings), "typology": typology, "account": ring}
        rings.append(
            pd.DataFrame(about | {"start": _dates(rows[3]).min(), "end": _dates(rows[3]).max()})
        )

    names = pd.Index([f"A{number:06d}" for number in range(n_accounts)], name="account")
    senders, receivers, amounts, times = map(
        np.concatenate, zip(*(rows for rows, _ in parts), strict=True)
    )
    memos = [random.choice([memo] if memo else PRIVATE_MEMOS, len(rows[0])) for rows, memo in parts]
    transfers = pd.DataFrame(
        {"timestamp": _dates(times), "sender": names[senders], "receiver": names[receivers]}
    )
    transfers = transfers.assign(
        amount=amounts.round(2), currency="EUR", memo=np.concatenate(memos)
    )
    transfers = transfers[(times < days) & (senders != receivers)].sort_values("timestamp")
    truth = pd.Series(np.where(transfers.index < n_honest, "ok", "sar"), name="status")
    transfers = transfers.reset_index(drop=True)
    transfers.insert(0, "reference", "T" + transfers.index.astype(str).str.zfill(8))
    accounts = pd.DataFrame({"months_open": random.poisson(random.gamma(2, 24, n_accounts))}, names)
    table = pd.concat(
        rings or [pd.DataFrame(columns=["ring", "typology", "account", "start", "end"])],
        ignore_index=True,
    )
    return Ledger(
        transfers, accounts, table.assign(account=names[table["account"].to_numpy(int)]), truth
    )


def _dates(days: np.ndarray) -> pd.DatetimeIndex:
    return START + pd.to_timedelta((days * 86_400).round(), unit="s")


def _background(
    random: np.random.Generator,
    shops: np.ndarray,
    employers: np.ndarray,
    people: np.ndarray,
    days: int,
) -> list[tuple[Rows, str | None]]:
    """Return honest transfers in parts, each with its memo, or `None` for a private payment's."""
    activity, months = random.lognormal(0, 0.7, len(people)), np.arange(-(-days // 30))

    def popular(group: np.ndarray, count: int) -> np.ndarray:
        appeal = random.lognormal(0, 1.2, len(group))
        return random.choice(group, count, p=appeal / appeal.sum())

    def monthly(senders: np.ndarray, receivers: np.ndarray, typical: float) -> Rows:
        amounts = random.lognormal(np.log(typical), 0.5, len(senders))
        times = (senders % 28 + random.random(len(senders)))[:, None] + 30 * months
        return *(part.repeat(len(months)) for part in (senders, receivers, amounts)), times.ravel()  # type: ignore[return-value]

    def at_random(
        senders: np.ndarray, receivers: np.ndarray, typical: float, spread: float
    ) -> Rows:
        amounts = random.lognormal(np.log(typical), spread, len(senders))
        return senders, receivers, amounts, days * random.random(len(senders))

    def payers(per_month: float) -> np.ndarray:
        return np.repeat(np.arange(len(people)), random.poisson(per_month * days / 30 * activity))

    earners, tenants = (people[random.random(len(people)) < share] for share in (0.7, 0.3))
    shoppers, relatives, buyers = payers(1.0), payers(0.3), payers(0.12)
    favourites = popular(shops, 4 * len(people))[
        4 * shoppers + random.integers(4, size=len(shoppers))
    ]
    family = (relatives // 4 * 4 + random.integers(4, size=len(relatives))) % len(people)
    suppliers = random.choice(employers, len(buying := shops.repeat(len(months))))
    hosts = random.choice(people, len(people) * days // 6000).repeat(5)
    guests, _, gifts, dates = at_random(random.choice(people, len(hosts)), hosts, 40, 0.5)
    first, middle, last = random.choice(people, (3, len(people) * days // 12_000))
    sale = at_random(first, middle, 15_000, 1.0)
    purchase = (
        middle,
        last,
        sale[2] * random.uniform(0.5, 1.3, len(last)),
        sale[3] + random.exponential(5, len(last)),
    )
    return [
        (monthly(popular(employers, len(earners)), earners, 2200), "salary"),
        (monthly(tenants, popular(people[: len(people) // 20], len(tenants)), 800), "rent"),
        (at_random(people[shoppers], favourites, 45, 1.0), "card payment"),
        (at_random(buying, suppliers, 3000, 1.0), "invoice"),
        (at_random(people[relatives], people[family], 120, 1.1), None),
        (at_random(people[buyers], random.choice(people, len(buyers)), 400, 1.5), None),
        ((guests, hosts, gifts, dates[::5].repeat(5) + random.exponential(1.5, len(hosts))), None),
        (sale, None),
        (purchase, None),
    ]


def _ring(random: np.random.Generator, typology: str, ring: np.ndarray, days: int) -> Rows:
    """Return a ring's transfers. Money moves from layer to layer, and each takes a small cut."""
    half, singles = len(ring) // 2, np.split(ring, len(ring))
    layers = {
        "fan-in": [ring[1:], ring[:1]],
        "fan-out": [ring[:1], ring[1:]],
        "cycle": [*singles, ring[:1]],
        "chain": singles,
        "scatter-gather": [ring[:1], ring[1:-1], ring[-1:]],
        "gather-scatter": [ring[:half], ring[half : half + 1], ring[half + 1 :]],
        "stack": np.array_split(ring, 3),
    }[typology]
    total, length = random.lognormal(np.log(12_000), 1.0), random.uniform(2, min(14, days / 2))
    rounds = random.integers(2, 4) if random.random() < REPEATING_SHARE else 1
    starts = random.uniform(0, max(days - rounds * length, 0)) + length * np.arange(rounds)
    rows = []
    for start, (stage, pair) in product(
        starts[starts + length <= days], enumerate(pairwise(layers))
    ):
        for sender, receiver in (ends := list(product(*pair))):
            amount = total * 0.97**stage / len(ends) * random.lognormal(0, 0.25 * (len(ends) > 1))
            time = start + length * (stage + random.random()) / (len(layers) - 1)
            rows.append((sender, receiver, amount, time))
    senders, receivers, amounts, times = np.transpose(rows)
    return senders.astype(int), receivers.astype(int), amounts, times
