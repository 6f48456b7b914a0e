"""The result of `sincfit.fit_image`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, sparse
from scipy.interpolate import BSpline, NdBSpline

from sincfit.support.arrays import Floats, as_floats, check_size
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import as_orders
from sincfit.support.plots import grid_of_axes
from sincfit.support.reports import counted

DEGREE: Final = 3
PAD = 3


@dataclass(frozen=True)
class Findings:
    """What the given pixels were like, and what was done to them."""

    dtype: str
    """The name of the type that a file of them should have."""
    has_channels: bool
    """Whether they had a last axis of channels."""
    missing: int
    """How many were filled."""
    transparent: int
    """How many of those were missing because their alpha was zero."""
    noise: float
    """The deviation of the noise that was removed."""


@dataclass(frozen=True, repr=False, eq=False)
class Image:
    """A complete image as a function of (row, column), in the scale of the given pixels.

    Between pixels it is their cubic spline, which is close to their sinc series but rings less.
    """

    pixels: NDArray[np.floating]
    """The complete image, as (height, width, channels)."""
    findings: Findings
    """What was measured and decided."""
    warnings: tuple[str, ...] = ()
    """Doubts about the result. Other results have them; an image raises none."""

    def __call__(self, coordinates: ArrayLike, nu: int | Sequence[int] = 0) -> Floats:
        """Values or a derivative at (..., 2). Pixel centres are whole numbers; outside is NaN.

        `nu` is the order down the rows and the order across the columns, two in all at most.
        """
        x = as_floats(coordinates, "coordinates")
        if x.shape[-1:] != (2,):
            raise InputError(f"coordinates have the shape {x.shape}, not (..., 2)")
        orders = as_orders(nu, 2, DEGREE - 1)
        is_inside = np.all((x >= -0.5) & (x <= np.array(self.shape) - 0.5), axis=-1, keepdims=True)
        values = np.where(is_inside, self._spline(np.where(is_inside, x, 0), nu=orders), np.nan)
        return self._shaped(values)

    def gradient(self, coordinates: ArrayLike) -> Floats:
        """The slopes per pixel down the rows and across the columns, on a last axis."""
        return np.stack([self(coordinates, (1, 0)), self(coordinates, (0, 1))], axis=-1)

    def render(self, shape: Sequence[int] | None = None) -> NDArray[Any]:
        """The pixels as floats, at their own size or at (height, width). Shrinking averages."""
        if shape is None or tuple(np.ravel(shape)) == self.shape:
            return self._shaped(self.pixels.copy())
        lengths = np.asarray(shape)
        if lengths.shape != (2,) or lengths.dtype.kind not in "iu" or lengths.min() < 1:
            raise InputError(f"shape must be a whole height and width, not {shape}")
        check_size(lengths.tolist(), self.pixels.shape[2])
        down, across = (self._resampling(*pair) for pair in zip(self.shape, lengths, strict=True))
        rendered = np.empty((*lengths, self.pixels.shape[2]), self.pixels.dtype)
        for channel in range(rendered.shape[2]):
            rendered[..., channel] = down @ (across @ self._coefficients[..., channel].T).T
        return self._shaped(rendered)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width, in pixels."""
        return len(self.pixels), self.pixels.shape[1]

    @property
    def noise(self) -> float:
        """The deviation of the noise that was removed; zero if the known pixels were kept."""
        return self.findings.noise

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Show the pixels, stretched to full contrast. `ax`, if given, is a figure or one axes."""
        axes = grid_of_axes(ax, 1, 1).ravel()
        shown = self.pixels[..., : 3 if self.pixels.shape[2] in (3, 4) else 1]
        axes[0].imshow((shown - shown.min()) / (np.ptp(shown) or 1), cmap="gray")
        axes[0].grid(False)
        return axes

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `sincfit.load` reads."""
        write_model(path, ModelFile("image", asdict(self.findings), {"pixels": self.pixels}))

    @classmethod
    def from_file(cls, model: ModelFile) -> "Image":
        """The image in a model file that has been read; `sincfit.load` calls this."""
        return cls(model.arrays["pixels"], Findings(**model.settings))

    def __repr__(self) -> str:
        found, (height, width, channels) = self.findings, self.pixels.shape
        depth = f"{counted(channels, 'channel')} of {found.dtype}"
        lines = [f"Image of {width} × {height} pixels, {depth}"]
        if found.missing:
            share = found.missing / (height * width)
            lines.append(f"filled {counted(found.missing, 'missing pixel')} ({share:.1%})")
        if found.transparent:
            lines.append(f"{found.transparent:,} of them were transparent, and are so no longer")
        kept = "removed no noise, so the known pixels are unchanged"
        lines.append(f"removed noise of {found.noise:.3g}" if found.noise else kept)
        return "\n  ".join(lines)

    def _shaped(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.findings.has_channels else values[..., 0]

    @cached_property
    def _coefficients(self) -> NDArray[Any]:
        # Mirroring by hand keeps the filter exact for images only a few pixels across.
        margin = 8 * PAD
        values = np.pad(self.pixels, [(margin, margin)] * 2 + [(0, 0)], mode="symmetric")
        for axis in 0, 1:
            values = ndimage.spline_filter1d(values, DEGREE, axis, output=values.dtype)
        return values[margin - PAD : PAD - margin, margin - PAD : PAD - margin]

    @cached_property
    def _spline(self) -> Any:
        knots = _knots(self.shape[0]), _knots(self.shape[1])
        return NdBSpline(knots, self._coefficients.astype(float), DEGREE)

    def _resampling(self, old: int, new: int) -> Any:
        """From coefficients to new pixels. One that spans several old ones averages over them."""
        parts = -(-old // new)
        centres = (np.arange(new * parts) + 0.5) * old / (new * parts) - 0.5
        means = sparse.kron(sparse.eye_array(new), np.full((1, parts), 1 / parts), "csr")
        return (means @ BSpline.design_matrix(centres, _knots(old), DEGREE)).astype(
            self.pixels.dtype
        )


def _knots(length: int) -> Floats:
    return np.arange(-PAD - 2.0, length + PAD + 2)
