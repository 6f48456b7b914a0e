"""The kinds of array that the package passes around, and the way in from what users give."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.support.errors import InputError

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

MOST_RENDERED = 2**30


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Real numbers as float64, with NaN where they are masked or missing."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            import pandas as pd

            array = np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers") from error
    if array.dtype.kind == "c":
        raise InputError(f"{name} is complex; give its real and imaginary parts as two channels")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {array.dtype.name}")
    floats = array.astype(float, copy=False)
    return (
        np.where(values.mask, np.nan, floats) if isinstance(values, np.ma.MaskedArray) else floats
    )


def as_named_floats(values: Any, name: str, order: Sequence[str]) -> Floats:
    """Like `as_floats`, but a table, row or dict with just those labels is put in that order."""
    labels = list(values.keys()) if hasattr(values, "keys") else []
    if not labels or len(labels) != len(order) or set(labels) != set(order):
        return as_floats(values, name)
    return np.moveaxis(as_floats([as_floats(values[key], name) for key in order], name), 0, -1)


def as_numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """Like `as_floats`, but a plain array of real numbers keeps its type and is not copied."""
    is_plain = isinstance(values, np.ndarray) and not isinstance(values, np.ma.MaskedArray)
    if is_plain and np.asarray(values).dtype.kind in "biuf":
        return np.asarray(values)
    return as_floats(values, name)


def as_positive(value: ArrayLike, name: str) -> float:
    number = as_floats(value, name)
    if number.ndim or not 0 < number < np.inf:
        raise InputError(f"{name} must be a positive number, not {number}")
    return float(number)


def as_positives(values: ArrayLike, name: str, axes: int) -> Floats:
    """A positive number for each axis, from one for all or one each."""
    numbers = as_floats(values, name)
    if numbers.shape not in ((), (axes,)) or not np.all((numbers > 0) & (numbers < np.inf)):
        raise InputError(
            f"{name} must be a positive number, or one for each of the {axes} axes, not {values!r}"
        )
    return np.full(axes, numbers)


def as_noise(noise: float | None) -> float | None:
    """A stated noise level, which may be zero; None if it is to be measured."""
    if noise is None:
        return None
    return 0.0 if np.array_equal(noise, 0) else as_positive(noise, "noise")


def check_size(shape: Sequence[int], channels: int) -> None:
    """Refuse a grid that is too large to render."""
    if math.prod(shape) * channels > MOST_RENDERED:
        raise InputError(f"that is over {MOST_RENDERED:,} values; ask for a smaller size")
