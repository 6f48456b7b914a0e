"""The function ψ, negative inside: a blurred inside-or-outside, plus a kernel at every point.

The kernels' weights z solve (K + D) z = y − mean, where y holds a zero and the normal for each
point, and D their variances. Lengths are in units of the cloud's diagonal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sincfit.core.splines import Singles, SplineGrid
from sincfit.core.winding import blurred_potential
from sincfit.support.arrays import Floats
from sincfit.surfaces.prior import Prior
from sincfit.surfaces.whitening import Whitener

# In reaches of the prior: ψ tends to ±LEVEL away from the points, over about this blur.
LEVEL, BLUR = 1.6, 1.0
MOST_STEPS = 80
TOLERANCE, VALUE_TOLERANCE = 0.03, 0.02


def mean_coefficients(grid: SplineGrid, prior: Prior, points: Floats, patches: Floats) -> Singles:
    """`patches` are the outward normals times the area that each point stands for."""
    level = LEVEL * prior.reach
    sources = np.column_stack([np.zeros(len(points)), 2 * level * patches])
    coefficients = blurred_potential(grid, BLUR * prior.reach)(points, sources)
    coefficients += level - coefficients.flat[0]
    return coefficients


@dataclass(eq=False)
class Solver:
    """Preconditioned conjugate gradients, which can go on after the normals have changed."""

    grid: SplineGrid
    prior: Prior
    points: Floats
    variances: Floats
    whitener: Whitener
    coefficients: Singles  # of the mean at first, and of all of ψ as the weights are found

    def __post_init__(self) -> None:
        self.weights = np.zeros_like(self.variances)
        self._convolve = self.grid.convolution(self.prior.spectrum, self.prior.band)

    def readings(self) -> Floats:
        return self.grid.read(self.coefficients, self.points)

    def solve(self, normals: Floats, tick: Callable[[], object], slack: float = 1.0) -> bool:
        """Whether it converged. `slack` loosens the tolerances."""
        targets = np.column_stack([np.zeros(len(normals)), normals])
        goal = (slack * TOLERANCE) ** 2 * np.sum(targets * self.whitener.precision(targets))
        closeness = max(0.1 * self.grid.step, np.sqrt(self.variances[:, 0].mean()))
        residual = targets - self.readings() - self.variances * self.weights
        direction, previous = np.zeros_like(residual), 1.0
        for _ in range(MOST_STEPS):
            guess = self.whitener.precision(residual)
            size = float(np.sum(residual * guess))
            if size < goal and np.abs(residual[:, 0]).mean() < slack * VALUE_TOLERANCE * closeness:
                return True
            direction, previous = guess + size / previous * direction, size
            change = self._convolve(self.points, direction)
            effect = self.grid.read(change, self.points) + self.variances * direction
            length = size / float(np.sum(direction * effect))
            self.weights += length * direction
            residual -= length * effect
            change *= length
            self.coefficients += change
            tick()
        return False
