"""Turning angles that wrap into one continuous angle."""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from sincfit.support.arrays import Floats

NEARBY = 15
WIDTHS = 5, 21, 101


def unwrapped(t: Floats, angle: Floats, turn: float) -> Floats:
    """Add whole turns to follow the angle through wild values, and over gaps at a steady rate."""
    radians = angle * (2 * np.pi / turn)
    steps, dt = _wrapped(np.diff(radians)), np.diff(t)
    rates = np.divide(steps, dt, out=np.zeros_like(dt), where=dt > 0)
    rate = median_filter(rates, NEARBY, mode="mirror")
    # A rate carries the angle over a gap only if it is sure to within half a turn.
    doubt = median_filter(np.abs(rates - rate), NEARBY, mode="mirror") * dt
    expected = np.append(0, np.cumsum(np.where(doubt < np.pi, rate * dt, 0)))
    # A mean of several directions cannot be turned round by noise, and so costs no false turn.
    guides = [_guide(radians, base, width) for base in (expected, 0 * expected) for width in WIDTHS]
    turns = np.round((max(guides, key=lambda guide: guide[0])[1] - radians) / (2 * np.pi))
    return np.asarray(angle + turn * (turns - turns[0]))


def _guide(radians: Floats, base: Floats, width: int) -> tuple[float, Floats]:
    """How well a running mean about `base` predicts each angle from the others, and that mean."""
    directions = np.exp(1j * (radians - base))
    mean = uniform_filter1d(directions, width, mode="constant")
    others = np.angle(mean - directions / width)
    return float(np.mean(np.cos(radians - base - others))), base + np.unwrap(np.angle(mean))


def _wrapped(radians: Floats) -> Floats:
    return (radians + np.pi) % (2 * np.pi) - np.pi
