"""A function on a surface from its values at a few anchors (Proposition 3)."""

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from sincfit.lifting.basis import Basis
from sincfit.lifting.function import BandLimited
from sincfit.lifting.inputs import Bandwidth, as_labels, as_points
from sincfit.support.arrays import Floats, Ints, as_positive
from sincfit.support.options import Seed, as_rng

MIN_CANDIDATES = 1000
PASSES = 4


def choose_anchors(
    points: ArrayLike,
    bandwidth: Bandwidth,
    *,
    period: ArrayLike | None = None,
    tolerance: float | None = None,
    rng: Seed = 0,
) -> Ints:
    """The indices of the points whose values determine a function on all the others.

    Pivoted QR of the features ranks them, most useful first, and stops when what is left of any
    point's features is under `tolerance` of their length. The default is rounding error.
    """
    x, random = as_points(points), as_rng(rng)
    basis = Basis.around(x, bandwidth, period)
    limit = 10 * basis.rounding(x) if tolerance is None else as_positive(tolerance, "tolerance")
    size = basis.band.size
    candidates = random.permutation(len(x))[: max(2 * size, MIN_CANDIDATES)]
    for _ in range(PASSES):
        chosen, null = _pivot(basis.design(x[candidates]), limit)
        anchors = candidates[chosen]
        if len(candidates) == len(x) or not null.size:
            break
        # Random functions that vanish on the anchors expose any part that the candidates missed.
        probes = random.normal(size=(8, len(null))) @ null
        left = np.sqrt(np.mean(basis.evaluate(probes, x) ** 2, axis=0) / size)
        missed = np.flatnonzero(left > 3 * limit)
        if not missed.size:
            break
        candidates = np.union1d(anchors, random.permutation(missed)[: max(size, MIN_CANDIDATES)])
    return anchors


def interpolate(
    anchors: ArrayLike, labels: ArrayLike, bandwidth: Bandwidth, *, period: ArrayLike | None = None
) -> BandLimited:
    """The Dirichlet interpolant of exact labels, one number or one row of channels per anchor.

    This is the paper's Eq. 9, solved on the features since the kernel matrix has the square of
    their condition number. It holds on the anchors' surface, not away from it.
    """
    x = as_points(anchors, "anchors")
    y, basis = as_labels(labels, len(x)), Basis.around(x, bandwidth, period)
    size = basis.band.size
    triangle = basis.triangle(x, y.reshape(len(x), -1))
    cutoff = basis.rounding(x) / 100
    weights = np.linalg.lstsq(triangle[:, :size], triangle[:, size:], rcond=cutoff)[0]
    return BandLimited(basis, weights.astype(float).T.reshape(*y.shape[1:], size))


def _pivot(design: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """The independent rows, and orthonormal rows that span what those leave out."""
    q, r, order = scipy.linalg.qr(design.T, pivoting=True)
    rank = max(int(np.sum(np.abs(np.diag(r)) > tolerance * abs(r[0, 0]))), 1)
    return np.asarray(order[:rank], dtype=np.intp), np.asarray(q[:, rank:].T)
