"""The parts of a reconstruction, against dense references."""

from dataclasses import replace

import numpy as np
import pytest

from sincfit.core.clouds import measure_cloud
from sincfit.core.splines import SplineGrid, subdivided
from sincfit.core.vectors import unit
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.implicit import Basis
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


def cloud_of(points):
    return Cloud(points, 0 * points, points[:, :0], np.ones(len(points)))


def test_subdividing_keeps_the_function():
    rng, grid = np.random.default_rng(0), SplineGrid((0.1, 0.2, 0.3), 0.05, (8, 14, 10))
    coarse = rng.normal(size=grid.halved.shape).astype(np.float32)
    points = rng.uniform(grid.origin, grid.end, (200, 3))
    expected = grid.halved.read(coarse, points)
    np.testing.assert_allclose(grid.read(subdivided(coarse), points), expected, atol=1e-4)


@pytest.mark.parametrize("reach", [0.03, 0.1])
def test_a_split_kernel_is_nearly_the_whole_one_and_its_grid_agrees_with_its_sums(reach):
    rng, prior = np.random.default_rng(0), Prior(3, 0.01, reach, 3.4)
    points, weights = rng.uniform(0, 0.2, (300, 3)), rng.normal(size=(300, 4)) / [reach, 1, 1, 1]
    grid, cloud = SplineGrid.around(points, prior.step, reach), cloud_of(points)
    bases = Basis(grid, prior, cloud), Basis(grid, replace(prior, is_split=True), cloud)
    whole, product = (basis.readings(basis.far(weights), weights) for basis in bases)
    readings = grid.read(bases[1].coefficients(bases[1].far(weights), weights), points)
    assert np.all(np.std(product - whole, axis=0) < 0.1 * np.std(whole, axis=0))
    assert np.all(np.std(product - readings, axis=0) < 0.003 * np.std(whole, axis=0))


@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_neighbours_after_dropping_points_are_those_of_a_new_search(share):
    rng = np.random.default_rng(0)
    cloud, is_dropped = cloud_of(rng.random((500, 3))), rng.random(500) < share
    np.testing.assert_equal(cloud.without(is_dropped).neighbours, cloud[~is_dropped].neighbours)


@pytest.mark.parametrize(("dimensions", "size"), [(2, 2 * np.pi), (3, 4 * np.pi)])
@pytest.mark.parametrize("noise", [0.002, 0.03])
def test_noise_and_spacing_of_a_sphere(dimensions, size, noise):
    rng = np.random.default_rng(0)
    points = unit(rng.normal(size=(8000, dimensions))) + rng.normal(0, noise, (8000, dimensions))
    measures = measure_cloud(points, rng)
    assert (measures.noise, measures.floor) == pytest.approx((noise, noise), rel=0.12)
    assert measures.spacing == pytest.approx((size / 8000) ** (1 / (dimensions - 1)), rel=0.12)
