"""The points of an embedding, its options, and the result."""

import doctest
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import CubicSpline

import sincfit
from sincfit.embedding import choices, embedding, hankel
from sincfit.embedding.track import Track

T = np.sort(np.random.default_rng(0).uniform(0, 200, 2000))


def wave(t):
    return 3 + np.sin(t) + 0.5 * np.sin(2 * t)


def test_the_docstrings_example():
    assert doctest.testmod(embedding) == (0, 3)


def test_delays_need_not_be_whole_samples():
    attractor = sincfit.embed(T, wave(T), delay=0.7371, dimension=3)
    assert (attractor.method, attractor.names) == ("delays", ("y_0", "y_1", "y_2"))
    expected = wave(attractor.t[:, None] + 0.7371 * np.array([-1, 0, 1]))
    np.testing.assert_allclose(attractor.points, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("stated", "delay", "window", "dimension"),
    [
        ({"delay": 0.5, "window": 2}, 0.5, 2, 5),
        ({"method": "delays", "window": 3, "dimension": 4}, 1, 3, 4),
        ({"method": "svd", "delay": 0.25, "window": 2, "dimension": 3}, 0.25, 2, 3),
    ],
)
def test_what_is_stated_is_used(stated, delay, window, dimension):
    attractor = sincfit.embed(T, wave(T), **stated)
    found = attractor.delay, attractor.window, attractor.points.shape[1]
    assert found == pytest.approx((delay, window, dimension))


def test_a_sine_is_a_circle_with_a_delay_of_a_quarter_turn():
    attractor = sincfit.embed(T, np.sin(T))
    assert attractor.delay == pytest.approx(np.pi / 2, rel=0.03)
    radii = np.linalg.norm(attractor.points / attractor.points.std(axis=0), axis=1)
    np.testing.assert_allclose(radii, np.sqrt(2), rtol=0.03)


def test_a_short_record_gets_a_short_window_unless_it_repeats(lorenz):
    t, x = lorenz[0][:1000], lorenz[1][:1000, 0]
    assert sincfit.embed(t, x).window / 20 == pytest.approx(0.0125, rel=0.1)
    assert sincfit.embed(t, np.sin(5 * t)).window / 20 == pytest.approx(0.04, rel=0.1)


def test_a_noisy_part_is_refined_and_does_not_set_the_window(lorenz, noisy):
    t, x = lorenz[0], lorenz[1][:, 0]
    y = noisy(x, np.where(t > 200, 0.3, 0.01))
    assert sincfit.embed(t, y).window == pytest.approx(0.74, rel=0.15)
    found = sincfit.embed(t, y, delay=0.2, dimension=2)
    misses = found.points[:, 0] - CubicSpline(t, x)(found.t - 0.1)
    assert misses[found.t > 205].std() < 0.075 * x.std()


def test_the_first_modes_do_not_depend_on_the_dimension():
    fewer, more = (sincfit.embed(T, wave(T), dimension=count) for count in (2, 4))
    np.testing.assert_allclose(fewer.points, more.points[:, :2], atol=1e-12)


def test_blocks_of_the_hankel_matrix_give_its_svd(monkeypatch):
    monkeypatch.setattr(hankel, "BLOCK", 1000)
    x = np.random.default_rng(0).standard_normal(900).cumsum()
    track = Track(np.arange(900), x[:, None], cycle=32)
    left, values, _ = np.linalg.svd(sliding_window_view(x, 12), full_matrices=False)
    found = hankel.Modes.over(track, 11).coordinates(track, 4).values * np.sqrt(12)
    np.testing.assert_allclose(np.abs(found), np.abs(left * values)[:, :4], atol=1e-8)


def test_mutual_information_of_gaussians():
    """Neighbouring sums of four draws correlate by 3/4, 1/2, 1/4 and 0."""
    x = np.convolve(np.random.default_rng(0).standard_normal(20_000), np.ones(4))
    bits = choices.mutual_information(Track(np.arange(len(x)), x[:, None], cycle=8)).y
    np.testing.assert_allclose(
        bits[1:5], -np.log2(1 - np.r_[0.75, 0.5, 0.25, 0] ** 2) / 2, atol=0.1
    )


def test_units_change_nothing(lorenz, noisy):
    t, y = lorenz[0][:5000], noisy(lorenz[1][:5000, 0], 0.05)
    plain, scaled = sincfit.embed(t, y), sincfit.embed(1e-6 * t + 2, 1e3 * y - 1e5)
    np.testing.assert_allclose((scaled.t - 2) * 1e6, plain.t, rtol=1e-4)
    np.testing.assert_allclose(scaled.points / 1e3, plain.points, atol=0.1)
    assert scaled.lyapunov.value / 1e6 == pytest.approx(plain.lyapunov.value, rel=0.03)


def test_channels_keep_their_units_and_need_not_share_times():
    y = np.column_stack([1e-3 * np.sin(T), 1e4 * np.cos(T)])
    y[::2, 0] = y[1::2, 1] = np.nan
    attractor = sincfit.embed(T, y, method="delays", names=["a", "b"])
    assert attractor.names == ("a_0", "b_0")
    expected = np.column_stack([np.sin(attractor.t), np.cos(attractor.t)])
    np.testing.assert_allclose(attractor.points / [1e-3, 1e4], expected, atol=2e-3)


def test_other_cycles_remove_noise_that_a_band_cannot(lorenz, noisy):
    truth = CubicSpline(lorenz[0], lorenz[1][:, 0])
    t = np.sort(np.random.default_rng(2).uniform(0, 100, 2500))

    def error(denoise):
        attractor = sincfit.embed(t, noisy(truth(t), 0.1), delay=0.2, dimension=1, denoise=denoise)
        return np.std(attractor.points[:, 0] - truth(attractor.t))

    assert error(denoise=True) < 0.75 * error(denoise=False)


@pytest.mark.parametrize("shift", [8, 1e7])
def test_no_point_rests_on_a_gap(lorenz, noisy, shift):
    t = lorenz[0][:5000] + shift * (np.arange(5000) >= 2000)
    attractor = sincfit.embed(t, noisy(lorenz[1][:5000, 0], 0.03))
    np.testing.assert_allclose(attractor.gaps, [t[1999:2001]])
    reach = attractor.window / 2 - 1e-6
    assert not np.any((attractor.t + reach > t[1999]) & (attractor.t - reach < t[2000]))
    assert attractor.t[0] < 1 and attractor.t[-1] > t[-1] - 1


def test_any_smoother_can_stand_in():
    attractor = sincfit.embed(T, wave(T), delay=1, smoother=lambda t, y: CubicSpline(t, -y))
    expected = -wave(attractor.t - attractor.window / 2)
    np.testing.assert_allclose(attractor.points[:, 0], expected, atol=0.1)


def test_a_long_window_holds_no_hankel_matrix():
    t = np.arange(30_000) / 5
    tracemalloc.start()
    attractor = sincfit.embed(t, np.sin(t), method="svd", delay=0.4, window=200, dimension=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 500 * len(attractor.t) / 4


def test_the_points_go_to_discover():
    attractor = sincfit.embed(T[:600], np.sin(2 * T[:600]))
    model = sincfit.discover(attractor.t, attractor.points, names=attractor.names, degree=1)
    jacobian = [[side.diff(name) for name in attractor.names] for side in model.equations.values()]
    assert np.linalg.eigvals(np.array(jacobian, float)).imag.max() == pytest.approx(2, rel=0.01)


def test_dates_survive_saving(tmp_path):
    dates = np.datetime64("2020-01-01") + (T * 3.6e6).astype("timedelta64[ms]")
    attractor = sincfit.embed(dates, wave(T), delay=np.timedelta64(30, "m"), time_unit="h")
    assert attractor.delay == pytest.approx(0.5) and attractor.t.dtype.kind == "M"
    attractor.save(tmp_path / "saved")
    for copy in sincfit.load(tmp_path / "saved"), pickle.loads(pickle.dumps(attractor)):
        assert repr(copy) == repr(attractor)
        np.testing.assert_array_equal(copy.t, attractor.t)
        np.testing.assert_array_equal(copy.points, attractor.points)


def test_the_first_format_still_opens_and_plots():
    attractor = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    np.testing.assert_allclose(attractor.points[:, 1], np.sin(attractor.t), atol=1e-3)
    assert attractor.behaviour == "regular" and not attractor.points.flags.writeable
    assert [axis.name for axis in attractor.plot(ax=Figure())[:2]] == ["rectilinear", "3d"]
    (own,) = attractor.plot(ax=Figure().add_subplot())
    assert (own.get_xlabel(), own.get_ylabel()) == attractor.names[:2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": 0 * T}, "constant, so"),
        ({"y": np.eye(1, len(T), 77)[0]}, "constant but for its wild values"),
        ({"t": T[:10], "y": wave(T[:10])}, "too few samples"),
        ({"t": np.column_stack([T, T])}, "shape"),
        ({"y": np.ones((2000, 40))}, "at most 32"),
        ({"delay": -1}, "positive"),
        ({"window": 500}, "longer than any unbroken stretch"),
        ({"delay": 1, "window": 2, "dimension": 3}, "one too many"),
        ({"delay": 1e-6, "window": 1}, "lengthen the delay"),
        ({"dimension": 2.5}, "whole number"),
        ({"method": "pca"}, "method must be"),
        ({"smoother": "spline"}, "smoother must be"),
        ({"smoother": lambda t, y: lambda at: np.nan * at}, "finite"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(sincfit.InputError, match=message):
        sincfit.embed(**{"t": T, "y": wave(T)} | change)
