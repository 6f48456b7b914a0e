"""Inputs between their samples: a smooth curve, or the last value held, as a controller does."""

from collections.abc import Callable, Sequence

import numpy as np

from sincfit.signals.fitting import fit_series
from sincfit.signals.inputs import measurements
from sincfit.signals.outliers import missing_value_codes
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError

Curve = Callable[[Floats], Floats]


def measured_input(t: Floats, values: Floats, hold: bool | None) -> tuple[Curve, bool]:
    """One input as a function of time, and whether it is held; decided here if `hold` is None."""
    known = np.flatnonzero(np.isfinite(t + values))
    if not len(known):
        raise InputError("an input has no values; leave it out")
    known = known[np.argsort(t[known], kind="stable")]
    known = known[~missing_value_codes(values[known])]
    t, values = t[known], values[known]
    if hold or (hold is None and _is_stepped(values)):
        return held(t, values), True
    smooth = fit_series(measurements(t, values))
    if not smooth.channels[0].doubtful:
        return lambda times: smooth(times, extrapolate=True), False
    # An input that leaps about is not noise: the system felt every sample of it.
    return (
        (held(t, values), True)
        if hold is None
        else (lambda times: np.interp(times, t, values), False)
    )


def exact_inputs(t: Floats, values: Floats, holds: Sequence[bool]) -> Callable[[float], Floats]:
    """Noise-free inputs (n, inputs) as a function of time, which does not overshoot at steps."""
    from scipy.interpolate import Akima1DInterpolator

    if values.size != len(t) * len(holds) or len(values) != len(t) or not np.isfinite(values).all():
        raise InputError(f"inputs must be a function of time, or {len(holds)} finite values a time")
    times, rows = np.unique(t, return_index=True)
    values = values.reshape(len(t), -1)[rows]
    steps = held(times, values)
    if len(times) < 2:
        return lambda time: values[0]
    curve = Akima1DInterpolator(times, values, method="makima", extrapolate=True)
    return lambda time: np.where(holds, steps(np.array(time)), curve(time))


def held(t: Floats, values: Floats) -> Curve:
    return lambda times: values[np.maximum(t.searchsorted(times, "right") - 1, 0)]


def _is_stepped(values: Floats) -> bool:
    """Whether it often stays put, and then moves further than a rounded, smooth input would."""
    steps, levels = np.abs(np.diff(values)), np.unique(values)
    if len(levels) < 2 or np.mean(steps == 0) < 0.3:
        return False
    return len(levels) < 8 or bool(np.median(steps[steps > 0]) > 1.5 * np.diff(levels).min())
