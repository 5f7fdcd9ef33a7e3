import numpy as np
import pytest
import torch
from scipy import sparse

from graphshape import Graph, structure
from graphshape.nn import (
    STAN,
    FieldBatch,
    FieldEncoder,
    FieldNetwork,
    GeneralisedLaplacian,
    STANConv,
    TRIConv,
    TRINetwork,
    TRIPooling,
)
from graphshape.nn.sagcn import LearnedAlignment


def weighted(n_nodes, scale, seed):
    random = np.random.default_rng(seed)
    upper = np.triu(random.random((n_nodes, n_nodes)) < 0.5, 1) + np.eye(n_nodes, k=1) > 0
    upper = upper * random.uniform(scale, 3 * scale, upper.shape)
    return sparse.coo_array(upper + upper.T)


def as_edges(matrix):
    """A row of the matrix is what that node receives."""
    return torch.tensor(np.array([matrix.col, matrix.row])).long(), torch.tensor(matrix.data)


def test_triconv_is_the_series_of_the_generalised_laplacian():
    matrix, x = weighted(6, 1, 0), torch.rand(6, 3, dtype=torch.float64)
    layer = TRIConv(3, 2, mu=0.5, depth=4, sigma=0.7, rho=2).double()
    looped = matrix.toarray() ** 2 + np.eye(6)
    degrees = looped.sum(axis=1)
    step = 0.5 * np.diag(degrees**-0.7) @ looped @ np.diag(degrees**-0.3)
    projected = (x @ layer.layer.weight[:, 0]).detach().numpy()
    expected = (np.eye(6) + step + step @ step) @ projected / 1.75
    assert np.allclose(layer(x, *as_edges(matrix)).detach(), expected)


def test_stanconv_agrees_with_stan():
    matrix, x = weighted(7, 0.2, 1), torch.rand(7, 3)
    matrix.data[:3] = 0
    expected = STAN(sparse.csr_array(matrix), alpha=0.4)(x)
    assert torch.allclose(STANConv(0.4)(x, *as_edges(matrix)), expected, atol=1e-6)


@pytest.mark.parametrize("make", [lambda: TRIConv(3, 4, branches=2), STANConv])
def test_a_graph_has_the_same_result_in_a_batch_and_its_weights_get_gradients(make):
    layer, parts = make().double(), (weighted(5, 1, 2), weighted(4, 1000, 3))
    x, (edges, weights) = torch.rand(9, 3, dtype=torch.float64), as_edges(parts[0])
    together = layer(x, *as_edges(sparse.block_diag(parts, format="coo")))
    assert torch.allclose(layer(x[:5], edges, weights), together[:5])
    assert torch.autograd.gradcheck(lambda w: layer(x[:5], edges, w), weights.requires_grad_())
    assert torch.equal(layer(x[:5], edges), layer(x[:5], edges, torch.ones_like(weights)))


def test_the_laplacian_of_a_batch_is_that_of_its_graphs():
    parts = weighted(5, 1, 2), weighted(4, 1000, 3)
    alone = [GeneralisedLaplacian(part)(torch.eye(part.shape[0])) for part in parts]
    together = GeneralisedLaplacian(sparse.block_diag(parts))(torch.eye(9))
    assert torch.allclose(together, torch.block_diag(*alone))


@pytest.mark.parametrize(
    "module",
    [TRIConv(3, 4, 2), STANConv(), TRINetwork(3, 2, channels=2), FieldNetwork(2, 3, 2, 8, 0, 1, 1)],
)
def test_parameters_can_be_reset(module):
    for parameter in module.parameters():
        parameter.data.fill_(9)
    module.reset_parameters()
    assert all(parameter.abs().max() < 2 for parameter in module.parameters())


def test_tri_pooling_counts_each_shape_of_each_graph_once():
    x, shapes = torch.tensor([[1.0], [3], [8], [4], [6]]), torch.tensor([7, 7, 0, 7, 7])
    assert TRIPooling()(x, shapes, torch.tensor([0, 0, 0, 1, 1])).tolist() == [[5, 8], [5, 5]]


def test_a_learned_alignment_sorts_by_its_score_and_leaves_the_first_and_the_padding():
    alignment = LearnedAlignment(2)
    alignment.score.weight.data[:] = torch.tensor([10.0, 0])
    field = torch.tensor([[[0.0, 1], [-3, 1], [5, 1], [2, 1], [0, 0]]])
    assert torch.allclose(alignment(field), field[:, [0, 2, 3, 1, 4]], atol=1e-5)


def test_aligned_graphs_give_the_same_scores_alone_and_in_a_batch():
    graphs = [Graph(weighted(size, size, size)) for size in (4, 9, 6)]
    encoder = FieldEncoder.fit(aligned := structure.align(graphs, 8, 3))
    batch = FieldBatch.from_alignment(aligned, encoder)
    network = FieldNetwork(*batch.values.shape[1:], classes=2).eval()
    alone = FieldBatch.from_alignment(structure.align(graphs[1:2], 8, 3), encoder)
    assert torch.allclose(network(alone)[0], network(batch)[1], atol=1e-5)
