"""`sincfit discover`."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, many_files
from sincfit.cli.printing import say, say_written, shows_progress
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.files import is_printed

if TYPE_CHECKING:
    from sincfit.io.records import Record


def _repeatable(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=f"{text} May be repeated.")


@many_files(TABLES)
def discover(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Tables: records of one system, unless --each."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="OUT", help="Write the refined states and their derivatives."
        ),
    ] = None,
    plot: options.Plot = None,
    save: options.Save = None,
    json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print the equations as LaTeX.")] = False,
    time: options.Time = None,
    rate: options.Rate = None,
    columns: options.Columns = None,
    inputs: Annotated[
        str | None, Option(metavar="U,V", help="Columns that drive the system.")
    ] = None,
    hold: Annotated[
        bool | None,
        Option("--hold/--no-hold", help="Whether inputs keep their value between samples."),
    ] = None,
    rows: options.Rows = None,
    order: Annotated[int, Option(metavar="N", help="2 if the columns are positions.")] = 1,
    degree: Annotated[
        int | None, Option(metavar="N", help="The highest degree; up to 3 by default.")
    ] = None,
    terms: Annotated[
        list[str] | None,
        _repeatable("--terms", "F,G", "More terms: trig, or formulas such as cos(1.2*t)."),
    ] = None,
    explicit_time: Annotated[
        bool, Option("--explicit-time", help="Let t be a factor of terms.")
    ] = False,
    known: Annotated[
        list[str] | None, _repeatable("--known", "X=F", "A known part of X's equation.")
    ] = None,
    require: Annotated[
        list[str] | None, _repeatable("--require", "X=F,G", "Terms that X's equation must have.")
    ] = None,
    forbid: Annotated[
        list[str] | None,
        _repeatable("--forbid", "X=F,G", "Terms that it must not have; * is all others."),
    ] = None,
    method: Annotated[
        Literal["joint", "paper"], Option(help="paper: smooth, differentiate, regress.")
    ] = "joint",
    threshold: Annotated[
        float | None, Option(metavar="C", help="For the paper's method: drop smaller coefficients.")
    ] = None,
    time_unit: options.TimeUnit = None,
    seed: options.Seed = 0,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    sheet: options.Sheet = None,
    *,
    tables: Sequence[Path] = (),  # In place of `output`: one for each file.
) -> None:
    """Find the differential equations behind noisy records, and say how far to trust them."""
    from sincfit.cli.outputs import check_requests
    from sincfit.io.records import select_record
    from sincfit.io.tables import read_table
    from sincfit.io.writing import check_table_output, write_table
    from sincfit.support.plots import write_plot

    check_requests(output, plot, save, files)
    if json + latex + is_printed(output) > 1:
        raise InputError("--json, --latex and -o - all print a result; give only one")
    records = []
    for file in files:
        table = read_table(
            file, separator=separator, decimal=decimal, date_format=date_format, sheet=sheet
        )
        records.append(
            select_record(table, time=time, rate=rate, columns=columns, rows=rows, inputs=inputs)
        )
        if set(records[-1].names) != set(records[0].names):
            raise InputError(f"{file}: its columns differ from those of {files[0]}; give --columns")
    if output is not None:
        check_table_output(output, sum(len(record.t) for record in records))
    with (
        naming(", ".join(map(str, files))),
        warnings.catch_warnings(action="ignore", category=FitWarning),
    ):
        model = sincfit.discover(
            [record.t for record in records],
            [
                record.y[:, [record.names.index(name) for name in records[0].names]]
                for record in records
            ],
            names=records[0].names,
            inputs=[record.inputs for record in records] if inputs else None,
            input_names=records[0].input_names,
            hold=hold,
            order=order,
            degree=degree,
            terms=[term for listed in terms or [] for term in listed.split(",")],
            explicit_time=explicit_time,
            known={name: " + ".join(parts) for name, parts in _by_state(known, "--known").items()},
            require=_by_state(require, "--require"),
            forbid=_by_state(forbid, "--forbid"),
            method=method,
            threshold=threshold,
            time_unit=time_unit,
            rng=seed,
            progress=shows_progress(),
        )
    if output is not None:
        write_table(output, _states_table(model, records, slice(None)), zone=records[0].zone)
    for i, path in enumerate(tables):
        write_table(path, _states_table(model, records, slice(i, i + 1)), zone=records[i].zone)
    if plot is not None:
        write_plot(plot, model.plot)
    if save is not None:
        model.save(save)
    aside = json or latex or is_printed(output)
    notes = dict.fromkeys(f"Note: {note}" for record in records for note in record.notes)
    say("\n".join([*notes, repr(model)]), aside=aside)
    say_written(output, *tables, plot, save, aside=aside)
    if json or latex:
        say(model.to_json() if json else model.to_latex())


def _by_state(given: list[str] | None, option: str) -> dict[str, list[str]]:
    listing: dict[str, list[str]] = {}
    for text in given or []:
        name, equals, formulas = text.rpartition("=")
        if not equals:
            raise InputError(f"{option} {text!r} names no state; write it like {option} 'x=2*y'")
        listing.setdefault(name.strip().rstrip("'"), []).extend(map(str.strip, formulas.split(",")))
    return listing


def _states_table(model: "sincfit.Model", records: "list[Record]", part: slice) -> dict[str, Any]:
    import numpy as np

    from sincfit.io.names import unique_names

    records, runs = records[part], model.runs[part]
    measured, order = model.system.variables.measured, model.system.variables.order
    headings = [records[0].time_name, *model.names, *(f"{name}_d{order}" for name in measured)]
    values = np.vstack(
        [np.hstack([run.states, run.derivatives[:, -len(measured) :]]) for run in runs]
    )
    columns = [np.concatenate([record.t for record in records]), *values.T]
    if len(runs) > 1:
        headings.append("record")
        columns.append(np.repeat(np.arange(len(runs)) + 1, [len(run.t) for run in runs]))
    return dict(zip(unique_names(headings), columns, strict=True))
