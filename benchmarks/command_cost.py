"""Time and memory of `classify`, from files to files, and the report's part in it. One run each.

Usage: command_cost.py [eth dblp flows accounts:N hubs:N cases:N ...], where N is a size.
"""

import gzip
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import data
import numpy as np
import pandas as pd
from common import DATA, print_header, print_row, run_command

from graphshape.datasets import cash_flows, payment_network


def eth(edges, labels):
    problem = data.eth_accounts()
    problem.data.edges.to_csv(edges, index=False)
    hidden = problem.labels[problem.splits[0].test]
    problem.labels.drop(hidden.index).to_csv(labels)
    return ["nodes", edges, "--nodes", labels, "--label", "label"], hidden, ("auto", "tri-gnn")


def dblp(edges, labels):
    """Labelled are the authors in exactly one of the ten largest communities."""
    pairs = pd.read_csv(
        DATA / "large" / "com-dblp.ungraph.txt.gz", sep="\t", comment="#", header=None
    )
    pairs.to_csv(edges, header=["source", "target"], index=False)
    with gzip.open(DATA / "large" / "com-dblp.top5000.cmty.txt.gz", "rt") as file:
        members = pd.Series(sorted(map(str.split, file), key=len)[-10:]).explode()
    members = members.drop_duplicates(keep=False)
    pd.DataFrame({"id": members, "community": members.index}).to_csv(labels, index=False)
    arguments = ["nodes", edges, "--nodes", labels, "--label", "community", "--undirected"]
    return arguments, None, ("auto",)


def flows(edges, labels):
    """1,944 generated cash flows, half labelled."""
    return *_graphs(edges, labels, cash_flows(), 2), ("auto", "sa-gcn")


def cases(edges, labels, size):
    """Generated cash flows of 20 to 60 accounts, a tenth labelled."""
    return *_graphs(edges, labels, cash_flows(size, 0, 20, 60), 10), ("auto",)


def _graphs(edges, labels, generated, every):
    generated.transfers.to_csv(edges, index=False)
    (known := generated.kinds[::every]).to_csv(labels)
    arguments = ["graphs", edges, "--labels", labels, "--label", "kind"]
    return arguments, generated.kinds.drop(known.index)


def accounts(edges, labels, size):
    return _nodes(edges, labels, payment_network(size))


def hubs(edges, labels, size):
    """Filled up to ten transfers per account, with purchases at merchants of Zipf's popularity."""
    network, random = payment_network(size), np.random.default_rng(0)
    roles, count = network.roles, 10 * size - len(network.payments)
    merchants = random.permutation(roles.index[roles == "merchant"])
    appeal = 1 / np.arange(1, len(merchants) + 1)
    purchases = {
        "sender": random.choice(roles.index[roles.isin(["customer", "mule"])], count),
        "receiver": random.choice(merchants, count, p=appeal / appeal.sum()),
        "amount": random.lognormal(np.log(40), 0.9, count).round(2),
    }
    payments = pd.concat([network.payments, pd.DataFrame(purchases)])
    return _nodes(edges, labels, replace(network, payments=payments))


def _nodes(edges, labels, network):
    """1% labelled, and at least 200."""
    network.payments.to_csv(edges, index=False)
    known = network.roles.sample(max(200, len(network.roles) // 100), random_state=0)
    network.accounts.assign(role=known).to_csv(labels)
    arguments = ["nodes", edges, "--nodes", labels, "--label", "role", "--class", "mule"]
    return arguments, network.roles.drop(known.index), ("auto",)


WRITERS = {write.__name__: write for write in (eth, dblp, flows, cases, accounts, hubs)}
USUAL = "accounts:2000 eth dblp hubs:100000 hubs:1000000 flows cases:10000 cases:100000"


def rows(name, folder):
    files, out = (folder / "edges.csv", folder / "labels.csv"), folder / "run"
    kind, *size = name.split(":")
    arguments, hidden, methods = WRITERS[kind](*files, *map(int, size))
    for method in methods:
        seconds, memory = run_command("classify", *arguments, "--method", method, "--out", out)
        metrics = json.loads((out / "metrics.json").read_text())
        predicted = pd.read_csv(out / "predictions.csv", index_col="id")["predicted"]
        times = seconds, metrics["times"]["fit"], metrics["times"]["report"]
        sizes = f"{(out / 'report.html').stat().st_size / 1e6:.2f} MB", f"{memory:.2f} GB"
        right = "" if hidden is None else f"{100 * (predicted[hidden.index] == hidden).mean():.1f}"
        print_row(name, method, *(f"{t:.1f} s" for t in times), *sizes, right)


if __name__ == "__main__":
    print_header("Data", "Method", "Command", "Fit", "Report", "Page", "Memory", "Accuracy")
    for name in sys.argv[1:] or USUAL.split():
        with tempfile.TemporaryDirectory() as folder:
            rows(name, Path(folder))
