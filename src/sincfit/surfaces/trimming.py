"""Which parts of a zero set the points bear out."""

from collections.abc import Callable

import numpy as np

from sincfit.core.neighbours import nearest, tree_of
from sincfit.core.vectors import dots, unit
from sincfit.support.arrays import Floats, Ints, Mask
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.contours import Contour

Reader = Callable[[Floats], Floats]  # the function's value and gradient at each point

# In local spacings. Random samples leave no hole as wide as FAR by chance.
FAR, NEAR = 2.5, 0.5
ONE_SIDED = 0.55  # At a straight edge, the neighbours' centroid is 0.42 of their radius away.
ALIKE = 0.8  # the cosine between two normals
FEWEST_POINTS, LEAST_SHARE = 5, 1e-3
PROBES = 3000


def without_fragments(contour: Contour, cloud: Cloud) -> tuple[Contour, int]:
    """Drops the parts that almost no point lies nearest to, and counts them."""
    parts = contour.parts()
    if not parts.any():
        return contour, 0
    owners = parts[nearest(tree_of(contour.vertices), cloud.points, 1)[1][:, 0]]
    votes = np.bincount(owners, cloud.counts / cloud.counts.mean(), parts.max() + 1)
    is_kept = votes >= min(max(FEWEST_POINTS, LEAST_SHARE * len(cloud)), votes.max())
    return contour.keeping(is_kept[parts]), int(np.sum(~is_kept))


def invented_share(contour: Contour, read: Reader, cloud: Cloud, noise: float) -> float:
    """The share of the zero set that is far from every point, or lies behind the nearest one."""
    probes = contour.vertices[:: len(contour.vertices) // PROBES + 1]
    distances, near = _closest(cloud, probes, noise)
    spacings = (distances - 2 * noise) / cloud.gaps[near]
    is_behind = dots(read(probes)[:, 1:], cloud.normals[near]) < 0
    return float(np.mean(spacings > np.where(is_behind, NEAR, _far(cloud))))


def trimmed(contour: Contour, read: Reader, cloud: Cloud, noise: float) -> Contour:
    """Cut back from wherever it is far from the points, to the edge of the points themselves."""
    vertices = contour.vertices
    distance, closest = _closest(cloud, vertices, noise)
    is_far: Mask = distance > _far(cloud) * cloud.gaps[closest] + 2 * noise

    rows = np.flatnonzero(~is_far)
    gradients = read(vertices[rows])[:, 1:]
    # A vertex that lies at a point and faces as it does needs no closer look.
    is_unsure = distance[rows] > NEAR * cloud.gaps[closest[rows]]
    is_unsure |= dots(unit(gradients), cloud.normals[closest[rows]]) < ALIKE
    if not is_unsure.any():
        return contour.keeping(~is_far)
    rows, gradients = rows[is_unsure], gradients[is_unsure]
    distances, near = nearest(cloud.tree, vertices[rows], 8)
    shift = cloud.points[near].mean(axis=1) - vertices[rows]
    is_beyond = dots(shift, shift) > (ONE_SIDED * distances[:, -1]) ** 2
    is_beyond &= distances[:, 0] > NEAR * cloud.gaps[near[:, 0]]
    is_behind = dots(gradients, cloud.normals[near].sum(axis=1)) < 0
    is_far[rows] = is_behind & (distances[:, 0] > cloud.gaps[near[:, 0]] + 2 * noise)
    is_doubtful = is_far.copy()
    is_doubtful[rows] = is_beyond | is_behind
    # Doubtful specks amid the points are chance, and cutting them would leave pinholes.
    regions = contour.parts(among=is_doubtful)
    return contour.keeping(np.bincount(regions, is_far)[regions] == 0)


def _closest(cloud: Cloud, places: Floats, noise: float) -> tuple[Floats, Ints]:
    """A place far from everything, which is slow to search from, gets an infinite distance."""
    bound = _far(cloud) * np.quantile(cloud.gaps, 0.999) + 2 * noise
    distances, near = cloud.tree.query(places, distance_upper_bound=bound)
    return np.asarray(distances), np.minimum(near, len(cloud) - 1)


def _far(cloud: Cloud) -> float:
    """On a curve, random points leave far wider gaps than even ones do."""
    if cloud.dimensions == 3:
        return FAR
    widest = np.quantile(cloud.neighbours[0][:, 1] / cloud.gaps, 0.99)
    return float(np.clip(1.6 * widest, 1.5, 8))
