"""`sincfit.fit_image`: from some noisy pixels to a whole image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.core.splines import Singles
from sincfit.images.filling import filled
from sincfit.images.masks import grown
from sincfit.images.noise import denoised, noise_level
from sincfit.images.result import Findings, Image
from sincfit.images.tones import drawn_to_known
from sincfit.support.arrays import Mask, as_noise, as_numbers
from sincfit.support.errors import InputError
from sincfit.support.progress import progress_bar
from sincfit.support.threads import one_blas_thread

MOST_PIXELS, MOST_CHANNELS = 250_000_000, 4
WIDEST = 1e5  # times the usual range of the pixels
FAULTS, HEADROOM = 8, 10  # distinct values beyond that; and how far a peak may rise above the rest
NEARLY_COMPLETE = 0.6  # With this share of pixels known, the image is filled and then denoised.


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
        any scale. NaN marks a missing value.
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
    is_known = _mask(known, values.shape[:2])
    stated = as_noise(noise)
    colours = values.shape[2] - (values.shape[2] % 2 == 0)
    # A channel with negative values is no alpha, but data such as a slope.
    is_clear = (values[..., colours:] == 0).any(axis=2) & ~(values[..., colours:] < 0).any()
    is_usable = np.isfinite(np.moveaxis(values, 2, 0), order="C")  # channels first
    is_usable &= is_known
    is_usable[:colours] &= ~is_clear
    if not is_usable.any(axis=(1, 2)).all():
        raise InputError("no pixel is known; check the mask, and that it is the right way round")

    result, levels = np.empty(values.shape, np.promote_types(values.dtype, np.float32)), []
    # Colours that are known at the same pixels are solved together.
    are_alike = (is_usable[:colours] == is_usable[0]).all()
    groups = [slice(colours)] if are_alike else [slice(c, c + 1) for c in range(colours)]
    with one_blas_thread(), progress_bar("fitting", len(groups), progress) as advance:
        for group in groups:
            mask = is_usable[group][0]
            levels.append(_restore(values[..., group], mask, stated, result[..., group], advance))
        if colours < values.shape[2]:
            _restore(values[..., -1:], is_usable[-1], 0.0, result[..., -1:], lambda _: None)
    is_filled = is_clear & (known is None and not keep_alpha)
    if is_filled.any():
        result[..., -1] = result[..., -1].max()
    missing = int(np.sum(is_filled | ~(is_usable.all(axis=0) | (is_clear & is_known))))
    findings = Findings(_depth(given), given.ndim == 3, missing, int(is_filled.sum()), max(levels))
    return Image(result, findings)


def _restore(
    values: NDArray[Any],
    known: Mask,
    noise: float | None,
    result: NDArray[Any],
    advance: Callable[[float], object],
) -> float:
    """Fill `result`, and return the noise that was removed."""
    result[:] = values
    low, span = _usual_range(result, known)
    scaled: Singles = np.zeros((values.shape[2], *known.shape), np.float32)
    for channel, plane in enumerate(scaled):
        near = np.where(known, result[..., channel], low)
        near.clip(low - WIDEST * span, low + WIDEST * span, out=near)
        near -= low
        np.divide(near, span, out=plane)
    level = noise_level(scaled, known) if noise is None else noise / span

    # Wide holes do not make the rest of an image sparse.
    is_sparse = np.count_nonzero(known) < NEARLY_COMPLETE * np.count_nonzero(grown(known, 2))
    stages = int(not known.all()) + int(level > 0 and not is_sparse)
    if not known.all():
        scaled = filled(scaled, known, level * is_sparse, lambda share: advance(share / stages))
        if not level:
            scaled = drawn_to_known(scaled, known)
    if level and not is_sparse:
        scaled = denoised(scaled, level, lambda share: advance(share / stages))
    changed = np.s_[:, :] if level else np.nonzero(~known)
    for channel, plane in enumerate(scaled):
        result[..., channel][changed] = low + span * plane[changed].astype(result.dtype)
    return level * span


def _usual_range(values: NDArray[Any], known: Mask) -> tuple[float, float]:
    """Its start and span. Hot pixels must not set it, nor swamp the rest in single precision."""
    rows, columns = np.divmod(np.flatnonzero(known)[:: known.size // 2**16 + 1], known.shape[1])
    low, high = np.quantile(values[rows, columns].astype(float), [0.005, 0.995]).tolist()
    span = high - low or float(np.ptp(values[known])) or 1.0
    is_wild = (values < low - WIDEST * span) | (values > low + WIDEST * span)
    wild = np.unique(np.abs(values[is_wild & known[..., None]] - low))
    # Faults take a few values. Many are a peak on a dark ground, which must not be clipped.
    return low, max(span, float(wild[-FAULTS]) * HEADROOM / WIDEST) if len(wild) > FAULTS else span


def _checked(pixels: ArrayLike) -> NDArray[Any]:
    if getattr(pixels, "mode", None) in ("P", "PA", "CMYK", "YCbCr", "LAB", "HSV"):
        raise InputError("those are not red, green and blue; give the picture's convert('RGBA')")
    values = as_numbers(pixels, "pixels")
    if values.ndim not in (2, 3) or not values.size or values[0, 0].size > MOST_CHANNELS:
        raise InputError(
            f"pixels have the shape {values.shape}; give (height, width), or up to "
            f"{MOST_CHANNELS} channels on a last axis"
        )
    if len(values) * values.shape[1] > MOST_PIXELS:
        raise InputError(f"that is over the limit of {MOST_PIXELS:,} pixels; crop the image")
    return values


def _depth(pixels: NDArray[Any]) -> str:
    """The type that a file of these pixels should have."""
    if pixels.dtype.kind == "f" or pixels.dtype.name in ("uint8", "uint16"):
        return pixels.dtype.name
    if pixels.dtype.kind == "b" or pixels.min() < 0 or pixels.max() > 65535:
        return np.promote_types(pixels.dtype, np.float32).name
    return "uint8" if pixels.max() <= 255 else "uint16"


def _mask(known: ArrayLike | None, shape: tuple[int, ...]) -> Mask:
    if known is None:
        return np.ones(shape, bool)
    mask = as_numbers(known, "known")
    if mask.shape != shape:
        raise InputError(f"the mask has the shape {mask.shape}, but the image {shape}")
    return np.asarray(mask > 0)
