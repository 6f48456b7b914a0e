"""Neighbours in state that are not merely neighbours in time."""

import numpy as np
from scipy.spatial import KDTree

from sincfit.support.arrays import Floats, Ints, Mask


def neighbours(
    points: Floats, ticks: Ints, references: Ints, count: int, apart: float
) -> tuple[Ints, Mask]:
    """Each reference's nearest points, and which of them are over `apart` steps from it."""
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    found = tree.query(points[references], min(count, len(points)))[1]
    near = np.reshape(found, (len(references), -1))
    return near, np.abs(ticks[near] - ticks[references, None]) > apart
