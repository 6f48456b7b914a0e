"""Bayesian least squares on a band, beside a few free columns such as a straight line.

The modes have independent Gaussian priors, whose variances are relative to the noise variance of
a sample of weight 1. The free columns have flat priors and are eliminated first. With D the prior
deviations and G the Gram matrix that is left, everything follows from the Cholesky factor of
A = I + D·G·D, whose eigenvalues are at least 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from sincfit.core.band import Band
from sincfit.support.arrays import Floats

# Keeps free columns that repeat each other from breaking their factorisation.
RIDGE = 1e-13


@dataclass(frozen=True)
class Information:
    """What the sample positions and weights tell about the coefficients, in O(size) numbers."""

    band: Band
    moments: Floats
    whitener: Floats  # (free, free): combines the free columns into orthonormal ones
    overlap: Floats  # (free, size): the products of those with the modes

    def narrowed(self, band: Band) -> "Information":
        moments = crop(self.moments, self.band.doubled(), band.doubled())
        return Information(band, moments, self.whitener, crop(self.overlap, self.band, band))

    def gram(self) -> Floats:
        """G, once the free columns are eliminated."""
        gram = self.band.gram(self.moments)
        gram -= self.overlap.T @ self.overlap
        return gram

    def variance(self, deviations: Floats, modes: Floats, free: Floats) -> Floats:
        """The posterior variance of each row of `modes @ coefficients + free @ amplitudes`."""
        orthonormal = free @ self.whitener.T
        remainder = (modes - orthonormal @ self.overlap) * deviations
        spread = remainder @ prior_factor(self.gram(), deviations).T
        return _row_norms(orthonormal) + _row_norms(spread)


@dataclass(frozen=True)
class Regression:
    """Samples reduced to their normal equations."""

    information: Information
    free_projection: Floats  # of the values on the orthonormal free columns
    projection: Floats  # of what those leave, on the modes
    squares: float  # the weighted sum of squares of what those leave

    @classmethod
    def of(
        cls, band: Band, points: Floats, values: Floats, weights: Floats, free: Floats
    ) -> "Regression":
        """Reduce samples; `free` holds the free columns as (free, n)."""
        gram = (free * weights) @ free.T
        gram.flat[:: len(gram) + 1] *= 1 + RIDGE
        whitener = inverse_cholesky(gram)
        orthonormal = whitener @ free
        free_projection = orthonormal @ (weights * values)
        rest = values - free_projection @ orthonormal
        wide = band.doubled()
        sums = wide.project(np.vstack([np.ones_like(rest), rest, orthonormal]) * weights, points)
        narrow = crop(sums[1:], wide, band)
        information = Information(band, sums[0], whitener, narrow[1:])
        return cls(information, free_projection, narrow[0], float(rest @ (weights * rest)))

    def solve(self, band: Band, deviations: Floats) -> "Posterior":
        """The posterior with only the modes of `band`, which lies inside the regression's."""
        information = self.information.narrowed(band)
        projection = crop(self.projection, self.information.band, band)
        modes = Modes.solved(information.gram(), projection, self.squares, deviations)
        return Posterior(
            **vars(modes), information=information, free_projection=self.free_projection
        )


@dataclass(frozen=True)
class Modes:
    """The modes' part of the solution for one prior."""

    deviations: Floats
    inverse_factor: Floats
    standardised: Floats  # the coefficients over their prior deviations
    misfit: float  # the residual sum of squares plus the prior norm

    @staticmethod
    def solved(gram: Floats, projection: Floats, squares: float, deviations: Floats) -> "Modes":
        factor = prior_factor(gram, deviations)
        half_solved = factor @ (deviations * projection)
        misfit = max(squares - float(half_solved @ half_solved), 0.0)
        return Modes(deviations, factor, half_solved @ factor, misfit)

    @property
    def coefficients(self) -> Floats:
        return self.deviations * self.standardised

    @cached_property
    def freedom(self) -> Floats:
        """How far the data, not the prior, fix each mode: from 0 to 1."""
        return 1 - _row_norms(self.inverse_factor.T)

    @property
    def log_determinant(self) -> float:
        """ln det A."""
        return -2 * float(np.log(self.inverse_factor.diagonal()).sum())

    def slopes(self, jacobian: Floats, variance: float, degrees: float) -> tuple[Floats, Floats]:
        """The gradient of −2 ln of the evidence, and the average information, in some parameters.

        `jacobian` (parameters, modes) is that of ln of the prior variances. The noise `variance`
        moves with them if it was measured on so many `degrees`; give infinity if it is held.
        """
        z = self.standardised / np.sqrt(variance)
        moved = jacobian * z
        along_noise, absorbed = moved @ z, moved @ self.inverse_factor.T
        curvature = moved @ moved.T - absorbed @ absorbed.T
        curvature -= np.outer(along_noise, along_noise) / degrees
        return jacobian @ self.freedom - along_noise, curvature


@dataclass(frozen=True)
class Posterior(Modes):
    """The whole solution for one prior, the free columns included."""

    information: Information
    free_projection: Floats

    @cached_property
    def amplitudes(self) -> Floats:
        """The coefficients of the free columns."""
        left = self.free_projection - self.information.overlap @ self.coefficients
        return left @ self.information.whitener

    @cached_property
    def amplitude_covariance(self) -> Floats:
        whitener = self.information.whitener
        shared = whitener.T @ (self.information.overlap * self.deviations) @ self.inverse_factor.T
        return whitener.T @ whitener + shared @ shared.T

    @property
    def log_determinant(self) -> float:
        """ln det of the whole posterior precision, the modes in units of their deviations."""
        return super().log_determinant - 2 * float(
            np.log(self.information.whitener.diagonal()).sum()
        )

    def unexplained_gram(
        self, points: Floats, weights: Floats, free: Floats, candidates: Floats
    ) -> Floats:
        """The Gram matrix of further free columns, less what the model can already explain."""
        weighted = candidates * weights
        on_free = weighted @ free.T @ self.information.whitener.T
        on_modes = self.information.band.project(weighted, points)
        on_modes -= on_free @ self.information.overlap
        on_modes = (on_modes * self.deviations) @ self.inverse_factor.T
        return weighted @ candidates.T - on_free @ on_free.T - on_modes @ on_modes.T


def crop(coefficients: Floats, band: Band, inner: Band) -> Floats:
    """The coefficients of the modes that also lie in the band `inner`."""
    batch = coefficients.shape[:-1]
    box = [slice(a - b, a + b + 1) for a, b in zip(band.half, inner.half, strict=True)]
    index = (slice(None),) * len(batch) + tuple(box)
    return coefficients.reshape(*batch, *band.shape)[index].reshape(*batch, inner.size)


def prior_factor(gram: Floats, deviations: Floats) -> Floats:
    """L⁻¹, where L·Lᵀ is the Gram matrix in units of the prior's deviations, plus the identity."""
    system = gram * deviations
    system *= deviations[:, None]
    system.flat[:: len(system) + 1] += 1
    return inverse_cholesky(system)


def inverse_cholesky(symmetric: Floats) -> Floats:
    """L⁻¹ for a positive definite matrix, which is overwritten."""
    if not symmetric.size:
        return symmetric
    factor, failed = lapack.dpotrf(symmetric.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("the normal equations are not positive definite")
    return np.asarray(lapack.dtrtri(factor, lower=1, overwrite_c=1)[0])


def _row_norms(matrix: Floats) -> Floats:
    return np.asarray(np.einsum("...j,...j->...", matrix, matrix))
