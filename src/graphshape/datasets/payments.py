"""A generated payment network with planted roles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape.runtime.errors import check_count

ROLE_SHARES = {"customer": 0.72, "merchant": 0.08, "employer": 0.05, "mule": 0.15}


@dataclass(frozen=True)
class PaymentNetwork:
    """`payments` has the columns sender, receiver and amount; the others are indexed by account."""

    payments: pd.DataFrame
    accounts: pd.DataFrame
    roles: pd.Series


def payment_network(n_accounts: int = 2000, seed: int = 0) -> PaymentNetwork:
    """Customers draw wages, shop and pay friends; mules do too, and also pass money round rings.

    Everything is generated. The accounts' own columns say little about their roles.

    >>> payment_network(100).roles.value_counts().to_dict()
    {'customer': 72, 'mule': 15, 'merchant': 8, 'employer': 5}
    """
    check_count("n_accounts", n_accounts, 40)
    random = np.random.default_rng(seed)
    cuts = np.round(np.cumsum(list(ROLE_SHARES.values()))[:-1] * n_accounts).astype(int)
    groups = np.split(random.permutation(n_accounts), cuts)
    customers, merchants, employers, mules = groups
    people = np.concatenate([customers, mules])

    def popular(group: np.ndarray, count: int) -> np.ndarray:
        appeal = random.lognormal(0, 1, len(group))
        return random.choice(group, count, p=appeal / appeal.sum())

    shoppers = np.repeat(people, 1 + random.poisson(2, len(people)))
    earners = people[random.random(len(people)) < 0.7]
    ring_cuts = np.cumsum(random.integers(3, 6, len(mules)))
    rings = np.split(mules, ring_cuts[ring_cuts <= len(mules) - 3])
    kinds = [  # senders, receivers, typical amount
        (shoppers, popular(merchants, len(shoppers)), 40),
        (popular(employers, len(earners)), earners, 1500),
        (random.choice(people, len(people)), random.choice(people, len(people)), 120),
        (merchants, random.choice(employers, len(merchants)), 800),
        (mules, np.concatenate([np.roll(ring, 1) for ring in rings]), 600),
    ]
    names = pd.Index([f"A{number:06d}" for number in range(n_accounts)], name="account")
    payments = pd.DataFrame(
        {
            "sender": names[np.concatenate([kind[0] for kind in kinds])],
            "receiver": names[np.concatenate([kind[1] for kind in kinds])],
            "amount": np.concatenate(
                [random.lognormal(np.log(typical), 0.9, len(ends)) for ends, _, typical in kinds]
            ).round(2),
        }
    )
    roles = pd.Series(np.repeat(list(ROLE_SHARES), [len(group) for group in groups]), name="role")
    roles = roles.set_axis(names[np.concatenate(groups)]).sort_index()
    accounts = pd.DataFrame(
        {
            "months_open": random.poisson(random.gamma(2, np.where(roles == "mule", 18, 24))),
            "region": random.choice(["north", "south", "east", "west"], n_accounts),
        },
        index=names,
    )
    return PaymentNetwork(
        payments.sample(frac=1, random_state=random, ignore_index=True), accounts, roles
    )
