"""Fitting a series, one channel after another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sincfit.signals.channel import Channel, Settings, fit_channel
from sincfit.signals.inputs import Measurements
from sincfit.signals.result import Fit, Labels
from sincfit.signals.timeline import Timeline
from sincfit.support.arrays import Floats, as_positive
from sincfit.support.errors import InputError, naming
from sincfit.support.progress import progress_bar
from sincfit.support.threads import one_blas_thread

# A channel that stops this many of its usual steps short of the record's end still reaches it.
END_STEPS = 3


def fit_series(
    given: Measurements,
    *,
    bandwidth: ArrayLike | None = None,
    period: Any = None,
    wrap: float | Sequence[float | None] | None = None,
    keep_outliers: bool = False,
    time_unit: str | None = None,
    steady: bool = False,
    progress: bool = False,
) -> Fit:
    """The options are those of `sincfit.fit`, which also voices the result's warnings.

    A `steady` series is alike throughout, so no jumps, tones or warps are sought, which is quicker.
    """
    times = given.places
    if times.ndim != 1:
        raise InputError(f"t must have the shape (n,), not {times.shape}")
    highest = None if bandwidth is None else as_positive(bandwidth, "bandwidth")
    timeline = Timeline.of(times, time_unit)
    offsets = timeline.offsets(times)
    if period is not None:
        period = timeline.length(period, "period")
    turns = _checked_turns(wrap, len(given.names))
    channels, skipped = [], []
    with one_blas_thread(), progress_bar("fitting", len(turns), progress) as advance:
        for (name, values, errors), turn in zip(given.channels(), turns, strict=True):
            usable = np.isfinite(offsets) & np.isfinite(values)
            if errors is not None:
                usable &= np.isfinite(errors)
            settings = Settings(highest, period, turn, keep_outliers, steady)
            with naming(name):
                channel = fit_channel(offsets, values, errors, usable, settings, advance)
            channels.append(_reaching_the_ends(channel, offsets, int(usable.sum())))
            skipped.append(int((~usable).sum()))
    labels = Labels(given.axes[0], given.names, {})
    return Fit(
        times, given.values, timeline, tuple(channels), labels, tuple(skipped), highest, period
    )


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
