"""One quadrature rule for every cell [j, j + 1], refined wherever any cell needs it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre

from sincfit.support.arrays import Floats, Mask
from sincfit.theory.generator import Function, Values

DEGREE = 15
NODES, WEIGHTS = legendre.leggauss(DEGREE + 1)
TO_LEGENDRE = np.linalg.inv(legendre.legvander(NODES, DEGREE))
# A panel is tested this near its ends, as a jump could hide behind its last node.
INSIDE = 2.0**-42
MOST_WATCHED, ROUNDING_GAIN = 2048, 10


@dataclass(frozen=True)
class Panels:
    """Gauss's rule on each piece of [0, 1]. Values at the nodes lie along a last axis."""

    edges: Floats
    finest: float  # the width at which halving is given up

    @cached_property
    def widths(self) -> Floats:
        return np.diff(self.edges)

    @cached_property
    def nodes(self) -> Floats:
        return (self.edges[:-1, None] + self.widths[:, None] * (1 + NODES) / 2).ravel()

    @cached_property
    def weights(self) -> Floats:
        """Values at a jump are a matter of rounding, so the finest panels do not count."""
        widths = np.where(self.is_finest, 0, self.widths)
        return np.outer(widths / widths.sum(), WEIGHTS / 2).ravel()

    @property
    def is_finest(self) -> Mask:
        """The panels at a jump or a pole."""
        return self.widths <= self.finest

    def joined(self, *edges: Floats) -> "Panels":
        return Panels(np.unique(np.concatenate([self.edges, *edges])), self.finest)

    def norm(self, values: Values) -> Floats:
        return np.asarray(np.sqrt((values.real**2 + values.imag**2) @ self.weights))

    def by_panel(self, values: Values) -> Values:
        return values.reshape(*values.shape[:-1], -1, len(NODES))

    def roughness(self, table: Values) -> Floats:
        """What each panel's polynomials leave out, over all the rows of a table."""
        highest = self.by_panel(table) @ TO_LEGENDRE[-2:].T
        return np.asarray(np.sqrt(np.sum(np.abs(highest) ** 2, axis=(0, 2)) / DEGREE))

    def curve(self, values: Values) -> tuple[Floats, Values]:
        """Points dense enough to read a maximum from, and the interpolated values there."""
        places = np.linspace(-1, 1, 257)
        x = self.edges[:-1, None] + self.widths[:, None] * (1 + places) / 2
        curves = self.by_panel(values) @ _interpolation(places).T
        return x[~self.is_finest].ravel(), curves[~self.is_finest].ravel()


def refined_edges(
    function: Function,
    cells: Floats,
    tolerance: float,
    *,
    most: int,
    finest: float,
    rounding: Function | None = None,
    probes: int = 2,
) -> Floats:
    """Where to cut [0, 1] so that the function is a polynomial on each piece of every cell.

    `tolerance` is on the L² norm of a piece's misfit, which is tested at `probes` points a cell.
    A misfit that the `rounding` of the values explains is passed over: halving would not mend it.
    """
    edges, starts, width = np.array([0.0, 1.0]), cells, 1.0
    while width > finest:
        places = np.linspace(-1, 1, max(int(probes * width), 2)) * (1 - 2 * INSIDE / width)
        x = starts[:, None] + width * (1 + np.append(NODES, places)) / 2
        at_nodes, at_places = np.split(function(x), [len(NODES)], axis=-1)
        misfits = np.abs(at_nodes @ _interpolation(places).T - at_places).max(axis=-1)
        misfits += np.abs(at_nodes @ TO_LEGENDRE[-2:].T).max(axis=-1)
        misfits = misfits.reshape(-1, len(starts)).max(axis=0)
        worst = np.argsort(-misfits)[:MOST_WATCHED]
        worst = worst[misfits[worst] * width**0.5 > tolerance]
        if rounding and len(worst):
            worst = worst[misfits[worst] > ROUNDING_GAIN * rounding(x[worst]).max(axis=-1)]
        starts, width = starts[worst], width / 2
        finer = np.union1d(edges, (starts + width) % 1)
        if not len(starts) or len(finer) > most + 1:
            break
        edges, starts = finer, np.append(starts, starts + width)
    return edges


def _interpolation(places: Floats) -> Floats:
    return np.asarray(legendre.legvander(places, DEGREE) @ TO_LEGENDRE)
