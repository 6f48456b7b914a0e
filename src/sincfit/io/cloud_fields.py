"""What every reader of points returns, and the checks that they share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.errors import InputError

MAX_POINTS = 100_000_000

AXES = ("x", "y", "z")
NORMALS = ("nx", "ny", "nz")
COLOURS = ("red", "green", "blue")


@dataclass(frozen=True, eq=False)
class Fields:
    """A file's columns by name, before they are told apart as coordinates, normals and colours."""

    values: dict[str, NDArray[Any]]
    notes: tuple[str, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    """Why a column cannot be used. That is an error only if the column is needed."""

    def stack(self, names: Iterable[str]) -> NDArray[np.float64]:
        names = list(names)
        for name in names:
            if name in self.faults:
                raise InputError(f"column {name!r} {self.faults[name]}; correct them")
            if self.values[name].dtype.kind not in "fiu":
                raise InputError(f"column {name!r} does not hold numbers; check it, or --columns")
        with np.errstate(invalid="ignore"):  # Some scanners mark gaps with signalling NaNs.
            return np.stack([self.values[name] for name in names], axis=1, dtype=np.float64)


def named(names: Iterable[str], block: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The leading columns of `block`, for as many names as there are."""
    return dict(zip(names, block.T, strict=False))


def check_count(count: int) -> None:
    if count < 1:
        raise InputError("it holds no points; check the step that wrote it")
    if count > MAX_POINTS:
        raise InputError(
            f"{count:,} points is over the limit of {MAX_POINTS:,}; thin or split the cloud"
        )


def check_complete(found: int, stated: int) -> None:
    if found < stated:
        raise InputError(
            f"it is cut off after {found:,} of its {stated:,} points; copy or save it again"
        )


def text_fields(lines: Iterable[bytes], dtype: np.dtype[Any], count: int) -> Fields:
    """Rows of numbers. Floats keep every digit written, even where the header says 32 bits."""
    names = dtype.names or ()
    filled = filter(bytes.strip, lines)
    block = np.loadtxt(islice(filled, count), ndmin=2, usecols=range(len(names)))
    check_complete(len(block), count)
    values = named(names, block)
    whole = {name: values[name].astype(np.int64) for name in names if dtype[name].kind in "iu"}
    return Fields(values | whole)
