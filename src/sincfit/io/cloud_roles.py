"""Which columns are the coordinates, the normals and the colours."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sincfit.io.cloud_fields import Fields
from sincfit.io.names import bare, find_column, listed
from sincfit.support.errors import InputError, naming

# Names in order of preference, in lower case and without punctuation.
_HEIGHTS = ("z", "elevation", "elev", "height", "altitude", "alt", "h")
_PLANES = ("x y", "easting northing", "east north", "e n")
_TRIPLES = ("points0 points1 points2", "points1 points2 points3", "px py pz", "posx posy posz")
_NORMALS = (
    *("nx ny nz", "normalx normaly normalz", "normalsx normalsy normalsz"),
    *("normals0 normals1 normals2", "normals1 normals2 normals3"),
)
_COLOURS = (
    *("red green blue", "r g b", "diffusered diffusegreen diffuseblue", "rf gf bf"),
    *("colors1 colors2 colors3", "colours1 colours2 colours3"),
)
_LABELS = re.compile(r"(point|pt|vertex|node)?(id|index|idx|no|number)?|curve|unnamed0|column1")
_EXTRAS = ("intensity", "alpha", "confidence", "time", "t", "label", "class", "classification")
_DEGREES = {"lat", "latitude", "lon", "long", "lng", "longitude"}
_START_WITH_X = (".pts", ".xyzn", ".xyzrgb")
_UNIT_TOLERANCE = 0.02  # Normals written with two decimals pass.
_CURE = "name the coordinates with --columns"


class Roles(NamedTuple):
    points: Sequence[str]
    normals: Sequence[str] = ()
    colours: Sequence[str] = ()
    notes: tuple[str, ...] = ()


def find_roles(fields: Fields, columns: str | None, suffix: str) -> Roles:
    """Go by `columns` if it is given, else by the names, else by the values."""
    names = list(fields.values)
    has_names = any(not re.fullmatch(r"column\d+", name) for name in names)
    if columns is not None:
        return _chosen(fields, columns, has_names, suffix)
    roles = _by_name(fields) if has_names else _by_value(fields, suffix)
    used = {*roles.points, *roles.normals, *roles.colours}
    if skipped := [name for name in names if name not in used and _key(name) != "alpha"]:
        return roles._replace(notes=(*roles.notes, f"skipped {listed(skipped)}"))
    return roles


def _chosen(fields: Fields, columns: str, has_names: bool, suffix: str) -> Roles:
    names = list(fields.values)
    with naming("--columns"):
        chosen = [find_column(names, key) for key in columns.split(",")]
        if len(chosen) not in (2, 3, 4, 6) or len(set(chosen)) < len(chosen):
            raise InputError(
                f"{columns!r} is not 2 or 3 different columns, then none or as many for the "
                "normals; give for example x,y,z or 1,2,3,4,5,6"
            )
    size = len(chosen) if len(chosen) < 4 else len(chosen) // 2
    points, normals = chosen[:size], chosen[size:]
    rest = [name for name in names if name not in chosen]
    if not has_names:
        after = _numeric(fields, rest[min(map(names.index, chosen)) :])
        taken = normals or _unit_run(fields, after, size)
        in_order = size == 3 and tuple(points) in _runs(names, 3)
        found = _colour_run(fields, after, taken, suffix)
        return Roles(points, taken if in_order else normals, *found)
    # Named normals belong to the usual axes, in the usual order.
    if not normals and [_key(name) for name in points] == ["x", "y", "z"][:size]:
        normals = _named_normals(rest, size)
    return Roles(points, normals, _match(rest, _COLOURS))


def _by_name(fields: Fields) -> Roles:
    names = list(fields.values)
    colours = _match(names, _COLOURS)
    plane = _match(names, _PLANES)
    points = plane + _match(names, _HEIGHTS) if plane else _match(names, _TRIPLES)
    normals = _named_normals(names, len(points) or 3)
    others = [
        name
        for name in _meant_as_numbers(fields, names)
        if name not in (*points, *normals, *colours)
        and not (_LABELS.fullmatch(_key(name)) or _key(name) in _EXTRAS)
    ]
    if len(points) == 2 and others and not normals:
        raise InputError(f"cannot tell whether {listed(others)} holds a third coordinate; {_CURE}")
    if points:
        return Roles(points, normals, colours)
    if degrees := [name for name in others if _key(name) in _DEGREES]:
        raise InputError(
            f"degrees ({listed(degrees)}) are not lengths; project the points, or {_CURE}"
        )
    if len(others) not in (2, 3):
        raise InputError(f"cannot tell which of {listed(names)} are coordinates; {_CURE}")
    note = f"took {listed(others)} as the coordinates"
    return Roles(others, _named_normals(names, len(others)), colours, (note,))


def _named_normals(names: Sequence[str], size: int) -> list[str]:
    if size == 3:
        return _match(names, _NORMALS)
    if _match(names, _NORMALS):
        return []  # Two parts of a normal in space are not the normal of a curve.
    return _match(names, [option.rsplit(maxsplit=1)[0] for option in _NORMALS])


def _by_value(fields: Fields, suffix: str) -> Roles:
    names = list(fields.values)
    notes: tuple[str, ...] = ()
    if len(names) > 2 and suffix not in _START_WITH_X and _starts_with_label(fields, names):
        names = names[1:]
    numeric = _meant_as_numbers(fields, names)
    if len(numeric) < 2:
        raise InputError("points need 2 or 3 columns of numbers; check the file, or --separator")
    names = names[: names.index(numeric[-1]) + 1]
    if _is_curve_with_normals(fields, names):
        return Roles(names[:2], names[2:], notes=("took the columns as x, y, nx, ny",))
    if len(names) == 3 and (np.diff(fields.stack(names[:1])[:, 0]) == 1).all():
        notes = ("took the first column as x; if it only counts the rows, give --columns 2,3",)
    rest = _numeric(fields, names[3:])
    if suffix == ".xyzn" and len(rest) >= 3:
        normals: Sequence[str] = rest[:3]
    else:
        normals = _unit_run(fields, rest[3:] if suffix == ".xyzrgb" else rest, 3)
    colours, doubts = _colour_run(fields, rest, normals, suffix)
    for run, role in ((normals, "normals"), (colours, "colours")):
        notes += (f"took {listed(run)} as {role}",) if run else ()
    return Roles(names[:3], normals, colours, notes + doubts)


def _starts_with_label(fields: Fields, names: Sequence[str]) -> bool:
    """Whether the first column names or numbers the points."""
    first = fields.values[names[0]]
    if names[0] in fields.faults:
        return False
    if first.dtype.kind != "f":
        return True
    numeric = _numeric(fields, names)
    if len(numeric) < 4 or len(first) < 3 or (first != np.round(first)).any():
        return False
    if _is_curve_with_normals(fields, numeric) or _unit_run(fields, numeric[3:6], 3):
        return False
    if (first[1:] > first[:-1]).all():
        return True
    second = fields.values[numeric[1]]
    if len(np.unique(first)) == len(first) and (np.abs(second - np.round(second)) > 0).any():
        raise InputError(f"cannot tell whether the first column is x or a point number; {_CURE}")
    return False


def _is_curve_with_normals(fields: Fields, names: Sequence[str]) -> bool:
    if len(names) != 4 or _numeric(fields, names) != names or not _unit_run(fields, names[2:], 2):
        return False
    # A level sheet with one intensity can have unit length too.
    last = fields.stack(names[2:])
    return bool(np.ptp(last[np.isfinite(last).all(axis=1)], axis=0).any())


def _unit_run(fields: Fields, names: Sequence[str], size: int) -> Sequence[str]:
    """The neighbouring columns that are closest to unit length, if any are close."""
    errors = {run: _unit_error(fields.stack(run)) for run in _runs(names, size)}
    best = min(errors, key=errors.__getitem__, default=())
    return best if best and errors[best] < _UNIT_TOLERANCE else ()


def _unit_error(vectors: NDArray[np.float64]) -> float:
    lengths = np.hypot.reduce(vectors, axis=1)
    known = lengths[np.isfinite(lengths) & (lengths > 0)]  # Zero stands for an unknown normal.
    return float(np.quantile(np.abs(known - 1), 0.95)) if len(known) else np.inf


def _colour_run(
    fields: Fields, names: Sequence[str], taken: Sequence[str], suffix: str
) -> tuple[Sequence[str], tuple[str, ...]]:
    """The three neighbouring columns that look like colours, or a note if several do."""
    free = [run for run in _runs(names, 3) if not set(run) & set(taken)]
    runs = [run for run in free if _are_colours(fields.stack(run))]
    if len(runs) < 2 or suffix == ".xyzrgb":
        return (runs[0] if runs else ()), ()
    if suffix == ".pts":  # Its intensity comes before the colours.
        return runs[1], ()
    # A constant column at either end is an opacity or an unused intensity.
    varied = [run for run in runs if np.diff(fields.stack(run), axis=0).any(axis=0).all()]
    if len(varied) == 1:
        return varied[0], ()
    return (), ("cannot tell which columns are colours; name them r, g, b in a header line",)


def _are_colours(block: NDArray[np.float64]) -> bool:
    known = block[np.isfinite(block).all(axis=1)]
    if not known.size or known.min() < 0 or known.max() > 65535:
        return False
    if known.max() <= 1:
        return True
    # Channels share one depth, which tells a 16-bit intensity from 8-bit colours beside it.
    deep = known.max(axis=0) > 255
    return bool((known == np.round(known)).all() and deep.all() == deep.any())


def _runs(names: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return [tuple(names[start : start + size]) for start in range(len(names) - size + 1)]


def _numeric(fields: Fields, names: Sequence[str]) -> list[str]:
    return [n for n in names if n not in fields.faults and fields.values[n].dtype.kind in "fiu"]


def _meant_as_numbers(fields: Fields, names: Sequence[str]) -> list[str]:
    """Spoilt columns count too: passing over a spoilt z would leave a plausible curve."""
    return [name for name in names if name in fields.faults or _numeric(fields, [name])]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", bare(name.lstrip("/#")).lower())


def _match(names: Sequence[str], options: Sequence[str]) -> list[str]:
    """The columns of the first option whose names are all there."""
    for option in options:
        found = [[name for name in names if _key(name) == key] for key in option.split()]
        if all(found):
            if len(alike := max(found, key=len)) > 1:
                raise InputError(f"the columns {listed(alike)} mean the same; rename one of them")
            return [name for (name,) in found]
    return []
