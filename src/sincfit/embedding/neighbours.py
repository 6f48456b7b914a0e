"""Neighbours in state that are not merely neighbours in time."""

import numpy as np

from sincfit.core.neighbours import nearest, tree_of
from sincfit.support.arrays import Floats, Ints, Mask


def neighbours(
    points: Floats, ticks: Ints, references: Ints, count: int, apart: float
) -> tuple[Ints, Mask]:
    """Each reference's nearest points, and which of them are over `apart` steps from it."""
    near = nearest(tree_of(points), points[references], count)[1]
    return near, np.abs(ticks[near] - ticks[references, None]) > apart
