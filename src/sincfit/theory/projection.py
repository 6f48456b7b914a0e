"""The approximation operator of Eq. 3 at one step, and the true error of a finite series.

Places are counted in steps. A unit's position is where its centre lies.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sincfit.support.arrays import Complexes, Floats, Ints
from sincfit.theory.cells import Panels, refined_edges
from sincfit.theory.generator import Values
from sincfit.theory.lattice import Lattice
from sincfit.theory.target import Target

# Units kept beyond the signal's continuation, since the dual reaches further than F.
EXTRA_UNITS = 64
# Limits on the panels that a signal adds.
MOST_PANELS, MOST_VALUES, ACCURACY, FINEST = 48, 2**20, 1e-9, 2.0**-9


@dataclass(frozen=True)
class Projection:
    target: Target
    lattice: Lattice
    step: float

    @cached_property
    def cells(self) -> Ints:
        """Those that meet the domain."""
        return np.arange(
            math.floor(self.target.low / self.step), math.ceil(self.target.high / self.step)
        )

    @cached_property
    def positions(self) -> Ints:
        margin = max(abs(end.margin) for end in self.target.ends)
        spare = math.ceil(margin / self.step) + EXTRA_UNITS
        return np.arange(self.cells[0] - spare, self.cells[-1] + spare + 2)

    @cached_property
    def distances(self) -> Ints:
        """How many positions lie between each one and the domain, itself included."""
        beyond = np.maximum(self.cells[0] - self.positions, self.positions - self.cells[-1] - 1)
        return np.asarray(np.maximum(beyond, 0))

    def weights(self) -> Values:
        """The inner products with the dual's shifts, (positions, channels).

        In the Zak domain they are ⟨signal, F⟩/G at each frequency.
        """
        lattice = self.lattice.on(self._panels)
        count = _power_of_two(max(2 * len(self.positions), 2 * lattice.length))
        sums = lattice.even_sums(count)
        dual = sums.conj() * self._panels.weights / self._panels.norm(sums)[:, None] ** 2
        samples = self._signal(self.positions[:, None] + self._panels.nodes)
        products = [np.sum(np.fft.fft(each, count, axis=0) * dual, axis=1) for each in samples]
        weights = np.fft.ifft(products)[:, : len(self.positions)].T * self.target.sizes
        return weights if lattice.tails.is_complex else weights.real

    def error(self, weights: Values) -> float:
        """The relative L² error over the domain, in the worst channel."""
        _, shares, samples = self._quadrature
        first, errors = len(self.positions) - 1, []
        spectra = np.fft.fft(weights / self.target.sizes, self._shifts.shape[1], axis=0)
        for spectrum, signal in zip(spectra.T, samples, strict=True):
            series = np.fft.ifft(spectrum * self._shifts)[:, first : first + len(self.cells)]
            errors.append(np.sum(shares * np.abs(series.T - signal) ** 2))
        return math.sqrt(max(errors))

    def solved(self, spare: int) -> Values:
        """The weights of least squares on the domain, for units up to `spare` beyond it."""
        nodes, shares, samples = self._quadrature
        kept, roots = self.distances <= spare, np.sqrt(shares).reshape(-1, 1)
        places = (self.cells[:, None] + nodes).reshape(-1, 1)
        design = roots * self.lattice.values(places - self.positions[kept])
        weights = np.zeros((len(kept), len(samples)), design.dtype)
        weights[kept] = np.linalg.lstsq(design, roots * samples.reshape(len(samples), -1).T)[0]
        return weights * self.target.sizes

    def _signal(self, places: Floats) -> Floats:
        """Of unit size, with the channels first."""
        return np.moveaxis(self.target(self.step * places) / self.target.sizes, -1, 0)

    @cached_property
    def _panels(self) -> Panels:
        """Fine enough for both F and the signal."""
        most = min(MOST_PANELS, MOST_VALUES // (16 * len(self.positions)))
        cells, panels = self.cells.astype(float), self.lattice.panels
        return panels.joined(refined_edges(self._signal, cells, ACCURACY, most=most, finest=FINEST))

    @cached_property
    def _quadrature(self) -> tuple[Floats, Floats, Floats]:
        """Nodes of a cell, each cell's weights in a mean over the domain, and the signal there."""
        ends = np.array([self.target.low, self.target.high]) / self.step
        panels = self._panels.joined(ends % 1)
        places = self.cells[:, None] + panels.nodes
        shares = panels.weights * ((places > ends[0]) & (places < ends[1]))
        return panels.nodes, shares / shares.sum(), self._signal(places)

    @cached_property
    def _shifts(self) -> Complexes:
        """The transform of F over every lag from a unit to a cell, for each node."""
        lags = np.arange(self.cells[0] - self.positions[-1], self.cells[-1] - self.positions[0] + 1)
        table = self.lattice.values(self._quadrature[0][:, None] + lags)
        return np.fft.fft(table, _power_of_two(len(lags)))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
