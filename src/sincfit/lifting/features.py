"""The lifting of points to exponentials, its kernel, and the counts of Propositions 1 and 2."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sincfit.lifting.inputs import Bandwidth, as_band, as_points, check_entries
from sincfit.support.arrays import Complexes, Floats, as_positives
from sincfit.support.errors import InputError


def feature_map(points: ArrayLike, bandwidth: Bandwidth, *, period: ArrayLike = 1.0) -> Complexes:
    """exp(2πi k·x / period), with a row for each point x and a column for each frequency k.

    Columns run in C order with k rising from −(side − 1)/2, as `BandLimited.coefficients` do.
    """
    x = as_points(points)
    band, periods = as_band(bandwidth, x.shape[1]), as_positives(period, "period", x.shape[1])
    check_entries(len(x), band.size)
    return np.asarray(np.exp(2j * np.pi * ((np.fmod(x, periods) / periods) @ band.frequencies.T)))


def dirichlet_kernel(
    x: ArrayLike, y: ArrayLike, bandwidth: Bandwidth, *, period: ArrayLike = 1.0
) -> Floats:
    """The inner products of the features of each row of `x` with those of each row of `y`.

    That is Π sin(π·side·u) / sin(πu) over the axes, with u = (x − y) / period. The features are
    never formed, so the band may be of any size.
    """
    x, y = as_points(x, "x"), as_points(y, "y")
    if x.shape[1] != y.shape[1]:
        raise InputError(f"x has {x.shape[1]} coordinates and y {y.shape[1]}; give both the same")
    band, periods = as_band(bandwidth, x.shape[1]), as_positives(period, "period", x.shape[1])
    check_entries(len(x), len(y))
    if band.size > 1e300:
        raise InputError("the kernel overflows; lower the bandwidth or the number of dimensions")
    kernel = np.ones((len(x), len(y)))
    for axis, side in enumerate(band.shape):
        u = np.subtract.outer(x[:, axis], y[:, axis]) / periods[axis]
        # Within half a period of zero, this ratio of sincs never meets 0/0.
        u -= np.round(u)
        kernel *= side * np.sinc(side * u) / np.sinc(u)
    return kernel


def samples_needed(bandwidth: Sequence[int]) -> int:
    """How many random points determine a surface of this bandwidth (Proposition 1)."""
    return as_band(bandwidth).size - 1


def feature_rank(bandwidth: Bandwidth, surface_bandwidth: Sequence[int]) -> int:
    """The rank of the features of many points on a surface (Proposition 2).

    It is also the number of anchors that determine a function of `bandwidth` there. The rank is
    lower if the surface can be written with less than `surface_bandwidth`.
    """
    inner = as_band(surface_bandwidth)
    outer = as_band(bandwidth, len(inner.shape))
    shifts = (max(a - b + 1, 0) for a, b in zip(outer.shape, inner.shape, strict=True))
    return outer.size - math.prod(shifts)


def union_bandwidth(first: Sequence[int], *others: Bandwidth) -> tuple[int, ...]:
    """The bandwidth of a union of surfaces, whose function is the product of theirs."""
    bands = [as_band(first), *(as_band(other, len(first)) for other in others)]
    return tuple(2 * sum(halves) + 1 for halves in zip(*(b.half for b in bands), strict=True))
