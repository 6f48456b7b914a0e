"""Fitting one channel: cleaning its samples, covering them, and judging the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sincfit.signals.angles import unwrapped
from sincfit.signals.curve import Curve
from sincfit.signals.local import Limits
from sincfit.signals.noise import correlated_level, held_readings, rounding_step, rounding_weights
from sincfit.signals.outliers import missing_value_codes, wild_values
from sincfit.signals.periods import fast_cycle, fit_periodic, folded, hidden_period
from sincfit.signals.samples import Samples
from sincfit.signals.windows import FEWEST_TIMES, cover
from sincfit.support.arrays import Floats, Ints, Mask
from sincfit.support.errors import InputError

LARGEST = 1e100  # so that squares stay finite
# Shares past which the result is in doubt: of the samples, and of their variance.
SPARSE_SHARE, UNEXPLAINED_SHARE = 0.3, 0.75
# Scatter this far above the stated errors is more than slightly optimistic errors would give.
EXCESS_SCATTER = 2.0
# A residual with this share of the variance, in up to so many samples, is searched for a cycle.
WORTH_A_LOOK, MOST_LOOKED_AT = 0.02, 50_000


@dataclass(frozen=True)
class Settings:
    bandwidth: float | None
    period: float | None
    wrap: float | None
    keep_outliers: bool
    steady: bool = False


@dataclass(frozen=True)
class Channel:
    """A curve, with what was learnt about its samples."""

    curve: Curve
    first: float  # the earliest and the latest time used
    last: float
    noise: float  # the RMS deviation of a measurement from the true curve
    wrap: float | None  # a full turn, if it is an angle
    wild: Ints  # the rows set aside as outliers
    correlated: bool  # whether neighbouring samples share their noise
    held: int = 0  # rows that only repeat the reading before
    left_period: float | None = None  # of a cycle that is left in the residual
    excess: float = 0.0  # the scatter over the stated errors
    unexplained: float = 0.0  # the share of the variance that is left as noise
    sparse: float = 0.0  # the share of the samples that lie too far apart for the signal

    @property
    def doubtful(self) -> bool:
        return self.is_sparse or self.is_noise or self.is_scattered

    @property
    def is_sparse(self) -> bool:
        return self.sparse > SPARSE_SHARE

    @property
    def is_noise(self) -> bool:
        return self.unexplained > UNEXPLAINED_SHARE

    @property
    def is_scattered(self) -> bool:
        return self.excess > EXCESS_SCATTER


def fit_channel(
    t: Floats,
    y: Floats,
    errors: Floats | None,
    usable: Mask,
    settings: Settings,
    advance: Callable[[float], object],
) -> Channel:
    """Fit the usable rows; `advance` is told each further share of the work done."""
    rows = np.flatnonzero(usable)
    _require_enough(len(rows))
    rows = _in_order(rows, t[rows])
    coded = np.zeros(len(rows), bool) if settings.keep_outliers else missing_value_codes(y[rows])
    codes, rows = rows[coded], rows[~coded]
    _require_enough(len(rows))
    require_sane(y[rows], None if errors is None else errors[rows], rows)
    if settings.wrap is not None:
        y = y.copy()
        y[rows] = unwrapped(t[rows], y[rows], settings.wrap)
    originals = rows[copied_rows(t[rows], y[rows])]
    distinct = rows[originals == rows]
    held = held_readings(y[distinct])
    distinct = distinct[~held]
    channel, samples, limits = _fit_rows(t, y, errors, distinct, settings, advance)
    if channel.doubtful and settings.period is None and settings.bandwidth is None:
        period = hidden_period(samples, limits)
        if period is not None:
            periodic = replace(settings, period=period)
            channel = _fit_rows(t, y, errors, distinct, periodic, lambda share: None)[0]
    if (
        settings.period is None
        and channel.unexplained > WORTH_A_LOOK
        and len(samples) < MOST_LOOKED_AT
    ):
        residual = samples.y - channel.curve.jet(samples.t, 0)[0]
        if frequency := fast_cycle(samples.t, residual, samples.weight):
            channel = replace(channel, left_period=1 / frequency)
    wild = np.union1d(rows[np.isin(originals, channel.wild)], codes)
    return replace(channel, last=float(t[rows[-1]]), wild=wild, held=int(held.sum()))


def _fit_rows(
    t: Floats,
    y: Floats,
    errors: Floats | None,
    rows: Ints,
    settings: Settings,
    advance: Callable[[float], object],
) -> tuple[Channel, Samples, Limits]:
    first, last, times = t[rows[0]], t[rows[-1]], t[rows]
    if settings.period is not None:
        origin, times = folded(times, y[rows], settings.period)
        rows, times = _in_order(rows, times), np.sort(times)
    values = y[rows]
    unit = 1.0 if errors is None else float(np.median(errors[rows]))
    deviation = np.broadcast_to(1.0, len(rows)) if errors is None else errors[rows] / unit
    wild: Mask = np.zeros(len(rows), bool)
    if not settings.keep_outliers:
        wild = wild_values(times, values, deviation)
    if wild.any():
        times, values, deviation = times[~wild], values[~wild], deviation[~wild]
    samples, least_variance = Samples.single(times, values, deviation**-2.0), unit**2
    if errors is None:
        step = rounding_step(values)
        least_variance = step**2 / 12
        if least_variance:
            shares = rounding_weights(values, step)
            samples = replace(samples, weight=shares, count=shares)
    samples = _merged(samples)
    if settings.period is not None and len(samples) < FEWEST_TIMES:
        raise InputError(
            f"too few samples: they fall on {len(samples)} phases of the period; check its unit, "
            "which for dates is seconds unless another time unit is given"
        )
    _require_enough(len(samples))
    correlated = correlated_level(samples.t, samples.y, settings.bandwidth) * samples.weight.mean()
    limits = Limits(settings.bandwidth, max(least_variance, correlated), settings.steady)
    if settings.period is None:
        pieces = list(cover(samples, limits, advance))
    else:
        pieces = [fit_periodic(samples, limits, origin, settings.period).piece()]
        advance(1.0)
    counts = [piece.count for piece in pieces]
    variance = float(np.average([piece.noise_variance for piece in pieces], weights=counts))
    channel = Channel(
        curve=Curve(tuple(piece.patch for piece in pieces)),
        first=float(first),
        last=float(last),
        noise=float(np.sqrt(variance * np.mean(deviation**2))),
        wrap=settings.wrap,
        wild=rows[wild],
        correlated=bool(correlated > least_variance),
    )
    # Above a stated bandwidth everything is noise by the user's wish, and no cause for doubt.
    if settings.bandwidth is None and np.ptp(values) > 0:
        mean = np.average(samples.y, weights=samples.weight)
        squares = samples.weight @ (samples.y - mean) ** 2 + samples.scatter.sum()
        channel = replace(
            channel,
            excess=0.0 if errors is None else float(np.sqrt(variance) / unit),
            unexplained=float(variance * max(samples.count.sum() - 1, 1) / squares),
            sparse=float(np.average([piece.sparse for piece in pieces], weights=counts)),
        )
    return channel, samples, limits


def _require_enough(count: int) -> None:
    if count < FEWEST_TIMES:
        raise InputError(
            f"too few samples: a fit needs values at {FEWEST_TIMES} different times, "
            f"and there are {count}"
        )


def require_sane(y: Floats, errors: Floats | None, rows: Ints) -> None:
    size = np.abs(y).max()
    if size > LARGEST or 0 < size < 1 / LARGEST:
        raise InputError(f"values of size {size:.3g} are past floating point's reach; rescale them")
    if errors is not None and errors.min() <= 0:
        raise InputError(
            f"errors must be positive, but row {rows[np.argmin(errors)] + 1} has {errors.min():g}; "
            "correct it, or leave it empty to skip the row"
        )


def _in_order(rows: Ints, times: Floats) -> Ints:
    return rows[np.argsort(times, kind="stable")] if (times[1:] < times[:-1]).any() else rows


def copied_rows(t: Floats, y: Floats) -> Ints:
    """For each sorted row, the row that it copies, or itself.

    Replicates that always agree exactly are copies, and no evidence of low noise.
    """
    tied = np.diff(t) == 0
    copy = tied & (np.diff(y) == 0)
    index = np.arange(len(t))
    if not copy.any() or copy.sum() < 0.9 * tied.sum():
        return index
    return np.maximum.accumulate(index * np.append(True, ~copy))


def _merged(samples: Samples) -> Samples:
    """One sample for each distinct time."""
    # Times that differ by rounding alone, such as 0.1 + 0.2 and 0.3, are the same time.
    distinct = np.diff(samples.t) > 4 * np.finfo(float).eps * np.abs(samples.t[1:])
    return samples if distinct.all() else samples.pooled(np.flatnonzero(np.append(True, distinct)))
