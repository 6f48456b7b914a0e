"""The fast way through a long, evenly sampled, steady stretch: a Wiener filter.

On an even grid the modes are independent, so the posterior costs one FFT however wide the band is.
Such a stretch is also long enough to measure its spectrum, so the prior needs no assumed shape.
"""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from sincfit.core.blending import rise
from sincfit.signals.basis import Clock, Terms
from sincfit.signals.local import CAUTION, PRECISION, Limits, Piece
from sincfit.signals.patch import Patch
from sincfit.signals.samples import Samples
from sincfit.support.arrays import Floats

# The spectrum is averaged over segments that each hold this many cycles of the cutoff.
CYCLES_A_SEGMENT = 48
FEWEST_SEGMENTS, MOST_SEGMENTS = 6, 48
# Times may stray from the grid by this share of a step, as when they were rounded for printing.
EVEN = 0.02
# Kaiser's window with this parameter leaks less than rounding does.
LEAKAGE = 16.0
SIGNIFICANT = 4.0


def filtered(
    samples: Samples, start: int, cutoff: float, limits: Limits
) -> tuple[Piece, int] | None:
    """A piece from `start` on and the index where it stops, or None if the stretch does not suit.

    `cutoff` is roughly the signal's bandwidth, in cycles a sample.
    """
    segment = 2 ** int(np.ceil(np.log2(CYCLES_A_SEGMENT / cutoff)))
    # The samples within a margin of the ends inform the filter, but are left to other windows.
    margin = segment // 2
    first = start - margin
    size = _even_length(samples, first, FEWEST_SEGMENTS * segment, MOST_SEGMENTS * segment)
    for _ in range(3):
        if size < FEWEST_SEGMENTS * segment:
            break
        size = scipy.fft.prev_fast_len(size, real=True)
        stretch = _Stretch(samples[first : first + size], segment, limits)
        if limits.steady or (upset := stretch.first_upset()) is None:
            return stretch.piece(), first + size - margin
        size = upset - margin // 2
    return None


def _even_length(samples: Samples, first: int, least: int, most: int) -> int:
    """How many samples from `first` on have one spacing and one weight; 0 if under `least`."""
    size = min(most, len(samples) - first) if first >= 0 else 0
    if size < least:
        return 0
    step = (samples.t[first + least - 1] - samples.t[first]) / (least - 1)
    # A short look first spares uneven records the long one.
    for part in samples[first : first + least], samples[first : first + size]:
        odd = np.abs(np.diff(part.t) / step - 1) > EVEN
        odd |= (part.weight[1:] != part.weight[0]) | (part.count[1:] != 1)
        if odd.any():
            size = int(np.argmax(odd)) + 1
            break
    t = samples.t[first : first + size]
    drifts = np.abs(t - np.linspace(t[0], t[-1], size)).max() > EVEN * step
    return 0 if drifts else size


class _Stretch:
    """Spectra are scaled so that white noise of variance v has power v at every frequency."""

    def __init__(self, samples: Samples, segment: int, limits: Limits) -> None:
        self.samples, self.segment, self.margin = samples, segment, segment // 2
        y, index = samples.y, np.arange(len(samples), dtype=float)
        self.level = float(y.mean())
        self.slope = float((y[-segment:].mean() - y[:segment].mean()) / (len(y) - segment))
        rest = y - self.level - self.slope * (index - index.mean())
        taper = rise(index, 0, self.margin / 2)[0]
        self.transform = scipy.fft.rfft(rest * taper * taper[::-1])
        window = np.kaiser(segment, LEAKAGE)
        segments = sliding_window_view(rest, segment)[:: segment // 6]
        power = np.mean(np.abs(scipy.fft.rfft(segments * window)) ** 2, axis=0) / (window @ window)
        # Under so narrow a window, about four segments a length are independent.
        doubt = np.sqrt(segment / (4 * (len(y) - segment)))
        bands = power[1:].reshape(-1, segment // 16).mean(axis=1)
        quiet = bands < bands.min() * (1 + SIGNIFICANT * doubt * np.sqrt(64 / segment))
        self.measured = float(bands[quiet].mean())
        least = PRECISION**2 * np.mean(rest**2) + 1e-280
        self.noise = max(self.measured, limits.least_variance / samples.weight[0], least)
        present = maximum_filter1d(power > self.noise * (1 + doubt) ** SIGNIFICANT, 3)
        signal = np.maximum(power - self.noise, 0) * present
        frequency = scipy.fft.rfftfreq(len(y))
        self.signal = np.interp(frequency, scipy.fft.rfftfreq(segment), signal)

    def first_upset(self) -> int | None:
        """Where the whitened samples first swell, as at a jump or a burst, if they do."""
        whitened = self.transform / np.sqrt(self.signal + self.noise)
        inner = slice(self.margin // 2, -self.margin // 2)
        energy = scipy.fft.irfft(whitened, len(self.samples))[inner] ** 2
        totals = np.append(0, np.cumsum(energy))
        upsets = []
        for width in 4 ** np.arange(int(np.log2(self.segment)) // 2 + 1):
            swollen = totals[width:] - totals[:-width] > 2.5 * width + 45
            upsets += [inner.start + int(np.argmax(swollen))] if swollen.any() else []
        return min(upsets, default=None)

    def piece(self) -> Piece:
        t, size, margin = self.samples.t, len(self.samples), self.margin
        gain = self.signal / (self.signal + self.noise)
        half = min(int(np.flatnonzero(gain).max(initial=0)), (size - 1) // 2)
        k = np.arange(half + 1)
        # The patch's time starts after the margin.
        waves = (gain * self.transform)[k] * np.exp(2j * np.pi * k * margin / size) / size
        steps = size - 2 * margin - 1
        deviations = np.sqrt(gain[k] / size)
        patch = Patch(
            start=float(t[0] + (t[-1] - t[0]) * margin / (size - 1)),
            span=float((t[-1] - t[0]) * steps / (size - 1)),
            offset=self.level,
            scale=1.0,
            noise=float(np.sqrt(self.noise)),
            caution=CAUTION,
            cutoff=float(np.flatnonzero(gain > 0.5).max(initial=0) * steps / size),
            nyquist=steps / 2,
            clock=Clock(size / steps),
            terms=Terms(),
            information=None,
            deviations=_mirrored(deviations, deviations),
            coefficients=_mirrored(waves.real + waves.imag, waves.real - waves.imag),
            amplitudes=np.array([0, self.slope * steps / 2]),
        )
        slope_power = self.signal * np.arange(len(gain)) ** 2
        sparse = slope_power[-len(gain) // 8 :].mean() > 0.1 * slope_power.max()
        return Piece(patch, steps, self.measured * self.samples.weight[0], bool(sparse))


def _mirrored(negative: Floats, positive: Floats) -> Floats:
    return np.concatenate([negative[:0:-1], positive])
