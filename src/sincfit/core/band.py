"""Real band-limited functions on a torus of one to three dimensions.

A function is Σ c[k]·cas(k·x) over the integer vectors k of a box, where cas = cos + sin (Hartley's
basis) and each coordinate of x has period 2π. This spans the same space as shifted periodic sincs
on a grid. Everything stays real, and a stationary prior is diagonal.

Points are (n, d), or (n,) when d = 1. Coefficients are flat, in C order with k rising from −half,
so reversing them exchanges k and −k. Leading axes of coefficients and values are batches.
"""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import Any

import finufft
import numpy as np
from numpy.lib.stride_tricks import as_strided

from sincfit.support.arrays import Complexes, Floats, Ints

# Planning outweighs a transform this small, so its plan is kept. Larger plans would hoard memory.
SMALL_TRANSFORM = 20_000
# In 3-D a transform spreads each point over 14³ cells. Up to so many modes, plain sums are faster.
FEW_MODES = 21**3
BLOCK = 512  # points whose rows stay in the processor's cache


@dataclass(frozen=True)
class Band:
    """The frequencies k with |k[i]| ≤ half[i]."""

    half: tuple[int, ...]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(2 * half + 1 for half in self.half)

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def frequencies(self) -> Ints:
        """The vectors k, as (size, d)."""
        return np.asarray(np.indices(self.shape).reshape(len(self.half), -1).T - self.half)

    def design(self, points: Floats) -> Floats:
        """The dense matrix of every mode at every point, as (n, size)."""
        waves = reduce(
            lambda a, b: (a[:, None] * b).reshape(-1, len(points)), self._axis_waves(points)
        )
        return np.asarray(waves.real + waves.imag).T

    def evaluate(self, coefficients: Floats, points: Floats) -> Floats:
        """The function at the points: `coefficients @ design.T`, without forming the design."""
        if self._is_summed:
            tables = _separated(coefficients.reshape(-1, *self.shape))
            tables = tables.reshape(len(tables), self.shape[0], -1)
            values = np.empty((len(tables), len(points)))
            for part, lines, planes in self._factors(points):
                values[:, part] = np.einsum("bkn,kn->bn", tables @ planes, lines)
            return values.reshape(*coefficients.shape[:-1], len(points))
        plan = self._plan(points)
        return _in_pairs(
            lambda pair: plan.execute_adjoint(_hartley(pair[::-1]).reshape(self.shape)),
            coefficients,
        )

    def project(self, values: Floats, points: Floats) -> Floats:
        """The adjoint of `evaluate`: `values @ design`."""
        if self._is_summed:
            rows = values.reshape(-1, len(points))
            sums = np.zeros((len(rows) * self.shape[0], self.size // self.shape[0]))
            for part, lines, planes in self._factors(points):
                sums += (rows[:, None, part] * lines).reshape(len(sums), -1) @ planes.T
            return _separated(sums.reshape(-1, *self.shape)).reshape(*values.shape[:-1], -1)
        plan = self._plan(points)
        return _in_pairs(lambda pair: _hartley(plan.execute(pair).ravel()), values)

    def differentiate(self, coefficients: Floats, axis: int = 0) -> Floats:
        """The coefficients of the derivative along one axis, as cas′(x) = cas(−x)."""
        return (coefficients * self.frequencies[:, axis])[..., ::-1]

    def doubled(self) -> "Band":
        """The band of products of two modes. Weights projected on it are the Gram's moments."""
        return Band(tuple(2 * half for half in self.half))

    def gram(self, moments: Floats) -> Floats:
        """`design.T @ diag(weights) @ design` from `doubled().project(weights, points)`.

        It is Toeplitz plus Hankel, since cas a · cas b = cos(a − b) + sin(a + b).
        """
        sines, cosines = (moments - moments[::-1]) / 2, (moments + moments[::-1]) / 2
        gram: Floats = self._hankel(cosines)[::-1] + self._hankel(sines)
        return gram

    def gram_among(self, moments: Floats, modes: Ints) -> Floats:
        """Those rows and columns of `gram(moments)`, without forming the rest."""
        sines, cosines = (moments - moments[::-1]) / 2, (moments + moments[::-1]) / 2
        place = np.ravel_multi_index(np.unravel_index(modes, self.shape), self.doubled().shape)
        opposite = len(moments) // 2 - place
        return cosines.take(opposite[:, None] + place) + sines.take(place[:, None] + place)

    @property
    def _is_summed(self) -> bool:
        return len(self.half) == 3 and self.size <= FEW_MODES

    def _factors(self, points: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """For each block of points, cas(k₁x₁) and cas(k₂x₂)·cas(k₃x₃), with the points last."""
        for first in range(0, len(points), BLOCK):
            part = slice(first, first + BLOCK)
            a, b, c = (waves.real + waves.imag for waves in self._axis_waves(points[part]))
            yield part, a, (b[:, None] * c).reshape(-1, a.shape[1])

    def _axis_waves(self, points: Floats) -> Iterator[Complexes]:
        """For each axis, exp(ikx) as (k, n)."""
        for x, half in zip(self._coordinates(points), self.half, strict=True):
            waves, step = np.ones((2 * half + 1, len(x)), complex), np.exp(1j * x)
            known = 1
            while known <= half:  # Each round doubles the powers that are known.
                new = waves[half + known : half + 2 * known]
                np.multiply(waves[half : half + len(new)], step, out=new)
                known, step = 2 * known, step * step
            np.conjugate(waves[:half:-1], out=waves[:half])
            yield waves

    def _hankel(self, moments: Floats) -> Floats:
        table = moments.reshape(self.doubled().shape)
        view = as_strided(table, self.shape * 2, table.strides * 2, writeable=False)
        return view.reshape(self.size, self.size)

    def _coordinates(self, points: Floats) -> Floats:
        return np.ascontiguousarray(points.reshape(len(points), len(self.half)).T, dtype=float)

    def _plan(self, points: Floats) -> Any:
        small = len(points) + self.size < SMALL_TRANSFORM
        plan = _kept_plan(self.shape, threading.get_ident()) if small else _new_plan(self.shape)
        plan.setpts(*self._coordinates(points))
        return plan


def _new_plan(shape: tuple[int, ...]) -> Any:
    # Rounding in k·x grows with k, and finufft refuses a tolerance below it.
    tolerance = max(1e-13, 2e-16 * max(shape))
    return finufft.Plan(1, shape, eps=tolerance, isign=1, nthreads=1, upsampfac=2.0)


@lru_cache(maxsize=512)
def _kept_plan(shape: tuple[int, ...], thread: int) -> Any:
    """A plan holds its points, so threads must not share one."""
    return _new_plan(shape)


def _hartley(sums: Floats | Complexes) -> Complexes:
    """Mix k with −k, which turns sums against exp(ik·x) into sums against cas(k·x)."""
    return np.asarray((0.5 - 0.5j) * sums + (0.5 + 0.5j) * sums[::-1])


def _separated(tables: Floats) -> Floats:
    """Exchange the coefficients of cas(a + b + c) with those of cas a · cas b · cas c."""
    mirrored = sum(np.flip(tables, axis) for axis in (1, 2, 3))
    return np.asarray(mirrored - np.flip(tables, (1, 2, 3))) / 2


def _in_pairs(transform: Callable[[Complexes], Complexes], batch: Floats) -> Floats:
    """Apply a real linear map to each row, two at a time as real and imaginary parts."""
    rows = batch.reshape(-1, batch.shape[-1])
    # Equal sizes keep one row's rounding error out of its partner.
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    results = []
    for first in range(0, len(rows), 2):
        pair = np.zeros(rows.shape[1], complex)
        for part, row in zip((pair.real, pair.imag), range(first, len(rows)), strict=False):
            np.divide(rows[row], sizes[row, 0] or 1.0, out=part)
        result = transform(pair)
        results += [result.real, result.imag]
    scaled: Floats = np.array(results[: len(rows)]) * sizes
    return scaled.reshape(*batch.shape[:-1], -1)
