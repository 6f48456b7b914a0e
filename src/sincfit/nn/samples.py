"""The samples to train on, read a batch at a time, and the scaling between users and networks."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from sincfit.nn.tensors import as_array
from sincfit.support.arrays import Floats, Ints, as_positive
from sincfit.support.errors import InputError
from sincfit.support.options import as_count

CHUNK_VALUES = 2**20
MOST_COLUMNS = 4096
WHITENING = 0.29  # the power of the channels' covariance that is undone; 1/2 would be all of it


@dataclass(frozen=True)
class Grid:
    """The coordinates of an array's cells, index × `spacing`, which are never all held at once."""

    shape: tuple[int, ...]
    """The array's length along each axis, without any channels."""
    spacing: float = 1.0
    """The distance between neighbouring cells."""

    def __post_init__(self) -> None:
        lengths = tuple(
            as_count(length, "a grid's length") for length in np.ravel(self.shape).tolist()
        )
        object.__setattr__(self, "shape", lengths)
        object.__setattr__(self, "spacing", as_positive(self.spacing, "spacing"))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, rows: Ints) -> Floats:
        return np.array(np.unravel_index(rows, self.shape), np.float64).T * self.spacing


@dataclass(frozen=True)
class Scaling:
    """A network sees (x − centre) / radius, and its outputs u stand for mean + u @ mixing."""

    low: Floats
    high: Floats
    mean: Floats
    mixing: Floats

    @property
    def centre(self) -> Floats:
        return self.low / 2 + self.high / 2

    @property
    def radius(self) -> Floats:
        return np.where(self.high > self.low, self.high / 2 - self.low / 2, 1)


class Samples:
    """Coordinates and values as the user holds them. Rows that cannot be used are passed over."""

    def __init__(
        self, x: ArrayLike | Tensor | Grid, y: ArrayLike | Tensor, is_custom: bool
    ) -> None:
        values = as_array(y, "y")
        self.x: Grid | NDArray[Any]
        if isinstance(x, Grid):
            self.x, self.inputs, self.is_flat = x, len(x.shape), len(x.shape) == 1
            self._shape = x.shape
        else:
            self.x = as_array(x, "x")
            if not self.x.ndim:
                raise InputError("x must be an array of coordinates, (n,) or (n, dimensions)")
            self.is_flat = self.x.ndim == 1
            self.x = self.x[:, None] if self.is_flat else self.x
            self._shape, self.inputs = self.x.shape[:-1], self.x.shape[-1]
        axes = len(self._shape)
        if values.shape[:axes] != self._shape or values.ndim > axes + 1:
            raise InputError(
                f"y has the shape {values.shape}, but x holds {self._shape} points; "
                "give one value, or one row of channels, for each"
            )
        self.has_channels = values.ndim > axes
        self.y = values if self.has_channels else values[..., None]
        self.channels, self.given = self.y.shape[-1], math.prod(self._shape)
        as_count(self.inputs, "the number of coordinates", MOST_COLUMNS)
        as_count(self.channels, "the number of channels", MOST_COLUMNS)
        self._usable: Ints | None = None
        self._scan(keep_blank=is_custom)
        if not is_custom:  # A constant channel then comes back exactly.
            self.scaling.mixing[:, ~self.varies] = 0

    def __len__(self) -> int:
        return self.given if self._usable is None else len(self._usable)

    def __getitem__(self, rows: Ints) -> tuple[Floats, Floats]:
        """Coordinates (rows, inputs) and values (rows, channels), with NaN for a missing value."""
        rows = rows if self._usable is None else self._usable[rows]
        # Indexing each axis spares a copy of an array that is transposed or mapped from a file.
        cells = np.unravel_index(rows, self._shape)
        x = self.x[rows] if isinstance(self.x, Grid) else self.x[cells]
        y = self.y[cells].astype(float)
        y[np.isinf(y)] = np.nan
        return x.astype(float, copy=False), y

    def scaled(self, rows: Ints) -> tuple[Floats, Floats]:
        """The coordinates as the network sees them, and the values in units of their deviation."""
        x, y = self[rows]
        scaling = self.scaling
        return (x - scaling.centre) / scaling.radius, (y - scaling.mean) / self.spread

    def _chunks(self) -> Iterator[tuple[Floats, Floats]]:
        size = max(CHUNK_VALUES // (self.inputs + self.channels), 1)
        for first in range(0, len(self), size):
            yield self[np.arange(first, min(first + size, len(self)))]

    def _scan(self, keep_blank: bool) -> None:
        """One pass for the usable rows, the bounds and a checksum, and one for the moments."""
        low, high = (np.full(self.inputs + self.channels, sign * np.inf) for sign in (1, -1))
        usable, self.checksum, self.has_gaps = [], 0, False
        for x, y in self._chunks():
            known = ~np.isnan(y)
            usable.append(np.isfinite(x).all(axis=1) & (keep_blank | known.any(axis=1)))
            columns = np.ascontiguousarray(np.hstack([x, y])[usable[-1]].T)
            low = np.fmin(low, np.fmin.reduce(columns, axis=1, initial=np.inf))
            high = np.fmax(high, np.fmax.reduce(columns, axis=1, initial=-np.inf))
            self.has_gaps |= not known[usable[-1]].all()
            self.checksum = zlib.crc32(columns.data, self.checksum)
        if not all(mask.all() for mask in usable):
            self._usable = np.flatnonzero(np.concatenate(usable))
        if len(self) < 2:
            raise InputError(f"too few samples: {len(self)} have both coordinates and a value")
        if (blank := low > high).any() and not keep_blank:
            raise InputError(
                f"channel {blank.argmax() - self.inputs + 1} has no values; leave it out"
            )
        low[blank] = high[blank] = 0
        (low, least), (high, most) = (np.split(each, [self.inputs]) for each in (low, high))
        if not (high > low).any():
            raise InputError("all samples have the same coordinates; give some that differ")
        self.varies = most > least
        self.is_constant = not self.varies.any()
        half = np.where(self.varies, most / 2 - least / 2, 1)
        mean, self.spread, correlation = self._moments(least / 2 + most / 2, half)
        root = _root(correlation)
        self.scaling, self.unmixing = (
            Scaling(low, high, mean, root * self.spread),
            np.linalg.inv(root),
        )

    def _moments(self, middle: Floats, half: Floats) -> tuple[Floats, Floats, Floats]:
        counts, sums, products = np.zeros(self.channels), np.zeros(self.channels), 0.0
        for _, y in self._chunks():
            known = ~np.isnan(y)
            u = np.where(known, (y - middle) / half, 0)
            counts, sums, products = counts + known.sum(0), sums + u.sum(0), products + u.T @ u
        counts = np.maximum(counts, 1)
        mean = sums / counts
        covariance = products / np.sqrt(np.outer(counts, counts)) - np.outer(mean, mean)
        spread = np.where(self.varies, np.sqrt(np.diag(covariance).clip(1e-14)), 1)
        # Where channels are missing in different rows, one cannot stand in for part of another.
        correlation = np.eye(len(mean)) if self.has_gaps else covariance / np.outer(spread, spread)
        return middle + half * mean, half * spread, correlation


def _root(correlation: Floats) -> Floats:
    """Mixes the outputs so that small differences between similar channels are learnt sooner."""
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    return np.asarray((vectors * (values + 1e-3 * values.max()) ** WHITENING) @ vectors.T)
