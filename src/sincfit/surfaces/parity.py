"""The outside of outlines in the plane, by the even-odd rule. Winding numbers miss nested ones."""

import numpy as np

from sincfit.core.vectors import dots
from sincfit.support.arrays import Floats, Ints
from sincfit.surfaces.cloud import Cloud

MOST_RAYS, CHUNK_PAIRS = 3000, 2**18


def outward_signs(cloud: Cloud, axes: Floats) -> Floats:
    """1 where a ray along the axis crosses the outlines evenly, −1 if oddly, 0 if none was cast."""
    first, second = _segments(cloud)
    rays = np.arange(0, len(cloud), len(cloud) // MOST_RAYS + 1)
    signs = np.zeros(len(cloud))
    for rows in np.array_split(rays, len(rays) * len(cloud) // CHUNK_PAIRS + 1):
        origins, along = cloud.points[rows], axes[rows]
        across = along[:, ::-1] * [1, -1]
        ahead, aside = (
            each @ cloud.points.T - dots(each, origins)[:, None] for each in (along, across)
        )
        is_left = aside > 0
        is_cut = (is_left[:, first] != is_left[:, second]) & (first != rows[:, None])
        ray, cut = np.nonzero(is_cut & (second != rows[:, None]))
        a, b = (ray, first[cut]), (ray, second[cut])
        distances = (ahead[a] * aside[b] - ahead[b] * aside[a]) / (aside[b] - aside[a])
        signs[rows] = 1 - 2 * (np.bincount(ray, distances > 0, len(rows)) % 2)
    return signs


def _segments(cloud: Cloud) -> tuple[Ints, Ints]:
    """Each point joins its nearest, and the nearest on its other side (Dey and Kumar, 1999)."""
    near, own = cloud.neighbours[1], np.arange(len(cloud))
    offsets = cloud.points[near] - cloud.points[:, None]
    other = near[own, np.argmax(dots(offsets, offsets[:, :1]) < 0, axis=1)]
    ends = np.sort([np.tile(own, 2), np.append(near[:, 0], other)], axis=0)
    first, second = np.unique(ends, axis=1)
    return first, second
