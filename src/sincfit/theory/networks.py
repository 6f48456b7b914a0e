"""Networks of `sincfit.nn` whose weights are written down, not trained."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sincfit.nn import Activation, Field, Network  # isort: skip  # It says how to install torch.

import torch
from torch import Tensor

from sincfit.core.probes import uneven_shares
from sincfit.nn.activations import ACTIVATIONS
from sincfit.nn.field import Layout
from sincfit.nn.samples import Scaling
from sincfit.support.errors import InputError
from sincfit.theory.approximation import Approximation
from sincfit.theory.catalogue import NAMED
from sincfit.theory.generator import Generator
from sincfit.theory.result import Analysis
from sincfit.theory.target import rms

# Where the network is compared with its series: uneven shares of the domain.
PROBES = uneven_shares(1024)
DIFFERENCE = 1e-5  # the step for the slope of a function that takes no tensors


class BuiltField(Field):
    """A `Field` whose weights were written down, not trained.

    It computes `series`, after one hidden layer for each ramp: a series that hands the coordinate
    on unchanged, from −1 to 1.
    """

    series: Approximation
    """The series that the last hidden layer computes."""
    widths: tuple[int, ...]
    """The units in use in each hidden layer."""
    drift: float
    """The network's relative L² distance from the series."""
    error: float
    """A bound on the relative L² error: that of the series, plus the drift."""

    def __init__(self, series: Approximation, ramps: Sequence[Approximation]) -> None:
        target, sizes = series.target, series.target.sizes
        ends = np.array([target.low]), np.array([target.high])
        scaling = Scaling(*ends, np.zeros(len(sizes)), np.diag(sizes))
        layout = Layout(True, bool(target.channels), None, None)
        super().__init__(_network(series, ramps, scaling), scaling, layout)
        self.requires_grad_(False).eval()
        self.series, self.widths = series, tuple(each.width for each in (*ramps, series))
        x = target.low + target.length * PROBES
        self.drift = float(np.max(rms(self(x) - series(x)) / sizes))
        self.error = series.error + self.drift

    def __repr__(self) -> str:
        return (
            f"{self.network.describe()}\n"
            f"  Built, not trained, from {self.series.target.low:g} to {self.series.target.high:g}"
            f", with {', '.join(map(str, self.widths))} units in use and a last step of "
            f"{self.series.step:.4g}\n"
            f"  Relative error {'at most ' * (len(self.widths) > 1)}{self.error:.3g}"
        )


def torch_activation(basis: Analysis) -> Activation:
    function = basis.function.on_tensors
    if isinstance(function, Activation):
        return function
    for name in "sinc", "gaussian", "gabor":
        if function is NAMED[name]:
            return ACTIVATIONS[name](omega=1)
    if np.iscomplexobj(basis.function(PROBES)):
        raise InputError(f"{basis.name} is complex, and networks are real; take its real part")
    tails = basis.kernel and basis.zak.lattice.tails
    return _Analysed(basis.function, *((tails.centre, tails.reach) if tails else (0, np.inf)))


class _Analysed(Activation):
    """F as it was analysed: zero beyond its reach, and with any 0/0 filled in."""

    def __init__(self, generator: Generator, centre: float, reach: float) -> None:
        super().__init__()
        self.generator, self.centre, self.reach = generator, centre, reach
        self.function = generator.on_tensors  # A module's parameters move with the network.

    @property
    def name(self) -> str:
        return f"function {self.generator.name}"

    def extra_repr(self) -> str:
        return self.generator.name

    def shape(self, z: Tensor) -> Tensor:
        is_near = (z - self.centre).abs() <= self.reach
        near = torch.where(is_near, z, self.centre + 0.5)
        values = self._values(near)
        if (holes := ~values.isfinite()).any():
            values = self._values(near + holes * torch.finfo(z.dtype).eps ** 0.5)
        return values * is_near

    def _values(self, z: Tensor) -> Tensor:
        values: Tensor
        if self.function is None:
            values = _OnArrays.apply(z, self.generator)  # type: ignore[no-untyped-call]
        else:
            values = self.function(z.reshape(-1, 1).clone()).reshape(z.shape)
        return values


class _OnArrays(torch.autograd.Function):
    """A function of NumPy arrays, differentiated by central differences."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, function: Generator) -> Tensor:
        ctx.save_for_backward(z)
        ctx.function = function
        return torch.as_tensor(function(z.double().numpy(force=True))).to(z)

    @staticmethod
    def backward(ctx: Any, of_value: Tensor) -> tuple[Tensor, None]:
        z = ctx.saved_tensors[0].double()
        left, right = (
            _OnArrays.apply(z + side, ctx.function)  # type: ignore[no-untyped-call]
            for side in (-DIFFERENCE, DIFFERENCE)
        )
        return of_value * ((right - left) / (2 * DIFFERENCE)).to(of_value), None


@torch.no_grad()
def _network(series: Approximation, ramps: Sequence[Approximation], scaling: Scaling) -> Network:
    """Each layer reads u in [−1, 1]: the input, or the weighted sum of the layer before."""
    width = max(each.width for each in (*ramps, series))
    network = Network(
        1,
        len(scaling.mean),
        activation=torch_activation(series.analysis),
        width=width,
        hidden_layers=len(ramps) + 1,
        rng=None,
    ).double()
    *hidden, last = network.linears()
    frames = [(0.0, 1.0)] * len(ramps) + [(scaling.centre[0], scaling.radius[0])]
    reading: Any = np.ones(1)
    for layer, stage, (centre, radius) in zip(hidden, (*ramps, series), frames, strict=True):
        rates = np.full(stage.width, radius / stage.step)
        _fill(layer, np.outer(rates, reading), centre / stage.step - stage.shifts)
        reading = stage.weights
    _fill(last, (reading.reshape(series.width, -1) / series.target.sizes).T, scaling.mean)
    return network


def _fill(layer: torch.nn.Linear, weights: Any, biases: Any) -> None:
    """A network's layers are equally wide, so the units that a stage lacks are left at zero."""
    layer.weight.zero_()[: weights.shape[0], : weights.shape[1]] = torch.tensor(weights)
    layer.bias.zero_()[: len(biases)] = torch.tensor(biases)
