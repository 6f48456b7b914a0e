"""`sincfit embed`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, many_files
from sincfit.cli.groups import grouped
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.printing import shows_progress, suggest
from sincfit.cli.reading import Dialect, Selection, labels_of, note_on_pooling


@many_files(TABLES)
@grouped
def embed(
    file: Annotated[
        Path, Argument(metavar="FILE", help="Tables of one or several channels, or - for stdin.")
    ],
    *,
    output: options.Table = None,
    plot: options.Plot = None,
    save: options.Save = None,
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
    keep_outliers: options.KeepOutliers = False,
    seed: options.Seed = 0,
    selection: Selection,
    dialect: Dialect,
) -> None:
    """Reconstruct a record's attractor, and say if it is chaotic."""
    from sincfit.cli.tables import check_table, write_attractor

    outputs = Outputs(output, plot, save)
    outputs.check(file)
    check_table(output)
    table = dialect.read(file)
    record = selection.states(table)
    with working_on(table.source):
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
            time_unit=selection.time_unit,
            names=record.names,
            rng=seed,
            progress=shows_progress(),
        )
    attractor = replace(attractor, labels=labels_of(record))
    outputs.write(attractor, partial(write_attractor, output) if output else None)
    hint = "Add -o OUT.csv for the coordinates, --plot OUT.png for a plot."
    outputs.report([*record.notes, note_on_pooling(table, record)], repr(attractor), hint=hint)
    fewest = int(attractor.false_neighbours.choice)
    if output and dimension is None and fewest < attractor.dimension:
        suggest(f"For `sincfit discover`, --dimension {fewest} gives simpler equations.")
