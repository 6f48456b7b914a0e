"""The frequencies at which a slow tail keeps the sums from converging, and the limits there.

A tail like cos(νx)/|x|ᵖ puts a corner (p > 1), a jump (p = 1) or a pole in F̂ at ±ν. Tapered sums
are exact except within a gap around each such frequency, which is bridged from either side.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from sincfit.support.arrays import Complexes, Floats
from sincfit.theory.lattice import TAPER_UNITS, Lattice

MOST_SINGULARITIES, FAINT = 24, 3e-3
SUMMABLE = 1.02  # the least power of decay that is measurably above 1
# A bridge rests on the sums at these distances, in widths of the gap.
SUPPORTS = 2 - np.cos(np.linspace(0, np.pi, 10))
HIGHEST_DEGREE = 7
SHORTENINGS = 2 ** (np.arange(6) / 2)
# At a lone jump the tapered sum is the mean of the limits, to within this share of the jump.
MIDPOINT_SLACK = 2e-3


@dataclass(frozen=True)
class Gap:
    """One side of a singular frequency."""

    frequency: float
    width: float  # negative on the left
    bridge: Complexes  # a polynomial in the share of the width, for each node
    error: float  # of the limit; infinite where it is unknown
    is_pole: bool = False

    def shares(self, frequencies: Floats) -> Floats:
        """From 0 to 1 inside the gap."""
        return wrapped(frequencies - self.frequency) / self.width

    def sums(self, shares: Floats, nodes: Floats) -> Complexes:
        if np.isinf(self.error):
            return np.full((len(shares), len(nodes)), np.nan, complex)
        steady = polynomial.polyvander(shares, len(self.bridge) - 1) @ self.bridge
        return np.asarray(steady * np.exp(1j * self.width * np.outer(shares, nodes)))


def wrapped(angles: Floats) -> Floats:
    return np.asarray(angles - 2 * np.pi * np.round(angles / (2 * np.pi)))


def singular_frequencies(lattice: Lattice) -> Floats:
    """The peaks in the spectra of the two tails, each seen through a Gaussian window."""
    if not lattice.is_cut_short:
        return np.zeros(0)
    length, panels = lattice.length, lattice.panels
    window = np.exp(-((TAPER_UNITS * np.linspace(-1, 1, length)) ** 2))
    tails = lattice.table.reshape(2, length, -1) * window[:, None]
    sizes = np.hypot(*panels.norm(np.fft.fft(tails, axis=1)))
    logs = np.log(sizes + 1e-300)
    before, after = np.roll(logs, 1), np.roll(logs, -1)
    # Rounding in a strong tail has a pattern, which makes faint peaks of its own.
    faint = min(FAINT * sizes.max(), length * lattice.tails.precision * lattice.tails.peak)
    peaks = np.flatnonzero((logs > before) & (logs >= after) & (sizes > lattice.noise + faint))
    shifts = (after - before)[peaks] / (2 * (2 * logs - before - after)[peaks])
    frequencies = wrapped(2 * np.pi * (peaks + shifts) / length)
    # The conditions are read at exactly 0, and a real F is symmetric about 0 and π.
    nearest = np.pi * np.round(frequencies / np.pi)
    return np.where(np.abs(frequencies - nearest) < 1e-3 / length, nearest, frequencies)


def gaps_around(lattice: Lattice, frequency: float, others: Floats) -> list[Gap]:
    panels, decay, width = lattice.panels, lattice.tails.decay, lattice.blur
    distances = np.abs(wrapped(others - frequency))
    is_crowded = np.count_nonzero(distances < (1 + SUPPORTS[-1]) * width) > 1
    shortened = np.vstack([lattice.sums(np.array([frequency]), each) for each in SHORTENINGS])
    is_pole = decay < SUMMABLE and _grows_like_a_pole(lattice, shortened)
    unknown = [
        Gap(frequency, side * width, np.zeros(0, complex), np.inf, is_pole) for side in (-1, 1)
    ]
    if is_pole or is_crowded:
        return unknown
    limit, error = _limit(lattice, shortened) if decay > SUMMABLE else (None, 0.0)
    left, right = (_bridged(lattice, frequency, side * width, limit, error) for side in (-1, 1))
    if limit is None:
        # Two jumps too close to tell apart would hide a sliver of the spectrum between them.
        miss = panels.norm((left.bridge[0] + right.bridge[0]) / 2 - _limit(lattice, shortened)[0])
        jump = panels.norm(left.bridge[0] - right.bridge[0])
        slack = MIDPOINT_SLACK * jump + 1e-6 * panels.norm(shortened[0])
        if miss > slack + left.error + right.error:
            return unknown
    return [left, right]


def _grows_like_a_pole(lattice: Lattice, sums: Complexes) -> bool:
    """Like a steady power of their length, or its logarithm. A sliver of band gives power 1."""
    changes = lattice.panels.norm(np.diff(sums, axis=0)) + 1e-300
    powers = np.log(changes[:-1] / changes[1:]) / np.log(SHORTENINGS[1])
    is_steady = changes.min() > 10 * lattice.noise and np.ptp(powers) < 0.05
    return bool(is_steady and 1 - SUMMABLE < powers[0] < 0.6)


def _limit(lattice: Lattice, sums: Complexes) -> tuple[Complexes, float]:
    """Aitken's extrapolation of ever shorter sums to an endless one, and its error."""
    panels = lattice.panels
    best, least = sums[0], 10 * float(panels.norm(sums[0] - sums[1]))
    while len(sums) > 3:
        steps = sums[:-1] - sums[1:]
        ratios = (steps[:-1] * steps[1:].conj()).real @ panels.weights
        ratios /= panels.norm(steps[1:]) ** 2 + 1e-300
        if np.any(np.abs(ratios) > 0.995):
            break
        sums = sums[:-2] + steps[:-1] * (ratios / (1 - ratios))[:, None]
        if (error := 3 * float(panels.norm(sums[0] - sums[1]))) < least:
            best, least = sums[0], error
    return best, least


def _bridged(
    lattice: Lattice, frequency: float, width: float, limit: Complexes | None, error: float
) -> Gap:
    """By the polynomial that changes least with its degree; through the limit, if there is one."""
    panels, offsets = lattice.panels, width * SUPPORTS
    steady = lattice.sums(frequency + offsets) * np.exp(-1j * np.outer(offsets, panels.nodes))
    degrees = range(HIGHEST_DEGREE + 1)
    if limit is None:
        fits = [polynomial.polyfit(SUPPORTS, steady, degree) for degree in degrees]
    else:
        slopes = (steady - limit) / SUPPORTS[:, None]
        fits = [np.vstack([limit, polynomial.polyfit(SUPPORTS, slopes, d)]) for d in degrees]
    share = 0.0 if limit is None else 0.5
    changes = panels.norm(np.diff([polynomial.polyval(share, fit) for fit in fits], axis=0))
    # One small change may be luck, so a degree is judged by the changes on both sides of it.
    doubts = np.maximum(changes[:-1], changes[1:])
    best = int(doubts.argmin())
    bridge = np.asarray(fits[best + 1], complex)
    return Gap(frequency, width, bridge, float(doubts[best]) if limit is None else error)
