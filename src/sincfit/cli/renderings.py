"""A field written as a file of the kind that it was trained on, and any function as a grid.

Fits to scattered points use the grids, so torch is imported only where a field needs it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.io import images, sound, volumes
from sincfit.support.arrays import as_positive, check_size
from sincfit.support.errors import InputError
from sincfit.support.files import is_printed

if TYPE_CHECKING:
    from sincfit.nn import Field, Grid

# Writes the field, and may return a note.
Writer = Callable[["Field"], str | None]

TABLE_POINTS = 10_000  # in all, where nothing says how many
MOST_ROWS = 10**8
APPLICABLE = {
    "image": ("size", "scale"),
    "volume": ("size", "scale"),
    "sound": ("rate",),
    "table": ("size", "at", "step", "points", "derivative", "extrapolate"),
}


@dataclass(frozen=True)
class Wish:
    """The options of `sincfit eval`, as typed."""

    size: str | None = None
    scale: float | None = None
    rate: int | None = None
    at: str | None = None
    step: float | None = None
    points: int | None = None
    derivative: int | None = None
    extrapolate: bool | None = None

    def check(self, kind: str) -> None:
        given = [each.name for each in fields(self) if getattr(self, each.name) is not None]
        if wrong := [name for name in given if name not in APPLICABLE[kind]]:
            cure = ", ".join(f"--{name}" for name in APPLICABLE[kind])
            raise InputError(f"--{wrong[0]} does not apply to this {kind}; it takes {cure}")
        if len(places := [name for name in given if name not in ("derivative", "extrapolate")]) > 1:
            raise InputError(f"--{places[0]} and --{places[1]} both set the size; give only one")


def description(field: "Field") -> dict[str, Any]:
    """What `train` kept of the file; a field from Python gets the plainest that fits."""
    inputs, outputs = field.network.inputs, field.network.outputs
    if field.source:
        return field.source
    if field.layout.grid and inputs > 1:
        return {"kind": "volume", "shape": field.layout.grid, "depth": outputs}
    names = {
        key: [f"{letter}{number + 1}" for number in range(count)] if count > 1 else [letter]
        for key, letter, count in [("inputs", "x", inputs), ("channels", "y", outputs)]
    }
    return {"kind": "table", **names}


def writer(
    about: dict[str, Any], path: Path, wish: Wish, x: "Grid | NDArray[Any] | None" = None
) -> Writer:
    """Refuses now what could not be written. A table has a row for each of `x`, if given."""
    kind = about["kind"]
    wish.check(kind)
    if kind != "table" and is_printed(path):
        raise InputError(f"this {kind} cannot be printed; give -o a file name")
    if kind == "table":
        return _table_writer(about, path, wish, x if isinstance(x, np.ndarray) else None)
    if kind == "sound":
        return _sound_writer(about, path, about["rate"] if wish.rate is None else wish.rate)
    return _grid_writer(about, path, wish)


def _grid_writer(about: dict[str, Any], path: Path, wish: Wish) -> Writer:
    is_image, shape = about["kind"] == "image", list(about["shape"])
    if wish.size is not None:
        shape = _lengths(wish.size, len(shape))[:: -1 if is_image else 1]
    elif wish.scale is not None:
        scale = min(as_positive(wish.scale, "--scale"), 2**40)  # Too large, but not infinite.
        shape = [max(round(scale * length), 1) for length in shape]
    check_size(shape, about["depth"])
    if path.suffix.lower() == ".npy":
        return lambda field: volumes.write_volume(path, field.render(shape))
    if not is_image:
        raise InputError(f"{path}: a volume is written as .npy; end the name with that")
    images.check_image_output(path, (shape[0], shape[1], about["depth"]))
    return lambda field: images.write_image(path, field.render(shape), about["dtype"])


def _sound_writer(about: dict[str, Any], path: Path, rate: int) -> Writer:
    sound.check_sound_output(path, rate, about["depth"])
    frames = about["shape"][0]
    check_size([frames * rate // about["rate"]], about["depth"])

    def write(field: "Field") -> str | None:
        from scipy.signal import resample_poly

        # A recording is band-limited, so its samples fix the rest better than the network's guess
        # between them. This also filters out what a lower rate cannot hold.
        samples = resample_poly(field.render(), rate, about["rate"], axis=0)
        return sound.write_sound(path, samples, rate, about["subtype"])

    return write


def _table_writer(about: dict[str, Any], path: Path, wish: Wish, x: NDArray[Any] | None) -> Writer:
    from sincfit.io.records import parse_times
    from sincfit.io.writing import check_table_output, write_table
    from sincfit.nn.field import MOST_ORDER
    from sincfit.signals.timeline import Timeline

    inputs, order = about["inputs"], wish.derivative or 0
    timeline = Timeline(**about.get("timeline", {"origin": 0, "unit": None}))
    if not 0 <= order <= MOST_ORDER:
        raise InputError(f"--derivative must be from 0 to {MOST_ORDER} for a network")
    if wish.at is not None:
        x = as_points(timeline.offsets(parse_times(wish.at, dates=timeline.has_dates)), inputs)
    check_table_output(path, 0 if x is None else len(x))

    def write(field: "Field") -> None:
        low, high = field.domain
        points = even_points(low, high, wish) if x is None else x
        check_table_output(path, len(points))
        is_inside = np.all((points >= low) & (points <= high), axis=1) | bool(wish.extrapolate)
        columns = list(zip(inputs, map(timeline.times, points.T), strict=True))
        for suffix, nu in derivative_orders(inputs, order).items():
            values = field(points, nu).reshape(len(points), -1)
            values[~is_inside] = np.nan
            columns += [(n + suffix, v) for n, v in zip(about["channels"], values.T, strict=True)]
        if len(dict(columns)) < len(columns):
            raise InputError(
                "a derivative would take another column's name; leave out --derivative"
            )
        write_table(path, dict(columns), zone=about.get("zone"))

    return write


def as_points(numbers: NDArray[Any], inputs: Sequence[str]) -> NDArray[Any]:
    if len(numbers) % len(inputs):
        raise InputError(f"give --at {len(inputs)} numbers for each point: {', '.join(inputs)}")
    return numbers.reshape(-1, len(inputs))


def derivative_orders(inputs: Sequence[str], order: int) -> dict[str, list[int]]:
    """The suffix and the orders of each derivative along one axis: _d2, or _d2_x among several."""
    orders = {"": [0] * len(inputs)}
    for nu in range(1, order + 1):
        for name in inputs:
            suffix = f"_d{nu}_{name}" if len(inputs) > 1 else f"_d{nu}"
            orders[suffix] = [nu * (other == name) for other in inputs]
    return orders


def even_points(low: NDArray[Any], high: NDArray[Any], wish: Wish) -> NDArray[Any]:
    counts = np.full(len(low), max(round(TABLE_POINTS ** (1 / len(low))), 2), float)
    if wish.size is not None:
        counts[:] = _lengths(wish.size, len(low))
    elif wish.points is not None:
        counts[:] = as_positive(wish.points, "--points")
    elif wish.step is not None:
        counts = np.floor((high - low) / as_positive(wish.step, "--step") + 1 + 1e-9)
        high = np.minimum(low + wish.step * (counts - 1), high)
    if counts.prod() * len(low) > MOST_ROWS:
        raise InputError("the table would be too long; ask for fewer points")
    axes = [np.linspace(a, b, int(count)) for a, b, count in zip(low, high, counts, strict=True)]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(low))


def _lengths(size: str, count: int) -> list[int]:
    parts = re.split(r"\s*[x×X*,]\s*", size.strip())
    if len(parts) != count or not all(re.fullmatch(r"[1-9][0-9]{0,11}", part) for part in parts):
        raise InputError(
            f"--size needs {count} whole number(s), such as {'x'.join(['512'] * count)}"
        )
    return [int(part) for part in parts]
