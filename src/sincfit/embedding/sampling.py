"""From a fit to a track: the grid, the common scale, and the gaps to leave out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sincfit.core.probes import spread_out
from sincfit.embedding.track import Track
from sincfit.signals.curve import Curve
from sincfit.signals.result import Fit
from sincfit.support.arrays import Floats, Ints
from sincfit.support.errors import InputError

# Steps in a cycle of the values, and in one of their slope, which is far shorter in a spiky record.
STEPS_A_CYCLE, STEPS_A_SPIKE, MOST_STEPS_A_CYCLE = 32, 12, 96
FEWEST_NODES, MOST_NODES_A_SAMPLE = 256, 16
# A gap is unsure if the fit's error there is this share of the signal's deviation. It is left out
# if it is long, in cycles. Short ones are bridged by the record's other cycles, unless they take up
# so much of the record that those are no better known.
UNSURE, SHORT_GAP, LONG_GAP, RIDDLED = 0.4, 0.25, 0.8, 0.25
# Times may stray from an even grid by this share of a step, as when they were rounded.
EVEN = 0.1
FEWEST_SAMPLES, PROBES = 20, 2000


@dataclass(frozen=True, eq=False)
class Series:
    """A channel's usable samples in order of time, standardised, with their fit."""

    t: Floats
    y: Floats
    mean: float
    scale: float
    noise: float  # over the scale
    curve: Curve

    @classmethod
    def each_of(cls, fit: Fit) -> list["Series"]:
        offsets, series = fit.timeline.offsets(fit.t), []
        order = np.argsort(offsets, kind="stable")
        offsets = offsets[order]
        columns, masks = (each.reshape(len(order), -1)[order].T for each in (fit.y, fit.outliers))
        for name, channel, column, outliers in zip(
            fit.names, fit.channels, columns, masks, strict=True
        ):
            usable = np.isfinite(column + offsets) & ~outliers
            t, y = offsets[usable], column[usable]
            if len(t) < FEWEST_SAMPLES:
                raise InputError(
                    f"too few samples: {name} has {len(t)}, and an embedding needs {FEWEST_SAMPLES}"
                )
            if np.ptp(y) == 0:
                wild = " but for its wild values" * bool(outliers.any())
                raise InputError(f"{name} is constant{wild}, so it has no attractor; leave it out")
            mean, scale = float(y.mean()), float(y.std())
            series.append(
                cls(t, (y - mean) / scale, mean, scale, channel.noise / scale, channel.curve)
            )
        return series

    def fitted(self, t: Floats) -> Floats:
        return np.asarray(self.curve.jet(t, 0)[0])

    def standardised(self, values: Floats) -> Floats:
        return (values - self.mean) / self.scale

    def error(self, t: Floats) -> Floats:
        return np.asarray(self.curve.std(t, [0])[0] / self.scale)

    def probes(self, count: int) -> Floats:
        return self.t[spread_out(np.arange(len(self.t)), count)]


@dataclass(frozen=True, eq=False)
class Grid:
    """The time of tick k is origin + k·step."""

    origin: float
    step: float
    gaps: Floats  # (gaps, 2): the times between which the record is left out


def fitted_track(
    series: list[Series], smoothers: list[Callable[[Floats], Floats]]
) -> tuple[Grid, Track]:
    """Each smoother gives a channel's values at any times."""
    first, last = max(each.t[0] for each in series), min(each.t[-1] for each in series)
    if last <= first:
        raise InputError("the channels were never measured over the same times; embed each alone")
    cycle, spike = _time_scales(series)
    cycle = min(cycle, last - first)
    gaps = np.vstack([_unsure_gaps(each, cycle) for each in series])
    gaps = gaps[np.argsort(gaps[:, 0])]
    step = min(cycle / STEPS_A_CYCLE, spike / STEPS_A_SPIKE, (last - first) / FEWEST_NODES)
    step = max(step, cycle / MOST_STEPS_A_CYCLE)
    # Only a record that was folded on a period has more cycles than this, and they are all alike.
    most = MOST_NODES_A_SAMPLE * max(PROBES, *(len(each.t) for each in series))
    ticks = _ticks_outside((gaps - first) / step, (last - first) / step, most)
    times = first + step * ticks
    values = [each.standardised(f(times)) for each, f in zip(series, smoothers, strict=True)]
    if np.shape(values) != (len(series), len(times)) or not np.isfinite(values).all():
        raise InputError("the smoother's curve must give one finite value for each time")
    errors = [min(np.median(each.error(each.probes(64))), each.noise) for each in series]
    error = np.sqrt(np.mean(np.square(errors)))
    track = Track(ticks, np.column_stack(values), cycle / step, float(error))
    if track.longest_stretch < FEWEST_NODES / 16:
        raise InputError("the samples are too sparse to follow the signal; sample it more often")
    return Grid(first, step, gaps), track


def sampled_track(series: list[Series]) -> tuple[Grid, Track] | None:
    """The samples as they are, if they lie on an even grid that all channels share."""
    first, steps = min(each.t[0] for each in series), np.diff(series[0].t)
    if steps.min() <= 0 or (multiples := np.rint(steps / np.median(steps))).max() > 2**40:
        return None
    step = float(steps.sum() / multiples.sum())
    places = [(each.t - first) / step for each in series]
    if any(np.abs(each - np.rint(each)).max() > EVEN for each in places):
        return None
    own = [np.rint(each).astype(int) for each in places]
    ticks = own[0]
    for other in own[1:]:
        ticks = np.intersect1d(ticks, other)
    if len(ticks) < FEWEST_SAMPLES or np.median(np.diff(ticks)) > 1 or np.any(np.diff(ticks) == 0):
        return None
    values = [each.y[at.searchsorted(ticks)] for each, at in zip(series, own, strict=True)]
    before = np.flatnonzero(np.diff(ticks) > 1)
    gaps = first + step * np.column_stack([ticks[before], ticks[before + 1]])
    return Grid(first, step, gaps), Track(ticks, np.column_stack(values), 2.0, discrete=True)


def _time_scales(series: list[Series]) -> tuple[float, float]:
    """The periods of the RMS frequencies of the values and of their slope."""
    jets = [each.curve.jet(each.probes(PROBES), 2) / each.scale for each in series]
    value, slope, bend = np.sum([jet.var(axis=1) for jet in jets], axis=0)
    if not slope * bend > 0:
        return np.inf, np.inf
    return float(2 * np.pi * np.sqrt(value / slope)), float(2 * np.pi * np.sqrt(slope / bend))


def _unsure_gaps(series: Series, cycle: float) -> Floats:
    before = np.flatnonzero(np.diff(series.t) > SHORT_GAP * cycle)
    gaps = np.column_stack([series.t[before], series.t[before + 1]])
    gaps = gaps[series.error(gaps.mean(axis=1)) > UNSURE]
    lengths = gaps[:, 1] - gaps[:, 0]
    long = lengths > LONG_GAP * cycle
    is_riddled = lengths[~long].sum() > RIDDLED * (np.ptp(series.t) - lengths[long].sum())
    return np.asarray(gaps[long | is_riddled])


def _ticks_outside(gaps: Floats, last: float, most: int) -> Ints:
    """Whole numbers from 0 to `last` that lie in none of the gaps, which may overlap."""
    lows = np.ceil(np.maximum.accumulate(np.append(0, gaps[:, 1]))).astype(int)
    highs = np.floor(np.minimum(np.append(gaps[:, 0], last), last) + 1e-9).astype(int)
    totals = np.minimum(np.cumsum(np.maximum(highs - lows + 1, 0)), most)
    counts = np.diff(totals, prepend=0)
    return np.asarray(np.arange(totals[-1]) + np.repeat(lows - totals + counts, counts))
