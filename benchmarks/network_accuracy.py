"""TRIGNN and the blend at each effort, beside tuned baselines; and SA-GCN's options.

Usage: network_accuracy.py [many citations ledgers shape graphs options] [NAME ...]. Names limit a
table to those data sets.
"""

import sys
from functools import partial

import bank_accuracy
import data
import numpy as np
import pandas as pd
from common import DATA, print_header, print_row, spread
from scoring import bench_of, scores, store_of
from sklearn.base import clone
from tuned_peers import lightgbm_without_shape, residual_gcn, residual_sage

from graphshape import SAGCN, TRIGNN, Graph, GraphClassifier, GraphSet, NodeClassifier, read_graph
from graphshape.datasets import payment_network
from graphshape.evaluate import make_splits
from graphshape.evaluate.contenders import Model
from graphshape.features.registry import families_for

PEERS = {"GCN": residual_gcn, "GraphSAGE": residual_sage, "LightGBM": lightgbm_without_shape}
METRICS = {"minesweeper": "roc_auc", "amlgentex": "average_precision"}
# Such a fit takes about ten minutes on one core.
FEWER_RUNS = {("minesweeper", "at best"): 1, ("minesweeper", "The blend at best"): 1}
FEWER_RUNS |= {("photo", "The blend at best"): 0}
NO_GATES = {"add": None, "drop": None, "alpha": 0}


def with_share(graph, labels, share):
    splits = make_splits(labels, test_share=1 - share, repeats=data.RUNS)
    return data.Problem(graph, labels, splits)


def pooled_scores(problem, model, runs, metric):
    """As `scores`, but the model gets the validation labels too, and cross-validates on all."""
    bench, store, results = bench_of(problem, runs), store_of(problem.data), []
    for training, test in zip(bench.trainings, bench.tests, strict=True):
        labels = pd.concat([training.train, training.validation])
        fitted = clone(model.estimator).set_params(random_state=training.seed, n_jobs=1)
        fitted.set_params(prevalence="labels").fit(
            store, labels.set_axis(store.task.ids[labels.index])
        )
        probabilities = training.all_classes(fitted.probabilities_, fitted.classes_)
        results.append(bench.score(test, probabilities[test.index])[metric])
    return results


def demo():
    network = payment_network()
    return with_share(Graph.from_edges(network.payments, network.accounts), network.roles, 0.25)


def amlgentex():
    case = bank_accuracy.amlgentex(0)
    return with_share(case.graph, pd.concat([case.labels, case.truth]), 0.5)


def eth_crime():
    graph = read_graph(DATA / "eth_crime_ledger" / "transfers.csv.gz")
    labels = pd.read_csv(DATA / "eth_crime_ledger" / "labels.csv.gz", index_col="address")["label"]
    return with_share(graph, labels[labels.index.isin(graph.ids)], 0.7)


def timed_patterns():
    path, problem = DATA / "amlworld" / "HI-Small_Patterns.txt", data.graphs("amlworld")
    cells = pd.Series(path.read_text().splitlines()).str.split(",", expand=True)
    edges = {
        "graph": cells[0].str.startswith("BEGIN").cumsum(),
        "from": cells[1] + ":" + cells[2],
        "to": cells[3] + ":" + cells[4],
        "amount": cells[7].astype(float),
        "time": pd.to_datetime(cells[0].where(cells[7].notna())),
    }
    return problem.on(GraphSet.from_edges(pd.DataFrame(edges).dropna(), "graph", problem.labels))


def table(loaders, methods, runs, score=scores):
    print_header("Data", "Runs", *methods)
    named = [name for name in loaders if name in sys.argv]
    for name in named or loaders:
        problem, metric = loaders[name](), METRICS.get(name, "accuracy")
        cells = []
        for title, method in methods.items():
            count = FEWER_RUNS.get((name, title), runs)
            results = score(problem, method, count, metric) if count else []
            cells.append(
                spread(results) if count > 1 else f"{100 * results[0]:.1f}" if count else ""
            )
        print_row(name, runs, *cells)


def many():
    loaders = {name: partial(data.amazon, name) for name in ("computers", "photo")}
    methods = {"TRIGNN": Model(TRIGNN()), "at best": Model(TRIGNN(effort="best"))}
    methods |= {"The blend at best": Model(NodeClassifier(effort="best"))}
    table(loaders | {"minesweeper": partial(data.heterophilous, "minesweeper")}, methods | PEERS, 2)


def citations():
    loaders = {name: partial(data.citations, name) for name in data.CITATIONS}
    methods = {
        effort: Model(NodeClassifier(effort=effort)) for effort in ("quick", "normal", "best")
    }
    table(loaders, methods, 3)


def ledgers():
    methods = {"TRIGNN": Model(TRIGNN()), "Our trees": Model(NodeClassifier(learners=["trees"]))}
    table({load.__name__: load for load in (demo, amlgentex, eth_crime)}, methods, 3, pooled_scores)


def shape():
    """The blend with a TRI-GNN that has gates, against one without them or persistence columns."""
    problems = {name: data.airports(name) for name in ("usa", "brazil")}
    problems |= {"case118": data.grid("case118"), "demo": demo()}
    plain = [family for family in families_for("nodes") if "persistence" not in family.key]
    learners = ["trees", "forest", "trees with nearby labels"]
    whole = NodeClassifier(learners=[*learners, TRIGNN()])
    without = NodeClassifier(learners=[*learners, TRIGNN(hops=0, **NO_GATES)], features=plain)
    print_header("Data", "Runs", "With", "Without", "Gain, and its standard error")
    for name, problem in problems.items():
        runs = 3 if name == "demo" else 10
        both = [
            pooled_scores(problem, Model(model), runs, "accuracy") for model in (whole, without)
        ]
        gains = 100 * np.subtract(*both)
        gain = f"{gains.mean():+.1f} ± {gains.std(ddof=1) / runs**0.5:.1f}"
        print_row(name, runs, *map(spread, both), gain)


def graphs():
    loaders = {name: partial(data.graphs, name) for name in ("PTC_MR", "IMDB-BINARY")}
    table(loaders, {"The blend at best": Model(GraphClassifier(effort="best"))}, 10, pooled_scores)


def options():
    changes = {"Fixed": {}, "TRI pooling": {"pooling": "tri"}, "Learned": {"alignment": "learned"}}
    methods = {name: Model(SAGCN(**change)) for name, change in changes.items()}
    names = "amlworld", "eth5-shares", "PTC_MR", "PROTEINS", "IMDB-BINARY"
    table({name: partial(data.graphs, name) for name in names}, methods, 5)
    methods = {"With times": Model(SAGCN()), "Without": Model(SAGCN(times=False))}
    table({"amlworld": timed_patterns}, methods, 10)


if __name__ == "__main__":
    tables = many, citations, ledgers, shape, graphs, options
    for each in [each for each in tables if each.__name__ in sys.argv] or tables:
        each()
