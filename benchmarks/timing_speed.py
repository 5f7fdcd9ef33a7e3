"""Transfers a second for the features in time, on generated ledgers of two sizes."""

import numpy as np
import pandas as pd
from common import print_header, print_row, timed

from graphshape import Graph
from graphshape.datasets import bank_ledger
from graphshape.features import FAMILIES, FeatureStore
from graphshape.features.registry import FittedFamily

KEYS = ("timing", "motifs", "single links")


def ledger(transfers):
    rows = bank_ledger(transfers // 10, prevalence=0.002).transfers
    return Graph.from_edges(rows[["sender", "receiver", "amount", "timestamp"]])


def hubs(transfers):
    """Both ends are heavy-tailed, so that a few accounts have a tenth of the transfers."""
    random, accounts = np.random.default_rng(0), transfers // 10
    ends = (accounts * random.random((2, transfers)) ** 5).astype(int)
    columns = {"source": ends[0], "target": ends[1], "amount": random.lognormal(5, 1, transfers)}
    return Graph.from_edges(pd.DataFrame(columns | {"time": random.random(transfers)}))


def describe(graph):
    store = FeatureStore(graph)
    return [FittedFamily.fit(store, FAMILIES[key]).transform(store) for key in KEYS]


def main():
    describe(ledger(10_000))
    print_header("Ledger", "Transfers", "Seconds", "Transfers a second")
    for make in (ledger, hubs):
        for size in (500_000, 5_000_000):
            count = len((graph := make(size)).transfers)
            seconds, _ = timed(lambda graph=graph: describe(graph), 3)
            print_row(
                make.__name__, f"{count:,}", f"{seconds:.2f}", f"{round(count / seconds, -4):,.0f}"
            )


if __name__ == "__main__":
    main()
