"""Covering a record with overlapping windows, each as long as its signal allows."""

from collections.abc import Callable, Iterator

import numpy as np

from sincfit.signals.local import Limits, LocalFit, fit_plainly, fit_stray, refined
from sincfit.signals.samples import Samples
from sincfit.support.arrays import Floats

FEWEST_TIMES = 4
FIRST_SIZE, SMALLEST, LARGEST = 1024, 24, 2**20
OVERLAP = 0.2
TARGET_LOAD = 0.72
MOST_GROWTH = 8
# A window that fails is cut at a gap that takes this share of its span and this many usual steps.
GAP_SHARE, GAP_STEPS = 0.2, 50
# After searches for tones and warps that found nothing, up to this many windows go without one.
LONGEST_REST = 16


def cover(
    samples: Samples, limits: Limits, advance: Callable[[float], object]
) -> Iterator[LocalFit]:
    """The windows from first to last. Neighbours overlap, unless a long gap parts them."""
    done, size, shareable = 0, FIRST_SIZE, 0
    before: LocalFit | None = None
    rest = resting = 0
    while done < len(samples):
        plain, fit, start, stop = _next_window(
            samples, limits, done, size, shareable, before, thorough=resting == 0
        )
        if resting:
            resting -= 1
        else:
            helped = fit.model.terms.tones or len(fit.model.clock.warp) > 1
            rest = 0 if helped else min(2 * rest + 1, LONGEST_REST)
            resting = rest // 2
        yield fit
        advance((stop - done) / len(samples))
        parted = stop < len(samples) and _is_parted(samples.t, stop)
        shareable = 0 if parted else int(OVERLAP * (stop - start))
        size = int((stop - start) * np.clip(_room(plain), 0.8, 2))
        done, before = stop, plain


def _next_window(
    samples: Samples,
    limits: Limits,
    done: int,
    size: int,
    shareable: int,
    before: LocalFit | None,
    thorough: bool,
) -> tuple[LocalFit, LocalFit, int, int]:
    """The plain and the refined fit of a window that reaches past `done`, and its samples' range."""
    end, ceiling = len(samples), LARGEST
    while True:
        size = int(np.clip(size, SMALLEST, ceiling))
        start = done - min(shareable, max(int(OVERLAP * size), 4))
        stop = _even_stop(start, size, end, may_stretch=ceiling == LARGEST)
        if stop - start < FEWEST_TIMES:
            stray = fit_stray(
                samples[start:stop], samples[max(start - 500, 0) : stop + 500], limits
            )
            return stray, stray, start, stop
        plain = fit_plainly(samples[start:stop], limits, before)
        size = stop - start
        if plain.resolved and _room(plain) > 2 and stop < end and 2 * size <= ceiling:
            size, before = int(size * min(_room(plain), MOST_GROWTH)), plain
            continue
        fit = refined(plain, thorough=thorough or not plain.resolved)
        if fit.resolved:
            return plain, fit, start, stop
        if (gap := _gap(samples.t, start, done, stop)) is not None:
            end = gap
        elif size < 1.5 * SMALLEST:
            return plain, fit, start, stop
        else:
            size = ceiling = int(size * (0.65 if plain.white else 0.5))


def _room(fit: LocalFit) -> float:
    """How many times longer the window could be."""
    window = fit.model.window
    if window.is_limited:
        return 0.95 * window.max_half / (window.max_frequency * fit.model.clock.period)
    return TARGET_LOAD / max(fit.load, 1e-3)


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
