"""Time and memory of `classify`, from files to files, and the report's part in it. One run each.

Usage: command_cost.py [eth flows ACCOUNTS ...], where a number is the size of a generated network.
"""

import json
import sys
import tempfile
from pathlib import Path

import data
import pandas as pd
from common import print_header, print_row, run_command

from graphshape.datasets import cash_flows, payment_network


def eth(edges, labels):
    problem = data.eth_accounts()
    problem.data.edges.to_csv(edges, index=False)
    hidden = problem.labels[problem.splits[0].test]
    problem.labels.drop(hidden.index).to_csv(labels)
    return ["nodes", edges, "--nodes", labels, "--label", "label"], hidden, ("auto", "tri-gnn")


def flows(edges, labels):
    """1,944 generated cash flows, half labelled."""
    generated = cash_flows()
    generated.transfers.to_csv(edges, index=False)
    generated.kinds[::2].to_csv(labels)
    arguments = ["graphs", edges, "--labels", labels, "--label", "kind"]
    return arguments, generated.kinds[1::2], ("auto", "sa-gcn")


def accounts(edges, labels, size):
    """1% labelled, and at least 200."""
    network = payment_network(size)
    network.payments.to_csv(edges, index=False)
    known = network.roles.sample(max(200, size // 100), random_state=0)
    network.accounts.assign(role=known).to_csv(labels)
    arguments = ["nodes", edges, "--nodes", labels, "--label", "role", "--class", "mule"]
    return arguments, network.roles.drop(known.index), ("auto",)


def rows(name, folder):
    files, out = (folder / "edges.csv", folder / "labels.csv"), folder / "run"
    made = (
        accounts(*files, int(name))
        if name.isdigit()
        else {"eth": eth, "flows": flows}[name](*files)
    )
    arguments, hidden, methods = made
    for method in methods:
        seconds, memory = run_command("classify", *arguments, "--method", method, "--out", out)
        metrics = json.loads((out / "metrics.json").read_text())
        predicted = pd.read_csv(out / "predictions.csv", index_col="id")["predicted"]
        times = seconds, metrics["times"]["fit"], metrics["times"]["report"]
        sizes = f"{(out / 'report.html').stat().st_size / 1e6:.2f} MB", f"{memory:.2f} GB"
        shares = (predicted[hidden.index] == hidden).mean(), metrics["estimate"]["covered"]
        print_row(
            name,
            method,
            *(f"{t:.1f} s" for t in times),
            *sizes,
            *(f"{100 * s:.1f}" for s in shares),
        )


if __name__ == "__main__":
    print_header(
        "Data", "Method", "Command", "Fit", "Report", "Page", "Memory", "Accuracy", "Covered"
    )
    for name in sys.argv[1:] or ("eth", "flows", "2000", "100000", "1000000"):
        with tempfile.TemporaryDirectory() as folder:
            rows(name, Path(folder))
