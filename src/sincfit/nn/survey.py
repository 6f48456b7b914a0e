"""What the samples say about their frequencies and noise, before any training.

Local quadratics predict a few hundred samples from their neighbours. If more neighbours predict
better, the data are noisy. The quadratics' curvature over their slope gives a frequency.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from sincfit.nn.samples import Samples
from sincfit.support.arrays import Floats, Ints

MOST_SAMPLES, PROBES, MOST_NEIGHBOURS, MOST_CHANNELS = 2**18, 1000, 2000, 16
MOST_DIMENSIONS = 12
# The first layer's band is at most this share of the Nyquist frequency; later layers widen it.
NYQUIST = 0.55
# The band, over the typical frequency of clean and of noisy samples.
BEYOND, BEYOND_NOISY = 1.6, 1.1
LEAST_FREQUENCY = 0.1
UNRESOLVED = 0.9  # With this share unpredictable, the samples show no frequency.


@dataclass(frozen=True)
class Survey:
    frequency: Floats
    """For the first layer, in cycles per unit of each scaled coordinate."""
    noise: float
    """The share of the variance that no neighbours predict; zero unless smoothing helps."""
    is_stated: bool = False


def survey(samples: Samples, smooth: bool | None, rng: np.random.Generator) -> Survey:
    count = min(len(samples), MOST_SAMPLES)
    x, y = samples.scaled(np.sort(rng.choice(len(samples), count, replace=False)))
    levels, cells = _levels(x)
    if smooth is None:
        smooth = not (samples.inputs > 1 and cells <= 1.05 * samples.given)
    resolved = np.maximum(NYQUIST * (levels - 1) / 4, 0.25)
    if samples.is_constant or samples.inputs > MOST_DIMENSIONS:
        return Survey(np.minimum(resolved, 1.0), 0.0)
    y = y[:, rng.permutation(np.flatnonzero(samples.varies))[:MOST_CHANNELS]]
    has_value = ~np.isnan(y).all(axis=1)
    x, y, count = x[has_value], y[has_value], int(has_value.sum())
    probes = rng.choice(count, min(count, PROBES), replace=False)
    tree = KDTree(x * levels, balanced_tree=False)

    terms = _quadratic_terms(x[:1]).shape[1]
    most = min(count - 1, max(MOST_NEIGHBOURS * 9 // terms**2, 4 * terms) if smooth else 2 * terms)
    neighbours, errors, frequencies = 2 * terms, [], []
    while neighbours <= most:
        near = np.asarray(tree.query(tree.data[probes], neighbours + 1)[1])
        error, frequency = _predict(x, y, probes, near)
        errors.append(error)
        frequencies.append(frequency)
        if error > 1.5 * min(errors):
            break
        neighbours *= 2
    if not errors or (min(errors) > UNRESOLVED and not smooth):
        return Survey(resolved, 0.0)
    # White noise looks the same to fits of any width, and detail grows with the width.
    noise = min(errors) if len(errors) > 1 and errors[1] < 1.5 * errors[0] else 0.0
    # Of the fits that predict about as well, the widest has the least noise in its curvature.
    widest = max(index for index, error in enumerate(errors) if error <= 1.15 * min(errors))
    band = (BEYOND_NOISY if noise else BEYOND) * frequencies[widest]
    return Survey(np.clip(band, LEAST_FREQUENCY, resolved), noise)


def _levels(x: Floats) -> tuple[Floats, float]:
    """The samples along each axis if they filled a grid, and the cells of the grid they are on."""
    distinct = np.array([len(np.unique(column)) for column in x.T], float)
    left, cells = float(len(x)), float(distinct.prod())
    for done, axis in enumerate(np.argsort(distinct)):
        distinct[axis] = min(distinct[axis], left ** (1 / (len(distinct) - done)))
        left /= distinct[axis]
    return distinct, cells


def _quadratic_terms(offsets: Floats) -> Floats:
    """1, the offsets, their halved squares, then their products, along the last axis."""
    axes = list(np.moveaxis(offsets, -1, 0))
    products = [first * second for first, second in combinations(axes, 2)]
    return np.stack([np.ones_like(axes[0]), *axes, *(a * a / 2 for a in axes), *products], axis=-1)


def _predict(x: Floats, y: Floats, probes: Ints, near: Ints) -> tuple[float, Floats]:
    """The variance of noise that would explain the misses at the probes, and the frequencies."""
    offsets = x[near] - x[probes, None]
    sizes = np.sqrt(np.mean(offsets**2, axis=1, keepdims=True)) + 1e-12
    design = _quadratic_terms(offsets / sizes)
    errors, (slopes, bends) = [], np.zeros((2, x.shape[1]))
    for values in y.T:
        weighted = (design * ((near != probes[:, None]) & ~np.isnan(values[near]))[..., None]).mT
        gram = weighted @ design + 1e-6 * np.eye(design.shape[-1])
        inverse = np.linalg.inv(gram)
        solved = (inverse @ (weighted @ np.nan_to_num(values[near])[..., None]))[..., 0]
        errors.append((solved[:, 0] - values[probes]) ** 2 / (1 + inverse[:, 0, 0]))
        slope, bend = np.split(solved[:, 1 : 1 + 2 * x.shape[1]], 2, axis=1)
        slopes += _typical((slope / sizes[:, 0]) ** 2)
        bends += _typical((bend / sizes[:, 0] ** 2) ** 2)
    known = np.concatenate(errors)
    known = known[~np.isnan(known)]
    frequencies = np.sqrt(bends / (0.9 * slopes + 0.1 * np.mean(slopes) + 1e-12)) / math.tau
    return float(_typical(known)) if len(known) else 1.0, frequencies


def _typical(squares: Floats) -> Floats:
    """A mean that the few fits on badly placed neighbours cannot dominate."""
    return np.asarray(np.minimum(squares, np.quantile(squares, 0.98, axis=0)).mean(axis=0))
