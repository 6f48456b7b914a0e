"""The correlation dimension, from Grassberger and Procaccia's count of close pairs."""

from itertools import product

import numpy as np
from scipy.spatial import KDTree

from sincfit.core.probes import spread_out
from sincfit.embedding.estimates import Estimate
from sincfit.embedding.track import Track
from sincfit.support.arrays import Floats

# Radii, over the attractor's RMS radius, at three to an octave.
RADII = 2 ** (np.arange(-27, -2) / 3)
MOST_PAIRS, FEWEST_PAIRS = 2 * 10**7, 1000
# Radii under this many errors of the curve show the noise's dimension.
CLEAR = 5.0
# A plateau spans this many of the radii's steps or more. Its slopes vary by up to the first share
# or, if there is none so flat, the second.
SHORTEST, FLAT = 5, (0.06, 0.12)


def correlation_dimension(states: Track) -> Estimate:
    """The slope of the log count of close pairs against the log radius, where that is steady."""
    counts = _pair_counts(states, states.size * RADII)
    radii, logs = RADII[counts >= FEWEST_PAIRS], np.log(counts[counts >= FEWEST_PAIRS])
    if len(radii) <= SHORTEST:
        return Estimate(reason="the record is too short")
    slopes = np.gradient(logs, np.log(radii)).round(9) + 0.0  # A few fixed states give 0.
    curve = Estimate(x=radii, y=slopes)
    lowest = int(np.searchsorted(radii, CLEAR * states.error / states.size))
    if len(radii) - lowest <= SHORTEST:
        return curve.withheld("the record is too noisy")
    # The dimension is a limit at small radii, so the first plateau is taken, and all of it.
    for flat, low in product(FLAT, range(lowest, len(radii) - SHORTEST)):
        high = low
        while high < len(radii) and np.ptp(slopes[low : high + 1]) < flat * slopes[low] + 0.02:
            high += 1
        if high - low > SHORTEST:
            plateau, read = slopes[low:high], (float(radii[low]), float(radii[high - 1]))
            return Estimate(float(plateau.mean()), float(np.ptp(plateau) / 2), read, radii, slopes)
    return curve.withheld("no range of radii has one slope; the record is too short or too noisy")


def _pair_counts(states: Track, radii: Floats) -> Floats:
    """Pairs within each radius, less those within a cycle of each other."""
    starts = spread_out(states.starts(1), MOST_PAIRS // len(states))
    references = states.curve(states.scattered_times(starts))
    counts = KDTree(references).count_neighbors(KDTree(states.values, balanced_tree=False), radii)
    around = starts[:, None] + np.arange(-round(states.cycle), round(states.cycle) + 1)
    offsets = states.values.take(around, axis=0, mode="clip") - references[:, None]
    distances = np.linalg.norm(offsets, axis=-1)[(around >= 0) & (around < len(states))]
    return np.asarray(counts - np.sort(distances).searchsorted(radii, "right"), float)
