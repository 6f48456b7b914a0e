"""Whether a record keeps returning to the same states, and whether it holds a steady tone."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import convolve1d

from sincfit.core.neighbours import nearest, tree_of
from sincfit.core.probes import spread_out
from sincfit.embedding.track import LONGEST, Track
from sincfit.support.arrays import Floats, Ints

# The deviations of the first and last thirds may differ by this factor, and their means by this
# many of them. So may the distances between the states of far and of successive parts.
DRIFT = 2.5
PARTS, CYCLES_A_PART, MOST_POINTS, REFERENCES = 8, 4, 2000, 100
SLIGHT = 0.1  # of the track's size
# A tone has this many times the mean power of the frequencies beside it, which smooth noise gives
# one frequency in 10⁷; and this share of the whole.
PROMINENT, AUDIBLE = 25.0, 0.05
BESIDE = np.concatenate([np.ones(10), np.zeros(5), np.ones(10)]) / 20


def drifts(track: Track) -> bool:
    first, _, last = np.array_split(track.values, 3)
    low, high = sorted(np.sqrt(part.var(axis=0).sum()) for part in (first, last))
    shift = np.linalg.norm(first.mean(axis=0) - last.mean(axis=0))
    return bool(max(high, shift) > DRIFT * low) or _moves_on(track)


def has_tone(track: Track) -> bool:
    """Whether the spectrum has a line: a peak as narrow as the record can show."""
    places = track.ticks - track.ticks[0]
    places = places[places < LONGEST]
    filled = np.zeros((places[-1] + 1, track.values.shape[1]))
    filled[places] = track.values[: len(places)]
    taper = np.hanning(len(filled))[:, None]
    power = np.abs(np.fft.rfft(filled * taper, axis=0)) ** 2
    is_line = power > np.maximum(PROMINENT * convolve1d(power, BESIDE, 0), AUDIBLE * power.sum())
    # The lowest frequencies have no side below them, and stand out in any red noise.
    return bool(is_line[len(BESIDE) :].any())


def _moves_on(track: Track) -> bool:
    """Whether some parts' states are much further from others' than each part's from the next.

    A slight trend, decay or glide of pitch shows here, and would add one to the dimension. So does
    a change of regime, of which a measurement would give a blend or only one side.
    """
    lags = np.arange(4) * (1 if track.discrete else track.cycle / 4)
    starts = track.starts(lags[-1] + 1)
    if len(starts) < PARTS * CYCLES_A_PART * max(track.cycle, 8):
        return False

    def states(part: Ints) -> Floats:
        times = track.scattered_times(spread_out(part, MOST_POINTS))
        return track.curve(times[:, None] + lags).reshape(len(times), -1)

    parts = [states(part) for part in np.array_split(starts, PARTS)]
    # Both ways round, since a cycle may lie within the chaos that follows it.
    distances = np.array([_distances(parts, other) for other in parts]).T
    near = np.median(distances.diagonal(1))
    # One odd part, such as a burst, is no drift, so two in a row must be far from two others.
    regimes = sliding_window_view(distances, (2, 2)).min(axis=(2, 3)).max()
    far = max(regimes, distances.diagonal(PARTS - 2).min())
    return bool(far > max(DRIFT * near, SLIGHT * track.size * np.sqrt(len(lags))))


def _distances(parts: list[Floats], other: Floats) -> list[float]:
    """From a usual state of each part to the nearest of the other."""
    tree = tree_of(other)
    references = (part[spread_out(np.arange(len(part)), REFERENCES)] for part in parts)
    return [float(np.median(nearest(tree, each, 1)[0])) for each in references]
