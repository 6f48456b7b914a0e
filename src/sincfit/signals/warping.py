"""Local bandwidth: a clock that runs faster where the curve bends more."""

import numpy as np
import scipy.fft

from sincfit.signals.basis import Clock
from sincfit.signals.model import WARP_PENALTY, Model, best_of, padded_period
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
        trial = model.window.fit(_clock(rate, padded_period(guess)), model.terms, guess)
        if trial.score > best.score + WARP_PENALTY / 2 * (best is model):
            break
        best = best_of(best, trial)
    return best


def _bending(model: Model) -> Floats:
    """The squares of the second and third derivatives on the grid, scaled to mean 1."""
    squares = model.waves((np.arange(GRID) + 0.5) / GRID, 3)[2:] ** 2
    return np.asarray(np.mean(squares / squares.mean(axis=1, keepdims=True), axis=0))


def _smoothed(values: Floats, width: float) -> Floats:
    taper = np.exp(-0.5 * (np.pi * width * np.arange(GRID)) ** 2)
    return np.maximum(scipy.fft.idct(scipy.fft.dct(values) * taper), 0)


def _clock(rate: Floats, period: float) -> Clock:
    """The integral of the rate's cosine series, tapered so that it does not ring."""
    k = np.arange(1, GRID // 2 + 1)
    sines = scipy.fft.dct(rate)[k] / (GRID * np.pi * k) * np.exp(-8 * (k / k[-1]) ** 2)
    return Clock(period, np.concatenate([-sines[::-1], [0], sines]) / 2)
