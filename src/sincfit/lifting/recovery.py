"""Shapes from the null space of their points' features."""

import numpy as np
from numpy.typing import ArrayLike

from sincfit.lifting.basis import SHAPE_DECAY, Basis
from sincfit.lifting.function import BandLimited
from sincfit.lifting.inputs import Bandwidth, as_points, check_spread, describe
from sincfit.support.arrays import Floats, as_positive
from sincfit.support.errors import InputError


def recover(
    points: ArrayLike,
    bandwidth: Bandwidth,
    *,
    period: ArrayLike | None = 1.0,
    tolerance: float | None = None,
) -> BandLimited:
    """The one function of this bandwidth that vanishes on the points (Proposition 1).

    Its coefficients have norm 1, and it is not negative at the corner of its box. Singular values
    under `tolerance` times the largest count as zero; the default suits double precision.

    >>> from sincfit.lifting import random_shape
    >>> shape = random_shape((3, 3))
    >>> found = recover(shape.sample(8), 3)
    >>> bool(abs(found(shape.sample(100, rng=1))).max() < 1e-9)
    True
    """
    x = as_points(points)
    basis = Basis.around(x, bandwidth, period)
    null, needed = _null_space(basis, x, tolerance), basis.band.size - 1
    if len(null) == 1:
        return BandLimited(basis, basis.positive_outside(null[0]))
    problem = f"the points fit {len(null)} independent functions of band {describe(basis.band)}"
    if (distinct := len(np.unique(x, axis=0))) < needed:
        raise InputError(f"{problem}; it needs {needed} distinct points, and there are {distinct}")
    check_spread(x)
    raise InputError(
        f"{problem}, as only {basis.band.size - len(null)} of the {needed} needed are independent; "
        "add points on every part of the shape, or if the band is wider than the shape's, "
        "narrow it or use sum_of_squares"
    )


def sum_of_squares(
    points: ArrayLike,
    bandwidth: Bandwidth,
    *,
    period: ArrayLike | None = 1.0,
    tolerance: float | None = None,
    softness: float | None = None,
) -> BandLimited:
    """Σ ψ² over an orthonormal basis of the null space, for a band wider than the shape's.

    The sum has mean 1 and touches zero on the shape without changing sign. Noisy points and real
    shapes have no exact null space: give `softness`, about 1e-6, and each eigenvector of the
    features' Gram matrix counts by softness / (softness + its eigenvalue over the largest).
    """
    x = as_points(points)
    basis = Basis.around(x, bandwidth, period)
    check_spread(x)
    if softness is None:
        rows = _null_space(basis, x, tolerance)
        if len(rows) > 1 and basis.band.size - len(rows) == len(np.unique(x, axis=0)):
            raise InputError(
                f"all {basis.band.size - len(rows)} points are independent, so they may not "
                "determine the shape; give more than feature_rank says, or give softness"
            )
    else:
        softness, decay = as_positive(softness, "softness"), basis.decay(SHAPE_DECAY)
        values, vectors = np.linalg.eigh(basis.gram(x) * np.outer(decay, decay))
        shares = softness / (softness + np.maximum(values / values[-1], 0))
        rows = np.sqrt(shares)[:, None] * vectors.T * decay
    return _quadratic_form(basis, rows.T @ rows / np.sum(rows**2))


def _null_space(basis: Basis, points: Floats, tolerance: float | None) -> Floats:
    """Orthonormal rows of weights that vanish on the points; at least one."""
    limit = basis.rounding(points) if tolerance is None else as_positive(tolerance, "tolerance")
    _, values, rows = np.linalg.svd(basis.triangle(points))
    rank = np.sum(values > limit * values[0])
    if rank == basis.band.size:
        raise InputError(
            f"no function of band {describe(basis.band)} vanishes on the points (the best leaves "
            f"{values[-1] / values[0]:.1e}); check the bandwidth and the period, raise tolerance "
            "for rounded points, or use fit_shape for noisy ones and real shapes"
        )
    return np.asarray(rows[rank:])


def _quadratic_form(basis: Basis, matrix: Floats) -> BandLimited:
    """x ↦ features(x) @ matrix @ features(x), as cas a · cas b = cos(a − b) + sin(a + b)."""
    band, wide = basis.band, basis.band.doubled()
    places = np.ravel_multi_index(tuple((band.frequencies + band.half).T), wide.shape)
    sines = np.bincount(np.add.outer(places, places).ravel(), matrix.ravel())
    cosines = np.bincount(np.add.outer(places, places[::-1]).ravel(), matrix.ravel())
    weights = (cosines + cosines[::-1] + sines - sines[::-1]) / 2
    return BandLimited(Basis(wide, basis.periods, basis.corner), weights)
