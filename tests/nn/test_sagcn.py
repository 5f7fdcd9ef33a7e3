import torch
from torch.nn import functional

from graphshape.nn import FieldBatch, FieldNetwork, adversarial_loss


def example():
    torch.manual_seed(0)
    members = (torch.rand(7, 3, 1) < 0.7).float()
    values = torch.cat([torch.randn(7, 3, 3) * members, members], 2)
    values[1:3] = values[0]  # ties for the maximum
    batch = FieldBatch(values, torch.tensor([0, 4, 5]), torch.tensor([4, 1, 2]))
    return FieldNetwork(3, 4, 2, hidden=6).eval(), batch


def test_network_is_a_convolution_over_the_padded_tensor():
    network, batch = example()
    padded = torch.nn.utils.rnn.pad_sequence(batch.values.split([4, 1, 2]), batch_first=True)
    first, _, second, _ = network.convolutions
    filters = first.weight.view(6, 1, 3, 4).permute(0, 3, 1, 2)
    h = functional.conv2d(padded.permute(0, 3, 1, 2), filters, first.bias).relu().squeeze(3)
    h = functional.conv1d(h, second.weight[..., None], second.bias).relu()
    h = h * (torch.arange(4) < batch.counts[:, None])[:, None]
    pooled = [h.sum(2) / batch.counts[:, None], h.amax(2), h[..., 0], h.sum(2).log1p()]
    expected = network.output(network.head(torch.cat(pooled, 1)).relu())
    found = network(batch)
    torch.testing.assert_close(found, expected)
    gradients = [torch.autograd.grad(y[:, 0].sum(), first.weight)[0] for y in (found, expected)]
    torch.testing.assert_close(*gradients)


def test_equations_7_to_9():
    network, batch = example()
    truth, continuous = torch.tensor([0, 1, 1]), torch.tensor([1.0, 0, 1, 0])

    def log_likelihood(x):
        return network(batch._replace(values=x)).log_softmax(1)[range(3), truth].mean()

    x = batch.values.clone().requires_grad_()
    r = -0.2 * torch.autograd.grad(log_likelihood(x), x)[0].sign()
    r[..., [1, 3]] = 0
    r[batch.values[..., 3] == 0] = 0
    expected = -0.3 * log_likelihood(batch.values) - 0.7 * log_likelihood(batch.values + r)
    found = adversarial_loss(network, batch, truth, continuous, epsilon=0.2, alpha=0.3)
    torch.testing.assert_close(found, expected)
    assert found > -log_likelihood(batch.values)
    weights = network.convolutions[0].weight
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, weights)[0] for loss in (found, expected))
    )
