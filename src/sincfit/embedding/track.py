"""Values on an even grid, in stretches that gaps part. Lags and widths count its steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from sincfit.support.arrays import Floats, Ints

# Nodes past this many, about a thousand cycles, would add to the cost of a measurement but not to
# its accuracy.
LONGEST = 2**15


@dataclass(frozen=True, eq=False)
class Track:
    ticks: Ints  # the nodes' times, in steps; a stretch ends where they skip
    values: Floats  # (nodes, columns)
    cycle: float  # steps in a typical oscillation
    error: float = 0.0  # the RMS error of a value
    discrete: bool = False  # whether these are a map's iterates, with nothing in between

    def __len__(self) -> int:
        return len(self.ticks)

    def starts(self, width: float) -> Ints:
        """The nodes from which the stretch goes on for at least `width` steps."""
        steps = int(np.ceil(width - 1e-9))
        spans = self.ticks[steps:] - self.ticks[: max(len(self) - steps, 0)]
        return np.flatnonzero(spans == steps)

    def windows(self, starts: Ints, lags: NDArray[Any]) -> Floats:
        """A row for each start: all the columns at the first lag, then at the second, and so on."""
        if np.all(lags % 1 == 0):
            values = self.values.take(starts[:, None] + lags.astype(int), axis=0)
        else:
            values = self.curve(self.ticks[starts, None] + lags)
        return np.asarray(values).reshape(len(starts), len(lags) * self.values.shape[1])

    def scattered_times(self, nodes: Ints) -> Floats:
        """Within a step after each, since a cycle of whole steps would visit only a few states."""
        shifts = np.arange(len(nodes)) * np.sqrt(2) % 1
        return np.asarray(self.ticks[nodes] + shifts * (not self.discrete))

    def excerpt(self, most: int | None = None) -> "Track":
        """Enough to measure on, about the middle of the longest stretch."""
        longest = np.diff(self._bounds).argmax()
        kept = around(sum(self._bounds[longest : longest + 2]) // 2, len(self), most or LONGEST)
        return replace(self, ticks=self.ticks[kept], values=self.values[kept])

    def unbroken_cycles(self, width: float) -> float:
        """Those in stretches of over `width` steps."""
        lengths = np.diff(self._bounds)
        return float(lengths[lengths > width].sum() / self.cycle)

    @property
    def cycles(self) -> float:
        return len(self) / self.cycle

    @cached_property
    def size(self) -> float:
        """The RMS distance of a row from the mean."""
        return float(np.sqrt(self.values.var(axis=0).sum()))

    @cached_property
    def longest_stretch(self) -> int:
        return int(np.diff(self._bounds).max())

    @cached_property
    def curve(self) -> "CubicSpline[np.float64]":
        return CubicSpline(self.ticks, self.values)

    @cached_property
    def _bounds(self) -> Ints:
        """Of the stretches."""
        return np.concatenate([[0], np.flatnonzero(np.diff(self.ticks) > 1) + 1, [len(self)]])


def around(middle: int, length: int, most: int) -> slice:
    """Up to `most` of `length` rows. The first ones would often be a start-up's."""
    first = max(min(middle - most // 2, length - most), 0)
    return slice(first, first + most)
