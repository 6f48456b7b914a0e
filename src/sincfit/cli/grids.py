"""The places at which an output is evaluated: --size, --scale, --step and --points."""

import re
from collections.abc import Sequence

import numpy as np

from sincfit.cli.wishes import TableWish, Wish
from sincfit.support.arrays import Floats, as_positive
from sincfit.support.errors import InputError
from sincfit.support.reports import counted

USUAL_POINTS = 10_000  # in all, where nothing says how many
MOST_POINTS = 5 * 10**7


def even_points(low: Floats, high: Floats, wish: TableWish) -> Floats:
    """A grid over a box, as (points, axes). The last axis changes fastest."""
    counts = np.full(len(low), max(round(USUAL_POINTS ** (1 / len(low))), 2), float)
    if wish.size is not None:
        counts[:] = _lengths(wish.size, len(low))
    elif wish.points is not None:
        counts[:] = as_positive(wish.points, "--points")
    elif wish.step is not None:
        counts = np.floor((high - low) / as_positive(wish.step, "--step") + 1 + 1e-9)
    if counts.prod() > MOST_POINTS:
        raise InputError(f"the table would have over {MOST_POINTS:,} rows; ask for fewer")
    axes = [
        np.minimum(a + wish.step * np.arange(count), b) if wish.step else np.linspace(a, b, count)
        for a, b, count in zip(low, high, counts.astype(int), strict=True)
    ]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(low))


def resized(shape: Sequence[int], wish: Wish, *, is_image: bool) -> list[int]:
    """An array's new shape. An image's --size gives the width first."""
    if wish.size is not None:
        return _lengths(wish.size, len(shape))[:: -1 if is_image else 1]
    return [max(round(scale_factor(wish.scale) * length), 1) for length in shape]


def scale_factor(scale: float | None) -> float:
    """The cap is too large for any output, which is then refused, but it does not overflow."""
    return 1.0 if scale is None else min(as_positive(scale, "--scale"), 2**31)


def _lengths(size: str, count: int) -> list[int]:
    parts = re.split(r"\s*[x×X*,]\s*", size.strip())
    if len(parts) != count or not all(re.fullmatch(r"[1-9][0-9]{0,11}", part) for part in parts):
        example = "x".join(["512"] * count)
        raise InputError(f"--size needs {counted(count, 'whole number')}, such as {example}")
    return [int(part) for part in parts]
