"""A signal to approximate on an interval, continued smoothly to zero outside it.

The theorems are about the whole line. Cutting a signal off at the ends would add two jumps, whose
error falls only like the root of the step.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sincfit.support.arrays import Complexes, Floats, as_floats
from sincfit.support.errors import InputError
from sincfit.theory.generator import Generator, as_generator
from sincfit.theory.lattice import taper

# The shares of the domain's length over which the signal's own values beyond an end are tried.
MARGINS = 0.5 / 2.0 ** np.arange(6)
MOST_GROWTH = 30  # of the continuation, over the signal's peak
FEWEST_SAMPLES, MOST_SAMPLES = 2**14, 2**18
RESOLVED = 1e-24  # the share of the energy that may lie in the upper half of the sampled band


@dataclass(frozen=True)
class End:
    place: float
    margin: float  # negative at the lower end
    is_mirrored: bool  # whether the signal is turned about its end, having no values beyond it


@dataclass(frozen=True)
class Target:
    """Values have the channels along a last axis, even if there is only one."""

    function: Generator
    low: float
    high: float

    @classmethod
    def of(cls, signal: Any, domain: ArrayLike | None) -> "Target":
        if hasattr(signal, "timeline"):
            signal, span = _in_numbers(signal)
            domain = span if domain is None else domain
        ends = as_floats([] if domain is None else domain, "domain")
        if ends.shape != (2,) or not 0 < ends[1] - ends[0] < np.inf:
            raise InputError("give the signal's domain as (low, high), two finite, rising numbers")
        low, high = ends.tolist()
        trial = np.linspace(low, high, 16)[1:-1]
        return cls(as_generator(signal, "the signal", trial, channels=True), low, high)

    @property
    def length(self) -> float:
        return self.high - self.low

    @cached_property
    def channels(self) -> tuple[int, ...]:
        """The shape of one value, as the user's function gives it."""
        return self.function(np.array([self.low + self.length / 2])).shape[1:]

    @cached_property
    def ends(self) -> tuple[End, End]:
        peaks = np.abs(self.inside(self._even(FEWEST_SAMPLES))).max(axis=0)
        return self._end(self.low, -1, peaks), self._end(self.high, 1, peaks)

    def inside(self, x: Floats) -> Floats:
        """The values within the domain, where they must be finite."""
        values = self._values(x)
        if (is_bad := ~np.isfinite(values).all(axis=-1)).any():
            raise InputError(
                f"the signal has no finite value at {x[is_bad][0]:.6g}; narrow its domain"
            )
        return values

    def __call__(self, x: Floats) -> Floats:
        """The continued signal, anywhere."""
        values = np.zeros((*x.shape, *(self.channels or (1,))))
        is_inside = (x > self.low) & (x < self.high)
        if is_inside.any():
            values[is_inside] = self.inside(x[is_inside])
        for end in self.ends:
            shares = (x - end.place) / end.margin
            if (is_near := (shares >= 0) & (shares < 1)).any():
                values[is_near] = self._beyond(end, shares[is_near])
        return np.nan_to_num(values, posinf=0, neginf=0)

    @cached_property
    def spectrum(self) -> tuple[Floats, Complexes, Floats]:
        """Angular frequencies, the transform of even samples, and the RMS of each channel.

        The samples span twice the domain, which is their middle half.
        """
        count = FEWEST_SAMPLES
        while True:
            samples = self(self._even(count, 2))
            transform = np.fft.fft(samples, axis=0)
            power = np.abs(transform / (np.abs(transform).max(axis=0) + 1e-300)) ** 2
            if count == MOST_SAMPLES or middle_half(power).sum(axis=0).max() < RESOLVED:
                break
            count *= 4
        frequencies = 2 * np.pi * np.fft.fftfreq(count, 2 * self.length / count)
        return frequencies, transform, rms(middle_half(samples))

    @property
    def sizes(self) -> Floats:
        """What errors are relative to: each channel's RMS, or 1 if it is zero."""
        sizes = self.spectrum[2]
        return np.where(sizes > 0, sizes, 1.0)

    def _even(self, count: int, lengths: int = 1) -> Floats:
        shares = (np.arange(count) + 0.5) / count - 0.5
        return self.low + self.length * (0.5 + lengths * shares)

    def _values(self, x: Floats) -> Floats:
        return as_floats(self.function(x), "the signal").reshape(*x.shape, -1)

    def _end(self, place: float, side: int, peaks: Floats) -> End:
        shares = np.linspace(0, 1, 2001)[1:]
        for margin in side * self.length * MARGINS:
            try:
                beyond = self._values(place + margin * shares)
                within, without = self._values(place + margin * np.array([-1e-9, 1e-9]))
            except Exception:  # The user's function may refuse such points in any way.
                break
            is_joined = np.all(np.abs(within - without) <= 1e-4 * peaks)
            if is_joined and np.all(np.abs(beyond) <= MOST_GROWTH * peaks):
                return End(place, margin, is_mirrored=False)
        return End(place, side * self.length * MARGINS[0], is_mirrored=True)

    def _beyond(self, end: End, shares: Floats) -> Floats:
        if end.is_mirrored:
            pivot = np.nextafter(end.place, end.place - end.margin)
            values = 2 * self._values(np.array([pivot])) - self._values(pivot - end.margin * shares)
        else:
            values = self._values(end.place + end.margin * shares)
        return values * taper(shares)[:, None]


def middle_half(samples: Any) -> Any:
    return samples[len(samples) // 4 : -len(samples) // 4]


def rms(samples: Any) -> Floats:
    """Along the first axis."""
    return np.asarray(np.sqrt(np.mean(np.abs(samples) ** 2, axis=0)))


def _in_numbers(fit: Any) -> tuple[Any, Floats]:
    """A series' fit as a function of numbers, and its domain. Dates count from the first."""
    if fit.timeline.has_dates:
        fit = replace(fit, timeline=replace(fit.timeline, origin=0, unit=None))
    return lambda t: fit(t, extrapolate=True), fit.domain
