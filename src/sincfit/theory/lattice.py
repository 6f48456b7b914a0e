"""The values F(x + j), for the nodes x of a cell and the whole numbers j, and their sums over j."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from sincfit.support.arrays import Complexes, Floats
from sincfit.theory.cells import Panels, refined_edges
from sincfit.theory.generator import Generator, Values
from sincfit.theory.tails import Tails, jitter, undefined

LONGEST, MOST_VALUES, MOST_PANELS = 8192, 2**22, 512
STRIDE = 128
CENTRAL_CELLS, CENTRAL_PROBES = 16, 2048
# The finest panel holds this many floating-point numbers, and has a width within these limits.
FEWEST_NUMBERS, FINEST = 500, (2.0**-36, 2.0**-10)
FEWEST_EDGES = np.linspace(0, 1, 5)
# A taper falls like erfc over ± this many of its units, and so is exact to rounding at both ends.
TAPER_UNITS = 6.0
_ERFC = np.vectorize(math.erfc, otypes=[float])


def taper(share: Floats) -> Floats:
    """Falls from 1 to 0 as `share` goes from 0 to 1. Its spectrum has a Gaussian's tails."""
    return np.asarray(_ERFC(TAPER_UNITS * (2 * share - 1)) / 2)


@dataclass(frozen=True)
class Lattice:
    """j counts from the centre of F, and runs from −length to length − 1."""

    function: Generator
    tails: Tails
    panels: Panels
    length: int

    @classmethod
    def of(cls, function: Generator, tails: Tails) -> "Lattice":
        spacing = tails.precision * (1 + abs(tails.centre))  # of the numbers that x can be
        finest = float(np.clip(2 ** np.ceil(np.log2(FEWEST_NUMBERS * spacing)), *FINEST))
        # Rounding errors in single precision add up over a long sum.
        length = min(tails.reach, LONGEST if tails.precision < 1e-10 else LONGEST // 4)
        lattice = cls(function, tails, Panels(FEWEST_EDGES, finest), int(length))
        tolerance = max(500 * tails.precision * math.sqrt(tails.energies.sum()), 4 * tails.floor)
        refine = partial(
            refined_edges,
            lattice.values,
            most=MOST_PANELS,
            finest=finest,
            rounding=lattice._jitter_at,
        )
        central = refine(lattice._central, tolerance, probes=CENTRAL_PROBES)
        return lattice.on(lattice.panels.joined(central, refine(lattice.cells, tolerance)))

    def on(self, panels: Panels) -> "Lattice":
        if np.array_equal(panels.edges, self.panels.edges):
            return self
        affordable = 2 ** int(np.log2(MOST_VALUES / 2 / len(panels.nodes)))
        return replace(self, panels=panels, length=min(self.length, affordable))

    @property
    def is_cut_short(self) -> bool:
        return self.length < self.tails.reach

    @property
    def blur(self) -> float:
        """The taper spreads each frequency over this distance, to rounding."""
        return 4 * TAPER_UNITS**2 / self.length

    @cached_property
    def cells(self) -> Floats:
        return np.arange(-self.length, self.length, dtype=float)

    @cached_property
    def table(self) -> Values:
        """(cells, nodes)."""
        return self.values(self.cells[:, None] + self.panels.nodes)

    @cached_property
    def noise(self) -> float:
        """A bound on the rounding in a sum over j, as a norm over the cell."""
        panels = self.panels
        order = np.argsort(self._roughness)
        typical = self._roughness[order][np.cumsum(panels.widths[order]).searchsorted(0.5)]
        total = float(panels.norm(np.abs(self.table).sum(axis=0)))
        rounding = self.tails.precision * total + typical + 2 * self.tails.floor
        return float(4 * rounding + panels.norm(self.jitter))

    @cached_property
    def jitter(self) -> Floats:
        """The rounding in the central terms of a sum, at each node."""
        each = self._jitter_at(self._central[:, None] + self.panels.nodes)
        return np.asarray(np.linalg.norm(each, axis=0) * (self.panels.weights > 0))

    @cached_property
    def unresolved(self) -> float:
        """The share of the energy of F that the nodes may have missed."""
        panels = self.panels
        if self._peaks.max() < self.tails.peak / 4 and not self.is_unbounded:
            return 1.0
        missed = np.where(panels.is_finest, self._peaks, self._roughness) ** 2 @ panels.widths
        return float(missed / (missed + np.sum(panels.norm(self.table) ** 2)))

    @property
    def is_unbounded(self) -> bool:
        """Whether F still grows where the panels can close in no further."""
        widths = self.panels.widths
        wider = self._peaks[widths > 100 * widths.min()].max(initial=0)
        return bool(widths.min() < 8 * FINEST[0] and self._peaks.max() > 1.1 * wider)

    def values(self, offsets: Floats) -> Values:
        """F at distances from its centre, and zero beyond its reach."""
        is_near = np.abs(offsets) <= self.tails.reach
        x = self.tails.centre + np.where(is_near, offsets, 0.5)
        values = self.function(x)
        if not np.isfinite(values).all():
            raise undefined(self.function, x[~np.isfinite(values)][0])
        return np.asarray((values if self.tails.is_complex else values.real) * is_near)

    def sums(self, frequencies: Floats, shortening: float = 1.0) -> Complexes:
        """Σ F(x + j)·exp(−iωj), as (frequencies, nodes), under a taper if F is cut short."""
        window = self._window if shortening == 1 else self._window_of(self.length / shortening)
        # Each wave is a coarse one times a fine one, which saves nearly all the exponentials.
        stride = min(STRIDE, self.length)
        coarse = np.exp(-1j * np.outer(frequencies, self.cells[::stride]))
        fine = np.exp(-1j * np.outer(frequencies, np.arange(stride)))
        waves = (coarse[:, :, None] * fine[:, None, :]).reshape(-1, len(self.cells))
        real, imaginary = (np.stack([waves.real, waves.imag]) * window) @ self.table
        return np.asarray(real + 1j * imaginary)

    def even_sums(self, count: int) -> Complexes:
        """`sums` at the frequencies 2πm/count, where `count` is a power of two."""
        rows = np.zeros((max(count, len(self.cells)), len(self.panels.nodes)), self.table.dtype)
        rows[self.cells.astype(int)] = self.table * self._window[:, None]
        return np.fft.fft(rows.reshape(-1, count, rows.shape[1]).sum(axis=0), axis=0)

    @property
    def _central(self) -> Floats:
        return self.cells[np.abs(self.cells) <= CENTRAL_CELLS]

    def _jitter_at(self, offsets: Floats) -> Floats:
        centre = self.tails.centre
        return jitter(lambda x: self.values(x - centre), centre + offsets, self.tails.precision)

    @cached_property
    def _peaks(self) -> Floats:
        return np.asarray(self.panels.by_panel(np.abs(self.table).max(axis=0)).max(axis=1))

    @cached_property
    def _roughness(self) -> Floats:
        return self.panels.roughness(self.table)

    @cached_property
    def _window(self) -> Floats:
        return self._window_of(self.length) if self.is_cut_short else np.ones(len(self.cells))

    def _window_of(self, length: float) -> Floats:
        return taper(np.abs(self.cells + 0.5) / length)
