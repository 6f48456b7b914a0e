"""The result of `sincfit.nn.fit`: a network in the user's units."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from os import PathLike
from typing import Any, overload

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from sincfit.nn.activations import ActivationLike
from sincfit.nn.network import Network
from sincfit.nn.report import Report
from sincfit.nn.samples import Scaling
from sincfit.nn.tensors import (
    arrays_under,
    as_array,
    column_names,
    load_weights,
    tensors_under,
    with_gradients,
)
from sincfit.support.arrays import check_size
from sincfit.support.errors import InputError, naming
from sincfit.support.modelfiles import ModelFile, read_model, write_model
from sincfit.support.options import as_count, as_orders

CPU_CHUNK, DEVICE_CHUNK = 2048, 65_536
MOST_ORDER = 4
PROBE_TOLERANCE = 0.05  # of the values' spread; rounding differs between devices
# Further from zero than this many spreads, float32 would visibly round coordinates or values.
FAR_FROM_ZERO = 100


@dataclass(frozen=True)
class Layout:
    """The shapes in which the samples came."""

    is_flat: bool  # whether x was (n,), not (n, dimensions)
    has_channels: bool  # whether y was (n, channels), not (n,)
    grid: Sequence[int] | None
    columns: Sequence[str] | None  # of a DataFrame of coordinates


class Field(nn.Module):
    """A trained network, as a function of coordinates (..., dimensions) in the user's units.

    Tensors give tensors, on their own device, and anything else gives NumPy arrays. It has values
    outside its `domain` too, but they mean little. The weights are frozen; `requires_grad_()` thaws
    them for further training.
    """

    network: Network
    """The network itself, which works in scaled units."""
    report: Report | None
    """How the training went; None for a field that was not trained."""

    def __init__(self, network: Network, scaling: Scaling, layout: Layout) -> None:
        super().__init__()
        self.network, self.scaling, self.layout = network, scaling, layout
        self.report = None
        self.source: dict[str, Any] = {}  # what `sincfit eval` knows of the file behind it

    @property
    def least_dtype(self) -> torch.dtype:
        """The least precision that results have, and that a custom loss is given."""
        scaling = self.scaling
        spread = np.abs(scaling.mixing).max(axis=0)
        spread = np.where(spread > 0, spread, np.abs(scaling.mean) + (scaling.mean == 0))
        sizes = np.concatenate([scaling.radius, spread])
        remoteness = np.abs(np.concatenate([scaling.centre, scaling.mean])) / sizes
        is_extreme = remoteness.max() > FAR_FROM_ZERO or np.abs(np.log10(sizes)).max() > 9
        return torch.float64 if is_extreme else torch.float32

    @overload
    def forward(self, x: Tensor, nu: int | Sequence[int] = 0) -> Tensor: ...
    @overload
    def forward(self, x: ArrayLike, nu: int | Sequence[int] = 0) -> NDArray[Any]: ...
    def forward(self, x: Any, nu: int | Sequence[int] = 0) -> Any:
        """The values, or a partial derivative: `nu` has one order for each dimension."""
        orders = as_orders(nu, self.network.inputs, MOST_ORDER)
        axes = [axis for axis, order in enumerate(orders) for _ in range(order)]

        def derivative(y: Tensor, points: Tensor) -> Tensor:
            for axis in axes:
                y = _jacobian(y, points)[..., axis]
            return y

        return self._evaluate(x, derivative if axes else None)

    def jacobian(self, x: Any) -> Any:
        """The first derivatives: the values' shape, then one entry for each dimension."""
        return self._evaluate(x, _jacobian)

    def laplacian(self, x: Any) -> Any:
        """The sum of the second derivatives along the axes, in the values' shape."""

        def trace(y: Tensor, points: Tensor) -> Tensor:
            slopes = _jacobian(y, points).unbind(-1)
            bends = [_jacobian(slope, points)[..., axis] for axis, slope in enumerate(slopes)]
            return torch.stack(bends).sum(0)

        return self._evaluate(x, trace)

    def render(self, shape: int | Sequence[int] | None = None) -> NDArray[Any]:
        """The values on an even grid, by default the one that was fitted.

        The cells of a new grid tile the same area as a fitted `Grid`'s, as when an image is
        resized. For scattered samples the grid runs from the lowest coordinates to the highest.
        """
        grid = self.layout.grid
        lengths = np.ravel(grid or [] if shape is None else shape).tolist()
        if len(lengths) != self.network.inputs:
            raise InputError(f"give a shape of {self.network.inputs} lengths, one for each axis")
        lengths = [as_count(length, "a length") for length in lengths]
        check_size(lengths, self.network.outputs)
        axes = []
        for axis, (length, (low, high)) in enumerate(zip(lengths, self.domain.T, strict=True)):
            cell = (high - low) / max(grid[axis] - 1, 1) if grid else 0
            margin = (cell - (high - low + cell) / length) / 2 if grid else 0
            axes.append(np.linspace(low - margin, high + margin, length))
        return self.on_axes(axes)

    def on_axes(self, axes: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """The values at every combination of these coordinates, which are never all held."""
        shape = [len(axis) for axis in axes]
        channels = [self.network.outputs] * self.layout.has_channels
        kind = np.float32 if self.least_dtype == torch.float32 else np.float64
        values = np.empty([math.prod(shape), *channels], kind)
        for first in range(0, len(values), DEVICE_CHUNK):
            rows = np.arange(first, min(first + DEVICE_CHUNK, len(values)))
            cells = np.unravel_index(rows, shape)
            x = np.column_stack([axis[cell] for axis, cell in zip(axes, cells, strict=True)])
            values[rows] = self(x[:, 0] if self.layout.is_flat else x)
        return values.reshape(*shape, *channels)

    @property
    def domain(self) -> NDArray[np.float64]:
        """The lowest and the highest of each coordinate, (2, dimensions)."""
        return np.array([self.scaling.low, self.scaling.high])

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons, if any, not to trust the result."""
        return tuple(self.report.warnings if self.report else ())

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw curves in one dimension, or else a map through the middle of any further axes.

        `ax`, if given, is a figure, or one axes for each of up to six channels.
        """
        from sincfit.nn.plotting import plot_field

        return plot_field(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the field to a file that `sincfit.load` opens. It holds no samples."""
        write_model(path, self.to_file())

    def to_file(self) -> ModelFile:
        settings = {
            "network": self.network.settings(),
            "layout": asdict(self.layout),
            "report": self.report and asdict(self.report),
            "source": self.source,
        }
        arrays = arrays_under("network.", self.network.state_dict())
        return ModelFile(
            "field", settings, arrays | asdict(self.scaling) | {"probes": self._probes()}
        )

    def get_extra_state(self) -> dict[str, Tensor]:
        """The scaling travels in `state_dict`, but is no buffer, as casts would round it."""
        return {name: torch.tensor(values) for name, values in asdict(self.scaling).items()}

    def set_extra_state(self, state: dict[str, Tensor]) -> None:
        self.scaling = Scaling(**{name: each.numpy(force=True) for name, each in state.items()})

    @classmethod
    def load(cls, path: str | PathLike[str], activation: ActivationLike) -> "Field":
        """Like `sincfit.load`, for a field whose activation is your own: files hold no code."""
        model = read_model(path)
        with naming(str(path)):
            if model.kind != "field":
                raise InputError("this holds no network; open it with sincfit.load")
            return cls.from_file(model, activation)

    @classmethod
    def from_file(cls, model: ModelFile, activation: ActivationLike | None = None) -> "Field":
        settings = model.settings
        network = Network.from_settings(settings["network"], activation)
        scaling = Scaling(*(model.arrays[each.name] for each in fields(Scaling)))
        load_weights(network, tensors_under("network.", model.arrays), assign=True)
        field = cls(network, scaling, Layout(**settings["layout"]))
        change = np.abs(field._probes() - model.arrays["probes"])
        if not np.all(change <= PROBE_TOLERANCE * np.abs(scaling.mixing).max(axis=0)):
            raise InputError(
                "it does not give the values that it was saved with; if its activation is your "
                "own, give the same one to sincfit.nn.Field.load(path, activation)"
            )
        field.report = settings["report"] and Report(**settings["report"])
        field.source = settings["source"]
        return field.requires_grad_(False).eval()

    def __repr__(self) -> str:
        return "\n".join([self.network.describe(), *([str(self.report)] if self.report else [])])

    def _probes(self) -> NDArray[Any]:
        """A few values, which show whether a loaded field was rebuilt from the right parts."""
        return np.reshape(self(np.linspace(self.scaling.low, self.scaling.high, 16)), (16, -1))

    def _evaluate(self, x: Any, derive: Callable[[Tensor, Tensor], Tensor] | None) -> Any:
        if not isinstance(x, Tensor):
            values, given, fitted = as_array(x, "x"), column_names(x), self.layout.columns
            if given and fitted and set(fitted) <= set(given):
                values = values[:, [given.index(name) for name in fitted]]
            with torch.no_grad():
                return self._evaluate(torch.from_numpy(values.astype(float)), derive).numpy()
        inputs = self.network.inputs
        is_bare = inputs == 1 and (x.ndim < 2 or x.shape[-1] != 1)
        if not is_bare and x.shape[-1:] != (inputs,):
            raise InputError(f"x has the shape {tuple(x.shape)}; its last length must be {inputs}")
        dtype = torch.promote_types(x.dtype, self.least_dtype)
        points = x.reshape(-1, inputs).to(torch.float32 if x.is_mps else dtype)
        weights = self.network.parameters()
        is_tracked = torch.is_grad_enabled() and any(each.requires_grad for each in (x, *weights))

        def at(points: Tensor) -> Tensor:
            if derive is None:
                return self._values(points)
            with with_gradients():
                if not (is_tracked and x.requires_grad):
                    points = points.detach().clone().requires_grad_()
                result = derive(self._values(points), points)
            return result if is_tracked else result.detach()

        size = CPU_CHUNK if self.network.gain.is_cpu else DEVICE_CHUNK
        result = torch.cat([at(chunk) for chunk in torch.split(points, size)])
        result = result if self.layout.has_channels else result[:, 0]
        return result.reshape((*(x.shape if is_bare else x.shape[:-1]), *result.shape[1:]))

    def _values(self, points: Tensor) -> Tensor:
        scaling, weights = self.scaling, self.network.gain
        centre, radius, mean, mixing = (
            torch.as_tensor(each, dtype=points.dtype, device=points.device)
            for each in (scaling.centre, scaling.radius, scaling.mean, scaling.mixing)
        )
        outputs = self.network(((points - centre) / radius).to(weights.dtype).to(weights.device))
        with torch.autocast(points.device.type, enabled=False):
            return torch.addmm(mean, outputs.to(points.device).to(points.dtype), mixing)


def _jacobian(y: Tensor, points: Tensor) -> Tensor:
    """(n, channels, dimensions). Each row of `y` depends on its own point alone."""
    rows = [
        torch.autograd.grad(channel.sum(), points, create_graph=True, materialize_grads=True)[0]
        if channel.requires_grad
        else torch.zeros_like(points)
        for channel in y.unbind(1)
    ]
    return torch.stack(rows, dim=1)
