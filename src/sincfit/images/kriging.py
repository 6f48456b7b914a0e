"""Predicting overlapping patches from their known pixels, each under its own covariance.

A row of a patch fits in one set of lanes, so images need `LANES` columns from each patch's left.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from sincfit.core.splines import Singles
from sincfit.images.lanes import LANES, ROWS, load, product, spread, store
from sincfit.support.arrays import Ints

SIDE = 12  # of a patch, in pixels
LAGS, PITCH, MIDDLE = 2 * SIDE, 2 * LANES, SIDE - 1  # a covariance's shape, and where lag zero is
NUGGET = 1e-4  # the share of the variance that keeps single precision stable
ORIGIN = MIDDLE * PITCH + MIDDLE
MOST = SIDE * SIDE
WIDTH = MOST + 2 * LANES  # room for the right-hand sides, and for lanes that run past them


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def add_predictions(
    values: Singles,
    variances: Singles,
    corners: Ints,
    covariances: Singles,
    guide: Singles,
    contrasts: Singles,
    window: Singles,
    sums: Singles,
) -> None:
    """Add each patch's prediction, times `window`, to `sums`, and the window to its last channel.

    `values` has up to three channels, first. `variances` is each pixel's noise, infinite if it is
    unknown. A covariance is flattened. It is lowered between pixels whose tones in `guide` differ,
    to a half at `contrasts`, which keeps edges sharp. Each patch has an unknown mean of its own.
    """
    channels, system = len(values), np.zeros((MOST, WIDTH), np.float32)
    # For each known pixel: where it is in the patch, its tone, its noise, and its values.
    places = np.empty(WIDTH, np.uint32)
    tones, noises = np.zeros((1, WIDTH), np.float32)[0], np.zeros((1, WIDTH), np.float32)[0]
    weights, links = np.zeros((WIDTH, LANES), np.float32), np.zeros((WIDTH, LANES), np.float32)
    for index in range(len(corners)):
        top, left, covariance = corners[index, 0], corners[index, 1], covariances[index]
        count, sharpness, is_flat = 0, np.float32(1) / contrasts[index], True
        for row in range(SIDE):
            for column in range(SIDE):
                places[count] = row * PITCH + column
                count += variances[top + row, left + column] < 1e30
        if not count:
            continue
        for i in range(count):
            row, column = top + places[i] // PITCH, left + places[i] % PITCH
            tones[i], noises[i] = guide[row, column] * sharpness, variances[row, column]
            for channel in range(channels):
                weights[i, channel] = values[channel, row, column]
                is_flat &= weights[i, channel] == weights[0, channel]
            weights[i, channels] = 1  # This finds the mean, and its prediction sums the windows.
        # Where all known pixels are alike, as on a blank page, one of them gives the same answer.
        count = 1 if is_flat else count

        _assemble(system, count, covariance, places, tones, noises, weights)
        _factorise(system, count, count + channels + 1)
        _solve(system, count, count + channels, weights)

        store(links, (count, 0), spread(1))
        for row in range(SIDE):
            line, blend = load(guide, (top + row, left)) * sharpness, load(window, (row, 0))
            for i in range(count):
                gap, lag = line - tones[i], ORIGIN + row * PITCH - places[i]
                store(links, (i, 0), load(covariance, (lag,)) / (1 + gap * gap))
            found = product(weights.T, links, 0, 0, 0, count + 1)
            for channel in range(channels + 1):
                at = channel, top + row, left
                store(sums, at, load(sums, at) + blend * found[channel])


@register_jitable(fastmath=True, error_model="numpy")
def _assemble(
    system: Singles,
    count: int,
    covariance: Singles,
    places: NDArray[np.uint32],
    tones: Singles,
    noises: Singles,
    sides: Singles,
) -> None:
    """Write [A B]: the upper triangle of the known pixels' covariance, and the right-hand sides."""
    for i in range(count):
        origin = ORIGIN - places[i]
        for j in range(_first_column(i), count):
            # Unsigned indices need no test for being negative.
            system[i, np.uintp(j)] = covariance[np.uintp(origin + places[np.uintp(j)])]
        system[i, i] += noises[i] + NUGGET * system[i, i]
    for i in range(count):
        for j in range(_first_column(i), count, LANES):
            gap = load(tones, (j,)) - tones[i]
            store(system, (i, j), load(system, (i, j)) / (1 + gap * gap))
        store(system, (i, count), load(sides, (i, 0)))


@register_jitable(fastmath=True, error_model="numpy")
def _factorise(system: Singles, count: int, width: int) -> None:
    """Turn [A B] into [U U⁻ᵀB], where A = UᵀU, by Cholesky's method on a few rows at a time."""
    for first in range(0, count, ROWS):
        columns, last = range(_first_column(first), width, LANES), min(first + ROWS, count)
        for j in columns:
            earlier = product(system.T, system, first, j, 0, first)
            for step in range(ROWS):
                store(system, (first + step, j), load(system, (first + step, j)) - earlier[step])
        for i in range(first, last):
            scale = np.float32(1) / math.sqrt(max(system[i, i], np.float32(1e-30)))
            for j in columns:
                store(system, (i, j), load(system, (i, j)) * scale)
            for k in range(i + 1, last):
                factor = system[i, k]
                for j in columns:
                    store(system, (k, j), load(system, (k, j)) - factor * load(system, (i, j)))


@register_jitable(fastmath=True, error_model="numpy")
def _solve(system: Singles, count: int, ones: int, weights: Singles) -> None:
    """For each right-hand side b, a column of `weights`: A⁻¹(b − m), then the best mean m.

    `system` is factorised, and its column `ones` came from a right-hand side of ones.
    """
    means = product(system.T, system, ones, count, 0, count)[0]
    store(weights, (count, 0), means)
    means = means / weights[count, ones - count]
    store(weights, (count, 0), means)
    for first in range((count - 1) // ROWS * ROWS, -1, -ROWS):
        last = min(first + ROWS, count)
        later = product(system, weights, first, 0, last, count)
        for i in range(last - 1, first - 1, -1):
            rest = load(system, (i, count)) - means * system[i, ones] - later[i - first]
            for k in range(i + 1, last):
                rest = rest - system[i, k] * load(weights, (k, 0))
            store(weights, (i, 0), rest * (np.float32(1) / system[i, i]))


@register_jitable
def _first_column(row: int) -> int:
    """Rows are worked from just left of the diagonal, where lanes are aligned in memory."""
    return row // 8 * 8
