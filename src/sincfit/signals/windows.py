"""Covering a record with overlapping windows, each as long as its signal allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sincfit.signals.filtering import filtered
from sincfit.signals.local import Limits, LocalFit, Piece, fit_plainly, fit_stray, refined
from sincfit.signals.samples import Samples
from sincfit.support.arrays import Floats

FEWEST_TIMES = 4
FIRST_SIZE, SMALLEST, LARGEST = 1024, 24, 2**20
OVERLAP = 0.2
MOST_GROWTH = 8
USUAL_BREAKS = 10
# A window that fails is cut at a gap that takes this share of its span and this many usual steps.
GAP_SHARE, GAP_STEPS = 0.2, 50
# After searches for tones and warps that did not help, up to this many windows go without one.
LONGEST_REST = 16
# A refinement helps if it lowers the score by this much for each parameter of the plain fit.
HELPFUL = 0.5
# In cycles a sample. Above the first, windows are so short that a filter is worth trying when
# refinements do not help. Above the second there are too few samples a cycle for them to.
WIDE, VERY_WIDE = 0.02, 0.25


def cover(samples: Samples, limits: Limits, advance: Callable[[float], object]) -> Iterator[Piece]:
    """The pieces from first to last. Neighbours overlap, unless a long gap parts them."""
    march = _March(samples, limits)
    while (done := march.done) < len(samples):
        yield march.filtered() or march.solved()
        advance((march.done - done) / len(samples))


@dataclass
class _March:
    """What one window hands on to the next."""

    samples: Samples
    limits: Limits
    done: int = 0  # samples covered
    size: int = FIRST_SIZE  # a guess for the next window
    shareable: int = 0  # how many of the covered samples the next window may use too
    before: LocalFit | None = None  # the last plain fit
    unhelped: int = 0  # thorough windows in a row that refining did not help
    resting: int = 0  # windows to go before the next thorough one
    jumping: bool = False  # whether the last window had several breaks

    def filtered(self) -> Piece | None:
        before = self.before
        if before is None or not self.shareable or self.limits.bandwidth is not None:
            return None
        # Frequent jumps would pass for a steady, wide spectrum, and ring.
        narrowest = WIDE if self.unhelped > 1 or self.limits.steady else VERY_WIDE
        if self.jumping or before.cutoff < narrowest:
            return None
        found = filtered(self.samples, self.done - self.shareable, before.cutoff, self.limits)
        if found is None:
            return None
        piece, self.done = found
        return piece

    def solved(self) -> Piece:
        thorough = self.resting == 0
        plain, fit, stop = self._next_window(thorough)
        if thorough:
            helped = fit.gain > HELPFUL * plain.model.wave_freedom
            self.unhelped = 0 if helped else self.unhelped + 1
            self.resting = min(2**self.unhelped // 4, LONGEST_REST)
        else:
            self.resting -= 1
        parted = stop < len(self.samples) and _is_parted(self.samples.t, stop)
        self.shareable = 0 if parted else int(OVERLAP * plain.size)
        # Breaks fill the plain band, but cost the refined fit no modes.
        terms = fit.model.terms
        guide = fit if terms.breaks and not terms.tones else plain
        growth = min(guide.room, USUAL_BREAKS / max(len(terms.breaks), 1))
        self.size = int(plain.size * np.clip(growth, 0.8, 2))
        self.done, self.before, self.jumping = stop, plain, len(terms.breaks) > 2
        return fit.piece()

    def _next_window(self, thorough: bool) -> tuple[LocalFit, LocalFit, int]:
        """The plain and the refined fit of a window that reaches past `done`, and its stop."""
        samples, size, before = self.samples, self.size, self.before
        end, ceiling = len(samples), LARGEST
        while True:
            size = int(np.clip(size, SMALLEST, ceiling))
            start = self.done - min(self.shareable, max(int(OVERLAP * size), 4))
            stop = _even_stop(start, size, end, may_stretch=ceiling == LARGEST)
            if stop - start < FEWEST_TIMES:
                nearby = samples[max(start - FIRST_SIZE, 0) : stop + FIRST_SIZE]
                stray = fit_stray(samples[start:stop], nearby, self.limits)
                return stray, stray, stop
            plain = fit_plainly(samples[start:stop], self.limits, before, thorough=thorough)
            size = plain.size
            if plain.resolved and plain.room > 2 and stop < end and 2 * size <= ceiling:
                size, before = int(size * min(plain.room, MOST_GROWTH)), plain
                continue
            if not plain.resolved and (gap := _gap(samples.t, start, self.done, stop)):
                end = gap
                continue
            fit = plain
            if not self.limits.steady:
                fit = refined(plain, thorough=thorough or not plain.resolved)
            if fit.resolved or size < 1.5 * SMALLEST:
                return plain, fit, stop
            size = ceiling = int(size * (0.65 if plain.white else 0.5))


def _even_stop(start: int, size: int, end: int, may_stretch: bool) -> int:
    """Where a window stops, so that no sliver is left at the end."""
    left = end - start
    if left <= size * (1.2 if may_stretch else 1) or left < 1.5 * SMALLEST:
        return end
    return start + min(size, int(left * (0.5 + OVERLAP / 2)))


def _gap(t: Floats, start: int, done: int, stop: int) -> int | None:
    """The first sample after the window's longest gap, if it is worth parting the record there."""
    steps = np.diff(t[done:stop])
    if not len(steps) or steps.max() < GAP_SHARE * (t[stop - 1] - t[start]):
        return None
    after = done + 1 + int(np.argmax(steps))
    return after if _is_parted(t, after) else None


def _is_parted(t: Floats, stop: int) -> bool:
    nearby = np.diff(t[max(0, stop - SMALLEST) : stop + SMALLEST])
    return bool(t[stop] - t[stop - 1] > GAP_STEPS * np.median(nearby))
