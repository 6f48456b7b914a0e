"""Positional encodings of coordinates in [−1, 1]. Frequencies are in cycles per unit."""

import copy
import math
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from sincfit.nn.cardinal import sinc
from sincfit.support.arrays import as_positive
from sincfit.support.errors import InputError
from sincfit.support.options import Seed, as_count, as_rng

MOST_CENTRES = 1024


class Encoding(nn.Module):
    """Maps (..., inputs) to (..., outputs), with nothing to train."""

    name: ClassVar[str]
    outputs: int

    def __init__(self, inputs: int, frequency: float, size: int) -> None:
        super().__init__()
        self.inputs, self.size = as_count(inputs, "inputs"), as_count(size, "size")
        self.frequency = as_positive(frequency, "frequency")

    def extra_repr(self) -> str:
        return f"inputs={self.inputs}, frequency={self.frequency:g}, size={self.size}"


class SincEncoding(Encoding):
    """`size` shifted sincs along each axis (the sinc paper's Appendix B.3).

    They pass frequencies up to `frequency`, and by default lie at its Nyquist spacing.
    """

    name = "sinc"
    centres: Tensor

    def __init__(self, inputs: int, frequency: float = 32, size: int | None = None) -> None:
        if size is None:
            frequency = min(as_positive(frequency, "frequency"), (MOST_CENTRES - 1) / 4)
            size = math.ceil(4 * frequency) + 1
        super().__init__(inputs, frequency, size)
        self.register_buffer("centres", torch.linspace(-1, 1, size))
        self.outputs = inputs * size

    def forward(self, x: Tensor) -> Tensor:
        """From (..., inputs) to (..., inputs × size)."""
        return sinc(2 * self.frequency * (x[..., None] - self.centres)).flatten(-2)


class FourierEncoding(Encoding):
    """NeRF's encoding: the coordinates, then waves along each axis at `size` frequencies.

    These rise geometrically from 1/2 to `frequency`, by default in octaves.
    """

    name = "fourier"
    rates: Tensor

    def __init__(self, inputs: int, frequency: float = 256, size: int | None = None) -> None:
        octaves = math.ceil(math.log2(max(2 * as_positive(frequency, "frequency"), 1)))
        super().__init__(inputs, frequency, octaves + 1 if size is None else size)
        self.register_buffer(
            "rates", torch.tensor((math.tau * np.geomspace(0.5, frequency, self.size)).tolist())
        )
        self.outputs = inputs * (2 * self.size + 1)

    def forward(self, x: Tensor) -> Tensor:
        """From (..., inputs) to (..., inputs × (2 × size + 1))."""
        phases = (x[..., None] * self.rates).flatten(-2)
        return torch.cat([x, phases.sin(), phases.cos()], dim=-1)


class RandomFourierEncoding(Encoding):
    """`size` waves whose frequencies are normal, of deviation `frequency` / 3 along each axis.

    These are the random Fourier features of Tancik and others (2020).
    """

    name = "random"
    rates: Tensor

    def __init__(
        self, inputs: int, frequency: float = 15, size: int = 128, *, rng: Seed = 0
    ) -> None:
        super().__init__(inputs, frequency, size)
        draws = as_rng(rng).normal(0, math.tau * frequency / 3, (inputs, size))
        self.register_buffer("rates", torch.tensor(draws.tolist()))
        self.outputs = 2 * size

    def forward(self, x: Tensor) -> Tensor:
        """From (..., inputs) to (..., 2 × size)."""
        phases = x @ self.rates
        return torch.cat([phases.sin(), phases.cos()], dim=-1)


ENCODINGS: dict[str, type[SincEncoding | FourierEncoding | RandomFourierEncoding]] = {
    kind.name: kind for kind in (SincEncoding, FourierEncoding, RandomFourierEncoding)
}


def as_encoding(
    given: str | Encoding | None, inputs: int, frequency: float, rng: Seed
) -> Encoding | None:
    if given is None or isinstance(given, Encoding):
        return copy.deepcopy(given)  # Training moves it to a device.
    if given not in ENCODINGS:
        raise InputError(f"unknown encoding {given!r}; use one of {', '.join(ENCODINGS)}")
    if given == RandomFourierEncoding.name:
        return RandomFourierEncoding(inputs, frequency, rng=rng)
    return ENCODINGS[given](inputs, frequency)
