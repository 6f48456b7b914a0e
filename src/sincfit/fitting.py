"""`sincfit.fit`: a series or scattered points, as the shape of the samples decides."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from sincfit.signals.fitting import fit_series
from sincfit.signals.inputs import measurements
from sincfit.signals.result import Fit
from sincfit.support.errors import InputError
from sincfit.support.reports import warn_of

if TYPE_CHECKING:
    from sincfit.scattered.result import ScatteredFit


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
    >>> import numpy as np
    >>> t = np.linspace(0, 10, 200)
    >>> f = fit(t, np.sin(t))
    >>> print(f(np.pi, nu=1).round(3))
    -1.0
    """
    given = measurements(t, y, errors, names)
    result: Fit | ScatteredFit
    if given.places.ndim == 1:
        result = fit_series(
            given,
            bandwidth=bandwidth,
            period=period,
            wrap=wrap,
            keep_outliers=keep_outliers,
            time_unit=time_unit,
            progress=progress,
        )
    else:
        from sincfit.scattered.fitting import fit_scattered

        for option, value in {"period": period, "wrap": wrap, "time_unit": time_unit}.items():
            if value is not None:
                raise InputError(f"{option} applies to a series, not to points; leave it out")
        result = fit_scattered(given, bandwidth, keep_outliers, progress)
    warn_of(result.warnings)
    return result
