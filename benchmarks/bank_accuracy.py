"""NodeClassifier() on ledgers with labels as a bank has them, beside LightGBM.

Usage: bank_accuracy.py [NAME ...]. LightGBM reads either the flow statistics, or all of our
columns. "Persistence adds" is the loss without the two persistence families; the cycle counts stay.
It is left out for elliptic, which takes longest.
"""

import sys
from dataclasses import dataclass

import data
import numpy as np
import pandas as pd
from common import DATA, print_header, print_row, spread
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

from graphshape import Graph, NodeClassifier
from graphshape.features import FeatureStore
from graphshape.features.registry import families_for

RUNS, TOP = {"many": 5, "many-half": 5, "amlgentex": 5}, 100  # the others have three runs
PERSISTENCE = ("persistence", "flow persistence")


@dataclass(frozen=True)
class Case:
    """Labels are True for the class that is sought. `truth` is of the rows of `later`, if given."""

    graph: Graph
    labels: pd.Series
    truth: pd.Series
    later: Graph | None = None
    validation: pd.Series | None = None


def planted(name):
    accounts = pd.read_csv(DATA / "planted_rings" / f"{name}_accounts.csv.gz", index_col="id")
    path = DATA / "planted_rings" / f"{name}_transfers.csv.gz"
    return accounts, pd.read_csv(path, parse_dates=["timestamp"])


def graph_of(accounts, transfers):
    return Graph.from_edges(transfers.drop(columns="ring"), accounts[[]])


def as_given(name):
    accounts, transfers = planted(name)
    labels = accounts["label"].dropna() == "sar"
    return Case(graph_of(accounts, transfers), labels, accounts["ring"].drop(labels.index) >= 0)


def half_of_each_ring(seed):
    """A random half of the ring members, and as many random others as "ok"."""
    accounts, transfers = planted("many")
    truth = accounts["ring"] >= 0
    members = truth[truth].sample(frac=0.5, random_state=seed)
    labels = pd.concat([members, truth[~truth].sample(len(members), random_state=seed)])
    return Case(graph_of(accounts, transfers), labels, truth.drop(labels.index))


def later_days(seed):
    """In each half of the ledger, an account is positive if it has a ring's transfer there."""
    accounts, transfers = planted("many")
    is_early = transfers["timestamp"] < transfers["timestamp"].min() + pd.Timedelta(days=60)
    halves = transfers[is_early], transfers[~is_early]
    in_rings = (half.loc[half["ring"] >= 0, ["sender", "receiver"]].stack() for half in halves)
    labels, truth = (accounts.index.to_series().isin(ends) for ends in in_rings)
    return Case(graph_of(accounts, halves[0]), labels, truth, graph_of(accounts, halves[1]))


def amlgentex(seed):
    folder = DATA / "amlgentex_3k"
    accounts = pd.read_csv(folder / "accounts.csv.gz", index_col="ACCOUNT_ID")
    transfers = pd.read_csv(folder / "transfers.csv.gz", low_memory=False).query(
        "nameOrig >= 0 and nameDest >= 0"
    )
    truth = accounts.pop("IS_SAR")
    graph = Graph.from_edges(transfers[["nameOrig", "nameDest", "amount", "step"]], accounts)
    return Case(graph, *train_test_split(truth, test_size=0.5, stratify=truth, random_state=seed))


def amlsim(seed):
    problem = data.amlsim()
    split, labels = problem.splits[seed], problem.labels == 1
    return Case(
        problem.data, labels[split.train], labels[split.test], None, labels[split.validation]
    )


def elliptic(seed):
    """Steps 1 to 34 are labelled, and the rest are tested. The 165 features are not used."""
    nodes = pd.read_csv(DATA / "elliptic" / "nodes.csv.gz", index_col="txId", dtype={"class": str})
    edges = pd.read_csv(DATA / "elliptic" / "edges.csv.gz")
    labels = nodes.loc[nodes["class"] != "unknown", "class"] == "1"
    is_early = nodes.loc[labels.index, "time_step"] <= 34
    graph = Graph.from_edges(edges, nodes[[]], source="txId1", target="txId2")
    return Case(graph, labels[is_early], labels[~is_early])


CASES = {
    "many": lambda seed: as_given("many"),
    "many-half": half_of_each_ring,
    "many-later": later_days,
    "amlgentex": amlgentex,
    "amlsim": amlsim,
    "elliptic": elliptic,
}


def scores(case, stores, pooled=False, **settings):
    """The number right among the top, and average precision."""
    labels = (
        [pd.concat([case.labels, case.validation])] if pooled else [case.labels, case.validation]
    )
    model = NodeClassifier(n_jobs=1, **settings).fit(stores[0], *labels)
    chances = pd.Series(model.predict_proba(stores[1])[:, 1], stores[1].task.ids)[case.truth.index]
    top = case.truth[chances.nlargest(TOP).index].mean()
    return top, average_precision_score(case.truth, chances)


def run(name, seed):
    case = CASES[name](seed)
    stores = [store := FeatureStore(case.graph), FeatureStore(case.later) if case.later else store]
    peer = LGBMClassifier(
        n_estimators=200,
        learning_rate=0.05,
        num_leaves=15,
        colsample_bytree=0.2,
        max_bin=63,
        n_jobs=1,
        verbose=-1,
    )
    others = [family for family in families_for("nodes") if family.key not in PERSISTENCE]
    flows = ["attributes", "flows"]
    return [
        scores(case, stores, random_state=seed),
        scores(case, stores, True, learners=[peer], features=flows, folds=2, random_state=seed),
        scores(case, stores, True, learners=[peer], folds=2, random_state=seed),
        (np.nan,) * 2
        if name == "elliptic"
        else scores(case, stores, features=others, random_state=seed),
    ]


def main(names):
    peers = "LightGBM on flows", "LightGBM on all our columns"
    print_header("Case", "Measure", "Blend", *peers, "Persistence adds")
    seeds = {name: range(RUNS.get(name, 3)) for name in names}
    jobs = (delayed(run)(name, seed) for name in names for seed in seeds[name])
    results = Parallel(-1, return_as="generator")(jobs)
    for name in names:
        runs = np.array([next(results) for _ in seeds[name]]).T
        for measure, (ours, *others, without) in zip((f"top {TOP}", "AP"), runs, strict=True):
            print_row(name, measure, *map(spread, (ours, *others, ours - without)))


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
