"""`sincfit.fit`: checking what the user gave, and fitting each channel."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.signals.channel import Channel, Settings, fit_channel
from sincfit.signals.result import Fit, Labels
from sincfit.signals.timeline import Timeline, as_times
from sincfit.support.arrays import Floats, as_floats, as_positive
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.progress import progress_bar
from sincfit.support.threads import one_blas_thread

if TYPE_CHECKING:
    from sincfit.scattered.result import ScatteredFit

MAX_SAMPLES, MAX_VALUES = 5 * 10**7, 5 * 10**8
# A channel that stops this many of its usual steps short of the record's end still reaches it.
END_STEPS = 3


def fit(
    t: ArrayLike,
    y: ArrayLike,
    *,
    errors: ArrayLike | None = None,
    bandwidth: ArrayLike | None = None,
    period: Any = None,
    wrap: float | Sequence[float | None] | None = None,
    keep_outliers: bool = False,
    time_unit: str | None = None,
    names: Sequence[str] | None = None,
    progress: bool = False,
) -> Fit | Any:  # Types cannot see the shape of t, which decides.
    """Fit a continuous function to samples, choosing its bandwidth and the noise level.

    Returns a `Fit` for a series, and a `ScatteredFit` for points in two or three dimensions.

    Parameters
    ----------
    t : (n,) numbers, dates or durations, in any order; they may repeat. Or (n, 2) or (n, 3)
        points, in any units; `period`, `wrap` and `time_unit` do not apply to those.
    y : (n,) or (n, channels) values. NaN marks a missing one.
    errors : standard deviations of the values: one number, one a row, one a channel, or one a
        value. The noise is never taken to be smaller, but may be found to be larger.
    bandwidth : the highest frequency to keep, in cycles per unit of time; for points, one number or
        one for each axis.
    period : makes the function exactly periodic; a number or a duration.
    wrap : a full turn, such as 360, for angles; or one for each channel, None for other values.
        The fitted angle is continuous.
    keep_outliers : fit wild values too, instead of setting them aside.
    time_unit : for dates and durations, the unit of derivatives, integrals and frequencies:
        "ms", "s" (the default), "min", "h", "day" or "year".
    names : of the channels; a DataFrame's own by default.
    progress : show a bar on standard error if the fit takes a while.

    Raises ValueError for data that cannot be fitted, and warns with `FitWarning` if the data are
    too sparse for their signal.

    Examples
    --------
    >>> t = np.linspace(0, 10, 200)
    >>> f = fit(t, np.sin(t))
    >>> print(f(np.pi, nu=1).round(3))
    -1.0
    """
    times, values = _checked_samples(t, y)
    names = _checked_names(names, y, values)
    deviations = None if errors is None else _checked_errors(errors, values)
    result: Fit | ScatteredFit
    if times.ndim == 1:
        labels = Labels(_name_of(t) or "t", names, {})
        highest = None if bandwidth is None else as_positive(bandwidth, "bandwidth")
        options = _SeriesOptions(highest, period, wrap, keep_outliers, time_unit, progress)
        result = _fit_series(times, values, deviations, labels, options)
    else:
        from sincfit.scattered.fitting import fit_scattered

        for option, value in {"period": period, "wrap": wrap, "time_unit": time_unit}.items():
            if value is not None:
                raise InputError(f"{option} applies to a series, not to points; leave it out")
        result = fit_scattered(
            times,
            values,
            deviations,
            coordinates=getattr(t, "columns", None),
            names=names,
            bandwidth=bandwidth,
            keep_outliers=keep_outliers,
            progress=progress,
        )
    for doubt in result.warnings:
        warnings.warn(doubt, FitWarning, stacklevel=2)
    return result


def fit_steady(
    t: ArrayLike,
    y: ArrayLike,
    *,
    keep_outliers: bool = False,
    time_unit: str | None = None,
    names: Sequence[str] | None = None,
    progress: bool = False,
) -> Fit:
    """A quick `fit` for a series that is alike throughout: it seeks no jumps, tones or warps."""
    times, values = _checked_samples(t, y)
    if times.ndim != 1:
        raise InputError(f"t must have the shape (n,), not {times.shape}")
    labels = Labels(_name_of(t) or "t", _checked_names(names, y, values), {})
    options = _SeriesOptions(None, None, None, keep_outliers, time_unit, progress, steady=True)
    return _fit_series(times, values, None, labels, options)


class _SeriesOptions(NamedTuple):
    bandwidth: float | None
    period: Any
    wrap: float | Sequence[float | None] | None
    keep_outliers: bool
    time_unit: str | None
    progress: bool
    steady: bool = False


def _fit_series(
    times: NDArray[Any],
    values: Floats,
    deviations: Floats | None,
    labels: Labels,
    options: _SeriesOptions,
) -> Fit:
    bandwidth, period, wrap, keep_outliers, time_unit, progress, steady = options
    columns = values.reshape(len(values), -1)
    timeline = Timeline.of(times, time_unit)
    offsets = timeline.offsets(times)
    if period is not None:
        period = timeline.length(period, "period")
    turns = _checked_turns(wrap, columns.shape[1])
    channels, skipped = [], []
    with one_blas_thread(), progress_bar("fitting", len(turns), progress) as advance:
        for index, (name, turn) in enumerate(zip(labels.channels, turns, strict=True)):
            error = None if deviations is None else deviations[:, index]
            usable = np.isfinite(offsets) & np.isfinite(columns[:, index])
            if error is not None:
                usable &= np.isfinite(error)
            settings = Settings(bandwidth, period, turn, keep_outliers, steady)
            with naming(name):
                channel = fit_channel(offsets, columns[:, index], error, usable, settings, advance)
            channels.append(_reaching_the_ends(channel, offsets, int(usable.sum())))
            skipped.append(int((~usable).sum()))
    return Fit(times, values, timeline, tuple(channels), labels, tuple(skipped), bandwidth, period)


def _checked_samples(t: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], Floats]:
    """Read-only copies, so that the result cannot change under the user."""
    # Shapes are read before anything is converted or copied, so that a refusal is quick.
    if (
        np.prod(getattr(t, "shape", (0,))[:1]) > MAX_SAMPLES
        or max(np.prod(getattr(each, "shape", 0)) for each in (t, y)) > MAX_VALUES
    ):
        raise InputError(
            f"too many samples: the limits are {MAX_SAMPLES:,} rows and {MAX_VALUES:,} values; "
            "fit the record in parts"
        )
    times, values = as_times(t), as_floats(y, "y")
    if times.shape[1:] == (1,):
        times = times[:, 0]
    if times.shape[1:] in ((2,), (3,)):
        times = as_floats(times, "the coordinates")
    elif times.ndim != 1:
        raise InputError(
            f"t must have the shape (n,), or (n, 2) or (n, 3) for points, not {times.shape}"
        )
    if values.ndim not in (1, 2) or len(values) != len(times) or 0 in values.shape[1:]:
        n = len(times)
        raise InputError(f"y must have the shape ({n},) or ({n}, channels), not {values.shape}")
    if not len(times):
        raise InputError("too few samples: there are none")
    times, values = times.copy(), values.copy()
    times.flags.writeable = values.flags.writeable = False
    return times, values


def _checked_names(names: Sequence[str] | None, y: ArrayLike, values: Floats) -> tuple[str, ...]:
    count = values[0].size
    if names is None and values.ndim == 1:
        return (_name_of(y) or "y",)
    if names is None:
        names = getattr(y, "columns", [f"y{index}" for index in range(count)])
    given = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(given) != count:
        raise InputError(f"names must name {count} channels, not {len(given)}")
    return given


def _name_of(series: object) -> str | None:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) else None


def _checked_errors(errors: ArrayLike, values: Floats) -> Floats:
    deviations, columns = as_floats(errors, "errors"), values.reshape(len(values), -1)
    if deviations.shape == (len(values),):
        deviations = deviations[:, None]
    try:
        return np.broadcast_to(deviations, columns.shape)
    except ValueError:
        raise InputError(
            f"errors must be one number, or one for each row, channel or value of y "
            f"{values.shape}, not of shape {np.shape(errors)}"
        ) from None


def _checked_turns(wrap: float | Sequence[float | None] | None, count: int) -> list[float | None]:
    turns: list[Any] = [wrap] * count if np.ndim(wrap) == 0 else list(wrap)  # type: ignore[arg-type]
    if len(turns) != count or any(isinstance(turn, bool | np.bool_) for turn in turns):
        raise InputError(
            f"wrap must be a full turn, such as 360 or 2π, or a list of {count} with None for "
            "each channel that is not an angle"
        )
    return [None if turn is None else as_positive(turn, "wrap") for turn in turns]


def _reaching_the_ends(channel: Channel, offsets: Floats, count: int) -> Channel:
    """A missing first or last value should not leave a hole in the result."""
    reach = END_STEPS * (channel.last - channel.first) / count
    near = offsets[(offsets >= channel.first - reach) & (offsets <= channel.last + reach)]
    return replace(channel, first=float(near.min()), last=float(near.max()))
