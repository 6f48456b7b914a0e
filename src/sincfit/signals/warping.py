"""Local bandwidth: a clock that runs faster where the curve bends more."""

import numpy as np
import scipy.fft

from sincfit.signals.basis import Clock
from sincfit.signals.model import WARP_PENALTY, Model, best_of, padded_period
from sincfit.signals.prior import Spectrum
from sincfit.support.arrays import Floats

GRID = 512
FEWEST_PARAMETERS = 3
# Each round smooths the bending over fewer wavelengths of the cutoff, as the fit grows surer.
SMOOTHING = (0.75, 0.4, 0.2)
# Bending grows as the fifth power of frequency. The floor keeps flat stretches from stopping.
EXPONENT, FLOOR = 0.2, 1e-3


def warped(model: Model) -> Model:
    """The model on a better clock, if there is one."""
    if model.wave_freedom < FEWEST_PARAMETERS:
        return model
    best = model
    for wavelengths in SMOOTHING:
        bending, guess = _bending(best), best.spectrum
        rate = (_smoothed(bending, wavelengths / guess.cutoff) + FLOOR) ** EXPONENT
        rate /= rate.mean()
        if best is model:
            guess = guess.stretched(float(np.mean(bending / rate)))
        trial = model.window.fit(
            Clock(padded_period(guess), _warp(rate), is_fitted=True), model.terms, guess
        )
        if trial.score > best.score + WARP_PENALTY / 2 * (best is model):
            break
        best = best_of(best, trial)
    return best


def on_sampling_clock(model: Model) -> Model:
    """The model on a clock that ticks with the samples, if they thin out and that is better.

    People sample densely where they expect change, and few samples could not show that otherwise.
    """
    t = model.window.samples.t
    spacing = np.log(np.diff(t))
    if (
        len(t) < 5
        or np.ptp(spacing) < np.log(4)
        or abs(np.corrcoef(spacing, np.arange(len(spacing)))[0, 1]) < 0.8
    ):
        return model
    rate = np.exp(-np.interp((np.arange(GRID) + 0.5) / GRID, (t[1:] + t[:-1]) / 2, spacing))
    rate = _smoothed(rate, 2 / GRID) + FLOOR * rate.mean()
    start = Spectrum(np.log(len(t) / 4), 8.0, 2.5)
    trial = model.window.fit(Clock(2.0, _warp(rate / rate.mean())), model.terms, start)
    return best_of(model, trial.well_padded())


def _bending(model: Model) -> Floats:
    """The squares of the second and third derivatives on the grid, scaled to mean 1."""
    squares = model.waves((np.arange(GRID) + 0.5) / GRID, 3)[2:] ** 2
    return np.asarray(np.mean(squares / squares.mean(axis=1, keepdims=True), axis=0))


def _smoothed(values: Floats, width: float) -> Floats:
    taper = np.exp(-0.5 * (np.pi * width * np.arange(GRID)) ** 2)
    return np.maximum(scipy.fft.idct(scipy.fft.dct(values) * taper), 0)


def _warp(rate: Floats) -> Floats:
    """The integral of the rate's cosine series, tapered so that it does not ring."""
    k = np.arange(1, GRID // 2 + 1)
    sines = scipy.fft.dct(rate)[k] / (GRID * np.pi * k) * np.exp(-8 * (k / k[-1]) ** 2)
    return np.concatenate([-sines[::-1] / 2, [0], sines / 2])
