"""One channel's samples, at distinct rising times."""

from dataclasses import dataclass

import numpy as np

from sincfit.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Samples:
    """Each sample is the weighted mean of `count` measurements, whose spread is not forgotten."""

    t: Floats
    y: Floats
    weight: Floats  # multiplies the squared residual
    scatter: Floats  # the weighted sum of squares of the measurements about y
    count: Floats

    @classmethod
    def single(cls, t: Floats, y: Floats, weight: Floats) -> "Samples":
        return cls(t, y, weight, np.broadcast_to(0.0, t.shape), np.broadcast_to(1.0, t.shape))

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, part: slice | Ints) -> "Samples":
        return Samples(
            self.t[part], self.y[part], self.weight[part], self.scatter[part], self.count[part]
        )

    def pooled(self, starts: Ints) -> "Samples":
        """One mean for each run of samples, given the index at which each run starts."""
        lengths = np.diff(starts, append=len(self))
        weight = np.add.reduceat(self.weight, starts)

        def mean(values: Floats) -> Floats:
            # Measured from the run's first value, so that equal values keep every digit.
            offsets = values - np.repeat(values[starts], lengths)
            return values[starts] + np.add.reduceat(self.weight * offsets, starts) / weight

        y = mean(self.y)
        scatter = self.scatter + self.weight * (self.y - np.repeat(y, lengths)) ** 2
        count = np.add.reduceat(self.count, starts)
        return Samples(mean(self.t), y, weight, np.add.reduceat(scatter, starts), count)
