"""Missing pixels, from the spectrum of the image around them.

Each round measures local spectra on the last estimate, and predicts every patch under its own.
Arrays have channels first, and values of order one.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sincfit.core.splines import Singles
from sincfit.images.kriging import SIDE, add_predictions
from sincfit.images.lanes import LANES
from sincfit.images.masks import grown
from sincfit.images.priors import local_priors, plain_priors
from sincfit.images.threads import in_threads
from sincfit.support.arrays import Ints, Mask

# Each round's stride and shift, which differ so that rounds do not repeat errors. A stride of at
# least 6 keeps every second row of patches apart; at most 8 gives each pixel a patch with data.
LATTICES = (8, 0), (8, 4), (7, 1), (6, 3), (6, 0)
NEAR = 2  # Known pixels further than this from every missing one add time but no accuracy.
DEEP = 3  # Missing pixels further than this from every known one are deep in a hole.
TAPER = 1.7  # the power of the sine that blends patches
BAND, CHUNK = 512, 64  # patches: for a thread at a time, and to stay in the cache
PAD = 2 * LANES  # room for the lanes that read a spectrum at the edge


def filled(
    values: Singles, known: Mask, noise: float, advance: Callable[[float], object]
) -> Singles:
    """Fill `values`, which are zero where unknown. Known pixels are kept if there is no noise.

    `advance` gets shares of the work.
    """
    ranges = [_range(plane.compress(known.ravel())) for plane in values]
    is_wanted = np.pad(~known | bool(noise), PAD)
    given, variances = _observations(values, known, noise)
    variances[~grown(is_wanted, NEAR)] = np.inf
    padded, places = np.flatnonzero(is_wanted), np.flatnonzero(is_wanted[PAD:-PAD, PAD:-PAD])
    sums, tones = np.zeros((len(given) + 1, *is_wanted.shape), np.float32), values.mean(axis=0)
    for turn, lattice in enumerate(LATTICES):
        guide, bands = np.pad(tones, PAD, mode="symmetric"), _bands(is_wanted, *lattice)
        predict = partial(_predict, given, variances, guide, turn == 0, sums)
        sums.fill(0)
        # Only neighbouring bands overlap, so the sums are the same for any number of threads.
        for apart in bands[::2], bands[1::2]:
            in_threads(predict, apart, partial(advance, 1 / len(bands) / len(LATTICES)))
        weights, mean = sums[-1].take(padded), np.zeros(len(places), np.float32)
        for plane, total, (low, high) in zip(values, sums[:-1], ranges, strict=True):
            # Ringing beyond the darkest or the lightest pixel is almost never real.
            found = (total.take(padded) / weights).clip(low, high)
            plane.put(places, found)
            mean += found
        tones.put(places, mean / len(values))
    return values


def _range(values: Singles) -> tuple[np.float32, np.float32]:
    return values.min(), values.max()


def _observations(values: Singles, known: Mask, noise: float) -> tuple[Singles, Singles]:
    """The padded values and their variances, which are infinite where nothing is known.

    Deep in a hole, every second pixel is taken from the image at half the size.
    """
    given = np.pad(values, [(0, 0), (PAD, PAD), (PAD, PAD)])
    variances = np.where(np.pad(known, PAD), np.float32(noise**2), np.float32(np.inf))
    is_deep, seconds = ~grown(known, DEEP)[::2, ::2], np.s_[..., PAD:-PAD:2, PAD:-PAD:2]
    if is_deep.any():
        weights = _halved(known.astype(np.float32))
        means = np.divide(_halved(values), np.maximum(weights, 1), dtype=np.float32)
        np.copyto(given[seconds], filled(means, weights > 0, noise, lambda _: None), where=is_deep)
        variances[seconds][is_deep] = noise**2
    return given, variances


def _halved(image: Singles) -> Singles:
    """Sums with weights 1, 2, 1 around every second row and column."""
    image = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1)] * 2)
    rows = image[..., :-2:2, :] + 2 * image[..., 1:-1:2, :] + image[..., 2::2, :]
    return np.asarray(rows[..., :-2:2] + 2 * rows[..., 1:-1:2] + rows[..., 2::2])


def _bands(is_wanted: Mask, stride: int, shift: int) -> list[Ints]:
    """The corners of the patches with a wanted pixel, split between rows."""
    first = PAD - SIDE + shift
    is_used = is_wanted[first:, first:]
    for _ in range(2):
        spans = sliding_window_view(is_used, SIDE, axis=0)[::stride]
        is_used = np.ascontiguousarray(spans.any(axis=-1).T)
    corners = np.column_stack(np.nonzero(is_used)) * stride + first
    starts = np.searchsorted(corners[:, 0], np.unique(corners[::BAND, 0]))
    return np.split(corners, starts[1:])


def _predict(
    given: Singles, variances: Singles, guide: Singles, is_first: bool, sums: Singles, band: Ints
) -> None:
    for first in range(0, len(band), CHUNK):
        corners = band[first : first + CHUNK]
        priors, contrasts = plain_priors(len(corners)) if is_first else local_priors(guide, corners)
        flat = priors.reshape(len(corners), -1)
        add_predictions(given, variances, corners, flat, guide, contrasts, _window(), sums)


@cache
def _window() -> Singles:
    line = np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE) ** TAPER
    return np.outer(line, np.pad(line, (0, LANES - SIDE))).astype(np.float32)
