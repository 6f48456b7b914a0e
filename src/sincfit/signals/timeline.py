"""The user's times, which may be dates or huge integers, as floats measured from an origin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.support.arrays import Floats, as_floats, as_positive
from sincfit.support.errors import InputError

SECONDS = {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "day": 86400.0, "year": 365.25 * 86400}


@dataclass(frozen=True)
class Timeline:
    origin: float | int | str  # a number, or a date in ISO form
    unit: str | None  # of the floats, if the times are dates or durations

    @classmethod
    def of(cls, times: NDArray[Any], unit: str | None) -> "Timeline":
        """For an array from `as_times`."""
        if unit is not None and unit not in SECONDS:
            raise InputError(f"unknown time unit {unit!r}; use one of {', '.join(SECONDS)}")
        known = times[np.isfinite(times)]
        if not len(known):
            raise InputError("too few samples: none has a time")
        if times.dtype.kind in "Mm":
            return cls(str(known.min()) if times.dtype.kind == "M" else 0, unit or "s")
        if unit is not None:
            raise InputError("a time unit applies to dates only; numbers keep their own unit")
        return cls(known.min().item(), None)

    @property
    def has_dates(self) -> bool:
        return isinstance(self.origin, str)

    def offsets(self, t: ArrayLike) -> Floats:
        times = as_times(t)
        if (times.dtype.kind == "M") != self.has_dates and times.size:
            kinds = ("dates", "numbers") if self.has_dates else ("numbers", "dates")
            raise InputError(f"this fit's times are {kinds[0]}, but {kinds[1]} were given")
        if isinstance(self.origin, str) and times.size:
            times = times - np.datetime64(self.origin)
        if times.dtype.kind == "m":
            return np.asarray(self._in_units(times))
        # Integers are subtracted first: as floats, nanosecond counts would lose digits.
        return np.asarray(times - self.origin if times.size else times, dtype=float)

    def times(self, offsets: Floats) -> NDArray[Any]:
        """The inverse of `offsets`; dates come back to the microsecond."""
        if isinstance(self.origin, str):
            microseconds = np.round(offsets * SECONDS[self.unit or "s"] * 1e6)
            return np.asarray(np.datetime64(self.origin) + microseconds.astype("timedelta64[us]"))
        return offsets + self.origin

    def length(self, value: Any, name: str) -> float:
        """A positive number, or a duration, in the unit of the offsets."""
        given = as_times(value, name)
        return as_positive(self._in_units(given) if given.dtype.kind == "m" else given, name)

    def describe(self, offset: float, span: float) -> str:
        """A time, to about a millionth of the record's span."""
        if self.has_dates:
            coarse = span * SECONDS[self.unit or "s"] > 1e3
            time = self.times(np.array(offset)).astype(
                "datetime64[s]" if coarse else "datetime64[us]"
            )
            return str(np.datetime_as_string(time, "auto"))
        value = float(self.times(np.array(offset)))
        return f"{value:.{6 + int(np.log10(1 + abs(value) / span))}g}"

    def _in_units(self, durations: NDArray[Any]) -> Floats:
        if self.unit is None:
            raise InputError("this fit's times are numbers, but a duration was given")
        return np.asarray(durations / np.timedelta64(1, "s") / SECONDS[self.unit])


def as_times(t: ArrayLike, name: str = "t") -> NDArray[Any]:
    """An array of floats, of 64-bit integers, of durations, or of dates (in UTC, if zoned)."""
    zoned = getattr(getattr(t, "dtype", None), "tz", None) is not None
    times = np.asarray(t, dtype="datetime64[ns]" if zoned else None)
    if times.dtype.kind in "OUS" and times.size:
        times = _from_objects(times, name)
    if times.dtype.kind == "M":
        # Months and years differ in length, so NumPy will not divide them by seconds.
        return times.astype(np.promote_types(times.dtype, "datetime64[s]"), copy=False)
    if times.dtype.kind == "m":
        return times
    if times.dtype.kind in "iu" and not np.ma.is_masked(t):
        return times.astype(np.int64, copy=False)
    return as_floats(t if np.ma.is_masked(t) else times, name)


def _from_objects(times: NDArray[Any], name: str) -> NDArray[Any]:
    import pandas as pd

    kind = pd.api.types.infer_dtype(times.ravel(), skipna=True)
    try:
        if kind == "period":
            return pd.PeriodIndex(times.ravel()).to_timestamp().to_numpy().reshape(times.shape)
        if kind.startswith("timedelta"):
            return pd.to_timedelta(times.ravel()).to_numpy().reshape(times.shape)
        if kind.startswith("date") or kind == "string":
            dates = pd.to_datetime(times.ravel(), utc=True, format="ISO8601")
            return dates.tz_localize(None).to_numpy().reshape(times.shape)
    except ValueError as error:
        raise InputError(
            f"{name} holds text that is not an ISO date; convert it to numbers or dates"
        ) from error
    return times
