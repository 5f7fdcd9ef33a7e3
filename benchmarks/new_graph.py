"""A fitted blend on a new graph of which no label is known, with and without collective inference.

The networks are generated. Each account pays six others, most of them in its own group. Its own
attribute and its amounts say a little about that group.
"""

import numpy as np
import pandas as pd
from common import print_header, print_row, spread
from joblib import Parallel, delayed

from graphshape import Graph, NodeClassifier

SEEDS, SIZE, GROUPS, LABELLED = range(10, 14), 3000, 3, 600
COLLECTIVE = "neighbours' predictions"


def network(own_share, seed):
    random, groups = np.random.default_rng(seed), np.arange(SIZE) % GROUPS
    source, anyone = np.arange(SIZE).repeat(6), random.integers(SIZE, size=6 * SIZE)
    own = anyone - groups[anyone] + groups[source]
    edges = {
        "source": source,
        "target": np.where(random.random(len(source)) < own_share, own, anyone),
        "amount": random.lognormal(0.15 * groups[source]),
    }
    nodes = pd.DataFrame({"id": range(SIZE), "score": random.normal(0.5 * groups)})
    graph = Graph.from_edges(pd.DataFrame(edges), nodes)
    return graph, pd.Series(groups[graph.ids], graph.ids)


def run(own_share, seed):
    (graph, labels), new = network(own_share, seed), network(own_share, seed + 100)
    known = labels.sample(LABELLED, random_state=seed)
    model = NodeClassifier(random_state=seed, n_jobs=1).fit(graph, known)
    others = [key for key in model.members_.index if key != COLLECTIVE]
    plain = NodeClassifier(learners=others, random_state=seed, n_jobs=1).fit(graph, known)
    return model.score(graph, labels.drop(known.index)), plain.score(*new), model.score(*new)


def main():
    print_header("Paid within the group", "The fitted graph", "A new one, without", "With")
    for share in (0.5, 0.8):
        runs = Parallel(-1)(delayed(run)(share, seed) for seed in SEEDS)
        print_row(f"{share:.0%}", *map(spread, np.transpose(runs)))


if __name__ == "__main__":
    main()
