"""Each module against a dense, literal version of its equation."""

import math

import networkx as nx
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse, special
from torch_geometric.nn import GCNConv
from truth import from_networkx, random_graph, undirected

from graphshape import nn, topology
from graphshape.nn.dropout import dropout
from graphshape.nn.propagation import log_scaled
from graphshape.nn.training import Schedule, train


def as_matrix(module, size):
    return module(torch.eye(size)).detach().numpy()


def dense_laplacian(weights, sigma, rho):
    looped = (weights + np.eye(len(weights))) ** rho
    degrees = looped.sum(axis=1)
    return np.diag(degrees**-sigma) @ looped @ np.diag(degrees ** (sigma - 1))


@pytest.mark.parametrize(("sigma", "rho"), [(0.5, 1), (0, 2), (0.8, 0.5)])
@pytest.mark.parametrize("seed", range(6))
def test_laplacian_of_the_joint_graph(seed, sigma, rho):
    graph = random_graph(seed)
    rewired = topology.timr(graph, topology.ego_diagrams(graph, 1), 0.3, 0.7)
    kept = rewired.kept.copy()
    kept.data = log_scaled(kept.data)
    kept, close = kept.toarray(), rewired.positive().toarray()
    size, counts = graph.n_nodes, np.maximum(close.sum(axis=1), 1)

    literal = dense_laplacian(np.where(kept > 0, kept, close), sigma, rho)
    assert_allclose(
        as_matrix(nn.GeneralisedLaplacian(rewired, sigma, rho), size), literal, atol=1e-5
    )
    shared = (0.4 * close / np.sqrt(np.outer(counts, counts))) ** (1 / rho)
    assert_allclose(
        as_matrix(nn.GeneralisedLaplacian(rewired, sigma, rho, shape_weight=0.4), size),
        dense_laplacian(np.where(kept > 0, kept, shared), sigma, rho),
        atol=1e-5,
    )


def test_log_scaled_weights_by_hand():
    expected = 1 + np.log([1, 1.5, 2, 51])
    assert_allclose(log_scaled(np.array([0, 1e18, 2e18, 100e18])), expected / expected.mean())


def test_without_timr_the_laplacian_is_that_of_a_gcn():
    graph = from_networkx(nx.gnm_random_graph(20, 40, seed=0))
    layer = GCNConv(20, 20, bias=False)
    layer.lin.weight.data = torch.eye(20)
    expected = layer(torch.eye(20), torch.tensor(np.array(graph.adjacency.nonzero())).long())
    assert_allclose(
        as_matrix(nn.GeneralisedLaplacian(graph.symmetrised), 20), expected.detach(), atol=1e-6
    )


@pytest.mark.parametrize(
    ("mu", "depth", "power"), [(0.6, 5, 3), (0.14, 50, 7), (0.5, 3, 2), (0.3, 0, 0)]
)
def test_series(mu, depth, power):
    laplacian = nn.GeneralisedLaplacian(random_graph(3).symmetrised, sigma=1)
    size = random_graph(3).n_nodes
    step = mu * as_matrix(laplacian, size)
    expected = mu * sum(np.linalg.matrix_power(step, i) for i in range(power + 1))
    assert_allclose(as_matrix(nn.TruncatedSeries(laplacian, mu, depth), size), expected, atol=1e-6)
    normalised = as_matrix(nn.TruncatedSeries(laplacian, mu, depth, normalised=True), size)
    assert_allclose(normalised, expected / expected.sum(axis=1, keepdims=True), atol=1e-6)
    inverse = mu * np.linalg.inv(np.eye(size) - step)
    assert_allclose(as_matrix(nn.TruncatedSeries(laplacian, mu, 99), size), inverse, atol=1e-5)


def dense_stan(graph, square, alpha):
    network, weights = undirected(graph), np.zeros_like(square)
    for node in network:
        others = [other for other in nx.ego_graph(network, node, 2) if other != node]
        distances = square[node, others]
        if (distances == 0).any():
            weights[node, others] = (distances == 0) / (distances == 0).sum()
        elif others:
            weights[node, others] = special.softmax(1 / distances)
    return np.eye(len(square)) + alpha * weights


def stan_inputs(graph):
    square = topology.pairwise(topology.ego_diagrams(graph, 1))
    pairs = topology.neighbourhoods(graph, 2).toarray() & ~np.eye(graph.n_nodes, dtype=bool)
    return square, sparse.csr_array((square[pairs], pairs.nonzero()), shape=square.shape)


@pytest.mark.parametrize("iterations", [0, 1, 2])
@pytest.mark.parametrize("seed", range(6))
def test_stan(seed, iterations):
    graph = random_graph(seed)
    square, distances = stan_inputs(graph)
    expected = np.linalg.matrix_power(dense_stan(graph, square, 0.3), iterations)
    assert_allclose(
        as_matrix(nn.STAN(distances, 0.3, iterations), len(square)), expected, atol=1e-6
    )


def test_stan_survives_tiny_distances_and_applies_its_update():
    distances = sparse.csr_array([[0, 1e-320, 1], [1e-5, 0, 2e-5], [0, 0, 0]])
    stan = nn.STAN(distances, alpha=1, update=torch.nn.Tanh())
    assert_allclose(as_matrix(stan, 3), np.tanh([[1, 1, 0], [1, 1, 0], [0, 0, 1]]), rtol=1e-6)


@pytest.mark.parametrize(("layers", "branches"), [(1, 1), (2, 3), (4, 2)])
@pytest.mark.parametrize("every_layer", [True, False])
def test_network_and_its_gradients(layers, branches, every_layer):
    torch.manual_seed(0)
    graph = random_graph(4)
    size, (square, distances) = graph.n_nodes, stan_inputs(graph)
    series = nn.TruncatedSeries(nn.GeneralisedLaplacian(graph.symmetrised, 0.2), 0.6, 5)
    features = sparse.random_array((size, 6), density=0.5, rng=0)
    network = nn.TRINetwork(6, 3, 5, layers, branches, 0.5, 0.5, every_layer, residual=False).eval()
    for parameter in network.parameters():
        parameter.data.normal_(0, 0.5)

    spread, outputs = torch.tensor(as_matrix(series, size)), []
    for branch in range(branches):
        h = torch.tensor(dense_stan(graph, square, 0.3) @ features.toarray()).float()
        for depth, layer in enumerate(network.layers):
            h = (h.relu() if depth else h) @ layer.weight[:, branch]
            h = (spread @ h if every_layer else h) + layer.bias[branch]
        outputs.append(h)
    gate, outputs = network.pooling.gate.sigmoid(), torch.stack(outputs)
    expected = gate * outputs.amax(0) + (1 - gate) * outputs.mean(0)
    expected = expected if every_layer else spread @ expected

    found = network(nn.SparseMatrix(features), series, nn.STAN(distances, 0.3))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    gradients = [
        torch.autograd.grad(y.square().sum(), network.layers[0].weight)[0]
        for y in (found, expected)
    ]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_sparse_dropout_uses_one_mask_both_ways():
    x = torch.eye(9, requires_grad=True)
    dropped = nn.SparseMatrix(sparse.random_array((7, 9), density=0.6, rng=0))(x, 0.5)
    weights = torch.rand(7, 9)
    (dropped * weights).sum().backward()
    torch.testing.assert_close(x.grad, dropped.detach().T @ weights)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    values = dropout(torch.ones(200_001), 0.25)
    assert (values == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert values.mean() == pytest.approx(1, abs=0.01)


def test_training_stops_early_and_restores_the_best_epoch():
    network, seen = torch.nn.Linear(1, 1), []

    def validation_loss(_):
        seen.append(network.bias.item())
        return math.fabs(len(seen) - 4)

    best = train(network, lambda: [network.bias.sum()], validation_loss, Schedule(99, 3, 0.1, 0))
    assert (best, len(seen), network.bias.item()) == (4, 7, seen[3])
