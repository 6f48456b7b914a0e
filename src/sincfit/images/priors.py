"""The covariance of each patch: from the spectrum of an estimate around it, or from a power law.

Transforms this small are fastest as matrix products. Along each axis, a transform holds the cosine
parts of the frequencies from 0 to ½, and `LANES` further on their sine parts.
"""

from functools import cache

import numba
import numpy as np
from numba.extending import register_jitable

from sincfit.core.splines import Singles
from sincfit.images.kriging import LAGS, MIDDLE, PITCH, SIDE
from sincfit.images.lanes import LANES, ROWS, load, product, spread, store, total
from sincfit.support.arrays import Floats, Ints

TRANSFORM, DEVIATION = 24, 5.5  # the side and the Gaussian window of a local spectrum
BOOST = 0.26  # Estimates are too smooth, so the spectrum is raised above this frequency.
BASE, FLOOR = 0.02, 0.004  # shares of a power law and of white noise, added to it
SLOPE, KNEE = 1.8, 0.03  # of that power law
CONTRAST, LEAST_CONTRAST = 3.1, 0.005  # Tones further apart, in local deviations, are less alike.
FIRST_VARIANCE = 0.02  # of the first round's prior, which matters only against noise

_RATES = np.arange(LANES) / TRANSFORM
_SQUARES = np.add.outer(_RATES**2, _RATES**2)
# In a mean over frequencies, each but 0 and ½ stands for its negative too. Beyond ½ is padding.
_SHARES = np.select([_RATES > 0.5, _RATES % 0.5 == 0], [0, 1], 2) / TRANSFORM


def plain_priors(count: int) -> tuple[Singles, Singles]:
    """As `local_priors`, where there is no estimate yet."""
    return np.repeat(_plain_covariance()[None], count, axis=0), np.full(count, 1e9, np.float32)


def local_priors(guide: Singles, corners: Ints) -> tuple[Singles, Singles]:
    """Each patch's covariance, and the difference of tones that halves it."""
    covariances = np.empty((len(corners), LAGS, PITCH), np.float32)
    variances = np.empty(len(corners), np.float32)
    _measure(guide, corners - (TRANSFORM - SIDE) // 2, _tables(), covariances, variances)
    return covariances, np.asarray(CONTRAST * np.sqrt(variances) + LEAST_CONTRAST, np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _measure(
    guide: Singles,
    corners: Ints,
    tables: tuple[Singles, ...],
    covariances: Singles,
    variances: Singles,
) -> None:
    """The covariance of the square at each corner, and its variance under the bell."""
    bell, forward, backward, shares, boost, base = tables
    view, half = np.zeros((PITCH, PITCH), np.float32), np.zeros((PITCH, PITCH), np.float32)
    parts, power = np.zeros((PITCH, PITCH), np.float32), np.zeros((PITCH, PITCH), np.float32)
    for index in range(len(corners)):
        top, left, mean = corners[index, 0], corners[index, 1], spread(0)
        for row in range(TRANSFORM):
            for column in range(0, PITCH, LANES):
                mean += load(bell, (row, column)) * load(guide, (top + row, left + column))
        level = total(mean)
        for row in range(TRANSFORM):
            for column in range(0, PITCH, LANES):
                store(view, (row, column), load(guide, (top + row, left + column)) - level)
        _transform(view, forward, half[:TRANSFORM])
        _transform(half, forward, parts)

        # The power at the frequencies (u, ±v) is even ∓ odd.
        mean = spread(0)
        for u in range(LANES):
            cos_cos, cos_sin = load(parts, (u, 0)), load(parts, (u, LANES))
            sin_cos, sin_sin = load(parts, (LANES + u, 0)), load(parts, (LANES + u, LANES))
            even = cos_cos * cos_cos + sin_sin * sin_sin + cos_sin * cos_sin + sin_cos * sin_cos
            odd = 2 * (cos_cos * sin_sin - cos_sin * sin_cos)
            store(power, (u, 0), even * load(boost, (u, 0)))
            store(power, (LANES + u, LANES), odd * load(boost, (u, 0)))
            mean += even * load(shares, (u, 0))
        variances[index] = total(mean) + 1e-10
        for u in range(LANES):
            store(power, (u, 0), load(power, (u, 0)) + variances[index] * load(base, (u, 0)))
        _transform(power, backward, half)
        _transform(half, backward, covariances[index])


@register_jitable(fastmath=True)
def _transform(square: Singles, waves: Singles, result: Singles) -> None:
    """`square.T @ waves`, as far as it fits. Done twice, that transforms both axes."""
    for row in range(0, len(result), ROWS):
        for column in range(0, PITCH, LANES):
            sums = product(square.T, waves, row, column, 0, len(waves))
            for step in range(ROWS):
                store(result, (row + step, column), sums[step])


@cache
def _tables() -> tuple[Singles, ...]:
    """Weights for the mean, both transforms, the weight of each frequency, its factor and term."""
    places = np.arange(TRANSFORM) + 0.5 - TRANSFORM / 2
    line = np.exp(-(places**2) / (2 * DEVIATION**2))
    bell = np.outer(line, np.pad(line, (0, PITCH - TRANSFORM))) / line.sum() ** 2
    forward = _waves(places).T * line[:, None] / np.linalg.norm(line)
    boost, base = 1 + _SQUARES / BOOST**2, BASE * _power_law() + FLOOR
    tables = bell, forward, _backward(), np.outer(_SHARES, _SHARES), boost, base
    return tuple(np.ascontiguousarray(table, np.float32) for table in tables)


@cache
def _plain_covariance() -> Singles:
    cosines, spectrum = _backward()[:LANES], FIRST_VARIANCE * (_power_law() + 1e-3)
    return np.asarray(cosines.T[:LAGS] @ spectrum @ cosines, np.float32)


def _backward() -> Floats:
    return np.asarray(np.tile(_SHARES, 2)[:, None] * _waves(np.arange(PITCH, dtype=float) - MIDDLE))


def _waves(places: Floats) -> Floats:
    angles = 2 * np.pi * np.outer(_RATES, places)
    return np.vstack([np.cos(angles), np.sin(angles)])


def _power_law() -> Floats:
    law = (_SQUARES + KNEE**2) ** -SLOPE
    return np.asarray(law / (_SHARES @ law @ _SHARES))
