"""The points as the fit sees them, and their pooling when they are too noisy or too many."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from sincfit.core.clouds import patch_size, quadrics
from sincfit.core.neighbours import cell_labels, group_means, nearest, tree_of
from sincfit.core.vectors import dots, unit
from sincfit.support.arrays import Floats, Ints, Mask

NEIGHBOURS = 12
PATCH = {2: 5, 3: NEIGHBOURS}  # the fewest neighbours that fix a quadric well
SETTLED = 0.15  # of a group's side: after a shorter move, a second fit would change little
SAME_SIDE = 0.3  # Normals with a smaller dot product lie on two sides of a thin wall.


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Floats
    normals: Floats  # zero where unknown
    colours: Floats  # with no columns if there are none
    counts: Floats  # how many of the user's points each stands for

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Mask | Ints) -> "Cloud":
        return Cloud(self.points[rows], self.normals[rows], self.colours[rows], self.counts[rows])

    @property
    def dimensions(self) -> int:
        return int(self.points.shape[1])

    @cached_property
    def tree(self) -> KDTree:
        return tree_of(self.points)

    @cached_property
    def neighbours(self) -> tuple[Floats, Ints]:
        """The distances and indices of each point's nearest others."""
        return self._others(self.points)

    @cached_property
    def gaps(self) -> Floats:
        """The spacing of the points around each."""
        distances = self.neighbours[0]
        room = patch_size(distances[:, -1], self.dimensions) / distances.shape[1]
        return np.asarray(room ** (1 / (self.dimensions - 1)))

    def merged(self, labels: Ints) -> "Cloud":
        """One point for each label, which may skip numbers."""
        labels = np.cumsum(np.bincount(labels) > 0)[labels] - 1
        columns = np.hstack([self.points, self.normals, self.colours])
        means = group_means(columns, labels, self.counts)
        points, normals, colours = np.hsplit(means, [self.dimensions, 2 * self.dimensions])
        counts = np.asarray(np.bincount(labels, self.counts), float)
        return Cloud(points.copy(), unit(normals), colours, counts)

    def with_normals(self, normals: Floats) -> "Cloud":
        """Unlike `replace`, it keeps the searches that were made."""
        cloud = copy(self)
        vars(cloud)["normals"] = normals
        return cloud

    def without(self, is_dropped: Mask) -> "Cloud":
        """Only the points that lose a neighbour search again. Over NEIGHBOURS must remain."""
        is_kept, (distances, near) = ~is_dropped, self.neighbours
        rest, distances, near = self[is_kept], distances[is_kept], near[is_kept]
        is_stale, near = is_dropped[near].any(axis=1), (np.cumsum(is_kept) - 1)[near]
        if is_stale.any():
            distances[is_stale], near[is_stale] = rest._others(rest.points[is_stale])
        vars(rest)["neighbours"] = distances, near
        return rest

    def as_measured(self) -> "Cloud":
        """Each point counts once, so that the noise measured on these points is their own."""
        return replace(self, counts=np.ones(len(self)))

    def cells_among(self, is_chosen: Mask, side: float) -> Ints:
        """Labels that the chosen points share by the cells of a grid. Each other has its own."""
        cells = self.by_side(cell_labels(self.points, side))
        labels = np.where(is_chosen, cells, cells.max() + 1 + np.arange(len(self)))
        return np.unique(labels, return_inverse=True)[1]

    def by_side(self, labels: Ints) -> Ints:
        """The labels split in two where their normals disagree."""
        leaders = np.zeros(labels.max() + 1, np.intp)
        leaders[labels] = np.arange(len(self))
        agreement = dots(self.normals, self.normals[leaders[labels]])
        return np.asarray(2 * labels + ((agreement < SAME_SIDE) & (agreement != 0)))

    def _others(self, points: Floats) -> tuple[Floats, Ints]:
        distances, indices = nearest(self.tree, points, NEIGHBOURS + 1)
        return distances[:, 1:], indices[:, 1:]


def pooled(cloud: Cloud, side: float, noise: float) -> Cloud:
    """Means of groups about `side` across.

    A grid's cells would slice the noise into layers. So their means are first moved to the middle
    of it, and each group is then a whole column of points across the surface.
    """
    labels = cell_labels(cloud.points, max(side, 2.25 * noise))
    if noise > 0.2 * side and labels.max() > NEIGHBOURS:
        cells = cloud.merged(labels)
        seeds, rows = cells.points.copy(), np.arange(len(cells))
        for _ in range(2):
            distances, near = nearest(cells.tree, seeds[rows], 10 * cloud.dimensions)
            falloff = 1 - distances**2 / (1.05 * distances[:, -1:] ** 2 + 1e-300)
            fits = quadrics(cells.points, seeds[rows], near, falloff * cells.counts[near])
            seeds[rows] += fits.heights.clip(-3 * noise, 3 * noise)[:, None] * fits.normals
            if not len(rows := rows[np.abs(fits.heights) > SETTLED * side]):
                break
        seeds = replace(cells, points=seeds).merged(cell_labels(seeds, side)).points
        order = np.argsort(labels)  # Searches from nearby points share the cache.
        labels[order] = nearest(tree_of(seeds), cloud.points[order], 1)[1][:, 0]
    merged = cloud.merged(cloud.by_side(labels))
    return merged if len(merged) > NEIGHBOURS else cloud
