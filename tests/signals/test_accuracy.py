"""Fits against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, lfilter

import sincfit
from sincfit.signals.outliers import wild_values

EVEN = np.linspace(0, 10, 400)
RANDOM = np.sort(np.random.default_rng(0).uniform(0, 10, 300))


def noise(t, size, seed=1):
    return size * np.random.default_rng(seed).standard_normal(len(t))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def inside_band(f, t, truth, nu=0):
    return np.mean(np.abs(f(t, nu) - truth) < 1.96 * f.std(t, nu))


@pytest.mark.parametrize("t", [EVEN, RANDOM])
def test_exact_samples_give_exact_derivatives_and_integrals(t):
    f = sincfit.fit(t, np.sin(t))
    for nu, tolerance in enumerate([1e-6, 2e-5, 3e-4, 3e-3]):
        assert_allclose(f(t, nu), np.sin(t + nu * np.pi / 2), atol=tolerance)
    assert_allclose(f.integrate(t[0], t), np.cos(t[0]) - np.cos(t), atol=1e-6)
    assert f.noise < 1e-6


@pytest.mark.parametrize("coefficients", [[0], [3.3], [2, 1], [-4.9, 3, 1]])
def test_polynomials_come_back(coefficients):
    f = sincfit.fit(RANDOM, np.polyval(coefficients, RANDOM))
    assert_allclose(f(RANDOM, 1), np.polyval(np.polyder(coefficients), RANDOM), atol=1e-7)


def test_the_error_falls_as_the_root_of_the_sample_count():
    errors = []
    for n in 300, 30_000:
        t = np.linspace(0, 10, n)
        fits = [sincfit.fit(t, np.sin(t * t / 8) + noise(t, 0.1, seed)) for seed in range(3)]
        errors.append(rms([f(t) - np.sin(t * t / 8) for f in fits]))
        assert fits[0].noise == pytest.approx(0.1, rel=0.1)
    assert 6 < errors[0] / errors[1] < 14


def test_the_band_holds_about_95_percent_of_the_truth():
    shares = []
    for seed in range(6):
        for signal in (
            np.sin,
            lambda t: 1 / (1 + 4 * (t - 4) ** 2),
            lambda t: np.tanh(3 * np.sin(t)),
        ):
            f = sincfit.fit(RANDOM, signal(RANDOM) + noise(RANDOM, 0.03, seed))
            slope = signal(RANDOM + 1e-20j).imag / 1e-20
            shares.append(
                [inside_band(f, RANDOM, signal(RANDOM)), inside_band(f, RANDOM, slope, 1)]
            )
    assert_allclose(np.mean(shares, axis=0), 0.95, atol=0.035)


def test_the_bandwidth_follows_the_signal():
    peak = np.exp(-(((EVEN - 6) / 0.15) ** 2))
    f = sincfit.fit(EVEN, np.sin(EVEN / 2) + peak + noise(EVEN, 0.01))
    assert f.local_bandwidth(6) > 5 * f.local_bandwidth(2)
    assert rms(f(EVEN[:180], 1) - np.cos(EVEN[:180] / 2) / 2) < 0.02
    assert f(6) == pytest.approx(np.sin(3) + 1, abs=0.02)


def test_tones_carry_a_season_across_a_gap():
    def season(t):
        return 0.3 * t + np.sin(9 * t) + 0.3 * np.sin(18 * t + 1)

    t = EVEN[(EVEN < 4) | (EVEN > 6)]
    f = sincfit.fit(t, season(t) + noise(t, 0.05))
    assert_allclose(f(EVEN), season(EVEN), atol=0.06)
    frequency, power = f.spectrum()
    assert frequency[5 + power[5:].argmax()] == pytest.approx(9 / (2 * np.pi), abs=0.1)


def test_the_spectrum_integrates_to_the_variance():
    frequency, power = sincfit.fit(EVEN, 3 * np.sin(2 * np.pi * 2 * EVEN)).spectrum()
    assert power.sum() * frequency[1] == pytest.approx(4.5, rel=0.01)


@pytest.mark.parametrize("size", [0, 0.02, 0.1])
@pytest.mark.parametrize("t", [EVEN, RANDOM])
def test_a_jump_does_not_ring(t, size):
    truth = np.sin(t) + (t > 4.4)
    f = sincfit.fit(t, truth + noise(t, size))
    assert_allclose(f.jumps, [4.4], atol=0.06)
    assert_allclose(f(t), truth, atol=size + 1e-5)
    assert rms(f(t, 1) - np.cos(t)) < size + 1e-4
    assert f.integrate(1, 9) == pytest.approx(np.cos(1) - np.cos(9) + 4.6, abs=0.06 + size)


def test_every_jump_of_a_long_square_wave_is_found():
    t = np.linspace(0, 10, 4000)
    f = sincfit.fit(t, np.sign(np.sin(14 * t + 1)) + noise(t, 0.05))
    assert_allclose(f.jumps, (np.pi * np.arange(1, 45) - 1) / 14, atol=0.003)
    assert rms(f(t, 1)) < 0.1


def test_a_kink_stays_sharp():
    f = sincfit.fit(EVEN, np.abs(EVEN - 4.02) + noise(EVEN, 0.005))
    assert_allclose(f(EVEN, 1), np.sign(EVEN - 4.02), atol=0.02)
    assert len(f.jumps) == 0


@pytest.mark.parametrize("stated", [False, True])
def test_the_band_follows_noise_that_varies(stated):
    t = np.linspace(0, 10, 2000)
    errors = 0.01 + 0.003 * t**2
    f = sincfit.fit(t, np.sin(t) + noise(t, errors), errors=errors if stated else None)
    assert f.std(9) > 4 * f.std(1)
    assert_allclose(f(t[:300]), np.sin(t[:300]), atol=0.005)
    assert f.noise == pytest.approx(rms(errors), rel=0.15)


def test_stated_errors_set_the_least_width_of_the_band():
    narrow, wide = (sincfit.fit(EVEN, 2 * EVEN, errors=error).std(5) for error in (0.1, 1))
    assert wide == pytest.approx(10 * narrow, rel=0.05)
    assert 1 < wide * np.sqrt(len(EVEN)) < 2


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_correlated_noise_is_not_taken_for_signal(correlation):
    t = np.linspace(0, 10, 8000)
    wander = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise(t, 0.05))
    f = sincfit.fit(t, np.sin(t) + wander)
    assert rms(f(t, 1) - np.cos(t)) < 0.04
    assert inside_band(f, t, np.cos(t), 1) > 0.8
    assert "correlated" in repr(f)


def test_a_faint_hum_is_not_taken_for_noise():
    t = np.linspace(0, 10, 2000)
    truth = np.sin(t) + 0.05 * np.sin(400 * t)
    assert rms(sincfit.fit(t, truth + noise(t, 0.01))(t) - truth) < 0.003


def test_rounding_steps_are_not_jumps():
    t = np.linspace(0, 10, 2000)
    f = sincfit.fit(t, np.round(10 * np.sin(t)).astype(int))
    assert rms(f(t, 1) - 10 * np.cos(t)) < 0.2
    assert_allclose(sincfit.fit(np.arange(100), np.arange(100) // 2)(50, 1), 0.5, atol=0.01)


def drifting(n):
    t = np.sort(np.random.default_rng(2).uniform(0, 1, n))
    return t, np.sin(900 * t * (1 + t)), 900 * (1 + 2 * t) * np.cos(900 * t * (1 + t))


def wide_band(n):
    spectrum = np.fft.rfft(noise(range(n), 1, 3)) * np.exp(-((np.fft.rfftfreq(n) / 0.25) ** 8))
    slope = np.fft.irfft(2j * np.pi * np.fft.rfftfreq(n) * spectrum)
    return np.arange(n), np.fft.irfft(spectrum), slope


@pytest.mark.parametrize("record", [drifting, wide_band])
def test_long_records_are_seamless(record, tmp_path):
    t, truth, slope = record(20_000)
    f = sincfit.fit(t, truth + noise(t, 0.02))
    assert len(f.channels[0].curve.patches) > 3
    assert rms(f(t, 1) - slope) < 0.04 * rms(slope)
    assert inside_band(f, t, slope, 1) > 0.9
    assert rms(f.std(t, 1)) < 1.6 * rms(f(t, 1) - slope)
    assert f.noise == pytest.approx(0.02, rel=0.1)
    inner, step = t[1:-1], 1e-3 * t[-1] / len(t)
    for nu in range(3):
        differences = (f(inner + step, nu) - f(inner - step, nu)) / (2 * step)
        assert_allclose(f(inner, nu + 1), differences, atol=1e-4 * rms(differences))
    assert f.derivative().integrate(t[5], t[-5]) == pytest.approx(f(t[-5]) - f(t[5]), abs=1e-6)
    assert_allclose(f.std(t, 1)[::500], f.std(t[::500], 1), rtol=0.02)
    f.save(tmp_path / "f")
    assert np.array_equal(sincfit.load(tmp_path / "f").derivatives(t), f.derivatives(t))


def test_a_jump_in_a_wide_band_record_is_found():
    t, truth, _ = wide_band(12_000)
    f = sincfit.fit(t, truth + 8 * (t > 6000) + noise(t, 0.02))
    assert_allclose(f.jumps, [6000.5])


def test_a_huge_gap_is_bridged_with_an_honest_band():
    t, gap = np.r_[EVEN, EVEN + 5000], np.linspace(11, 4999, 200)
    f = sincfit.fit(t, np.sin(t) + noise(t, 0.05))
    assert rms(f(t, 1) - np.cos(t)) < 0.04
    assert np.abs(f(gap)).max() < 1.1
    assert min(inside_band(f, gap, np.sin(gap)), inside_band(f, gap, np.cos(gap), 1)) > 0.9


@pytest.mark.parametrize("strays", [[-1e5], [1e5], [300, 301]])
def test_stray_times_spoil_nothing(strays):
    t = np.r_[EVEN, strays]
    f = sincfit.fit(t, np.sin(t) + noise(t, 0.02))
    assert_allclose(f(t), np.sin(t), atol=0.15)
    assert rms(f(EVEN, 1) - np.cos(EVEN)) < 0.02


def test_logarithmic_times():
    t = np.logspace(-3, 3, 200)
    truth = np.tanh(np.log10(t))
    assert rms(sincfit.fit(t, truth + noise(t, 0.01))(t) - truth) < 0.006


def test_extrapolation_continues_a_trend_and_admits_doubt():
    f = sincfit.fit(EVEN, 2 * EVEN + noise(EVEN, 0.01))
    assert np.isnan([f(-0.1), f.std(10.1), f.integrate(0, 11)]).all()
    assert f(20, extrapolate=True) == pytest.approx(40, abs=0.05)
    assert f.integrate(-5, 20, extrapolate=True) == pytest.approx(375, abs=0.5)
    wavy, far = sincfit.fit(EVEN, np.sin(EVEN * EVEN / 9) + noise(EVEN, 0.01)), np.arange(11, 60)
    miss = wavy(far, extrapolate=True) - np.sin(far * far / 9)
    assert np.mean(np.abs(miss) < 3 * wavy.std(far, extrapolate=True)) > 0.9


@pytest.mark.parametrize(("n", "width"), [(2000, 1), (20_000, 1.5), (20_000, 3)])
def test_a_narrow_peak_in_a_long_record_survives(n, width):
    t = np.arange(n)
    peak = 100 * np.exp(-0.5 * ((t - 700.3) / width) ** 2)
    f = sincfit.fit(t, peak + noise(t, 1))
    assert_allclose(f(t), peak, atol=3.5)


def test_jumps_every_ten_samples_do_not_ring():
    t = np.arange(1000)
    f = sincfit.fit(t, t // 10 % 2 + noise(t, 0.02))
    assert_allclose(f.jumps, np.arange(9.5, 990, 10))


def test_a_few_samples_that_thin_out_follow_a_fast_start():
    t = np.array([0, 0.25, 0.5, 1, 2, 4, 6, 8, 12, 24])
    dose = 10 * (np.exp(-0.2 * t) - np.exp(-2 * t))
    for seed in range(5):
        assert_allclose(sincfit.fit(t, dose + noise(t, 0.1, seed))(t), dose, atol=0.35)


def test_readings_that_a_logger_repeats_count_once():
    t = np.arange(1000)
    f = sincfit.fit(t, np.repeat(np.sin(t[::5] / 50) + noise(t[::5], 0.02), 5))
    assert rms(50 * f(t, 1) - np.cos(t / 50)) < 0.03
    assert "800 rows only repeat" in repr(f)


def test_a_coarse_thermometer_is_not_exact():
    t = np.linspace(0, 10, 1000)
    f = sincfit.fit(t, np.round(3 * np.sin(t)) / 2)
    assert len(f.jumps) == 0
    assert inside_band(f, t, 1.5 * np.sin(t)) > 0.9


def test_the_band_under_a_stated_bandwidth_allows_for_correlated_noise():
    t = np.arange(5000)
    wanders = [lfilter([0.05 * np.sqrt(0.19)], [1, -0.9], noise(t, 1, seed)) for seed in range(4)]
    fits = [sincfit.fit(t, np.sin(t / 100) + wander, bandwidth=0.004) for wander in wanders]
    assert np.mean([inside_band(f, t, np.sin(t / 100)) for f in fits]) > 0.85


def test_a_few_noisy_samples_are_not_taken_for_exact():
    t = np.linspace(0, 1, 6)
    assert min(sincfit.fit(t, 4 * t * t + noise(t, 0.1, seed)).noise for seed in range(10)) > 0.01


def test_levels_that_differ_in_their_last_bits_are_one_level():
    t = np.linspace(0, 20, 2000)
    tare = np.random.default_rng(0).uniform(1, 2, 2).round(1)[np.arange(2000) % 97 // 96]
    y = np.sin(t).round(1)
    jittered = (y + tare) - tare
    assert len(np.unique(jittered)) > len(np.unique(y))
    assert_allclose(sincfit.fit(t, jittered)(t, 1), sincfit.fit(t, y)(t, 1), atol=1e-4)


@pytest.mark.parametrize(
    ("width", "height", "rate"), [(10, 0.5, 0), (100, 0.15, 0), (40, 0.5, 0.8)]
)
def test_a_low_event_in_a_long_record_is_kept(width, height, rate):
    t = np.arange(300_000.0)
    since = t - 212_345
    x = np.sin(t / 5e4) + height * np.exp(-0.5 * (since / width) ** 2) * np.cos(rate * since)
    near = np.abs(since) < width
    assert rms(sincfit.fit(t, x + noise(t, 0.1))(t[near]) - x[near]) < height / 4


@pytest.mark.parametrize(("degrees", "seed"), [(2, 1), (4, 2), (4, 3)])
def test_heavy_tailed_noise_is_not_followed(degrees, seed):
    t = np.linspace(0, 1, 100_000)
    x = np.sin(20 * t) + 0.3 * np.sin(53 * t)
    y = x + 0.1 * np.random.default_rng(seed).standard_t(degrees, len(t))
    assert rms(sincfit.fit(t, y)(t) - x) < 0.008
    peak = 3 * np.exp(-0.5 * ((t - 0.6) / 6e-5) ** 2)
    assert np.abs(sincfit.fit(t, y + peak)(t) - x - peak)[peak > 1].max() < 1


@pytest.mark.parametrize("hold", [1, 4])
def test_long_runs_at_a_limit_stay_in_the_fit(hold):
    t = np.arange(3000.0)
    sun = np.maximum(np.sin(t / 46), 0)
    logged = np.repeat((sun + noise(t, 0.03) * (sun > 0))[::hold], hold)
    assert rms(sincfit.fit(t, logged)(t) - sun) < 0.015


@pytest.mark.parametrize("corner", [0.6, 0.85])
def test_noise_behind_an_anti_aliasing_filter_is_noise(corner):
    t = np.linspace(0, 30, 5000)
    f = sincfit.fit(t, np.sin(t) + lfilter(*butter(4, corner), noise(t, 0.1)))
    assert rms(f(t, 1) - np.cos(t)) < 0.02
    assert inside_band(f, t, np.sin(t)) > 0.8


def test_a_flat_band_on_a_drift_is_signal():
    t = np.linspace(0, 15, 4000)
    x = 5 * np.sin(t) + lfilter(*butter(6, 0.15), noise(t, 2, seed=2))
    assert rms(sincfit.fit(t, x + noise(t, 0.02))(t) - x) < 0.02


def test_lone_samples_in_wide_gaps_are_seldom_wild():
    t = np.sort(np.random.default_rng(3).uniform(0, 1000, 12_000))
    x = np.exp(0.5 * np.sin(2 * np.pi * t + 3 * np.sin(t / 3))) * (1 + 0.5 * np.sin(t))
    assert wild_values(t, x + noise(t, 0.05), np.ones(len(t))).sum() <= 1
