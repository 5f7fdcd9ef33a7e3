"""Promised against true precision of the top alerts, over generated ledgers.

Usage: promised_precision.py [FIRST_SEED]. The ledgers vary in prevalence, length, how the labels
were sampled, and whether the alerts are for the fitted period or its last 30 days.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import print_header, print_row
from joblib import Parallel, delayed

from graphshape import Graph, NodeClassifier
from graphshape.datasets import bank_ledger

LEDGERS = 100
SAMPLINGS = ("whole rings", "some members", "whole rings, unreviewed others", "at random")


@dataclass(frozen=True)
class Trial:
    """`truth` is of the rows that alerts are raised among, in `scored`."""

    about: dict
    graph: Graph
    labels: pd.Series
    scored: Graph
    truth: pd.Series
    top: int


def graph_of(ledger):
    return Graph.from_edges(ledger.transfers.drop(columns="memo"), ledger.accounts)


def trial_of(seed):
    random, sampling = np.random.default_rng(seed), SAMPLINGS[seed % len(SAMPLINGS)]
    prevalence, days = np.exp(random.uniform(*np.log([0.002, 0.15]))), random.choice([30, 60, 120])
    size = int(np.clip(80 / prevalence, 2000, 15_000))
    ledger = bank_ledger(size, int(days), prevalence, seed)
    truth, share, reviewed = ledger.truth, random.uniform(0.3, 0.6), random.choice([200, 400, 1000])
    labels = ledger.reported(share, reviewed, sampling.startswith("whole"), seed)
    if sampling == "at random":
        labels = truth.sample(frac=share, random_state=seed)
    elif "unreviewed" in sampling:
        cases = labels[labels == "sar"]
        others = truth.drop(cases.index).sample(reviewed, random_state=seed)
        labels = pd.concat([cases, pd.Series("ok", others.index)])
    graph = scored = graph_of(ledger)
    truth, window = truth.drop(labels.index), "all of it"
    if days > 30 and random.random() < 0.5:
        scored, window = graph.as_of(window="30d"), "its last 30 days"
        is_active = ledger.rings["end"] > ledger.transfers["timestamp"].max() - pd.Timedelta(
            days=30
        )
        truth = truth.where(truth.index.isin(ledger.rings["account"][is_active]), "ok")
    about = {"Labels": sampling, "Ledger scored": window, "Prevalence": prevalence}
    return Trial(about, graph, labels, scored, truth == "sar", int(random.choice([25, 50, 100])))


def run(seed):
    trial = trial_of(seed)
    model = NodeClassifier(random_state=seed, n_jobs=1).fit(trial.graph, trial.labels)
    probabilities = model.calibrate(trial.scored)[trial.scored.ids.get_indexer(trial.truth.index)]
    chances = pd.Series(probabilities[:, 1], trial.truth.index).nlargest(trial.top)
    promised, low, high = chances.mean(), 0, 1
    if (curve := model.precision(probabilities, "sar")) is not None:
        promised, low, high = curve.at([trial.top]).iloc[0, :3]
    true = trial.truth[chances.index].mean()
    figures = {"error": abs(promised - true), "bias": promised - true, "width": high - low}
    return trial.about | figures | {"holds": low <= true <= high}


def main(first):
    runs = pd.DataFrame(Parallel(-1)(map(delayed(run), range(first, first + LEDGERS))))
    runs["Prevalence"] = np.where(runs["Prevalence"] < 0.02, "under 2%", "2% or more")
    print_header("Ledgers", "Count", "Mean error", "Bias", "Interval holds", "Its width")
    parts = [("All", runs)]
    for column in ("Labels", "Ledger scored", "Prevalence"):
        parts += [(f"{column}: {value}", rows) for value, rows in runs.groupby(column)]
    for name, rows in parts:
        error, bias, width = 100 * rows[["error", "bias", "width"]].mean()
        print_row(
            name, len(rows), f"{error:.1f}", f"{bias:+.1f}", rows["holds"].sum(), f"{width:.0f}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
