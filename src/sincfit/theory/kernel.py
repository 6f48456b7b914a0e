"""The error kernel E(ω) = 1 − |F̂(ω)|²/G(ω), and how it vanishes at zero."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sincfit.support.arrays import Complexes, Floats
from sincfit.theory.bounds import SIGNIFICANT, has_stop_band
from sincfit.theory.zak import SIDES, Zak

HARMONICS = 8
HIGHEST_FREQUENCY = 2 * np.pi * HARMONICS  # The panels integrate waves up to here.
NEAR_ZERO = np.geomspace(1e-7, 0.1, 61)
MEASURABLE = 30  # times its doubt, before the slope of √E is read
HIGHEST_ORDER = 12  # Beyond it, E leaves rounding too far from zero to be read.
WHOLE, WHOLE_WITH_TAILS = 0.2, 0.03  # An order this near a whole number is that number.


@dataclass(frozen=True)
class ErrorKernel:
    zak: Zak

    def __call__(self, frequencies: Floats) -> Floats:
        return self._from_sums(frequencies, self.zak(frequencies))

    def interpolated(self, frequencies: Floats) -> Floats:
        """Fast for many frequencies. Where E is unknown it gives 1, the worst case."""
        places, logs = self._table
        return np.exp(np.interp(_stretched(frequencies), places, logs, left=0, right=0))

    @cached_property
    def at_zero(self) -> float:
        """The limit of E. Zero if it is lost in rounding, and NaN if G itself is."""
        if not np.all(self.zak.norm(SIDES) > SIGNIFICANT * self.zak.doubt(SIDES)):
            return np.nan
        limit = float(self(SIDES).mean())
        return limit if limit**0.5 > SIGNIFICANT * self._doubt(SIDES).max() else 0.0

    @cached_property
    def order(self) -> float:
        """The L for which √E(ω) falls like |ω|ᴸ; NaN if it cannot be read."""
        if self.at_zero != 0:
            return 0.0 if self.at_zero > 0 else np.nan
        zak = self.zak
        start = max((gap.width for gap in zak.gaps if gap.frequency == 0), default=1e-3)
        ladder = np.geomspace(1.01 * start, 3.1, 40)
        is_seen = self._size(ladder) > MEASURABLE * self._doubt(ladder)
        onset = ladder[is_seen.argmax()] if is_seen.any() else np.pi
        edges = [abs(gap.frequency) for gap in zak.gaps if gap.frequency]
        if onset > 0.95 * min(edges, default=np.inf):
            return np.inf  # No alias reaches the band before its edge.
        frequencies = onset * np.linspace(1, 2, 9)
        if frequencies[-1] > np.pi or not np.all((sizes := self._size(frequencies)) > 0):
            return np.nan
        order = _power(frequencies / onset, sizes)
        if abs(order - np.round(order)) < (WHOLE_WITH_TAILS if zak.gaps else WHOLE):
            return float(round(order))
        # Only a slow tail can make the order a fraction.
        return round(order, 1) if zak.gaps and order > 0 else np.nan

    def _size(self, frequencies: Floats) -> Floats:
        sides = (1, -1) if self.zak.lattice.tails.is_complex else (1,)
        return np.asarray(np.sqrt(np.max([self(side * frequencies) for side in sides], axis=0)))

    def _doubt(self, frequencies: Floats) -> Floats:
        return self.zak.doubt(frequencies) / (self.zak.norm(frequencies) + 1e-300)

    def _from_sums(self, frequencies: Floats, sums: Complexes) -> Floats:
        lattice = self.zak.lattice
        aliases, norms = self.zak.aliases(frequencies, sums), lattice.panels.norm(sums)
        aliases = aliases * (aliases > lattice.noise)
        is_lost = norms <= SIGNIFICANT * lattice.noise
        kernel = np.asarray(np.minimum(aliases / (norms + 1e-300), 1) ** 2)
        if is_lost.any():
            kernel[is_lost] = self._where_lost
        return kernel

    @cached_property
    def _where_lost(self) -> float:
        """In a stop band nothing of a signal is kept. Where G is only too small, E is unknown."""
        return 1.0 if has_stop_band(self.zak) else np.nan

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        frequencies, sums = self.zak.grid
        panels = self.zak.lattice.panels
        turns = 2 * np.pi * np.arange(-HARMONICS, HARMONICS)
        periodic = sums * np.exp(-1j * np.outer(frequencies, panels.nodes)) * panels.weights
        transform = periodic @ np.exp(-1j * np.outer(panels.nodes, turns))
        kernel = 1 - np.abs(transform) ** 2 / (self.zak.grid_norms[:, None] ** 2 + 1e-300)
        for column in HARMONICS - 1, HARMONICS:  # Near zero that difference would cancel.
            kernel[:, column] = self._from_sums(frequencies + turns[column], sums)
        edges = [gap.frequency + side for gap in self.zak.gaps for side in 1e3 * SIDES]
        extra = np.concatenate([-NEAR_ZERO, NEAR_ZERO, edges, np.negative(edges)])
        places = _stretched(np.append(frequencies[:, None] + turns, extra))
        values = np.nan_to_num(np.append(kernel, self(extra)), nan=1.0)
        order = np.argsort(places)
        return places[order], np.log(np.maximum(values[order], 1e-40))


def _stretched(frequencies: Floats) -> Floats:
    """An odd logarithm, against which a power of the frequency is a straight line."""
    return np.asarray(np.arcsinh(frequencies / NEAR_ZERO[0]))


def _power(x: Floats, y: Floats) -> float:
    """The L of y = xᴸ·(a smooth, even factor); NaN if much of the rise is the factor's.

    It is 0 for an exponential, which is how a floor below rounding comes into view.
    """
    logs = np.log(y)
    beside_exponential, power = (
        float(np.linalg.lstsq(np.column_stack([np.log(x), factor]), logs)[0][0])
        for factor in (np.vander(x, 3), np.vander(x * x, 4))
    )
    if abs(beside_exponential) < WHOLE:
        return 0.0
    slope = (logs[1] - logs[0]) / np.log(x[1] / x[0])
    return power if abs(slope - power) < 0.3 * power < 0.3 * HIGHEST_ORDER else np.nan
