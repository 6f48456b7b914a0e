"""Arrays of values on a grid, in .npy files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.errors import InputError
from sincfit.support.files import safe_path

MOST_CHANNELS = 4
NARROW = 16  # A matrix with no more rows or columns than this is a table.


def read_volume(path: Path) -> NDArray[Any] | None:
    """The array, mapped and not read; or None if it is shaped like a table."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}); check the name") from error
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path}: it is damaged or holds pickled objects; save a plain array of numbers"
        ) from error
    is_table = array.ndim < 2 or not array.size or (array.ndim == 2 and min(array.shape) <= NARROW)
    return None if is_table else array


def grid_shape(volume: NDArray[Any]) -> tuple[int, ...]:
    """A short last axis holds channels, and is left out."""
    has_channels = volume.ndim > 2 and volume.shape[-1] <= MOST_CHANNELS
    return volume.shape[:-1] if has_channels else volume.shape


def write_volume(path: Path, values: NDArray[Any]) -> None:
    with safe_path(path) as temporary, temporary.open("wb") as file:
        np.save(file, values)
