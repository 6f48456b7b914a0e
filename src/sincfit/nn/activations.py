"""Activations, each with the constants that its initialisation needs."""

import copy
import math
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from sincfit.nn.cardinal import sinc
from sincfit.support.errors import InputError

ACTIVATIONS: dict[str, type["Activation"]] = {}


class Activation(nn.Module):
    """An activation `shape(omega * z)`, to subclass for your own.

    Define `shape`; the class's name in lower case then selects it. The class attributes are in
    units of the argument of `shape`.

    >>> class Lorentzian(Activation):
    ...     def shape(self, z):
    ...         return 1 / (1 + z * z)
    """

    omega: float = 1.0
    """The factor on the argument."""
    cycle: ClassVar[float] = 2 * math.pi
    """About the length of one oscillation, or twice the width of a bump or a step."""
    spread: ClassVar[float] = 1.0
    """The deviation of a hidden unit's argument over the samples, at the start of training."""
    offset: ClassVar[float] = 1.0
    """The means of those arguments lie within ± this."""
    rings: ClassVar[bool] = False
    """Whether it goes on oscillating far from zero."""

    def __init__(self, omega: float | None = None) -> None:
        super().__init__()
        if omega is not None:
            self.omega = float(omega)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not cls.__name__.startswith("_"):
            ACTIVATIONS[cls.__name__.lower()] = cls

    @property
    def name(self) -> str:
        """The name that selects it, and that a saved network records."""
        return type(self).__name__.lower()

    def shape(self, z: Tensor) -> Tensor:
        """The function itself, of each element."""
        raise NotImplementedError(f"{type(self).__name__} must define shape(self, z)")

    def bounds(self, inputs: int, first: bool) -> tuple[float, float] | None:
        """The published limits of a layer's uniform weights and biases, if there are any."""
        return None

    def forward(self, z: Tensor) -> Tensor:
        """`shape(omega * z)`."""
        return self.shape(z if self.omega == 1 else self.omega * z)

    def extra_repr(self) -> str:
        return f"omega={self.omega:g}"


class Sinc(Activation):
    """The cardinal sine, sin(πz)/(πz)."""

    cycle, spread, offset, rings = 2.0, 0.56, 3.8, True

    def shape(self, z: Tensor) -> Tensor:
        return sinc(z)


class Sine(Activation):
    """sin(ωz), as in SIREN (Sitzmann and others, 2020)."""

    omega, cycle, offset, rings = 30.0, 5.0, math.pi, True

    def shape(self, z: Tensor) -> Tensor:
        return z.sin()

    def bounds(self, inputs: int, first: bool) -> tuple[float, float]:
        return 1 / inputs if first else math.sqrt(6 / inputs) / self.omega, inputs**-0.5


class Finer(Sine):
    """sin((|z| + 1)·ωz), whose frequency grows with |z| (Liu and others, 2024).

    The published code detaches the factor. Here it is differentiated, so that Jacobians are true.
    """

    cycle, offset, rings = 1.8, 6.0, False  # It rings ever faster, not steadily.

    def shape(self, z: Tensor) -> Tensor:
        return ((z.abs() / self.omega + 1) * z).sin()

    def bounds(self, inputs: int, first: bool) -> tuple[float, float]:
        weight, bias = super().bounds(inputs, first)
        return weight, 0.5**0.5 if first else bias


class Gaussian(Activation):
    """exp(−z²) (Ramasinghe and Lucey, 2022)."""

    omega, cycle, spread, offset = 10.0, 3.0, 1.05, 0.5

    def shape(self, z: Tensor) -> Tensor:
        return _bell(z)

    def bounds(self, inputs: int, first: bool) -> tuple[float, float]:
        return inputs**-0.5, inputs**-0.5


class Gabor(Gaussian):
    """cos(2z)·exp(−z²), the real part of WIRE's wavelet (Saragadam and others, 2023)."""

    cycle, spread, offset = 2.0, 0.55, 0.5

    def shape(self, z: Tensor) -> Tensor:
        return (2 * z).cos() * _bell(z)


class Hermite(Activation):
    """H₁ + H₂ + H₃ + H₄, of the sinc paper's Table 3.

    Four quartic layers make a polynomial of degree 256, which overflows. So the argument passes
    through tanh first, which keeps it to where the sum oscillates.
    """

    cycle, spread, offset = 3.0, 0.9, 0.3

    def shape(self, z: Tensor) -> Tensor:
        u = 1.7 * (z / 1.7).tanh()
        return ((((16 * u + 8) * u - 44) * u - 10) * u + 10) / 32


class ReLU(Activation):
    """max(z, 0), with He's initialisation."""

    def shape(self, z: Tensor) -> Tensor:
        return z.relu()

    def bounds(self, inputs: int, first: bool) -> tuple[float, float]:
        return math.sqrt(6 / inputs), inputs**-0.5


class _Function(Activation):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    @property
    def name(self) -> str:
        # The prefix keeps it from being taken for a class of the same name when it is loaded.
        return "function " + getattr(self.function, "__name__", type(self.function).__name__)

    def shape(self, z: Tensor) -> Tensor:
        return self.function(z)


ActivationLike = str | type[nn.Module] | Callable[[Tensor], Tensor]


def as_activation(given: ActivationLike) -> Activation:
    """From a name, an `Activation`, or any elementwise function of tensors."""
    if isinstance(given, str):
        if given.lower() not in ACTIVATIONS:
            raise InputError(f"unknown activation {given!r}; use one of {', '.join(ACTIVATIONS)}")
        given = ACTIVATIONS[given.lower()]
    # A copy, since training moves, changes and freezes a module.
    function = given() if isinstance(given, type) else copy.deepcopy(given)
    if not callable(function):
        raise InputError("activation must be a name, an Activation or a function of tensors")
    return function if isinstance(function, Activation) else _Function(function)


def _bell(z: Tensor) -> Tensor:
    # The floor, 10⁻¹³, keeps subnormal numbers out of the matrix products, which they slow.
    return torch.exp(-z.square().clamp(max=30))
