"""What holds for pixels in every format: their limits, and the scale of each type."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sincfit.support.errors import InputError

MAX_PIXELS = 250_000_000
_BLOCK_VALUES = 2**20


def full_scale(dtype: DTypeLike) -> float:
    """The value of white."""
    dtype = np.dtype(dtype)
    return float(2 ** (8 * dtype.itemsize) - 1) if dtype.kind == "u" else 1.0


def quantised(pixels: NDArray[Any], white: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Map 0..`white` onto an unsigned type, a few rows at a time to keep temporaries small."""
    result = np.empty(pixels.shape, dtype)
    rows = math.ceil(_BLOCK_VALUES / pixels[0].size)
    for start in range(0, len(pixels), rows):
        block = pixels[start : start + rows].astype(np.float64).clip(0, white)
        if np.isnan(block).any():
            raise InputError(f"some pixels are NaN, which {dtype} cannot hold; write a float .tif")
        result[start : start + rows] = np.rint(block * (full_scale(dtype) / white))
    return result


def check_shape(height: int, width: int, channels: int) -> None:
    if height < 1 or width < 1:
        raise InputError(f"{width}×{height} has no pixels; use a larger image")
    if height * width > MAX_PIXELS:
        limit = f"{MAX_PIXELS / 1e6:g} megapixels"
        raise InputError(f"{width}×{height} is over the limit of {limit}; use a smaller image")
    if not 1 <= channels <= 4:
        raise InputError(f"{channels} channels are not grey, RGB or RGBA; use 1 to 4 at a time")


def check_single(count: int) -> None:
    if count > 1:
        raise InputError(f"it holds {count} pages or frames; save the one you want on its own")
