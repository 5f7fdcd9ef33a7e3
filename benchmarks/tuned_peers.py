"""Residual GCN and GraphSAGE, and LightGBM on our columns, each tuned on the validation labels.

The networks follow Luo et al., "Classic GNNs are Strong Baselines" (2024), with a far smaller
search than theirs: one shallow and wide setting, and one deep and narrow.
"""

import lightgbm
import numpy as np
import torch
from node_peers import node_inputs
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale
from torch import nn
from torch.nn import functional
from torch_geometric.nn import GCNConv, SAGEConv
from torch_geometric.utils import to_torch_csr_tensor

from graphshape.features.registry import families_for
from graphshape.features.table import FeatureTable

SETTINGS = ((2, 128, 0.5), (10, 32, 0.2))  # layers, width and dropout
EPOCHS, PATIENCE, CHECK_EVERY = 500, 50, 10


class Residual(nn.Module):
    def __init__(self, kind, inputs, classes, layers, width, dropout):
        super().__init__()
        self.first, self.head = nn.Linear(inputs, width), nn.Linear(width, classes)
        self.convolutions = nn.ModuleList(kind(width, width) for _ in range(layers))
        self.norms, self.dropout = (
            nn.ModuleList(nn.BatchNorm1d(width) for _ in range(layers)),
            dropout,
        )

    def forward(self, x, adjacency):
        h = functional.dropout(self.first(x), self.dropout, self.training)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            change = norm(convolution(h, adjacency)).relu()
            h = h + functional.dropout(change, self.dropout, self.training)
        return self.head(h)


def _tuned(kind, store, training):
    """Return the probabilities of the setting and the epoch with the best validation accuracy."""
    torch.manual_seed(training.seed)
    graph, best, chosen = store.task.graph, -1, None
    x = node_inputs(graph)
    x = torch.tensor(scale(x) / max(1, (x.shape[1] / 50) ** 0.5), dtype=torch.float32)
    edges = torch.tensor(np.array(graph.symmetrised.tocoo().coords)).long()
    adjacency = to_torch_csr_tensor(edges, size=graph.n_nodes)
    (rows, truth), (checked, checked_truth) = (
        torch.tensor(np.array([part.index, part])) for part in (training.train, training.validation)
    )
    for setting in SETTINGS:
        network, history = Residual(kind, x.shape[1], training.n_classes, *setting), []
        optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=1e-4)
        for epoch in range(1, EPOCHS + 1):
            optimiser.zero_grad()
            functional.cross_entropy(network.train()(x, adjacency)[rows], truth).backward()
            optimiser.step()
            if epoch % CHECK_EVERY == 0:
                with torch.no_grad():
                    scores = network.eval()(x, adjacency)
                history.append(int((scores[checked].argmax(1) == checked_truth).sum()))
                if history[-1] > best:
                    best, chosen = history[-1], scores
                if epoch - CHECK_EVERY * (1 + np.argmax(history)) >= PATIENCE:
                    break
    return chosen.double().softmax(1).numpy()


def residual_gcn(store, training):
    return _tuned(lambda *sizes: GCNConv(*sizes, cached=True), store, training)


def residual_sage(store, training):
    return _tuned(SAGEConv, store, training)


def lightgbm_without_shape(store, training):
    """On all our columns but shape, with the number of leaves and of trees from validation."""
    table = FeatureTable.fit(store, families_for("nodes", shape=False)).transform(store).values
    checked, models = (table[training.validation.index], training.validation), []
    for leaves in (8, 31):
        model = lightgbm.LGBMClassifier(
            n_estimators=600,
            learning_rate=0.06,
            num_leaves=leaves,
            colsample_bytree=0.2,
            max_bin=63,
            n_jobs=1,
            verbose=-1,
            random_state=training.seed,
        )
        stop = [lightgbm.early_stopping(20, verbose=False)]
        model.fit(table[training.rows], training.codes, eval_set=[checked], callbacks=stop)
        models.append(model)
    best = min(models, key=lambda model: log_loss(checked[1], model.predict_proba(checked[0])))
    return best.predict_proba(table)
