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
Taps = tuple[float, float, float, float]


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

    @property
    def halved(self) -> "SplineGrid":
        """Every other node, with the same period."""
        return SplineGrid(self.origin, 2 * self.step, tuple(length // 2 for length in self.shape))

    def convolution(
        self, spectrum: Callable[[Singles], Singles], band: float
    ) -> Callable[[Floats, Floats], Singles]:
        """From points and sources to the coefficients of Σ (a + b·∇ₚ) k(x − p).

        The kernel k has the transform `spectrum(|ω|²)`, which is zero beyond `band`.
        """
        *firsts, last = self.shape
        # The transform is even along every axis, so it is worked out for one corner and mirrored.
        rates = [scipy.fft.rfftfreq(length) for length in self.shape]
        rates[-1] = rates[-1][math.tau * rates[-1] / self.step <= band]
        axes = np.ix_(*(each.astype(np.float32) for each in rates))
        squares = reduce(np.add, [(math.tau / self.step * axis) ** 2 for axis in axes])
        # Spreading and reading each blur by the spline's own transform, sinc⁴.
        sharpen = reduce(np.multiply, [np.sinc(axis) ** -8 / self.step for axis in axes])
        mirrors = [np.minimum(np.arange(length), length - np.arange(length)) for length in firsts]
        factor = (spectrum(squares) * sharpen).astype(np.float32)[np.ix_(*mirrors)]
        leading, workers = range(len(firsts)), numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

        def convolve(points: Floats, sources: Floats) -> Singles:
            grid = np.zeros(self.shape, np.float32)
            _spread(_solid(grid), self.cells(points), sources, 1 / self.step)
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
        _read(_solid(coefficients), self.cells(points), readings, 1 / self.step)
        return readings

    def node_values(self, coefficients: Singles) -> Singles:
        taps = np.array([[1, 4, 1]]) / 6
        return _filtered(_solid(coefficients), taps).reshape(self.shape)

    def cells(self, points: Floats) -> Floats:
        """The points in steps from the origin."""
        return np.ascontiguousarray((points - self.origin) / self.step)


def subdivided(coefficients: Singles) -> Singles:
    """The same function as on a halved grid in space, on the whole one."""
    return _filtered(coefficients, np.array([[1, 6, 1], [0, 4, 4]]) / 8)


def _filtered(grid: Singles, taps: Floats) -> Singles:
    """Along each axis, a node becomes one mix of itself and its neighbours for each row of taps."""
    # NumPy's large arrays are quicker to fill than Numba's, as it asks for huge pages.
    result = np.empty([len(taps) * length for length in grid.shape], np.float32)
    _filter(grid, taps.astype(np.float32), result)
    return result


def _solid(grid: Singles) -> Singles:
    """A plane becomes a volume one node thick, so that one set of loops serves both."""
    return grid if grid.ndim == 3 else grid[None]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _taps(x: float, length: int) -> tuple[tuple[np.uintp, ...], Taps, Taps]:
    """Along one axis, the four nodes around x, their weights, and the weights' slopes."""
    floor = math.floor(x)
    t, s = x - floor, 1 - x + floor
    a, b, c, d = floor - 1, floor, floor + 1, floor + 2
    if a < 0 or d >= length:
        a, b, c, d = a % length, b % length, c % length, d % length
    return (
        (np.uintp(a), np.uintp(b), np.uintp(c), np.uintp(d)),  # Unsigned indices need no check.
        (s * s * s / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t * t * t / 6),
        (-s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2),
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _spread(grid: Singles, cells: Floats, sources: Floats, scale: float) -> None:
    is_solid = cells.shape[1] == 3
    for point in range(len(cells)):
        xs, wx, sx = _taps(is_solid * cells[point, 0], grid.shape[0])
        ys, wy, sy = _taps(cells[point, -2], grid.shape[1])
        (z0, z1, z2, z3), wz, sz = _taps(cells[point, -1], grid.shape[2])
        a, bx = sources[point, 0], is_solid * scale * sources[point, 1]
        by, bz = scale * sources[point, -2], scale * sources[point, -1]
        for i in range(4):
            u, level, tilt = xs[i], a * wx[i] + bx * sx[i], by * wx[i]
            for j in range(4):
                v = ys[j]
                flat, sloped = level * wy[j] + tilt * sy[j], bz * wx[i] * wy[j]
                # Written out, as a loop over tuples is several times slower.
                grid[u, v, z0] += np.float32(flat * wz[0] + sloped * sz[0])
                grid[u, v, z1] += np.float32(flat * wz[1] + sloped * sz[1])
                grid[u, v, z2] += np.float32(flat * wz[2] + sloped * sz[2])
                grid[u, v, z3] += np.float32(flat * wz[3] + sloped * sz[3])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _read(grid: Singles, cells: Floats, readings: Floats, scale: float) -> None:
    is_solid = cells.shape[1] == 3
    for point in range(len(cells)):
        xs, wx, sx = _taps(is_solid * cells[point, 0], grid.shape[0])
        ys, wy, sy = _taps(cells[point, -2], grid.shape[1])
        (z0, z1, z2, z3), wz, sz = _taps(cells[point, -1], grid.shape[2])
        value = dx = dy = dz = 0.0
        for i in range(4):
            u, level, along_y, along_z = xs[i], 0.0, 0.0, 0.0
            for j in range(4):
                v = ys[j]
                a, b, c, d = grid[u, v, z0], grid[u, v, z1], grid[u, v, z2], grid[u, v, z3]
                flat = a * wz[0] + b * wz[1] + c * wz[2] + d * wz[3]
                level, along_y = level + wy[j] * flat, along_y + sy[j] * flat
                along_z += wy[j] * (a * sz[0] + b * sz[1] + c * sz[2] + d * sz[3])
            value, dx = value + wx[i] * level, dx + sx[i] * level
            dy, dz = dy + wx[i] * along_y, dz + wx[i] * along_z
        # In the plane, the value then overwrites the unused first slope.
        readings[point, -3], readings[point, -2] = scale * dx, scale * dy
        readings[point, -1], readings[point, 0] = scale * dz, value


@numba.njit(cache=True, nogil=True, fastmath=True)
def _filter(grid: Singles, taps: Singles, result: Singles) -> None:
    (nx, ny, nz), count = grid.shape, len(taps)
    plane, row = np.empty((ny, nz), np.float32), np.empty(nz + 2, np.float32)
    for i in range(count * nx):
        x = i // count
        for y in range(ny):
            _mix(taps[i % count], grid[x - 1, y], grid[x, y], grid[(x + 1) % nx, y], plane[y])
        for j in range(count * ny):
            y = j // count
            _mix(taps[j % count], plane[y - 1], plane[y], plane[(y + 1) % ny], row[1:-1])
            row[0], row[-1] = row[-2], row[1]
            for k in range(count):
                _mix(taps[k], row[:-2], row[1:-1], row[2:], result[i, j, k::count])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _mix(taps: Singles, before: Singles, at: Singles, after: Singles, result: Singles) -> None:
    a, b, c = taps[0], taps[1], taps[2]
    for i in range(len(result)):
        result[i] = a * before[i] + b * at[i] + c * after[i]
