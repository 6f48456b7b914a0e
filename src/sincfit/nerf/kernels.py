"""The inner loops of a voxel field on a CPU. Other devices run their twins in plain torch."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic
from numpy.typing import NDArray

from sincfit.core.splines import Singles
from sincfit.support.arrays import Ints

Numbers = NDArray[np.int32]
CHANNELS = 16  # at a corner: one cache line
ONE = np.float32(1)
compiled: Callable[[Any], Callable[..., None]] = numba.njit(
    cache=True, parallel=True, fastmath=True, error_model="numpy"
)
vectorised: Callable[[Any], Callable[..., None]] = intrinsic


@vectorised
def _add_row(typing: Any, target: Any, to: Any, weight: Any, source: Any, row: Any) -> Any:
    """target[to] += weight·source[row], as one vector. LLVM leaves so short a loop scalar."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), CHANNELS)
        into, start = (
            builder.gep(builder.bitcast(array.data, vector.as_pointer()), [given[index + 1]])
            for index in (0, 3)
            for array in [context.make_array(signature.args[index])(context, builder, given[index])]
        )
        first = builder.insert_element(vector(None), given[2], ir.IntType(32)(0))
        weights = builder.shuffle_vector(
            first, first, ir.VectorType(ir.IntType(32), CHANNELS)(None)
        )
        product = builder.fmul(weights, builder.load(start, align=4))
        builder.store(builder.fadd(builder.load(into, align=4), product), into, align=4)

    return numba.void(target, numba.intp, numba.float32, source, numba.intp), build


@numba.njit(inline="always")
def _corner(corners: Numbers, x: float, y: float, z: float, which: int) -> tuple[int, float]:
    """The number of one of the eight corners around a place, and its weight; 0 if it is unused."""
    long, wide, high = corners.shape
    i, j = min(max(int(x), 0), long - 2), min(max(int(y), 0), wide - 2)
    k = min(max(int(z), 0), high - 2)
    u, v, w = x - np.float32(i), y - np.float32(j), z - np.float32(k)
    a, b, c = which >> 2, which >> 1 & 1, which & 1
    weight = (u if a else ONE - u) * (v if b else ONE - v) * (w if c else ONE - w)
    row = corners[np.uint64(i + a), np.uint64(j + b), np.uint64(k + c)]
    return np.uint64(max(row, 0)), weight * np.float32(row >= 0)  # type: ignore[return-value]


@compiled
def march(
    arcs: Singles,
    ends: Numbers,
    turns: Singles,
    occupied: NDArray[np.bool_],
    clearance: NDArray[np.uint8],
    corners: Numbers,
    table: Singles,
    limits: tuple[float, float, float],
    found: NDArray[np.int16],
    counts: Numbers,
) -> None:
    """Fill each ray's row of `found` with the steps worth shading. A block is 4 cells a side.

    An arc's place at step n is arc[0]·turns[n, 0] + arc[1]·turns[n, 1] + arc[2]. The limits are
    the step, the least log density, and the most optical depth.
    """
    (long, wide, high), (step, faintest, opaque) = occupied.shape, limits
    for ray in numba.prange(len(arcs)):
        arc, n, count, depth = arcs[ray], 0, 0, 0.0
        while n < ends[ray] and depth < opaque:
            x = arc[0, 0] * turns[n, 0] + arc[1, 0] * turns[n, 1] + arc[2, 0]
            y = arc[0, 1] * turns[n, 0] + arc[1, 1] * turns[n, 1] + arc[2, 1]
            z = arc[0, 2] * turns[n, 0] + arc[1, 2] * turns[n, 1] + arc[2, 2]
            if min(x, y, z) < 0 or x >= long or y >= wide or z >= high:
                n += max(int(max(-x, -y, -z, x - long, y - wide, z - high)), 1)
                continue
            i, j, k = np.uint32(x), np.uint32(y), np.uint32(z)
            skip = clearance[i >> 2, j >> 2, k >> 2]
            if skip == 1 and occupied[i, j, k]:
                level = np.float32(0)
                for which in range(8):
                    row, weight = _corner(corners, x, y, z, which)
                    level += weight * table[row, 0]
                if level > faintest:
                    found[ray, count] = n
                    count += 1
                    depth += step * math.exp(level)
            n += skip
        counts[ray] = count


@numba.njit(cache=True, nogil=True)
def pack(found: NDArray[np.int16], counts: Numbers) -> tuple[Ints, Ints]:
    """The ray and the step of every sample that `march` found."""
    rays, steps, n = np.empty(counts.sum(), np.intp), np.empty(counts.sum(), np.intp), 0
    for ray in range(len(counts)):
        for index in range(counts[ray]):
            rays[n], steps[n] = ray, found[ray, index]
            n += 1
    return rays, steps


@compiled
def interpolate(table: Singles, corners: Numbers, places: Singles, values: Singles) -> None:
    for n in numba.prange(len(places)):
        for which in range(8):
            row, weight = _corner(corners, places[n, 0], places[n, 1], places[n, 2], which)
            _add_row(values, n, weight, table, row)


@compiled
def spread(table: Singles, corners: Numbers, places: Singles, values: Singles, parts: int) -> None:
    """The adjoint of `interpolate`. Each thread owns some rows, so sums have one order."""
    for part in numba.prange(parts):
        first, last = part * len(table) // parts, (part + 1) * len(table) // parts
        for n in range(len(places)):
            for which in range(8):
                row, weight = _corner(corners, places[n, 0], places[n, 1], places[n, 2], which)
                if first <= row < last:
                    _add_row(table, row, weight, values, n)


@compiled
def descend(
    table: Singles, gradient: Singles, powers: Singles, rates: Singles, memory: float, floor: float
) -> None:
    """RMSProp on the rows that have a gradient, which is cleared. Features share one power."""
    for row in numba.prange(len(table)):
        slope = gradient[row, 0]
        if slope == 0 and gradient[row, 1] == 0:
            continue
        total = np.float32(0)
        for channel in range(1, CHANNELS):
            total += gradient[row, channel] * gradient[row, channel]
        powers[row, 2] += ONE
        share = max(ONE / powers[row, 2], np.float32(1 - memory))
        powers[row, 0] += share * (slope * slope - powers[row, 0])
        powers[row, 1] += share * (total / np.float32(CHANNELS - 1) - powers[row, 1])
        density = table[row, 0] - rates[0] * slope / (math.sqrt(powers[row, 0]) + floor)
        _add_row(table, row, -rates[1] / (math.sqrt(powers[row, 1]) + floor), gradient, row)
        table[row, 0] = density
        for channel in range(CHANNELS):
            gradient[row, channel] = 0
