"""Time and memory of `scan` beside `classify nodes`, from files to files. One run each.

Usage: scan_speed.py [TRANSFERS ...]. The ledgers are those of `bank_ledger`.
"""

import sys
import tempfile
from pathlib import Path

from common import print_header, print_row, run_command

from graphshape.datasets import bank_ledger

TRANSFERS_PER_ACCOUNT = 10.4


def write(folder, size):
    ledger = bank_ledger(round(size / TRANSFERS_PER_ACCOUNT), prevalence=0.002)
    ledger.transfers.drop(columns=["memo", "reference"]).to_csv(folder / "ledger.csv", index=False)
    ledger.reported(reviewed=2000).to_csv(folder / "labels.csv")
    return len(ledger.transfers)


if __name__ == "__main__":
    print_header("Transfers", "scan", "Its memory", "classify nodes", "Its memory")
    for size in map(int, sys.argv[1:] or (100_000, 1_000_000, 10_000_000)):
        with tempfile.TemporaryDirectory() as name:
            count, folder = write(Path(name), size), Path(name)
            labels = "--nodes", folder / "labels.csv", "--label", "status"
            runs = (
                run_command(*command, folder / "ledger.csv", "--out", folder / command[0])
                for command in (["scan"], ["classify", "nodes", *labels])
            )
            print_row(f"{count:,}", *(c for s, m in runs for c in (f"{s:.0f} s", f"{m:.1f} GB")))
