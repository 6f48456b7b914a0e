"""Samples as people really bring them, and the options that describe them."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import sincfit

RNG = np.random.default_rng(0)
T = np.sort(RNG.uniform(0, 10, 300))
NOISE = RNG.standard_normal(300)
Y = np.sin(T) + 0.05 * NOISE
PLAIN = sincfit.fit(T, Y)


@pytest.mark.parametrize("time_scale", [1e-6, 1, 1e3])
@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e3, 0), (-1e60, 0), (1, 1e6)])
def test_units_and_offsets_change_nothing(time_scale, scale, offset):
    t = (T + 1e3) * time_scale
    f = sincfit.fit(t, Y * scale + offset)
    assert_allclose((f(t) - offset) / scale, PLAIN(T), atol=1e-6)
    assert_allclose(f.std(t, 1) * time_scale / abs(scale), PLAIN.std(T, 1), rtol=1e-4)
    assert f.bandwidth * time_scale == pytest.approx(PLAIN.bandwidth, rel=1e-4)


def test_order_and_copied_rows_change_nothing():
    order = RNG.permutation(600) % 300
    assert_allclose(sincfit.fit(T[order], Y[order])(T), PLAIN(T), atol=1e-12)


def test_repeated_times_are_replicates():
    t = RNG.permutation(np.repeat(np.linspace(0, 10, 20), 15))
    f = sincfit.fit(t, np.sin(t) + 0.1 * NOISE)
    assert f.noise == pytest.approx(0.1, rel=0.1)
    assert_allclose(f(t), np.sin(t), atol=0.06)


@pytest.mark.parametrize("missing", [np.nan, np.inf, np.ma.masked])
def test_missing_values_are_counted_and_the_rest_used(missing):
    t, y = T.copy(), np.ma.array(Y, copy=True)
    y[[0, 50]], t[70] = missing, np.nan
    f = sincfit.fit(t, y)
    assert_allclose(f(T), np.sin(T), atol=0.05)
    assert "3 rows" in repr(f)


def test_channels_never_measured_together():
    y = np.full((300, 2), np.nan)
    y[::2, 0], y[1::2, 1] = np.sin(T[::2]), np.cos(T[1::2])
    f = sincfit.fit(T, pd.DataFrame(y, columns=["sine", "cosine"]))
    assert_allclose(f(T, 1), np.c_[np.cos(T), -np.sin(T)], atol=1e-3)
    assert f.names == ("sine", "cosine")


def test_a_channel_is_nan_where_it_was_not_measured():
    f = sincfit.fit(T, np.c_[Y, np.where(T < 5, Y, np.nan)])
    assert np.isnan(f(8)).tolist() == [False, True]


def test_nanosecond_integers_keep_their_digits():
    t = 1_700_000_000_000_000_000 + np.arange(100)
    assert_allclose(sincfit.fit(t, np.arange(100) / 2)(t, 1), 0.5)


DAYS = pd.date_range("2024-03-01", periods=60, freq="D", tz="UTC")


@pytest.mark.parametrize(
    "t",
    [
        DAYS.tz_convert("Europe/Paris"),
        pd.Series(DAYS.tz_convert("America/Lima")),
        DAYS.tz_localize(None).to_numpy().astype("datetime64[D]"),
        list(DAYS.to_pydatetime()),
        list(DAYS.date),
        [day.isoformat() for day in DAYS],
    ],
)
def test_dates(t):
    y = 3.0 * np.arange(60)
    assert sincfit.fit(t, y)("2024-03-11", 1) == pytest.approx(3 / 86400)
    daily = sincfit.fit(t, y, time_unit="day")
    assert_allclose(daily(t), y, atol=1e-6)
    assert daily(datetime.datetime(2024, 3, 11, 12)) == pytest.approx(31.5)
    assert daily.integrate("2024-03-01", "2024-03-03") == pytest.approx(6)
    assert daily.domain[1] == np.datetime64("2024-04-29")
    with pytest.raises(ValueError, match="times are dates"):
        daily(3.0)


def test_months_and_durations():
    months = np.arange("1600-01", "1605-01", dtype="datetime64[M]")
    season = np.sin(np.arange(60) * np.pi / 6)
    assert_allclose(
        sincfit.fit(months, season, period=1, time_unit="year")(months), season, atol=0.03
    )
    waits = pd.to_timedelta(np.arange(20), "min")
    f = sincfit.fit(waits, np.arange(20), time_unit="h")
    assert f(datetime.timedelta(minutes=5), 1) == pytest.approx(60)


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        ([100], -999.99),
        (range(100, 112), -999.99),
        ([0, 299], 50),
        ([7, 8], 9.97e36),
        ([30, 31, 90], 32767),
        (range(5, 300, 13), 2.5),
    ],
)
def test_wild_values_are_set_aside_and_named(rows, value):
    y = Y.copy()
    y[list(rows)] = value
    f = sincfit.fit(T, y)
    assert np.flatnonzero(f.outliers).tolist() == list(rows)
    assert_allclose(f(T), np.sin(T), atol=0.06)
    assert f"{value:g}" in repr(f)


def test_wild_values_can_be_kept():
    assert not sincfit.fit(T, Y + 2 * (np.arange(300) == 99), keep_outliers=True).outliers.any()


@pytest.mark.parametrize(
    "signal",
    [
        lambda t: np.exp(-(((t - 5) / 0.04) ** 2)),
        lambda t: np.exp(4 * np.sin(20 * t)) / 50,
        lambda t: np.exp(-20 * t),
        lambda t: 99.0 * (t > 5),
    ],
)
def test_real_peaks_and_steps_are_not_wild(signal):
    t = np.linspace(0, 10, 300)
    f = sincfit.fit(t, signal(t) + 0.01 * NOISE)
    assert not f.outliers.any()
    assert_allclose(f(t), signal(t), atol=0.06)


def test_a_stated_bandwidth_removes_what_lies_above_it():
    f = sincfit.fit(T, Y + 0.3 * np.sin(12 * T), bandwidth=0.5)
    assert f.bandwidth == 0.5
    assert np.std(f(T) - np.sin(T)) < 0.06


def test_a_lower_bandwidth_is_never_rougher():
    roughness = [
        np.std(sincfit.fit(T, Y, bandwidth=b)(T, 2)) for b in (1e-9, 0.02, 0.05, 0.09, 0.3)
    ]
    assert roughness == sorted(roughness)


def test_a_stated_period_holds_everywhere():
    def wave(t):
        return np.exp(np.sin(2 * np.pi * t / 1.7))

    f, far = sincfit.fit(T, wave(T) + 0.05 * NOISE, period=1.7), np.linspace(-20, 30, 500)
    assert_allclose(f(far), wave(far), atol=0.04)
    assert_allclose(f(far + 1.7, 2), f(far, 2), atol=1e-7)
    assert f.integrate(-3, 14) == pytest.approx(17 * np.i0(1), rel=0.01)


def test_a_periodic_square_wave_keeps_its_jumps():
    f = sincfit.fit(T, ((T - 0.02) % 2 < 1) + 0.05 * NOISE, period=2)
    assert_allclose(f(T), (T - 0.02) % 2 < 1, atol=0.03)


def test_angles_are_followed_through_turns_wild_values_and_gaps():
    turned = 200 * T + 10 * np.sin(T)
    y = np.c_[(turned + NOISE) % 360, Y]
    y[[50, 220], 0] += 175
    y[(T > 4) & (T < 6), 0] = np.nan
    f = sincfit.fit(T, y, wrap=[360, None])
    assert_allclose(f(T)[:, 0], turned, atol=2)
    assert_array_equal(f(T)[:, 1], PLAIN(T))


def test_a_period_hidden_by_sparse_sampling_is_found():
    f = sincfit.fit(10 * T, np.sin(130 * T) + 0.05 * NOISE)
    assert f.period == pytest.approx(2 * np.pi / 13, rel=1e-4)
    assert "found a period" in repr(f)


@pytest.mark.parametrize("y", [NOISE, sum(np.sin(rate * T) for rate in (130, 173, 211, 257, 301))])
def test_unresolved_signals_get_a_warning(y):
    with pytest.warns(sincfit.FitWarning, match="too sparse"):
        assert sincfit.fit(T, y).warnings


def test_errors_that_are_far_too_small_get_a_warning():
    with pytest.warns(sincfit.FitWarning, match="times the stated errors"):
        f = sincfit.fit(T, Y, errors=0.005)
    assert_allclose(f.std(T), PLAIN.std(T), rtol=0.3)


def test_ten_samples_are_enough():
    t = np.linspace(0, 3, 10)
    assert_allclose(sincfit.fit(t, np.sin(t))(t, 1), np.cos(t), atol=0.01)


@pytest.mark.parametrize(
    ("t", "y", "options", "message"),
    [
        ([0, 1], [0, 1], {}, "too few samples"),
        ([], [], {}, "too few samples"),
        (np.ones(20), np.arange(20), {}, "too few samples"),
        (T, Y * np.nan, {}, "too few samples"),
        (T * np.nan, Y, {}, "too few samples"),
        (T, Y[1:], {}, r"shape \(300,\)"),
        (np.c_[T, T, T, T], Y, {}, r"shape \(n,\)"),
        (T, Y + 1j, {}, "complex"),
        (T, ["a"] * 300, {}, "must hold numbers"),
        (["01/02/2024"] * 300, Y, {}, "ISO date"),
        (T, Y * 1e200, {}, "rescale"),
        (T, Y, {"bandwidth": 0}, "bandwidth must be a positive"),
        (T, Y, {"period": -1}, "period must be a positive"),
        (T, Y, {"errors": 0}, "errors must be positive"),
        (T, Y, {"errors": [1, 2]}, "errors must be one number"),
        (T, Y, {"wrap": True}, "full turn"),
        (T, Y, {"time_unit": "day"}, "dates only"),
        (T, Y, {"names": ["a", "b"]}, "1 channels"),
        (np.broadcast_to(0.0, 10**9), np.broadcast_to(0.0, 10**9), {}, "too many samples"),
    ],
)
def test_bad_input_names_its_cause(t, y, options, message):
    with pytest.raises(ValueError, match=message):
        sincfit.fit(t, y, **options)


@pytest.mark.filterwarnings("ignore::sincfit.FitWarning")
@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 30) | st.floats(-1e3, 1e3, width=32),
            st.sampled_from([0, 1, -999.99, np.nan]) | st.floats(-1e6, 1e6, width=32),
        ),
        min_size=4,
        max_size=60,
    ),
    st.sampled_from([{}, {"period": 7}, {"bandwidth": 0.2}, {"errors": 0.1}, {"wrap": 360}]),
)
def test_any_samples_give_a_finite_fit_or_a_clear_error(rows, options):
    t, y = np.array(rows).T
    try:
        f = sincfit.fit(t, y, **options)
    except sincfit.InputError as error:
        assert "too few samples" in str(error)
    else:
        assert np.isfinite(f.derivatives(np.linspace(*f.domain, 50), 2)).all()
        assert repr(f)


def test_frequent_dropouts_and_runs_of_small_codes_are_set_aside():
    dropped = np.random.default_rng(1).random(300) < 0.12
    assert_array_equal(sincfit.fit(T, np.where(dropped, 0, 20 + Y)).outliers, dropped)
    coded = (T > 4) & (T < 4.4)
    assert_array_equal(sincfit.fit(T, np.where(coded, -99.9, 50 + 50 * Y)).outliers, coded)


@pytest.mark.filterwarnings("ignore::sincfit.FitWarning")
def test_very_noisy_angles_gain_no_turns():
    f = sincfit.fit(T, (40 * np.sin(T / 2) + 55 * NOISE) % 360, wrap=360)
    assert np.ptp(f(T)) < 120


def test_a_fast_cycle_on_a_trend_gets_a_warning():
    with pytest.warns(sincfit.FitWarning, match="a cycle of period 0.483"):
        sincfit.fit(10 * T, np.sin(130 * T) + T + 0.05 * NOISE)


def test_calendar_periods():
    months = pd.period_range("2020-01", periods=24, freq="M")
    assert sincfit.fit(months, np.full(24, 3))("2021-03-15") == 3
