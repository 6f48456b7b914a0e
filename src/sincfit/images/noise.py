"""Measuring white noise in an image, and removing it from a complete one.

Arrays have channels first, and values of order one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import chdtri

from sincfit.core.splines import Singles
from sincfit.support.arrays import Ints, Mask

BLOCKS, BLOCK_PIXELS, FEWEST_BLOCKS, LARGEST_BLOCK = 1500, 25, 20, 32
EVEN = 0.72  # Noise is at least this strong in the plainest blocks, over ordinary ones.
GROWTH, LIVE, PEAKED, FEWEST_TONES = 1.4, 0.85, 2.5, 8
NEGLIGIBLE = 0.008  # of the values' range
SIDE, STRIDE, THRESHOLD, BAND_PIXELS = 8, 2, 2.7, 2**14


def noise_level(values: Singles, known: Mask) -> float:
    """From the residuals of quadratics on small blocks; zero unless it is plainly noise.

    Texture is uneven, grows with the blocks, has peaks in its spectrum, and lies mostly in the
    brightness. Dithers and codes have only a few tones.
    """
    # Blocks are placed and sized by the known pixels, so that a wide hole changes nothing.
    places = np.random.default_rng(0).choice(np.flatnonzero(known), BLOCKS)
    pixels = np.column_stack(np.unravel_index(places, known.shape))
    density = _blocks(known, pixels, min(LARGEST_BLOCK, *known.shape)).mean()
    side = int(np.ceil(np.sqrt(BLOCK_PIXELS / density)))
    wider = 4 * side // 3 + 1
    is_scant = np.count_nonzero(known) < FEWEST_BLOCKS * density * side**2
    if is_scant or wider > min(LARGEST_BLOCK, *known.shape):
        return 0.0
    if len(np.unique(values[0][known][:: known.size // 2**16 + 1])) < FEWEST_TONES:
        return 0.0
    faintest = partial(_faintest, values, known, pixels)
    level = faintest(side)
    is_white = NEGLIGIBLE < level < np.inf and faintest(wider) < GROWTH * level
    return level if is_white else 0.0


def _blocks(planes: NDArray[Any], pixels: Ints, side: int) -> NDArray[Any]:
    """Each holds its pixel at a random place, so as not to be in step with a regular mask."""
    shifts = np.random.default_rng(1).integers(side, size=pixels.shape)
    corners = np.clip(pixels - shifts, 0, np.array(planes.shape[-2:]) - side)
    return sliding_window_view(planes, (side, side), axis=(-2, -1))[..., *corners.T, :, :]


def _faintest(values: Singles, known: Mask, pixels: Ints, side: int) -> float:
    """The least noise among the colour components in which it is white; infinite if none is."""
    masks, blocks = (
        _blocks(known, pixels, side).reshape(BLOCKS, -1),
        _blocks(values, pixels, side),
    )
    down, across = np.indices((side, side)).reshape(2, -1) / side - 0.5
    terms = np.array([down**0, down, across, down**2, down * across, across**2])
    grams = (masks @ (terms[:, None] * terms).reshape(36, -1).T).reshape(-1, 6, 6)
    inverses = np.linalg.inv(grams + 1e-9 * np.eye(6))
    freedom, levels = masks.sum(axis=1) - 6, []
    for component in np.tensordot(_cosines(len(values)), blocks, 1).reshape(-1, *masks.shape):
        misses = np.multiply(masks, component, dtype=float)
        fits = np.vecdot(inverses, (misses @ terms.T)[:, None]) @ terms
        fits *= masks
        misses -= fits
        # A few blocks may be saturated. If many are flat, this is a drawing, or a grey's colour.
        squares = np.vecdot(misses, misses)
        is_live = (freedom > 6) & (squares > 1e-9)
        if is_live.sum() > LIVE * np.sum(freedom > 6):
            variances, typical = (squares / freedom.clip(1))[is_live], np.median(freedom[is_live])
            shares = np.array([0.1, 0.4])
            expected = chdtri(typical, 1 - shares) / typical
            plain, usual = np.sqrt(np.quantile(variances, shares) / expected)
            if plain <= EVEN * usual:
                continue
            plainer = misses[is_live][variances <= np.median(variances)].reshape(-1, side, side)
            power = np.mean(np.abs(scipy.fft.fft2(plainer)) ** 2, axis=0)
            if power.max() < PEAKED * np.median(power):
                levels.append(plain)
    return float(min(levels, default=np.inf))


def denoised(values: Singles, noise: float, advance: Callable[[float], object]) -> Singles:
    """Overlapping patches keep their strong frequencies, and that pilot then sets Wiener gains."""
    axes = _cosines(len(values))
    parts = np.tensordot(axes, values, 1)
    for part in parts:
        noisy = np.pad(part, SIDE, mode="symmetric")
        part[:] = _shrunk(noisy, _shrunk(noisy, None, noise), noise)[SIDE:-SIDE, SIDE:-SIDE]
        advance(1 / len(parts))
    return np.tensordot(axes.T, parts, 1)


def _cosines(size: int) -> Singles:
    """Over colours, these are the brightness and its differences. They leave white noise white."""
    return np.asarray(scipy.fft.dct(np.eye(size, dtype=np.float32), norm="ortho", axis=0))


def _shrunk(noisy: Singles, pilot: Singles | None, noise: float) -> Singles:
    basis = np.kron(_cosines(SIDE), _cosines(SIDE))
    sums, weights = np.zeros_like(noisy), np.full_like(noisy, 1e-20)
    height = STRIDE * max(BAND_PIXELS // noisy.shape[1] // STRIDE, 2)

    def transform(band: Singles) -> Singles:
        patches = sliding_window_view(band, (SIDE, SIDE))[::STRIDE, ::STRIDE]
        return np.asarray(np.tensordot(basis.reshape(-1, SIDE, SIDE), patches, ((1, 2), (2, 3))))

    for top in range(0, len(noisy) - SIDE + 1, height):
        rows = slice(top, top + height + SIDE - STRIDE)
        spectra = transform(noisy[rows])
        if pilot is None:
            gains = (np.abs(spectra) > THRESHOLD * noise).astype(np.float32)
        else:
            power = transform(pilot[rows]) ** 2
            gains = power / (power + np.float32(noise**2))
        gains[0] = 1
        # A patch that keeps fewer frequencies keeps less noise, and counts for more.
        trust = 1 / np.einsum("kij,kij->ij", gains, gains)
        patches = np.tensordot(basis.T, spectra * gains * trust, 1)
        for (down, across), layer in zip(np.ndindex(SIDE, SIDE), patches, strict=True):
            cells = np.s_[top + down :: STRIDE, across::STRIDE]
            sums[cells][: len(layer), : layer.shape[1]] += layer
            weights[cells][: len(layer), : layer.shape[1]] += trust
    return sums / weights
