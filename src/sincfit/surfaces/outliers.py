"""Telling stray points from the surface's own, without losing its sparse or thin parts."""

import numpy as np

from sincfit.core.clouds import Measures, cell_labels, patch_size, quadrics
from sincfit.support.arrays import Mask
from sincfit.surfaces.cloud import Cloud

PASSES, MOST_JUDGED = 4, 40_000
SPARSE, LONELY, OFF = 2.2, 1.7, 0.25
ODDS = 5.0


def strays(cloud: Cloud, measures: Measures) -> Mask:
    """Points that are very many, or thick with noise, are judged a cell at a time."""
    side = measures.spacing * (len(cloud) / MOST_JUDGED) ** (1 / (cloud.dimensions - 1))
    side = max(side, 2.25 * measures.noise)
    if side < 1.8 * measures.spacing:
        return _strays(cloud, measures.noise)
    labels = cell_labels(cloud.points, side)
    return np.asarray(_strays(cloud.merged(labels), measures.noise)[labels])


def _strays(cloud: Cloud, noise: float) -> Mask:
    """Plain strays are sparse and off any smooth patch. Their number gives the density of strays.

    A point near the surface is then dropped if that density explains it better than its patch does.
    """
    dimensions, is_stray, rest = cloud.dimensions, np.zeros(len(cloud), bool), cloud
    plain = 0.0
    for _ in range(PASSES):
        distances, near = rest.neighbours
        reach = distances[:, near.shape[1] // 2]
        # The length or area for each of the user's points, were they on a surface.
        room = patch_size(reach, dimensions) / rest.counts[near[:, : near.shape[1] // 2]].sum(
            axis=1
        )
        gap = room ** (1 / (dimensions - 1))
        is_sparse = gap > SPARSE * np.median(np.repeat(gap, rest.counts.astype(int)))
        is_lonely = reach > LONELY * np.median(reach[near], axis=1)
        rows = np.flatnonzero(is_sparse | is_lonely | (plain > 0))
        if not len(rows):
            break
        fits = quadrics(rest.points, rest.points[rows], near[rows], rest.counts[near[rows]])
        miss, size = np.abs(fits.heights), reach[rows]
        is_off = np.maximum(miss, 2 * fits.residuals) > OFF * size
        is_plain = (is_sparse[rows] & is_off) | (is_lonely[rows] & (miss > OFF * size))
        plain += rest.counts[rows[is_plain]].sum()

        extent = np.ptp(cloud.points, axis=0)
        stray_density = plain / np.prod(np.maximum(extent, 0.1 * extent.max()))
        thickness = np.maximum(np.maximum(1.5 * fits.residuals, noise), 0.01 * size)
        student = 0.375 * (1 + (miss / thickness) ** 2 / 4) ** -2.5
        is_unlikely = student / thickness / room[rows] < ODDS * stray_density
        dropped = rows[is_plain | is_unlikely]
        if not len(dropped) or len(dropped) > len(rest) - 4 * dimensions:
            break
        is_stray[np.flatnonzero(~is_stray)[dropped]] = True
        rest = cloud[~is_stray]
        if plain < 3:
            break
    return is_stray
