"""One channel's curve: its patches, joined by a partition of unity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sincfit.core.blending import rise
from sincfit.core.jets import product
from sincfit.signals.patch import Patch
from sincfit.support.arrays import Floats, Ints

# Each patch is least sure at its ends, so this share of an overlap on either side is not blended.
MARGIN = 0.2
CHUNK = 2**17
NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)


@dataclass(frozen=True)
class Curve:
    """Where two patches do not overlap, a straight line bridges the gap between them."""

    patches: tuple[Patch, ...]

    @property
    def period(self) -> float | None:
        first = self.patches[0]
        return first.span if first.terms.periodic else None

    def jet(self, t: Floats, order: int) -> Floats:
        """The value and the derivatives up to `order`, one a row."""
        jet, ranking = np.zeros((order + 1, len(t))), _Ranking(t)
        for patch, places, weight in self._shares(ranking, order):
            jet[:, places] += product(weight, patch.jet(t[places], order))
        for left, right, places, across in self._bridges(ranking):
            low, high = left.jet(_end(left), 0)[0, 0], right.jet(_start(right), 0)[0, 0]
            jet[0, places] = low + (high - low) * across
            jet[1:2, places] = (high - low) / (_start(right) - _end(left))
        return jet

    def std(self, t: Floats, orders: list[int]) -> Floats:
        """Overlapping patches rest on the same samples, so their errors add and do not average."""
        std, ranking = np.zeros((len(orders), len(t))), _Ranking(t)
        for patch, places, weight in self._shares(ranking, 0):
            std[:, places] += weight[0] * patch.std(t[places], orders)
        for left, right, places, _ in self._bridges(ranking):
            # Nothing is known in there, but that the signal may vary as it does on either side.
            jets = np.hstack([patch.jet(patch.knots(), max(orders)) for patch in (left, right)])
            ends = np.hypot(left.std(_end(left), orders), right.std(_start(right), orders))
            std[:, places] = np.hypot(np.sqrt(2) * jets[orders].std(axis=1, keepdims=True), ends)
        return std

    def bandwidth(self, t: Floats) -> Floats:
        bandwidth = np.zeros(len(t))
        for patch, places, weight in self._shares(_Ranking(t), 0):
            bandwidth[places] += weight[0] * patch.bandwidth(t[places])
        return bandwidth

    def integral(self, t: Floats, order: int) -> Floats:
        """Of the derivative of some order, from the earliest of the times to each."""
        if self.period is not None:
            turns, phase = np.divmod(t - self.patches[0].start, self.period)
            parts = self._quadrature(
                self.patches[0].start + np.append(phase, [0, self.period]), order
            )
            return np.asarray(parts[:-2] + (turns - turns.min()) * parts[-1])
        return self._quadrature(t, order)

    def breaks(self, order: int) -> Floats:
        """The times of the jumps (order 0) or of the kinks (order 1)."""
        borders = np.concatenate([[-np.inf], self._seams.mean(axis=1), [np.inf]])
        times = []
        for patch, low, high in zip(self.patches, borders[:-1], borders[1:], strict=True):
            lowest = {each.position: each.order for each in reversed(patch.terms.breaks)}
            found = [patch.start + patch.span * u for u in lowest if lowest[u] == order]
            times += [time for time in found if low <= time < high]
        return np.sort(times)

    def knots(self, low: float = -np.inf, high: float = np.inf) -> Floats:
        """Times between which the curve is smooth and makes under half an oscillation."""
        near = [p.knots() for p in self.patches if p.start < high and p.start + p.span > low]
        knots = np.unique(np.concatenate([self._seams.ravel(), *near]))
        return knots[(knots >= low) & (knots <= high)]

    def _quadrature(self, t: Floats, order: int) -> Floats:
        low, high = t.min(), t.max()
        first, last = self.patches[0], self.patches[-1]
        beyond = []
        for patch, edge, far in (first, first.start, low), (last, _end(last)[0], high):
            panels = abs(far - edge) / patch.span * len(patch.knots())
            outwards = np.linspace(edge, far, int(min(panels, CHUNK)) + 2)
            beyond.append(outwards if (far < edge) == (far == low) and self.period is None else [])
        edges = np.unique(np.clip(np.concatenate([self.knots(low, high), t, *beyond]), low, high))
        half = np.diff(edges)[:, None] / 2
        values = self.jet((edges[:-1, None] + half * (1 + NODES)).ravel(), order)[order]
        areas = (values.reshape(-1, len(NODES)) * half) @ WEIGHTS
        return np.append(0, np.cumsum(areas))[edges.searchsorted(t)]

    @cached_property
    def _seams(self) -> Floats:
        """For each two neighbours, the times at which the first hands over to the second."""
        ends = np.array([patch.start + patch.span for patch in self.patches[:-1]])
        starts = np.array([patch.start for patch in self.patches[1:]])
        margin = MARGIN * np.maximum(ends - starts, 0)
        return np.sort(np.column_stack([starts + margin, ends - margin]), axis=1)

    def _is_gap(self, seam: int) -> bool:
        return bool(self.patches[seam + 1].start > _end(self.patches[seam])[0])

    def _shares(self, ranking: "_Ranking", order: int) -> Iterator[tuple[Patch, Ints, Floats]]:
        """Each patch with the places of the times that it serves, and the jet of its weight."""
        last = len(self.patches) - 1
        for index, patch in enumerate(self.patches):
            blends_in = index > 0 and not self._is_gap(index - 1)
            blends_out = index < last and not self._is_gap(index)
            low = self._seams[index - 1, int(not blends_in)] if index > 0 else -np.inf
            high = self._seams[index, int(blends_out)] if index < last else np.inf
            within = ranking.between(low, high + SLACK * patch.span * (not blends_out))
            for first in range(0, len(within), CHUNK):
                places = within[first : first + CHUNK]
                t = ranking.t[places]
                if blends_in:
                    weight = rise(t, low, self._seams[index - 1, 1], order)
                else:
                    weight = np.zeros((order + 1, len(t)))
                    weight[0] = 1
                if blends_out:
                    weight -= rise(t, self._seams[index, 0], high, order)
                yield patch, places, weight

    def _bridges(self, ranking: "_Ranking") -> Iterator[tuple[Patch, Patch, Ints, Floats]]:
        """The patches on both sides of each gap, the places in it, and how far across they lie."""
        for seam, (low, high) in enumerate(self._seams):
            if self._is_gap(seam):
                left, right = self.patches[seam : seam + 2]
                places = ranking.between(low + SLACK * left.span, high)
                places = places[
                    (ranking.t[places] > low + SLACK * left.span) & (ranking.t[places] < high)
                ]
                if len(places):
                    yield left, right, places, (ranking.t[places] - low) / (high - low)


# Rounding in start + span must not push a window's last sample into the gap after it.
SLACK = 1e-10


class _Ranking:
    """Finds the times in a range without reading them all."""

    def __init__(self, t: Floats) -> None:
        self.t = t
        self._order = np.argsort(t, kind="stable")
        self._sorted = t[self._order]

    def between(self, low: float, high: float) -> Ints:
        return self._order[
            self._sorted.searchsorted(low) : self._sorted.searchsorted(high, "right")
        ]


def _start(patch: Patch) -> Floats:
    return np.array([patch.start])


def _end(patch: Patch) -> Floats:
    return np.array([patch.start + patch.span])
