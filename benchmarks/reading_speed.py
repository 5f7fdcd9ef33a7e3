"""Ten million transfers with text ids, from CSV to a graph, beside pandas with SciPy.

Each way runs in a process of its own. Times leave out the imports.
"""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import Ratio, run_python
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
open(path + ".time", "w").write(str(time.perf_counter() - start))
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
    memory = run_python("-c", TIMED.format(code), path)[1]
    return float(Path(f"{path}.time").read_text()), memory


def reading():
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "transfers.csv"))
        runs = [[measure(code, path) for code in WAYS.values()] for _ in range(REPEATS)]
    (own, own_memory), *others = np.median(runs, axis=0)
    for name, (seconds, memory) in zip(list(WAYS)[1:], others, strict=True):
        remark = f"{memory:.2f}, {own_memory:.2f} GB"
        yield Ratio("Ten million transfers, CSV to graph", name, seconds, own, 2, remark)
