"""The functions from which one window's curve is built, of a time u that runs from 0 to 1.

A curve is g(x(u)) plus free terms. g is band-limited, and the clock x runs faster where the
signal needs more bandwidth. The terms hold what no band holds well: a trend, jumps and kinks, and
narrow tones.
"""

from dataclasses import dataclass, field
from math import comb, factorial, perm

import numpy as np
from numpy.polynomial import polynomial
from scipy.special import bernoulli

from sincfit.core.band import Band
from sincfit.support.arrays import Complexes, Floats, Mask

# A tone may grow without bound outside its window; this keeps its square finite.
LARGEST_EXPONENT = 200.0


@dataclass(frozen=True)
class Clock:
    """The angle x = 2π·(u + warp(πu))/period, where `warp` is odd and band-limited."""

    period: float
    warp: Floats = field(default_factory=lambda: np.zeros(1))
    is_fitted: bool = False  # whether the warp was read from the values, not from the times alone

    def jet(self, u: Floats, order: int = 0) -> Floats:
        jet = np.zeros((order + 1, len(u)))
        if len(self.warp) > 1:
            band = Band((len(self.warp) // 2,))
            jet = band.evaluate(derivatives(band, self.warp, order, np.pi), np.pi * u)
        jet[0] += u
        jet[1:2] += 1
        return jet * (2 * np.pi / self.period)


@dataclass(frozen=True, order=True)
class Break:
    """A step in the derivative of some order: 0 is a jump and 1 a kink."""

    position: float
    order: int

    def column(self, u: Floats, nu: int, periodic: bool) -> Floats:
        power = self.order - nu
        if periodic:
            return _periodic_power((u - self.position) % 1, power)
        if power < 0:
            return np.zeros_like(u)
        return (u >= self.position) * (u - self.position) ** power / factorial(power)


@dataclass(frozen=True)
class Tone:
    """The oscillation exp(p(v)), for a complex polynomial p of v = 2u − 1.

    Degree 1 is a steady or damped sinusoid; higher degrees let its frequency and amplitude drift.
    Its columns are the real and imaginary parts of vʲ·exp(p), which span its changes with each
    coefficient of p. So the standard errors count the frequency's uncertainty as well.
    """

    exponent: Complexes

    @property
    def degree(self) -> int:
        return len(self.exponent) - 1

    def columns(self, u: Floats, nu: int = 0) -> Floats:
        v = 2 * u - 1
        log = np.polyval(self.exponent[::-1], v)
        wave = np.exp(np.minimum(log.real, LARGEST_EXPONENT) + 1j * log.imag)
        if nu == 0:
            waves = np.vander(v, self.degree + 1, increasing=True).T * wave
        else:
            factors = self._factors(nu)
            waves = factors @ np.vander(v, factors.shape[1], increasing=True).T * wave
        return np.vstack([waves.real, waves.imag])

    def frequency(self, u: Floats) -> Floats:
        """In cycles a window."""
        rate = polynomial.polyder(self.exponent.imag)
        return np.asarray(np.abs(np.polyval(rate[::-1], 2 * u - 1)) / np.pi)

    def _factors(self, nu: int) -> Complexes:
        """Row j is the polynomial q with (vʲ·exp p)⁽ᵛ⁾ = q·exp p."""
        size = self.degree * (nu + 1) + 1
        step = np.diag(np.arange(1, size, dtype=complex), -1)
        for power in range(1, self.degree + 1):
            step += power * self.exponent[power] * np.eye(size, k=power - 1)
        return np.linalg.matrix_power(2 * step, nu)[: self.degree + 1]


@dataclass(frozen=True)
class Terms:
    """The free columns, in this order: a polynomial trend, the breaks, the tones."""

    degree: int = 1
    periodic: bool = False
    breaks: tuple[Break, ...] = ()
    tones: tuple[Tone, ...] = ()

    @property
    def break_columns(self) -> slice:
        return slice(self.degree + 1, self.degree + 1 + len(self.breaks))

    @property
    def tone_columns(self) -> list[slice]:
        sizes = [self.break_columns.stop] + [2 * len(tone.exponent) for tone in self.tones]
        ends = np.cumsum(sizes).tolist()
        return list(map(slice, ends[:-1], ends[1:]))

    @property
    def drifting(self) -> Mask:
        """The columns of drifting tones, whose polynomials mean nothing far outside the window."""
        tones = [np.full(2 * len(tone.exponent), tone.degree > 1) for tone in self.tones]
        return np.concatenate([np.zeros(self.break_columns.stop, bool), *tones])

    def columns(self, u: Floats, nu: int = 0) -> Floats:
        """The derivative of order `nu` of every column, as (free, n)."""
        rows = [np.zeros_like(u)] * min(nu, self.degree + 1)
        rows += [
            2**nu * perm(power, nu) * (2 * u - 1) ** (power - nu)
            for power in range(nu, self.degree + 1)
        ]
        rows += [each.column(u, nu, self.periodic) for each in self.breaks]
        return np.vstack(rows + [tone.columns(u, nu) for tone in self.tones])


def derivatives(band: Band, coefficients: Floats, order: int, rate: float = 1.0) -> Floats:
    """The coefficients of g(rate·x) and of its derivatives up to `order`, one a row."""
    rows = [coefficients]
    for _ in range(order):
        rows.append(rate * band.differentiate(rows[-1]))
    return np.array(rows)


def _periodic_power(phase: Floats, power: int) -> Floats:
    """The periodic function whose derivative of order `power` steps up by 1 at phase 0."""
    degree = power + 1
    if degree < 0:
        return np.zeros_like(phase)
    coefficients = [comb(degree, k) * number for k, number in enumerate(bernoulli(degree))]
    return np.asarray(-np.polyval(coefficients, phase) / factorial(degree))
