"""A number that was read from a curve, with the curve and the part of it that was used."""

from dataclasses import dataclass, field, replace

import numpy as np

from sincfit.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Estimate:
    """`value` is NaN if the record does not support one, and `reason` then says why."""

    value: float = np.nan
    error: float = np.nan
    range: tuple[float, float] = (np.nan, np.nan)  # of x
    x: Floats = field(default_factory=lambda: np.zeros(0), repr=False)
    y: Floats = field(default_factory=lambda: np.zeros(0), repr=False)
    reason: str = ""

    def __float__(self) -> float:
        return self.value

    def withheld(self, reason: str) -> "Estimate":
        return Estimate(x=self.x, y=self.y, reason=reason)

    def scaled(self, x: float, y: float) -> "Estimate":
        low, high = self.range
        value, error, ends = self.value * y, self.error * y, (low * x, high * x)
        return replace(self, value=value, error=error, range=ends, x=self.x * x, y=self.y * y)
