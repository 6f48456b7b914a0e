import numpy as np
import pytest

from sincfit.core.splines import SplineGrid


@pytest.mark.parametrize("dimensions", [2, 3])
def test_convolution_matches_the_kernels_closed_form(dimensions):
    rng, width = np.random.default_rng(0), 0.08
    points, sources = rng.uniform(0, 0.3, (20, dimensions)), rng.normal(size=(20, dimensions + 1))
    grid = SplineGrid.around(points, 0.015, margin=0.25)
    volume = (2 * np.pi * width**2) ** (dimensions / 2)
    convolve = grid.convolution(lambda squares: volume * np.exp(-(width**2) * squares / 2), 100)
    coefficients = convolve(points, sources)

    offsets = (points[:, None] - points) / width**2
    kernel = np.exp(-np.sum(offsets**2, axis=-1) * width**2 / 2)
    terms = kernel * (sources[:, 0] + np.sum(offsets * sources[:, 1:], axis=-1))
    gradients = kernel @ sources[:, 1:] / width**2 - np.einsum("ij,ijk->ik", terms, offsets)
    readings = grid.read(coefficients, points)
    np.testing.assert_allclose(readings[:, 0], terms.sum(axis=1), atol=0.02)
    np.testing.assert_allclose(readings[:, 1:], gradients, atol=0.5)

    node = np.array(grid.shape) // 2
    at_node = grid.read(coefficients, grid.origin + grid.step * node[None])[0, 0]
    assert grid.node_values(coefficients)[tuple(node)] == pytest.approx(at_node, 1e-4)
