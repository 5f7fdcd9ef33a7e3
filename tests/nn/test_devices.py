"""What can be checked of the GPU's path on any machine: its operations, and that none waits."""

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close

import graphshape as gs
from graphshape import nn
from graphshape.datasets import cash_flows, payment_network
from graphshape.nn import perceptron, pooling, sa_training, training, tri_search
from graphshape.nn import sparse as nn_sparse

TO_HOST = {
    "item",
    "cpu",
    "numpy",
    "tolist",
    "nonzero",
    "__bool__",
    "__float__",
    "__int__",
    "__index__",
}


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    def switch():
        for module in (nn_sparse, pooling):
            monkeypatch.setattr(module, "suits_kernel", lambda _: False)

    return switch


def test_kernels_and_torchs_operations_agree_in_values_and_gradients(as_on_a_gpu):
    random = np.random.default_rng(0)
    matrix = nn.SparseMatrix(sparse.random_array((9, 9), density=0.3, rng=random))
    x = torch.tensor(random.integers(3, size=(9, 5)), dtype=torch.float32, requires_grad=True)

    def results():
        torch.manual_seed(0)
        found = [matrix(x), matrix(x, 0.5), matrix.series(x, 0.5, 3)]
        found += pooling.sums_and_maxima(x, torch.tensor([4, 1, 4]))
        slopes = [torch.autograd.grad(own, x, torch.rand(own.shape), True)[0] for own in found]
        return found + slopes

    ours = results()
    as_on_a_gpu()
    assert_close(ours, results())


class Watch(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if not args or not any(args[0] is order for order in getattr(self, "orders", ())):
            self.names.append(function.__name__)
        result = function(*args, **kwargs or {})
        if function is torch.randperm:  # drawn on the host, and meant for it
            self.orders = [result]
        return result


def fit_trignn():
    network = payment_network(100)
    model = gs.TRIGNN(propagate="last", mu=0.5, add=0.05, alpha=0.3, epochs=6, folds=1)
    model.fit(gs.Graph.from_edges(network.payments), network.roles)


def fit_sagcn():
    flows = cash_flows(12, 0, 20, 25)
    graphs = gs.GraphSet.from_edges(flows.transfers, "case", flows.kinds)
    gs.SAGCN(adversarial=True, epochs=1, folds=1).fit(graphs)


def fit_propagation():
    random = np.random.default_rng(0)
    links, words = (sparse.random_array((40, n), density=0.1, rng=random) for n in (40, 120))
    labels = dict(enumerate("ab" * 10))
    gs.NodeClassifier(shape=False, n_jobs=1).fit(gs.Graph(links, words), labels, {30: "a", 31: "b"})


@pytest.mark.parametrize("fit", [fit_trignn, fit_sagcn, fit_propagation])
def test_no_step_copies_to_the_host(fit, as_on_a_gpu, monkeypatch):
    """The first epoch is left out: it builds the transposes, once."""
    as_on_a_gpu()
    watch = Watch()

    def train(network, losses, validation_loss, schedule):
        optimiser = training._Adam(list(network.parameters()), schedule)
        for loss in losses():
            optimiser.step(loss)
        with watch:
            for loss in losses():
                optimiser.step(loss)
        return 2

    for module in (tri_search, sa_training, perceptron):
        monkeypatch.setattr(module, "train", train)
    fit()
    assert "cross_entropy" in watch.names and not TO_HOST & set(watch.names)


def test_gradients_can_be_differentiated_again():
    dense = torch.tensor([[1.0, 2.0], [0.0, 3.0]])
    x = torch.ones(2, 1, requires_grad=True)
    (slope,) = torch.autograd.grad(
        nn.SparseMatrix(dense.numpy())(x).square().sum(), x, None, True, True
    )
    assert_close(torch.autograd.grad(slope.sum(), x)[0], 2 * dense.T @ dense @ x.detach())
