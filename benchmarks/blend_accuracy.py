"""NodeClassifier() and GraphClassifier() on every labelled set, beside simpler methods.

Usage: blend_accuracy.py [NAME ...]. Results are kept in `build/blend`; delete that folder after
changing a model.
"""

import sys
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import data
import joblib
import numpy as np
import pandas as pd
from common import print_header, print_row, spread
from graph_peers import boosted_statistics, wl_kernel
from node_peers import random_forest
from scipy.special import softmax
from scoring import ROOT, bench_of, store_of

from graphshape import GraphClassifier, NodeClassifier
from graphshape.ensemble.weights import Weights
from graphshape.evaluate.baselines import gcn, label_spreading
from graphshape.runtime.torch_state import all_bounded

RUNS_WITHOUT_SHAPE = 3
remembered = joblib.Memory(ROOT / "build" / "blend", verbose=0).cache


@dataclass(frozen=True)
class Case:
    """With `pooled`, models that need no validation part get its labels to learn from."""

    load: partial
    metric: str = "accuracy"
    pooled: bool = False
    runs: int = 10


def _graphs(name, runs=10):
    return Case(partial(data.graphs, name), pooled=True, runs=runs)


TARGETED = {
    **{name: Case(partial(data.citations, name)) for name in data.CITATIONS},
    **{
        f"{name}-{attack}": Case(partial(data.attacked_citations, name, attack))
        for attack in ("metattack", "random")
        for name in ("cora", "citeseer")
    },
    "usa": Case(partial(data.airports, "usa"), pooled=True),
    "tolokers": Case(partial(data.heterophilous, "tolokers"), "roc_auc"),
    "eth_accounts": Case(data.eth_accounts, pooled=True),
    "amlsim": Case(data.amlsim, "average_precision"),
    **{name: _graphs(name) for name in ("NCI1", "PROTEINS", "IMDB-BINARY", "COLLAB", "amlworld")},
    **{f"eth{n}{kind}": _graphs(f"eth{n}{kind}") for kind in ("", "-shares") for n in (1, 4, 5)},
}
OTHERS = {
    "cora-no-features": Case(lambda: data.without_features(data.citations("cora"))),
    "brazil": Case(partial(data.airports, "brazil"), pooled=True),
    **{name: Case(partial(data.grid, name)) for name in data.GRIDS},
    **{name: Case(partial(data.heterophilous, name)) for name in ("texas", "cornell", "wisconsin")},
    "actor": Case(partial(data.heterophilous, "actor"), runs=5),
    "minesweeper": Case(partial(data.heterophilous, "minesweeper"), "roc_auc", runs=5),
    **{load.__name__: Case(load, runs=5) for load in (data.amazon_photo, data.twitch, data.github)},
    **{name: _graphs(name) for name in ("MUTAG", "PTC_MR", "ENZYMES", "IMDB-MULTI")},
    **{name: _graphs(name, 5) for name in ("NCI109", "REDDIT-BINARY")},
}
CASES = TARGETED | OTHERS


@lru_cache(1)
def problem_of(name):
    problem = CASES[name].load()
    return problem, bench_of(problem)


def split_of(name, seed):
    """The data, the labels that a model may know, and a function that scores its probabilities."""
    problem, bench = problem_of(name)
    test, metric = bench.tests[seed], CASES[name].metric
    return (
        store_of(problem.data),
        bench.trainings[seed],
        lambda p: bench.score(test, p[test.index])[metric],
    )


def pooled(name, training):
    if not CASES[name].pooled:
        return training
    train = pd.concat([training.train, training.validation])
    return replace(training, train=train, validation=training.validation[:0])


@remembered
def blend(name, seed, shape=True):
    """The score, and how much lower it is when the weights are chosen without each member."""
    store, training, score = split_of(name, seed)
    training = pooled(name, training)
    kind = NodeClassifier if store.task.rows_are_nodes else GraphClassifier
    labels = (
        part.set_axis(store.task.ids[part.index]) for part in (training.train, training.validation)
    )
    model = kind(shape=shape, random_state=seed, n_jobs=1).fit(store, *labels)
    whole, judged = score(training.all_classes(model.probabilities_, model.classes_)), model.judged_
    gains = dict.fromkeys(model.members_.index, 0.0)
    names, opinions = np.array(list(model.opinions_)), np.array(list(model.opinions_.values()))
    evidence = judged.opinions[[judged.names.index(member) for member in names]]
    for member in names if len(names) > 1 else ():
        scores = Weights.fit(evidence, judged.truth, names != member).combine(opinions)
        gains[member] = whole - score(training.all_classes(softmax(scores, axis=1), model.classes_))
    return whole, gains


@remembered
@all_bounded(1)
def baselines(name, seed):
    store, training, score = split_of(name, seed)
    whole = pooled(name, training)
    if store.task.rows_are_nodes:
        peers = {
            "GCN": gcn(store, training),
            "forest": random_forest(store, whole),
            "spreading": label_spreading(store, whole),
        }
    else:
        peers = {
            "WL": wl_kernel(store, training, refit=True),
            "LightGBM": boosted_statistics(store, whole),
        }
    return {peer: score(probabilities) for peer, probabilities in peers.items()}


def row(name):
    """Prints a set's row; returns the lead over the best baseline, and each member's gain."""
    seeds = range(CASES[name].runs)
    ours, gains = zip(*(blend(name, seed) for seed in seeds), strict=True)
    plain = [blend(name, seed, shape=False)[0] for seed in range(RUNS_WITHOUT_SHAPE)]
    others = pd.DataFrame([baselines(name, seed) for seed in seeds])
    lead = 100 * (np.mean(ours) - others.mean().max())
    by_shape = 100 * np.subtract(ours[: len(plain)], plain)
    beside = ", ".join(f"{peer} {spread(scores)}" for peer, scores in others.items())
    shape = f"{by_shape.mean():+.1f} ± {by_shape.std():.1f}"
    print_row(name, len(seeds), spread(ours), beside, f"{lead:+.1f}", shape)
    return lead, 100 * pd.DataFrame(gains).mean()


def main(names):
    print_header("Data", "Runs", "Blend", "Baselines", "Lead", "Shape adds")
    rows = {name: row(name) for name in names}
    if leads := [rows[name][0] for name in OTHERS if name in rows]:
        print(
            f"\nLead where there is no target: mean {np.mean(leads):+.1f}, least {min(leads):+.1f}"
        )
    print_header("Member", "Gains most on", "Points")
    for member, gains in pd.DataFrame({name: found[1] for name, found in rows.items()}).iterrows():
        print_row(member, gains.idxmax(), f"{gains.max():+.1f}")


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
