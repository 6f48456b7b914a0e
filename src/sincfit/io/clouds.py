"""Reading points, with any normals and colours, from scans, meshes and tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from sincfit.io.cloud_fields import Fields, check_complete, check_count
from sincfit.io.cloud_formats import read_las, read_mesh_vertices, read_obj, read_pcd
from sincfit.io.cloud_roles import find_roles
from sincfit.io.ply import read_ply
from sincfit.io.reading import decoding, opened
from sincfit.support.errors import InputError, naming

_READERS: dict[str, Callable[[BinaryIO], Fields]] = {
    ".ply": read_ply,
    ".obj": read_obj,
    ".pcd": read_pcd,
    ".las": read_las,
    ".laz": read_las,
    **{f".{kind}": partial(read_mesh_vertices, kind=kind) for kind in ("stl", "off", "glb")},
}


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points (n, 2 or 3), normals shaped like them, and RGB colours (n, 3).

    Rows with NaN and normals of zero length are kept as the file has them.
    """

    points: NDArray[np.float64]
    normals: NDArray[np.float64] | None = None
    colours: NDArray[np.uint8] | None = None
    notes: tuple[str, ...] = ()
    """What was inferred or skipped, where a user should know."""


def read_cloud(
    path: Path,
    *,
    columns: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
) -> Cloud:
    """Read PLY, OBJ, PCD, LAS, LAZ, STL, OFF or GLB by suffix, and anything else as a table.

    `columns` lists the 2 or 3 coordinates by name or by number from 1, then optionally as many
    columns of normals. The other options are those of `read_table`.
    """
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        fields = _read_table(path, separator, decimal, sheet)
    elif (separator, decimal, sheet) != (None, None, None):
        raise InputError(f"{path}: it is not a table; leave out --separator, --decimal and --sheet")
    else:
        with naming(path), opened(path) as file, decoding(suffix[1:].upper()):
            fields = _READERS[suffix](file)
    with naming("standard input" if str(path) == "-" else path):
        roles = find_roles(fields, columns, suffix)
        points = fields.stack(roles.points)
        normals = fields.stack(roles.normals) if roles.normals else None
        colours, remarks = _colours(fields, roles.colours)
    return Cloud(points, normals, colours, (*fields.notes, *roles.notes, *remarks))


def _read_table(
    path: Path, separator: str | None, decimal: str | None, sheet: str | int | None
) -> Fields:
    from sincfit.io.tables import read_table

    stated = _stated_count(path) if path.suffix.lower() == ".pts" else None
    table = read_table(path, separator=separator, decimal=decimal, sheet=sheet)
    frame, notes = table.frame, table.notes
    if stated is not None and frame.shape[1] > 1:
        # Each further scan in the file starts with a count of its own.
        counts = (frame.iloc[:, 0] % 1 == 0) if frame.dtypes.iloc[0].kind == "f" else False
        counts = frame.iloc[:, 1:].isna().all(axis=1) & counts
        with naming(path):
            check_complete(int((~counts).sum()), stated + int(frame[counts].iloc[:, 0].sum() or 0))
        frame = frame[~counts]
        notes = tuple(note for note in notes if not note.startswith("skipped 1 line above"))
    return Fields({name: frame[name].to_numpy() for name in frame.columns}, notes, table.faults)


def _stated_count(path: Path) -> int | None:
    with naming(path), opened(path) as file:
        line = file.readline(32).strip()
        if not line.isdigit():
            return None
        check_count(int(line))
    return int(line)


def _colours(
    fields: Fields, names: Sequence[str]
) -> tuple[NDArray[np.uint8] | None, tuple[str, ...]]:
    """Colours in 8 bits. The values decide the depth, as 16-bit fields often hold 8 bits."""
    if not names:
        return None, ()
    values = np.nan_to_num(fields.stack(names), copy=False)
    top = values.max()
    if values.min() < 0 or top > 65535:
        return None, ("skipped the colours, which are not between 0 and 65535",)
    if top == 0:  # Scanners without a camera fill the fields with zeros.
        return None, ()
    if top > 255:
        return (values / 256).astype(np.uint8), ()  # Undoes a factor of 256 and of 257 alike.
    if top <= 1 and fields.values[names[0]].dtype.kind == "f":
        values *= 255
    return np.rint(values).astype(np.uint8), ()
