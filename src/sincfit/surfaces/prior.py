"""The prior of the function ψ: a Matérn spectrum that falls smoothly to zero at the band's edge.

In space it may be split, as in Ewald's sums, into a near part that reaches a few steps, and a far
part that is smooth enough for a grid of twice the step.

Lengths are in units of the cloud's diagonal.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from sincfit.support.arrays import Floats

BAND = 0.8  # of the grid's Nyquist frequency
TAPER = 0.3  # of the band
TABLE_STEPS = 64  # in a step of the grid
NEAR_WIDTH = 0.85  # in steps


@dataclass(frozen=True)
class Prior:
    dimensions: int
    step: float  # of the grid
    reach: float  # ψ returns to its mean over a few times this distance
    power: float  # of |ω|², at which the spectrum falls
    is_split: bool = False

    @property
    def band(self) -> float:
        return BAND * math.pi / self.step

    def spectrum(self, squares: NDArray[Any]) -> NDArray[Any]:
        """At these |ω|², scaled so that each component of ∇ψ has unit variance."""
        return np.asarray(self._shape(squares) / self._slope_variance)

    def near_spectrum(self, squares: NDArray[Any]) -> NDArray[Any]:
        """The factor's zero cancels the spectrum's pole, and with it the kernel's long tail."""
        exponent = (NEAR_WIDTH * self.step) ** 2 * (squares + self.reach**-2)
        return np.asarray(self.spectrum(squares) * (1 - np.exp(-exponent)) ** self.power)

    def far_spectrum(self, squares: NDArray[Any]) -> NDArray[Any]:
        """All of it, unless it is split."""
        whole = self.spectrum(squares)
        return whole - self.near_spectrum(squares) if self.is_split else whole

    @cached_property
    def table(self) -> Floats:
        """The kernel k, k′ and k″ at distances of `step / TABLE_STEPS` times the row."""
        rates, marginal = self._marginal
        weights = marginal / self._slope_variance
        length = round(math.tau * TABLE_STEPS / (rates[1] * self.step))
        value, slope, bend = scipy.fft.rfft(weights * rates ** np.arange(3)[:, None], length)
        return np.column_stack([value.real, slope.imag, -bend.real])

    def _shape(self, squares: NDArray[Any]) -> NDArray[Any]:
        t = np.clip((1 - np.sqrt(squares) / self.band) / TAPER, 0, 1)
        return np.asarray((1 + squares * self.reach**2) ** -self.power * t * t * (3 - 2 * t))

    @cached_property
    def _marginal(self) -> tuple[Floats, Floats]:
        """Frequencies along one axis, and weights such that k(r) = Σ weight·cos(frequency·r)."""
        period = self.step * 2 ** math.ceil(math.log2(max(24 * self.reach, 1) / self.step))
        rates = np.arange(0, self.band, math.tau / period)
        # The other axes are integrated out, on nodes that crowd towards the spectrum's peak.
        u = (np.arange(128) + 0.5) / 128
        across, widths = self.band * u**2, self.band * 2 * u / 128
        ring = math.tau * across if self.dimensions == 3 else 2
        marginal = self._shape(rates[:, None] ** 2 + across**2) @ (ring * widths)
        return rates, marginal * np.where(rates, 2, 1) * rates[1] / math.tau**self.dimensions

    @cached_property
    def _slope_variance(self) -> float:
        rates, marginal = self._marginal
        return float(marginal @ rates**2)
