"""sinc and its derivatives, against values from arbitrary-precision arithmetic."""

import mpmath
import numpy as np
import pytest
import torch
from torch.autograd import forward_ad

from sincfit.nn import sinc

SIZES = np.concatenate([[0, 1e-30], np.geomspace(1e-8, 1e4, 70), [1 / np.pi, 0.5, 1, 1.5, 2]])
POINTS = np.concatenate([SIZES, -SIZES[::3]])


def truth(x, order):
    with mpmath.workdps(60):
        points = x.double().tolist()
        return np.array([float(mpmath.diff(mpmath.sincpi, each, order)) for each in points])


def by_autograd(function, x):
    x = x.clone().requires_grad_()
    jet = [function(x)]
    for _ in range(3):
        jet += torch.autograd.grad(jet[-1].sum(), x, create_graph=True)
    return jet


def by_transform(transform):
    def jet(function, x):
        functions = [function]
        for _ in range(3):
            functions.append(transform(functions[-1]))
        return [torch.func.vmap(each)(x) for each in functions]

    return jet


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "jet", [by_autograd, by_transform(torch.func.grad), by_transform(torch.func.jacfwd)]
)
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
def test_three_derivatives_are_accurate_everywhere(jet, dtype):
    x = torch.tensor(POINTS, dtype=dtype)
    for order, values in enumerate(jet(sinc, x)):
        expected, error = truth(x, order), 20 * torch.finfo(dtype).eps
        found = values.detach().numpy()
        np.testing.assert_allclose(found, expected, rtol=0, atol=error * np.pi**order)
        near = (x.abs() < 0.1).numpy()
        np.testing.assert_allclose(found[near], expected[near], rtol=error, atol=1e-50)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_under_autocast(dtype):
    x = torch.tensor(POINTS, dtype=dtype)
    with torch.autocast("cpu", dtype):
        jet = by_autograd(sinc, x)
    for order, values in enumerate(jet):
        assert values.dtype == dtype
        expected = truth(x, order)
        np.testing.assert_allclose(values.detach().double(), expected, rtol=0.01, atol=1e-5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_compiling_needs_no_break_in_the_graph():
    x = torch.tensor(POINTS, dtype=torch.float32, requires_grad=True)
    values = torch.compile(sinc, backend="aot_eager", fullgraph=True)(x)
    np.testing.assert_allclose(values.detach(), truth(x, 0), atol=1e-6)
    np.testing.assert_allclose(torch.autograd.grad(values.sum(), x)[0], truth(x, 1), atol=3e-6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_dual_numbers():
    x = torch.tensor(POINTS, dtype=torch.float32)
    with forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(sinc(forward_ad.make_dual(x, 2 + 0 * x))).tangent
    np.testing.assert_allclose(tangent, 2 * truth(x, 1), atol=3e-6)


@pytest.mark.parametrize(
    "x",
    [
        torch.tensor(0.25),
        torch.zeros(0, 3),
        torch.arange(-3, 4),
        torch.linspace(-3, 3, 24).reshape(2, 3, 4).permute(2, 0, 1)[::2],
        torch.tensor([0.3]).expand(5),
        torch.tensor([np.nan, 1e30]),
    ],
)
def test_any_shape_layout_or_type_matches_numpy(x):
    np.testing.assert_allclose(sinc(x), np.sinc(x.double().numpy()), atol=1e-6)
