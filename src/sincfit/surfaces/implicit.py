"""The function ψ, negative inside: a blurred inside-or-outside, plus a kernel at every point.

The kernels' weights z solve (K + D) z = y − mean, where y holds a zero and the normal for each
point, and D their variances. Lengths are in units of the cloud's diagonal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sincfit.core.splines import Singles, SplineGrid, subdivided
from sincfit.core.winding import blurred_potential
from sincfit.support.arrays import Floats
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.near import add_near, near_product
from sincfit.surfaces.prior import Prior
from sincfit.surfaces.whitening import Whitener

# In reaches of the prior: ψ tends to ±LEVEL away from the points, over about this blur.
LEVEL, BLUR = 1.6, 1.0
MOST_STEPS = 80
TOLERANCE, VALUE_TOLERANCE = 0.03, 0.02


class Basis:
    """The mean and the kernels. All but the near part of a split prior lie on one far grid."""

    def __init__(self, grid: SplineGrid, prior: Prior, cloud: Cloud) -> None:
        self.grid, self.prior, self.cloud = grid, prior, cloud
        self._far_grid = grid.halved if prior.is_split else grid
        self._convolve = self._far_grid.convolution(prior.far_spectrum, prior.band)

    def mean(self, patches: Floats) -> Singles:
        """`patches` are the outward normals times the area that each point stands for."""
        level = LEVEL * self.prior.reach
        sources = np.column_stack([np.zeros(len(patches)), 2 * level * patches])
        far = blurred_potential(self._far_grid, BLUR * self.prior.reach)(self.cloud.points, sources)
        far += level - far.flat[0]
        return far

    def far(self, weights: Floats) -> Singles:
        return self._convolve(self.cloud.points, weights)

    def readings(self, far: Singles, weights: Floats) -> Floats:
        """The value and gradient at each point, of a far grid plus these weights' near part."""
        readings = self._far_grid.read(far, self.cloud.points)
        return readings + self._near(weights) if self.prior.is_split else readings

    def coefficients(self, far: Singles, weights: Floats) -> Singles:
        """The same sum, on the whole grid."""
        if not self.prior.is_split:
            return far
        coefficients = subdivided(far)
        add_near(coefficients, self.grid, self.prior, self.cloud.points, weights)
        return coefficients

    @cached_property
    def _near(self) -> Callable[[Floats], Floats]:
        return near_product(self.cloud, self.prior)


@dataclass(eq=False)
class Solver:
    """Preconditioned conjugate gradients, which can go on after the normals have changed."""

    basis: Basis
    variances: Floats
    whitener: Whitener
    # The mean at first. Kernels are added step by step, so that later ones make up for rounding.
    far: Singles

    def __post_init__(self) -> None:
        self.weights = np.zeros_like(self.variances)
        self.readings = self.basis.readings(self.far, self.weights)

    def solve(self, normals: Floats, tick: Callable[[], object], slack: float = 1.0) -> bool:
        """Whether it converged. `slack` loosens the tolerances."""
        targets = np.column_stack([np.zeros(len(normals)), normals])
        goal = (slack * TOLERANCE) ** 2 * np.sum(targets * self.whitener.precision(targets))
        closeness = max(0.1 * self.basis.grid.step, np.sqrt(self.variances[:, 0].mean()))
        residual = targets - self.readings - self.variances * self.weights
        direction, previous = np.zeros_like(residual), 1.0
        for _ in range(MOST_STEPS):
            guess = self.whitener.precision(residual)
            size = float(np.sum(residual * guess))
            if size < goal and np.abs(residual[:, 0]).mean() < slack * VALUE_TOLERANCE * closeness:
                return True
            direction, previous = guess + size / previous * direction, size
            far = self.basis.far(direction)
            change = self.basis.readings(far, direction)
            effect = change + self.variances * direction
            length = size / float(np.sum(direction * effect))
            self.weights += length * direction
            residual -= length * effect
            self.readings += length * change
            far *= length
            self.far += far
            tick()
        return False
