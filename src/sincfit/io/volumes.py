"""Arrays of values on a grid, in .npy files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.io.reading import decoding, opened
from sincfit.support.errors import naming
from sincfit.support.files import safe_path

MOST_CHANNELS = 4
NARROW = 16  # A matrix with no more rows or columns than this is a table.
PLAIN_ARRAYS = "NumPy data without pickled objects"


def map_array(path: Path) -> NDArray[Any]:
    with opened(path), decoding(PLAIN_ARRAYS):
        return np.lib.format.open_memmap(path, mode="r")


def read_volume(path: Path) -> NDArray[Any] | None:
    """The array, mapped and not read; or None if it is shaped like a table."""
    with naming(path):
        array = map_array(path)
    is_table = array.ndim < 2 or not array.size or (array.ndim == 2 and min(array.shape) <= NARROW)
    return None if is_table else array


def grid_shape(volume: NDArray[Any]) -> tuple[int, ...]:
    """A short last axis holds channels, and is left out."""
    has_channels = volume.ndim > 2 and volume.shape[-1] <= MOST_CHANNELS
    return volume.shape[:-1] if has_channels else volume.shape


def write_volume(path: Path, values: NDArray[Any]) -> None:
    with safe_path(path) as temporary, temporary.open("wb") as file:
        np.save(file, values)
