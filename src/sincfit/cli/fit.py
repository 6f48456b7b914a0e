"""`sincfit fit`."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, many_files
from sincfit.cli.groups import given, grouped
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.printing import shows_progress
from sincfit.cli.reading import (
    Dialect,
    Selection,
    error_columns,
    labels_of,
    note_on_pooling,
    refuse_with_coordinates,
)
from sincfit.cli.wishes import TableWish
from sincfit.support.errors import InputError


@dataclass(frozen=True)
class Cycles:
    """What repeats in a series."""

    period: Annotated[float | None, Option(metavar="P", help="Make the curve periodic.")] = None
    degrees: Annotated[
        str | None, Option(metavar="A,B", help="Columns of angles that wrap at 360.")
    ] = None
    radians: Annotated[
        str | None, Option(metavar="A,B", help="Columns of angles that wrap at 2 pi.")
    ] = None


@many_files(TABLES)
@grouped
def fit(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="Tables: text, xlsx, parquet, npy, npz, or - for stdin."),
    ],
    *,
    output: options.Table = None,
    plot: options.Plot = None,
    save: options.Save = None,
    wish: TableWish,
    errors: Annotated[
        str | None, Option(metavar="COL", help="Standard errors: one column for all, or one each.")
    ] = None,
    bandwidth: Annotated[
        str | None,
        Option(metavar="F", help="Keep no more than F cycles per unit; F,G for two coordinates."),
    ] = None,
    cycles: Cycles,
    keep_outliers: options.KeepOutliers = False,
    coordinates: options.Coordinates = None,
    selection: Selection,
    dialect: Dialect,
) -> None:
    """Fit curves or maps, with derivatives and error bars."""
    # Imported here so that --help does not wait for pandas and SciPy.
    from sincfit.cli import maps, tables
    from sincfit.signals.result import checked_order
    from sincfit.signals.timeline import Timeline

    if coordinates is not None:
        refuse_with_coordinates(given(selection, cycles))
    elif wish.size is not None:
        raise InputError("--size is for scattered points; add --coordinates X,Y, or use --points")
    wish.check("series" if coordinates is None else "map", output)
    checked_order(wish.order)
    outputs = Outputs(output, plot, save)
    outputs.check(file)
    tables.check_table(output)
    solve: Any = partial(
        sincfit.fit,
        bandwidth=_bandwidths(bandwidth),
        keep_outliers=keep_outliers,
        progress=shows_progress(),
    )
    table, write = dialect.read(file), None

    if coordinates is None:
        record = selection.record(
            table, errors=errors, degrees=cycles.degrees, radians=cycles.radians
        )
        notes = [*record.notes, note_on_pooling(table, record)]
        notes.append(maps.doubt_of_a_map(table, record, selection))
        names, y, labels, unit = record.names, record.y, labels_of(record), selection.time_unit
        with working_on(table.source):
            del table
            if output:
                timeline = Timeline.of(record.t, unit)
                write = tables.series_writer(output, wish, record.t, timeline, labels)
            series = {"period": cycles.period, "wrap": record.turns, "time_unit": unit}
            result = solve(record.t, y, errors=record.errors, names=names, **series)
        result = replace(result, labels=labels)
        notes += outputs.write(result, write, tables.series_plot(result, wish))
    else:
        from sincfit.scattered.fitting import extent

        points, deviations = maps.select_points(table, coordinates, selection, errors)
        names, y, axes = points.names, points.y, points.coordinates
        with working_on(table.source):
            del table
            box = extent(points.x, axes)[1]
            if output:
                write = tables.map_writer(output, wish, points.x, box, axes, names)
            result = solve(points.x, y, errors=deviations, names=names)
        result = replace(result, coordinates=axes)
        notes = [*points.notes, *outputs.write(result, write)]

    if not (errors or selection.columns):
        notes += _note_on_errors(error_columns(names, y))
    hint = "Add -o OUT.csv for the table, --plot OUT.png for a plot."
    outputs.report(notes, repr(result), hint=hint)


def _bandwidths(text: str | None) -> float | list[float] | None:
    if text is None:
        return None
    numbers = options.numbers(text, "--bandwidth")
    return numbers if len(numbers) > 1 else numbers[0]


def _note_on_errors(names: Sequence[str]) -> list[str]:
    listing = shlex.quote(",".join(names))
    return [f"if {listing} holds standard errors, give --errors {listing}"] if names else []
