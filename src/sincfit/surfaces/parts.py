"""Separate parts of a cloud that are far smaller and denser than the rest.

The grid follows the typical spacing, so such a part could fall between its nodes.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sincfit.support.arrays import Floats, Ints
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.trimming import LEAST_SHARE

FEWEST_POINTS = 16
MOST_PARTS = 7  # More are clumps of samples of one shape, not shapes of their own.
APART = {2: 4.5, 3: 1.5}  # in spacings
# A part's width in steps of the grid: what it should have, and the least that shows it.
WELL_RESOLVED, RESOLVED = 4.0, 2.0
WITHIN_NOISE = 8.0  # One point, measured many times, spreads over fewer deviations than this.


@dataclass(frozen=True, eq=False)
class Part:
    rows: Ints
    width: float


def tiny_parts(cloud: Cloud, step: float, spacing: float, noise: float) -> list[Part]:
    """Those that a grid of this step would not resolve well."""
    points = cloud.points
    side = max(APART[cloud.dimensions] * spacing, WELL_RESOLVED * step / 2)
    cells = tuple(((points - points.min(axis=0)) / side).astype(np.intp).T)
    occupied = np.zeros([along.max() + 1 for along in cells], bool)
    occupied[cells] = True
    labels = np.asarray(ndimage.label(occupied, np.ones((3,) * cloud.dimensions))[0])[cells]
    least = max(FEWEST_POINTS, LEAST_SHARE * len(cloud))
    groups = (np.flatnonzero(labels == n) for n in np.flatnonzero(np.bincount(labels) >= least))
    parts = [Part(rows, _width(points[rows])) for rows in groups]
    parts = [part for part in parts if part.width < WELL_RESOLVED * step]
    if len(parts) > MOST_PARTS or len(cloud) - sum(len(p.rows) for p in parts) < FEWEST_POINTS:
        return []
    return [part for part in parts if part.width > WITHIN_NOISE * noise]


def _width(points: Floats) -> float:
    return float(np.ptp(points, axis=0).max())
