"""Choosing what to embed: a fitted curve, refined where that helps, or a map's own samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sincfit.embedding.denoising import denoised
from sincfit.embedding.forecasts import Forecast, forecast
from sincfit.embedding.sampling import Grid, Series, fitted_track, sampled_track
from sincfit.embedding.track import Track
from sincfit.support.arrays import Floats

Smoother = Callable[[Floats, Floats], Callable[[Floats], Floats]]
Source = Literal["fit", "denoised", "samples", "smoother", "network"]

# Successive samples that correlate less than this, or a fit that leaves this share of their
# deviation, show no curve between the samples.
UNRELATED = COARSE = 0.3
# A curve whose error is over the first share of its size is noise; under the second, it is clean.
LOST, CLEAN = 0.5, 0.004
# A fit that leaves less noise than this cannot have left much of the signal.
QUIET = 0.02
# With fewer cycles, chaos too has no neighbours that predict it.
ENOUGH_CYCLES = 50


@dataclass(frozen=True, eq=False)
class Trace:
    grid: Grid
    track: Track
    series: list[Series]
    source: Source
    forecast: Forecast | None
    is_noise: bool


def direct_trace(series: list[Series], denoise: bool) -> Trace:
    noise = max(each.noise for each in series)
    is_erratic = max(np.mean(each.y[1:] * each.y[:-1]) for each in series) < UNRELATED
    sampled = sampled_track(series) if is_erratic or noise > QUIET else None
    if sampled and (raw := forecast(sampled[1])):
        # Whatever earlier samples predict is signal, even if it is too quick for a curve. The
        # noise is in both them and the sample that they predict.
        is_missed, bound = raw.near < min(each.noise for each in series), raw.near / 2
        if is_missed:
            series = [replace(each, noise=bound) for each in series]
        if (is_erratic and raw.is_nonlinear) or (is_missed and noise > COARSE):
            samples = replace(sampled[1], error=bound)
            return Trace(sampled[0], samples, series, "samples", raw, raw.is_noise)
    grid, track = fitted_track(series, [each.fitted for each in series])
    if track.error >= LOST * track.size:
        grid, track = sampled or (grid, track)
        return Trace(grid, track, series, "samples" if sampled else "fit", None, is_noise=True)
    return _judged(grid, track, series, "fit", denoise)


def smoothed_trace(series: list[Series], smoother: Smoother, source: Source) -> Trace:
    """The direct fit still sets the grid and the gaps, since a smoother gives no errors."""
    curves = [smoother(each.t, each.mean + each.scale * each.y) for each in series]
    return _judged(*fitted_track(series, curves), series, source, denoise=False)


def _judged(grid: Grid, track: Track, series: list[Series], source: Source, denoise: bool) -> Trace:
    # Judged first, since denoising makes any record look a little more orderly.
    ahead = forecast(track)
    cycles = track.unbroken_cycles(ahead.horizons[1]) if ahead else 0
    is_noise = ahead is not None and ahead.is_noise and cycles >= ENOUGH_CYCLES
    if denoise and not is_noise and track.error > CLEAN * track.size:
        refined = denoised(track, grid, series)
        track, source = refined, source if refined is track else "denoised"
    return Trace(grid, track, series, source, ahead, is_noise)
