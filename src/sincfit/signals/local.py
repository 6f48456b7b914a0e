"""Fitting one window: a plain band first, then whichever refinements the evidence supports."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sincfit.signals.basis import Clock, Terms
from sincfit.signals.breaks import has_too_many_jumps, with_breaks
from sincfit.signals.model import ENOUGH_GAIN, Model, Window, best_of, padded_period
from sincfit.signals.patch import Patch
from sincfit.signals.prior import Spectrum
from sincfit.signals.residuals import MINUTE, is_white, noise_profile
from sincfit.signals.samples import Samples
from sincfit.signals.tones import with_tones
from sincfit.signals.trends import with_trend
from sincfit.signals.warping import on_sampling_clock, warped
from sincfit.support.arrays import Floats

# Cycles a period that one window solves for. The cost of a sample grows as its square.
MAX_HALF = 100
USUAL_PERIOD = 1.3
# The share of those modes that a window aims to fill, leaving the rest for the spectrum's tail.
TARGET_LOAD = 0.72
# Modes a little past the Nyquist frequency let the error bars count aliasing.
PAST_NYQUIST = 1.1
# More than chance would gain by fitting the spectrum's three parameters anew.
GOOD_REASON = 6.0
# The prior and the warp were fitted to the samples, so the posterior alone is too sure. These
# widenings make 95% bands hold about 95% of the truth on a range of simulated signals.
CAUTION, WARP_CAUTION = 1.06, 0.11
# Refinements work on this many bins a mode, so their cost does not grow with the samples.
BINS_A_MODE = 4
SCOUTS = 4096  # samples of a long window, on which breaks are tried first
# Rounding in the normal equations hides noise below about this share of the signal.
PRECISION = 1e-6


@dataclass(frozen=True)
class Limits:
    """What the user, or the data's own rounding, has settled."""

    bandwidth: float | None = None
    least_variance: float = 0.0  # of the noise in a sample of weight 1
    steady: bool = False  # whether the signal is alike throughout, so that one band will do


@dataclass(frozen=True)
class Piece:
    """All that is kept of a window: its patch, and what it showed about its samples."""

    patch: Patch
    count: float  # measurements
    noise_variance: float  # as measured, for a sample of weight 1
    sparse: bool  # whether the slope still has much of its power at the Nyquist frequency


@dataclass(frozen=True)
class LocalFit:
    """A window's model, with the change of units that leads back to the record."""

    start: float
    span: float
    offset: float
    scale: float
    size: int  # samples, before any binning
    model: Model
    white: bool  # whether the residual looks like noise
    gain: float = 0.0  # the fall in the score that refining brought
    noise_profile: Floats | float = 1.0  # by which the weights were divided

    @property
    def cutoff(self) -> float:
        """In cycles a sample."""
        return min(self.model.spectrum.cutoff / self.size, 0.5)

    @property
    def room(self) -> float:
        """How many times longer the window could be before the solver runs short of modes."""
        window, spectrum = self.model.window, self.model.spectrum
        cycles = window.max_half / self.model.clock.period
        for_sampling = 0.98 * cycles / window.max_frequency
        for_signal = TARGET_LOAD * cycles / spectrum.cutoff if spectrum.height > 0 else np.inf
        return for_sampling if window.is_limited else max(for_sampling, for_signal)

    @cached_property
    def resolved(self) -> bool:
        """Whether a shorter window, with more modes a unit of time, would find nothing more."""
        window = self.model.window
        if window.max_frequency * self.model.clock.period < window.max_half + 1:
            return True
        # Breaks this close together may be standing in for modes that the solver lacks.
        terms = self.model.terms
        sizes = zip(terms.breaks, np.abs(self.model.amplitudes[terms.break_columns]), strict=True)
        places = {b.position for b, size in sizes if size > MINUTE * window.max_half**b.order}
        crowded = np.diff(sorted({0, 1, *places})).min() < 1 / window.max_half
        return self.white and self.room > TARGET_LOAD and not (window.is_limited or crowded)

    def piece(self) -> Piece:
        model, window = self.model, self.model.window
        posterior = model.solution.posterior
        left = max(window.noise.count - model.wave_freedom - len(model.amplitudes), 1)
        # Student's t over the normal at 95%, for a noise level that few residuals measured.
        widening = 1 + 1.2 / left + 2 / left**2 if model.solution.variance > window.floor else 1
        if model.is_exact and window.floor == window.rounding:
            # The solver's rounding does not average out over the samples as noise does.
            widening = np.sqrt(window.noise.count / (model.wave_freedom + len(model.amplitudes)))
        warp_caution = WARP_CAUTION * (1 + 5 / max(model.spectrum.cutoff, 2))
        patch = Patch(
            start=self.start,
            span=self.span,
            offset=self.offset,
            scale=self.scale,
            noise=widening * float(np.sqrt(model.solution.variance)),
            caution=CAUTION + warp_caution * (len(model.clock.warp) > 1),
            cutoff=max(
                model.spectrum.cutoff * (model.wave_freedom > 0.5), (model.terms.degree - 1) / 2, 0
            ),
            nyquist=window.max_frequency / PAST_NYQUIST,
            clock=model.clock,
            terms=model.terms,
            information=posterior.information,
            deviations=posterior.deviations,
            coefficients=posterior.coefficients,
            amplitudes=posterior.amplitudes,
        )
        # The model's own variance has a floor, which would misreport exact data.
        variance = min(model.squares / left, model.solution.variance) * self.scale**2
        frequency = np.linspace(0, self.size / 2, 33)
        ratio = np.exp(model.spectrum.log_ratio(frequency))
        slope_power = ratio * frequency**2
        sparse = ratio[-1] > 1 and slope_power[-1] > 0.1 * slope_power.max()
        variance *= float(np.mean(self.noise_profile))
        return Piece(
            patch,
            window.noise.count,
            variance,
            bool(sparse or (left == 1 and self.size < 12) or not self.resolved),
        )


def fit_plainly(
    samples: Samples, limits: Limits, before: LocalFit | None, *, thorough: bool
) -> LocalFit:
    """One bandwidth and a straight line.

    The search starts from the window `before`. Unless `thorough`, it moves only for good reason.
    """
    start, span = float(samples.t[0]), float(samples.t[-1] - samples.t[0])
    offset, scale, window = standardised(samples, limits, start, span, MAX_HALF)
    guess, period = None, USUAL_PERIOD
    if before is not None and before.model.wave_freedom > 3:
        guess = before.model.spectrum.stretched(span / before.span)
        period = padded_period(guess)
    if window.is_limited:
        period = max(period, padded_period(Spectrum(np.log(window.max_frequency), 0, 0)))
    enough_gain = ENOUGH_GAIN if guess is None else GOOD_REASON / 2 if thorough else GOOD_REASON
    model = window.fit(Clock(period), Terms(), guess, enough_gain).well_padded()
    white = is_white(model)
    widest = min(window.max_frequency, MAX_HALF / model.clock.period)
    if not white and model.spectrum.cutoff < widest / 2:
        # A search from a narrow band cannot feel a faint signal far above it.
        wide = Spectrum(np.log(0.8 * widest), max(model.spectrum.height, 8), 1.5)
        model = best_of(model, window.fit(Clock(min(period, USUAL_PERIOD)), Terms(), wide))
        white = is_white(model)
    return LocalFit(start, span, offset, scale, len(samples), model, white)


def refined(plain: LocalFit, *, thorough: bool) -> LocalFit:
    """With breaks and a varying noise level; if `thorough`, also with tones and a warp."""
    model = plain.model
    if model.window.is_limited:
        return plain
    if model.is_exact:
        return replace(plain, model=with_trend(model))
    if plain.size > 2 * BINS_A_MODE * model.band_limit:
        if not plain.white:
            model = with_breaks(model) if _breaks_may_do(plain) else model
            if model is plain.model or not is_white(model):
                return plain
        model = _binned(model)
    if len(model.x) > model.band_limit and has_too_many_jumps(model):
        return replace(plain, white=False)
    best = _best_form(model, thorough)
    white = plain.white if best is plain.model else is_white(best)
    fit = replace(plain, model=best, white=white, gain=model.score - best.score)
    if not white or (profile := noise_profile(best)) is None:
        return fit
    window = model.window.reweighted(1 / profile)
    best = _best_form(window.fit(model.clock, model.terms, model.spectrum), thorough)
    return replace(fit, model=best, noise_profile=profile)


def fit_stray(few: Samples, record: Samples, limits: Limits) -> LocalFit:
    """A level through too few samples to fit, with errors as wide as the record suggests."""
    scale = float(np.std(record.y)) or 1.0
    variance = max(float(np.median(np.diff(record.y) ** 2)), limits.least_variance) / scale**2
    start, span = float(few.t[0]), float(max(np.ptp(few.t), np.median(np.diff(record.t))))
    unit = replace(few, t=(few.t - start) / span, y=(few.y - few.y[0]) / scale)
    window = Window(
        replace(unit, scatter=few.scatter / scale**2), variance + 1e-12, 0, MAX_HALF, 1.0
    )
    guess = Spectrum(-1.0, -float(np.log(window.floor)), 2.5)
    model = window.fit(Clock(4.0), Terms(degree=0), guess)
    return LocalFit(start, span, float(few.y[0]), scale, len(few), model, white=True)


def standardised(
    samples: Samples, limits: Limits, start: float, span: float, max_half: int, slope: bool = True
) -> tuple[float, float, Window]:
    """The offset and scale of the values, and the window in those units."""
    u = (samples.t - start) / span
    offset = float(samples.y[0] + np.mean(samples.y - samples.y[0]))
    y = samples.y - offset
    scale = float(np.sqrt(np.mean(y**2) + samples.scatter.sum() / samples.weight.sum()))
    scale = max(scale, np.sqrt(limits.least_variance), 1e-9 * abs(offset), 1e-140)
    y /= scale
    centred = u - u.mean()
    bend = np.mean((y - slope * centred * (centred @ y) / (centred @ centred)) ** 2)
    rounding = (
        PRECISION**2 * bend * max(1, len(u) / 100) + (1e-10 + 1e-15 * abs(offset) / scale) ** 2
    )
    rounding *= samples.weight.mean()
    floor = max(rounding, limits.least_variance / scale**2)
    unit = Samples(u, y, samples.weight, samples.scatter / scale**2, samples.count)
    frequency = _highest_frequency(u)
    window = Window(unit, floor, rounding, max_half, frequency)
    if limits.bandwidth is not None:
        # Under a tall prior a narrow band can mimic any wiggle, which the user has ruled out.
        frequency = min(frequency, limits.bandwidth * span)
        window = replace(window, max_frequency=frequency, max_variance=4.0)
    return offset, scale, window


def _highest_frequency(u: Floats) -> float:
    """A little past the Nyquist frequency of the more densely sampled stretches."""
    stride = min(len(u) - 1, max(4, len(u) // 256))
    spacings = np.diff(u[::stride]) / stride
    return PAST_NYQUIST / 2 / float(np.partition(spacings, len(spacings) // 4)[len(spacings) // 4])


def _best_form(plain: Model, thorough: bool) -> Model:
    plain = on_sampling_clock(plain)
    featured = with_breaks(plain, thorough=thorough)
    if not thorough or featured.is_exact:
        return featured
    if (toned := with_tones(featured)) is not featured:
        featured = with_breaks(toned)
    # Terms that leave much to the band may only be standing in for a warp.
    if featured is not plain and featured.wave_freedom > 0.3 * plain.wave_freedom:
        return best_of(warped(featured), warped(plain))
    return best_of(warped(featured), with_trend(featured))


def _breaks_may_do(plain: LocalFit) -> bool:
    """What breaks cannot explain in some of the samples, they cannot in all, and slowly."""
    model, samples = plain.model, plain.model.window.samples
    if len(samples) < 4 * SCOUTS:
        return True
    few = replace(model.window, samples=samples[:: len(samples) // SCOUTS])
    trial = with_breaks(few.fit(model.clock, model.terms, model.spectrum))
    return replace(plain, model=trial, white=is_white(trial)).resolved


def _binned(model: Model) -> Model:
    """The model refitted to bin means. Only residuals are averaged, so no peak is flattened."""
    samples = model.window.samples
    edges = np.linspace(0, 1, BINS_A_MODE * model.band_limit, endpoint=False)
    edges = np.append(edges, [each.position for each in model.terms.breaks])
    bins = replace(samples, y=model.residual).pooled(np.unique(samples.t.searchsorted(edges)))
    bins = replace(bins, y=bins.y + model.values(bins.t))
    return replace(model.window, samples=bins).fit(model.clock, model.terms, model.spectrum, np.inf)
