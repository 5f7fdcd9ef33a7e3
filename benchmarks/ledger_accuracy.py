"""`graphshape classify nodes` on a real ledger, read as it is, beside LightGBM.

Each run gives the command 70% of the labels, and scores its predictions.csv on the other 30%.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import DATA, print_header, print_row, spread
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

from graphshape import read_graph
from graphshape.features import NodeFeatures

FOLDER, RUNS = DATA / "eth_crime_ledger", 5
LEDGER = FOLDER / "transfers.csv.gz"


def by_command(train, seed):
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(known := Path(folder, "known.csv"))
        options = [
            "--nodes",
            known,
            "--label",
            "label",
            "--seed",
            str(seed),
            "--out",
            f"{folder}/run",
        ]
        command = [sys.executable, "-m", "graphshape", "classify", "nodes", LEDGER, *options]
        subprocess.run(command, check=True, capture_output=True)
        return pd.read_csv(f"{folder}/run/predictions.csv", index_col="id")["predicted"]


def main():
    labels = pd.read_csv(FOLDER / "labels.csv.gz", index_col="address")["label"]
    columns = NodeFeatures(shape=False).fit_transform(read_graph(LEDGER)).reindex(labels.index)
    runs = []
    for seed in range(RUNS):
        train, test = train_test_split(labels, test_size=0.3, stratify=labels, random_state=seed)
        # A test account has an empty label, so that one without any transfer is predicted too.
        ours = by_command(train.reindex(labels.index), seed)[test.index]
        peer = LGBMClassifier(random_state=seed, verbose=-1).fit(columns.loc[train.index], train)
        runs.append([(ours == test).mean(), peer.score(columns.loc[test.index], test)])
    print_header("Data", "Runs", "classify nodes", "LightGBM")
    print_row("eth_crime_ledger", RUNS, *map(spread, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
