"""The parts of a reconstruction, against dense references."""

import numpy as np
import pytest

from sincfit.core.clouds import measure_cloud
from sincfit.core.splines import SplineGrid
from sincfit.core.vectors import unit
from sincfit.surfaces.prior import Prior
from sincfit.surfaces.whitening import PREDECESSORS, Whitener


@pytest.mark.parametrize("dimensions", [2, 3])
def test_with_every_predecessor_the_whitener_inverts_the_grids_kernel(dimensions):
    rng, prior = np.random.default_rng(0), Prior(dimensions, 0.01, 0.04, 3.2)
    points = rng.uniform(0, 0.2, (PREDECESSORS + 1, dimensions))
    variances = np.tile([1e-4] + [0.1] * dimensions, (len(points), 1))
    grid, weights = SplineGrid.around(points, prior.step, 0.3), rng.normal(size=variances.shape)
    weights[:, 0] /= prior.reach
    coefficients = grid.convolution(prior.spectrum, prior.band)(points, weights)
    product = grid.read(coefficients, points) + variances * weights
    found = Whitener.of(points, variances, prior, rng).precision(product)
    np.testing.assert_allclose(found[:, 1:], weights[:, 1:], atol=0.05)
    np.testing.assert_allclose(found[:, 0], weights[:, 0], atol=0.05 / prior.reach)


@pytest.mark.parametrize(("dimensions", "size"), [(2, 2 * np.pi), (3, 4 * np.pi)])
@pytest.mark.parametrize("noise", [0.002, 0.03])
def test_noise_and_spacing_of_a_sphere(dimensions, size, noise):
    rng = np.random.default_rng(0)
    points = unit(rng.normal(size=(8000, dimensions))) + rng.normal(0, noise, (8000, dimensions))
    measures = measure_cloud(points, rng)
    assert (measures.noise, measures.floor) == pytest.approx((noise, noise), rel=0.12)
    assert measures.spacing == pytest.approx((size / 8000) ** (1 / (dimensions - 1)), rel=0.12)
