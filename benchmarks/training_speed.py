"""Epochs and whole fits, beside PyTorch Geometric and GraKeL. All sides may use every core."""

import os
import warnings

import data
import numpy as np
import torch
from common import Ratio, spread, timed
from node_peers import node_inputs
from torch import nn
from torch.nn import functional
from torch_geometric import nn as geometric
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from graphshape import Graph, GraphClassifier, GraphSet, NodeClassifier
from graphshape.features import FeatureStore
from graphshape.features.encoding import fit_encoder
from graphshape.nn import GeneralisedLaplacian, SparseMatrix, TRINetwork, TruncatedSeries
from graphshape.nn.training import Schedule, torch_settings, train
from graphshape.runtime.torch_state import checked_device

DEVICE = torch.device(checked_device(os.environ.get("GRAPHSHAPE_DEVICE", "cpu")))
WIDTH, STEPS, EPOCHS, SEEDS = 64, 10, 100, 3
GIN_FOLDS = 1  # folds cost the same, so the time of these is scaled to ten
KERNEL_SAMPLE = 3  # every third graph


def _training_labels(problem):
    rows = problem.splits[0].train
    return torch.tensor(np.array([rows, problem.labels[rows]]), device=DEVICE)


def _edges(graph):
    return torch.tensor(np.array(graph.symmetrised.tocoo().coords)).long()


class SparseAPPNP(nn.Module):
    """Words and edges are both CSR matrices, which is PyTorch Geometric's fastest way."""

    def __init__(self, inputs, classes):
        super().__init__()
        self.first = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, WIDTH)))
        self.bias, self.second = nn.Parameter(torch.zeros(WIDTH)), nn.Linear(WIDTH, classes)
        self.spread = geometric.APPNP(STEPS, 0.1, cached=True)

    def forward(self, x, edges):
        values = functional.dropout(x.values())
        x = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
        hidden = (torch.sparse.mm(x, self.first) + self.bias).relu()
        return self.spread(self.second(functional.dropout(hidden)), edges)


def _epoch_seconds(run):
    def finished():
        run()
        torch.cuda.synchronize() if DEVICE.type == "cuda" else None

    finished()
    return timed(finished, 3)[0] / EPOCHS


def _appnp_epoch(problem):
    """The faster of its two forms of edges."""
    graph, (rows, truth) = problem.data, _training_labels(problem)
    x, pairs = torch.tensor(node_inputs(graph)).to_sparse_csr().to(DEVICE), _edges(graph)
    matrix = torch.sparse_coo_tensor(pairs, torch.ones(pairs.shape[1])).to_sparse_csr()

    def run(edges):
        network = SparseAPPNP(x.shape[1], problem.labels.nunique()).to(DEVICE)
        optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4)
        for _ in range(EPOCHS):
            optimiser.zero_grad()
            functional.cross_entropy(network(x, edges)[rows], truth).backward()
            optimiser.step()

    return min(_epoch_seconds(lambda e=edges: run(e.to(DEVICE))) for edges in (pairs, matrix))


def _tri_epoch(problem):
    """The network that `TRIGNN()` trains on words: two branches of 32, and ten steps."""
    graph, (rows, truth) = problem.data, _training_labels(problem)
    x = SparseMatrix(fit_encoder(graph.features)(graph.features)).to(DEVICE)
    series = TruncatedSeries(GeneralisedLaplacian(graph.symmetrised), normalised=True).to(DEVICE)
    assert series.steps == STEPS

    def run():
        sizes = x.shape[1], problem.labels.nunique(), WIDTH // 2
        network = TRINetwork(*sizes, branches=2, every_layer=False).to(DEVICE)

        def losses():
            yield functional.cross_entropy(network(x, series)[rows], truth)

        with torch_settings(str(DEVICE), graph.n_nodes):
            train(network, losses, lambda _: None, Schedule(EPOCHS, 0, 0.01, 5e-4, EPOCHS))

    return _epoch_seconds(run)


def epochs():
    warnings.filterwarnings("ignore", "Sparse")
    for name in ("cora", "pubmed"):
        problem, target = data.citations(name), 3 if DEVICE.type == "cpu" else 2
        times = _appnp_epoch(problem), _tri_epoch(problem)
        yield Ratio(f"One TRI-GNN epoch, {name}", "APPNP on sparse inputs", *times, target)


def _usual_gcn(problem, seed):
    """As that library's example: dense words, and 200 epochs, each followed by an evaluation."""
    torch.manual_seed(seed)
    x, edges = torch.tensor(node_inputs(problem.data)), _edges(problem.data)
    (rows, truth), checked = _training_labels(problem).cpu(), problem.splits[0].validation
    first, second = geometric.GCNConv(x.shape[1], 16), geometric.GCNConv(16, int(truth.max()) + 1)
    groups = [{"params": first.parameters(), "weight_decay": 5e-4}, {"params": second.parameters()}]
    optimiser, best = torch.optim.Adam(groups, 0.01), -1

    def scores(training):
        hidden = first(functional.dropout(x, 0.5, training), edges).relu()
        return second(functional.dropout(hidden, 0.5, training), edges)

    for _ in range(200):
        optimiser.zero_grad()
        functional.cross_entropy(scores(True)[rows], truth).backward()
        optimiser.step()
        with torch.no_grad():
            guesses = scores(False).argmax(1).numpy()
        if (right := np.mean(guesses[checked] == problem.labels[checked])) > best:
            best, found = right, guesses
    return found


def _blend(problem, seed):
    split, old = problem.splits[0], problem.data
    graph = Graph(old.transfers, old.features, old.ids, old.directed)  # nothing derived is kept
    labels = problem.labels[split.train], problem.labels[split.validation]
    return NodeClassifier(random_state=seed).fit(graph, *labels).predict(graph)


def cora():
    problem, seconds, scores = data.citations("cora"), [], []
    test = problem.splits[0].test
    for fit in (_usual_gcn, _blend):
        fit(problem, SEEDS)
        runs = [timed(lambda f=fit, s=seed: f(problem, s)) for seed in range(SEEDS)]
        seconds.append(np.median([run[0] for run in runs]))
        scores.append(spread([np.mean(run[1][test] == problem.labels[test]) for run in runs]))
    yield Ratio("The default fit, cora", "The usual GCN example", *seconds, 2, ", ".join(scores))


def _optimal_assignment(graphs, truth, folds):
    """The kernel of five rounds alone, without the SVMs that follow.

    It loops over pairs in Python, so a sample's time is scaled by their number. That errs low, as
    a pair costs more the more colours there are in all.
    """
    from grakel.kernels import WeisfeilerLehmanOptimalAssignment

    listed = [
        [set(zip(*_edges(graph).tolist(), strict=True)), dict(enumerate(graph.features["label"]))]
        for graph in graphs[::KERNEL_SAMPLE]
    ]
    kernel = WeisfeilerLehmanOptimalAssignment(n_iter=5, normalize=True)
    return timed(lambda: kernel.fit_transform(listed))[0] * KERNEL_SAMPLE**2, []


def _gin(graphs, truth, folds):
    """Five layers of 32 in batches of 128, as in PyTorch Geometric's example."""
    kinds = graphs.union.features["label"].astype("category").cat.codes.to_numpy(np.int64)
    x = functional.one_hot(torch.tensor(kinds)).float().split(graphs.sizes.tolist())
    listed = [Data(x[k], _edges(graph), y=int(truth[k])) for k, graph in enumerate(graphs)]

    def run(rows, test):
        layers = [geometric.GINConv(geometric.MLP([n, 32, 32])) for n in (x[0].shape[1], *[32] * 4)]
        head = geometric.MLP([32, 32, 2], norm=None, dropout=0.5)
        network = nn.ModuleList([*layers, head])
        optimiser = torch.optim.Adam(network.parameters(), 0.01)

        def scores(batch):
            hidden = batch.x
            for layer in layers:
                hidden = layer(hidden, batch.edge_index).relu()
            return head(geometric.global_add_pool(hidden, batch.batch))

        loader = DataLoader([listed[row] for row in rows], 128, shuffle=True)
        for _ in range(EPOCHS):
            for batch in loader:
                optimiser.zero_grad()
                functional.cross_entropy(scores(batch), batch.y).backward()
                optimiser.step()
        network.eval()
        (batch,) = DataLoader([listed[row] for row in test], len(test))
        return (scores(batch).argmax(1) == batch.y).float().mean().item()

    torch.manual_seed(0)
    seconds, found = timed(lambda: [run(np.append(*f[:2]), f[2]) for f in folds[:GIN_FOLDS]])
    return seconds * len(folds) / GIN_FOLDS, found


def _graph_blend(graphs, truth, folds):
    """Work that reads no label is shared between the folds, as the kernel is."""
    GraphClassifier(folds=2).fit(graphs[::40], truth[::40])

    def run(seed, rows, test):
        labels = dict(zip(graphs.ids[rows], truth[rows], strict=True))
        model = GraphClassifier(random_state=seed).fit(store, labels)
        return np.mean(model.predict(store)[test] == truth[test])

    store = FeatureStore(GraphSet.of(graphs[:]))
    return timed(lambda: [run(k, np.append(*f[:2]), f[2]) for k, f in enumerate(folds)])


def nci1():
    problem = data.graphs("NCI1")
    graphs = problem.data
    truth = problem.labels[graphs.ids].factorize(sort=True)[0]
    folds = [
        [graphs.ids.get_indexer(part) for part in (split.train, split.validation, split.test)]
        for split in problem.splits
    ]
    own, ours = _graph_blend(graphs, truth, folds)
    for peer, run in (("GraKeL's WL-OA kernel", _optimal_assignment), ("GIN", _gin)):
        seconds, theirs = run(graphs, truth, folds)
        scores = f"{f'{100 * np.mean(theirs):.1f}' if theirs else 'not run'}, {spread(ours)}"
        yield Ratio("The default on NCI1, 10 folds", peer, seconds, own, 2, scores)
