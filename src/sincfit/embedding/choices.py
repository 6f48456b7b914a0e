"""The delay, from mutual information; the dimension, from false neighbours and singular values."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import entr

from sincfit.core.probes import spread_out
from sincfit.embedding.neighbours import neighbours
from sincfit.embedding.track import Track
from sincfit.support.arrays import Floats, Ints

MOST_PAIRS, MOST_POINTS, REFERENCES = 2**14, 2**13, 500
BINS, BLUR = 48, 1.5
# A minimum of the information counts if it is this deep, as a share of the information there.
DEPTH = 0.02
MOST_LAGS = 8
# Neighbours are false if further coordinates part them by this many times their distance.
PARTING = 8.0
FEW_FALSE = 0.018
# An irregular flow's window is this many natural ones, for the history that tells its states apart;
# but within this share of the record, since a short one repeats few histories.
HISTORY, MOST_SHARE = 1.3, 0.0125
# Any window is within this share of the record, whose ends have no points.
LOST_SHARE = 0.04
# Enough to show a flow's pace.
CYCLES_A_PART = 50
# A mode this much weaker than the first changes nobody's neighbours.
FAINT = 0.07


@dataclass(frozen=True, eq=False)
class Evidence:
    """A curve, and the value that was read from it."""

    x: Floats
    """The delays, dimensions or modes that were tried."""
    y: Floats
    """The curve's value at each."""
    choice: float
    """The `x` that the curve suggests."""


def mutual_information(track: Track) -> Evidence:
    """In bits, against the lag in steps. The choice is its first clear minimum."""
    longest = int(min(max(track.cycle, 8), track.longest_stretch // 3))
    starts, lags = spread_out(track.starts(longest), MOST_PAIRS), np.arange(longest + 1)
    curves = [_information(column, starts, lags) for column in track.values.T]
    bits = np.average(curves, axis=0, weights=track.values.var(axis=0) + 1e-300)
    return Evidence(
        lags.astype(float), bits, 1.0 if track.discrete else _first_minimum(bits, track)
    )


def false_neighbours(track: Track, delay: float) -> Evidence:
    """Their share against the number of delay coordinates."""
    channels = track.values.shape[1]
    count = int(np.clip(track.longest_stretch / 2 / delay, 1, max(MOST_LAGS // channels, 2)))
    starts = spread_out(track.starts(count * delay), MOST_POINTS)
    points = track.windows(starts, delay * np.arange(count + 1.0))
    references = spread_out(np.arange(len(starts)), REFERENCES)
    shares: list[float] = []
    for size in range(channels, channels * count + 1):
        near, apart = neighbours(
            points[:, :size], track.ticks[starts], references, 8, track.cycle / 2
        )
        nearest = near[np.arange(len(near)), apart.argmax(axis=1)]
        offsets = points[nearest] - points[references]
        distance = np.linalg.norm(offsets[:, :size], axis=1)
        further = np.abs(offsets[:, size : size + channels]).max(axis=1)
        # Neighbours closer than the error are so by chance; the second test catches noise, which
        # has no close neighbours at all.
        false = further > PARTING * np.maximum(distance, max(track.error, 1e-3 * track.size))
        false |= np.hypot(distance, further) > 2 * track.size
        shares.append(float(false.mean()))
        if len(shares) > 1 and max(shares[-2:]) < FEW_FALSE:
            break
    sizes, curve = channels + np.arange(len(shares), dtype=float), np.array(shares)
    enough = float(sizes[np.argmax(curve < curve.min() + FEW_FALSE)])
    return Evidence(sizes, curve, enough if track.discrete else max(enough, 2))


def natural_window(track: Track, delay: float, unfolding: int) -> float:
    """The period of the slope's RMS frequency, within one to four delays.

    A shorter window amplifies noise; a longer one holds so much history that neighbours are few.
    """
    if track.discrete:
        return delay * max(-(-unfolding // track.values.shape[1]) - 1, 1)
    starts, slopes = track.starts(2), np.diff(track.values, axis=0)
    bends = np.diff(slopes, axis=0)
    # A noisy part or a violent transient would hold most of the whole record's bending.
    parts = np.array_split(starts, max(int(len(starts) / track.cycle / CYCLES_A_PART), 1))
    ratios = [slopes[at].var(axis=0).sum() / (bends[at].var(axis=0).sum() + 1e-300) for at in parts]
    period = 2 * np.pi * np.sqrt(np.median(ratios))
    longest = np.clip(len(track) * LOST_SHARE, delay, 4 * delay)
    return float(max(np.floor(np.clip(period + 0.5, delay, longest)), 2))


def irregular_window(track: Track, delay: float, natural: float) -> float:
    """For the points of a flow that does not repeat."""
    return float(max(round(min(HISTORY * natural, max(MOST_SHARE * len(track), delay))), 2))


def singular_values(strengths: Floats, noise: float, unfolding: int) -> Evidence:
    """The choice is the count above the noise, but from `unfolding` up to what Takens requires."""
    strong = np.count_nonzero(strengths > max(noise, FAINT * strengths[0]))
    count = min(max(int(strong), unfolding), 2 * unfolding + 1, len(strengths))
    return Evidence(np.arange(1.0, len(strengths) + 1), strengths, float(count))


def _information(values: Floats, starts: Ints, lags: Ints) -> Floats:
    """From blurred histograms, since the edges of sharp bins make ripples that pass for minima."""
    low, high = np.quantile(values[starts], [0.002, 0.998])
    bins = np.clip((values - low) / (high - low + 1e-300) * BINS, 0, BINS - 1).astype(int)
    rows = BINS * bins[starts]
    counts = np.array([np.bincount(rows + bins[starts + lag], minlength=BINS**2) for lag in lags])
    blur = BLUR * max(1, MOST_PAIRS / 4 / len(starts)) ** 0.25
    joint = gaussian_filter(counts.reshape(-1, BINS, BINS) / len(starts), (0, blur, blur))
    alone = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return np.asarray((alone - entr(joint).sum(axis=(1, 2))) / np.log(2))


def _first_minimum(bits: Floats, track: Track) -> float:
    first_rise = int(np.argmax(bits > (1 + DEPTH) * np.minimum.accumulate(bits)))
    dip = int(np.argmin(bits[: first_rise + 1]))
    if not 0 < dip < min(first_rise, track.cycle / 2):
        return track.cycle / 4  # where a sine's lies
    before, at, after = bits[dip - 1 : dip + 2]
    return float(dip + (before - after) / (2 * (before - 2 * at + after) + 1e-300))
