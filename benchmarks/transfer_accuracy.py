"""TransferClassifier() on the first 70% by time, and its average precision on the rest.

Usage: transfer_accuracy.py [NAME ...]. No label of the last 30% is known. The peers are LightGBM on
a transfer's own columns, and on all of our columns. Precision is of as many alerts as there are
positives.
"""

import sys

import numpy as np
import pandas as pd
from common import DATA, print_header, print_row, spread
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn.metrics import average_precision_score

import graphshape as gs
from graphshape.features import FeatureStore
from graphshape.features.registry import families_for
from graphshape.features.table import FeatureTable

SEEDS = range(3)


def amlworld():
    path = DATA / "amlworld_hi_small_core" / "transfers.csv.gz"
    return gs.read_transfers(path, "Is Laundering", currency="")


def amlgentex():
    table = pd.read_csv(DATA / "amlgentex_3k" / "transfers.csv.gz", low_memory=False)
    table = table.query("nameOrig >= 0 and nameDest >= 0").drop(columns=["ring", "typology"])
    return gs.read_transfers(table, "isSAR")


def bitcoin():
    path = DATA / "bitcoin_trust" / "slade_otc.csv.gz"
    return gs.read_transfers(path, "label", source="i", target="u", time="ts", weight="")


CASES = {case.__name__: case for case in (amlworld, amlgentex, bitcoin)}


def run(name, seed):
    table = CASES[name]()
    truth, times = table.labels.astype(float).astype(int).to_numpy(), table.graph.transfers.time
    is_test, store = times > np.quantile(times, 0.7), FeatureStore(table)
    labels = pd.Series(truth, table.ids)[~is_test]
    model = gs.TransferClassifier(random_state=seed, n_jobs=1).fit(store, labels)
    scores = [model.probabilities_[is_test, 1]]
    columns = FeatureTable.fit(store, families_for("transfers")).transform(store)
    values = columns.values[np.arange(len(table))]
    is_own = [name.kind == "column" or name.name == "amount" for name in columns.names]
    for inputs in values[:, is_own], values:
        settings = {"n_estimators": 300, "learning_rate": 0.03, "colsample_bytree": 0.5}
        peer = LGBMClassifier(n_jobs=1, verbose=-1, random_state=seed, **settings)
        scores.append(peer.fit(inputs[~is_test], labels).predict_proba(inputs[is_test])[:, 1])
    depth = truth[is_test].sum()
    promised = model.precision(model.probabilities_[is_test], 1).at([depth]).iloc[0, :3]
    right = truth[is_test][np.argsort(-scores[0])[:depth]].mean()
    return *(average_precision_score(truth[is_test], each) for each in scores), *promised, right


def main(names):
    precisions = "Precision promised", "Its low", "Its high", "True precision"
    print_header("Data", "Blend", "LightGBM, own columns", "On all our columns", *precisions)
    results = Parallel(-1, return_as="generator")(delayed(run)(n, s) for n in names for s in SEEDS)
    for name in names:
        print_row(name, *map(spread, np.transpose([next(results) for _ in SEEDS])))


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
