"""The speed of labelling transfers: features beside snapml, a batch, and the whole command.

Usage: transfer_speed.py [features batches command]. snapml needs its own interpreter, with snapml
installed; name it in `SNAPML_PYTHON`. It runs in batches of 128, on all cores.
"""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import transfer_accuracy
from common import print_header, print_row, run_command, timed

import graphshape as gs
from graphshape.datasets import bank_ledger
from graphshape.features import FAMILIES, FeatureStore
from graphshape.features.history import fit_scales
from graphshape.features.registry import FittedFamily

SNAPML = """
import os, sys, time, numpy as np, snapml
rows, window = np.load(sys.argv[1]), int(sys.argv[2])
features = snapml.GraphFeaturePreprocessor()
patterns = ("fan", "degree", "scatter-gather", "temp-cycle")
settings = {"num_threads": os.cpu_count(), "time_window": window, "vertex_stats_cols": [3, 4]}
features.set_params(settings | {p: True for p in patterns} | {p + "_tw": window for p in patterns})
start = time.perf_counter()
for first in range(0, len(rows), 128):
    features.transform(rows[first : first + 128])
print(time.perf_counter() - start)
"""


@cache
def generated(size):
    """A ledger of about this many transfers, whose first 70% are labelled."""
    ledger = bank_ledger(round(size / 10.4), prevalence=0.02 if size < 1e6 else 0.002)
    table = ledger.transfers.drop(columns=["memo", "reference"])
    return table.assign(verdict=ledger.transfer_truth[: int(0.7 * len(table))])


def by_snapml(table, folder):
    transfers, window = table.graph.transfers, fit_scales(FeatureStore(table)).windows[-1]
    times, order = transfers.time - transfers.time.min(), np.argsort(transfers.time, kind="stable")
    rows = np.column_stack([transfers.source, transfers.target, times, transfers.amount])[order]
    np.save(folder / "rows.npy", np.column_stack([np.arange(len(rows)), rows]))
    command = [os.environ["SNAPML_PYTHON"], "-c", SNAPML, folder / "rows.npy", str(int(window))]
    return float(subprocess.check_output(command))


def features(folder):
    print_header("Data", "Transfers", "Ours, a second", "snapml's", "Ratio")
    tables = {name: read() for name, read in transfer_accuracy.CASES.items()}
    tables["generated"] = gs.read_transfers(generated(1_000_000), "verdict")
    for name, table in tables.items():
        ours, _ = timed(
            lambda t=table: FittedFamily.fit(s := FeatureStore(t), FAMILIES["history"]).transform(
                s
            ),
            3,
        )
        theirs = by_snapml(table, folder) if "SNAPML_PYTHON" in os.environ else np.nan
        rates = (f"{len(table) / seconds:,.0f}" for seconds in (ours, theirs))
        print_row(name, f"{len(table):,}", *rates, f"{theirs / ours:.1f}x")


def batches(folder):
    print_header("Transfers so far", "Median time for 100 more", "Longest of 50")
    small = generated(100_000)
    model = gs.TransferClassifier(random_state=0).fit(small, "verdict")
    for table in small, generated(10_000_000):
        model.follow(table[:-5000])
        times = [
            timed(lambda t=table, k=k: model.update(t[k:][:100]))[0] for k in range(-5000, 0, 100)
        ]
        print_row(f"{len(table):,}", *(f"{1000 * f(times):.0f} ms" for f in (np.median, np.max)))


def command(folder):
    print_header("Transfers", "classify transfers", "Its memory")
    (table := generated(10_000_000)).to_csv(path := folder / "ledger.csv", index=False)
    options = "--label", "verdict", "--top", 1000, "--out", folder / "run"
    seconds, memory = run_command("classify", "transfers", path, *options)
    print_row(f"{len(table):,}", f"{seconds:.0f} s", f"{memory:.1f} GB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("features", "batches", "command"):
        with tempfile.TemporaryDirectory() as name:
            globals()[part](Path(name))
