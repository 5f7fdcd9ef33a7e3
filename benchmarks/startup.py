"""What a command costs beyond importing its libraries, and what the first run costs."""

import os
import tempfile
from pathlib import Path

import numpy as np
from command_cost import accounts
from common import print_header, print_row, run_command, run_python

REPEATS = 5
TO_PRINT = "typer, rich.console"
TO_PREDICT = f"{TO_PRINT}, pandas, pyarrow.csv, scipy.sparse, numba, sklearn.base, torch"


def beside_imports(title, libraries, most, *command):
    runs = [
        (run_python("-c", f"import {libraries}"), run_command(*command)) for _ in range(REPEATS)
    ]
    theirs, ours = np.median(runs, axis=0)[:, 0]
    print_row(title, f"{theirs:.2f} s", f"{ours:.2f} s", f"{ours - theirs:+.2f} s", f"{most} s")


def main(folder):
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    edges, nodes, run = folder / "edges.csv", folder / "nodes.csv", folder / "run"
    commands = {
        "`classify nodes`": ["classify", *accounts(edges, nodes, 2000)[0], "--out", run],
        "`demo`, after that": ["demo", "--out", folder / "demo"],
    }
    print_header("Command", "First run", "Second run")
    for title, command in commands.items():
        print_row(title, *(f"{run_command(*command)[0]:.0f} s" for _ in range(2)))
    print_header("Command", "Its libraries' imports", "Ours", "More", "Target")
    beside_imports("`--help`", TO_PRINT, 0.3, "--help")
    predict = "predict", run, edges, "--nodes", nodes, "--out", folder / "scores.csv"
    beside_imports("`predict`, 2,000 accounts", TO_PREDICT, 1, *predict)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
