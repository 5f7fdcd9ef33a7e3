"""Other people's graph classifiers as contenders."""

from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd
import torch
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from torch import nn
from torch.nn import functional
from torch_geometric.nn import SortAggregation

from graphshape import Graph
from graphshape.features.encoding import Scale
from graphshape.nn import GeneralisedLaplacian
from graphshape.structure import degree_centrality, flow_statistics
from graphshape.structure.colours import refined_colours

WL_ROUNDS = 5
DGCNN_EPOCHS, DGCNN_BATCH = 60, 32


@lru_cache(1)
def _subtree_kernels(graphs):
    """The normalised kernel after 1, 3 and 5 rounds, on the graphs without their direction."""
    union = graphs.union
    colours = refined_colours(Graph(union.symmetrised, directed=False), WL_ROUNDS, union.features)
    owners = graphs.owners
    counts = [
        sparse.csr_array((np.ones(len(owners)), (owners, pd.factorize(row)[0]))) for row in colours
    ]
    vectors = (normalize(sparse.hstack(counts[: rounds + 1])) for rounds in (1, 3, 5))
    return [(part @ part.T).toarray() for part in vectors]


def wl_kernel(store, training, refit=False):
    """Shervashidze et al.'s subtree kernel with an SVM; validation picks the rounds and C."""

    def guess(kernel, cost, labels=training.train):
        rows = labels.index
        model = SVC(C=cost, kernel="precomputed").fit(kernel[np.ix_(rows, rows)], labels)
        return model.predict(kernel[:, rows])

    best = max(
        product(_subtree_kernels(store.task.data), (1, 10, 100, 1000)),
        key=lambda pair: np.mean(guess(*pair)[training.validation.index] == training.validation),
    )
    labels = pd.concat([training.train, training.validation]) if refit else training.train
    return np.eye(training.n_classes)[guess(*best, labels)]


@lru_cache(1)
def statistics(graphs):
    """Size first; then the mean, spread, maximum and sum of flow statistics and node labels."""
    columns = flow_statistics(graphs.union)
    if graphs.union.features is not None:
        columns = columns.join(pd.get_dummies(graphs.union.features, dtype=float))
    by_graph = columns.groupby(graphs.owners)
    table = by_graph.agg(["mean", "std", "max", "sum"]).fillna(0)
    return np.column_stack([graphs.sizes, np.arcsinh(table)])


def boosted_statistics(store, training):
    """LightGBM with its own defaults."""
    table, model = (
        statistics(store.task.data),
        LGBMClassifier(random_state=training.seed, n_jobs=1, verbose=-1),
    )
    model.fit(table[training.train.index], training.train)
    return training.all_classes(model.predict_proba(table), model.classes_)


class DGCNN(nn.Module):
    """Zhang et al., 2018, at that paper's sizes."""

    def __init__(self, kept, classes):
        super().__init__()
        sizes = (1, 32), (32, 32), (32, 32), (32, 1)
        self.layers = nn.ModuleList(nn.Linear(*size) for size in sizes)
        self.pool = SortAggregation(kept)
        self.head = nn.Sequential(
            *(nn.Conv1d(1, 16, 97, 97), nn.ReLU(), nn.MaxPool1d(2), nn.Conv1d(16, 32, 5)),
            *(nn.ReLU(), nn.Flatten(), nn.Linear(32 * (kept // 2 - 4), 128), nn.ReLU()),
            *(nn.Dropout(), nn.Linear(128, classes)),
        )

    def forward(self, x, spread, owners):
        outputs = []
        for layer in self.layers:
            outputs.append(x := spread(layer(x)).tanh())
        # Sorting by the last column first leaves little for the pooling to pad.
        order = x[:, 0].argsort(descending=True)
        order = order[owners[order].argsort(stable=True)]
        order = order[torch.arange(len(x)) - torch.searchsorted(owners, owners) < self.pool.k]
        rows = torch.cat([output[order] for output in outputs], 1)
        return self.head(self.pool(rows, owners[order])[:, None])


def weighted_dgcnn(store, training):
    """As the SA-GCN paper sets it up: weighted edges, with degree centrality as the only input."""
    torch.manual_seed(training.seed)
    graphs, random = store.task.data, np.random.default_rng(training.seed)
    scale = Scale.fit(degree_centrality(graphs[training.train.index.to_numpy()]))

    def batch(rows):
        part = graphs[np.asarray(rows)]
        x = torch.tensor(scale(degree_centrality(part)))[:, None]
        owners = torch.arange(len(part)).repeat_interleave(torch.tensor(part.sizes))
        return x, GeneralisedLaplacian(part.union.symmetrised, sigma=1.0), owners

    def in_batches(rows):
        return np.array_split(rows, -(-len(rows) // DGCNN_BATCH))

    def scores(batches):
        with torch.no_grad():
            return torch.cat([network.eval()(*inputs) for inputs in batches])

    batches = [
        (batch(rows), torch.tensor(training.train[rows].to_numpy()))
        for rows in in_batches(random.permutation(training.train.index))
    ]
    checked = [batch(rows) for rows in in_batches(training.validation.index.to_numpy())]
    network = DGCNN(max(10, int(np.quantile(graphs.sizes, 0.4))), training.n_classes)
    optimiser, best = torch.optim.Adam(network.parameters(), 0.001), -1
    for _ in range(DGCNN_EPOCHS):
        for number in random.permutation(len(batches)):
            inputs, truth = batches[number]
            optimiser.zero_grad()
            functional.cross_entropy(network.train()(*inputs), truth).backward()
            optimiser.step()
        if (right := np.mean(scores(checked).argmax(1).numpy() == training.validation)) >= best:
            best, state = right, {k: v.clone() for k, v in network.state_dict().items()}
    network.load_state_dict(state)
    return scores(map(batch, in_batches(np.arange(len(graphs))))).double().softmax(1).numpy()
