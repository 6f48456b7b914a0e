"""Records, smoothed and reduced to the nodes at which the states are estimated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from sincfit.dynamics.inputs import Curve, measured_input
from sincfit.signals.fitting import fit_series
from sincfit.signals.inputs import measurements
from sincfit.signals.result import Fit
from sincfit.support.arrays import Floats, Ints, Mask

# Samples are pooled down to this many nodes a cycle of the highest frequency.
NODES_A_CYCLE = 4
NODES_A_HOLD = 8  # at least, in the usual time for which a held input keeps its value
# A longer gap is not followed through; the record continues after it as if it were a new one.
LONGEST_GAP = 12  # usual steps
MOST_FILLING = 2000  # nodes
# Noise below this share of the spread is not relied on, since integration has errors of its own.
LEAST_NOISE = 1e-4
AT_REST = 0.3  # the search's interest in a node where nothing moves; the mean motion adds 1
SURE_OF_NOISE, MOST_EXCESS = 200, 1.5


@dataclass(frozen=True)
class Record:
    """One run of an experiment: its samples, with wild values blanked, and curves through them."""

    t: Floats
    y: Floats
    smooth: Fit
    inputs: tuple[Curve, ...]
    held: tuple[bool, ...]  # whether each input keeps its value until its next sample

    @classmethod
    def of(
        cls,
        t: Floats,
        y: Floats,
        inputs: Floats,
        names: Sequence[str],
        hold: bool | None,
        steady: bool,
    ) -> "Record":
        smooth = fit_series(measurements(t, y, names=names), steady=steady)
        drives = [measured_input(t, values, hold) for values in inputs.T]
        curves, held = tuple(curve for curve, _ in drives), tuple(held for _, held in drives)
        return cls(t, np.where(smooth.outliers, np.nan, y), smooth, curves, held)

    @cached_property
    def residual(self) -> Floats:
        """Of the samples about the curves, row for row."""
        return self.y - self.states(self.t, 1)

    def states(self, t: Floats, order: int, nu: int = 0) -> Floats:
        """The curves' values, and velocities if the order is 2, differentiated `nu` times."""
        return np.hstack([self.smooth(t, nu + k, extrapolate=True) for k in range(order)])

    def drive(self, t: Floats) -> Floats:
        return np.column_stack([*(curve(t) for curve in self.inputs), t])


@dataclass(frozen=True)
class Nodes:
    """The nodes of all records, one after another. Arrays are (n,) or (n, states)."""

    records: tuple[Record, ...]
    record: Ints  # to which each node belongs
    t: Floats
    y: Floats  # the mean of the samples near the node, or the curve if there are none
    count: Floats  # of those samples
    scatter: Floats  # their sum of squares about the curve
    start: Floats  # the curves' states
    rate: Floats  # and those states' derivatives
    linked: Mask  # whether the system is followed from this node to the next
    _drives: dict[int, Floats] = field(default_factory=dict, compare=False)

    @cached_property
    def left(self) -> Ints:
        """The node at which each link starts."""
        return np.flatnonzero(self.linked)

    @cached_property
    def steps(self) -> Floats:
        return self.t[self.left + 1] - self.t[self.left]

    @cached_property
    def step(self) -> float:
        return float(np.median(self.steps))

    @cached_property
    def spread(self) -> Floats:
        size = np.abs(self.start).max(axis=0)
        return np.asarray(np.maximum(self.start.std(axis=0), np.where(size > 0, 1e-7 * size, 1)))

    @cached_property
    def speed(self) -> Floats:
        """The typical size of each state's derivative."""
        slowest = self.spread / self.steps.sum()
        return np.asarray(np.maximum(np.sqrt(np.mean(self.rate**2, axis=0)), slowest))

    @cached_property
    def curve_noise(self) -> Floats:
        """The noise about the curves, which owes nothing to any equations; for each state."""
        sizes = [len(record.t) for record in self.records]
        noise = [np.asarray(record.smooth.noise) ** 2 for record in self.records]
        deviations = np.zeros_like(self.spread)
        deviations[: len(noise[0])] = np.sqrt(np.average(noise, axis=0, weights=sizes))
        return np.maximum(deviations, self.least_noise)

    @cached_property
    def least_noise(self) -> Floats:
        return LEAST_NOISE * self.spread

    @cached_property
    def most_noise(self) -> Floats:
        """Given enough samples the curves show the noise, and any further misfit must be slip."""
        sure = self.count.sum(axis=0) >= SURE_OF_NOISE * len(self.records)
        return np.where(sure, MOST_EXCESS * self.curve_noise, np.inf)

    @cached_property
    def is_measured(self) -> Mask:
        return np.asarray(self.count.any(axis=0))

    @cached_property
    def held(self) -> tuple[bool, ...]:
        return tuple(map(any, zip(*(record.held for record in self.records), strict=True)))

    @cached_property
    def own_drive(self) -> Floats:
        """The inputs and the time at the nodes themselves, as (inputs + 1, n)."""
        return self.drive_at(np.arange(len(self.t)), self.t)

    def drive_at(self, nodes: Ints, t: Floats) -> Floats:
        """The inputs and the time (inputs + 1, n), at times in the records of the given nodes."""
        drive = np.empty((len(t), len(self.held) + 1))
        order = np.argsort(self.record[nodes], kind="stable")
        indices, firsts = np.unique(self.record[nodes[order]], return_index=True)
        for index, own in zip(indices, np.split(order, firsts[1:]), strict=False):
            drive[own] = self.records[index].drive(t[own])
        return drive.T

    def drive_over(self, nodes: Ints, steps: Floats, substeps: int) -> Floats:
        """At every half substep of steps from the nodes, as the flow takes it."""
        # A held input changes at the nodes, so the ends are read just inside the step.
        inset = 1e-4 * any(self.held)
        t = self.t[nodes] + np.linspace(inset, 1 - inset, 2 * substeps + 1)[:, None] * steps
        drive = self.drive_at(np.tile(nodes, len(t)), t.ravel())
        return np.ascontiguousarray(drive.reshape(-1, *t.shape).transpose(1, 0, 2))

    def drive(self, substeps: int) -> Floats:
        if substeps not in self._drives:
            self._drives[substeps] = self.drive_over(self.left, self.steps, substeps)
        return self._drives[substeps]

    def relinked(self, linked: Mask) -> "Nodes":
        return replace(self, _drives={}, linked=linked)

    def thinned(self, most: int, stretches: int = 8) -> "Nodes":
        """At most `most` nodes, in a few stretches that lie mostly where the states move."""
        if len(self.t) <= most:
            return self
        from scipy.optimize import isotonic_regression

        length, motion = most // stretches, np.mean((self.rate / self.speed) ** 2, axis=1)
        total = np.cumsum(motion + AT_REST)
        middles = total.searchsorted(total[-1] * (np.arange(stretches) + 0.5) / stretches)
        # Stretches that would overlap are moved apart, about their common middle.
        before = length * np.arange(stretches)
        slack = isotonic_regression(middles - length // 2 - before).x.astype(int)
        firsts = before + np.clip(slack, 0, len(self.t) - length * stretches)
        kept = (firsts[:, None] + np.arange(length)).ravel()
        arrays = {name: getattr(self, name)[kept] for name in _PER_NODE}
        arrays["linked"] &= np.diff(kept, append=-1) == 1
        return replace(self, _drives={}, **arrays)


_PER_NODE = "record", "t", "y", "count", "scatter", "start", "rate", "linked"


def nodes_of(records: Sequence[Record], order: int, fewest: int) -> Nodes:
    """No record is pooled down to under `fewest` nodes."""
    parts = [_record_nodes(record, index, order, fewest) for index, record in enumerate(records)]
    arrays: list[Any] = [np.concatenate(each) for each in zip(*parts, strict=True)]
    return Nodes(tuple(records), *arrays)


def _record_nodes(record: Record, index: int, order: int, fewest: int) -> tuple[np.ndarray, ...]:
    rows = np.flatnonzero(np.isfinite(record.t) & np.isfinite(record.y).any(axis=1))
    rows = rows[np.argsort(record.t[rows], kind="stable")]
    t = record.t[rows]
    firsts = _bin_starts(record, t, fewest)
    # Only residuals are averaged, so no peak is flattened.
    residual = record.residual[rows]
    known = np.isfinite(residual)
    residual[~known] = 0
    count = np.add.reduceat(known.astype(float), firsts)
    mean = np.add.reduceat(residual, firsts) / np.maximum(count, 1)
    scatter = np.maximum(np.add.reduceat(residual**2, firsts) - count * mean**2, 0)
    sampled = t[0] + np.add.reduceat(t - t[0], firsts) / np.diff(firsts, append=len(t))
    start, rate = record.states(sampled, order), record.states(sampled, order, 1)
    fastest = np.max(np.abs(rate) / (start.std(axis=0) + 1e-7 * np.abs(start).max() + 1e-300))
    times, places, linked = _with_gaps_filled(sampled, fastest)
    if len(times) > len(sampled):
        start, rate = record.states(times, order), record.states(times, order, 1)

    def at_nodes(values: Floats) -> Floats:
        full = np.zeros_like(start)
        full[places, : values.shape[1]] = values
        return full

    which, y = np.full(len(times), index), start + at_nodes(mean)
    return which, times, y, at_nodes(count), at_nodes(scatter), start, rate, linked


def _bin_starts(record: Record, t: Floats, fewest: int) -> Ints:
    """The first of each run of the sorted times that is pooled into a node."""
    steps = np.diff(np.unique(t))
    usual = np.median(steps)
    covered = np.minimum(steps, LONGEST_GAP * usual).sum()
    cycles = covered * np.max(record.smooth.bandwidth)
    spacing = covered / max(NODES_A_CYCLE * cycles, fewest)
    levels = np.reshape([curve(t) for curve in compress(record.inputs, record.held)], (-1, len(t)))
    changes = 1 + np.flatnonzero(np.diff(levels).any(axis=0))
    if len(changes):
        spacing = min(spacing, np.median(np.diff(t[np.r_[0, changes, -1]])) / NODES_A_HOLD)
    # A whole number of even steps gives even bins, and half a step keeps samples off their edges.
    width = usual * max(np.floor(spacing / usual), 1)
    bins = (t - t[0] + usual / 2) // width
    # Samples that need no pooling stay apart, however unevenly they lie.
    apart = width == usual and (len(steps) < fewest or len(changes) > 0)
    firsts = np.flatnonzero(np.diff(t if apart else bins, prepend=-np.inf))
    # A held input must not change along a link, so the time of each change is a node by itself.
    edges = np.concatenate([t.searchsorted(t[changes], side) for side in ("left", "right")])
    return np.union1d(firsts, edges[edges < len(t)])


def _with_gaps_filled(t: Floats, fastest: float) -> tuple[Floats, Ints, Mask]:
    """Times with empty nodes in the short gaps, the places of the given ones, and the links."""
    steps = np.diff(t) / median_filter(np.diff(t), 21, mode="mirror")
    # Where samples thin out, the fast motion has died down but would still upset the integration.
    longest = max(3 * np.median(np.diff(t)), 4 / (fastest + 1e-300), np.ptp(t) / MOST_FILLING)
    needed = np.maximum(steps / 1.6, np.diff(t) / longest)
    parts = np.where(steps > LONGEST_GAP, 1, np.ceil(needed)).astype(int)
    places = np.append(0, np.cumsum(parts))
    linked = np.append(np.repeat(steps <= LONGEST_GAP, parts), False)
    return np.interp(np.arange(places[-1] + 1), places, t), places, linked
