"""What the user gave to be fitted, checked and named."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.signals.timeline import as_times
from sincfit.support.arrays import Floats, as_floats
from sincfit.support.errors import InputError

MAX_SAMPLES, MAX_VALUES = 5 * 10**7, 5 * 10**8


@dataclass(frozen=True)
class Measurements:
    places: NDArray[Any]  # times (n,), or points (n, 2) or (n, 3)
    values: Floats  # (n,) or (n, channels), as given
    errors: Floats | None  # (n, channels)
    axes: tuple[str, ...]  # the names of the time or of the coordinates
    names: tuple[str, ...]  # of the channels

    def channels(self) -> list[tuple[str, Floats, Floats | None]]:
        """The name, the values and the errors of each."""
        errors = [None] * len(self.names) if self.errors is None else self.errors.T
        values = self.values.reshape(len(self.values), -1).T
        return list(zip(self.names, values, errors, strict=True))


def measurements(
    t: ArrayLike, y: ArrayLike, errors: ArrayLike | None = None, names: Sequence[str] | None = None
) -> Measurements:
    places, values = _checked_samples(t, y)
    names = _checked_names(names, y, values)
    deviations = None if errors is None else _checked_errors(errors, values)
    return Measurements(places, values, deviations, _axis_names(t, places), names)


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


def _axis_names(t: ArrayLike, places: NDArray[Any]) -> tuple[str, ...]:
    if places.ndim == 1:
        return (_name_of(t) or "t",)
    columns = getattr(t, "columns", None)
    if columns is not None and all(isinstance(name, str) for name in columns):
        return tuple(columns)
    return tuple(f"x{number + 1}" for number in range(places.shape[1]))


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
