"""SA-GCN by 10-fold cross-validation, beside forests on the same folds.

Each model sees only a fold's training part, and picks its epochs inside it.

Usage: graph_accuracy.py [NAME ...] [PARAMETER=VALUE ...], such as amlworld adversarial=True
"""

import ast
import sys
import zipfile

import numpy as np
import pandas as pd
from common import DATA, print_header, print_row, spread
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from graphshape import SAGCN, read_graphs
from graphshape.datasets import read_amlworld
from graphshape.structure import flow_statistics

NAMES = ["eth1", "eth4", "eth5", "amlworld", "PROTEINS", "IMDB-BINARY", "NCI1"]


def load(name):
    if name == "amlworld":
        return read_amlworld(DATA / "amlworld" / "HI-Small_Patterns.txt")
    if not name.startswith("eth"):
        has_labels = not name.startswith(("IMDB", "COLLAB", "REDDIT"))
        return read_graphs(DATA / "tu" / f"{name}.zip", features="label" if has_labels else None)
    path = DATA / "eth_phishing" / f"Ethereum{name[-1]}_TN.zip"
    graphs = read_graphs(path, time="")
    with zipfile.ZipFile(path) as archive, archive.open(f"label{name[-1]}.Label") as file:
        labels = pd.read_csv(file, sep=r"\s+", names=["centre", "id", "kind"], dtype=str)
    return graphs.with_labels(labels.set_index("id")["kind"][graphs.ids])


def summaries(graphs):
    """Size first; then the mean, spread, maximum and sum of flow statistics and node labels."""
    columns = flow_statistics(graphs.union)
    if graphs.union.features is not None:
        columns = columns.join(pd.get_dummies(graphs.union.features, dtype=float))
    by_graph = columns.groupby(np.repeat(np.arange(len(graphs)), graphs.sizes))
    table = by_graph.agg(["mean", "std", "max", "sum"]).fillna(0)
    return np.column_stack([graphs.sizes, np.arcsinh(table)])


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
        graphs = load(name)
        table = summaries(graphs)
        folds = StratifiedKFold(10, shuffle=True, random_state=0).split(table, graphs.labels)
        scores = Parallel(-1)(
            delayed(score_fold)(graphs, table, *fold, seed, settings)
            for seed, fold in enumerate(folds)
        )
        print_row(name, *map(spread, np.transpose(scores)))


if __name__ == "__main__":
    main(sys.argv[1:])
