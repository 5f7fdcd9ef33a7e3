"""How often the 95% interval holds the accuracy on the unlabelled nodes, over generated networks.

Each has 600 to 1,500 accounts, of which 40 to 250 are labelled, and up to a fifth wrong labels.
"""

import numpy as np
from common import print_header, print_row
from joblib import Parallel, delayed

from graphshape import Graph, NodeClassifier
from graphshape.datasets import payment_network
from graphshape.evaluate.metrics import cross_validated_interval

SEEDS = range(100, 200)  # the width of the interval was chosen on the hundred before these


def trial(seed):
    random = np.random.default_rng(seed)
    network = payment_network(int(random.integers(600, 1500)), seed)
    is_wrong = random.random(len(network.roles)) < random.uniform(0, 0.2)
    roles = network.roles.mask(is_wrong, random.permutation(network.roles))
    graph = Graph.from_edges(network.payments, network.accounts)
    known = roles.sample(int(random.integers(40, 250)), random_state=seed)
    model = NodeClassifier(random_state=seed, n_jobs=1).fit(graph, known)
    is_right = model.classes_[model.out_of_fold_.argmax(axis=1)] == roles[graph.ids]
    estimate, truth = is_right[known.index].mean(), is_right.drop(known.index).mean()
    return estimate, truth, *cross_validated_interval(estimate, len(known))


if __name__ == "__main__":
    estimate, truth, low, high = np.transpose(Parallel(-1)(map(delayed(trial), SEEDS)))
    print_header("Networks", "Held", "Truth above", "Truth below", "Estimate minus truth")
    counts = ((low <= truth) & (truth <= high)).sum(), (truth > high).sum(), (truth < low).sum()
    print_row(len(SEEDS), *counts, f"{100 * np.mean(estimate - truth):+.1f}")
