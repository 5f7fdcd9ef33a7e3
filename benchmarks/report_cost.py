"""The report's time and size beside the fit's, through the command, on generated networks.

Usage: report_cost.py [ACCOUNTS ...]
"""

import json
import sys
import tempfile
from pathlib import Path

from common import print_header, print_row, run_command

from graphshape.datasets import payment_network


def row(size, folder):
    network, edges, nodes = payment_network(size), folder / "edges.csv", folder / "nodes.csv"
    network.payments.to_csv(edges, index=False)
    known = network.roles.sample(max(200, size // 100), random_state=0)
    network.accounts.assign(role=known).to_csv(nodes)
    options = "--nodes", nodes, "--label", "role", "--class", "mule", "--out", folder / "run"
    seconds, memory = run_command("classify", "nodes", edges, *options)
    times = json.loads((folder / "run" / "metrics.json").read_text())["times"]
    megabytes = (folder / "run" / "report.html").stat().st_size / 1e6
    durations = (f"{value:.1f} s" for value in (seconds, times["fit"], times["report"]))
    print_row(f"{size:,}", *durations, f"{megabytes:.2f} MB", f"{memory:.1f} GB")


if __name__ == "__main__":
    print_header("Accounts", "Command", "Fit", "Report", "Page", "Peak memory")
    for size in map(int, sys.argv[1:] or (2000, 100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as name:
            row(size, Path(name))
