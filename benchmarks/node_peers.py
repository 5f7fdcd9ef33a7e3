"""PyTorch Geometric's node classifiers as contenders, untuned, at their papers' sizes."""

from functools import partial
from itertools import count

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional
from torch_geometric import nn as geometric

from graphshape import Graph
from graphshape.evaluate.baselines import attributes_alone
from graphshape.features import FeatureStore
from graphshape.features.encoding import TableEncoder
from graphshape.structure import flow_statistics

EPOCHS, CHECK_EVERY = 200, 5


def node_inputs(graph):
    """Words as shares of their row, other attributes scaled; without any, flow statistics."""
    features = flow_statistics(graph) if graph.features is None else graph.features
    if features.shape[1] < 100:
        return TableEncoder.fit(features)(features)
    words = sparse.csr_array(features, dtype=np.float32).toarray()
    return words / np.maximum(words.sum(axis=1, keepdims=True), 1e-9)


def random_forest(store, training):
    """On the attributes; without any, on flow statistics."""
    graph = store.task.data
    if graph.features is None:
        graph = Graph(graph.transfers, flow_statistics(graph), graph.ids, graph.directed)
    return attributes_alone(FeatureStore(graph), training)


class TwoLayers(nn.Module):
    """With `sparse_dropout`, words are dropped out too, and read as a sparse matrix."""

    def __init__(self, first, second, dropout=0.5, sparse_dropout=False, activation=torch.relu):
        super().__init__()
        self.first, self.second, self.activation = first, second, activation
        self.dropout, self.sparse_dropout = dropout, sparse_dropout

    def forward(self, x, edges):
        if x.is_sparse:
            values = functional.dropout(x.values(), self.dropout, self.training)
            x = torch.sparse_coo_tensor(
                x.indices(), values, x.shape, is_coalesced=True, check_invariants=False
            )
        hidden = self.activation(self.first(x, edges))
        return self.second(functional.dropout(hidden, self.dropout, self.training), edges)


def _on_constant_input(layer, steps):
    """A first layer that propagates before it projects gets the same results in every epoch."""
    results, calls, propagate = [], count(), layer.propagate

    def remembered(*arguments, **named):
        if len(results) < steps:
            results.append(propagate(*arguments, **named))
        return results[next(calls) % steps]

    layer.propagate = remembered
    return layer


def _gcn(inputs, classes):
    layer = partial(geometric.GCNConv, cached=True)
    return TwoLayers(layer(inputs, 16), layer(16, classes), sparse_dropout=True)


def _chebnet(inputs, classes):
    first = _on_constant_input(geometric.ChebConv(inputs, 16, 2), 1)
    return TwoLayers(first, geometric.ChebConv(16, classes, 2))


def _gat(inputs, classes):
    layer = partial(geometric.GATConv, dropout=0.6)
    return TwoLayers(layer(inputs, 8, heads=8), layer(64, classes), 0.6, True, functional.elu)


def _appnp(inputs, classes):
    first = geometric.Sequential("x, edges", [(nn.Linear(inputs, 64), "x -> x")])
    spread = geometric.APPNP(10, 0.1, cached=True), "x, edges -> x"
    second = geometric.Sequential("x, edges", [(nn.Linear(64, classes), "x -> x"), spread])
    return TwoLayers(first, second, sparse_dropout=True)


def _arma(inputs, classes):
    layer = partial(geometric.ARMAConv, num_stacks=2, shared_weights=True)
    return TwoLayers(layer(inputs, 16), layer(16, classes, dropout=0.25, act=None))


def _mixhop(inputs, classes):
    first = _on_constant_input(geometric.MixHopConv(inputs, 20), 2)
    layers = (geometric.MixHopConv(60, 20), "x, edges -> x"), nn.ReLU(), nn.Linear(60, classes)
    return TwoLayers(first, geometric.Sequential("x, edges", list(layers)))


class Peer:
    """Adam for 200 epochs, of which validation accuracy picks one."""

    def __init__(self, name, build):
        self.__name__, self.build = name, build

    def __call__(self, store, training):
        torch.manual_seed(training.seed)
        x = torch.tensor(node_inputs(store.task.data))
        edges = torch.tensor(np.array(store.task.data.symmetrised.tocoo().coords)).long()
        network = self.build(x.shape[1], training.n_classes)
        x = x.to_sparse() if network.sparse_dropout and x.shape[1] >= 100 else x
        (rows, truth), (checked, checked_truth) = (
            torch.tensor(np.array([part.index, part]))
            for part in (training.train, training.validation)
        )
        optimiser, best = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4), -1
        for epoch in range(1, EPOCHS + 1):
            optimiser.zero_grad()
            functional.cross_entropy(network.train()(x, edges)[rows], truth).backward()
            optimiser.step()
            if epoch % CHECK_EVERY == 0:
                with torch.no_grad():
                    scores = network.eval()(x, edges)
                if (right := (scores[checked].argmax(1) == checked_truth).sum()) >= best:
                    best, found = right, scores
        return found.double().softmax(1).numpy()


PEERS = {
    name: Peer(name, build)
    for name, build in {
        **{"GCN": _gcn, "ChebNet": _chebnet, "GAT": _gat},
        **{"APPNP": _appnp, "ARMA": _arma, "MixHop": _mixhop},
    }.items()
}
