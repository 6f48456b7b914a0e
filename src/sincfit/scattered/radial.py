"""A patch for rough ground: a plane plus one kernel (1 + |M·r|²)^β at each point.

Its spectrum is a power law, which β sets, up to a soft limit, which the matrix M sets for each
direction. It has no last mode, so it keeps detail down to the spacing of the points. With β < 2
the kernel is a covariance for every combination of values that is blind to planes.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import poch

from sincfit.core.regression import inverse_cholesky
from sincfit.support.arrays import Floats

BLOCK = 512  # points whose kernels are held at once


@dataclass(frozen=True, eq=False)
class Planes:
    """The planes over some points, which have flat priors."""

    x: Floats

    @cached_property
    def whitener(self) -> Floats:
        """Combines 1 and the coordinates into the orthonormal `basis`."""
        columns = plane_rows(self.x, (0,))
        return inverse_cholesky(columns.T @ columns).T

    @cached_property
    def basis(self) -> Floats:
        return plane_rows(self.x, (0,)) @ self.whitener

    def factor(self, covariance: Floats) -> tuple[Floats, float]:
        """F, where FᵀF inverts the covariance of what no plane explains, and its ln det."""
        basis, filler = self.basis, abs(covariance[0, 0])
        half = covariance @ basis
        half -= basis @ (basis.T @ half + filler * np.eye(basis.shape[1])) / 2
        factor = inverse_cholesky(
            covariance - np.hstack([basis, half]) @ np.vstack([half.T, basis.T])
        )
        determinant = -2 * np.log(factor.diagonal()).sum() - basis.shape[1] * np.log(filler)
        return factor - (factor @ basis) @ basis.T, float(determinant)


@dataclass(frozen=True)
class RadialPatch:
    """Every field is an array, so that patches are saved by joining them."""

    box: Floats  # (2, d): the low and the high corner
    metric: Floats  # M, which is symmetric
    kernel: Floats  # its amplitude, and β
    plane: Floats  # the least-squares one, against the offsets from the box's centre
    rest: Floats  # the plane that goes with the kernels, less that one
    bandwidth: Floats  # (d,): of a band with as many modes as the data fix, in cycles
    samples: Floats  # a row for each: its offset, its kernel's coefficient, its noise variance

    @property
    def period(self) -> Floats:
        """The kernels fade out over half of what this adds to the box."""
        return np.asarray(1.5 * (self.box[1] - self.box[0]))

    def waves(self, x: Floats, nu: tuple[int, ...]) -> Floats:
        """A derivative of all but the least-squares plane."""
        offsets = self._offsets(x)
        total = plane_rows(offsets, nu) @ self.rest
        for first in range(0, len(x), BLOCK):
            part = slice(first, first + BLOCK)
            total[part] += self._kernels(offsets[part], self._places, nu) @ self.samples[:, -2]
        return total

    def trend(self, x: Floats, nu: tuple[int, ...]) -> Floats:
        return plane_rows(self._offsets(x), nu) @ self.plane

    def std(self, x: Floats, nu: tuple[int, ...], fade: Floats) -> Floats:
        """The posterior deviation. It grows away from the points by itself, whatever `fade` is."""
        places, offsets, planes = self._places, self._offsets(x), Planes(self._places)
        covariance = self._kernels(places, places, (0,)) + np.diag(self.samples[:, -1])
        factor, _ = planes.factor(covariance)
        own = self._kernels(places[:1], places[:1], tuple(2 * order for order in nu))
        variance = np.full(len(x), (-1) ** sum(nu) * own.item())
        for first in range(0, len(x), BLOCK):
            part = slice(first, first + BLOCK)
            cross = self._kernels(offsets[part], places, nu)
            # The error of the least-squares plane, less what the samples tell about that error.
            weights = plane_rows(offsets[part], nu) @ planes.whitener @ planes.basis.T
            missed = cross - weights @ covariance
            variance[part] -= np.sum(weights * (cross + missed) + (missed @ factor.T) ** 2, axis=1)
        return np.asarray(np.sqrt(variance.clip(0)))

    @property
    def _places(self) -> Floats:
        return self.samples[:, :-2]

    def _offsets(self, x: Floats) -> Floats:
        return np.asarray(x - (self.box[0] + self.box[1]) / 2)

    def _kernels(self, x: Floats, places: Floats, nu: tuple[int, ...]) -> Floats:
        """A derivative of the kernel of each place, with a row for each x."""
        logs = np.log(1 + cdist(x @ self.metric, places @ self.metric, "sqeuclidean"))
        axes = [axis for axis, order in enumerate(nu) for _ in range(order)]
        return self._derived(x, places, logs, 0, axes)

    def _derived(
        self, x: Floats, places: Floats, logs: Floats, depth: int, axes: list[int]
    ) -> Floats:
        """Leibniz's rule, from the power's own derivative of this depth."""
        amplitude, exponent = self.kernel
        if not axes:
            scale = amplitude * poch(exponent - depth + 1, depth)
            return np.asarray(scale * np.exp((exponent - depth) * logs))
        deeper = partial(self._derived, x, places, logs, depth + 1)
        row, rest = 2 * self.metric[axes[0]] @ self.metric, axes[1:]
        total = np.subtract.outer(x @ row, places @ row) * deeper(rest)
        for index, axis in enumerate(rest):
            total += row[axis] * deeper(rest[:index] + rest[index + 1 :])
        return np.asarray(total)


def plane_rows(x: Floats, nu: tuple[int, ...]) -> Floats:
    """A derivative of 1 and of each coordinate."""
    rows = np.zeros((len(x), x.shape[1] + 1))
    if sum(nu) == 0:
        rows[:, 0], rows[:, 1:] = 1, x
    elif sum(nu) == 1:
        rows[:, 1:] = nu
    return rows
