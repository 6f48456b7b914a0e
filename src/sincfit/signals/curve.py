"""One channel's curve: its patches, joined by a partition of unity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sincfit.core.blending import rise
from sincfit.core.jets import product
from sincfit.signals.patch import Patch
from sincfit.support.arrays import Floats, Ints

# Each patch is least sure at its ends, so this share of an overlap on either side is not blended.
MARGIN = 0.2
# Rounding in start + span must not push a window's last sample into the gap after it.
SLACK = 1e-10
CHUNK = 2**17
NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)


@dataclass(frozen=True)
class Bridge:
    """A straight line over a gap that is too long for any window."""

    left: Patch
    right: Patch

    def jet(self, t: Floats, order: int) -> Floats:
        low = self.left.jet(np.array([self.left.end]), 0)[0, 0]
        high = self.right.jet(np.array([self.right.start]), 0)[0, 0]
        slope = (high - low) / (self.right.start - self.left.end)
        jet = np.zeros((order + 1, len(t)))
        jet[0], jet[1:2] = low + slope * (t - self.left.end), slope
        return jet

    def std(self, t: Floats, orders: list[int]) -> Floats:
        """Nothing is known in here, but that the signal may vary as it does on either side."""
        left, right = self.left, self.right
        jets = np.hstack([patch.jet(patch.knots(), max(orders)) for patch in (left, right)])
        variance = 2 * jets[orders].var(axis=1, keepdims=True)
        variance += left.std(np.array([left.end]), orders) ** 2
        variance += right.std(np.array([right.start]), orders) ** 2
        return np.repeat(np.sqrt(variance), len(t), axis=1)

    def bandwidth(self, t: Floats) -> Floats:
        return np.zeros(len(t))


@dataclass(frozen=True)
class Curve:
    """Patches in order of time. Neighbours are blended where they overlap, or else bridged."""

    patches: tuple[Patch, ...]

    @property
    def period(self) -> float | None:
        first = self.patches[0]
        return first.span if first.terms.periodic else None

    def jet(self, t: Floats, order: int) -> Floats:
        """The value and the derivatives up to `order`, one a row."""
        jet = np.zeros((order + 1, len(t)))
        for part, places, weight in self._shares(t, order):
            jet[:, places] += product(weight, part.jet(t[places], order))
        return jet

    def std(self, t: Floats, orders: list[int]) -> Floats:
        """Overlapping patches rest on the same samples, so their errors add and do not average."""
        std = np.zeros((len(orders), len(t)))
        for part, places, weight in self._shares(t, 0):
            std[:, places] += weight[0] * part.std(t[places], orders)
        return std

    def bandwidth(self, t: Floats) -> Floats:
        bandwidth = np.zeros(len(t))
        for part, places, weight in self._shares(t, 0):
            bandwidth[places] += weight[0] * part.bandwidth(t[places])
        return bandwidth

    def integral(self, t: Floats, order: int) -> Floats:
        """An antiderivative of the derivative of some order, at the times."""
        if self.period is None:
            return self._quadrature(t, order)
        origin = self.patches[0].start
        turns, phase = np.divmod(t - origin, self.period)
        within = self._quadrature(origin + np.append(phase, [0, self.period]), order)
        return np.asarray(within[:-2] + (turns - turns.min()) * within[-1])

    def breaks(self, order: int) -> Floats:
        """The times of the jumps (order 0) or of the kinks (order 1)."""
        parts, seams = self._layout
        times = []
        for part, (low, high) in zip(parts, pairwise(seams.mean(axis=1)), strict=True):
            if isinstance(part, Patch):
                lowest = {each.position: each.order for each in reversed(part.terms.breaks)}
                found = [part.start + part.span * u for u in lowest if lowest[u] == order]
                times += [time for time in found if low <= time < high]
        return np.sort(times) if self.period is None else np.sort(np.mod(times, self.period))

    def knots(self, low: float, high: float) -> Floats:
        """Times in a range, between which the curve is smooth and makes under half a cycle."""
        first, last = self.patches[0], self.patches[-1]
        knots = [self._layout[1].ravel(), _beyond(first, first.start, min(low, first.start))]
        knots += [patch.knots() for patch in self.patches if patch.start < high and patch.end > low]
        knots.append(_beyond(last, last.end, max(high, last.end)))
        return np.unique(np.clip(np.concatenate(knots), low, high))

    def _quadrature(self, t: Floats, order: int) -> Floats:
        edges = np.union1d(self.knots(t.min(), t.max()), t)
        areas = [np.zeros(1)]
        for first in range(0, len(edges) - 1, CHUNK):
            panels = edges[first : first + CHUNK + 1, None]
            half = np.diff(panels, axis=0) / 2
            values = self.jet((panels[:-1] + half * (1 + NODES)).ravel(), order)[order]
            areas.append((values.reshape(-1, len(NODES)) * half) @ WEIGHTS)
        return np.cumsum(np.concatenate(areas))[edges.searchsorted(t)]

    @cached_property
    def _layout(self) -> tuple[list[Patch | Bridge], Floats]:
        """The parts, and around each the spans of time over which one hands over to the next."""
        parts: list[Patch | Bridge] = [self.patches[0]]
        seams = [(-np.inf, -np.inf)]
        for left, right in pairwise(self.patches):
            margin = MARGIN * (left.end - right.start)
            if margin > 0:
                parts.append(right)
                seams.append((right.start + margin, left.end - margin))
            else:
                parts += [Bridge(left, right), right]
                seams += [(left.end + SLACK * left.span,) * 2, (right.start,) * 2]
        return parts, np.array([*seams, (np.inf, np.inf)])

    def _shares(self, t: Floats, order: int) -> Iterator[tuple[Patch | Bridge, Ints, Floats]]:
        """Each part with the places of some times that it serves, and the jet of its weight."""
        parts, seams = self._layout
        ranking = np.argsort(t, kind="stable")
        firsts, stops = t[ranking].searchsorted([seams[:-1, 0], seams[1:, 1]])
        for index in np.flatnonzero(stops > firsts):
            for first in range(firsts[index], stops[index], CHUNK):
                places = ranking[first : min(first + CHUNK, stops[index])]
                (a, b), (c, d), times = seams[index], seams[index + 1], t[places]
                yield parts[index], places, rise(times, a, b, order) - rise(times, c, d, order)


def _beyond(patch: Patch, edge: float, far: float) -> Floats:
    """Knots as dense as the patch's own, from one of its edges outwards."""
    if far == edge:
        return np.zeros(0)
    count = abs(far - edge) / patch.span * len(patch.knots())
    return np.linspace(edge, far, int(min(count, CHUNK)) + 2)
