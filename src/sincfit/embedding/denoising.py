"""Refitting a track to its samples, with the record's other cycles as the prior.

An attractor revisits each of its parts, so the windows that resemble a given one say what shapes it
can have. Their mean and covariance are a far narrower prior than a spectrum is.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from sincfit.core.probes import spread_out
from sincfit.embedding.hankel import Modes
from sincfit.embedding.sampling import Grid, Series
from sincfit.embedding.track import Track
from sincfit.support.arrays import Floats, Ints

WINDOW, STRIDE, SCATTER = 1.25, 0.25, 8  # in cycles
MODES, MOST_MODES = 20, 32
ROUNDS = 6
# Windows in a group, and the groups that a window is in on average.
GROUP, OVERLAP = 48, 2
# Groups are drawn from this many windows, and the leading modes decide which are alike.
MOST_EXAMPLES, TELLING_MODES = 2**14, 12
# A prior allows for this share of the noise that the samples leave in a mode, so that it can move
# away from the first fit; and for this share of one member's say towards the window's own shape.
FIRST_SLACK, SLACK, OWN_SAY = 0.15, 0.05, 0.6
# About this share of the first fit's error was left on simulated flows.
LEFT = 0.6
BLOCK = 2048


def denoised(track: Track, grid: Grid, series: list[Series]) -> Track:
    lags = np.arange(round(WINDOW * track.cycle))
    starts = track.starts(lags[-1])
    if len(starts) < 4 * GROUP:
        return track
    modes = Modes.of(track, lags)
    vectors = modes.vectors[:, : min(MODES + 4 * (len(series) - 1), MOST_MODES)]
    count = vectors.shape[1]
    places = [_places(track, grid, each) for each in series]
    counts = np.column_stack([np.bincount(near, minlength=len(track)) for near, _, _ in places])
    variance = (
        np.maximum(_scatter(track, places, counts), [each.noise**2 for each in series]) + 1e-8
    )
    weights = replace(track, values=counts / variance)
    products = (vectors[:, :, None] * vectors[:, None]).reshape(len(vectors), -1)
    taper = np.hanning(len(lags) + 2)[1:-1] + 1e-3
    stride = round(STRIDE * track.cycle)
    ends = starts[(np.diff(starts, prepend=-2) > 1) | (np.diff(starts, append=-1) != 1)]
    for turn in range(ROUNDS):
        misses = [
            np.bincount(near, y - track.curve(at)[:, column], len(track))
            for column, (near, at, y) in enumerate(places)
        ]
        pulls = replace(track, values=np.column_stack(misses) / variance)
        examples = modes.amounts(track, spread_out(starts, MOST_EXAMPLES), count)
        means, covariances = _groups(examples, turn)
        covariances += np.eye(count) * (SLACK if turn else FIRST_SLACK) / weights.values.mean()
        nearest = KDTree(means[:, :TELLING_MODES])
        chosen = np.union1d(starts[3 * turn % stride :: stride], ends)
        change, coverage = np.zeros_like(track.values), np.full(len(track), 1e-12)
        for block in np.array_split(chosen, len(chosen) // BLOCK + 1):
            amounts = modes.amounts(track, block, count)
            group = nearest.query(amounts[:, :TELLING_MODES])[1]
            information = (weights.windows(block, lags) @ products).reshape(-1, count, count)
            pull = pulls.windows(block, lags) @ vectors
            move = _posterior(means[group] - amounts, covariances[group], information, pull)
            shapes = (move @ vectors.T).reshape(len(block), len(lags), -1)
            for lag in lags:
                change[block + lag] += taper[lag] * shapes[:, lag]
                coverage[block + lag] += taper[lag]
        track = replace(track, values=track.values + change / coverage[:, None])
    return replace(track, error=LEFT * track.error)


def _places(track: Track, grid: Grid, series: Series) -> tuple[Ints, Floats, Floats]:
    """For the samples on the track: the nearest node, the time in steps, and the value."""
    at = (series.t - grid.origin) / grid.step
    near = np.minimum(track.ticks.searchsorted(at - 0.5), len(track) - 1)
    kept = np.abs(track.ticks[near] - at) <= 0.5
    return near[kept], at[kept], series.y[kept]


def _scatter(track: Track, places: list[tuple[Ints, Floats, Floats]], counts: Ints) -> Floats:
    """The samples' mean square miss around each node, which shows where the noise is stronger."""
    squares = [
        np.bincount(near, (y - track.curve(at)[:, column]) ** 2, len(track))
        for column, (near, at, y) in enumerate(places)
    ]
    width = round(SCATTER * track.cycle)
    sums, numbers = uniform_filter1d([np.column_stack(squares), counts], width, axis=1)
    return np.asarray(sums / np.maximum(numbers, 1 / width))


def _groups(examples: Floats, turn: int) -> tuple[Floats, Floats]:
    """The means and covariances of groups of like windows, about other centres at each turn."""
    telling = examples[:, :TELLING_MODES]
    centres = spread_out(np.arange(len(examples)), OVERLAP * len(examples) // GROUP)
    centres = (centres + turn * len(examples) // (ROUNDS + 1)) % len(examples)
    members = examples[KDTree(telling).query(telling[centres], GROUP)[1]]
    means = members.mean(axis=1)
    members -= means[:, None]
    return means, members.mT @ members / GROUP


def _posterior(mean: Floats, covariance: Floats, information: Floats, pull: Floats) -> Floats:
    """The mean of each window's change, from its prior and its samples' normal equations."""
    mean = mean[..., None]
    # Without this, a window like no other would be dragged to the nearest group.
    covariance += OWN_SAY / GROUP * mean * mean.mT
    system = information @ covariance + np.eye(pull.shape[1])
    left = np.linalg.solve(system, pull[..., None] - information @ mean)
    return np.asarray(mean + covariance @ left)[..., 0]
