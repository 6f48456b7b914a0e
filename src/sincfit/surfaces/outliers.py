"""Telling stray points from the surface's own, without losing its sparse or thin parts."""

import numpy as np

from sincfit.core.clouds import Measures, patch_size, quadrics
from sincfit.core.neighbours import cell_labels, nearest
from sincfit.core.vectors import dots
from sincfit.support.arrays import Floats, Mask
from sincfit.surfaces.cloud import NEIGHBOURS, PATCH, Cloud

PASSES, MOST_JUDGED = 4, 40_000
# A sparse point's spacing over the cloud's, and a lonely one's reach over its neighbours'.
SPARSE, LONELY = 2.2, 1.7
ISOLATED = 5.0  # a reach over the neighbours' that makes a stray, wherever the patch lies
REMOTE = 4.0  # sizes of the bulk
CLEAR, LEAST_CLEAR = 2.0, 0.3  # True strays often lie this many spacings clear of what is kept.
OFF = 0.25  # of the reach: further than this from the neighbours' quadric
FEWEST_PLAIN = 3  # Fewer plain strays may be chance, and say nothing of others.
ODDS = 15.0  # Keeping a stray harms more than losing a good point.
AGREEING, AGREEING_ODDS, LONE_ODDS = 0.85, 4.0, 0.03


def remote(points: Floats) -> Mask:
    """Points so far from the bulk that a grid around both would resolve neither."""
    low, high = np.quantile(points[:: len(points) // 20_000 + 1], [0.02, 0.98], axis=0)
    reach = REMOTE * np.max(high - low)
    return np.asarray(((points < low - reach) | (points > high + reach)).any(axis=1) & (reach > 0))


def strays(cloud: Cloud, measures: Measures, was_crowded: bool) -> Mask:
    """Points that are very many, or thick with noise, are judged a cell at a time."""
    if was_crowded:  # Between scan lines, a low density says nothing.
        return _are_plain(cloud, sparse=np.inf)
    side = measures.spacing * (len(cloud) / MOST_JUDGED) ** (1 / (cloud.dimensions - 1))
    side = max(side, 2.25 * measures.noise)
    if side < 1.8 * measures.spacing:
        return _strays(cloud, measures.noise)
    labels = cell_labels(cloud.points, side)
    if labels.max() < NEIGHBOURS:
        return np.zeros(len(cloud), bool)
    return np.asarray(_strays(cloud.merged(labels), measures.noise)[labels])


def _strays(cloud: Cloud, noise: float) -> Mask:
    """The number of plain strays gives their density in space.

    A point near the surface is then dropped if that explains it better than the surface does.
    """
    extent = np.ptp(cloud.points, axis=0)
    volume = np.prod(np.maximum(extent, 0.1 * extent.max()))
    is_stray, rest, plain = np.zeros(len(cloud), bool), cloud, 0.0
    for _ in range(PASSES):
        is_dropped = _are_plain(rest)
        plain += rest.counts[is_dropped].sum()
        if plain >= FEWEST_PLAIN:
            is_dropped |= _are_unlikely(rest, noise, ODDS * plain / volume)
        if not is_dropped.any() or np.sum(~is_dropped) <= NEIGHBOURS:
            break
        is_stray[np.flatnonzero(~is_stray)[is_dropped]] = True
        if plain < FEWEST_PLAIN:
            break
        rest = rest.without(is_dropped)
    if plain >= FEWEST_PLAIN and is_stray.any():
        distances, near = nearest(rest.tree, cloud.points[is_stray], 1)
        if np.mean(distances > CLEAR * rest.gaps[near]) < LEAST_CLEAR:
            return _are_plain(cloud, sparse=np.inf)  # It was eating into thinly sampled parts.
    return is_stray


def _are_plain(cloud: Cloud, sparse: float = SPARSE) -> Mask:
    """Plain strays have few points around them, and lie off any smooth patch."""
    (reach, room), near = _surroundings(cloud), cloud.neighbours[1]
    typical = np.quantile(room, 0.5, weights=cloud.counts, method="inverted_cdf")
    is_sparse = room > sparse ** (cloud.dimensions - 1) * typical
    loneliness = reach / np.median(reach[near], axis=1)
    is_plain: Mask = is_sparse | (loneliness > LONELY)
    if len(rows := np.flatnonzero(is_plain)):
        near = near[rows, : PATCH[cloud.dimensions]]
        fits = quadrics(cloud.points, cloud.points[rows], near, cloud.counts[near])
        miss = np.maximum(np.abs(fits.heights), 2 * fits.residuals * is_sparse[rows])
        is_plain[rows] = (miss > OFF * reach[rows]) | (loneliness[rows] > ISOLATED)
    return is_plain


def _are_unlikely(cloud: Cloud, noise: float, least: float) -> Mask:
    """Whether a unit of space there would hold fewer than this of the surface's own points."""
    (reach, room), (distances, near) = _surroundings(cloud), cloud.neighbours
    # A stray's normal is arbitrary, and seldom like a neighbour's.
    agreement = np.abs(dots(cloud.normals[near[:, :4]], cloud.normals[:, None])).max(axis=1)
    odds = np.where(agreement > AGREEING, AGREEING_ODDS, np.where(agreement, LONE_ODDS, 1))
    thinnest, needed = np.maximum(noise, 0.01 * reach), least * room / odds
    # No point lies much further from its patch than from its neighbours, which clears most.
    is_unlikely: Mask = _student(distances[:, 2] + 2 * thinnest, thinnest) < needed
    if len(rows := np.flatnonzero(is_unlikely)):
        fits = quadrics(cloud.points, cloud.points[rows], near[rows], cloud.counts[near[rows]])
        thickness = np.maximum(1.5 * fits.residuals, thinnest[rows])
        is_unlikely[rows] = _student(fits.heights, thickness) < needed[rows]
    return is_unlikely


def _student(heights: Floats, thickness: Floats) -> Floats:
    """The density of Student's t with four degrees of freedom."""
    return np.asarray(0.375 * (1 + (heights / thickness) ** 2 / 4) ** -2.5 / thickness)


def _surroundings(cloud: Cloud) -> tuple[Floats, Floats]:
    """The reach of the nearer half of the neighbours, and the room that each of those has."""
    distances, near = cloud.neighbours
    half = near.shape[1] // 2
    reach = distances[:, half]
    return reach, patch_size(reach, cloud.dimensions) / cloud.counts[near[:, :half]].sum(axis=1)
