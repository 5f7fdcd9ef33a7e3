"""`graphshape demo`: generated data, saved as a user would bring it, then classified."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphshape.datasets import bank_ledger, cash_flows, payment_network
from graphshape.io.exports import csv_bytes
from graphshape.io.output import publish
from graphshape.workflow.classify import classify_graphs, classify_nodes

if TYPE_CHECKING:
    from graphshape.workflow.results import Result

KNOWN_NODES, KNOWN_GRAPHS = 0.25, 0.6
ALERTS = 100
N_GRAPHS, LARGEST_GRAPH = 400, 300


def demo_nodes(out: Path, seed: int, **running: Any) -> tuple[Result, pd.Series]:
    """The result, and the true labels that were kept from it."""
    network = payment_network(seed=seed)
    known = network.roles.sample(frac=KNOWN_NODES, random_state=seed)
    tables = {
        "payments.csv": network.payments,
        "accounts.csv": network.accounts.assign(role=known).reset_index(),
        "true_roles.csv": network.roles.reset_index(),
    }
    publish(out, {name: csv_bytes(table) for name, table in tables.items()})
    files = out / "payments.csv", out / "accounts.csv"
    result = classify_nodes(
        *files, "role", out / "nodes", seed=seed, wanted="mule", top=50, **running
    )
    return result, network.roles.drop(known.index)


def demo_ledger(out: Path, seed: int, **running: Any) -> tuple[Result, pd.Series]:
    """As `demo_nodes`, for a ledger with half of its rings reported and some accounts cleared."""
    ledger = bank_ledger(seed=seed)
    known = ledger.reported(seed=seed)
    tables = {
        "ledger.csv": ledger.transfers,
        "reviews.csv": ledger.accounts.assign(status=known).reset_index(),
        "true_rings.csv": ledger.rings,
    }
    publish(out, {name: csv_bytes(table) for name, table in tables.items()})
    files = out / "ledger.csv", out / "reviews.csv"
    result = classify_nodes(
        *files, "status", out / "rings", seed=seed, wanted="sar", top=ALERTS, **running
    )
    return result, ledger.truth.drop(known.index)


def demo_graphs(out: Path, seed: int, **running: Any) -> tuple[Result, pd.Series]:
    """As `demo_nodes`, for whole graphs."""
    flows = cash_flows(N_GRAPHS, seed, largest=LARGEST_GRAPH)
    known = flows.kinds.sample(frac=KNOWN_GRAPHS, random_state=seed)
    tables = {
        "flows.csv": flows.transfers,
        "cases.csv": known.reindex(flows.kinds.index).reset_index(),
        "true_kinds.csv": flows.kinds.reset_index(),
    }
    publish(out, {name: csv_bytes(table) for name, table in tables.items()})
    inputs = out / "flows.csv", "case", out / "cases.csv", "kind"
    result = classify_graphs(*inputs, out / "graphs", seed=seed, **running)
    return result, flows.kinds.drop(known.index)
