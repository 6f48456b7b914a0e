"""`sincfit discover`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, many_files
from sincfit.cli.groups import grouped
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.printing import say, shows_progress
from sincfit.cli.reading import Dialect, Selection, note_on_pooling
from sincfit.support.errors import InputError

if TYPE_CHECKING:
    from sincfit.io.records import Record
    from sincfit.io.tables import Table


def _repeatable(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=f"{text} May be repeated.")


@many_files(TABLES)
@grouped
def discover(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="Tables: records of one system, unless --each."),
    ],
    *,
    output: Annotated[
        Path | None, options.output("Write a table of the refined states and their derivatives.")
    ] = None,
    plot: options.Plot = None,
    save: options.Save = None,
    json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print the equations as LaTeX.")] = False,
    inputs: Annotated[
        str | None, Option(metavar="U,V", help="Columns that drive the system.")
    ] = None,
    hold: Annotated[
        bool | None,
        Option("--hold/--no-hold", help="Whether inputs keep their value between samples."),
    ] = None,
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
    seed: options.Seed = 0,
    selection: Selection,
    dialect: Dialect,
    tables: Sequence[Path] = (),  # In place of `output`: one for each file.
) -> None:
    """Find the differential equations behind noisy records."""
    from sincfit.cli.tables import check_table

    outputs = Outputs(output, plot, save, tables)
    outputs.check(*files)
    check_table(output)
    if json + latex + outputs.is_printed > 1:
        raise InputError("--json, --latex and -o - all print a result; give only one")
    records, notes = _read(files, selection, dialect, inputs)
    check_table(output, sum(len(record.t) for record in records))
    with working_on(", ".join(map(str, files))):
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
            time_unit=selection.time_unit,
            rng=seed,
            progress=shows_progress(),
        )
    outputs.write(model, partial(_write_states, output, records, slice(None)) if output else None)
    for index, path in enumerate(tables):
        _write_states(path, records, slice(index, index + 1), model)
    hint = "" if json or latex else "Add --plot OUT.png for a plot, --save MODEL to simulate it."
    outputs.report(notes, repr(model), hint=hint, aside=json or latex)
    if json or latex:
        say(model.to_json() if json else model.to_latex())


def _read(
    files: Sequence[Path], selection: Selection, dialect: Dialect, inputs: str | None
) -> "tuple[list[Record], list[str]]":
    """Records that can be runs of one system. A note names its file, unless all share it."""
    from sincfit.io.names import listed

    records, notes, units = [], {}, dict[str, tuple[str, Path]]()
    for file in files:
        if file in notes:  # It would shrink the standard errors.
            raise InputError(f"{file}: it is given twice; name each record once")
        table = dialect.read(file)
        records.append(record := selection.states(table, inputs=inputs))
        if set(record.names) != set(records[0].names):
            raise InputError(
                f"{file}: it has {listed(record.names)}, but {files[0]} has "
                f"{listed(records[0].names)}; give --columns, or name them alike"
            )
        for role, unit in _units(table, record).items():
            usual, other = units.setdefault(role, (unit, file))
            if unit != usual:
                raise InputError(
                    f"{file}: {role} is in {unit}, but in {usual} in {other}; "
                    "give the files the same units, or add --each"
                )
        notes[file] = [*record.notes, note_on_pooling(table, record, parts_runs=True)]
    return records, [
        note if all(note in others for others in notes.values()) else f"{file}: {note}"
        for file in notes
        for note in filter(None, notes[file])
    ]


def _units(table: "Table", record: "Record") -> dict[str, str]:
    """Those that the file states, under a column's name or after it."""
    from sincfit.io.names import bare

    roles = {name: repr(bare(name)) for name in (*record.names, *record.input_names)}
    stated = table.units | record.units
    if record.t.dtype.kind == "f":
        roles[record.time_name] = "time"
        if record.time_name not in table.frame:
            stated.setdefault(record.time_name, "rows")
    units = {role: stated.get(name, name.removeprefix(bare(name))) for name, role in roles.items()}
    return {role: plain for role, unit in units.items() if (plain := unit.strip(" /[]()"))}


def _by_state(given: list[str] | None, option: str) -> dict[str, list[str]]:
    listing: dict[str, list[str]] = {}
    for text in given or []:
        name, equals, formulas = text.rpartition("=")
        if not equals:
            raise InputError(f"{option} {text!r} names no state; write it like {option} 'x=2*y'")
        listing.setdefault(name.strip().rstrip("'"), []).extend(map(str.strip, formulas.split(",")))
    return listing


def _write_states(path: Path, records: "list[Record]", part: slice, model: "sincfit.Model") -> None:
    import numpy as np

    from sincfit.cli.tables import write_columns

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
    write_columns(path, headings, columns, records[0].zone)
