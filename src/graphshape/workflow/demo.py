"""`graphshape demo`: generated data, saved as a user would bring it, then classified."""

from pathlib import Path
from typing import Any

import pandas as pd

from graphshape.datasets import payment_network
from graphshape.io.output import csv_bytes, publish
from graphshape.workflow.classify import classify_nodes
from graphshape.workflow.results import Result

KNOWN_SHARE = 0.25


def demo_nodes(out: Path, seed: int, **running: Any) -> tuple[Result, pd.Series]:
    """The result, and the true labels that were kept from it."""
    network = payment_network(seed=seed)
    known = network.roles.sample(frac=KNOWN_SHARE, random_state=seed)
    tables = {
        "payments.csv": network.payments,
        "accounts.csv": network.accounts.assign(role=known).reset_index(),
        "true_roles.csv": network.roles.reset_index(),
    }
    publish(out, {name: csv_bytes(table) for name, table in tables.items()})
    files = out / "payments.csv", out / "accounts.csv"
    result = classify_nodes(*files, "role", out / "nodes", seed=seed, **running)
    return result, network.roles.drop(known.index)
