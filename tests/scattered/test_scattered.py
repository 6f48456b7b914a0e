import gc
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import sincfit

RNG = np.random.default_rng(0)
X, NOISE, INNER = RNG.random((1200, 2)), RNG.normal(size=1200), RNG.uniform(0.05, 0.95, (400, 2))


def wave(x, nu=(0, 0, 0), rates=(7, 3, 2)):
    factors = zip(np.moveaxis(x, -1, 0), rates, nu, strict=False)
    return np.prod([k**n * np.sin(k * u + 1 + n * np.pi / 2) for u, k, n in factors], axis=0)


def cliff(x):
    return np.tanh(30 * (x[:, 1] - 0.3 - 0.4 * x[:, 0] ** 2))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


Y = wave(X) + 0.05 * NOISE


@pytest.fixture(scope="module")
def f():
    return sincfit.fit(X, Y)


@pytest.fixture(scope="module")
def tiled():
    return sincfit.fit(X, cliff(X) + 0.05 * NOISE)


@pytest.mark.parametrize(("nu", "limit"), [((0, 0), 0.02), ((1, 0), 0.05), ((1, 1), 0.12)])
def test_noisy_values_and_derivatives_lie_within_their_error_bars(f, nu, limit):
    miss = f(INNER, nu) - wave(INNER, nu)
    assert rms(miss) < limit * rms(wave(INNER, nu))
    assert 0.5 < rms(miss / f.std(INNER, nu)) < 1.4


def test_the_noise_and_a_bandwidth_for_each_axis_are_found():
    f = sincfit.fit(X, wave(X, rates=(30, 2)) + 0.05 * NOISE)
    assert f.noise == pytest.approx(0.05, rel=0.1)
    assert f.bandwidth[0] > 30 / (2 * np.pi) > 2 * f.bandwidth[1]


def test_clean_data_come_back():
    f = sincfit.fit(X, wave(X))
    assert_allclose(f(INNER), wave(INNER), atol=1e-4)
    assert_allclose(f.gradient(INNER)[:, 1], wave(INNER, (0, 1)), atol=3e-3)
    assert not f.outliers.any()


@pytest.mark.parametrize("slopes", [(0, 0), (2, -3)])
def test_a_plane_is_exact_and_continues(slopes):
    f = sincfit.fit(X[:40], 5 + X[:40] @ slopes)
    assert_allclose(f([4, -2], extrapolate=True), 5 + np.dot([4, -2], slopes), atol=1e-7)


def test_three_dimensions():
    x, inner = np.random.default_rng(1).random((2, 1200, 3))
    f, inner = sincfit.fit(x, wave(x) + 0.05 * NOISE), 0.1 + 0.8 * inner
    for nu in (0, 0, 0), (0, 0, 1):
        miss = f(inner, nu) - wave(inner, nu)
        assert rms(miss) < 0.2 * rms(wave(inner, nu))
        assert 0.5 < rms(miss / f.std(inner, nu)) < 1.4
    assert f.plot(ax=Figure()).shape == (2, 1)


def test_derivatives_are_those_of_the_blended_function(tiled):
    assert len(tiled.layers[0].mosaic.patches) > 2
    assert rms(tiled(INNER) - cliff(INNER)) < 0.03
    wide, step = 1.6 * INNER - 0.3, np.array([0, 1e-6])
    for nu in (0, 0), (1, 1):
        ahead, behind = (tiled(wide + s, nu, extrapolate=True) for s in (step, -step))
        slope = tiled(wide, (nu[0], nu[1] + 1), extrapolate=True)
        assert_allclose(slope, (ahead - behind) / 2e-6, atol=1e-5 * np.abs(slope).max())


def test_detail_too_fine_for_the_first_patch_is_found():
    x = np.random.default_rng(2).random((4000, 2))
    f = sincfit.fit(x, wave(x, rates=(80, 3)))
    assert rms(f(INNER) - wave(INNER, rates=(80, 3))) < 1e-3


def test_units_offsets_and_order_change_nothing(f):
    scale, shift = np.array([2e3, 1e-4]), np.array([5e6, -3.0])
    g = sincfit.fit((X * scale + shift)[::-1], 1e-6 * Y[::-1] + 1)
    moved = INNER * scale + shift
    assert_allclose(g(moved, (1, 0)) * 2e9, f(INNER, (1, 0)), atol=1e-4)
    assert_allclose(g.std(moved) * 1e6, f.std(INNER), rtol=1e-4)
    assert_allclose(g.bandwidth * scale, f.bandwidth)
    assert "x1 from 5000" in repr(g)


def test_holes_and_corners_are_empty_unless_extrapolated():
    ring = np.abs(np.hypot(*(X - 0.5).T) - 0.38) < 0.12
    f, away = sincfit.fit(X[ring], Y[ring]), [[0.5, 0.5], [0.03, 0.03], [1.5, 0.5]]
    assert np.isnan(f(away)).all() and np.isnan(f.std(away)).all()
    assert np.isfinite(f(X[ring])).all()
    assert (f.std(away, extrapolate=True) > 1.5 * np.median(f.std(X[ring]))).all()
    assert np.isnan(f([np.nan, 0], extrapolate=True))


def test_the_ground_between_survey_lines_is_filled():
    lines = np.c_[np.round(X[:, 0] * 7) / 7, X[:, 1]]
    assert rms(sincfit.fit(lines, wave(lines) + 0.05 * NOISE)(INNER) - wave(INNER)) < 0.03


def test_wild_and_missing_values_are_set_aside_channel_by_channel():
    x, y = X.copy(), pd.DataFrame({"u": Y, "v": -Y})
    y.loc[:99, "u"], y.loc[200:204, "u"], y.loc[300, "u"], y.loc[:9, "v"] = -999.99, 3, 1e9, np.nan
    x[400], x[401, 0] = -5000, np.nan
    f = sincfit.fit(x, y)
    assert_array_equal(np.flatnonzero(f.outliers[:, 0]), np.r_[:100, 200:205, 300])
    assert not f.outliers[:, 1].any()
    assert rms(f(INNER) - wave(INNER)[:, None] * [1, -1]) < 0.012
    assert f.bandwidth.shape == (2, 2)
    assert "106 wild values: -999.99" in repr(f) and "12 rows with something missing" in repr(f)
    assert "1 point far from the rest" in repr(f)
    assert f.plot((1, 0), ax=Figure()).shape == (2, 2)


def test_outliers_can_be_kept():
    y = Y + 2 * (np.arange(len(Y)) == 5)
    assert not sincfit.fit(X, y, keep_outliers=True).outliers.any()


def test_rare_counts_are_not_wild():
    with pytest.warns(sincfit.FitWarning):
        f = sincfit.fit(X[:400], np.random.default_rng(0).poisson(0.1, 400))
    assert not f.outliers.any()


def test_a_narrow_peak_is_not_wild():
    peak = 2 * np.exp(-np.sum((X - 0.6) ** 2, axis=1) / 0.05**2)
    assert not sincfit.fit(X, peak + 0.05 * NOISE).outliers.any()


def test_a_dense_cluster_in_a_wide_survey_is_resolved():
    x = np.vstack([X, 200 * INNER[:40] - 100])
    assert rms(sincfit.fit(x, np.append(Y, np.zeros(40)))(INNER) - wave(INNER)) < 0.02


def test_many_points_give_a_smaller_error(f):
    rng = np.random.default_rng(3)
    x = rng.random((20_000, 2))
    dense = sincfit.fit(x, wave(x) + 0.05 * rng.normal(size=len(x)))
    assert rms(dense(INNER) - wave(INNER)) < 0.4 * rms(f(INNER) - wave(INNER))


def test_copied_rows_are_no_evidence(f):
    twice = sincfit.fit(np.vstack([X, X]), np.append(Y, Y))
    assert_allclose(twice.std(INNER), f.std(INNER))
    assert "1,200 repeated rows" in repr(twice)


def test_errors_weight_the_samples_and_set_the_least_error_bars(f):
    errors = np.where(np.arange(len(X)) % 2, 1, 0.02)
    weighted = sincfit.fit(X, wave(X) + errors * NOISE, errors=errors)
    assert rms(weighted(INNER) - wave(INNER)) < 0.008
    assert (sincfit.fit(X, Y, errors=0.5).std(INNER) > 4 * f.std(INNER)).all()
    with pytest.warns(sincfit.FitWarning, match="times the stated errors"):
        sincfit.fit(X[:100], Y[:100], errors=0.005)


def test_a_stated_bandwidth_leaves_faster_waves_out():
    f = sincfit.fit(X, Y + 0.3 * np.sin(40 * X[:, 1]), bandwidth=[3, 2])
    assert rms(f(INNER) - wave(INNER)) < 0.05
    assert_allclose(f.bandwidth, [3, 2])


def test_pure_noise_is_called_so():
    with pytest.warns(sincfit.FitWarning, match="mostly noise"):
        assert rms(sincfit.fit(X, NOISE)(INNER)) < 0.15


def test_few_points_are_doubted():
    with pytest.warns(sincfit.FitWarning, match="too few"):
        sincfit.fit(X[:12], Y[:12])


def test_shapes_grids_and_named_columns():
    f = sincfit.fit(pd.DataFrame(X, columns=["east", "north"]), Y)
    (east, north), values = f.grid((5, 7))
    assert_allclose(values[2, 3], f([east[2], north[3]]))
    assert (values.shape, f([0.5, 0.5]).shape, f(np.zeros((0, 2))).shape) == ((5, 7), (), (0,))
    assert_array_equal(f(pd.DataFrame(INNER[:, ::-1], columns=["north", "east"])), f(INNER))


def test_saving(tiled, tmp_path):
    tiled.save(tmp_path / "model")
    loaded = sincfit.load(tmp_path / "model")
    assert repr(loaded) == repr(tiled)
    assert_allclose(loaded(INNER, (1, 0)), tiled(INNER, (1, 0)), atol=1e-10)
    assert_allclose(loaded.std(INNER), tiled.std(INNER))


def test_a_file_of_the_first_format_still_opens():
    f = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    crease = abs(INNER[:, 0] + INNER[:, 1] ** 2 - 0.7)
    assert rms(f.channel(1)(INNER, extrapolate=True) - crease) < 0.02
    f = f.channel(0)
    miss = f(INNER, (1, 0), extrapolate=True) - wave(INNER, (1, 0))
    assert rms(miss) < 0.2
    assert 0.3 < rms(miss / f.std(INNER, (1, 0), extrapolate=True)) < 2


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (X, {"period": 1}, "period applies to a series"),
        (X, {"wrap": 360}, "wrap applies to a series"),
        (X, {"time_unit": "s"}, "time_unit applies to a series"),
        (X, {"bandwidth": [1, 2, 3]}, "one for each of the 2 axes"),
        (X, {"errors": 0}, "errors must be positive"),
        (X[:5], {}, "too few samples"),
        (X * np.nan, {}, "too few samples"),
        (X * [1, 0], {}, "x2 is 0 at every point"),
        (X[:, [0, 0]], {}, "lie on a line"),
        (np.c_[X, X.sum(axis=1)], {}, "lie in a plane"),
        (np.c_[X, X], {}, r"\(n, 3\) for points"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(sincfit.InputError, match=message):
        sincfit.fit(x, Y[: len(x)], **options)


@pytest.mark.parametrize("nu", [1, (1,), (1, -1), (0.5, 0), (3, 2)])
def test_bad_orders(f, nu):
    with pytest.raises(sincfit.InputError, match="nu must"):
        f(INNER, nu)


def test_bad_points_and_sizes(f):
    with pytest.raises(sincfit.InputError, match="x must have the shape"):
        f([1, 2, 3])
    for size in 1, (3, 3, 3), 10**6:
        with pytest.raises(sincfit.InputError, match="size"):
            f.grid(size)


def test_clean_peaks_come_back_to_many_digits():
    def peaks(points):
        x, y = 6 * points.T - 3
        sides = 3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
        return sides - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)

    for seed in range(2):
        x = np.random.default_rng(1000 + seed).random((1000, 2))
        assert rms(sincfit.fit(x, peaks(x))(INNER) - peaks(INNER)) < 1e-4


def test_sparse_points_around_a_dense_site_are_no_strays():
    x = np.vstack([np.random.default_rng(1).normal(0.5, 0.01, (3000, 2)), X[:80], [[500, 500]]])
    f = sincfit.fit(x, wave(x) + 0.01 * np.resize(NOISE, len(x)))
    assert rms(f(X[:80]) - wave(X[:80])) < 0.02
    assert "1 point far from the rest" in repr(f)


def test_an_exactly_flat_sea_stays_flat_around_an_island():
    x = np.random.default_rng(2).random((6000, 2))
    land = np.maximum(1 - np.sum((x - 0.5) ** 2, axis=1) / 0.02, 0)
    f = sincfit.fit(x, land + 0.02 * np.resize(NOISE, len(x)) * (land > 0))
    assert rms((f(x) - land)[land > 0]) < 0.015
    offshore = x[np.abs(x - 0.5).max(axis=1) > 0.45]
    assert np.abs(f(offshore)).max() < 1e-9 and f.std(offshore).max() < 1e-4


def test_evaluating_rough_ground_leaves_no_arrays_for_the_collector():
    # The command seldom collects, so a cycle that held a block's arrays would fill the memory.
    f = sincfit.fit(X[:300], cliff(X[:300]))
    gc.disable()
    tracemalloc.start()
    try:
        f.std(X, (1, 1))
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < 500_000
