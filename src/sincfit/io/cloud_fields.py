"""What every reader of points returns, and the checks that they share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sincfit.io.cells import ends_cut_short
from sincfit.support.errors import InputError

MAX_POINTS = 100_000_000
_TAIL_BYTES = 2**16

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


def check_last_line(text: bytes) -> None:
    """For text that ends with its points, which may have lost the last digits."""
    lines = text[-_TAIL_BYTES:].decode("latin-1").splitlines()
    if not text[-1:].isspace() and ends_cut_short([line.split() for line in lines if line]):
        raise InputError("it is cut off inside its last line; copy or save it again")


def text_fields(file: BinaryIO, dtype: np.dtype[Any], count: int) -> Fields:
    """Rows of numbers. Floats keep every digit written, even where the header says 32 bits."""
    names = dtype.names or ()
    # A row of another length is refused: it is a face, or two rows run together.
    block = np.loadtxt(islice(filter(bytes.strip, file), count), ndmin=2)
    check_complete(len(block), count)
    if not file.read(1):
        file.seek(max(file.tell() - _TAIL_BYTES, 0))
        check_last_line(file.read())
    if block.shape[1] < len(names):
        raise ValueError(f"rows of {block.shape[1]} numbers under {len(names)} names")
    values = named(names, block)
    whole = {name: values[name].astype(np.int64) for name in names if dtype[name].kind in "iu"}
    return Fields(values | whole)
