"""Missing pixels, from the spectrum of the image around them.

Each round measures local spectra on the last estimate, and predicts every patch under its own.
Arrays have channels first, and values of order one.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from sincfit.core.splines import Singles
from sincfit.images.kriging import add_predictions
from sincfit.support.arrays import Ints, Mask

ROUNDS = 4
SIDE, STRIDE = 12, 6  # of the patches, in pixels
TRANSFORM, DEVIATION = 24, 5.5  # the side and the Gaussian window of a local spectrum
TAPER = 1.5  # the power of the sine that blends patches
BOOST = 0.25  # Estimates are too smooth, so the spectrum is raised above this frequency.
BASE, FLOOR = 0.015, 0.005  # shares of a power law and of white noise, added to it
SLOPE, KNEE = 1.7, 0.03  # of that power law
CONTRAST, LEAST_CONTRAST = 3.0, 0.005  # Tones further apart, in local deviations, are less alike.
FIRST_VARIANCE = 0.02  # of the first round's prior, which matters only against noise
CHUNK = 512  # patches, to stay in the cache
PAD = TRANSFORM


def filled(
    values: Singles, known: Mask, noise: float, advance: Callable[[float], object]
) -> Singles:
    """Known pixels are kept if there is no noise. `advance` gets shares of the work."""
    low = values.min((1, 2), keepdims=True, where=known, initial=np.inf)
    high = values.max((1, 2), keepdims=True, where=known, initial=-np.inf)
    estimate = np.where(known, values, np.float32(0))
    variances = np.where(known, np.float32(noise**2), np.float32(np.inf))
    # Deep in a hole, every second pixel is taken from the image at half the size.
    is_deep = ~ndimage.maximum_filter(known, 7, mode="constant")[::2, ::2]
    if is_deep.any():
        coarse = filled(*_halved(estimate, known), noise, lambda share: None)
        np.copyto(estimate[:, ::2, ::2], coarse, where=is_deep)
        variances[::2, ::2][is_deep] = noise**2
    given = np.pad(estimate, [(0, 0), (PAD, PAD), (PAD, PAD)])
    variances = np.pad(variances, PAD, constant_values=np.inf)
    is_wanted = np.ones_like(known) if noise else ~known
    is_wanted = ndimage.maximum_filter(np.pad(is_wanted, PAD), SIDE, origin=-SIDE // 2)

    for turn in range(ROUNDS + 1):
        corners = _corners(is_wanted, 2 * turn)
        guide = np.pad(estimate[:3].mean(axis=0), PAD, mode="symmetric")
        sums = np.zeros((len(given) + 1, *guide.shape), np.float32)
        for first in range(0, len(corners), CHUNK):
            chunk = corners[first : first + CHUNK]
            covariances, contrasts = (
                _local_priors(guide, chunk) if turn else _plain_priors(len(chunk))
            )
            add_predictions(given, variances, chunk, covariances, guide, contrasts, _window(), sums)
            advance(len(chunk) / len(corners) / (ROUNDS + 1))
        *totals, weights = sums[:, PAD:-PAD, PAD:-PAD]
        is_new = (weights > 0) & (~known | bool(noise))
        for channel, total in zip(estimate, totals, strict=True):
            np.divide(total, weights, out=channel, where=is_new)
        # Ringing beyond the darkest or the lightest pixel is almost never real.
        estimate.clip(low, high, out=estimate)
    return estimate


def _halved(values: Singles, known: Mask) -> tuple[Singles, Mask]:
    """Weighted means of the known pixels around every second one. Unknown `values` are zero."""

    def blurred(image: Singles) -> Singles:
        rows = ndimage.correlate1d(image, [1, 2, 1], axis=-2, mode="constant")[..., ::2, :]
        return np.asarray(ndimage.correlate1d(rows, [1, 2, 1], axis=-1, mode="constant")[..., ::2])

    weights = blurred(known.astype(np.float32))
    return np.asarray(blurred(values) / np.maximum(weights, 1), np.float32), weights > 0


def _corners(is_wanted: Mask, shift: int) -> Ints:
    """Of the patches with a wanted pixel. The lattice shifts, so rounds do not repeat errors."""
    first = PAD - SIDE - shift % STRIDE
    return np.argwhere(is_wanted[first::STRIDE, first::STRIDE]) * STRIDE + first


def _plain_priors(count: int) -> tuple[Singles, Singles]:
    covariance = scipy.fft.irfft2(_spectra()[2])
    return np.repeat(covariance[None], count, axis=0), np.full(count, 1e9, np.float32)


def _local_priors(guide: Singles, corners: Ints) -> tuple[Singles, Singles]:
    """Each patch's covariance, and the difference of tones that halves it."""
    (boost, base, _), bell = _spectra(), _bell()
    tops, lefts = (corners - (TRANSFORM - SIDE) // 2).T
    views = sliding_window_view(guide, (TRANSFORM, TRANSFORM))[tops, lefts]
    views -= np.tensordot(views, bell / bell.sum())[:, None, None]
    views *= bell
    variances = np.einsum("nij,nij->n", views, views) / np.sum(bell**2) + np.float32(1e-10)
    transforms = scipy.fft.rfft2(views)
    power = transforms.real**2 + transforms.imag**2
    power /= power.mean(axis=(1, 2), keepdims=True) + np.float32(1e-20)
    covariances = scipy.fft.irfft2(power * boost + base) * variances[:, None, None]
    return covariances, CONTRAST * np.sqrt(variances) + LEAST_CONTRAST


@cache
def _spectra() -> tuple[Singles, Singles, Singles]:
    """The factor on a local spectrum, the term added to it, and the first round's spectrum.

    Their alternating signs move lag zero to the middle of the covariance.
    """
    rows, columns = np.ix_(scipy.fft.fftfreq(TRANSFORM), scipy.fft.rfftfreq(TRANSFORM))
    squares, signs = rows**2 + columns**2, np.cos(np.pi * TRANSFORM * (rows + columns))
    law = (squares + KNEE**2) ** -SLOPE
    law /= law.mean()
    spectra = [1 + squares / BOOST**2, BASE * law + FLOOR, FIRST_VARIANCE * (law + 1e-3)]
    boost, base, first = (signs * spectra).astype(np.float32)
    return boost, base, first


@cache
def _bell() -> Singles:
    line = np.exp(-((np.arange(TRANSFORM) + 0.5 - TRANSFORM / 2) ** 2) / (2 * DEVIATION**2))
    return np.outer(line, line).astype(np.float32)


@cache
def _window() -> Singles:
    line = np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE) ** TAPER
    return np.outer(line, line).astype(np.float32)
