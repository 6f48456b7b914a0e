"""One patch: a plane plus a band-limited Gaussian process, fitted to the points in a box."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import blas

from sincfit.core.band import Band
from sincfit.core.regression import Regression, prior_factor
from sincfit.scattered.prior import LARGEST_GAIN, Equations, likeliest, log_spectrum, stretched
from sincfit.scattered.radial import plane_rows
from sincfit.support.arrays import Floats, Ints

# By dimension: the largest |k|, which gives 277 and 461 modes. Saved models depend on these.
RADIUS = {2: 9.3, 3: 4.75}
FALLEN = 0.4  # the most freedom in an outermost mode
BLOCK = 512  # points whose rows of the design are held at once


@dataclass(frozen=True)
class Points:
    """Samples in the unit box, with values of about unit spread."""

    x: Floats
    y: Floats
    weight: Floats

    def at(self, rows: Ints) -> "Points":
        return Points(self.x.take(rows, 0), self.y[rows], self.weight[rows])


@dataclass(frozen=True)
class Limits:
    bandwidth: Floats  # the most cycles across the unit box on each axis; may be infinite
    least_variance: float  # of the noise in a sample of weight 1


@dataclass(frozen=True)
class Patch:
    """Every field is an array, so that patches are saved by stacking them."""

    box: Floats  # (2, d): the low and the high corner
    period: Floats  # (d,): longer than the box, so that opposite sides need not match
    plane: Floats  # the value at the centre, then the slope against each phase
    coefficients: Floats  # of the modes in the ball
    deviations: Floats  # their prior's, over the noise's
    tail: Floats  # the parameters of the prior beyond the ball
    moments: Floats
    whitener: Floats
    overlap: Floats
    noise: Floats  # (1,): the deviation of a sample of weight 1
    bandwidth: Floats  # (d,): in cycles across the unit box

    def waves(self, x: Floats, nu: tuple[int, ...]) -> Floats:
        """A derivative of the band-limited part."""
        band, modes = ball(len(nu))
        coefficients = np.zeros(band.size)
        coefficients[modes] = self.coefficients
        return band.evaluate(self._derived(band, coefficients, nu), self._phases(x))

    def trend(self, x: Floats, nu: tuple[int, ...]) -> Floats:
        return self._plane_rows(x, nu) @ self.plane

    def std(self, x: Floats, nu: tuple[int, ...], fade: Floats) -> Floats:
        """The posterior deviation; where the waves are faded out, their prior's replaces it."""
        band, modes = ball(len(nu))
        gram = band.gram_among(self.moments, modes) - self.overlap.T @ self.overlap
        spread = prior_factor(gram, self.deviations) * self.deviations
        # A derivative scales each mode, and an odd one exchanges k and −k.
        gains = self._derived(band, np.ones(band.size), nu)
        order = modes[:: (-1) ** sum(nu)]
        variance = (1 - fade**2) * np.sum((gains[order] * self.deviations) ** 2)
        variance += self._unseen(nu)
        for first in range(0, len(x), BLOCK):
            part = slice(first, first + BLOCK)
            rows = band.design(self._phases(x[part])).T[order]
            rows *= gains[order, None] * fade[part]
            free = self._plane_rows(x[part], nu) @ self.whitener.T
            rows -= self.overlap.T @ free.T
            rest = blas.dtrmm(1.0, spread, rows.T, side=1, lower=1, trans_a=1, overwrite_b=1)
            variance[part] += np.einsum("ij,ij->i", rest, rest) + np.sum(free**2, axis=1)
        return np.asarray(self.noise * np.sqrt(variance))

    def _unseen(self, nu: tuple[int, ...]) -> float:
        """The variance of the next octave of modes, which is in the error though not in the fit."""
        k = _next_octave(len(nu))
        gains = np.prod((2 * np.pi * k / self.period) ** nu, axis=1)
        return float(np.exp(log_spectrum(k, self.tail[None])[0]) @ gains**2)

    def _phases(self, x: Floats) -> Floats:
        return _phases(x, self.box, self.period)

    def _derived(self, band: Band, coefficients: Floats, nu: tuple[int, ...]) -> Floats:
        for axis in np.repeat(np.arange(len(nu)), nu):
            coefficients = (
                2 * np.pi / self.period[axis] * band.differentiate(coefficients, int(axis))
            )
        return coefficients

    def _plane_rows(self, x: Floats, nu: tuple[int, ...]) -> Floats:
        rates = np.append(1, 2 * np.pi / self.period)
        return np.asarray(plane_rows(x - self.box.mean(axis=0), nu) * rates)


@dataclass(frozen=True)
class Trial:
    """A patch, with what decides whether to split it."""

    patch: Patch
    parameters: Floats
    cost: float  # −2 ln of the evidence
    residual: Floats  # in deviations of a sample of weight 1
    scatter: float  # the noise variance that the residual shows, whatever errors were stated
    crowding: Floats  # (d,): the freedom in the outermost modes, shared among the axes


@cache
def ball(dimensions: int) -> tuple[Band, Ints]:
    """The band, and those of its modes that are used: its corners would cost much for little."""
    radius = RADIUS[dimensions]
    band = Band((int(radius),) * dimensions)
    return band, np.flatnonzero(np.linalg.norm(band.frequencies, axis=1) <= radius)


@cache
def _next_octave(dimensions: int) -> Floats:
    k = Band((int(2 * RADIUS[dimensions]),) * dimensions).frequencies.astype(float)
    radii = np.linalg.norm(k, axis=1) / RADIUS[dimensions]
    return np.asarray(k[(radii > 1) & (radii <= 2)])


def fit_patch(
    points: Points, box: Floats, period: Floats, limits: Limits, like: Trial | None
) -> Trial:
    """The search for the prior starts from that of `like`, a patch nearby."""
    start = None if like is None else stretched(like.parameters, period / like.patch.period)
    dimensions = box.shape[1]
    band, modes = ball(dimensions)
    k, angles = band.frequencies[modes].astype(float), _phases(points.x, box, period)
    cycles = np.abs(k) / period
    free = np.vstack([np.ones(len(angles)), angles.T])
    regression = Regression.of(band, angles, points.y, points.weight, free)
    known = regression.information
    overlap, count = known.overlap[:, modes], len(angles) - len(free)
    allowed = np.flatnonzero(np.all(cycles <= limits.bandwidth, axis=1))
    gram = band.gram_among(known.moments, modes[allowed])
    gram -= overlap[:, allowed].T @ overlap[:, allowed]
    # Below this the misfit is lost in rounding; the constant covers values that are exactly flat.
    least = max(limits.least_variance, regression.squares / count / LARGEST_GAIN, 1e-28)
    projection, weight = regression.projection[modes[allowed]], float(points.weight.sum())
    best = likeliest(
        Equations(k[allowed], gram, projection, regression.squares, count, weight, least), start
    )
    deviations, coefficients, freedom = np.zeros((3, len(modes)))
    deviations[allowed], freedom[allowed] = best.modes.deviations, best.modes.freedom
    coefficients[allowed] = best.modes.coefficients
    radii = np.linalg.norm(k, axis=1)
    outer = radii > RADIUS[dimensions] - 1
    crowding = freedom[outer] @ (k[outer] / radii[outer, None]) ** 2 / outer.sum()
    tail = best.parameters.copy()
    # A prior that has not begun to fall within the ball says nothing of what lies beyond it.
    if len(allowed) < len(modes) or freedom[outer].max() > FALLEN:
        tail[0] = -np.inf
    patch = Patch(
        box=box,
        period=period,
        plane=(regression.free_projection - overlap @ coefficients) @ known.whitener,
        coefficients=coefficients,
        deviations=deviations,
        tail=tail,
        moments=known.moments,
        whitener=known.whitener,
        overlap=overlap,
        noise=np.sqrt([best.variance]),
        bandwidth=cycles[deviations**2 * weight > 1].max(axis=0, initial=0),
    )
    fitted = patch.waves(points.x, (0,) * dimensions) + patch.plane @ free
    residual = (points.y - fitted) * np.sqrt(points.weight)
    scatter = float(residual @ residual / max(count - freedom.sum(), 1e-3))
    return Trial(patch, best.parameters, best.cost, residual, scatter, crowding)


def _phases(x: Floats, box: Floats, period: Floats) -> Floats:
    """In Fortran order, which the transforms and the sums over points both want."""
    phases = np.subtract(x.T, box.mean(axis=0)[:, None], order="C")
    phases *= (2 * np.pi / period)[:, None]
    return np.asarray(phases.T)
