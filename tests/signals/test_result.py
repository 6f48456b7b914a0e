"""The result as an object: its shapes, its plot and its file."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

import sincfit

T = np.linspace(0, 10, 200)
NOISE = 0.01 * np.random.default_rng(0).standard_normal((200, 3))
Y = np.c_[np.sin(9 * T), np.exp(-20 * (T - 5) ** 2), T + (T > 3)] + NOISE
Y[20, 0] = -999.99
FIT = sincfit.fit(T, Y, names=["tone", "$peak_", "step"])


def test_the_shape_of_the_times_replaces_the_sample_axis():
    single = sincfit.fit(T[:, None], Y[:, 0])
    for t in 1.0, [], [1, 2], np.ones((2, 4)):
        for read in "__call__", "std", "local_bandwidth":
            assert getattr(single, read)(t).shape == np.shape(t)
            assert getattr(FIT, read)(t).shape == (*np.shape(t), 3)
        assert FIT.integrate(0, t).shape == (*np.shape(t), 3)
    assert isinstance(single.noise, float)
    assert FIT.noise.shape == FIT.bandwidth.shape == (3,)


def test_a_derivative_is_a_function_of_its_own():
    slope = FIT.derivative()
    assert_allclose(slope(T, 1), FIT(T, 2), atol=1e-9)
    assert_allclose(slope.std(T), FIT.std(T, 1))
    assert_allclose(slope.integrate(9, 4), FIT(4) - FIT(9), atol=1e-8)
    for nu in -1, 1.5, 1000:
        with pytest.raises(ValueError, match="whole number"):
            FIT(T, nu)


def test_the_result_does_not_change_with_the_inputs():
    y = Y[:, 1].copy()
    f = sincfit.fit(T, y)
    y[:] = 0
    assert_array_equal(f.y, Y[:, 1])


def test_threads_give_the_same_fit():
    with ThreadPoolExecutor(3) as pool:
        values = list(pool.map(lambda y: sincfit.fit(T, y)(T), Y.T))
    assert_allclose(np.transpose(values), FIT(T), atol=1e-9)


def test_the_plot_shows_each_channel_and_derivative():
    axes = FIT.plot(2)
    axes[0, 0].figure.canvas.draw()
    assert axes.shape == (3, 3)
    t, slope = axes[1, 0].lines[0].get_data()
    assert_allclose(slope, FIT(t, 1)[:, 0], atol=1e-8)
    assert axes[0, 0].get_ylim()[0] > -2  # the −999.99 does not set the scale
    plt.close("all")


DATES = np.datetime64("2024-01-01") + np.arange(200).astype("timedelta64[h]")


@pytest.mark.parametrize(
    ("f", "t"),
    [
        (FIT, T),
        (FIT.derivative(), T),
        (sincfit.fit(DATES, Y[:, 1], time_unit="day"), DATES),
        (sincfit.fit(T, Y[:, 0], period=2 * np.pi / 9), T + 20),
    ],
)
def test_a_saved_fit_opens_whole(f, t, tmp_path):
    f.save(tmp_path / "f.safetensors")
    for copy in sincfit.load(tmp_path / "f.safetensors"), pickle.loads(pickle.dumps(f)):
        assert_array_equal(copy.derivatives(t, 2), f.derivatives(t, 2))
        assert_array_equal(copy.t, f.t)
        assert_array_equal(copy.outliers, f.outliers)
        assert repr(copy) == repr(f)


def test_a_file_of_format_1_still_opens():
    f = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    assert_allclose(f(2.0), [np.sin(18), 0, 2], atol=0.01)
    assert_allclose(f.std(2.0, 1), FIT.std(2.0, 1), rtol=0.5)
    assert f.names == FIT.names


def test_files_that_are_not_models_are_refused(tmp_path):
    path = tmp_path / "f"
    with pytest.raises(ValueError, match="no such file"):
        sincfit.load(path)
    FIT.save(path)
    headers = {
        "newer": {"version": 99},
        "damaged": {"version": 1, "kind": "series", "settings": {}},
    }
    contents = {
        name: safetensors.numpy.save({}, {"sincfit": json.dumps(h)}) for name, h in headers.items()
    }
    contents |= {"cut short": path.read_bytes()[:-9], "not a sincfit model": pickle.dumps(1)}
    for message, content in contents.items():
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            sincfit.load(path)
