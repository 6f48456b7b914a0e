"""Choosing the times, values and errors to fit from a table."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sincfit.io.cells import Kind, kind_of, quoted
from sincfit.io.names import find_column, listed, names_time, unique_names
from sincfit.io.tables import Table
from sincfit.io.time_column import (
    Times,
    find_times,
    is_counter,
    note_on_digits,
    time_like,
    times_from,
)
from sincfit.support.errors import InputError, naming


@dataclass(frozen=True, eq=False)
class Record:
    """A series ready to fit. Missing times and values stay in, as NaN or NaT."""

    t: NDArray[Any]
    """(n,), float64 or naive datetime64."""
    zone: str | None
    """Set to "UTC" if the dates had zones, from which they were converted."""
    y: NDArray[np.float64]
    """(n, channels)."""
    errors: NDArray[np.float64] | None
    turns: tuple[float | None, ...]
    """For each channel, a full turn if it is an angle."""
    time_name: str
    names: tuple[str, ...]
    units: dict[str, str]
    notes: tuple[str, ...]
    """The table's notes, then what was chosen here."""
    inputs: NDArray[np.float64]
    """(n, inputs): columns that drive a system, and are not among the channels."""
    input_names: tuple[str, ...]


def select_record(
    table: Table,
    *,
    time: str | None = None,
    rate: float | None = None,
    columns: str | None = None,
    errors: str | None = None,
    rows: str | None = None,
    degrees: str | None = None,
    radians: str | None = None,
    inputs: str | None = None,
) -> Record:
    """Pick a series from `table`. The arguments are the command's options, as typed."""
    with naming(table.source):
        kept = _parse_rows(rows, len(table.frame))
        frame = table.frame.iloc[kept]
        names = _listed_columns(table, columns, "--columns")
        error_names = _listed_columns(table, errors, "--errors")
        input_names = _listed_columns(table, inputs, "--inputs")
        names = [name for name in names if name not in input_names]
        named = names + error_names + input_names
        free = [name for name in frame.columns if name not in named]

        times = _choose_times(table, frame, free, time, rate) or _row_times(kept, rate)
        notes = [*table.notes, *filter(None, [times.note, note_on_digits(times)])]
        if clash := [name for name in named if name in times.sources]:
            raise InputError(f"{quoted(clash[0])} is the time; leave it out of the other options")
        if not names:
            names, skipped = _default_columns(table, frame, free, times)
            notes += skipped
        if error_names and len(error_names) not in (1, len(names)):
            raise InputError(
                f"{len(error_names)} error columns do not match the {len(names)} to fit; "
                "give --errors one column for all, or one for each of --columns"
            )
        y = _values(
            table,
            frame,
            names + input_names,
            "--columns or --inputs" if input_names else "--columns",
        )
        turns = _turns(table, names, degrees, radians)
        if len(error_names) == 1:
            error_names *= len(names)
        sigma = _values(table, frame, error_names, "--errors") if error_names else None

    t = times.values
    if not np.isfinite(t).all():  # Wholly empty rows only space a sheet out.
        filled = frame.notna().any(axis=1).to_numpy()
        t, y, sigma = t[filled], y[filled], None if sigma is None else sigma[filled]
    made_up = unique_names([*names, "row" if rate is None else "t"])[-1]
    time_name = times.sources[0] if times.sources else made_up
    if len(times.sources) > 1 and table.frame[time_name].dtype.kind == "f":
        time_name = unique_names([*names, "date"])[-1]
    units = {name: table.units[name] for name in (time_name, *names) if name in table.units}
    if times.unit:
        units[time_name] = times.unit
    y, drive = np.hsplit(y, [len(names)])
    return Record(
        t,
        times.zone,
        y,
        sigma,
        turns,
        time_name,
        tuple(names),
        units,
        tuple(notes),
        drive,
        tuple(input_names),
    )


@dataclass(frozen=True, eq=False)
class Scattered:
    """Values (n, channels) at points (n, dimensions)."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    coordinates: tuple[str, ...]
    names: tuple[str, ...]
    notes: tuple[str, ...]


def select_scattered(
    table: Table, coordinates: str, columns: str | None, rows: str | None
) -> Scattered:
    """Pick points and their values from `table`. The arguments are the command's options."""
    with naming(table.source):
        frame = table.frame.iloc[_parse_rows(rows, len(table.frame))]
        frame = frame[frame.notna().any(axis=1)]
        axes = list(dict.fromkeys(_listed_columns(table, coordinates, "--coordinates")))
        names, skipped = _listed_columns(table, columns, "--columns"), list[str]()
        if clash := [name for name in names if name in axes]:
            raise InputError(f"{quoted(clash[0])} is a coordinate; leave it out of --columns")
        if not names:
            no_times = Times(np.zeros(0), tuple(axes))
            names, skipped = _default_columns(table, frame, list(frame.columns), no_times)
        x, y = (
            _values(table, frame, axes, "--coordinates"),
            _values(table, frame, names, "--columns"),
        )
    return Scattered(x, y, tuple(axes), tuple(names), (*table.notes, *skipped))


def parse_times(text: str, *, dates: bool) -> NDArray[Any]:
    """Comma-separated numbers as float64, or ISO dates as datetime64 (in UTC if zoned)."""
    wanted = "ISO dates, such as 2024-01-31T12:00" if dates else "numbers, such as 0,0.5,1"
    cells = pd.Series([cell.strip().replace("−", "-") for cell in text.split(",")])
    if dates:
        moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        values = moments.dt.tz_localize(None).where(cells.str.match("[0-9]")).to_numpy()
    else:
        values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float)
    if not (valid := np.isfinite(values)).all():
        bad = cells.iloc[int(valid.argmin())]
        raise InputError(f"{quoted(bad)} is not a time; give {wanted}")
    return values


def _parse_rows(rows: str | None, count: int) -> slice:
    if rows is None:
        return slice(0, count)
    bounds = re.fullmatch(r"\s*([0-9]{0,18})\s*:\s*([0-9]{0,18})\s*", rows)
    if bounds is None:
        raise InputError(f"{quoted(rows)} is not a range of rows; give one like --rows 10:200")
    first, last = int(bounds[1] or 1), min(int(bounds[2] or count), count)
    if not 1 <= first <= last:
        raise InputError(f"--rows {rows} is not among the data; give rows from 1 to {count}")
    return slice(first - 1, last)


def _find(table: Table, key: str, option: str) -> str:
    with naming(option):
        return find_column(list(table.frame.columns), key)


def _listed_columns(table: Table, keys: str | None, option: str) -> list[str]:
    if keys is None:
        return []
    if keys in table.frame:  # A name may hold a comma.
        return [keys]
    cells = next(csv.reader([" ".join(keys.split())], skipinitialspace=True), None) or [""]
    names = [_find(table, key, option) for key in cells]
    return list(dict.fromkeys(names)) if option == "--columns" else names


def _turns(
    table: Table, names: Sequence[str], degrees: str | None, radians: str | None
) -> tuple[float | None, ...]:
    turns = dict.fromkeys(_listed_columns(table, degrees, "--degrees"), 360.0)
    for name in _listed_columns(table, radians, "--radians"):
        if name in turns:
            raise InputError(f"{quoted(name)} is in both --degrees and --radians; choose one")
        turns[name] = math.tau
    if unfitted := [name for name in turns if name not in names]:
        raise InputError(f"the angle {quoted(unfitted[0])} is not fitted; add it to --columns")
    return tuple(map(turns.get, names))


def _choose_times(
    table: Table, frame: pd.DataFrame, free: Sequence[str], time: str | None, rate: float | None
) -> Times | None:
    if rate is not None:
        if time is not None:
            raise InputError("--time and --rate both set the times; give only one")
        if not (math.isfinite(rate) and rate > 0):
            raise InputError(f"{rate} is not a sampling rate; give --rate a positive number")
        return None
    if time is not None:
        name = _find(table, time, "--time")
        _check_times(table, frame, name)
        return times_from(frame, name)
    times = find_times(frame, free)
    # Falling back on row numbers would hide a time column that we failed to read.
    suspects = (name for name in free if names_time(name) or _resembles_dates(frame[name]))
    for name in times.sources if times else suspects:
        _check_times(table, frame, name)
    return times


def _resembles_dates(column: "pd.Series[Any]") -> bool:
    if column.dtype != "str":
        return False
    return bool(column.head(100).str.contains(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d").mean() > 0.5)


def _check_times(table: Table, frame: pd.DataFrame, name: str) -> None:
    cure = "give --date-format, another column with --time, or --rate"
    _check_column(table, frame, name, kinds="fmM", cure=cure)


def _check_column(table: Table, frame: pd.DataFrame, name: str, *, kinds: str, cure: str) -> None:
    column = frame[name]
    if name in table.faults:
        raise InputError(f"{quoted(name)} {table.faults[name]}; correct them, or {cure}")
    if not column.count():
        raise InputError(f"{quoted(name)} is empty; {cure}")
    if column.dtype.kind not in kinds:
        wanted = "a number" if kinds == "f" else "a number or a date"
        cells = column.dropna()
        example = quoted(next((c for c in cells if kind_of(str(c)) is Kind.TEXT), cells.iloc[0]))
        raise InputError(f"{quoted(name)} holds {example}, which is not {wanted}; {cure}")


def _row_times(kept: slice, rate: float | None) -> Times:
    numbers = np.arange(kept.start, kept.stop, dtype=float)
    if rate is not None:
        return Times(numbers / rate, (), unit="s", note=f"time is the row number over {rate:g} Hz")
    note = "found no time column, so time is the row number from 0 (change with --time or --rate)"
    return Times(numbers, (), note=note)


def _default_columns(
    table: Table, frame: pd.DataFrame, free: Sequence[str], times: Times
) -> tuple[list[str], list[str]]:
    """Every column of measurements, and notes on the rest."""
    rest = [name for name in free if name not in times.sources]
    clocks = time_like(frame, rest)
    groups: dict[str, list[str]] = {"": [], "empty": [], "text": [], "time or row-number": []}
    for name in rest:
        if not frame[name].count():
            groups["empty"].append(name)
        elif name in clocks or is_counter(frame, name):
            groups["time or row-number"].append(name)
        else:
            groups["" if frame[name].dtype.kind == "f" else "text"].append(name)
    names = groups.pop("")
    if not names:
        raise InputError(
            f"no column of numbers is left to fit among {listed(list(table.frame.columns))}; "
            "give --columns, or check --separator and --decimal"
        )
    return names, [f"skipped {why} columns: {listed(out)}" for why, out in groups.items() if out]


def _values(
    table: Table, frame: pd.DataFrame, names: Sequence[str], option: str
) -> NDArray[np.float64]:
    for name in names:
        _check_column(table, frame, name, kinds="f", cure=f"choose other columns with {option}")
    return np.column_stack([frame[name].to_numpy() for name in names])
