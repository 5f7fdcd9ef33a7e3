"""Ten million transfers with text ids, from CSV to a graph, beside pandas with SciPy.

Each way runs in a process of its own. Times leave out the imports.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import LAUNCHER, print_header, print_row
from pyarrow import csv

TRANSFERS, ACCOUNTS, REPEATS = 10_000_000, 1_000_000, 3
PANDAS = """
table = pd.read_csv(path, {})
codes, ids = pd.factorize(pd.concat([table["sender"], table["receiver"]]))
ends = codes[: len(table)], codes[len(table) :]
matrix = sparse.csr_array((table["amount"], ends), shape=(len(ids), len(ids)))
"""
WAYS = {
    "graphshape": "graph = read_graph(path)",
    "pandas": PANDAS.format(""),
    "pandas, pyarrow engine": PANDAS.format("engine='pyarrow'"),
}
TIMED = """
import sys, time
import pandas as pd
from scipy import sparse
from graphshape import read_graph
path, start = sys.argv[1], time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def write(path):
    """Receivers are hub-heavy."""
    random = np.random.default_rng(0)
    names = pa.array([f"AC{number:010d}" for number in random.choice(10**10, ACCOUNTS, False)])
    receivers = (ACCOUNTS * random.random(TRANSFERS) ** 3).astype(int)
    columns = {
        "sender": names.take(random.integers(ACCOUNTS, size=TRANSFERS)),
        "receiver": names.take(receivers),
        "amount": random.lognormal(4, 1.5, TRANSFERS).round(2),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def measure(code, path):
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-c", TIMED.format(code), path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stderr), int(done.stdout) * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "transfers.csv"))
        runs = [[measure(code, path) for code in WAYS.values()] for _ in range(REPEATS)]
    medians = np.median(runs, axis=0)
    print_header("Way", "Time", "Peak memory", "Its time over ours")
    for name, (seconds, memory) in zip(WAYS, medians, strict=True):
        print_row(
            name, f"{seconds:.2f} s", f"{memory / 1e9:.2f} GB", f"{seconds / medians[0, 0]:.1f}x"
        )
