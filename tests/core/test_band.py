import numpy as np
import pytest
from numpy.testing import assert_allclose

from sincfit.core.band import Band
from sincfit.core.regression import Regression

BANDS = [Band((0,)), Band((17,)), Band((4, 6)), Band((2, 3, 1))]


def sample(band, n=400):
    rng = np.random.default_rng(band.size)
    points = rng.uniform(-7, 7, (n, len(band.half)))
    angles = points @ band.frequencies.T
    return rng, points, np.cos(angles) + np.sin(angles), rng.uniform(0.5, 2, n)


@pytest.mark.parametrize("band", [*BANDS, Band((8, 0, 5)), Band((5, 6, 5))])
def test_transforms_match_the_dense_matrix(band):
    rng, points, design, weights = sample(band, 700)
    # Rows of very different size must not disturb each other.
    sizes = np.array([[1], [1e-12], [1e6]])
    coefficients, values = rng.normal(size=(3, band.size)), rng.normal(size=(3, len(points)))
    assert_allclose(band.design(points), design, atol=1e-11)
    evaluated = band.evaluate(coefficients * sizes, points) / sizes
    assert_allclose(evaluated, coefficients @ design.T, atol=1e-10)
    assert_allclose(band.project(values * sizes, points) / sizes, values @ design, atol=1e-10)
    moments, gram = band.doubled().project(weights, points), design.T * weights @ design
    assert_allclose(band.gram(moments), gram, atol=1e-9)
    some = np.arange(0, band.size, 3)
    assert_allclose(band.gram_among(moments, some), gram[np.ix_(some, some)], atol=1e-9)


@pytest.mark.parametrize("band", BANDS)
def test_derivatives_match_differences(band):
    rng, points, _, _ = sample(band)
    coefficients = rng.normal(size=band.size)
    for axis, step in enumerate(1e-5 * np.eye(len(band.half))):
        ahead, behind = (band.evaluate(coefficients, points + s) for s in (step, -step))
        slope = band.evaluate(band.differentiate(coefficients, axis), points)
        assert_allclose(slope, (ahead - behind) / 2e-5, atol=1e-4)


@pytest.mark.parametrize("band", BANDS)
def test_the_posterior_matches_dense_algebra(band):
    rng, points, design, weights = sample(band)
    values, deviations = rng.normal(size=len(points)), 10 ** rng.uniform(-2, 1, band.size)
    free = np.array([points[:, 0], points[:, 0] ** 2])
    wider = Band(tuple(half + 2 for half in band.half))
    posterior = Regression.of(wider, points, values, weights, free).solve(band, deviations)

    full = np.hstack([design * deviations, free.T])
    precision = full.T * weights @ full + np.diag([1] * band.size + [0, 0])
    covariance, side = np.linalg.inv(precision), full.T @ (weights * values)
    mean = covariance @ side
    assert_allclose(posterior.coefficients, deviations * mean[:-2], atol=1e-9)
    assert_allclose(posterior.amplitudes, mean[-2:], atol=1e-9)
    assert_allclose(posterior.amplitude_covariance, covariance[-2:, -2:], atol=1e-10)
    assert_allclose(posterior.freedom, 1 - covariance.diagonal()[:-2], atol=1e-9)
    assert_allclose(posterior.misfit, weights @ values**2 - side @ mean)
    assert_allclose(posterior.log_determinant, np.linalg.slogdet(precision)[1])
    variance = posterior.information.variance(deviations, design, free.T)
    assert_allclose(variance, np.sum(full @ covariance * full, axis=1))
    more = rng.normal(size=(2, len(points)))
    shared = more * weights @ full
    assert_allclose(
        posterior.unexplained_gram(points, weights, free, more),
        more * weights @ more.T - shared @ covariance @ shared.T,
    )
