"""What a patch leaves: structure that calls for smaller patches, and wild values."""

import numpy as np

from sincfit.core.neighbours import nearest, tree_of
from sincfit.support.arrays import Floats, Ints, Mask

CORRELATED, BUMP = 4.0, 2.0  # in standard errors; a bump's are counted beyond the largest by chance
CLUSTER = 100
NEIGHBOURS, CLOSEST, ACCOMPLICES = 16, 6, 3
OVER_NOISE, OVER_NEIGHBOURS = 5.0, 4.0
GROSS = 50.0  # No real peak is this many times the range of everything else.
SMALLEST_MISS = 0.01  # of the values' spread: in clean data anything less is the patch's own error


def has_structure(x: Floats, residual: Floats) -> bool:
    """Whether the residuals in cells of any size agree more than noise would; x is in [0, 1]."""
    count, dimensions = x.shape
    levels = max(round(np.log2(count) / dimensions), 2)
    shape = (2**levels,) * dimensions
    cells = np.ravel_multi_index(tuple((x.T * shape[0]).astype(np.intp)), shape, mode="clip")
    squares = (residual / (residual.std() or 1.0)) ** 2
    rows = np.ones(count), np.copysign(np.sqrt(squares), residual), squares, squares**2
    table = np.reshape([np.bincount(cells, row, np.prod(shape)) for row in rows], (4, *shape))
    # The cells of a tight cluster are too coarse for it, so the fullest is looked into.
    fullest = table[0].argmax()
    if table[0].flat[fullest] > CLUSTER and np.ptp(cluster := x[cells == fullest], axis=0).all():
        magnified = (cluster - cluster.min(axis=0)) / np.ptp(cluster, axis=0)
        if has_structure(magnified, residual[cells == fullest] - residual[cells == fullest].mean()):
            return True
    for _ in range(levels - 1):
        counts, sums, second, fourth = table
        # The sum of products within cells, against a variance that needs no even noise level.
        error = np.sqrt(2 * max(np.sum(second**2 - fourth), 1))
        if np.sum(sums**2 - second) > CORRELATED * error:
            return True
        peak = np.max(sums**2 / np.maximum(counts, 1), where=counts > 3, initial=0)
        if np.sqrt(peak) > np.sqrt(2 * np.log(sums.size)) + BUMP:
            return True
        for axis in range(1, dimensions + 1):
            table = np.add.reduceat(table, np.arange(0, table.shape[axis], 2), axis)
    return False


def wild_values(x: Floats, y: Floats, residual: Floats, least_noise: float) -> Mask:
    """Large residuals that their neighbours do not share, as they would at a peak or a cliff."""
    wild = np.zeros(len(x), bool)
    size = np.abs(residual - np.median(residual))
    noise = max(float(np.median(size)) / 0.675, least_noise)
    least = max(max(OVER_NOISE, np.sqrt(2 * np.log(len(x))) + 1.2) * noise, SMALLEST_MISS)
    suspects = np.flatnonzero(size > least)
    if not len(suspects) or len(x) <= NEIGHBOURS:
        return wild
    _, near = nearest(tree_of(x), x[suspects], NEIGHBOURS + 1)
    miss, around, usual = _contrast(residual, suspects, near)
    odd = np.abs(miss[:, 0]) > np.maximum(least, OVER_NEIGHBOURS * usual[:, 0])
    on_a_peak = around * np.sign(miss) > np.maximum(np.abs(miss) / 10, 3 * noise)
    # A patch that partly follows a peak rings around it, so the values are looked at too.
    height, around, usual = _contrast(y, suspects, near)
    on_a_peak |= around * np.sign(height) > np.maximum(np.abs(height) / 10, 3 * usual)
    on_a_ledge = np.abs(around - height) < np.abs(miss) / 3
    company = ((on_a_peak | on_a_ledge) & (near != suspects[:, None]))[:, : CLOSEST + 1]
    lone = odd & ~company.any(axis=1)
    # Company is chance, not shape, if lone ones are common.
    is_chance = lone.sum() >= max(3, odd.sum() / 2)
    gross = np.abs(miss[:, 0]) > GROSS * np.ptp(y[size <= least])
    wild[suspects] = lone | (odd & is_chance) | (odd & gross)
    return wild


def _contrast(values: Floats, suspects: Ints, near: Ints) -> tuple[Floats, Floats, Floats]:
    """The suspects and their neighbours about the neighbours' median, and the latter's spread."""
    centre = np.median(values[near], axis=1, keepdims=True)
    around = values[near] - centre
    usual = np.sort(np.abs(around), axis=1)[:, -2 - ACCOMPLICES, None]
    return values[suspects, None] - centre, around, usual
