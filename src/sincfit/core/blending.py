"""The partition of unity that joins overlapping local fits."""

from functools import cache

import numpy as np
from numpy.polynomial import Polynomial

from sincfit.support.arrays import Floats

# The joined function has this many continuous derivatives where a blend begins and ends.
SMOOTHNESS = 5


def rise(x: Floats, start: float, end: float, order: int = 0) -> Floats:
    """The jet of a weight that goes smoothly from 0 at `start` to 1 at `end`."""
    jet = np.zeros((order + 1, len(x)))
    jet[0] = x >= end
    if (inside := (x > start) & (x < end)).any():
        half_width = (end - start) / 2
        v = (x[inside] - start) / half_width - 1
        for nu in range(order + 1):
            jet[nu, inside] = np.polyval(_step_derivative(nu), v) / half_width**nu
    return jet


@cache
def _step_derivative(nu: int) -> Floats:
    step = (Polynomial([1, 0, -1]) ** SMOOTHNESS).integ(lbnd=-1)
    return np.asarray((step / step(1)).deriv(nu).coef[::-1], dtype=float)
