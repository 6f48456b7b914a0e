"""A coordinate network: a plain multilayer perceptron, and the ways it starts out."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sincfit.nn.activations import ACTIVATIONS, ActivationLike, as_activation
from sincfit.nn.encodings import ENCODINGS, Encoding
from sincfit.nn.tensors import as_tensor
from sincfit.support.errors import InputError
from sincfit.support.options import Seed, as_count, as_rng
from sincfit.support.reports import counted

MOST_WIDTH, MOST_LAYERS = 8192, 64
DEFAULT_FREQUENCY = 8.0
CALIBRATION_POINTS = 1024
REACH = 1.2  # Ridges pass through random points of a box this much larger than the domain.
# With more cycles across the domain, as in sound, the units' central lobes cannot cover it. Their
# frequencies are then spread over this ratio, and their centres are put this many radii away, so
# that each is a wave across the whole domain.
MOST_CYCLES_A_UNIT, FREQUENCY_RATIO, FAR = 0.5, 3000.0, 2.5
FIRST_OUTPUT = 0.14  # the deviation of the untrained network's outputs


class Network(nn.Module):
    """A multilayer perceptron from coordinates in [−1, 1], (..., inputs), to (..., outputs).

    An activation with a published initialisation gets it; the others are calibrated on uniform
    points. `omega` replaces the activation's own in the first layer, as SIREN's 3000 does for
    sound. With `rng=None` the weights are left unset.
    """

    gain: Tensor

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        activation: ActivationLike = "sinc",
        width: int = 256,
        hidden_layers: int = 4,
        encoding: Encoding | None = None,
        omega: float | None = None,
        rng: Seed | None = 0,
    ) -> None:
        super().__init__()
        self.inputs, self.outputs = as_count(inputs, "inputs"), as_count(outputs, "outputs")
        self.width = as_count(width, "width", MOST_WIDTH)
        self.hidden_layers = as_count(hidden_layers, "hidden_layers", MOST_LAYERS)
        if encoding is not None and encoding.inputs != inputs:
            raise InputError(f"the encoding takes {encoding.inputs} coordinates, not {inputs}")
        self.encoding, self.activation = encoding, as_activation(activation)
        sizes = [encoding.outputs if encoding else inputs, *[width] * hidden_layers, outputs]
        self.layers = nn.ModuleList(_Linear(*pair) for pair in pairwise(sizes))
        # A fixed factor on each first-layer unit, which lifts those in the activation's tail.
        self.register_buffer("gain", torch.ones(width))
        if rng is not None:
            self._initialise(omega, as_rng(rng))

    def forward(self, x: Tensor) -> Tensor:
        """The outputs. Under autocast, the first and the last layer keep their precision."""
        first, *hidden, last = self.layers
        # A phase of hundreds of cycles needs more digits than half precision has.
        with torch.autocast(x.device.type, enabled=False):
            h = x.to(self.gain.dtype)
            h = self.activation(first(self.encoding(h) if self.encoding else h)) * self.gain
        for layer in hidden:
            h = self.activation(layer(h))
        with torch.autocast(x.device.type, enabled=False):
            y: Tensor = last(h.to(self.gain.dtype))
        return y

    @property
    def breadth(self) -> float:
        """The length of a vector of outputs, over that of three."""
        return float(max(self.outputs / 3, 1) ** 0.5)

    def linears(self) -> Iterator[nn.Linear]:
        return (layer for layer in self.layers if isinstance(layer, nn.Linear))

    @torch.no_grad()
    def calibrate(
        self, x: Tensor, frequency: ArrayLike, *, roughness: float = 1.0, rng: Seed = 0
    ) -> None:
        """Set the weights so that every layer starts in its activation's useful range on `x`.

        The first layer passes up to `frequency` cycles per unit, one number or one for each axis.
        A `roughness` under 1 keeps the later layers closer to linear.
        """
        generator, activation = as_rng(rng), self.activation
        *inner, last = self.linears()
        self.gain.fill_(1)
        x = x.to(self.gain)
        if self.encoding:
            h = self.encoding(x)
        else:
            h = self._lay_ridges(inner.pop(0), x, frequency, generator)
        for layer in inner:
            layer.weight.copy_(_orthogonal(layer, generator))
            z = h @ layer.weight.T
            scale = roughness * activation.spread / activation.omega / _spread(z, h)
            offset = roughness * activation.offset
            means = as_tensor(generator.uniform(-offset, offset, self.width)).to(z)
            layer.weight.mul_(scale)
            layer.bias.copy_(means / activation.omega - scale * z.mean(0))
            h = activation(scale * z + layer.bias)
        last.weight.copy_(_orthogonal(last, generator))
        last.weight.mul_(FIRST_OUTPUT / self.breadth / _spread(h @ last.weight.T, h))
        last.bias.copy_(-last.weight @ h.mean(0))

    def describe(self) -> str:
        encoded = f" behind a {self.encoding.name} encoding" if self.encoding else ""
        weights = sum(each.numel() for each in self.parameters())
        return (
            f"Network from {counted(self.inputs, 'coordinate')} "
            f"to {counted(self.outputs, 'channel')}: "
            f"{self.hidden_layers} × {self.width} {self.activation.name} units{encoded}, "
            f"{weights:,} weights"
        )

    def settings(self) -> dict[str, Any]:
        """What `from_settings` needs to build this network again, without its weights."""
        encoding = self.encoding
        return {
            "inputs": self.inputs,
            "outputs": self.outputs,
            "width": self.width,
            "hidden_layers": self.hidden_layers,
            "activation": [self.activation.name, self.activation.omega],
            "encoding": encoding and [encoding.name, encoding.frequency, encoding.size],
        }

    @classmethod
    def from_settings(
        cls, settings: dict[str, Any], activation: ActivationLike | None
    ) -> "Network":
        options = dict(settings)
        name, omega = options.pop("activation")
        if activation is None and name not in ACTIVATIONS:
            raise InputError(
                f"it has an activation of your own ({name}); open it in Python with "
                "sincfit.nn.Field.load(path, activation)"
            )
        activation = as_activation(name if activation is None else activation)
        activation.omega = omega
        if encoding := options.pop("encoding"):
            encoding = ENCODINGS[encoding[0]](options["inputs"], *encoding[1:])
        return cls(**options, activation=activation, encoding=encoding, rng=None)

    def _lay_ridges(
        self, layer: nn.Linear, x: Tensor, frequency: ArrayLike, rng: np.random.Generator
    ) -> Tensor:
        """Give each unit of the first layer a direction, a frequency and a place; return theirs."""
        activation, count = self.activation, self.width
        highest = np.broadcast_to(np.asarray(frequency, float), self.inputs)
        directions = rng.standard_normal((count, self.inputs))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        shares = rng.permutation(count) + rng.random(count)
        shares = (shares / count) ** (1 / min(self.inputs, 2))
        is_crowded = 2 * highest.max() > MOST_CYCLES_A_UNIT * count
        if is_crowded:
            shares = FREQUENCY_RATIO ** (shares - 1)
        weights = activation.cycle * highest * directions * shares[:, None]
        biases = -(weights * rng.uniform(-REACH, REACH, weights.shape)).sum(axis=1)
        if is_far := is_crowded and activation.rings:
            biases = FAR * np.abs(weights).sum(axis=1) + activation.cycle * rng.uniform(1, 2, count)
        layer.weight.copy_(as_tensor(weights / activation.omega))
        layer.bias.copy_(as_tensor(biases / activation.omega))
        h: Tensor = activation(layer(x))
        if is_far:
            self.gain.copy_(h.square().mean(0).rsqrt())
        return h * self.gain

    @torch.no_grad()
    def _initialise(self, omega: float | None, rng: np.random.Generator) -> None:
        activation = self.activation
        if activation.bounds(1, True) is None:
            x = as_tensor(rng.uniform(-1, 1, (CALIBRATION_POINTS, self.inputs)))
            self.calibrate(x, omega / activation.cycle if omega else DEFAULT_FREQUENCY, rng=rng)
            return
        for depth, layer in enumerate(self.linears()):
            bounds = activation.bounds(layer.in_features, depth == 0) or ()
            factor = omega / activation.omega if omega and depth == 0 else 1
            for values, bound in zip((layer.weight, layer.bias), bounds, strict=True):
                values.copy_(as_tensor(factor * rng.uniform(-bound, bound, values.shape)))


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """PyTorch's own would draw from, and so disturb, its global generator."""


def _orthogonal(layer: nn.Linear, rng: np.random.Generator) -> Tensor:
    rows, columns = layer.weight.shape
    q = torch.linalg.qr(as_tensor(rng.standard_normal((max(rows, columns), min(rows, columns))))).Q
    matrix: Tensor = q if rows >= columns else q.T
    return matrix


def _spread(z: Tensor, h: Tensor) -> Tensor:
    """The units' deviation, with a floor for inputs `h` that hardly vary."""
    return z.std(0, correction=0).mean().clamp(min=0.05 * float(h.square().mean().sqrt()) + 1e-12)
