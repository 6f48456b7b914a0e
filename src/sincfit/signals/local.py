"""Fitting one window: a plain band first, then whichever refinements the evidence supports."""

from dataclasses import dataclass, replace

import numpy as np

from sincfit.signals.basis import Clock, Terms
from sincfit.signals.breaks import with_breaks
from sincfit.signals.model import Model, Window, best_of, padded_period
from sincfit.signals.patch import Patch
from sincfit.signals.prior import Spectrum
from sincfit.signals.residuals import is_white, noise_profile
from sincfit.signals.samples import Samples
from sincfit.signals.tones import with_tones
from sincfit.signals.warping import warped
from sincfit.support.arrays import Floats

# Cycles a period that one window solves for. The cost of a sample grows as its square.
MAX_HALF = 100
USUAL_PERIOD = 1.3
# Refinements work on this many bins a mode, so their cost does not grow with the samples.
BINS_A_MODE = 4
# Rounding in the normal equations hides noise below about this share of the signal.
PRECISION = 1e-6


@dataclass(frozen=True)
class Limits:
    """What the user, or the data's own rounding, has settled."""

    bandwidth: float | None = None
    least_variance: float = 0.0  # of the noise in a sample of weight 1


@dataclass(frozen=True)
class LocalFit:
    """A window's model, with the change of units that leads back to the record."""

    start: float
    span: float
    offset: float
    scale: float
    model: Model
    white: bool  # whether the residual of every sample, not only of bins, looks like noise
    trust: Floats | float = 1.0  # the factor that a varying noise level put on each weight

    @property
    def load(self) -> float:
        """The share of the solver's modes that the signal needs."""
        model = self.model
        if model.spectrum.height < 0:
            return 0.0
        cycles = min(model.spectrum.cutoff, model.window.max_frequency)
        return cycles * model.clock.period / model.window.max_half

    @property
    def resolved(self) -> bool:
        """Whether a shorter window, with more modes a unit of time, would find nothing more."""
        window = self.model.window
        if window.max_frequency * self.model.clock.period <= window.max_half:
            return self.white or window.is_limited
        return self.white and self.load < 1 and not window.is_limited

    @property
    def count(self) -> float:
        return self.model.window.noise.count

    @property
    def noise_variance(self) -> float:
        """Of a sample of weight 1, in the record's units. Unlike the model's, it has no floor."""
        model, samples = self.model, self.model.window.samples
        squares = samples.weight @ model.residual**2 + model.window.noise.scatter
        left = max(self.count - model.wave_freedom - len(model.amplitudes), 1)
        unweighted = np.mean(self.trust**-1.0)
        return float(min(squares / left, model.solution.variance) * unweighted * self.scale**2)

    @property
    def is_sparse(self) -> bool:
        """Whether the slope still has much of its power at the samples' Nyquist frequency."""
        model = self.model
        frequency = np.linspace(0, len(model.x) / 2, 33)
        ratio = np.exp(model.spectrum.log_ratio(frequency))
        slope_power = ratio * frequency**2
        return bool(ratio[-1] > 1 and slope_power[-1] > 0.1 * slope_power.max())

    def patch(self) -> Patch:
        model = self.model
        posterior = model.solution.posterior
        cutoff = min(model.spectrum.cutoff, model.window.max_frequency)
        return Patch(
            start=self.start,
            span=self.span,
            offset=self.offset,
            scale=self.scale,
            noise=float(np.sqrt(model.solution.variance)),
            cutoff=cutoff if model.wave_freedom > 0.5 else 0.0,
            clock=model.clock,
            terms=model.terms,
            information=posterior.information,
            deviations=posterior.deviations,
            coefficients=posterior.coefficients,
            amplitudes=posterior.amplitudes,
        )


def fit_plainly(samples: Samples, limits: Limits, before: LocalFit | None = None) -> LocalFit:
    """One bandwidth and a straight line. The search starts from the window `before`, if any."""
    start, span = float(samples.t[0]), float(samples.t[-1] - samples.t[0])
    offset, scale, window = standardised(samples, limits, start, span, MAX_HALF)
    guess, period = None, USUAL_PERIOD
    if before is not None and before.model.wave_freedom > 3:
        guess = before.model.spectrum.stretched(span / before.span)
        period = padded_period(guess)
    if window.is_limited:
        period = max(period, padded_period(Spectrum(np.log(window.max_frequency), 0, 0)))
    model = window.fit(Clock(period), Terms(), guess).well_padded()
    return LocalFit(start, span, offset, scale, model, is_white(model))


def refined(plain: LocalFit, *, thorough: bool = True) -> LocalFit:
    """With breaks and a varying noise level; if `thorough`, also with tones and a warp."""
    model, white = plain.model, plain.white
    if model.window.is_limited:
        return plain
    if len(model.x) > 2 * BINS_A_MODE * model.band_limit:
        if not white:
            model = with_breaks(model)
            if model is plain.model or not is_white(model):
                return plain
        model = _binned(model)
    best = _best_form(model, thorough)
    white = is_white(best)
    if not white or (profile := noise_profile(best)) is None:
        return replace(plain, model=best, white=white)
    window = model.window.reweighted(1 / profile)
    best = _best_form(window.fit(model.clock, model.terms, model.spectrum), thorough)
    return replace(plain, model=best, white=True, trust=1 / profile)


def fit_stray(few: Samples, record: Samples, limits: Limits) -> LocalFit:
    """A level through too few samples to fit, with errors as wide as the record suggests."""
    scale = float(np.std(record.y)) or 1.0
    variance = max(float(np.median(np.diff(record.y) ** 2)), limits.least_variance) / scale**2
    start, span = float(few.t[0]), float(max(np.ptp(few.t), np.median(np.diff(record.t))))
    unit = replace(few, t=(few.t - start) / span, y=(few.y - few.y[0]) / scale)
    window = Window(replace(unit, scatter=few.scatter / scale**2), variance + 1e-12, MAX_HALF, 1.0)
    guess = Spectrum(-1.0, -float(np.log(window.floor)), 2.5)
    model = window.fit(Clock(4.0), Terms(slope=False), guess)
    return LocalFit(start, span, float(few.y[0]), scale, model, white=True)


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
    rounding = PRECISION**2 * bend * max(1, len(u) / 100) + (1e-13 * (1 + abs(offset) / scale)) ** 2
    floor = max(rounding * samples.weight.mean(), limits.least_variance / scale**2)
    unit = Samples(u, y, samples.weight, samples.scatter / scale**2, samples.count)
    frequency = _highest_frequency(u)
    if limits.bandwidth is None:
        return offset, scale, Window(unit, floor, max_half, frequency)
    # With a tall enough prior, a narrow band can mimic any wiggle, which the user has ruled out.
    return (
        offset,
        scale,
        Window(unit, floor, max_half, min(frequency, limits.bandwidth * span), 4.0),
    )


def _highest_frequency(u: Floats) -> float:
    """A little past the Nyquist frequency of the more densely sampled stretches."""
    stride = min(len(u) - 1, max(4, len(u) // 256))
    spacings = np.diff(u[::stride]) / stride
    return 0.55 / float(np.partition(spacings, len(spacings) // 4)[len(spacings) // 4])


def _best_form(plain: Model, thorough: bool) -> Model:
    if not thorough:
        return with_breaks(plain)
    featured = with_breaks(with_tones(plain))
    # Terms that leave much to the band may only be standing in for a warp.
    if featured is not plain and featured.wave_freedom > 0.3 * plain.wave_freedom:
        return best_of(warped(featured), warped(plain))
    return warped(featured)


def _binned(model: Model) -> Model:
    """The model refitted to bin means. Only residuals are averaged, so no peak is flattened."""
    samples = model.window.samples
    edges = np.linspace(0, 1, BINS_A_MODE * model.band_limit, endpoint=False)
    edges = np.append(edges, [each.position for each in model.terms.breaks])
    bins = replace(samples, y=model.residual).pooled(np.unique(samples.t.searchsorted(edges)))
    bins = replace(bins, y=bins.y + model.values(bins.t))
    return replace(model.window, samples=bins).fit(model.clock, model.terms, model.spectrum)
