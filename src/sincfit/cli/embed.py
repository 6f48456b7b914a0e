"""`sincfit embed`."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, many_files
from sincfit.cli.printing import say, say_written, shows_progress, suggest
from sincfit.support.errors import FitWarning, naming
from sincfit.support.files import is_printed


@many_files(TABLES)
def embed(
    file: Annotated[
        Path, Argument(metavar="FILE...", help="Tables of one or several channels, or - for stdin.")
    ],
    output: options.Output = None,
    plot: options.Plot = None,
    save: options.Save = None,
    time: options.Time = None,
    rate: options.Rate = None,
    columns: options.Columns = None,
    rows: options.Rows = None,
    method: Annotated[
        Literal["svd", "delays"] | None,
        Option(help="Hankel SVD, or plain delays; the first unless --delay is given."),
    ] = None,
    delay: Annotated[
        float | None, Option(metavar="T", help="The time between delayed values.")
    ] = None,
    window: Annotated[
        float | None, Option(metavar="T", help="The time from the first of them to the last.")
    ] = None,
    dimension: Annotated[int | None, Option(metavar="N", help="The number of coordinates.")] = None,
    smoother: Annotated[
        Literal["fit", "network"], Option(help="network: train a sinc network instead.")
    ] = "fit",
    denoise: Annotated[bool, Option(help="Refine the fit from the record's other cycles.")] = True,
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Fit wild values too.")] = False,
    time_unit: options.TimeUnit = None,
    seed: options.Seed = 0,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    sheet: options.Sheet = None,
) -> None:
    """Reconstruct the attractor behind a record, and say whether it is chaotic."""
    from sincfit.cli.outputs import check_requests, write_attractor
    from sincfit.io.records import select_record
    from sincfit.io.tables import read_table
    from sincfit.signals.result import Labels
    from sincfit.support.plots import write_plot

    check_requests(output, plot, save, [file])
    table = read_table(
        file, separator=separator, decimal=decimal, date_format=date_format, sheet=sheet
    )
    record = select_record(table, time=time, rate=rate, columns=columns, rows=rows)
    with naming(table.source), warnings.catch_warnings(action="ignore", category=FitWarning):
        attractor = sincfit.embed(
            record.t,
            record.y,
            method=method,
            delay=delay,
            window=window,
            dimension=dimension,
            smoother=smoother,
            denoise=denoise,
            keep_outliers=keep_outliers,
            time_unit=time_unit,
            names=record.names,
            rng=seed,
            progress=shows_progress(),
        )
    labels = Labels(record.time_name, record.names, record.units, record.zone)
    attractor = replace(attractor, labels=labels)
    if output is not None:
        write_attractor(output, attractor)
    if plot is not None:
        write_plot(plot, attractor.plot)
    if save is not None:
        attractor.save(save)
    aside = is_printed(output)
    say("\n".join([*(f"Note: {note}" for note in record.notes), repr(attractor)]), aside=aside)
    say_written(output, plot, save, aside=aside)
    fewest = int(attractor.false_neighbours.choice)
    if output and dimension is None and fewest < attractor.dimension:
        say(f"For `sincfit discover`, --dimension {fewest} gives simpler equations.", aside=aside)
    if not (output or plot or save):
        suggest("Add -o OUT.csv for the coordinates, --plot OUT.png for a plot.")
