"""Real band-limited functions as callables, and the shapes on which they vanish."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy.signal
from numpy.typing import ArrayLike, NDArray

from sincfit.core.band import Band
from sincfit.lifting import zeros
from sincfit.lifting.basis import Basis
from sincfit.lifting.inputs import as_band, as_points, check_features, describe
from sincfit.support.arrays import Complexes, Floats, as_floats, as_positives
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import Seed, as_count, as_rng

if TYPE_CHECKING:
    import trimesh


class BandLimited:
    """A real function Σ c[k]·exp(2πi k·x / period), where c[−k] is the conjugate of c[k].

    Points are (..., d). A function with several channels adds a last axis to its values.
    """

    def __init__(self, basis: Basis, weights: Floats) -> None:
        self._basis, self._weights = basis, weights

    @staticmethod
    def from_coefficients(coefficients: ArrayLike, *, period: ArrayLike = 1.0) -> "BandLimited":
        """The function whose c is this array, which has odd sides and k = 0 in the middle."""
        given = np.asarray(coefficients)
        real, imaginary = (as_floats(part, "coefficients") for part in (given.real, given.imag))
        band, c = as_band(given.shape), (real + 1j * imaginary).ravel()
        if not np.isfinite(c).all() or np.abs(c - c[::-1].conj()).max() > 1e-9 * np.abs(c).max():
            raise InputError("the function is not real; give finite c with c[−k] = conj(c[k])")
        basis = Basis(band, as_positives(period, "period", given.ndim), np.zeros(given.ndim))
        return BandLimited(basis, c.real - c.imag)

    @property
    def bandwidth(self) -> tuple[int, ...]:
        """The number of frequencies along each axis."""
        return self._basis.band.shape

    @property
    def period(self) -> Floats:
        """The length after which it repeats, along each axis."""
        return self._basis.periods.copy()

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner of the period in which zeros are sought."""
        return np.array([self._basis.corner, self._basis.corner + self._basis.periods])

    @property
    def coefficients(self) -> Complexes:
        """The complex c, shaped like the bandwidth, with any channels on a further axis."""
        c = ((0.5 - 0.5j) * self._weights + (0.5 + 0.5j) * self._weights[..., ::-1]).T
        return np.asarray(c.reshape(self.bandwidth + c.shape[1:]))

    def __call__(self, points: ArrayLike) -> Floats:
        """The values at the points."""
        return self._evaluate(self._weights, points)

    def gradient(self, points: ArrayLike) -> Floats:
        """The derivatives along each coordinate, on a last axis."""
        slopes = zeros.slopes(self._basis, self._weights)
        return np.stack([self._evaluate(slope, points) for slope in slopes], axis=-1)

    def __mul__(self, other: Self) -> "BandLimited":
        """The product, which vanishes on the union of the two shapes."""
        if not isinstance(other, BandLimited):
            return NotImplemented
        self._check_shape()
        other._check_shape()
        if not np.array_equal(self.period, other.period):
            raise InputError("the functions have different periods; build both with the same one")
        c = scipy.signal.convolve(self.coefficients, other.coefficients, method="direct")
        basis = Basis(as_band(c.shape), self.period, self._basis.corner)
        return BandLimited(basis, (c.real - c.imag).ravel())

    def sample(self, count: int, *, rng: Seed = 0) -> Floats:
        """Random points on the zero set, exact to rounding and about uniform by area."""
        self._check_shape()
        return zeros.sample(self._basis, self._weights, as_count(count, "count"), as_rng(rng))

    def curves(self, *, resolution: int = 512) -> list[Floats]:
        """The zero set in 2-D as polylines, traced on a grid of `resolution` cells a side."""
        self._check_shape(2)
        return zeros.curves(self._basis, self._weights, resolution)

    def mesh(self, *, resolution: int = 96) -> "trimesh.Trimesh":
        """The zero set in 3-D, with faces that look towards positive values."""
        self._check_shape(3)
        return zeros.mesh(self._basis, self._weights, resolution)

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw the zero set: its curves in 2-D, or its surface from three sides in 3-D.

        `ax`, if given, is a figure; or one axes for curves, or three for a surface.
        """
        from sincfit.support.outlines import plot_curves, plot_mesh

        if len(self.bandwidth) == 2:
            return plot_curves(self.curves(), ax)
        return plot_mesh(self.mesh(resolution=64), ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the function to a file that `sincfit.load` opens."""
        write_model(path, self.to_file())

    def to_file(self) -> ModelFile:
        arrays = {"weights": self._weights, "periods": self.period, "corner": self._basis.corner}
        return ModelFile("band-limited", {"bandwidth": self.bandwidth}, arrays)

    @classmethod
    def from_file(cls, model: ModelFile) -> "BandLimited":
        arrays = model.arrays
        basis = Basis(as_band(model.settings["bandwidth"]), arrays["periods"], arrays["corner"])
        return BandLimited(basis, arrays["weights"])

    def __repr__(self) -> str:
        period = ", ".join(f"{length:.4g}" for length in self.period)
        channels = f", {len(self._weights)} channels" if self._weights.ndim > 1 else ""
        return f"{type(self).__name__}({describe(self._basis.band)}, period ({period}){channels})"

    def _evaluate(self, weights: Floats, points: ArrayLike) -> Floats:
        x, dimension = as_floats(points, "points"), len(self.bandwidth)
        if x.shape[-1:] != (dimension,):
            raise InputError(f"points has shape {x.shape}; end it with {dimension} coordinates")
        rows = x.reshape(-1, dimension)
        values = self._basis.evaluate(weights, as_points(rows) if len(rows) else rows)
        return values.T.reshape(x.shape[:-1] + weights.shape[:-1])

    def _check_shape(self, dimension: int | None = None) -> None:
        if self._weights.ndim > 1:
            raise InputError("a function with channels has no one zero set; use a single channel")
        if dimension not in (None, len(self.bandwidth)):
            raise InputError(
                f"the function is {len(self.bandwidth)}-D; "
                "use curves() in 2-D, mesh() in 3-D, and sample() in any dimension"
            )


def random_shape(
    bandwidth: Sequence[int], *, period: ArrayLike = 1.0, rng: Seed = 0
) -> BandLimited:
    """A random function that vanishes on a closed shape.

    It is negative in the middle of its period, and positive on the border.
    """
    band, random = as_band(bandwidth), as_rng(rng)
    check_features(band)
    if min(band.shape) < 3:
        raise InputError(
            f"a band of {describe(band)} holds no closed shape; use sides of 3 or more"
        )
    dimension = len(band.shape)
    basis = Basis(band, as_positives(period, "period", dimension), np.zeros(dimension))
    weights = random.normal(size=band.size) / np.sqrt(1 + np.sum(band.frequencies**2, axis=1))
    weights /= np.linalg.norm(weights)
    border = random.random((2000, dimension))
    border[np.arange(len(border)), random.integers(dimension, size=len(border))] = 0
    weights[band.size // 2] += 0.3 - basis.evaluate(weights, border * basis.periods).min()
    middle = basis.evaluate(weights, basis.periods[None] / 2)[0]
    return BandLimited(basis, weights - max(middle + 3, 0) * _bump(band))


def _bump(band: Band) -> Floats:
    """The weights of Π sin²(angle / 2), which is 1 in the middle and 0 on the border."""
    k = np.abs(band.frequencies)
    return np.asarray(np.select([k == 0, k == 1], [0.5, -0.25]).prod(axis=1))
