"""Least squares on a band too large for its Gram matrix to be formed."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from sincfit.core.band import Band
from sincfit.support.arrays import Floats


def solve_band(
    band: Band,
    points: Floats,
    values: Floats,
    weights: Floats,
    variances: Floats,
    *,
    tolerance: float = 1e-10,
    max_steps: int = 10_000,
) -> Floats:
    """The coefficients c that minimise Σ weights·(f(points) − values)² + Σ c²/variances.

    The samples are read once. Each step of conjugate gradients then costs two FFTs of the band.
    """
    moments, projection = (
        band.doubled().project(weights, points),
        band.project(weights * values, points),
    )
    multiply = band.gram_product(moments)
    # In these units the diagonal is 1 for evenly spread points, whatever the prior.
    diagonal = 1 + variances * weights.sum()
    unit = np.sqrt(variances / diagonal)
    system = LinearOperator(
        (band.size, band.size), lambda z: unit * multiply(unit * z) + z / diagonal, dtype=float
    )
    solution, unconverged = cg(system, unit * projection, rtol=tolerance, maxiter=max_steps)
    if unconverged:
        raise np.linalg.LinAlgError(
            f"conjugate gradients did not converge in {max_steps} steps; "
            "raise max_steps or lower the variances"
        )
    return np.asarray(unit * solution)
