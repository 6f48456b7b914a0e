"""What `embed` concludes about records whose nature is known."""

import warnings

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.signal import lfilter

import sincfit

WHITE = np.random.default_rng(1).standard_normal(6000)
ROWS = np.arange(6000)


def iterates(step, count=3000):
    states = [(0.123, 0.1)]
    for _ in range(count + 99):
        states.append(step(*states[-1]))
    return np.array(states)[100:, 0]


def test_lorenz_from_one_noisy_state(lorenz, noisy):
    t, states = lorenz
    attractor = sincfit.embed(t, noisy(states[:, 0], 0.01))
    assert attractor.behaviour == "chaotic"
    assert attractor.lyapunov.value == pytest.approx(0.906, rel=0.08)
    assert float(attractor.correlation_dimension) == pytest.approx(2.05, rel=0.06)
    for estimate in attractor.lyapunov, attractor.correlation_dimension:
        low, high = estimate.range
        read = estimate.y[(estimate.x >= low) & (estimate.x <= high)]
        assert len(read) > 2 and read.mean() == pytest.approx(estimate.value)


@pytest.mark.parametrize("share", [0, 0.05, 0.3])
def test_noise_makes_no_false_first_minimum(lorenz, noisy, share):
    t, states = lorenz
    attractor = sincfit.embed(t[:5000], noisy(states[:5000, 0], share))
    assert 0.15 < attractor.delay < 0.23


@pytest.mark.parametrize(
    ("step", "exponent", "dimension"),
    [
        (lambda x, y: (1 - 1.4 * x * x + y, 0.3 * x), 0.419, 1.21),
        (lambda x, _: (min(x / 0.85, (1 - x) / 0.15), 0), 0.423, 1),  # the entropy of 0.85
    ],
)
def test_a_map_keeps_its_samples(step, exponent, dimension):
    x = iterates(step)
    attractor = sincfit.embed(ROWS[: len(x)], x)
    np.testing.assert_allclose(attractor.points, np.column_stack([x[:-1], x[1:]]), atol=1e-12)
    assert attractor.lyapunov.value == pytest.approx(exponent, rel=0.1)
    assert attractor.correlation_dimension.value == pytest.approx(dimension, rel=0.07)
    with pytest.raises(ValueError, match="whole steps"):
        sincfit.embed(ROWS[: len(x)], x, delay=1.5)


@pytest.mark.parametrize(
    ("x", "dimension"),
    [
        (np.sin(2 * np.pi * ROWS / 32), 1),
        (np.exp(np.sin(0.1 * ROWS)), 1),
        (np.sin(0.3 * ROWS) + 0.7 * np.sin(0.3 * 1.618034 * ROWS), 2),
    ],
)
def test_cycles_and_tori_are_regular(noisy, x, dimension):
    attractor = sincfit.embed(ROWS, noisy(x, 0.02))
    assert (attractor.behaviour, attractor.lyapunov.value) == ("regular", 0)
    assert attractor.correlation_dimension.value == pytest.approx(dimension, rel=0.1)


@pytest.mark.parametrize("poles", [[1], [1, -0.9], [1, 0.9], [1, -1.9, 0.98]])
@pytest.mark.parametrize("uneven", [False, True])
def test_noise_of_any_colour_gets_no_numbers(poles, uneven):
    rows = ROWS[:2000] + uneven * 0.3 * np.tanh(WHITE[-2000:])
    with pytest.warns(sincfit.FitWarning, match="looks like noise|may be noise"):
        attractor = sincfit.embed(rows, lfilter([1], poles, WHITE[:2000]))
    assert np.isnan([attractor.lyapunov.value, attractor.correlation_dimension.value]).all()


@pytest.mark.parametrize("distort", [np.exp, np.abs, lambda x: np.tanh(2 * x)])
def test_distorted_noise_is_not_chaos(distort):
    x = lfilter([1], [1, -1.95, 0.99], WHITE)
    with warnings.catch_warnings(action="ignore", category=sincfit.FitWarning):
        attractor = sincfit.embed(ROWS, distort(x / x.std()))
    assert attractor.behaviour in ("noise", "unclear") and np.isnan(attractor.lyapunov.value)


def test_a_short_record_says_so(lorenz):
    t, states = lorenz
    with pytest.warns(sincfit.FitWarning, match="too short"):
        attractor = sincfit.embed(t[:200], states[:200, 0])
    assert np.isnan(attractor.lyapunov.value) and "too short" in attractor.lyapunov.reason


@pytest.mark.parametrize(
    "x",
    [
        np.sin(0.05 * ROWS) * np.exp(-ROWS / 2000),
        np.sin(0.1 * ROWS) * np.exp(-ROWS / 15_000),
        np.sin(0.1 * ROWS) + ROWS / 20_000,
        np.sin(0.1 * ROWS + 3e-6 * ROWS**2),
    ],
)
def test_a_transient_trend_or_glide_is_no_attractor(x):
    with pytest.warns(sincfit.FitWarning, match="drifts"):
        attractor = sincfit.embed(ROWS, x)
    assert attractor.behaviour == "unclear" and np.isnan(attractor.correlation_dimension.value)


@pytest.mark.parametrize("chaotic", [np.s_[:2500], np.s_[3000:9000], np.s_[10_000:]])
def test_a_change_of_regime_is_no_attractor(lorenz, noisy, chaotic):
    t, states = lorenz
    x = 11 * np.sin(5.7 * t)
    x[chaotic] = states[chaotic, 0]
    with pytest.warns(sincfit.FitWarning, match="change of regime"):
        attractor = sincfit.embed(t, noisy(x, 0.02), denoise=False)
    assert np.isnan([attractor.lyapunov.value, attractor.correlation_dimension.value]).all()


def test_a_long_record_is_not_judged_by_its_start(monkeypatch, lorenz, noisy):
    monkeypatch.setattr("sincfit.embedding.track.LONGEST", 5000)
    t, states = lorenz
    x = np.where(t < 30, 11 * np.sin(5.7 * t), states[:, 0])
    attractor = sincfit.embed(t, noisy(x, 0.01))
    assert attractor.lyapunov.value == pytest.approx(0.906, rel=0.1)
    assert attractor.correlation_dimension.value == pytest.approx(2.05, rel=0.06)


def test_a_long_record_is_measured_where_it_is_unbroken(monkeypatch, lorenz, noisy):
    monkeypatch.setattr("sincfit.embedding.track.LONGEST", 2500)
    t, states = lorenz
    kept = (t < 90) | (t % 2.5 < 1.2)
    attractor = sincfit.embed(t[kept], noisy(states[kept, 0], 0.005))
    assert attractor.lyapunov.value == pytest.approx(0.906, rel=0.2)


def test_one_short_stretch_among_scraps_is_not_called_noise(lorenz, noisy):
    t, states = lorenz
    kept = (t > 235) | (t % 2.5 < 1.2)
    with pytest.warns(sincfit.FitWarning, match="too broken"):
        assert sincfit.embed(t[kept], noisy(states[kept, 0], 0.02)).behaviour == "unclear"


def test_more_iterates_of_a_noisy_map_do_not_lower_its_exponent(noisy):
    x = iterates(lambda x, _: (3.9 * x * (1 - x), 0), 33_000)
    attractor = sincfit.embed(np.arange(len(x)), noisy(x, 0.004))
    assert attractor.lyapunov.value == pytest.approx(0.496, rel=0.15)


@pytest.mark.parametrize("amplitude", [0.6, 1])
def test_a_tone_in_strong_noise_is_not_called_noise(amplitude):
    with pytest.warns(sincfit.FitWarning, match="steady tone"):
        attractor = sincfit.embed(ROWS, amplitude * np.sin(0.2 * ROWS) + WHITE)
    assert attractor.behaviour == "unclear"


def test_the_error_allows_for_a_flow_that_is_sampled_like_a_map(noisy):
    """Shimizu and Morioka's, whose exponent is about 0.063."""

    def rates(state, _):
        x, y, z = state.tolist()
        return [y, x - 0.75 * y - x * z, x * x - 0.45 * z]

    t = 2.4 * ROWS[:750]
    attractor = sincfit.embed(t, noisy(odeint(rates, [1, 0, 1], t)[:, 0], 0.01))
    assert attractor.origin.source == "samples"
    assert abs(attractor.lyapunov.value - 0.063) < 2 * attractor.lyapunov.error


def test_the_laser(series_data):
    y = np.loadtxt(series_data / "laser.dat")
    attractor = sincfit.embed(np.arange(len(y)), y)
    assert attractor.behaviour == "chaotic"
    assert 1.5 < attractor.delay < 2.5  # a quarter of a pulse
    assert 1.85 < attractor.correlation_dimension.value < 2.2
