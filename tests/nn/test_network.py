"""Networks, their activations and their encodings, outside `fit`."""

import math

import numpy as np
import pytest
import torch

from sincfit import nn

NAMES = "sinc", "sine", "gaussian", "gabor", "finer", "hermite", "relu"


def points(count, dimensions):
    return torch.tensor(np.random.default_rng(0).uniform(-1, 1, (count, dimensions))).float()


def test_the_published_formulas():
    z = torch.linspace(-0.2, 0.2, 9)
    torch.testing.assert_close(nn.Sinc(omega=3)(z), torch.sinc(3 * z))
    torch.testing.assert_close(nn.Sine()(z), torch.sin(30 * z))
    torch.testing.assert_close(nn.Finer()(z), torch.sin(30 * (z.abs() + 1) * z))
    torch.testing.assert_close(nn.Gaussian()(z), torch.exp(-((10 * z) ** 2)))
    torch.testing.assert_close(nn.Gabor()(z), torch.exp(20j * z - (10 * z) ** 2).real)
    hermite = np.polynomial.hermite.hermval(z.numpy(), [0, 1, 1, 1, 1]) / 32
    np.testing.assert_allclose(nn.Hermite()(z), hermite, atol=1e-3)


def test_siren_starts_as_published():
    first, second, *_ = nn.Network(2, 3, activation="sine", omega=3000).layers
    assert 30 * first.weight.abs().max().item() == pytest.approx(3000 / 2, rel=0.02)
    assert second.weight.abs().max().item() == pytest.approx(math.sqrt(6 / 256) / 30, rel=0.01)


def test_a_deep_sinc_network_neither_dies_nor_explodes():
    network, spreads = nn.Network(2, 1, width=64, hidden_layers=12), []
    for layer in network.layers[1:-1]:
        layer.register_forward_hook(lambda _, h, z: spreads.append(z.std(0).mean().item()))
    network(points(2000, 2))
    np.testing.assert_allclose(spreads, nn.Sinc.spread, rtol=0.2)


@pytest.mark.parametrize("name", NAMES)
def test_each_trains_in_a_plain_loop(name):
    network, x = nn.Network(1, 1, activation=name, width=32, hidden_layers=2), points(128, 1)
    optimiser = torch.optim.Adam(network.parameters(), 2e-2 / network.activation.omega)
    for _ in range(200):
        optimiser.zero_grad()
        (loss := (network(x) - torch.sin(4 * x)).square().mean()).backward()
        optimiser.step()
    assert loss < 0.01


def test_the_global_generator_is_left_alone_and_the_seed_decides():
    before = torch.get_rng_state()
    first, same, other = (nn.Network(2, 1, width=8, rng=seed)(points(5, 2)) for seed in (1, 1, 2))
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.equal(first, same) and not torch.equal(first, other)


def test_sincs_at_the_nyquist_spacing_are_cardinal():
    encoding = nn.SincEncoding(1, frequency=4)
    torch.testing.assert_close(encoding(encoding.centres[:, None]), torch.eye(17))


def test_the_fourier_encoding_is_nerfs():
    x = points(7, 1)
    phases = x * torch.pi * 2 ** torch.arange(4)
    expected = torch.cat([x, phases.sin(), phases.cos()], dim=1)
    torch.testing.assert_close(nn.FourierEncoding(1, frequency=4)(x), expected)


def test_random_features_make_a_gaussian_kernel():
    encoding, x = nn.RandomFourierEncoding(2, frequency=1, size=20_000), points(6, 2)
    expected = torch.exp(-((math.tau / 3 * torch.cdist(x, x)) ** 2) / 2)
    torch.testing.assert_close(encoding(x) @ encoding(x).T / 20_000, expected, atol=0.03, rtol=0)


def test_per_point_hessians_by_torch_func():
    network, x = nn.Network(2, 1, width=8).double(), points(3, 2).double()
    found = torch.func.vmap(torch.func.jacrev(torch.func.jacrev(network)))(x)[0, 0]
    expected = torch.autograd.functional.hessian(lambda point: network(point).sum(), x[0])
    torch.testing.assert_close(found, expected)
