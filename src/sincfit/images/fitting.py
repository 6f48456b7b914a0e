"""`sincfit.fit_image`: from some noisy pixels to a whole image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.core.splines import Singles
from sincfit.images.filling import filled
from sincfit.images.noise import denoised, noise_level
from sincfit.images.result import Findings, Image
from sincfit.support.arrays import Mask, as_numbers, as_positive
from sincfit.support.errors import InputError
from sincfit.support.progress import progress_bar
from sincfit.support.threads import one_blas_thread

MOST_PIXELS, MOST_CHANNELS = 250_000_000, 4
NEARLY_COMPLETE = 0.8  # With this share of pixels known, the image is filled and then denoised.


def fit_image(
    pixels: ArrayLike,
    *,
    known: ArrayLike | None = None,
    noise: float | None = None,
    keep_alpha: bool = False,
    progress: bool = False,
) -> Image:
    """Fill an image's missing pixels, remove its noise, and return it as a function.

    Parameters
    ----------
    pixels : (height, width) or (height, width, channels): grey, grey and alpha, RGB or RGBA, in
        any scale. A pixel with a NaN is missing.
    known : (height, width), true where the pixel is known. Without it, transparent pixels are
        missing.
    noise : the deviation of white noise, in the pixels' scale; 0 keeps known pixels as they are.
        By default it is measured, and is 0 unless it is plain to see.
    keep_alpha : leave transparent pixels transparent, as is done when `known` is given.
    progress : show a bar on standard error if it takes a while.

    Examples
    --------
    >>> ramp = np.add.outer(np.arange(20.0), np.arange(30.0))
    >>> ramp[9, 14] = np.nan
    >>> print(fit_image(ramp)([9, 14]).round(1))
    23.0
    """
    given = _checked(pixels)
    values = given if given.ndim == 3 else given[..., None]
    is_known = np.isfinite(values).all(axis=2) & _mask(known, values.shape[:2])
    stated = None if noise is None else as_positive(noise, "noise") if noise else 0.0
    colours = values.shape[2] - (values.shape[2] % 2 == 0)
    is_seen = is_known & (values[..., -1] != 0) if colours < values.shape[2] else is_known
    if not is_seen.any():
        raise InputError("no pixel is known; check the mask, which is true where a pixel is known")
    has_alpha = is_known if keep_alpha or known is not None else is_seen

    result = np.empty(values.shape, np.promote_types(values.dtype, np.float32))
    with one_blas_thread(), progress_bar("fitting", 1, progress) as advance:
        found = _restore(values[..., :colours], is_seen, stated, result[..., :colours], advance)
        if colours < values.shape[2]:
            _restore(values[..., colours:], has_alpha, 0.0, result[..., colours:], lambda _: None)
    missing, transparent = int(np.sum(~has_alpha)), int(np.sum(is_known & ~has_alpha))
    return Image(result, Findings(given.dtype.name, given.ndim == 3, missing, transparent, found))


def _restore(
    values: NDArray[Any],
    known: Mask,
    noise: float | None,
    result: NDArray[Any],
    advance: Callable[[float], object],
) -> float:
    """Fill `result`, and return the noise that was removed."""
    result[:] = values
    mask = known[..., None]
    low, high = (
        float(np.min(result, where=mask, initial=np.inf)),
        float(np.max(result, where=mask, initial=-np.inf)),
    )
    if low == high:
        result[:] = low
        return 0.0
    scaled: Singles = np.zeros((values.shape[2], *known.shape), np.float32)
    for channel, plane in enumerate(scaled):
        plane[:] = (np.where(known, result[..., channel], low) - low) / (high - low)
    level = noise_level(scaled, known) if noise is None else noise / (high - low)

    is_sparse = known.mean() < NEARLY_COMPLETE
    stages = int(not known.all()) + int(level > 0 and not is_sparse)
    if not known.all():
        scaled = filled(scaled, known, level * is_sparse, lambda share: advance(share / stages))
    if level and not is_sparse:
        scaled = denoised(scaled, level, lambda share: advance(share / stages))
    for channel, plane in enumerate(scaled):
        restored = low + (high - low) * plane.astype(result.dtype, copy=False)
        np.copyto(result[..., channel], restored, where=~known | bool(level))
    return level * (high - low)


def _checked(pixels: ArrayLike) -> NDArray[Any]:
    values = as_numbers(pixels, "pixels")
    if values.ndim not in (2, 3) or not values.size or values[0, 0].size > MOST_CHANNELS:
        raise InputError(
            f"pixels have the shape {values.shape}; give (height, width), or up to "
            f"{MOST_CHANNELS} channels on a last axis"
        )
    if len(values) * values.shape[1] > MOST_PIXELS:
        raise InputError(f"that is over the limit of {MOST_PIXELS:,} pixels; crop the image")
    return values


def _mask(known: ArrayLike | None, shape: tuple[int, ...]) -> Mask:
    if known is None:
        return np.ones(shape, bool)
    mask = as_numbers(known, "known")
    if mask.shape != shape:
        raise InputError(f"the mask has the shape {mask.shape}, but the image {shape}")
    return np.asarray(mask > 0)
