"""Predicting overlapping patches from their known pixels, each under its own covariance."""

import math

import numba
import numpy as np

from sincfit.core.splines import Singles
from sincfit.support.arrays import Ints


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

    `values` and `sums` have channels first. `variances` is each pixel's noise, infinite if it is
    unknown. A covariance is centred in its square. It is lowered between pixels whose tones in
    `guide` differ, to a half at `contrasts`, which keeps edges sharp. Each patch has an unknown
    mean of its own.
    """
    side, channels, middle = len(window), len(values), covariances.shape[1] // 2
    most = side * side
    upper, solved = np.empty((most, most), np.float32), np.empty((channels + 1, most), np.float32)
    places, patch = np.empty((most, 2), np.intp), np.empty(most, np.float32)
    shifted, tones = np.empty((most, most), np.float32), np.empty(most, np.float32)
    for index in range(len(corners)):
        top, left, covariance = corners[index, 0], corners[index, 1], covariances[index]
        count = 0
        for row in range(side):
            for column in range(side):
                tones[row * side + column] = guide[top + row, left + column] / contrasts[index]
                if variances[top + row, left + column] < 1e30:
                    places[count, 0], places[count, 1] = row, column
                    count += 1
        if not count:
            continue
        for i in range(count):
            row, column = places[i, 0], places[i, 1]
            for other in range(side):
                source = covariance[middle - row + other, middle - column :]
                target = shifted[i, other * side :]
                for step in range(side):
                    target[step] = source[step]
            own, source = tones[row * side + column], shifted[i]
            for pixel in range(most):
                source[pixel] /= np.float32(1) + (tones[pixel] - own) ** 2
            for j in range(i + 1):
                upper[j, i] = shifted[i, places[j, 0] * side + places[j, 1]]
            upper[i, i] += variances[top + row, left + column] + np.float32(1e-4) * upper[i, i]
            for channel in range(channels):
                solved[channel, i] = values[channel, top + row, left + column]
            solved[channels, i] = 1
        _solve(upper, solved, count)

        ones = solved[channels, :count]
        for channel in range(channels):
            weights = solved[channel, :count]
            mean = weights.sum() / ones.sum()
            patch[:] = mean
            for i in range(count):
                weight, source = weights[i] - mean * ones[i], shifted[i]
                for pixel in range(most):
                    patch[pixel] += weight * source[pixel]
            _add(sums[channel], top, left, patch, window)
        patch[:] = 1
        _add(sums[channels], top, left, patch, window)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(upper: Singles, rows: Singles, count: int) -> None:
    """Replace each row b by A⁻¹b, where A is the symmetric matrix in the upper triangle."""
    for i in range(count):
        pivot = upper[i, i:count]
        scale = np.float32(1 / math.sqrt(max(pivot[0], 1e-30)))
        for k in range(len(pivot)):
            pivot[k] *= scale
        for j in range(i + 1, count):
            factor, source, target = upper[i, j], upper[i, j:count], upper[j, j:count]
            for k in range(len(target)):
                target[k] -= factor * source[k]
    for row in rows:
        for i in range(count):
            row[i] /= upper[i, i]
            factor, source, target = row[i], upper[i, i + 1 : count], row[i + 1 : count]
            for k in range(len(target)):
                target[k] -= factor * source[k]
        for i in range(count - 1, -1, -1):
            rest, source, target = row[i], upper[i, i + 1 : count], row[i + 1 : count]
            for k in range(len(target)):
                rest -= source[k] * target[k]
            row[i] = rest / upper[i, i]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add(image: Singles, top: int, left: int, patch: Singles, window: Singles) -> None:
    side = len(window)
    for row in range(side):
        target = image[top + row, left:]
        for column in range(side):
            target[column] += window[row, column] * patch[row * side + column]
