"""Noise that is not independent from sample to sample, and would otherwise pass for signal."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from sincfit.support.arrays import Floats, Ints, Mask

FEWEST_STEPS = 8
SAME_LEVEL = 1e-10  # of the range; sums of rounded readings differ in their last bits
FEWEST_READINGS = 20
LONGEST_HOLD = 8  # times the usual one
FEWEST_SAMPLES, MOST_SAMPLES = 256, 2**15
SPECTRUM_BANDS, FEWEST_IN_A_BAND = 40, 6
CORRELATIONS = 1 - np.geomspace(0.85, 0.02, 32)
WHITE_SHARES = np.geomspace(1e-4, 0.5, 24)
# The plateau must reach from the noise's corner down to this share of its frequency.
PLATEAU = 0.7
# Correlated noise must fit better than white noise by this much of χ².
SIGNIFICANT = 30.0
# Filtered noise must be flat over this ratio of frequencies, up to so many cycles a sample.
# A flat spectrum that ends sooner is as likely that of a well sampled signal, such as chaos.
FLAT_RATIO, LOWEST_CORNER = 6.0, 0.22
# Bursts and transients can have the same spectrum, but not a kurtosis this near to 3.
GAUSSIAN = 3.8


def rounding_step(values: Floats) -> float:
    """The spacing of the grid that the values were rounded to, or 0."""
    sample = values[:: len(values) // 50_000 + 1]
    levels = _levels(sample)
    # Two levels, or a few steps, are more likely a true square wave or staircase.
    if len(levels) < 3 or np.count_nonzero(np.diff(sample)) < FEWEST_STEPS:
        return 0.0
    gaps = np.diff(levels)
    step = np.median(gaps[gaps < 1.5 * gaps.min()])
    on_grid = np.abs(gaps / step - np.round(gaps / step)) < 0.1
    # Exact values on a grid, such as the squares of integers, neither repeat nor crowd it.
    crowded = len(levels) < 0.9 * len(sample) and np.mean(gaps < 1.5 * step) > 0.2
    if len(levels) < FEWEST_STEPS:
        crowded &= np.abs(np.diff(values)).max() < 1.5 * step
    return float(step) if crowded and on_grid.mean() > 0.95 else 0.0


def rounding_weights(values: Floats, step: float) -> Floats:
    """A run of equal rounded values shares one error, so it counts as about two samples."""
    _, lengths = _runs(values, step / 2)
    # A run's own length would favour rare values over common ones, and so bias the mean.
    nearby = uniform_filter1d(lengths.astype(float), 5, mode="mirror")
    return np.repeat(np.minimum(1, 2 / nearby), lengths)


def held_readings(values: Floats) -> Mask:
    """The rows in which a logger repeats the last reading of a slower sensor, if it seems to."""
    starts, lengths = _runs(values, 0)
    readings, usual = values[starts], int(np.median(lengths))
    is_repeated = usual > 1 and len(readings) < 0.55 * len(values)
    if not is_repeated or len(levels := _levels(readings)) < FEWEST_READINGS:
        return np.zeros(len(values), bool)
    steps = np.diff(readings)
    # Rounding moves one level at a time, and a commanded staircase need not follow any curve.
    fine = np.median(np.abs(steps)) > 1.5 * np.diff(levels).min()
    if not fine or steps.var() >= readings.var():
        return np.zeros(len(values), bool)
    # A far longer run is many equal readings, as at a sensor's limit or a solar panel's night.
    periods = np.repeat(np.where(lengths > LONGEST_HOLD * usual, usual, lengths), lengths)
    return np.asarray((np.arange(len(values)) - np.repeat(starts, lengths)) % periods > 0)


def _runs(values: Floats, slack: float) -> tuple[Ints, Ints]:
    """The start and the length of each run whose steps are no more than `slack`."""
    starts = np.flatnonzero(np.append(True, np.abs(np.diff(values)) > slack))
    return starts, np.diff(starts, append=len(values))


def _levels(values: Floats) -> Floats:
    levels = np.unique(values)
    return np.asarray(levels[np.diff(levels, prepend=-np.inf) > SAME_LEVEL * np.ptp(levels)])


def correlated_level(t: Floats, y: Floats, bandwidth: float | None) -> float:
    """The variance of the white noise that would disturb slow signals as much; 0 if none.

    This recognises noise whose spectrum is flat for a while between the signal's band and its own
    corner: first-order autoregressive noise, and white noise that a sensor has filtered. If the
    bandwidth is stated, any noise will do: its level is read just above the band.
    """
    steps = np.diff(t[:MOST_SAMPLES])
    if len(t) < FEWEST_SAMPLES or np.mean(np.abs(steps / np.median(steps) - 1) > 0.2) > 0.05:
        return 0.0
    y = y[: scipy.fft.prev_fast_len(min(len(y), MOST_SAMPLES), real=True)]
    taper = np.hanning(len(y))
    transform = scipy.fft.rfft((y - y.mean()) * taper)
    frequency, power = scipy.fft.rfftfreq(len(y)), np.abs(transform) ** 2 / (taper @ taper)
    if bandwidth is not None:
        lowest = int(1.3 * bandwidth * np.median(steps) * len(y)) + 2
        above, top = power[lowest : lowest + max(lowest, 24)], power[-len(power) // 4 :]
        raised = len(above) >= 24 and np.median(above) > 2.5 * np.median(top)
        return float(np.median(above) / np.log(2)) if raised else 0.0
    edges = np.geomspace(FEWEST_IN_A_BAND, len(power), SPECTRUM_BANDS) // FEWEST_IN_A_BAND
    starts = FEWEST_IN_A_BAND * np.unique(edges.astype(int))[:-1]
    counts = np.diff(starts, append=len(power))
    bands = np.add.reduceat(power, starts) / counts + 1e-300
    centres = np.add.reduceat(frequency, starts) / counts
    found = _best_plateau(centres, bands, counts / 2) or _flat_stretch(centres, bands, counts / 2)
    if found is None:
        return 0.0
    first, corner, level = found
    low = frequency < frequency[starts[first]]
    plateau = scipy.fft.irfft(transform * (~low & (frequency < 2 * corner)), len(y))
    middle = (plateau / np.maximum(taper, 0.1))[taper > 0.1]
    gaussian = np.mean(middle**4) < GAUSSIAN * np.mean(middle**2) ** 2
    # With no stronger signal beneath it, the wandering is all that the user could be after.
    return level if gaussian and power[low].sum() > 2 * power[~low].sum() else 0.0


def _best_plateau(
    frequency: Floats, power: Floats, counts: Floats
) -> tuple[int, float, float] | None:
    """The lowest band from which on the noise model holds, its corner and its level at 0."""
    rho = np.repeat(CORRELATIONS, len(WHITE_SHARES))[:, None]
    white = np.tile(WHITE_SHARES, len(CORRELATIONS))[:, None]
    red = (1 - rho) ** 2 / (1 + rho**2 - 2 * rho * np.cos(2 * np.pi * frequency))
    shapes = np.vstack([np.ones_like(power), white + (1 - white) * red])

    def from_each_band_up(terms: Floats) -> Floats:
        return np.cumsum(terms[..., ::-1], axis=-1)[..., ::-1]

    total = from_each_band_up(counts)
    levels = from_each_band_up(counts * power / shapes) / total
    # Whittle's deviance, which is χ² with a degree for each band where the model is right.
    misfits = 2 * (total * np.log(levels) - from_each_band_up(counts * np.log(power / shapes)))
    holds = _holds(misfits[1:].min(axis=0), np.arange(len(power), 0, -1), total)
    # The lowest band that passes may still hold the edge of the signal.
    first = min(int(np.argmax(holds)) + 1, len(power) - 1)
    best = int(np.argmin(misfits[1:, first]))
    corner = float(-np.log(rho[best, 0]) / (2 * np.pi))
    coloured = misfits[0, first] > misfits[1 + best, first] + SIGNIFICANT
    if coloured and frequency[first] < PLATEAU * corner:
        return first, corner, float(levels[1 + best, first])
    return None


def _flat_stretch(
    frequency: Floats, power: Floats, counts: Floats
) -> tuple[int, float, float] | None:
    """Like `_best_plateau`, for the widest flat stretch past which the power falls in any way."""
    first, last = np.triu_indices(len(power))
    sums = np.cumsum(np.pad([counts, counts * np.log(power)], [(0, 0), (1, 0)]), axis=1)
    total, logs = sums[:, last + 1] - sums[:, first]
    # Summed from each start, since the signal's power would swamp a running total.
    levels = (
        np.cumsum(np.triu(np.tile(counts * power, (len(power), 1))), axis=1)[first, last] / total
    )
    is_flat = _holds(2 * (total * np.log(levels) - logs), last - first + 1, total)
    ratios = frequency[last] / frequency[first] * (is_flat & (frequency[last] > LOWEST_CORNER))
    best = int(np.argmax(ratios))
    level, beyond = float(levels[best]), power[last[best] + 1 :]
    falls = len(beyond) and beyond.max() < 1.2 * level and beyond.min() < level / 1.5
    if falls and ratios[best] > FLAT_RATIO:
        return int(first[best]) + 1, float(frequency[last[best]]), level
    return None


def _holds(misfit: Floats, degrees: Ints, count: Floats) -> Mask:
    """Whether a deviance is no more than chance, and a few percent of error, would give."""
    return np.asarray(misfit < degrees + 3 * np.sqrt(2 * degrees) + 0.002 * count)
