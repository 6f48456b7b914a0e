"""`sincfit fit`."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.printing import say, say_written
from sincfit.support.errors import FitWarning, naming
from sincfit.support.files import is_printed


def fit(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="A table: text, xlsx, parquet, npy, npz, or - for stdin."),
    ],
    output: options.Output = None,
    plot: options.Plot = None,
    save: options.Save = None,
    derivative: options.Derivative = 2,
    time: options.Time = None,
    rate: options.Rate = None,
    columns: options.Columns = None,
    errors: Annotated[
        str | None, Option(metavar="COL", help="Standard errors: one column for all, or one each.")
    ] = None,
    rows: options.Rows = None,
    bandwidth: Annotated[
        float | None, Option(metavar="F", help="Keep no more than F cycles per unit of time.")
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
    extrapolate: options.Extrapolate = False,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    sheet: options.Sheet = None,
) -> None:
    """Fit a curve, with derivatives and error bars, to each column of a table."""
    # Imported here so that --help does not wait for pandas and SciPy.
    from sincfit.cli.outputs import Request
    from sincfit.io.records import select_record
    from sincfit.io.tables import read_table
    from sincfit.signals.result import Labels
    from sincfit.signals.timeline import Timeline

    request = Request(output, plot, save, derivative, at, step, points, extrapolate)
    request.check(file)
    table = read_table(
        file, separator=separator, decimal=decimal, date_format=date_format, sheet=sheet
    )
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
    labels = Labels(record.time_name, record.names, record.units, record.zone)
    with naming(table.source), warnings.catch_warnings(action="ignore", category=FitWarning):
        del table
        times = request.times(record.t, Timeline.of(record.t, time_unit), labels)
        result = sincfit.fit(
            record.t,
            record.y,
            errors=record.errors,
            bandwidth=bandwidth,
            period=period,
            wrap=record.turns,
            keep_outliers=keep_outliers,
            time_unit=time_unit,
            names=record.names,
            progress=sys.stderr.isatty(),
        )
    result = replace(result, labels=labels)
    request.write(result, times)
    aside = is_printed(output)
    say("\n".join([*(f"Note: {note}" for note in record.notes), repr(result)]), aside=aside)
    say_written(output, plot, save, aside=aside)
    if not (output or plot or save):
        say("Add -o OUT.csv for the table, --plot OUT.png for a plot.")
