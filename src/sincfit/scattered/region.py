"""Where the data are: inside their convex hull, and not deep in a hole or a bay."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from sincfit.support.arrays import Floats, Ints, Mask

CELLS = {2: 128, 3: 40}  # along each axis of the unit box
# A sample reaches as far as its neighbours do, taking as many as it needs for them not to lie
# along one survey line. Even random samples then leave a false hole about once in 10⁴ tries.
NEIGHBOURS, ROUND = (20, 80, 320), 0.05
REACH, PAST_THE_HULL = 0.8, 0.25
BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Region:
    """Judged on one sample from each occupied cell of a grid, so the cost is bounded."""

    anchors: Floats

    @classmethod
    def of(cls, x: Floats) -> "Region":
        last = np.full(CELLS[x.shape[1]] ** x.shape[1], -1)
        last[_cells(x)] = np.arange(len(x))
        return cls(x[last[last >= 0]])

    def covers(self, x: Floats) -> Mask:
        """For points in the unit box."""
        covered = np.isin(_cells(x), _cells(self.anchors), kind="table")
        doubtful = np.flatnonzero(~covered)
        distance, nearest = self._tree.query(x[doubtful])
        used, which = np.unique(nearest, return_inverse=True)
        reach = self._reach(used)[which]
        for first in range(0, len(doubtful), BLOCK):
            part = slice(first, first + BLOCK)
            beyond = np.max(x[doubtful[part]] @ self._hull[:, :-1].T + self._hull[:, -1], axis=1)
            is_near = np.asarray(distance)[part] <= REACH * reach[part]
            covered[doubtful[part]] = is_near & (beyond <= PAST_THE_HULL * reach[part])
        return covered

    def _reach(self, rows: Ints) -> Floats:
        reach = np.zeros(len(rows))
        for first in range(0, len(rows), BLOCK):
            pending = np.arange(first, min(first + BLOCK, len(rows)))
            for count in NEIGHBOURS:
                ranks = list(range(1, min(count, len(self.anchors)) + 1))
                distances, near = self._tree.query(self.anchors[rows[pending]], ranks)
                reach[pending] = np.asarray(distances)[:, -1]
                offsets = self.anchors[near] - self.anchors[near].mean(axis=1, keepdims=True)
                variances = np.linalg.eigvalsh(offsets.mT @ offsets)
                pending = pending[variances[:, 0] < ROUND * variances[:, -1]]
        return reach

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.anchors)

    @cached_property
    def _hull(self) -> Floats:
        # A cell's worth of extra corners keeps the hull solid even if the anchors are flat.
        dimensions = self.anchors.shape[1]
        solid = self.anchors[0] + np.eye(dimensions) / CELLS[dimensions]
        return np.asarray(
            ConvexHull(np.vstack([self.anchors, solid]), qhull_options="QJ").equations
        )


def _cells(x: Floats) -> Ints:
    count = CELLS[x.shape[1]]
    return np.asarray(
        np.ravel_multi_index(tuple((x.T * count).astype(np.intp)), (count,) * x.shape[1], "clip")
    )
