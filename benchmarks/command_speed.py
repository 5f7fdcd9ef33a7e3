"""Whole commands beside scripts, each in a new process."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from command_cost import eth as write_eth
from common import Ratio, run_command, run_python

REPEATS = 3


def eth():
    with tempfile.TemporaryDirectory() as name:
        edges, labels, out = (Path(name) / file for file in ("edges.csv", "labels.csv", "run"))
        arguments, hidden, _ = write_eth(edges, labels)
        script, theirs = Path(__file__).with_name("eth_peer.py"), Path(name) / "peer.csv"
        times = [
            (
                run_python(script, edges, labels, theirs),
                run_command("classify", *arguments, "--out", out),
            )
            for _ in range(REPEATS)
        ]
        guesses = (
            pd.read_csv(f, index_col="id")["predicted"] for f in (theirs, out / "predictions.csv")
        )
        scores = ", ".join(f"{100 * (own[hidden.index] == hidden).mean():.1f}" for own in guesses)
    peer = "pandas, NetworkX and LightGBM"
    yield Ratio(
        "`classify nodes` on eth_accounts", peer, *np.median(times, axis=0)[:, 0], 2, scores
    )
