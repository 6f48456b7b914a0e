"""Band-limited functions on a periodic grid in 2-D or 3-D, held as cubic B-spline coefficients.

Spreading sources on the grid, filtering, and reading back multiplies by a stationary kernel with
one real FFT pair. A row of sources or of readings is a value, then a gradient.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numba
import numpy as np
import scipy.fft
from numpy.typing import NDArray

from sincfit.support.arrays import Floats

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class SplineGrid:
    origin: tuple[float, ...]
    step: float
    shape: tuple[int, ...]

    @classmethod
    def around(cls, points: Floats, step: float, margin: float) -> "SplineGrid":
        low, high = points.min(axis=0), points.max(axis=0)
        lengths = np.ceil((high - low + 2 * margin) / step).astype(int) + 1
        shape = tuple(2 * scipy.fft.next_fast_len(-(-int(length) // 2)) for length in lengths)
        return cls(tuple((low + high - step * (np.array(shape) - 1)) / 2), step, shape)

    @property
    def end(self) -> Floats:
        return np.asarray(self.origin + self.step * (np.array(self.shape) - 1.0))

    def convolution(
        self, spectrum: Callable[[Singles], Singles], band: float
    ) -> Callable[[Floats, Floats], Singles]:
        """From points and sources to the coefficients of Σ (a + b·∇ₚ) k(x − p).

        The kernel k has the transform `spectrum(|ω|²)`, which is zero beyond `band`.
        """
        *firsts, last = self.shape
        rates = [scipy.fft.fftfreq(n) for n in firsts] + [scipy.fft.rfftfreq(last)]
        rates[-1] = rates[-1][math.tau * rates[-1] / self.step <= band]
        axes = np.ix_(*(each.astype(np.float32) for each in rates))
        squares = reduce(np.add, [(math.tau / self.step * axis) ** 2 for axis in axes])
        # Spreading and reading each blur by the spline's own transform, sinc⁴.
        sharpen = reduce(np.multiply, [np.sinc(axis) ** -8 / self.step for axis in axes])
        factor = (spectrum(squares) * sharpen).astype(np.float32)
        leading, workers = range(len(firsts)), numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

        def convolve(points: Floats, sources: Floats) -> Singles:
            grid = np.zeros(self.shape, np.float32)
            _spread(_solid(grid), self._cells(points), sources, 1 / self.step)
            with scipy.fft.set_workers(workers):
                whole = scipy.fft.rfft(grid)
                # Only the columns inside the band need the other transforms.
                kept = scipy.fft.fftn(whole[..., : len(rates[-1])], axes=leading, overwrite_x=True)
                kept *= factor
                kept = scipy.fft.ifftn(kept, axes=leading, overwrite_x=True)
                if not np.shares_memory(kept, whole):
                    whole[..., : len(rates[-1])] = kept
                whole[..., len(rates[-1]) :] = 0
                return np.asarray(scipy.fft.irfft(whole, last), np.float32)

        return convolve

    def read(self, coefficients: Singles, points: Floats) -> Floats:
        readings = np.empty((len(points), len(self.shape) + 1))
        _read(_solid(coefficients), self._cells(points), readings, 1 / self.step)
        return readings

    def node_values(self, coefficients: Singles) -> Singles:
        values = _solid(coefficients)
        for axis in range(3 - len(self.shape), 3):
            shape = values.shape
            values = _blur(values.reshape(math.prod(shape[:axis]), shape[axis], -1)).reshape(shape)
        return values.reshape(self.shape)

    def _cells(self, points: Floats) -> Floats:
        return np.ascontiguousarray((points - self.origin) / self.step)


def _solid(grid: Singles) -> Singles:
    """A plane becomes a volume one node thick, so that one set of loops serves both."""
    return grid if grid.ndim == 3 else grid[None]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _taps(cell: Floats, shape: tuple[int, ...], nodes: NDArray[np.intp], taps: Floats) -> None:
    """For each axis, the four nodes around `cell`, then their weights and the weights' slopes."""
    for axis in range(3 - len(cell), 3):
        x = cell[axis - 3 + len(cell)]
        first = math.floor(x)
        t, s = x - first, 1 - x + first
        for tap in range(4):
            node = first - 1 + tap
            nodes[axis, tap] = node if 0 <= node < shape[axis] else node % shape[axis]
        weights, slopes = taps[0, axis], taps[1, axis]
        weights[0], weights[3] = s * s * s / 6, t * t * t / 6
        weights[1], weights[2] = 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2)
        slopes[0], slopes[3] = -s * s / 2, t * t / 2
        slopes[1], slopes[2] = t * (1.5 * t - 2), s * (2 - 1.5 * s)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _spread(grid: Singles, cells: Floats, sources: Floats, scale: float) -> None:
    nodes, taps = np.zeros((3, 4), np.intp), np.zeros((2, 3, 4))
    taps[0, 0, 0] = 1
    for point in range(len(cells)):
        _taps(cells[point], grid.shape, nodes, taps)
        a, bx = sources[point, 0], scale * sources[point, -3]
        by, bz = scale * sources[point, -2], scale * sources[point, -1]
        for i in range(4 if cells.shape[1] == 3 else 1):
            wx, sx = taps[0, 0, i], taps[1, 0, i]
            for j in range(4):
                wy, sy = taps[0, 1, j], taps[1, 1, j]
                flat, sloped = (a * wx + bx * sx) * wy + by * wx * sy, bz * wx * wy
                for k in range(4):
                    share = flat * taps[0, 2, k] + sloped * taps[1, 2, k]
                    grid[nodes[0, i], nodes[1, j], nodes[2, k]] += share


@numba.njit(cache=True, nogil=True, fastmath=True)
def _read(grid: Singles, cells: Floats, readings: Floats, scale: float) -> None:
    nodes, taps = np.zeros((3, 4), np.intp), np.zeros((2, 3, 4))
    taps[0, 0, 0] = 1
    for point in range(len(cells)):
        _taps(cells[point], grid.shape, nodes, taps)
        value = dx = dy = dz = 0.0
        for i in range(4 if cells.shape[1] == 3 else 1):
            wx, sx = taps[0, 0, i], taps[1, 0, i]
            for j in range(4):
                wy, sy = taps[0, 1, j], taps[1, 1, j]
                flat = sloped = 0.0
                for k in range(4):
                    node = grid[nodes[0, i], nodes[1, j], nodes[2, k]]
                    flat += node * taps[0, 2, k]
                    sloped += node * taps[1, 2, k]
                value += wx * wy * flat
                dx += sx * wy * flat
                dy += wx * sy * flat
                dz += wx * wy * sloped
        # In the plane, the value then overwrites the unused first slope.
        readings[point, -3], readings[point, -2] = scale * dx, scale * dy
        readings[point, -1], readings[point, 0] = scale * dz, value


@numba.njit(cache=True, nogil=True, fastmath=True)
def _blur(values: Singles) -> Singles:
    """(1/6, 2/3, 1/6) along the middle axis, which is left as it is at its two ends."""
    blurred = values.copy()
    stride, length = values.shape[2], values.shape[1] * values.shape[2]
    for block in range(values.shape[0]):
        source, target = values[block].reshape(length), blurred[block].reshape(length)
        before, after, inner = source[: -2 * stride], source[2 * stride :], target[stride:-stride]
        for i in range(len(inner)):
            inner[i] = (before[i] + after[i] + np.float32(4) * inner[i]) * np.float32(1 / 6)
    return blurred
