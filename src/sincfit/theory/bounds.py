"""The Riesz bounds: the least and the greatest of G(ω) = Σ|F̂(ω + 2πk)|²."""

from dataclasses import dataclass

import numpy as np

from sincfit.support.arrays import Floats
from sincfit.theory.singularities import wrapped
from sincfit.theory.zak import SIDES, Zak

CANDIDATES, ZOOM, MOST_ZOOMS = 4, np.linspace(-1, 1, 9), 24
SIGNIFICANT = 10  # times its doubt, before a number counts as nonzero
# G has an isolated zero if √G is this far above its doubt at this distance on both sides.
CLEAR, NEARBY = 1e4, 0.1


@dataclass(frozen=True)
class Extreme:
    frequency: float
    norm: float  # √G
    doubt: float

    @property
    def is_zero(self) -> bool:
        return self.norm <= SIGNIFICANT * self.doubt


def extreme(zak: Zak, sign: int) -> Extreme:
    """The minimum (sign 1) or the maximum (sign −1) over the frequencies where G is known."""
    frequencies = zak.grid[0]
    heights = np.nan_to_num(sign * zak.grid_norms, nan=np.inf)
    dips = np.flatnonzero((heights <= np.roll(heights, 1)) & (heights <= np.roll(heights, -1)))
    dips = dips[np.argsort(heights[dips])[:CANDIDATES]]
    places = [_closed_in(zak, sign, frequencies[dip], frequencies[1]) for dip in dips]
    candidates = np.concatenate([places, *(gap.frequency + SIDES for gap in zak.gaps)])
    norms = zak.norm(candidates)
    best = np.nanargmin(sign * norms)
    return Extreme(float(wrapped(candidates)[best]), norms[best], zak.doubt(candidates)[best])


def truly_vanishes(zak: Zak, lowest: Extreme) -> bool:
    """Whether G has a zero, or only sinks below rounding as a wide Gaussian's does.

    A true zero is isolated, or else begins abruptly at the edge of a band.
    """
    if np.all(zak.norm(lowest.frequency + np.array([-NEARBY, NEARBY])) > CLEAR * lowest.doubt):
        return True
    noise = zak.lattice.noise
    clear = min(CLEAR * noise, 0.01 * np.nanmax(zak.grid_norms))
    for gap in zak.gaps:
        outside, inside = zak.norm(gap.frequency + 1.01 * gap.width * np.array([1, -1]))
        if outside <= SIGNIFICANT * noise and inside > clear:
            return True
    return False


def _closed_in(zak: Zak, sign: int, place: float, radius: float) -> float:
    for _ in range(MOST_ZOOMS):
        places: Floats = place + radius * ZOOM
        heights = np.nan_to_num(sign * zak.norm(places), nan=np.inf)
        known = heights[np.isfinite(heights)]
        place, radius = float(places[heights.argmin()]), radius * (ZOOM[1] - ZOOM[0])
        if not len(known) or np.ptp(known) <= 1e-7 * abs(known.min()) + zak.lattice.noise:
            break
    return place
