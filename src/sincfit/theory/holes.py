"""Mending a formula that cancels around a 0/0 at zero, as (1 − cos x)/x² does."""

import numpy as np
from numpy.polynomial import Chebyshev

from sincfit.support.arrays import Floats
from sincfit.theory.generator import Generator, Values

RADII = 4.0 ** -np.arange(2, 6)
DEGREE = 14
SUPPORTS = np.outer([-1, 1], 2.5 + 1.5 * np.cos(np.linspace(0, np.pi, 24))).ravel()  # in radii
CHECKS = np.outer([-1, 1], np.geomspace(1e-10, 1, 41)).ravel()
ACCURACY = 1e-11


def mended(function: Generator) -> Generator:
    """With a polynomial in place of F near zero, if all that it changes there is rounding."""
    if np.isfinite(function.raw(np.zeros(1))).all():
        return function
    for radius in RADII:
        x, inside = radius * SUPPORTS, radius * CHECKS
        if not np.isfinite(values := function(x)).all():
            break
        patch, size = Chebyshev.fit(x, values, DEGREE), np.abs(values).max()
        if np.abs(patch(x) - values).max() > ACCURACY * size:
            continue
        misses = np.abs(function(inside) - patch(inside))
        # Digits are lost at most as fast as in a division by the fourth power.
        explained = size * (10 * ACCURACY + 1e-13 / inside**4)
        if np.all(misses <= 10 * ACCURACY * size) or np.any(misses > explained):
            break
        return _patched(function, patch, radius)
    return function


def _patched(function: Generator, patch: Chebyshev, radius: float) -> Generator:
    def on_arrays(x: Floats) -> Values:
        values, is_near = function.raw(x), np.abs(x) < radius
        values[is_near] = patch(x[is_near])
        return values

    return Generator(function.name, on_arrays, None)
