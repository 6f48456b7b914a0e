"""Turning angles that wrap into one continuous angle."""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from sincfit.support.arrays import Floats

NEARBY = 15


def unwrapped(t: Floats, angle: Floats, turn: float) -> Floats:
    """Add whole turns to follow the angle through wild values, and over gaps at a steady rate."""
    radians = angle * (2 * np.pi / turn)
    steps, dt = _wrapped(np.diff(radians)), np.diff(t)
    rates = np.divide(steps, dt, out=np.zeros_like(dt), where=dt > 0)
    rate = median_filter(rates, NEARBY, mode="mirror")
    # A rate carries the angle over a gap only if it is sure to within half a turn.
    doubt = median_filter(np.abs(rates - rate), NEARBY, mode="mirror") * dt
    expected = np.append(0, np.cumsum(np.where(doubt < np.pi, rate * dt, 0)))
    # One wild value cannot turn a mean of five directions round, so it costs no turn.
    drift = np.angle(uniform_filter1d(np.exp(1j * (radians - expected)), 5, mode="mirror"))
    turns = np.round((expected + np.unwrap(drift) - radians) / (2 * np.pi))
    return np.asarray(angle + turn * (turns - turns[0]))


def _wrapped(radians: Floats) -> Floats:
    return (radians + np.pi) % (2 * np.pi) - np.pi
