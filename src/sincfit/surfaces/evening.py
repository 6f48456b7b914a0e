"""Pooling points that crowd along scan lines or in clumps, so that neighbours span the surface."""

import numpy as np

from sincfit.core.neighbours import nearest
from sincfit.support.arrays import Floats, Ints, Mask
from sincfit.surfaces.cloud import NEIGHBOURS, Cloud

PROBES, FEWEST_POINTS, MOST_ROUNDS = 500, 100, 12
LINE_LIKE = 0.05  # the second variance of a neighbourhood over its first
CLUMPED = 14.0  # the reach of 24 neighbours over that of two; 3.5 on a surface
USUAL_SHARE = 0.05  # Edges and thin parts make this many neighbourhoods look so.


def evened(cloud: Cloud) -> tuple[Cloud, Ints]:
    """The pooled cloud, and the place in it of each point."""
    places, side = np.arange(len(cloud)), 0.0
    for _ in range(MOST_ROUNDS if cloud.dimensions == 3 else 0):
        is_crowded, reach = _crowding(cloud, cloud.points[:: len(cloud) // PROBES + 1])
        if is_crowded.mean() < (USUAL_SHARE / 5 if side else USUAL_SHARE):
            break
        side = max(1.6 * side, float(np.quantile(reach[is_crowded], 0.2)))
        is_crowded, reach = _crowding(cloud, cloud.points)
        labels = cloud.cells_among(is_crowded & (reach < 2 * side), side)
        if labels.max() < FEWEST_POINTS:
            break
        cloud, places = cloud.merged(labels).as_measured(), labels[places]
    return cloud, places


def _crowding(cloud: Cloud, points: Floats) -> tuple[Mask, Floats]:
    """Whether each point's neighbours lie in a line or a clump, and the size to pool them at."""
    distances, near = nearest(cloud.tree, points, 2 * NEIGHBOURS + 1)
    offsets = cloud.points[near[:, : NEIGHBOURS + 1]]
    offsets -= offsets.mean(axis=1, keepdims=True)
    variances, reach = np.linalg.eigvalsh(offsets.mT @ offsets), distances[:, NEIGHBOURS // 2]
    is_line = variances[:, 1] < LINE_LIKE * variances[:, 2]
    is_clump = distances[:, -1] > CLUMPED * distances[:, 2]
    return is_line | is_clump, np.where(is_line, reach, distances[:, -1] / 8)
