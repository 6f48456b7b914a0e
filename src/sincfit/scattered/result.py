"""The result of `sincfit.fit` for scattered points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.scattered import report
from sincfit.scattered.layer import Layer
from sincfit.scattered.mosaic import Orders
from sincfit.support.arrays import Floats, Mask, as_named_floats
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import as_orders
from sincfit.support.threads import one_blas_thread

MAX_ORDER = 4  # The blends have five continuous derivatives.
GRID_SIZE = {2: 200, 3: 40}
MOST_GRID_VALUES = 10**8

Nu = int | Sequence[int]


@dataclass(frozen=True, repr=False, eq=False)
class ScatteredFit:
    """A continuous function fitted to scattered points. Call it, print it, plot it or save it.

    Points are (..., d). Results have their leading shape, then one entry a channel if `y` had
    channels. Points away from the data give NaN unless `extrapolate=True`.
    """

    x: Floats  # the points, as given
    y: Floats  # the values, as given
    domain: Floats  # (2, d): the low and the high corner of the box around the points
    layers: tuple[Layer, ...]
    coordinates: tuple[str, ...]  # the names of the axes
    names: tuple[str, ...]  # of the channels
    stated_bandwidth: tuple[float, ...] | None = None  # for each axis, if one was given

    def __call__(self, x: ArrayLike, nu: Nu = 0, *, extrapolate: bool | None = None) -> Floats:
        """The values, or a partial derivative: `nu` has an order for each axis."""
        return self._at(x, nu, extrapolate, Layer.values)

    def std(self, x: ArrayLike, nu: Nu = 0, *, extrapolate: bool | None = None) -> Floats:
        """The standard error of the values, or of a derivative. ±1.96 of it is a 95% band."""
        return self._at(x, nu, extrapolate, Layer.std)

    def gradient(self, x: ArrayLike, *, extrapolate: bool | None = None) -> Floats:
        """The first derivatives, along a new last axis."""
        orders = np.eye(len(self.coordinates), dtype=int).tolist()
        return np.stack([self(x, nu, extrapolate=extrapolate) for nu in orders], axis=-1)

    def grid(
        self,
        size: int | Sequence[int] | None = None,
        nu: Nu = 0,
        *,
        extrapolate: bool | None = None,
    ) -> tuple[tuple[Floats, ...], Floats]:
        """Even steps along each axis of the domain, and the values there, indexed in that order."""
        dimensions = len(self.coordinates)
        counts = _whole_numbers(GRID_SIZE[dimensions] if size is None else size, dimensions)
        if not counts or min(counts) < 2:
            raise InputError(
                f"size must be a whole number from 2, or one for each axis, not {size}"
            )
        if math.prod(counts) * len(self.layers) > MOST_GRID_VALUES:
            raise InputError(f"that is over {MOST_GRID_VALUES:,} values; ask for a smaller size")
        axes = tuple(map(np.linspace, self.domain[0], self.domain[1], counts))
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        return axes, self(points, nu, extrapolate=extrapolate)

    @property
    def bandwidth(self) -> Floats:
        """The stated or the highest frequency along each axis, in cycles per its unit.

        It has a row for each channel if `y` had channels.
        """
        cycles = [np.max([p.bandwidth for p in e.mosaic.patches], axis=0) for e in self.layers]
        rows = np.array(cycles) / np.ptp(self.domain, axis=0)
        if self.stated_bandwidth:
            rows[:] = self.stated_bandwidth
        return np.asarray(rows.reshape(*self.y.shape[1:], -1))

    @property
    def noise(self) -> float | Floats:
        """The standard deviation of the measurements about the true function."""
        levels = [layer.findings.noise for layer in self.layers]
        return np.array(levels) if self.y.ndim > 1 else levels[0]

    @property
    def outliers(self) -> Mask:
        """True for each value of `y` that was set aside as wild."""
        wild = np.zeros((len(self.y), len(self.layers)), bool)
        for column, layer in enumerate(self.layers):
            wild[layer.wild, column] = True
        return wild.reshape(self.y.shape)

    @property
    def placed(self) -> Mask:
        """True for each point whose coordinates were used: not missing, nor far from the rest."""
        return np.asarray(np.all((self.x >= self.domain[0]) & (self.x <= self.domain[1]), axis=1))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons, if any, not to trust the result."""
        named = zip(self.names, self.layers, strict=True)
        return tuple(f"{name}: {text}" for name, each in named for text in report.doubts(each))

    def plot(self, nu: Nu = 0, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw a map of each channel or a derivative, with its standard error beneath.

        In 3-D the map is a slice at the median of the last coordinate. `ax`, if given, is a figure,
        or two rows of axes with a column for each channel.
        """
        from sincfit.scattered.plotting import plot_maps

        return plot_maps(self, self._orders(nu), ax)

    def channel(self, index: int) -> "ScatteredFit":
        """One channel as a function of its own."""
        y = self.y.reshape(len(self.y), -1)[:, index]
        return replace(self, y=y, layers=(self.layers[index],), names=(self.names[index],))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit and its samples to a file that `sincfit.load` opens."""
        arrays = {"x": self.x, "y": self.y, "domain": self.domain}
        for index, layer in enumerate(self.layers):
            arrays |= layer.arrays(f"{index}.")
        settings = {
            "coordinates": self.coordinates,
            "names": self.names,
            "bandwidth": self.stated_bandwidth,
            "layers": [vars(layer.findings) for layer in self.layers],
        }
        write_model(path, ModelFile("scattered", settings, arrays))

    @classmethod
    def from_file(cls, model: ModelFile) -> "ScatteredFit":
        settings, arrays = model.settings, model.arrays
        layers = enumerate(settings["layers"])
        return cls(
            x=arrays["x"],
            y=arrays["y"],
            domain=arrays["domain"],
            layers=tuple(Layer.from_file(model, f"{index}.", each) for index, each in layers),
            coordinates=tuple(settings["coordinates"]),
            names=tuple(settings["names"]),
            stated_bandwidth=settings["bandwidth"] and tuple(settings["bandwidth"]),
        )

    def __repr__(self) -> str:
        return "\n".join(report.summary(self))

    def _orders(self, nu: Nu) -> Orders:
        return as_orders(nu, len(self.coordinates), MAX_ORDER)

    def _points(self, x: ArrayLike) -> Floats:
        points = as_named_floats(x, "x", self.coordinates)
        if points.shape[-1:] != (len(self.coordinates),):
            raise InputError(
                f"x must have the shape (..., {len(self.coordinates)}), not {points.shape}"
            )
        return points

    def _at(
        self,
        x: ArrayLike,
        nu: Nu,
        extrapolate: bool | None,
        read: Callable[[Layer, Floats, Orders], Floats],
    ) -> Floats:
        points, orders = self._points(x), self._orders(nu)
        lengths = self.domain[1] - self.domain[0]
        unit = (points.reshape(-1, len(orders)) - self.domain[0]) / lengths
        # Points that are worked out, not copied, may miss a side by rounding.
        slack = 1e-9 + 4 * np.finfo(float).eps * np.abs(self.domain).max(axis=0) / lengths
        wanted = np.isfinite(unit) if extrapolate else np.abs(unit - 0.5) <= 0.5 + slack
        boxed = np.flatnonzero(wanted.all(axis=1))
        result = np.full((len(unit), len(self.layers)), np.nan)
        with one_blas_thread():
            for column, layer in enumerate(self.layers):
                rows = boxed if extrapolate else boxed[layer.region.covers(unit.take(boxed, 0))]
                result[rows, column] = read(layer, unit.take(rows, 0), orders)
        result /= np.prod(lengths**orders)
        return result.reshape(points.shape[:-1] + self.y.shape[1:])


def _whole_numbers(given: Any, count: int) -> Orders:
    """One for each axis, from one or from as many; empty if they are anything else."""
    numbers = list(given) if np.iterable(given) else [given] * count
    is_valid = len(numbers) == count and all(isinstance(each, Integral) for each in numbers)
    return tuple(map(int, numbers)) if is_valid else ()
