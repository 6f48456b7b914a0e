"""Periodic curves: folding a record on a period, and finding one that the sampling hides."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from sincfit.core.band import Band
from sincfit.signals.basis import Clock, Terms
from sincfit.signals.breaks import with_breaks
from sincfit.signals.local import Limits, LocalFit, standardised
from sincfit.signals.residuals import is_white
from sincfit.signals.samples import Samples
from sincfit.support.arrays import Floats

HARMONICS = (100, 400, 1200)  # tried in turn
SEARCH_HARMONICS = 30
PHASE_DIGITS = 9
OVERSAMPLING = 4
LARGEST_SEARCH = 2**20  # frequencies
# The periodogram's peak must be exp(this) times less likely than chance allows.
SURPRISE = 9.0


def folded(t: Floats, y: Floats, period: float) -> tuple[float, Floats]:
    """An origin, and each time moved by whole periods into the period that follows it.

    The origin lies where the values are calm, so that no jump falls on the seam.
    """
    phase = np.round(t / period % 1, PHASE_DIGITS) % 1
    order = np.argsort(phase, kind="stable")
    steps = np.abs(y[order] - np.roll(y[order], 1))
    calmest = np.argmin(uniform_filter1d(steps**2, len(t) // 8 + 1, mode="wrap"))
    origin = phase[order[calmest]]
    return origin * period, (origin + (phase - origin) % 1) * period


def fit_periodic(samples: Samples, limits: Limits, origin: float, period: float) -> LocalFit:
    """A Fourier series, with any jumps and kinks, through samples that are already folded."""
    for harmonics in HARMONICS:
        fit = _series(samples, limits, origin, period, harmonics)
        # Past the first size, each of the many solves of a search for breaks would be slow.
        if limits.bandwidth is None and harmonics == HARMONICS[0]:
            model = with_breaks(fit.model)
            fit = replace(fit, model=model, white=is_white(model))
        if fit.resolved or 2 * harmonics > len(samples):
            break
    return fit


def _series(
    samples: Samples, limits: Limits, origin: float, period: float, harmonics: int
) -> LocalFit:
    offset, scale, window = standardised(samples, limits, origin, period, harmonics, slope=False)
    model = window.fit(Clock(1.0), Terms(degree=0, periodic=True), None)
    return LocalFit(origin, period, offset, scale, len(samples), model, is_white(model))


def fast_cycle(t: Floats, y: Floats, weight: Floats) -> float | None:
    """The frequency of a cycle too fast for the mean spacing, if uneven samples show one."""
    span = t[-1] - t[0]
    lowest, highest = len(t) / 4, span / 2 / np.quantile(np.diff(t), 0.1)
    half = int(min(OVERSAMPLING * highest, LARGEST_SEARCH))
    if half < 3 * OVERSAMPLING * lowest:
        return None
    y = y - np.average(y, weights=weight)
    sums = Band((half,)).project(weight * y, 2 * np.pi / OVERSAMPLING * (t - t[0]) / span)
    power = sums[half:] ** 2 + sums[half::-1] ** 2
    peak = int(np.argmax(power))
    share = power[peak] / (weight.sum() * (weight @ y**2) + 1e-300)
    # Samples in a clump share their errors, and so count as fewer.
    alike = max(float(y[1:] @ y[:-1] / (y @ y + 1e-300)), 0)
    surprise = -(len(t) * (1 - alike) / (1 + alike) - 3) / 2 * np.log1p(
        -min(share, 0.999)
    ) - np.log(half)
    return (
        peak / OVERSAMPLING / span
        if peak >= OVERSAMPLING * lowest and surprise > SURPRISE
        else None
    )


def hidden_period(samples: Samples, limits: Limits) -> float | None:
    """The period of a fast cycle, if the whole record repeats with it."""
    if (rough := fast_cycle(samples.t, samples.y, samples.weight)) is None:
        return None
    y, span = samples.y, samples.t[-1] - samples.t[0]
    frequency, fit = _sharpened(samples, limits, rough, 1 / OVERSAMPLING / span)
    # Two unequal humps a period, as in an eclipsing binary, peak at twice the true frequency.
    halved, longer = _sharpened(samples, limits, frequency / 2, 0.02 / span)
    if longer.model.score < fit.model.score - 2 * SURPRISE:
        frequency, fit = halved, longer
    # Slow wandering also makes peaks, but then a sample's neighbour predicts it better.
    between_neighbours = np.mean(np.diff(y) ** 2) / 2
    explains = np.mean(fit.model.residual**2) * fit.scale**2 < between_neighbours
    return 1 / frequency if explains else None


def _sharpened(
    samples: Samples, limits: Limits, frequency: float, step: float
) -> tuple[float, LocalFit]:
    """The nearby frequency on which the folded record has the greatest evidence."""
    from scipy.optimize import minimize_scalar

    def fit_at(shift: float) -> LocalFit:
        period = 1 / (frequency + shift * step)
        phase = samples.t % period
        ordered = replace(samples, t=phase)[np.argsort(phase)]
        return _series(ordered, limits, 0.0, period, SEARCH_HARMONICS)

    best = minimize_scalar(
        lambda shift: fit_at(shift).model.score, bounds=(-1, 1), options={"xatol": 1e-4}
    )
    return frequency + float(best.x) * step, fit_at(float(best.x))
