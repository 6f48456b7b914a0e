"""The user's points, normals and colours, checked and made into a cloud."""

import numpy as np
from numpy.typing import ArrayLike

from sincfit.core.neighbours import nearest
from sincfit.core.vectors import unit
from sincfit.support.arrays import Floats, Ints, as_floats
from sincfit.support.errors import InputError
from sincfit.surfaces.cloud import Cloud

MOST_POINTS = 100_000_000
FEWEST_POINTS = {2: 8, 3: 16}
FLAT = 1e-6  # A spread under this share of the greatest is only rounding.


def as_cloud(
    points: ArrayLike, normals: ArrayLike | None, colours: ArrayLike | None
) -> tuple[Cloud, Ints]:
    """The distinct finite points, and the place among them of each given one, or −1."""
    x = as_floats(points, "points")
    if x.ndim != 2 or x.shape[1] not in FEWEST_POINTS:
        raise InputError(f"points must have the shape (n, 2) or (n, 3), not {x.shape}")
    if len(x) > MOST_POINTS:
        raise InputError(f"{len(x):,} points is over the limit of {MOST_POINTS:,}; thin them out")
    rows = np.flatnonzero(np.isfinite(x).all(axis=1))
    if len(rows) < min(len(x), FEWEST_POINTS[x.shape[1]]):
        lacking = np.count_nonzero(~np.isfinite(x), axis=0)
        raise InputError(
            f"too few points: {'xyz'[lacking.argmax()]} is missing from {lacking.max():,} of the "
            f"{len(x):,}; fill it in, or choose other columns"
        )
    _require_enough(len(rows), x.shape[1])
    cloud = Cloud(x, _normals(normals, x), _colours(colours, x), np.ones(len(x)))[rows]
    # Only equal points share a projection on a direction whose parts have no common measure.
    keys = (cloud.points - cloud.points[0]) @ np.sqrt([2, 3, 5])[: x.shape[1]]
    places = np.full(len(x), -1)
    distinct, places[rows] = np.unique(keys, return_inverse=True)
    _require_enough(len(distinct), x.shape[1])
    if len(distinct) == len(rows):
        places[rows] = np.arange(len(rows))
        return cloud, places
    return cloud.merged(places[rows]).as_measured(), places


def require_shape(cloud: Cloud) -> None:
    """Refuse points that span no curve or surface."""
    _require_enough(len(cloud), cloud.dimensions)
    offsets = cloud.points - cloud.points.mean(axis=0)
    spreads = np.sqrt(np.linalg.eigvalsh(offsets.T @ offsets).clip(0))
    if spreads[-2] < FLAT * spreads[-1]:
        raise InputError("the points lie on one straight line, so they outline nothing; check them")
    if cloud.dimensions == 3 and spreads[0] < FLAT * spreads[-1]:
        # Four times the neighbours reach twice as far on a sheet, and four times along a curve.
        distances = nearest(cloud.tree, cloud.points[:: len(cloud) // 1000 + 1], 49)[0]
        if np.median(distances[:, -1] / distances[:, distances.shape[1] // 4]) > 3.2:
            raise InputError("the points outline curves in one plane; give their two coordinates")


def _require_enough(count: int, dimensions: int) -> None:
    if count < FEWEST_POINTS[dimensions]:
        raise InputError(
            f"too few points: {count} distinct ones; give at least {FEWEST_POINTS[dimensions]}"
        )


def _normals(given: ArrayLike | None, x: Floats) -> Floats:
    if given is None:
        return np.zeros_like(x)
    normals = as_floats(given, "normals")
    if normals.shape != x.shape:
        raise InputError(f"normals have the shape {normals.shape}, but the points {x.shape}")
    return unit(np.where(np.isfinite(normals).all(axis=1, keepdims=True), normals, 0))


def _colours(given: ArrayLike | None, x: Floats) -> Floats:
    """Red, green and blue from 0 to 255."""
    if given is None:
        return np.zeros((len(x), 0))
    colours = np.nan_to_num(as_floats(given, "colours"))
    if colours.shape not in [(len(x), 3), (len(x), 4)] or colours.min() < 0 or colours.max() > 255:
        raise InputError(
            "colours must be a row of RGB for each point, from 0 to 255 or from 0 to 1"
        )
    is_fractional = np.asarray(given).dtype.kind == "f" and colours.max() <= 1
    return colours[:, :3] * (255 if is_fractional else 1)
