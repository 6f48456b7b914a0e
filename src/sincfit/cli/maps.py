"""Scattered points: picking their columns, and telling them from a series."""

import shlex
from dataclasses import replace

from sincfit.cli.reading import Selection
from sincfit.io.names import bare
from sincfit.io.records import Record, Scattered, select_scattered
from sincfit.io.tables import Table
from sincfit.io.time_column import is_counter
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError

MAP_AXES = [
    *[("x", "y"), ("easting", "northing"), ("east", "north")],
    *[("lon", "lat"), ("long", "lat"), ("lng", "lat"), ("longitude", "latitude")],
]


def select_points(
    table: Table, coordinates: str, selection: Selection, errors: str | None
) -> tuple[Scattered, Floats | None]:
    """The points and their values, and the values' errors."""
    chosen = select_scattered(table, coordinates, selection.columns, selection.rows)
    if len(chosen.coordinates) not in (2, 3):
        raise InputError(
            f"{table.source}: --coordinates takes two or three columns; for one, use --time"
        )
    if errors is None:
        return chosen, None
    stated = select_scattered(table, coordinates, errors, selection.rows)
    kept = [index for index, name in enumerate(chosen.names) if name not in stated.names]
    if not kept or len(stated.names) not in (1, len(kept)):
        raise InputError(
            f"{table.source}: {len(stated.names)} error columns do not match the {len(kept)} to "
            "fit; give --errors one column for all, or one for each of --columns"
        )
    names = tuple(chosen.names[index] for index in kept)
    return replace(chosen, y=chosen.y[:, kept], names=names), stated.y


def doubt_of_a_map(table: Table, record: Record, selection: Selection) -> str | None:
    """Refuses scattered points that would be read as a series, or notes that they may be."""
    if selection.time is not None or selection.rate is not None:
        return None
    frame, time = table.frame, record.time_name
    named = {bare(name).lower(): name for name in frame.columns}
    pair = next(([named[a], named[b]] for a, b in MAP_AXES if a in named and b in named), None)
    if pair is None or set(record.names) <= set(pair) or record.t.dtype.kind != "f":
        return None
    if (selection.columns and set(record.names) & set(pair)) or (
        time in frame and time not in pair and not is_counter(frame, time)
    ):
        return None
    cure = f"if these are scattered points, give --coordinates {shlex.quote(','.join(pair))}"
    if time in frame and frame[time].is_unique:
        return f"read as a series; {cure}"
    raise InputError(f"{table.source}: found no time column; {cure}, or else --time or --rate")
