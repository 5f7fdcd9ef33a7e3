"""NodeClassifier() from labels of one class, beside bagged LightGBM on the usual columns.

Usage: positives_only.py [NAME ...]. `many` has its 30 reported rings; the others a random third of
their positives. Scores are of the other accounts. In the peer,
each of 20 bags draws its negatives from the unlabelled, and scores the others.
"""

import sys

import bank_accuracy
import numpy as np
import pandas as pd
import scan_accuracy
from common import print_header, print_row, spread
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn.metrics import average_precision_score

from graphshape import NodeClassifier
from graphshape.features import FeatureStore
from graphshape.features.registry import families_for
from graphshape.features.table import FeatureTable

SEEDS, BAGS = range(3), 20


def bagged(store, positives, others, seed):
    table = FeatureTable.fit(store, families_for("nodes")).transform(store).values
    random, sums = np.random.default_rng(seed), np.zeros((2, len(table)))
    for _ in range(BAGS):
        drawn = random.choice(others, 2 * len(positives), replace=False)
        rows, rest = np.append(positives, drawn), np.setdiff1d(others, drawn)
        settings = {"num_leaves": 8, "colsample_bytree": 0.2, "max_bin": 63, "verbose": -1}
        model = LGBMClassifier(n_jobs=1, **settings).fit(table[rows], np.isin(rows, positives))
        sums[:, rest] += model.predict_proba(table[rest])[:, 1], np.ones(len(rest))
    return (sums[0] / np.maximum(sums[1], 1))[others]


def run(name, seed):
    (known,) = scan_accuracy.CASES[name]()
    ids, store = known.graph.ids, FeatureStore(known.graph)
    truth = known.truth.reindex(ids)
    reported = truth[truth].sample(frac=1 / 3, random_state=seed).index
    if name == "many":
        reported = bank_accuracy.as_given(name).labels.loc[lambda labels: labels].index
    positives, others = ids.get_indexer(reported), np.flatnonzero(~ids.isin(reported))
    model = NodeClassifier(random_state=seed, n_jobs=1).fit(store, pd.Series("sar", reported))
    probabilities, hidden = model.probabilities_[others], truth.to_numpy()[others]
    scores = probabilities[:, 0], bagged(store, positives, others, seed)
    promised = model.recall(probabilities, [len(positives)]).iloc[0]
    found = hidden[np.argsort(-scores[0])[: len(positives)]].sum() / hidden.sum()
    return *(average_precision_score(hidden, each) for each in scores), *promised, found


def main(names):
    recalls = "Recall promised", "Its low", "Its high", "True recall"
    print_header("Case", "Blend, AP", "Bagged LightGBM, AP", *recalls)
    jobs = (delayed(run)(name, seed) for name in names for seed in SEEDS)
    results = Parallel(-1, return_as="generator")(jobs)
    for name in names:
        print_row(name, *map(spread, np.transpose([next(results) for _ in SEEDS])))


if __name__ == "__main__":
    main(sys.argv[1:] or ["many", "amlgentex", "amlsim"])
