"""A number that was read from a curve, with the curve and the part of it that was used."""

from dataclasses import dataclass, field, replace

import numpy as np

from sincfit.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Estimate:
    """A number that was read from a curve. `float()` gives its value."""

    value: float = np.nan
    """The number, or NaN if the record does not support one."""
    error: float = np.nan
    """Its uncertainty."""
    range: tuple[float, float] = (np.nan, np.nan)
    """The part of `x` over which it was read."""
    x: Floats = field(default_factory=lambda: np.zeros(0), repr=False)
    """The curve's abscissae."""
    y: Floats = field(default_factory=lambda: np.zeros(0), repr=False)
    """The curve's values."""
    reason: str = ""
    """Why there is no value; empty if there is one."""

    def __float__(self) -> float:
        return self.value

    def withheld(self, reason: str) -> "Estimate":
        return Estimate(x=self.x, y=self.y, reason=reason)

    def scaled(self, x: float, y: float) -> "Estimate":
        low, high = self.range
        value, error, ends = self.value * y, self.error * y, (low * x, high * x)
        return replace(self, value=value, error=error, range=ends, x=self.x * x, y=self.y * y)
