"""The near part of a split prior, summed directly over the points and nodes that it reaches."""

import math
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

from sincfit.core.splines import Singles, SplineGrid
from sincfit.support.arrays import Floats
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.prior import Prior

Pairs = NDArray[np.uint32]
Triple = tuple[float, float, float]

RADIUS = 6.0  # in steps: where the near part has died away
ROWS = 50  # of a table, for each unit of the squared distance in steps
PROBES, RATES = 200, 64


def pair_count(cloud: Cloud, step: float) -> float:
    """Roughly, as there may be far too many to list."""
    probes = cloud.points[:: len(cloud) // PROBES + 1]
    around = cloud.tree.query_ball_point(probes, RADIUS * step, return_length=True)
    return len(cloud) * float(np.mean(around)) / 2


def near_product(cloud: Cloud, prior: Prior) -> Callable[[Floats], Floats]:
    """From the kernels' weights to their value and gradient at each point."""
    pairs = cloud.tree.query_pairs(RADIUS * prior.step, output_type="ndarray").astype(np.uint32)
    cells, table, scales = cloud.points / prior.step, _table(prior, 0), _scales(prior)
    own = table[0, [0, 1, 1, 1]] * [1, -1, -1, -1]

    def product(weights: Floats) -> Floats:
        sources = scales * weights
        sums = own * sources
        _add_pairs(sums, cells, sources, pairs, table)
        return scales * sums

    return product


def add_near(
    coefficients: Singles, grid: SplineGrid, prior: Prior, points: Floats, weights: Floats
) -> None:
    """Add the kernels to a function on the grid, in place."""
    _add_nodes(coefficients, grid.cells(points), _scales(prior) * weights, _table(prior, 4))


def _scales(prior: Prior) -> Floats:
    """For a value and a gradient, since the loops measure lengths in steps."""
    return np.array([1, *3 * [1 / prior.step]])


def _table(prior: Prior, sharpening: int) -> Floats:
    """k, s and t by the squared length of an offset x, where ∇k = s·x and ∇∇k = s·I + t·xxᵀ.

    A sharpening of 4 undoes the blur of a cubic spline, and so gives its coefficients.
    """
    width = prior.band / RATES
    rates = width * np.arange(RATES)
    cycles = rates * prior.step / math.tau
    shells = prior.near_spectrum(rates**2) * rates**2 * width / (2 * math.pi**2)
    distances = np.sqrt(np.arange(ROWS * RADIUS**2 + 2) / ROWS)
    value = np.sinc(2 * distances[:, None] * cycles) @ (shells / np.sinc(cycles) ** sharpening)
    slope = 2 * ROWS * np.gradient(value, edge_order=2)
    return np.column_stack([value, slope, 2 * ROWS * np.gradient(slope, edge_order=2)])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _terms(table: Floats, x: float, y: float, z: float) -> Triple:
    place = ROWS * (x * x + y * y + z * z)
    row, after = np.uint32(place), place - np.floor(place)
    following = row + np.uint32(1)
    return (
        table[row, 0] + after * (table[following, 0] - table[row, 0]),
        table[row, 1] + after * (table[following, 1] - table[row, 1]),
        table[row, 2] + after * (table[following, 2] - table[row, 2]),
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_pairs(sums: Floats, cells: Floats, sources: Floats, pairs: Pairs, table: Floats) -> None:
    for pair in range(len(pairs)):
        p, q = pairs[pair, 0], pairs[pair, 1]
        x, y, z = cells[p, 0] - cells[q, 0], cells[p, 1] - cells[q, 1], cells[p, 2] - cells[q, 2]
        value, slope, turn = _terms(table, x, y, z)
        for _ in range(2):  # once each way
            a, bx, by, bz = sources[q, 0], sources[q, 1], sources[q, 2], sources[q, 3]
            along = x * bx + y * by + z * bz
            pull = slope * a - turn * along
            sums[p, 0] += value * a - slope * along
            sums[p, 1] += pull * x - slope * bx
            sums[p, 2] += pull * y - slope * by
            sums[p, 3] += pull * z - slope * bz
            p, q, x, y, z = q, p, -x, -y, -z


@numba.njit(cache=True, nogil=True, fastmath=True)
def _span(centre: float, square: float, length: int) -> tuple[int, int]:
    """The nodes along an axis that are in reach, if the other axes add this squared distance."""
    half = math.sqrt(max(RADIUS**2 - square, 0))
    return max(math.ceil(centre - half), 0), min(math.ceil(centre + half), length)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_nodes(grid: Singles, cells: Floats, sources: Floats, table: Floats) -> None:
    for point in range(len(cells)):
        px, py, pz = cells[point, 0], cells[point, 1], cells[point, 2]
        a, bx, by, bz = sources[point, 0], sources[point, 1], sources[point, 2], sources[point, 3]
        for i in range(*_span(px, 0.0, grid.shape[0])):
            x = i - px
            for j in range(*_span(py, x * x, grid.shape[1])):
                y = j - py
                for k in range(*_span(pz, x * x + y * y, grid.shape[2])):
                    value, slope, _ = _terms(table, x, y, k - pz)
                    along = x * bx + y * by + (k - pz) * bz
                    grid[i, j, np.uintp(k)] += np.float32(value * a - slope * along)
