"""The surfaces paper's learned denoiser (§5.2): one hidden layer of Dirichlet units on patches.

Inside, images are (count, rows, columns, channels).
"""

import math
import warnings
from dataclasses import asdict, dataclass
from itertools import product
from os import PathLike
from typing import Any, overload

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from sincfit.nn.cardinal import sinc
from sincfit.nn.tensors import arrays_under, as_array, as_tensor, load_weights, tensors_under
from sincfit.support.errors import FitWarning, InputError
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import Seed, as_count, as_rng

MOST_CHANNELS, MOST_PATCH, MOST_WIDTH = 4, 31, 4096
WHITES = {"uint8": 255.0, "uint16": 65535.0}
CPU_TILE, DEVICE_TILE = 2**20, 2**25  # values in one layer's output
FOREIGN_SCALE = 10  # Images this many times too bright are probably in other units.
START = 0.6  # the spread of the first weighted sums, in half-widths of the main lobe


def dirichlet(z: Tensor, bandwidth: int) -> Tensor:
    """sin(πbz) / (b sin πz) for an odd b: the mean of cos 2πkz over |k| ≤ (b − 1)/2."""
    if as_count(bandwidth, "bandwidth") % 2 == 0:
        raise InputError(f"bandwidth must be odd, so that the band is centred; try {bandwidth + 1}")
    # Within half a period of zero, this ratio of sincs never meets 0/0.
    u = z - z.detach().round()
    return sinc(bandwidth * u) / sinc(u)


@dataclass(frozen=True)
class Levels:
    """What the training images were like, in their own units."""

    mean: float = 0.0
    spread: float = 1.0
    noise: float | None = None  # None until trained
    white: float | None = None  # 255, 65535 or 1, if the images had such a scale


class Denoiser(nn.Module):
    """Removes noise from images (..., rows, columns) or (..., rows, columns, channels).

    Each patch x proposes the correction V·D((W·x + c) / bandwidth) + d, and each pixel takes the
    mean of the proposals that cover it. The result has the shape, type and device of the input.
    This builds an untrained one; see `train_denoiser`.
    """

    def __init__(
        self,
        channels: int = 1,
        *,
        patch: int = 7,
        width: int = 64,
        activation: str = "dirichlet",
        bandwidth: int = 15,
        rng: Seed = 0,
    ) -> None:
        super().__init__()
        if activation not in ("dirichlet", "relu"):
            raise InputError(f"unknown activation {activation!r}; choose dirichlet or relu")
        dirichlet(torch.zeros(1), bandwidth)  # Refuse a bad one now, not at the first image.
        self.channels = as_count(channels, "channels", MOST_CHANNELS)
        self.patch = as_count(patch, "patch", MOST_PATCH)
        self.width = as_count(width, "width", MOST_WIDTH)
        self.activation, self.bandwidth, self.levels = activation, int(bandwidth), Levels()
        size, generator = self.channels * self.patch**2, as_rng(rng)
        filters = generator.normal(0, START / math.sqrt(size), (self.width, size))
        self.hidden = _layer(filters, generator.uniform(-1, 1, self.width))
        self.output = _layer(generator.normal(0, 0.01, (size, self.width)), np.zeros(size))

    @overload
    def forward(self, images: Tensor) -> Tensor: ...
    @overload
    def forward(self, images: ArrayLike) -> NDArray[Any]: ...
    def forward(self, images: Any) -> Any:
        """The images without their noise, as a tensor or an array like them."""
        is_tensor = isinstance(images, Tensor)
        if is_tensor and images.is_floating_point():
            given, result = images, images.new_empty(images.shape)
        else:
            given = as_array(images, "images")
            result = np.empty(given.shape, given.dtype)
        source, target = self._stacked(given), self._stacked(result)
        unit = self._unit(given)
        mean, spread = self.levels.mean * unit, self.levels.spread * unit
        for tile in product(*self._cuts(source.shape)):
            with torch.set_grad_enabled(torch.is_grad_enabled() and isinstance(given, Tensor)):
                window = with_margin(source, tile, self.patch - 1)
                scaled = ((window - mean) / spread).to(self.hidden.weight)
                target[tile] = _like(self.restore(scaled).to(window) * spread + mean, target)
        return torch.as_tensor(result, device=images.device) if is_tensor else result

    def restore(self, x: Tensor) -> Tensor:
        """The network alone. `x` is standardised, and loses a margin of `patch` − 1 all round."""
        side, (rows, columns) = self.patch, x.shape[1:3]
        z = self.hidden(x.unfold(1, side, 1).unfold(2, side, 1).flatten(3).flatten(1, 2))
        is_relu = self.activation == "relu"
        h = z.relu() if is_relu else dirichlet(z / self.bandwidth, self.bandwidth)
        sums = nn.functional.fold(self.output(h).transpose(1, 2), (rows, columns), side)
        whole = x + sums.permute(0, 2, 3, 1) / side**2
        return whole[:, side - 1 : rows - side + 1, side - 1 : columns - side + 1]

    def settings(self) -> dict[str, Any]:
        names = "channels", "patch", "width", "activation", "bandwidth"
        return {name: getattr(self, name) for name in names}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the denoiser to a file that `sincfit.load` opens."""
        write_model(path, self.to_file())

    def to_file(self) -> ModelFile:
        arrays = arrays_under("", dict(self.named_parameters()))
        settings = {"network": self.settings(), "levels": asdict(self.levels)}
        return ModelFile("denoiser", settings, arrays)

    @classmethod
    def from_file(cls, model: ModelFile) -> "Denoiser":
        denoiser = cls(**model.settings["network"])
        state = tensors_under("", model.arrays) | {"_extra_state": model.settings["levels"]}
        load_weights(denoiser, state, assign=True)
        return denoiser.requires_grad_(False).eval()

    def get_extra_state(self) -> dict[str, Any]:
        """The levels travel in `state_dict`, but are no buffer, as casts would round them."""
        return asdict(self.levels)

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.levels = Levels(**state)

    def __repr__(self) -> str:
        units = "ReLU" if self.activation == "relu" else f"Dirichlet (bandwidth {self.bandwidth})"
        noise, white = self.levels.noise, self.levels.white
        purpose = f"for noise {noise:g}" if noise else "untrained"
        return (
            f"Denoiser: {self.width} {units} units on {self.patch}×{self.patch}×{self.channels} "
            f"patches, {purpose}{f' of {white:g}' if white else ''}"
        )

    def _stacked(self, images: Any) -> Any:
        """A view where possible. A grey model takes each channel as an image of its own."""
        shape = tuple(images.shape)
        if len(shape) < 2 or 0 in shape:
            raise InputError(f"images has the shape {shape}; give at least one row and one column")
        if self.channels == 1 and (len(shape) == 2 or shape[-1] > MOST_CHANNELS):
            return images.reshape(-1, *shape[-2:], 1, 1)
        if self.channels > 1 and (len(shape) == 2 or shape[-1] != self.channels):
            raise InputError(
                f"images has the shape {shape}, and the denoiser was made for {self.channels} "
                f"channels; give (..., rows, columns, {self.channels})"
            )
        return images.reshape(-1, *shape[-3:-1], shape[-1] // self.channels, self.channels)

    def _unit(self, images: Any) -> float:
        """One unit of the training images in the units of these, whose values are checked."""
        if str(images.dtype) == "bool":
            raise InputError("images holds truth values; give brightnesses")
        values = images.detach() if isinstance(images, Tensor) else images
        low, high, levels = float(values.min()), float(values.max()), self.levels
        if not math.isfinite(high - low):
            raise InputError("images holds NaN or infinity; fill those pixels first")
        white = WHITES.get(getattr(images.dtype, "name", ""))
        unit = white / levels.white if white and levels.white else 1.0
        reach = max(abs(end / unit - levels.mean) for end in (low, high))
        if levels.noise and (
            0 < (high - low) / unit < levels.noise
            or reach > FOREIGN_SCALE * (levels.white or FOREIGN_SCALE * levels.spread)
        ):
            message = (
                f"the images run from {low:g} to {high:g}, but the denoiser learned noise of "
                f"{levels.noise * unit:g} on values near {levels.mean * unit:g}; check their scale"
            )
            warnings.warn(message, FitWarning, stacklevel=5)
        return unit

    def _cuts(self, shape: tuple[int, ...]) -> list[Any]:
        """The tiles' extents along each axis. Small images share a tile."""
        count, rows, columns, planes, _ = shape
        budget = CPU_TILE if self.hidden.weight.is_cpu else DEVICE_TILE
        pixels = budget // max(self.hidden.weight.shape)
        side = max(math.isqrt(pixels), 2 * self.patch)
        area = (min(rows, side) + self.patch) * (min(columns, side) + self.patch)
        steps = (count, max(pixels // area, 1)), (rows, side), (columns, side)
        cuts = [[slice(at, min(at + step, n)) for at in range(0, n, step)] for n, step in steps]
        return [*cuts, range(planes)]


def mirrored(part: slice, margin: int, length: int) -> NDArray[np.intp]:
    """The indices of a part of an axis and of its margins, reflected at the axis's ends."""
    period = max(2 * length - 2, 1)
    indices = np.arange(part.start - margin, part.stop + margin) % period
    return np.asarray(np.minimum(indices, period - indices))


def with_margin(source: Any, tile: tuple[Any, ...], margin: int) -> Tensor:
    """A tile's values, in a type that rounds none of them."""
    rows, columns = (mirrored(tile[axis], margin, source.shape[axis]) for axis in (1, 2))
    window = source[tile[0], :, :, tile[3]][:, rows[:, None], columns]
    if isinstance(window, Tensor):
        return window.to(torch.promote_types(window.dtype, torch.float32))
    return torch.from_numpy(window.astype(float))


def _like(values: Tensor, target: Any) -> Any:
    if isinstance(target, Tensor):
        return values
    if target.dtype.kind == "f":
        return values.numpy()
    return values.numpy().round().clip(np.iinfo(target.dtype).min, np.iinfo(target.dtype).max)


def _layer(weight: ArrayLike, bias: ArrayLike) -> nn.Linear:
    """Built without storage, or PyTorch would draw from its global generator."""
    layer = nn.Linear(*np.shape(weight)[::-1], device="meta")  # type: ignore[misc]
    layer.weight, layer.bias = nn.Parameter(as_tensor(weight)), nn.Parameter(as_tensor(bias))
    return layer
