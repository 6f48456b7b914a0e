"""Whatever the user calls an activation, as one function of arrays."""

import copy
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.theory.catalogue import Elementwise, from_text

Values = NDArray[Any]  # float64 or complex128
Function = Callable[[Floats], Values]

TRIAL_POINTS = np.linspace(-2.9, 3.3, 14) + 0.0123
# A formula such as sin(x)/x has a hole, which is filled from this far to either side.
BESIDE_A_HOLE = -1e-8, 1e-8


@dataclass(frozen=True)
class Generator:
    """The function F whose shifts are studied."""

    name: str
    on_arrays: Function
    on_tensors: Elementwise | None

    def __call__(self, x: Floats) -> Values:
        """The shape of `x`, then any channels."""
        flat = x.ravel()
        values = self.raw(flat)
        holes = ~np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
        if holes.any():
            left, right = (self.raw(flat[holes] + side) for side in BESIDE_A_HOLE)
            with np.errstate(all="ignore"):
                agree = np.isfinite(left) & (np.abs(left - right) <= np.abs(left) + 1e-6)
                values[holes] = np.where(agree, (left + right) / 2, values[holes])
        return values.reshape((*x.shape, *values.shape[1:]))

    def raw(self, x: Floats) -> Values:
        """At a row of points, with any holes left in."""
        return _quietly(self.on_arrays, x)


def as_generator(
    given: Any, name: str | None = None, trial: Floats = TRIAL_POINTS, *, channels: bool = False
) -> Generator:
    """From text, or from a function of arrays, of tensors or of single numbers.

    It is tried out at the `trial` points, and may give a row for each if `channels` is set.
    """
    if isinstance(given, str):
        function = from_text(given)
        return Generator(name or " ".join(given.split()), function, function)
    torch = sys.modules.get("torch")  # A function of tensors cannot exist before it is imported.
    if torch and isinstance(given, type) and issubclass(given, torch.nn.Module):
        given = given()
    if not callable(given):
        raise InputError(f"give a name, a formula or a function, not a {type(given).__name__}")
    name = name or getattr(given, "__name__", type(given).__name__).replace("<lambda>", "F")
    failure = None
    for on_arrays, on_tensors in _readings(given, torch):
        try:
            values = _quietly(on_arrays, trial)
            if values.shape[:1] != trial.shape or values.ndim > 1 + channels:
                raise TypeError(f"{len(trial)} points gave values of the shape {values.shape}")
        except Exception as error:  # Each library refuses the wrong argument in its own way.
            failure = failure or error
            continue
        some = _quietly(on_arrays, trial[::-2])
        if not np.allclose(some, values[::-2], rtol=1e-4, atol=1e-6, equal_nan=True):
            raise InputError(f"{name} must act on each number alone, and the same way every time")
        return Generator(name, on_arrays, on_tensors)
    raise InputError(f"{name} must map each number to a number, but failed: {failure}") from failure


def _quietly(function: Function, x: Floats) -> Values:
    """Its values in double precision. Overflow is expected far out, and is judged later."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        values = np.asarray(function(x.copy()))
    if values.dtype.kind not in "biufc":
        raise TypeError("its values are not numbers")
    return values.astype(complex if values.dtype.kind == "c" else float)


def _one_at_a_time(function: Elementwise, x: Floats) -> Values:
    def value(number: float) -> Any:
        try:
            return function(number)
        except (ArithmeticError, ValueError):  # where NumPy gives NaN or infinity
            return np.nan

    return np.array([value(number) for number in x.tolist()])


def _readings(given: Any, torch: Any) -> Iterator[tuple[Function, Elementwise | None]]:
    """The ways to call it, the most exact and the fastest first."""
    if torch and isinstance(given, torch.nn.Module):
        module = copy.deepcopy(given).cpu().eval().double()
        yield partial(_through_torch, module, torch.float64), module
        yield partial(_through_torch, copy.deepcopy(module).float(), torch.float32), None
        return
    if torch:
        yield partial(_through_torch, given, torch.float64), given
    yield given, None
    if torch:
        yield partial(_through_torch, given, torch.float32), None
    yield partial(_one_at_a_time, given), None


def _through_torch(function: Elementwise, dtype: Any, x: Floats) -> Values:
    torch = sys.modules["torch"]
    # As in a network, so that functions which only appear to take tensors fail here.
    points = torch.tensor(x[:, None], dtype=dtype, requires_grad=True)
    with torch.enable_grad():
        result = function(points.clone())
    if not torch.is_tensor(result):
        raise TypeError(f"it gave a {type(result).__name__}")
    values: Values = result.numpy(force=True)
    return values[:, 0] if values.shape == points.shape else values
