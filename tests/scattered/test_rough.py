import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

import sincfit
from sincfit.scattered.kriging import Kriging, Site
from sincfit.scattered.patch import Points
from sincfit.scattered.radial import RadialPatch

RNG = np.random.default_rng(0)
X, NOISE, INNER = RNG.random((800, 2)), RNG.normal(size=800), RNG.uniform(0.05, 0.95, (600, 2))
RATES, TURNS, PHASES = np.geomspace(3, 500, 300), *RNG.uniform(0, 7, (2, 300))


def ground(x):
    return np.cos(x @ (RATES * [np.cos(TURNS), np.sin(TURNS)]) + PHASES) @ (1 / RATES)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def error(f):
    return rms(f(INNER, extrapolate=True) - ground(INNER))


Y = ground(X) + 0.05 * NOISE


@pytest.fixture(scope="module")
def f():
    return sincfit.fit(X, Y)


def site_of(dimensions):
    x = np.random.default_rng(1).random((40, dimensions))
    points = Points(x, np.sin(4 * x.sum(axis=1)) + 0.1 * NOISE[:40], np.exp(NOISE[-40:]))
    return Site(points, np.array([[0.0], [1.0]]).repeat(dimensions, axis=1), 0.2, 1e-3)


@pytest.mark.parametrize("exponent", [-3, 0.4, 1.6])
def test_a_radial_patch_is_universal_kriging(exponent):
    site = site_of(2)
    solved = Kriging(site, np.array([-1, -4, np.log(2 - exponent), 0.3, 0.2, -0.4]))
    patch, x, z = solved.patch(), site.points.x, solved.metric

    def rows(at):
        kernels = solved.amplitude * (1 + cdist(at @ z, x @ z, "sqeuclidean")) ** exponent
        return np.c_[kernels, np.ones(len(at)), at]

    system = np.block([[rows(x)], [rows(x)[:, 40:].T, np.zeros((3, 3))]])
    system[range(40), range(40)] += (1e-3 + np.exp(-4)) / site.points.weight
    weights = np.linalg.solve(system, rows(INNER).T).T
    values = patch.waves(INNER, (0, 0)) + patch.trend(INNER, (0, 0))
    assert_allclose(values, weights[:, :40] @ site.points.y, atol=1e-7)
    variances = solved.amplitude - np.sum(weights * rows(INNER), axis=1)
    assert_allclose(patch.std(INNER, (0, 0), 1) ** 2, variances, atol=1e-7)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_evidence_has_the_stated_gradient(dimensions):
    site = site_of(dimensions)
    parameters = np.append([-1, -4, -0.5, 0.3], np.zeros(3 * dimensions - 4))
    steps = 1e-5 * np.eye(len(parameters))
    rises = [Kriging(site, parameters + s).cost - Kriging(site, parameters - s).cost for s in steps]
    assert_allclose(Kriging(site, parameters).slopes[0], np.array(rises) / 2e-5, atol=1e-3)


def test_rough_ground_matches_a_tuned_spline_and_has_honest_bands(f):
    assert all(isinstance(patch, RadialPatch) for patch in f.layers[0].mosaic.patches)
    best = min(
        rms(RBFInterpolator(X, Y, smoothing=s)(INNER) - ground(INNER)) for s in (1e-5, 1e-4, 1e-3)
    )
    assert error(f) < 1.02 * best
    assert 0.8 < rms((f(INNER) - ground(INNER)) / f.std(INNER)) < 1.2
    assert f.noise == pytest.approx(0.05, rel=0.35)
    assert not f.outliers.any()


def test_wild_values_on_rough_ground_are_set_aside(f):
    y = Y.copy()
    y[:12] += 4 * np.sign(NOISE[:12])
    y[12] = 3e6
    g = sincfit.fit(X, y)
    assert_array_equal(np.flatnonzero(g.outliers), np.arange(13))
    assert error(g) < 1.05 * error(f)


def test_units_and_order_change_nothing(f):
    g = sincfit.fit((X * [2e3, 1e-4] + 7)[::-1], 1e6 * Y[::-1])
    assert_allclose(g(INNER * [2e3, 1e-4] + 7) / 1e6, f(INNER), atol=0.01)


def test_survey_lines_over_rough_ground_are_followed_and_joined():
    x = np.c_[np.arange(2400) % 4 / 3, np.random.default_rng(2).random(2400)]
    f = sincfit.fit(x, ground(x))
    assert rms(f(x) - ground(x)) < 0.01
    assert error(f) < 0.7 * ground(INNER).std()
    assert rms((f(INNER) - ground(INNER)) / f.std(INNER)) < 2


def test_a_flat_lake_beside_rough_ground_stays_flat():
    def shore(x):
        return ground(x) * np.clip(4 * x[:, 0] - 2, 0, 1)

    f = sincfit.fit(X, shore(X))
    assert np.abs(f(INNER[INNER[:, 0] < 0.3])).max() < 0.02
    assert rms(f(INNER) - shore(INNER)) < 0.06


def test_patches_of_both_kinds_are_saved_in_order(tmp_path):
    x = np.random.default_rng(3).random((2000, 2))
    f = sincfit.fit(x, x[:, 0] + (x.sum(axis=1) < 0.4) + 0.02 * np.resize(NOISE, 2000))
    assert len({type(patch) for patch in f.layers[0].mosaic.patches}) == 2
    f.save(tmp_path / "model")
    loaded = sincfit.load(tmp_path / "model")
    assert_allclose(loaded(INNER, (0, 1)), f(INNER, (0, 1)), atol=1e-8)
    assert_allclose(loaded.std(INNER), f.std(INNER))


def test_clean_survey_lines_do_not_ring_between_them():
    def hills(x):
        waves = RATES[:200] * [np.cos(TURNS[:200]), np.sin(TURNS[:200])]
        return np.cos(x @ waves + PHASES[:200]) @ (1 / RATES[:200])

    x = np.argwhere(np.ones((5, 300))) / [4, 299]
    spline = rms(RBFInterpolator(x, hills(x), smoothing=1e-5)(INNER) - hills(INNER))
    assert rms(sincfit.fit(x, hills(x))(INNER) - hills(INNER)) < 1.25 * spline
