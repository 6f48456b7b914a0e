"""The marginal likelihood of one radial patch, and its slopes.

The parameters are ln of the signal's level at the spacing of the points, ln of the noise variance,
ln(2 − β), and ln M as a scale and the stretches that keep volumes.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.spatial.distance import cdist, squareform

from sincfit.scattered.patch import Points
from sincfit.scattered.radial import Planes, RadialPatch
from sincfit.support.arrays import Floats

LEVEL, NOISE, EXPONENT, SCALE = range(4)
ROUNDING = 1e-13  # of the largest covariance: a noise variance that keeps the system solvable
NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Site:
    """The points of one patch."""

    points: Points
    box: Floats
    spacing: float  # the unit of length in the parameters
    least_variance: float

    @cached_property
    def planes(self) -> Planes:
        return Planes(self.points.x - (self.box[0] + self.box[1]) / 2)

    @cached_property
    def relief(self) -> Floats:
        """The values less their least-squares plane."""
        return self.points.y - self.planes.basis @ (self.points.y @ self.planes.basis)


class Kriging:
    """A site, solved for some parameters."""

    def __init__(self, site: Site, parameters: Floats) -> None:
        self.site, self.parameters = site, parameters
        rates, axes = np.linalg.eigh(stretches(site.box.shape[1]).T @ parameters[SCALE:])
        self.metric = axes * np.exp(rates) @ axes.T / site.spacing
        self.z = site.planes.x @ self.metric
        self.exponent, self.amplitude = _exponent(parameters), _amplitude(parameters)
        # Only one triangle pays for logarithms and powers.
        self.bases = 1 + squareform(cdist(self.z, self.z, "sqeuclidean"), checks=False)
        self.logs = np.log(self.bases)
        self.powers = np.exp(self.exponent * self.logs)
        self.kernels = squareform(self.amplitude * self.powers, checks=False)
        diagonal = self.kernels.reshape(-1)[:: len(self.z) + 1]
        self.variances = (site.least_variance + math.exp(parameters[NOISE])) / site.points.weight
        self.variances += ROUNDING * abs(self.amplitude) * max(self.powers.max(), 1)
        diagonal[:] = self.amplitude + self.variances
        self.factor, determinant = site.planes.factor(self.kernels)
        diagonal[:] = self.amplitude
        whitened = self.factor @ site.relief
        self.coefficients = whitened @ self.factor
        self.cost = float(whitened @ whitened + determinant)  # −2 ln of the evidence

    @cached_property
    def precisions(self) -> Floats:
        """Of each value, given the others."""
        return np.asarray(np.einsum("ij,ij->j", self.factor, self.factor).clip(1e-300))

    @property
    def surprises(self) -> Floats:
        """Each value less what the others predict, scaled to one variance."""
        return np.asarray(self.coefficients / np.sqrt(self.precisions * self.precisions.mean()))

    @property
    def scatter(self) -> float:
        """The noise variance that the residual shows, whatever errors were stated."""
        squares = (self.variances * self.coefficients) ** 2 @ self.site.points.weight
        return float(squares / (self.variances @ self.precisions))

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The cost's gradient, and the average information."""
        parameters, z, solved = self.parameters, self.z, self.coefficients
        excess = self.factor.T @ self.factor
        excess -= solved[:, None] * solved
        noise = math.exp(parameters[NOISE]) / self.site.points.weight
        steeper = squareform(self.powers * self.logs, checks=False)
        falls = squareform(self.powers / self.bases, checks=False)
        # Sums over pairs of (z − z′)·E·(z − z′), for each stretch E, are expanded into products.
        stretched = stretches(z.shape[1]) @ z.T
        squares, pulls = np.sum(stretched * z.T, axis=1), excess * falls
        mixed = np.sum(stretched * (z.T * solved @ falls), axis=1)
        traces = [
            np.vdot(excess, self.kernels),
            noise @ excess.diagonal(),
            np.vdot(excess, steeper),
            *2 * (squares @ pulls.sum(axis=0) - np.sum(stretched * (z.T @ pulls), axis=(1, 2))),
        ]
        moves = np.vstack([
            self.kernels @ solved,
            noise * solved,
            steeper @ solved,
            squares * (falls @ solved) - 2 * mixed + (squares * solved) @ falls,
        ])  # fmt: skip
        chain = np.eye(len(parameters)) * 2 * self.exponent * self.amplitude
        chain[LEVEL, LEVEL] = chain[NOISE, NOISE] = 1
        chain[EXPONENT, EXPONENT] = -math.exp(parameters[EXPONENT]) * self.amplitude
        for index in EXPONENT, SCALE:
            nudged = parameters + NUDGE * (np.arange(len(parameters)) == index)
            chain[index, LEVEL] = (_amplitude(nudged) / self.amplitude - 1) / NUDGE
        whitened = chain @ moves @ self.factor.T
        return chain @ np.array(traces), whitened @ whitened.T

    def patch(self) -> RadialPatch:
        site, solved, dimensions = self.site, self.coefficients, self.z.shape[1]
        planes = np.array([site.points.y, -self.kernels @ solved - self.variances * solved])
        plane, rest = planes @ site.planes.basis @ site.planes.whitener.T
        freedom = len(solved) - self.variances @ self.precisions
        ball = math.pi ** (dimensions / 2) / math.gamma(dimensions / 2 + 1)
        volume = np.prod(site.box[1] - site.box[0]) * np.linalg.det(self.metric)
        radius = (freedom / ball / volume) ** (1 / dimensions)
        return RadialPatch(
            box=site.box,
            metric=self.metric,
            kernel=np.array([self.amplitude, self.exponent]),
            plane=plane,
            rest=rest,
            bandwidth=radius * np.linalg.norm(self.metric, axis=0),
            samples=np.column_stack([site.planes.x, solved, self.variances]),
        )


@cache
def stretches(dimensions: int) -> Floats:
    """A basis of the symmetric matrices: the identity, then orthogonal ones with no trace."""
    eye, basis = np.eye(dimensions), [np.eye(dimensions)]
    for i in range(1, dimensions):
        contrast = eye[:i].sum(axis=0) - i * eye[i]
        basis.append(np.diag(contrast) * np.sqrt(2 / (contrast @ contrast)))
        basis += [np.outer(eye[i], other) + np.outer(other, eye[i]) for other in eye[:i]]
    return np.array(basis)


def _exponent(parameters: Floats) -> float:
    """β, kept off 0 and 1, where the kernel is a polynomial that the planes cancel."""
    exponent = 2 - math.exp(parameters[EXPONENT])
    return exponent + 2e-3 * (min(abs(exponent), abs(exponent - 1)) < 1e-3)


def _amplitude(parameters: Floats) -> float:
    """It makes the level the variance of a second difference, which the other parameters spare."""
    exponent, square = _exponent(parameters), math.exp(2 * parameters[SCALE])
    far, near = (math.expm1(exponent * math.log1p(steps * square)) for steps in (4, 1))
    return math.exp(parameters[LEVEL]) / (2 * far - 8 * near)
