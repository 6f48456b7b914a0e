"""Boxes in the unit box, each a low and a high corner, and the points in them."""

import numpy as np

from sincfit.support.arrays import Floats, Ints

OVERLAP = 0.15  # how far a weight passes each side of its cell, in lengths of the cell
FEWEST_POINTS, SMALLEST_CELL = 20, 1e-9
FLAT = 1e-3  # a ratio of variances, below which points are too near a line to carry a plane


def box_around(cell: Floats, reach: float = OVERLAP) -> Floats:
    """By default, as far as the cell's weight reaches in the unit box."""
    margin = reach * (cell[1] - cell[0])
    return np.array([np.maximum(cell[0] - margin, 0), np.minimum(cell[1] + margin, 1)])


def inside(x: Floats, rows: Ints, box: Floats) -> Ints:
    for along, low, high in zip(x.T, *box, strict=True):
        values = along[rows]
        rows = rows[(values >= low) & (values <= high)]
    return rows


def within(box: Floats, x: Floats) -> Floats:
    """The points, with the box as the unit box."""
    offsets = np.subtract(x.T, box[0, :, None], order="C")
    return np.asarray((offsets / (box[1] - box[0])[:, None]).T)


def halved(cell: Floats, axes: set[int]) -> list[Floats]:
    pieces = [cell]
    for axis in sorted(axes):
        pieces = [piece.copy() for piece in pieces for _ in range(2)]
        for lower, upper in zip(pieces[::2], pieces[1::2], strict=True):
            lower[1, axis] = upper[0, axis] = cell[:, axis].mean()
    return pieces


def flatness(x: Floats) -> float:
    """The least variance of the points in any direction, over the greatest."""
    offsets = x - np.ones(len(x)) @ x / len(x)
    variances = np.linalg.eigvalsh(offsets.T @ offsets)
    return float(variances[0] / (variances[-1] or 1.0))


def carry_a_plane(x: Floats) -> bool:
    return len(x) >= FEWEST_POINTS and flatness(x) >= FLAT
