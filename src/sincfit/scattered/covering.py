"""Covering the points with patches, each as large as the detail in it allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from sincfit.scattered import residuals, rough
from sincfit.scattered.cells import (
    OVERLAP,
    SMALLEST_CELL,
    box_around,
    carry_a_plane,
    halved,
    inside,
    within,
)
from sincfit.scattered.mosaic import AnyPatch, Mosaic
from sincfit.scattered.patch import Limits, Patch, Points, Trial, ball, fit_patch
from sincfit.support.arrays import Floats, Ints, Mask

CROWDED = 0.05  # the mean freedom of the outermost modes, past which more modes would be used
SPLIT_SAMPLES = 0.6  # with fewer samples a mode than this, a patch has modes enough
SPARSE = 600  # points in a cell, whose halves would gain nothing from modes
EXACT = 1e-5  # of the values' spread: a residual that is not worth more patches
WILD_ROUNDS, SCOUTS = 5, 3000
PERIOD, LONGER, LENGTHENINGS = 1.5, 1.6, 2  # in lengths of the box, at first
CLEAN = 1e-3  # of the values' spread: a noise level
SPARE, CLEAR_GAIN = 0.05, 5.0  # a crowding, and a fall in −2 ln of the evidence


@dataclass
class Cover:
    """One covering under way. `wild` and `variance` are filled in for each point as it goes."""

    points: Points
    limits: Limits
    keep_outliers: bool
    advance: Callable[[float], object]
    wild: Mask = field(init=False)
    variance: Floats = field(init=False)

    def whole(self) -> Mosaic:
        count, dimensions = self.points.x.shape
        self.wild, self.variance = np.zeros(count, bool), np.zeros(count)
        cell = np.array([[0.0], [1.0]]).repeat(dimensions, axis=1)
        tiles = list(self._tiles(np.arange(count), cell, None))
        plots = [each for _, each in tiles if isinstance(each, rough.Plot)]
        radial = iter(self._radial(plots) if plots else ())
        patches = (next(radial) if isinstance(each, rough.Plot) else each for _, each in tiles)
        return Mosaic(np.array([cell for cell, _ in tiles]), tuple(patches))

    def _radial(self, plots: list[rough.Plot]) -> list[AnyPatch]:
        patches, least = {}, self.limits.least_variance
        for index, kept, solved in rough.fit_plots(self.points, plots, least, self.keep_outliers):
            plot, patches[index] = plots[index], solved.patch()
            self._record(plot.cell, plot.rows, kept, solved.scatter)
            self.advance(np.prod(plot.cell[1] - plot.cell[0]))
        return [patches[index] for index in range(len(plots))]

    def _record(self, cell: Floats, rows: Ints, kept: Ints, scatter: float) -> None:
        self.variance[rows] = scatter
        if len(kept) < len(rows):
            # At the box's edge the flank of a peak looks wild, so each cell judges only its own.
            self.wild[inside(self.points.x, rows[~np.isin(rows, kept)], cell)] = True

    def _tiles(
        self, rows: Ints, cell: Floats, like: Trial | None
    ) -> Iterator[tuple[Floats, Patch | rough.Plot]]:
        """The cells that this one is cut into, with their patches."""
        box, axis = box_around(cell), None

        @cache
        def in_full() -> tuple[Points, Trial]:
            kept, part, trial = self._fit(rows, box, like)
            self._record(cell, rows, kept, trial.scatter)
            return part, trial

        # What a few points show to be too detailed, all of them would.
        if len(rows) > 2 * SCOUTS and (like is None or like.crowding.sum() > CROWDED):
            scouts = np.random.default_rng(0).choice(rows, SCOUTS, replace=False)
            _, part, like = self._fit(scouts, box, like)
            axis = self._axis_to_cut(part, like)
        if axis is None:
            part, like = in_full()
            axis = self._axis_to_cut(part, like)
        assert like is not None
        is_free = np.isinf(self.limits.bandwidth).all()
        is_ample = not is_free and len(rows) < SPLIT_SAMPLES * len(like.patch.coefficients)
        if axis is None or is_ample or np.ptp(cell[:, axis]) < SMALLEST_CELL:
            self.advance(np.prod(cell[1] - cell[0]))
            yield cell, self._best_period(*in_full()).patch
            return
        if is_free and (len(rows) < SPARSE or rough.is_rough(self.points, rows)):
            tame = np.flatnonzero(~self.wild)
            yield from ((p.cell, p) for p in rough.plots(self.points.x, tame, cell, (tame,)))
            return
        # A patch that is crowded along several axes has halves that would only be cut again.
        is_large = len(rows) > 2 * SPLIT_SAMPLES * len(like.patch.coefficients) / (0.5 + OVERLAP)
        axes = np.flatnonzero((like.crowding > 2 * CROWDED) & is_large & self._open_axes(like))
        for piece in halved(cell, {axis, *axes}):
            own = inside(self.points.x, rows[~self.wild[rows]], box_around(piece))
            if not carry_a_plane(self.points.x.take(own, 0)):
                self.advance(np.prod(piece[1] - piece[0]))
                yield piece, in_full()[1].patch
            else:
                yield from self._tiles(own, piece, like)

    def _fit(self, rows: Ints, box: Floats, like: Trial | None) -> tuple[Ints, Points, Trial]:
        """A patch, fitted again for as long as wild values turn up, after the rows that it kept."""
        for rounds_left in reversed(range(WILD_ROUNDS)):
            part = self.points.at(rows)
            trial = fit_patch(part, box, PERIOD * (box[1] - box[0]), self.limits, like)
            if self.keep_outliers or not rounds_left:
                break
            stated = np.sqrt(self.limits.least_variance)
            wild = residuals.wild_values(within(box, part.x), part.y, trial.residual, stated)
            if not wild.any():
                break
            # A prior that gross values have shaped is a worse start than none.
            is_gross = np.sum(trial.residual[wild] ** 2) > np.sum(trial.residual[~wild] ** 2)
            rows, like = rows[~wild], None if is_gross else trial
        return rows, part, trial

    def _best_period(self, part: Points, trial: Trial) -> Trial:
        """Modes to spare are spent on a longer period, which frees the slopes at the sides."""
        for _ in range(LENGTHENINGS):
            # Clean data are crowded by the sides themselves, however smooth they are.
            if trial.crowding.sum() > SPARE and trial.scatter > CLEAN**2:
                break
            patch = trial.patch
            longer = fit_patch(part, patch.box, LONGER * patch.period, self.limits, trial)
            last, trial = trial, min(trial, longer, key=lambda each: each.cost)
            if last.cost - trial.cost < CLEAR_GAIN:
                break
        return trial

    def _open_axes(self, trial: Trial) -> Mask:
        """Those along which the patch's modes stop short of a stated bandwidth."""
        band = ball(len(trial.crowding))[0]
        return np.asarray(band.half / trial.patch.period < self.limits.bandwidth)

    def _axis_to_cut(self, part: Points, trial: Trial) -> int | None:
        box, open_axes = trial.patch.box, self._open_axes(trial)
        if not open_axes.any() or np.abs(trial.residual).max() < EXACT:
            return None
        crowding, local = trial.crowding * open_axes, within(box, part.x)
        if crowding.sum() < CROWDED and not residuals.has_structure(local, trial.residual):
            return None
        # Detail too fine for the modes to see has no direction, so a long side counts as well.
        return int(np.argmax((crowding + CROWDED * open_axes) * np.sqrt(box[1] - box[0])))
