"""Patches joined into one smooth function by a partition of unity.

Cells tile the unit box. Each has a patch, and a weight that falls smoothly across its sides. The
function is Σ weight·patch / Σ weight. A jet here has an axis of orders for each coordinate.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from sincfit.core import jets
from sincfit.core.blending import rise
from sincfit.scattered.cells import OVERLAP, box_around
from sincfit.scattered.patch import Patch
from sincfit.scattered.radial import RadialPatch
from sincfit.support.arrays import Floats, Ints

Orders = tuple[int, ...]
AnyPatch = Patch | RadialPatch


@dataclass(frozen=True, eq=False)
class Mosaic:
    cells: Floats  # (patches, 2, d): low and high corners, with neighbours mostly adjacent
    patches: tuple[AnyPatch, ...]

    def values(self, x: Floats, nu: Orders) -> Floats:
        """The derivative of the blend itself, so it includes those of the weights."""
        sums = np.zeros((2, *(order + 1 for order in nu), len(x)))
        for cell, patch, rows in self._shares(x):
            here = x.take(rows, 0)
            local = _jet(patch.waves, here, nu)
            if np.any((here < patch.box[0]) | (here > patch.box[1])):
                local = _times(_fade(patch, here, nu), local)
            local += _jet(patch.trend, here, nu)
            one = np.zeros_like(local)
            one[(0,) * len(nu)] = 1
            both = _times(_weight(cell, here, nu), np.stack([local, one], axis=-2))
            sums[..., rows] += np.moveaxis(both, -2, 0)
        return np.asarray(_quotient(sums[0], sums[1])[nu])

    def std(self, x: Floats, nu: Orders) -> Floats:
        """Overlapping patches share their samples, so their errors are taken to move together."""
        sums, plain = np.zeros((2, len(x))), (0,) * len(nu)
        for cell, patch, rows in self._shares(x):
            here = x.take(rows, 0)
            weight = np.prod(_weight(cell, here, plain), axis=0)[0]
            fade = np.prod(_fade(patch, here, plain), axis=0)[0]
            sums[:, rows] += [weight * patch.std(here, nu, fade), weight]
        return np.asarray(sums[0] / sums[1])

    def arrays(self) -> dict[str, Any]:
        """The patches of each kind, stacked. `sizes` counts a radial one's samples, or is 0."""
        radial = [each for each in self.patches if isinstance(each, RadialPatch)]
        banded = [each for each in self.patches if isinstance(each, Patch)]
        sizes = [len(each.samples) if isinstance(each, RadialPatch) else 0 for each in self.patches]
        arrays = {"cells": self.cells, "sizes": np.array(sizes)}
        for field in fields(Patch):
            arrays[field.name] = np.array([getattr(each, field.name) for each in banded])
        for field in fields(RadialPatch):
            parts = [getattr(each, field.name) for each in radial]
            join = np.concatenate if field.name == "samples" and parts else np.array
            arrays[f"radial.{field.name}"] = join(parts)
        return arrays

    @classmethod
    def from_arrays(cls, read: Callable[[str], Any]) -> "Mosaic":
        sizes = read("sizes")
        *stacks, samples = (read(f"radial.{field.name}") for field in fields(RadialPatch))
        radial = map(RadialPatch, *stacks, np.split(samples, np.cumsum(sizes[sizes > 0])))
        banded = map(Patch, *(read(field.name) for field in fields(Patch)))
        return cls(read("cells"), tuple(next(radial) if size else next(banded) for size in sizes))

    @cached_property
    def _reaches(self) -> Floats:
        return np.array([box_around(cell) for cell in self.cells])

    def _shares(self, x: Floats) -> Iterator[tuple[Floats, AnyPatch, Ints]]:
        """Each cell and patch with the rows of x that they reach, by halving the list of cells."""
        clipped = np.clip(x.T, 0, 1, order="C")
        pending = [(0, len(self.cells), np.arange(len(x)))]
        while pending:
            first, last, rows = pending.pop()
            boxes = self._reaches[first:last]
            for along, low, high in zip(
                clipped, boxes[:, 0].min(0), boxes[:, 1].max(0), strict=True
            ):
                if low > 0 or high < 1:
                    rows = rows[(along[rows] >= low) & (along[rows] <= high)]
            if len(rows) and last - first == 1:
                yield self.cells[first], self.patches[first], rows
            elif len(rows):
                pending += [(first, (first + last) // 2, rows), ((first + last) // 2, last, rows)]


def _weight(cell: Floats, x: Floats, nu: Orders) -> list[Floats]:
    """A jet for each axis. An outermost cell keeps its weight for ever."""
    factors = []
    for along, low, high, order in zip(x.T, *cell, nu, strict=True):
        reach, factor = OVERLAP * (high - low), np.eye(order + 1, 1).repeat(len(x), axis=1)
        if low > 0:
            factor = rise(along, low - reach, low + reach, order)
        if high < 1:
            factor -= rise(along, high - reach, high + reach, order)
        factors.append(factor)
    return factors


def _fade(patch: AnyPatch, x: Floats, nu: Orders) -> list[Floats]:
    """A jet for each axis, of a weight that ends the waves before they can repeat."""
    factors = []
    for along, low, high, period, order in zip(x.T, *patch.box, patch.period, nu, strict=True):
        margin = (period - (high - low)) / 2
        up = rise(along, low - margin, low, order)
        factors.append(up - rise(along, high, high + margin, order))
    return factors


def _jet(function: Callable[[Floats, Orders], Floats], x: Floats, nu: Orders) -> Floats:
    shape = [order + 1 for order in nu]
    return np.reshape([function(x, mu) for mu in np.ndindex(*shape)], (*shape, len(x)))


def _times(factors: list[Floats], jet: Floats) -> Floats:
    """The jet times one function of each coordinate."""
    for axis, factor in enumerate(factors):
        jet = jets.product(factor, jet.swapaxes(0, axis)).swapaxes(0, axis)
    return jet


def _quotient(top: Floats, bottom: Floats) -> Floats:
    """Leibniz's rule for top = quotient·bottom, solved order by order."""
    quotient = top.copy()
    for nu in np.ndindex(top.shape[:-1]):
        for mu in list(np.ndindex(*(order + 1 for order in nu)))[:-1]:
            ways = math.prod(map(math.comb, nu, mu))
            quotient[nu] -= ways * quotient[mu] * bottom[tuple(np.subtract(nu, mu))]
        quotient[nu] /= bottom[(0,) * len(nu)]
    return quotient
