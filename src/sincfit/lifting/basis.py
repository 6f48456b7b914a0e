"""A band on a periodic box in the user's units, and its products with many points.

Weights are real coefficients in the Hartley basis of `Band`. That basis is a unitary mix of the
paper's exponentials, so ranks, singular values and kernels are the same in both.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sincfit.core.band import Band
from sincfit.lifting.inputs import Bandwidth, as_band, check_features
from sincfit.support.arrays import Floats, as_positives
from sincfit.support.errors import InputError

# The share of a fitted period that the data fill. The rest keeps opposite sides apart.
FILL = 0.75
BLOCK_ENTRIES = 2_000_000
# Features of real shapes fall off as frequency to the power of twice this.
SHAPE_DECAY = 1.5


@dataclass(frozen=True, eq=False)
class Basis:
    """Phases are measured from zero. `corner` only says which period is drawn and sampled."""

    band: Band
    periods: Floats
    corner: Floats

    @classmethod
    def around(cls, points: Floats, bandwidth: Bandwidth, period: ArrayLike | None) -> "Basis":
        band = as_band(bandwidth, points.shape[1])
        check_features(band)
        low, high = points.min(axis=0), points.max(axis=0)
        spans = high - low
        if period is None:
            if not spans.any():
                raise InputError("the points coincide; give distinct points")
            # A flat axis must not have its noise stretched over the whole period.
            periods = np.maximum(spans, spans.max() / 10) / FILL
        else:
            periods = as_positives(period, "period", len(spans))
            if (spans > periods * (1 + 1e-9)).any():
                raise InputError(
                    f"the points span {spans.max():.3g}, more than the period, and would wrap "
                    "round; give the period in their units, or period=None to fit a box to them"
                )
            if (low >= 0).all() and (high <= periods).all():
                return cls(band, periods, np.zeros(len(spans)))
        return cls(band, periods, (low + high - periods) / 2)

    def angles(self, points: Floats) -> Floats:
        # fmod is exact, so coordinates far from zero lose nothing more here.
        return np.asarray(np.fmod(points, self.periods) * (2 * np.pi / self.periods))

    def design(self, points: Floats) -> Floats:
        return self.band.design(self.angles(points))

    def blocks(self, count: int, least: int = 1) -> Iterator[slice]:
        rows = max(BLOCK_ENTRIES // self.band.size, least)
        return (slice(start, start + rows) for start in range(0, count, rows))

    def evaluate(self, weights: Floats, points: Floats, *, exact: bool = False) -> Floats:
        """`weights @ design.T`. Unless `exact`, large products may be off by about 1e-13."""
        if not exact and self._is_fast(points):
            return self.band.evaluate(weights, self.angles(points))
        values = np.empty((*weights.shape[:-1], len(points)))
        for rows in self.blocks(len(points)):
            values[..., rows] = weights @ self.design(points[rows]).T
        return values

    def project(self, values: Floats, points: Floats) -> Floats:
        """`values @ design`."""
        if self._is_fast(points):
            return self.band.project(values, self.angles(points))
        blocks = self.blocks(len(points))
        return np.asarray(sum(values[..., rows] @ self.design(points[rows]) for rows in blocks))

    def gram(self, points: Floats) -> Floats:
        """`design.T @ design`."""
        if self._is_fast(points):
            moments = self.band.doubled().project(np.ones(len(points)), self.angles(points))
            return self.band.gram(moments)
        designs = (self.design(points[rows]) for rows in self.blocks(len(points)))
        return np.asarray(sum(design.T @ design for design in designs))

    def triangle(self, points: Floats, labels: Floats | None = None) -> Floats:
        """R of the QR factors of the design and any labels beside it.

        Unlike the Gram matrix, it keeps small singular values.
        """
        labels = np.empty((len(points), 0)) if labels is None else labels
        triangle = np.empty((0, self.band.size + labels.shape[1]))
        for rows in self.blocks(len(points), least=2 * self.band.size):
            block = np.hstack([self.design(points[rows]), labels[rows]])
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
        return triangle

    def rounding(self, points: Floats) -> float:
        """The relative size below which a singular value is due to rounded coordinates."""
        turns = np.abs(points).max(axis=0) / self.periods
        return max(1e-12, 10 * float(np.finfo(float).eps * (turns @ self.band.shape)))

    def decay(self, power: float) -> Floats:
        """Feature sizes that favour smooth functions, equally in every direction of space."""
        diagonal = FILL * np.linalg.norm(self.periods)
        squares = np.sum((self.band.frequencies * diagonal / self.periods) ** 2, axis=1)
        return np.asarray((1 + squares / 4) ** -power)

    def positive_outside(self, weights: Floats) -> Floats:
        """The weights or their negatives, whichever is not negative at the box's corner."""
        return -weights if self.evaluate(weights, self.corner[None])[0] < 0 else weights

    def _is_fast(self, points: Floats) -> bool:
        return len(self.periods) <= 3 and len(points) * self.band.size > BLOCK_ENTRIES
