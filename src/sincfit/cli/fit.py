"""`sincfit fit`."""

import shlex
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, many_files
from sincfit.cli.printing import say, say_written, shows_progress, suggest
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.files import is_printed

if TYPE_CHECKING:
    from sincfit.io.records import Record
    from sincfit.io.tables import Table

MAP_AXES = [
    *[("x", "y"), ("easting", "northing"), ("east", "north")],
    *[("lon", "lat"), ("long", "lat"), ("lng", "lat"), ("longitude", "latitude")],
]


@many_files(TABLES)
def fit(
    file: Annotated[
        Path,
        Argument(metavar="FILE...", help="Tables: text, xlsx, parquet, npy, npz, or - for stdin."),
    ],
    output: options.Output = None,
    plot: options.Plot = None,
    save: options.Save = None,
    derivative: options.Derivative = 2,
    coordinates: Annotated[
        str | None, Option(metavar="X,Y", help="Two or three columns that place scattered points.")
    ] = None,
    time: options.Time = None,
    rate: options.Rate = None,
    columns: options.Columns = None,
    errors: Annotated[
        str | None, Option(metavar="COL", help="Standard errors: one column for all, or one each.")
    ] = None,
    rows: options.Rows = None,
    bandwidth: Annotated[
        str | None,
        Option(metavar="F", help="Keep no more than F cycles per unit; F,G for two coordinates."),
    ] = None,
    period: Annotated[float | None, Option(metavar="P", help="Make the curve periodic.")] = None,
    degrees: Annotated[
        str | None, Option(metavar="A,B", help="Columns of angles that wrap at 360.")
    ] = None,
    radians: Annotated[
        str | None, Option(metavar="A,B", help="Columns of angles that wrap at 2 pi.")
    ] = None,
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Fit wild values too.")] = False,
    time_unit: options.TimeUnit = None,
    at: options.At = None,
    step: options.Step = None,
    points: options.Points = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="The grid for scattered points: a count an axis.")
    ] = None,
    extrapolate: options.Extrapolate = False,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    sheet: options.Sheet = None,
) -> None:
    """Fit a curve or a map, with derivatives and error bars, to each column of a table."""
    # Imported here so that --help does not wait for pandas and SciPy.
    from sincfit.cli.outputs import Request
    from sincfit.io.records import select_record
    from sincfit.io.tables import read_table
    from sincfit.signals.result import Labels
    from sincfit.signals.timeline import Timeline

    read = partial(
        read_table, file, separator=separator, decimal=decimal, date_format=date_format, sheet=sheet
    )
    solve = partial(
        sincfit.fit,
        bandwidth=_bandwidths(bandwidth),
        keep_outliers=keep_outliers,
        progress=shows_progress(),
    )
    if coordinates is not None:
        from sincfit.cli import maps
        from sincfit.cli.renderings import Wish
        from sincfit.scattered.fitting import extent

        clock = {"time": time, "rate": rate, "time-unit": time_unit, "period": period}
        for name, value in (clock | {"degrees": degrees, "radians": radians}).items():
            if value is not None:
                raise InputError(f"--{name} applies to a series; it cannot go with --coordinates")
        wish = Wish(size, None, None, at, step, points, derivative, extrapolate or None)
        wanted = maps.MapRequest(output, plot, save, wish)
        wanted.check(file)
        table = read()
        chosen, deviations = maps.select_points(table, coordinates, columns, errors, rows)
        with naming(table.source), warnings.catch_warnings(action="ignore", category=FitWarning):
            del table
            box = extent(chosen.x, chosen.coordinates)[1]
            wanted.points(chosen.x, box, chosen.coordinates, chosen.names)
            field: Any = solve(chosen.x, chosen.y, errors=deviations, names=chosen.names)
        field = replace(field, coordinates=chosen.coordinates)
        wanted.write(field)
        return _report(chosen.notes, field, output, plot, save)

    if size is not None:
        raise InputError("--size is for scattered points; add --coordinates X,Y, or use --points")
    request = Request(output, plot, save, derivative, at, step, points, extrapolate)
    request.check(file)
    table = read()
    record = select_record(
        table,
        time=time,
        rate=rate,
        columns=columns,
        errors=errors,
        rows=rows,
        degrees=degrees,
        radians=radians,
    )
    doubts = _doubts_of_a_map(table, record, columns) if time is None and rate is None else []
    labels = Labels(record.time_name, record.names, record.units, record.zone)
    with naming(table.source), warnings.catch_warnings(action="ignore", category=FitWarning):
        del table
        times = request.times(record.t, Timeline.of(record.t, time_unit), labels)
        result = solve(
            record.t,
            record.y,
            errors=record.errors,
            period=period,
            wrap=record.turns,
            time_unit=time_unit,
            names=record.names,
        )
    result = replace(result, labels=labels)
    request.write(result, times)
    return _report([*record.notes, *doubts], result, output, plot, save)


def _bandwidths(text: str | None) -> float | list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError("--bandwidth takes a number, such as 2.5, or one for each axis") from None
    return numbers if len(numbers) > 1 else numbers[0]


def _doubts_of_a_map(table: "Table", record: "Record", columns: str | None) -> list[str]:
    """Refuses scattered points that would be read as a series, or notes that they may be."""
    from sincfit.io.names import bare
    from sincfit.io.time_column import is_counter

    frame, time = table.frame, record.time_name
    named = {bare(name).lower(): name for name in frame.columns}
    pair = next(([named[a], named[b]] for a, b in MAP_AXES if a in named and b in named), None)
    if pair is None or set(record.names) <= set(pair) or record.t.dtype.kind != "f":
        return []
    if (columns and set(record.names) & set(pair)) or (
        time in frame and time not in pair and not is_counter(frame, time)
    ):
        return []
    cure = f"if these are scattered points, give --coordinates {shlex.quote(','.join(pair))}"
    if time in frame and frame[time].is_unique:
        return [f"read as a series; {cure}"]
    raise InputError(f"{table.source}: found no time column; {cure}, or else --time or --rate")


def _report(
    notes: Sequence[str], result: object, output: Path | None, plot: Path | None, save: Path | None
) -> None:
    aside = is_printed(output)
    say("\n".join([*(f"Note: {note}" for note in notes), repr(result)]), aside=aside)
    say_written(output, plot, save, aside=aside)
    if not (output or plot or save):
        suggest("Add -o OUT.csv for the table, --plot OUT.png for a plot.")
