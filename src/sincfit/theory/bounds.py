"""The Riesz bounds: the least and the greatest of G(ω) = Σ|F̂(ω + 2πk)|²."""

from dataclasses import dataclass

import numpy as np

from sincfit.support.arrays import Floats
from sincfit.theory.singularities import wrapped
from sincfit.theory.zak import SIDES, Zak

MOST_DIPS, SEARCHED = 64, 2**15  # The longer the sums, the fewer dips are searched.
ZOOM, MOST_ZOOMS, SETTLED = np.linspace(-1, 1, 9), 24, 1e-8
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
    heights = np.where(np.isnan(zak.grid_norms), np.inf, sign * zak.grid_norms)
    neighbours = np.array([np.roll(heights, 1), np.roll(heights, -1)])
    dips = np.flatnonzero(np.isfinite(heights) & (heights <= neighbours.min(axis=0)))
    # Between the grid's points a dip may go as far down again as its sides go up.
    hopes = 2 * heights[dips] - neighbours.max(axis=0)[dips]
    dips = dips[np.argsort(hopes)[: SEARCHED // max(zak.lattice.length, SEARCHED // MOST_DIPS)]]
    place = _closed_in(zak, sign, frequencies[np.append(dips, heights.argmin())], frequencies[1])
    candidates = np.concatenate([[place], *(gap.frequency + SIDES for gap in zak.gaps)])
    norms = zak.norm(candidates)
    best = np.nanargmin(sign * norms)
    return Extreme(float(wrapped(candidates)[best]), norms[best], zak.doubt(candidates)[best])


def truly_vanishes(zak: Zak, lowest: Extreme) -> bool:
    """Whether G has a zero, or only sinks below rounding as a wide Gaussian's does.

    A true zero is isolated, or else begins abruptly at the edge of a band.
    """
    nearby = lowest.frequency + np.array([-NEARBY, NEARBY])
    if np.all(zak.norm(nearby) > CLEAR * lowest.doubt):
        # At a zero of F̂ alone, as in a wide wavelet, aliases too faint to see may hold G up.
        return bool(zak.gaps) or zak.aliases(nearby, zak(nearby)).min() > CLEAR**0.5 * lowest.doubt
    return has_stop_band(zak)


def has_stop_band(zak: Zak) -> bool:
    """Whether G drops to nothing at a singular frequency."""
    noise = zak.lattice.noise
    clear = min(CLEAR * noise, 0.01 * np.nanmax(zak.grid_norms))
    for gap in zak.gaps:
        outside, inside = zak.norm(gap.frequency + 1.01 * gap.width * np.array([1, -1]))
        if outside <= SIGNIFICANT * noise and inside > clear:
            return True
    return False


def _closed_in(zak: Zak, sign: int, places: Floats, radius: float) -> float:
    """Zoom in on every dip that may yet prove the deepest."""
    best, lowest = places[0], np.inf
    for _ in range(MOST_ZOOMS):
        around = places[:, None] + radius * ZOOM
        heights = np.nan_to_num(sign * zak.norm(around.ravel()), nan=np.inf).reshape(around.shape)
        places, lows = around[np.arange(len(around)), heights.argmin(axis=1)], heights.min(axis=1)
        if lows.min() < lowest:
            best, lowest = places[lows.argmin()], lows.min()
        hopes = 2 * lows - np.where(np.isfinite(heights), heights, -np.inf).max(axis=1)
        places = places[hopes < lowest - SETTLED * abs(lowest) - zak.lattice.noise]
        radius *= ZOOM[1] - ZOOM[0]
        if not len(places):
            break
    return float(best)
