"""Which points are near each other, in any dimension: by a tree, or by the cells of a grid."""

import numpy as np
from scipy.spatial import KDTree

from sincfit.support.arrays import Floats, Ints


def tree_of(points: Floats) -> KDTree:
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def nearest(tree: KDTree, queries: Floats, count: int) -> tuple[Floats, Ints]:
    """Distances and indices, each (queries, count), or fewer columns if the tree is smaller."""
    distances, indices = tree.query(queries, min(count, tree.n))
    return np.reshape(distances, (len(queries), -1)), np.reshape(indices, (len(queries), -1))


def cell_labels(points: Floats, side: float) -> Ints:
    """The occupied cells of a grid are numbered from 0, in an order that keeps neighbours close."""
    cells = np.floor((points - points.min(axis=0)) / side).clip(max=2**20).astype(np.int64)
    return np.unique(cells @ (2**21) ** np.arange(points.shape[1]), return_inverse=True)[1]


def group_means(values: Floats, labels: Ints, weights: Floats) -> Floats:
    sums = [np.bincount(labels, weights * column) for column in values.T]
    return np.asarray(np.column_stack(sums) / np.bincount(labels, weights)[:, None])
