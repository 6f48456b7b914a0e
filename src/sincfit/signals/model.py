"""One candidate explanation of a window's samples, with the score that ranks it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sincfit.core.band import Band
from sincfit.core.jets import chain_matrix
from sincfit.core.regression import Regression
from sincfit.signals.basis import Clock, Terms, derivatives
from sincfit.signals.prior import FAINT, QUIET, Noise, Solution, Spectrum, choose_spectrum
from sincfit.signals.samples import Samples
from sincfit.support.arrays import Floats

# Added to −2 ln evidence for a choice that was made by looking at the data.
WARP_PENALTY, TERM_PENALTY = 10.0, 7.0
LONGEST_PERIOD = 8.0
ENOUGH_GAIN = 0.4


@dataclass(frozen=True)
class Window:
    """Samples with times in [0, 1] and standardised values, and the limits on their fit."""

    samples: Samples
    floor: float  # the least credible noise variance
    rounding: float  # the part of that which is the solver's own
    max_half: int  # the most cycles a period that the solver will take on
    max_frequency: float  # in cycles a window: what the sampling supports, or the user allows
    max_variance: float = np.inf  # of the band-limited part's prior

    @cached_property
    def noise(self) -> Noise:
        samples = self.samples
        return Noise(samples.count.sum(), samples.scatter.sum(), self.floor, samples.weight.sum())

    @property
    def is_limited(self) -> bool:
        """Whether the user stated the bandwidth, so that anything above it counts as noise."""
        return self.max_variance < np.inf

    def reweighted(self, factor: Floats) -> "Window":
        samples = self.samples
        samples = replace(samples, weight=samples.weight * factor, scatter=samples.scatter * factor)
        return replace(self, samples=samples)

    def fit(
        self, clock: Clock, terms: Terms, start: Spectrum | None, enough_gain: float = ENOUGH_GAIN
    ) -> "Model":
        """The search for a spectrum stops when a step promises less than `enough_gain`."""
        samples = self.samples
        half = min(self.max_half, math.floor(self.max_frequency * clock.period + 1e-9))
        x, free = clock.jet(samples.t)[0], terms.columns(samples.t)
        regression = Regression.of(Band((half,)), x, samples.y, samples.weight, free)
        start = start or _rough_spectrum(regression, clock.period, len(samples))
        solution = choose_spectrum(
            regression, clock.period, self.noise, start, self.max_variance, enough_gain
        )
        return Model(self, clock, terms, solution, x, free)


@dataclass(frozen=True)
class Model:
    window: Window
    clock: Clock
    terms: Terms
    solution: Solution
    x: Floats  # the clock at the samples
    free: Floats  # the terms' columns at the samples

    @property
    def band(self) -> Band:
        return self.solution.posterior.information.band

    @property
    def band_limit(self) -> int:
        """The most modes that the window's solver takes on."""
        return 2 * self.window.max_half

    @property
    def spectrum(self) -> Spectrum:
        return self.solution.spectrum

    @property
    def amplitudes(self) -> Floats:
        return self.solution.posterior.amplitudes

    @property
    def wave_freedom(self) -> float:
        """The effective number of parameters in the band-limited part."""
        return float(self.solution.posterior.freedom.sum())

    @cached_property
    def residual(self) -> Floats:
        waves = self.band.evaluate(self.solution.posterior.coefficients, self.x)
        return self.window.samples.y - waves - self.amplitudes @ self.free

    @cached_property
    def squares(self) -> float:
        """The weighted sum of squares of every measurement about the curve."""
        return float(self.window.samples.weight @ self.residual**2 + self.window.noise.scatter)

    @property
    def is_exact(self) -> bool:
        """Whether only rounding is left, in which case scores no longer rank models."""
        return bool(self.squares <= self.window.rounding * self.window.noise.count)

    @cached_property
    def score(self) -> float:
        """−2 ln of the evidence, charged for each term's size and for the search that found it."""
        variance, posterior = self.solution.variance, self.solution.posterior
        # A flat prior has no evidence, so each term is given one of about its own size. Slight
        # terms are charged as if larger, because noise suggests them so easily.
        sizes = self.amplitudes**2 + variance * posterior.amplitude_covariance.diagonal()
        sizes[: min(2, self.terms.break_columns.start)] = 1
        for columns in self.terms.tone_columns:
            sizes[columns] = sizes[columns].max()
        charge = np.log(np.maximum(sizes, np.sqrt(sizes))).sum() + len(sizes)
        places = [len(self.x)] * len({each.position for each in self.terms.breaks})
        places += [1 + np.abs(tone.exponent[1:]).max() for tone in self.terms.tones]
        charge += sum(2 * math.log(count) + TERM_PENALTY for count in places)
        return float(self.solution.cost + charge + WARP_PENALTY * self.clock.is_fitted)

    def waves(self, u: Floats, order: int = 0) -> Floats:
        """The jet of the band-limited part."""
        return warped_jet(self.band, self.solution.posterior.coefficients, self.clock, u, order)

    def values(self, u: Floats) -> Floats:
        return np.asarray(self.waves(u)[0] + self.amplitudes @ self.terms.columns(u))

    def refitted(self, terms: Terms, *, afresh: bool = False) -> "Model":
        """With other terms. Search `afresh` if they take much of the signal out of the band."""
        return self.window.fit(self.clock, terms, None if afresh else self.spectrum)

    def well_padded(self) -> "Model":
        """On a longer period, if the curve proved too smooth for this one."""
        period = padded_period(self.spectrum)
        if self.terms.periodic or period < 1.2 * self.clock.period or self.spectrum.height < FAINT:
            return self
        # More room lets the cutoff fall further, so the period is raised a little ahead of it.
        period = min(1.5 * period - 0.5, LONGEST_PERIOD)
        longer = self.window.fit(replace(self.clock, period=period), self.terms, self.spectrum)
        return longer.well_padded() if longer.score < self.score else self

    def weigh(self, candidates: Floats) -> tuple[Floats, Floats]:
        """The normal equations (matrix, right side) of further free columns, over the noise."""
        weight, variance = self.window.samples.weight, self.solution.variance
        gram = self.solution.posterior.unexplained_gram(self.x, weight, self.free, candidates)
        # What rounding leaves of a column that the model already holds must not look like news.
        gram.flat[:: len(gram) + 1] += 1e-11 * (candidates**2 @ weight) + 1e-300
        return gram / variance, candidates @ (weight * self.residual) / variance


def best_of(*models: Model) -> Model:
    return min(models, key=lambda model: model.score)


def warped_jet(band: Band, coefficients: Floats, clock: Clock, u: Floats, order: int) -> Floats:
    """The jet of g(x(u))."""
    x = clock.jet(u, order)
    outer = band.evaluate(derivatives(band, coefficients, order), x[0])
    return np.asarray(np.einsum("mkn,kn->mn", chain_matrix(x), outer))


def padded_period(spectrum: Spectrum) -> float:
    """A period long enough that the window's two ends know nothing of each other."""
    return 1 + float(
        np.clip(max(3.0, spectrum.height / 2.5) / spectrum.cutoff, 0.15, LONGEST_PERIOD - 1)
    )


def _rough_spectrum(regression: Regression, period: float, count: int) -> Spectrum:
    """A start for the search: the band in which the periodogram stands above its mean."""
    information = regression.information
    half = information.band.half[0]
    power = (regression.projection[half:] ** 2 + regression.projection[half::-1] ** 2) / 2
    power *= count / (information.moments[2 * half] * regression.squares + 1e-300)
    if count > 40 and power.max() < np.log(len(power)) + 4:
        return QUIET
    edge = int(np.argmax(np.cumsum(np.minimum(power, 20) - 1.5)))
    return Spectrum(np.log(1.5 * (edge + 1) / period), np.log(power.max() + 1) + 4, 1.8)
