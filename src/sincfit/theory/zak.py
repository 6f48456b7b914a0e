"""The Zak transform Z(x, ω) = Σ F(x + j)·exp(−iωj), from which the whole analysis is read.

Over one cell, exp(−iωx)·Z has the Fourier coefficients F̂(ω + 2πk). So its mean square is G(ω), its
mean is F̂(ω), and its variance is the energy of the aliases, which is found with no cancellation.
Z(x, 0) is the sum of the shifts.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sincfit.support.arrays import Complexes, Floats
from sincfit.theory.generator import Values
from sincfit.theory.lattice import MOST_VALUES, Lattice
from sincfit.theory.singularities import Gap, wrapped

FEWEST_FREQUENCIES = 2048
CHUNK = 32
# Either side of a frequency, for limits.
SIDES = np.array([-1e-14, 1e-14])


@dataclass(frozen=True)
class Zak:
    lattice: Lattice
    gaps: tuple[Gap, ...]

    def __call__(self, frequencies: Floats) -> Complexes:
        """(frequencies, nodes), with NaN in a gap that could not be bridged."""
        parts = np.array_split(wrapped(frequencies), len(frequencies) // CHUNK + 1)
        return self._bridged(frequencies, np.vstack([self.lattice.sums(part) for part in parts]))

    @cached_property
    def grid(self) -> tuple[Floats, Complexes]:
        """Even frequencies from 0 to 2π, and the transform there."""
        lattice = self.lattice
        # Outside the gaps, nothing changes much faster than the taper blurs.
        count = max(FEWEST_FREQUENCIES, lattice.length // 2 if self.gaps else 4 * lattice.length)
        count = min(count, 2 ** int(np.log2(MOST_VALUES / len(lattice.panels.nodes))))
        frequencies = np.arange(count) * (2 * np.pi / count)
        return frequencies, self._bridged(frequencies, lattice.even_sums(count))

    @cached_property
    def total(self) -> Values:
        """ΣF(x + j), summed symmetrically, at the nodes."""
        total: Values = self(SIDES).mean(axis=0)
        return total if self.lattice.tails.is_complex else total.real

    @cached_property
    def grid_norms(self) -> Floats:
        return self.lattice.panels.norm(self.grid[1])

    def norm(self, frequencies: Floats) -> Floats:
        """√G."""
        return self.lattice.panels.norm(self(frequencies))

    def aliases(self, frequencies: Floats, sums: Complexes) -> Floats:
        """√(G(ω) − |F̂(ω)|²), from the transform at those frequencies."""
        panels = self.lattice.panels
        periodic = sums * np.exp(-1j * np.outer(frequencies, panels.nodes))
        return panels.norm(periodic - (periodic @ panels.weights)[:, None])

    def doubt(self, frequencies: Floats) -> Floats:
        """A bound on the error of the transform's norm."""
        doubt = np.full(len(frequencies), self.lattice.noise)
        for gap in self.gaps:
            doubt[np.abs(gap.shares(frequencies)) <= 1] += gap.error
        return doubt

    def _bridged(self, frequencies: Floats, sums: Complexes) -> Complexes:
        for gap in self.gaps:
            shares = gap.shares(frequencies)
            inside = (shares >= 0) & (shares < 1)
            sums[inside] = gap.sums(shares[inside], self.lattice.panels.nodes)
        return sums
