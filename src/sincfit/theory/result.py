"""The results of `analyse` and `compare`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.support.arrays import Floats, as_floats
from sincfit.support.errors import InputError
from sincfit.theory import report
from sincfit.theory.generator import Generator, Values
from sincfit.theory.kernel import HIGHEST_FREQUENCY, ErrorKernel
from sincfit.theory.zak import Zak

if TYPE_CHECKING:
    from sincfit.nn import Activation

RIESZ, WEAK, NEITHER, UNDECIDED = "Riesz", "weak Riesz", "neither", "undecided"
CHUNK_VALUES = 2**20


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """What the shifts F(x − k) can represent. A number that could not be found is NaN."""

    name: str
    """What the activation is called in reports."""
    function: Generator
    """F, as a function of arrays."""
    verdict: str = UNDECIDED
    """One of "Riesz", "weak Riesz", "neither" and "undecided"."""
    reason: str = ""
    """Why that is the verdict."""
    lower: float = np.nan
    """The lower Riesz bound A."""
    upper: float = np.nan
    """The upper Riesz bound B."""
    integral: float | complex = np.nan
    """The integral of F, which is F̂(0)."""
    unity_defect: float = np.nan
    """How far the shifts are from summing to 1: sup|ΣF(x + k) − 1|."""
    scaled_defect: float = np.nan
    """The same defect for F over its integral."""
    floor: float = np.nan
    """The relative error that remains however small the step, √E(0)."""
    order: float = np.nan
    """The power of the step with which the error falls."""
    resolution: float = np.nan
    """The least defect that can be measured; a smaller one is given as 0."""
    warnings: tuple[str, ...] = ()
    """The reasons, if any, not to trust the numbers."""
    kernel: ErrorKernel | None = None
    """The error kernel, or None if F has no spectrum."""

    @property
    def condition(self) -> float:
        """The shifts' condition number, B/A."""
        return self.upper / self.lower if self.lower else np.inf

    @property
    def is_stable(self) -> bool:
        """Whether 0 < A and B < ∞, so that small weights and small sums go together."""
        return self.lower > 0 and self.upper < np.inf

    @property
    def zak(self) -> Zak:
        return self.known_kernel.zak

    @property
    def known_kernel(self) -> ErrorKernel:
        if self.kernel is None:
            raise InputError(f"{self.name} has no spectrum to work with: {self.reason}")
        return self.kernel

    def gram(self, omega: ArrayLike) -> Floats:
        """G(ω) = Σ|F̂(ω + 2πk)|², whose bounds are A and B."""
        frequencies = as_finite(omega, "omega")
        return (self.zak.norm(frequencies.ravel()) ** 2).reshape(frequencies.shape)

    def error_kernel(self, omega: ArrayLike) -> Floats:
        """E(ω): the share of a wave's energy that is lost, at ω radians a step."""
        frequencies = as_finite(omega, "omega")
        if np.any(np.abs(frequencies) > HIGHEST_FREQUENCY):
            raise InputError(f"omega must lie within ±{HIGHEST_FREQUENCY / np.pi:g}π")
        return self.known_kernel(frequencies.ravel()).reshape(frequencies.shape)

    def dual(self, x: ArrayLike) -> Values:
        """The dual function, whose transform is F̂/G. Products with its shifts give the weights."""
        return self.combination(*self._dual_weights, as_finite(x, "x"))

    def combination(self, shifts: Floats, weights: Values, x: Floats) -> Values:
        """Σ weights[k]·F(x − shifts[k]). Further axes of the weights follow those of `x`."""
        lattice = self.zak.lattice
        offsets = x.reshape(-1, 1) - lattice.tails.centre
        parts = np.array_split(offsets, x.size * len(shifts) // CHUNK_VALUES + 1)
        values = np.concatenate([lattice.values(part - shifts) @ weights for part in parts])
        return values.reshape((*x.shape, *weights.shape[1:]))

    def check_stable(self) -> None:
        if not self.is_stable:
            raise InputError(
                f"the shifts of {self.name} are not known to be a stable basis ({self.reason}); "
                "choose another activation, such as sinc or bspline3"
            )

    def to_torch(self) -> "Activation":
        """F as an activation of `sincfit.nn`, to train with or to open a saved network."""
        from sincfit.theory.networks import torch_activation

        return torch_activation(self)

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw F, G, the sum of the shifts and √E. `ax` is a figure, or 2 by 2 axes."""
        return Comparison([self]).plot(ax=ax)

    def __repr__(self) -> str:
        return "\n".join(report.summary(self))

    @cached_property
    def _dual_weights(self) -> tuple[Floats, Values]:
        self.check_stable()
        weights = np.fft.ifft(self.zak.grid_norms**-2.0)
        kept = np.abs(weights) > 1e-13 * np.abs(weights).max()
        shifts = np.fft.fftfreq(len(weights), 1 / len(weights)).round()
        return shifts[kept], (weights if self.zak.lattice.tails.is_complex else weights.real)[kept]


class Comparison(tuple[Analysis, ...]):
    """A tuple of analyses, which prints as a table."""

    __slots__ = ()

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw F, G, the sum of the shifts and √E for each. `ax` is a figure, or 2 by 2 axes."""
        from sincfit.theory.plotting import plot_analyses

        return plot_analyses(self, ax)

    def __repr__(self) -> str:
        return "\n".join(report.table(self))


def as_finite(values: ArrayLike, name: str) -> Floats:
    numbers = as_floats(values, name)
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must be finite")
    return numbers
