"""Drawing filled pixels towards the known colours near them.

Beside an edge, a linear prediction mixes the two sides, though most real pixels belong to one.
"""

import math

import numba
import numpy as np

from sincfit.core.splines import Singles
from sincfit.support.arrays import Mask

REACH, DEVIATION = 5, 3.0  # in pixels
DOUBT = 0.23  # a prediction's error, over the second differences across it
ALIKE = 0.2  # a squared difference of colours, over the variance of that error
TRUST, PULL = 0.5, 0.85  # the prediction's own weight among the colours, and the share moved


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def drawn_to_known(values: Singles, known: Mask) -> Singles:
    """`values` has channels first. Even shading has no second differences, so it stays."""
    channels, height, width = values.shape
    result, most = values.copy(), (2 * REACH + 1) ** 2
    bell = np.exp(-(np.arange(REACH + 1) ** 2) / (2 * DEVIATION**2))
    weights, gaps = np.empty(most), np.empty((most, channels))
    for row, column in np.ndindex(height, width):
        if known[row, column]:
            continue
        count, bends = 0, 0.0
        # The window shrinks at the sides, so that each pixel in it has an opposite one.
        tall, wide = min(REACH, row, height - 1 - row), min(REACH, column, width - 1 - column)
        for down in range(-tall, tall + 1):
            for across in range(-wide, wide + 1):
                if known[row + down, column + across]:
                    weights[count] = bell[abs(down)] * bell[abs(across)]
                    for channel in range(channels):
                        own = values[channel, row, column]
                        gaps[count, channel] = values[channel, row + down, column + across] - own
                        opposite = values[channel, row - down, column - across] - own
                        bends += weights[count] * (gaps[count, channel] + opposite) ** 2
                    count += 1
        if bends < 1e-12:
            continue
        variance = DOUBT**2 * bends / weights[:count].sum()
        total, repeats = TRUST, 0
        for index in range(count):
            square, step = 0.0, 0.0
            for channel in range(channels):
                square += gaps[index, channel] ** 2
                step += (gaps[index, channel] - gaps[max(index - 1, 0), channel]) ** 2
            weights[index] *= math.exp(-min(square / (2 * variance), 50.0))
            total += weights[index]
            repeats += index > 0 and step < ALIKE * variance
        # In a texture no colour repeats, and those between the known ones are as likely as they.
        pull = PULL * min(2 * repeats / count, 1) ** 2 / total
        for index in range(count):
            for channel in range(channels):
                result[channel, row, column] += pull * weights[index] * gaps[index, channel]
    return result
