"""A sparse U with UᵀU ≈ (K + D)⁻¹, for the values and gradients of ψ at the points.

Each point is conditioned on its nearest predecessors in a coarse-to-fine order (Vecchia, 1988).
"""

import math
from dataclasses import dataclass

import numba
import numpy as np

from sincfit.core.neighbours import cell_labels, nearest, tree_of
from sincfit.core.splines import Singles
from sincfit.support.arrays import Floats, Ints
from sincfit.surfaces.prior import TABLE_STEPS, Prior

Axes = tuple[Floats, ...]  # The points' coordinates. A tuple's length is known to the compiler.

PREDECESSORS = 12


@dataclass(frozen=True, eq=False)
class Whitener:
    near: Ints  # each point's predecessors, −1 where it has too few, and then itself
    blocks: Singles  # (points, unknowns of a point, unknowns of those)

    @classmethod
    def of(
        cls, points: Floats, variances: Floats, prior: Prior, rng: np.random.Generator
    ) -> "Whitener":
        """`variances` is the diagonal D, with a row for each point."""
        near, axes = _predecessors(points, rng), tuple(points.T.copy())
        return cls(near, _factor(axes, near, variances, prior.table, TABLE_STEPS / prior.step))

    def precision(self, rows: Floats) -> Floats:
        """UᵀU times a vector that has a row for each point."""
        return _precision(self.near, self.blocks, np.ascontiguousarray(rows))

    def diagonal(self) -> Floats:
        """Of UᵀU, with a row for each point."""
        squares = np.einsum("nij,nij->nj", self.blocks, self.blocks).reshape(self.near.size, -1)
        owners = self.near.ravel().clip(0)
        return np.column_stack([np.bincount(owners, column) for column in squares.T])


def _coarse_to_fine(points: Floats, rng: np.random.Generator) -> Ints:
    """An order whose every prefix is spread evenly: a point for each cell of ever finer grids."""
    order, side, taken = rng.permutation(len(points)), 0.5, 0
    while taken < 0.7 * len(points) and side > 1e-5:
        is_first = np.arange(len(points)) < taken
        is_first[np.unique(cell_labels(points[order], side), return_index=True)[1]] = True
        order, side, taken = np.append(order[is_first], order[~is_first]), side / 2, is_first.sum()
    return order


def _predecessors(points: Floats, rng: np.random.Generator) -> Ints:
    count = len(points)
    order = _coarse_to_fine(points, rng)
    rank = np.argsort(order)
    near = np.full((count, PREDECESSORS + 1), -1)
    near[:, -1] = np.arange(count)
    # Most of a prefix precedes its last points, so a few more neighbours than needed are enough.
    while count:
        first = int(0.7 * count) if count > 64 else 0
        prefix, rows = order[:count], np.sort(order[first:count])
        wanted = 3 * PREDECESSORS // 2 + 1 if first else count
        found = prefix[nearest(tree_of(points[prefix]), points[rows], wanted)[1]]
        found[rank[found] >= rank[rows, None]] = -1
        earlier = np.argsort(found < 0, axis=1, kind="stable")[:, :PREDECESSORS]
        near[rows, : earlier.shape[1]] = np.take_along_axis(found, earlier, axis=1)
        count = first
    return near


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _covariance(axes: Axes, p: int, q: int, table: Floats, scale: float, block: Floats) -> None:
    """Between the value and gradient at two points."""
    square = 1e-24
    for x in axes:
        square += (x[p] - x[q]) ** 2
    distance = math.sqrt(square)
    place = min(distance * scale, len(table) - 2)
    row = int(place)
    after = place - row
    slope = ((1 - after) * table[row, 1] + after * table[row + 1, 1]) / distance
    bend = (1 - after) * table[row, 2] + after * table[row + 1, 2]
    block[0, 0] = (1 - after) * table[row, 0] + after * table[row + 1, 0]
    for i in range(len(axes)):
        offset = axes[i][p] - axes[i][q]
        block[i + 1, 0], block[0, i + 1] = slope * offset, -slope * offset
        for j in range(len(axes)):
            block[i + 1, j + 1] = (slope - bend) / square * offset * (axes[j][p] - axes[j][q])
        block[i + 1, i + 1] -= slope


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _factor(axes: Axes, near: Ints, variances: Floats, table: Floats, scale: float) -> Singles:
    """The last rows of L⁻¹, where LLᵀ is the block of K + D for a point and its predecessors."""
    count, members, width = len(near), PREDECESSORS + 1, len(axes) + 1
    size = members * width
    blocks = np.zeros((count, width, size), np.float32)
    lower, block = np.zeros((size, size)), np.zeros((width, width))
    row, floor = np.zeros(size), np.zeros(size)
    for point in range(count):
        for a in range(members):
            for b in range(a + 1):
                first, second = near[point, a], near[point, b]
                _covariance(axes, first, second, table, scale, block)
                present = 1.0 if first >= 0 and second >= 0 else 0.0
                for i in range(width):
                    for j in range(width):
                        lower[a * width + i, b * width + j] = present * block[i, j]
            for i in range(width):
                floor[a * width + i] = variances[near[point, a], i]
        for j in range(size):  # A column's entries need not wait for each other, unlike a row's.
            for i in range(j, size):
                rest = lower[i, j]
                for k in range(j):
                    rest -= lower[i, k] * lower[j, k]
                # The diagonal holds reciprocals. A pivot is never less than its own variance.
                lower[i, j] = (
                    rest * lower[j, j] if j < i else 1 / math.sqrt(max(rest, 0) + floor[i])
                )
        for i in range(width):
            last = size - width + i
            for k in range(last + 1):
                row[k] = k == last
            for j in range(last, -1, -1):
                entry = row[j] * lower[j, j]
                blocks[point, i, j] = entry
                for k in range(j):
                    row[k] -= entry * lower[j, k]
    return blocks


@numba.njit(cache=True, nogil=True, fastmath=True)
def _precision(near: Ints, blocks: Singles, rows: Floats) -> Floats:
    count, width, size = blocks.shape
    product, local, back = np.zeros((count, width)), np.zeros(size), np.zeros(size)
    for point in range(count):
        for a in range(near.shape[1]):
            for i in range(width):
                local[a * width + i], back[a * width + i] = rows[near[point, a], i], 0
        for i in range(width):
            white = 0.0
            for k in range(size):
                white += blocks[point, i, k] * local[k]
            for k in range(size):
                back[k] += white * blocks[point, i, k]
        for a in range(near.shape[1]):
            for i in range(width):
                product[near[point, a], i] += back[a * width + i]
    return product
