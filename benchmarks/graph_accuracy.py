"""SA-GCN by 10-fold cross-validation, beside forests on the same folds.

Each model sees only a fold's training part, and picks its epochs inside it.

Usage: graph_accuracy.py [NAME ...] [PARAMETER=VALUE ...], such as amlworld adversarial=True
"""

import ast
import sys

import numpy as np
from common import print_header, print_row, spread
from data import graph_set
from graph_peers import statistics
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from graphshape import SAGCN

NAMES = ["eth1", "eth4", "eth5", "amlworld", "PROTEINS", "IMDB-BINARY", "NCI1"]


def score_fold(graphs, table, train, test, seed, settings):
    y = graphs.labels.to_numpy()
    ours = SAGCN(**settings, random_state=seed, n_jobs=1).fit(graphs[train], y[train])
    scores = [ours.score(graphs[test], y[test])]
    for columns in (table, table[:, :1]):
        forest = RandomForestClassifier(300, random_state=seed).fit(columns[train], y[train])
        scores.append(forest.score(columns[test], y[test]))
    return scores


def main(arguments):
    pairs = [argument.split("=") for argument in arguments if "=" in argument]
    settings = {name: ast.literal_eval(value) for name, value in pairs}
    print_header("Data", SAGCN(**settings), "Forest on statistics", "Size alone")
    for name in [argument for argument in arguments if "=" not in argument] or NAMES:
        graphs = graph_set(name)
        table = statistics(graphs)
        folds = StratifiedKFold(10, shuffle=True, random_state=0).split(table, graphs.labels)
        scores = Parallel(-1)(
            delayed(score_fold)(graphs, table, *fold, seed, settings)
            for seed, fold in enumerate(folds)
        )
        print_row(name, *map(spread, np.transpose(scores)))


if __name__ == "__main__":
    main(sys.argv[1:])
