"""The prior spectrum of one patch, and its choice by marginal likelihood.

The variance of mode k is h·(1 + |M·k|²/s)^−s, in units of the noise variance. The height is h, the
triangular matrix M gives a width along any direction, and the sharpness s runs from a rough
Matérn field to a Gaussian bell. The parameters are ln h, ln s, the logarithms of M's diagonal, and
its shears.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sincfit.core.regression import Modes
from sincfit.scattered.newton import descend
from sincfit.support.arrays import Floats

# Normal equations square the condition number, so no mode may outweigh the noise by more.
LARGEST_GAIN = 1e13
ENOUGH_GAIN, LONGEST_STEP = 0.3, 2.0
USUAL_SHARPNESS = 3.0


@dataclass(frozen=True)
class Equations:
    """The normal equations of some modes, once the plane is eliminated."""

    frequencies: Floats  # (modes, d)
    gram: Floats
    projection: Floats
    squares: float
    count: int  # of samples, less the plane's coefficients
    weight: float  # their total
    least_variance: float


@dataclass(frozen=True)
class Solution:
    parameters: Floats
    modes: Modes
    variance: float  # of the noise
    cost: float  # −2 ln of the evidence


def likeliest(equations: Equations, start: Floats | None) -> Solution:
    starts = _cold_starts(equations) if start is None else [start]
    best = min((_solve(equations, each) for each in starts), key=lambda each: each.cost)
    # The height may have twenty e-folds to climb, and is far better behaved than the rest.
    reach = np.append(2 * LONGEST_STEP, np.full(len(best.parameters) - 1, LONGEST_STEP / 2))
    solve, slopes = partial(_solve, equations), partial(_slopes, equations)
    return descend(best, solve, slopes, reach, ENOUGH_GAIN)


def stretched(parameters: Floats, factors: Floats) -> Floats:
    """The same spectrum, for a period that is longer by these factors on each axis."""
    moved = parameters.copy()
    moved[0] -= np.log(factors).sum()
    moved[2 : 2 + len(factors)] -= np.log(factors)
    return moved


def _cold_starts(equations: Equations) -> list[Floats]:
    dimensions = equations.frequencies.shape[1]
    shears = [0.0] * (dimensions * (dimensions - 1) // 2)
    return [
        np.array([np.log(gain / equations.weight), 1.5, *[-np.log(width)] * dimensions, *shears])
        for gain, width in [(1e4, 1.0), (1e2, 4.0), (1e8, 1.0)]
    ]


def log_spectrum(frequencies: Floats, parameters: Floats) -> Floats:
    """For each row of parameters, the logarithm of each mode's variance."""
    dimensions = frequencies.shape[1]
    scaled = frequencies * np.exp(parameters[:, None, 2 : 2 + dimensions])
    pairs = [(i, j) for i in range(dimensions) for j in range(i + 1, dimensions)]
    for number, (i, j) in enumerate(pairs, 2 + dimensions):
        scaled[..., i] += parameters[:, number, None] * scaled[..., j]
    # Below d/2 the field would have infinite variance.
    sharpness = dimensions / 2 + np.exp(parameters[:, 1, None])
    falls = sharpness * np.log1p(np.sum(scaled**2, axis=-1) / sharpness)
    return np.asarray(parameters[:, :1] - falls)


def _log_variances(equations: Equations, parameters: Floats) -> Floats:
    logs = log_spectrum(equations.frequencies, parameters)
    capped = -np.logaddexp(-logs, np.log(equations.weight / LARGEST_GAIN))
    return np.asarray(np.maximum(capped, -np.log(equations.weight) - 60))  # Denormals are slow.


def _hyperprior(parameters: Floats, dimensions: int) -> tuple[Floats, Floats]:
    """A weak pull towards the usual: the distances from it, and their precisions."""
    usual, spread = np.zeros(len(parameters)), np.ones(len(parameters))
    usual[1], spread[:2], spread[2 : 2 + dimensions] = np.log(USUAL_SHARPNESS), (30, 1.5), 1.5
    return parameters - usual, spread**-2


def _solve(equations: Equations, parameters: Floats) -> Solution:
    deviations = np.exp(_log_variances(equations, parameters[None])[0] / 2)
    try:
        modes = Modes.solved(equations.gram, equations.projection, equations.squares, deviations)
    except np.linalg.LinAlgError:  # Rounding in the Gram matrix has outweighed the noise.
        return _solve(equations, parameters - 2 * np.eye(len(parameters))[0])
    variance = max(modes.misfit / equations.count, equations.least_variance)
    distance, precision = _hyperprior(parameters, equations.frequencies.shape[1])
    cost = equations.count * np.log(variance) + modes.misfit / variance + modes.log_determinant
    return Solution(parameters, modes, variance, float(cost + precision @ distance**2))


def _slopes(equations: Equations, at: Solution) -> tuple[Floats, Floats]:
    """The cost's gradient, and the average information."""
    count, nudge = len(at.parameters), 1e-6
    logs = _log_variances(equations, at.parameters + nudge * np.eye(count + 1, count, -1))
    degrees = equations.count if at.variance > equations.least_variance else np.inf
    gradient, curvature = at.modes.slopes((logs[1:] - logs[0]) / nudge, at.variance, degrees)
    distance, precision = _hyperprior(at.parameters, equations.frequencies.shape[1])
    return gradient + 2 * precision * distance, curvature + np.diag(2 * precision + 0.05)
