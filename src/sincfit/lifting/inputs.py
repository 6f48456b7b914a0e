"""Checks of points, labels, bandwidths and periods, and the limits on their sizes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sincfit.core.band import Band
from sincfit.support.arrays import Floats, as_floats
from sincfit.support.errors import InputError

# The number of frequencies along each axis: 3, or (3, 3), is the paper's 3×3.
Bandwidth = int | Sequence[int]

# Solvers factor square matrices of this side, in cubic time.
MAX_FEATURES = 5000
# For matrices that are handed to the caller whole.
MAX_ENTRIES = 10**8


def as_points(points: ArrayLike, name: str = "points") -> Floats:
    array = as_floats(points, name)
    if array.ndim != 2 or not array.size:
        raise InputError(f"{name} has shape {array.shape}; give one row of coordinates per point")
    _check_finite(array, name)
    return array


def as_labels(labels: ArrayLike, count: int) -> Floats:
    array = as_floats(labels, "labels")
    if array.ndim not in (1, 2) or len(array) != count or not array.size:
        raise InputError(
            f"labels has shape {array.shape}; give one number or one row for each of {count} points"
        )
    _check_finite(array, "labels")
    return array


def as_band(bandwidth: Bandwidth, dimension: int | None = None) -> Band:
    sides = as_floats(bandwidth, "bandwidth")
    if sides.ndim == 0 and dimension:
        sides = np.full(dimension, sides)
    if sides.ndim != 1 or not sides.size or len(sides) != (dimension or len(sides)):
        example = (3,) * (dimension or 2)
        raise InputError(f"bandwidth {bandwidth} needs one side per axis; write it like {example}")
    if not (np.isfinite(sides).all() and (sides > 0).all() and (sides % 2 == 1).all()):
        raise InputError(
            f"bandwidth {bandwidth} is not centred on zero; give positive odd numbers such as 3"
        )
    return Band(tuple(int(side) // 2 for side in sides))


def check_features(band: Band) -> None:
    if band.size > MAX_FEATURES:
        raise InputError(
            f"a band of {describe(band)} has {band.size:,} features, over the limit of "
            f"{MAX_FEATURES:,}; lower the bandwidth or the number of dimensions"
        )


def check_entries(rows: int, columns: int) -> None:
    if rows * columns > MAX_ENTRIES:
        raise InputError(
            f"a matrix of {rows:,} by {columns:,} is over the limit of {MAX_ENTRIES:,} entries; "
            "pass fewer points at a time, or ask for fewer columns"
        )


def check_spread(points: Floats) -> None:
    """Points in a line, a plane or the like say nothing about a shape's other directions."""
    count, dimension = points.shape
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    rounding = np.finfo(float).eps * np.abs(points).max() * np.sqrt(count)
    rank = int(np.sum(spreads > max(1e-9 * spreads[0], 100 * rounding)))
    if rank < dimension:
        flat = ["coincide", "lie on a line", "lie in a plane", f"span {rank} dimensions"]
        raise InputError(
            f"the points {flat[min(rank, 3)]}; give points that span all {dimension} dimensions"
        )


def describe(band: Band) -> str:
    if len(band.shape) > 8 and len(set(band.shape)) == 1:
        return f"side {band.shape[0]} in {len(band.shape)} dimensions"
    return "×".join(map(str, band.shape))


def _check_finite(array: Floats, name: str) -> None:
    if bad := int(np.sum(~np.isfinite(array.reshape(len(array), -1)).all(axis=1))):
        raise InputError(f"{name} has missing or infinite values in {bad} rows; drop those rows")
