"""The options for reading a table, and for picking a record from it."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sincfit.cli import options
from sincfit.support.errors import InputError
from sincfit.support.reports import counted

if TYPE_CHECKING:
    from sincfit.io.records import Record
    from sincfit.io.tables import Table
    from sincfit.signals.result import Labels
    from sincfit.support.arrays import Floats

_SPREAD = "stderr|std|stdev|sd|sigma|unc|uncertainty"
_ERROR = f"err|error|{_SPREAD}"
_ERRORS_OF = re.compile(rf"(.+?)[ _]?(?:{_ERROR})|(?:{_ERROR}|e)[ _](.+)")


@dataclass(frozen=True)
class Dialect:
    """How a table is written, where the file leaves that open."""

    separator: options.Separator = None
    decimal: options.Decimal = None
    date_format: Annotated[
        str | None, Option(metavar="F", help="The dates' format, such as %d/%m/%Y.")
    ] = None
    sheet: options.Sheet = None

    def read(self, file: Path) -> "Table":
        from sincfit.io.tables import read_table

        return read_table(file, **asdict(self))


@dataclass(frozen=True)
class Selection:
    """Which part of a table to use."""

    time: options.Time = None
    rate: options.Rate = None
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The columns to use; all by default.")
    ] = None
    rows: Annotated[
        str | None, Option(metavar="FROM:TO", help="The data rows to use, counted from 1.")
    ] = None
    time_unit: Annotated[
        str | None,
        Option(metavar="U", help="The unit for dates: ms, s (the default), min, h, day or year."),
    ] = None

    def record(self, table: "Table", **roles: str | None) -> "Record":
        """`roles` are further options that name columns, such as `errors`."""
        from sincfit.io.records import select_record

        return select_record(
            table, time=self.time, rate=self.rate, columns=self.columns, rows=self.rows, **roles
        )

    def states(self, table: "Table", **roles: str | None) -> "Record":
        """A record of one system, of which a column of error bars is no part."""
        from sincfit.io.names import listed

        record = self.record(table, **roles)
        if self.columns or not (errors := error_columns(record.names, record.y)):
            return record
        kept = [index for index, name in enumerate(record.names) if name not in errors]
        note = f"skipped columns of errors: {listed(errors)} (change with --columns)"
        return replace(
            record,
            y=record.y[:, kept],
            names=tuple(record.names[index] for index in kept),
            turns=tuple(record.turns[index] for index in kept),
            notes=(*record.notes, note),
        )


def error_columns(names: Sequence[str], values: "Floats") -> list[str]:
    """Those that are never negative and are named for another, as `magerr` or `e_mag` for `mag`.

    A plain `sigma` counts if it follows the only other column. A plain `error` may be a state.
    """
    from sincfit.io.names import bare

    plain = [bare(name).lower() for name in names]
    if len(plain) == 2 and re.fullmatch(_SPREAD, plain[1]):
        plain[1] = f"{plain[0]}_error"
    return [
        name
        for name, match, column in zip(
            names, map(_ERRORS_OF.fullmatch, plain), values.T, strict=True
        )
        if match and (match[1] or match[2]) in plain and not (column < 0).any()
    ]


def often_repeat(times: "Floats") -> bool:
    import numpy as np

    return len(np.unique(times)) < 0.75 * len(times)


def note_on_pooling(table: "Table", record: "Record", *, parts_runs: bool = False) -> str | None:
    """Stacked runs or sensors, or a clock that is too coarse, would pass for one noisy series."""
    import numpy as np

    t = record.t[np.isfinite(record.t)]
    if not len(t):
        return None
    steps, span = np.diff(t), np.ptp(t)
    falls = steps[steps < 0 * span]
    if 0 < len(falls) < len(t) / 4 and (falls < -span / 2).all():
        runs = f"the {len(falls) + 1:,} runs were taken as one series"
        return None if parts_runs else f"time starts again, but {runs}; pick one with --rows"
    repeats = often_repeat(t)
    for name, column in table.frame.items():
        is_label = column.dtype == "str" and 1 < column.nunique() <= len(t) / 4
        if is_label and (repeats or (column.notna() & column.ne(column.shift())).mean() > 0.9):
            return (
                f"rows with any {name!r} were taken as one series; "
                "to keep them apart, give each a column or a file of its own"
            )
    if repeats:
        return (
            "rows with the same time were taken as replicates of one series; "
            "if the clock is coarser than the sampling, give --rate"
        )
    return None


def without_codes(values: "Floats", *, is_series: bool = True) -> "tuple[Floats, str | None]":
    """Columns with NaN for the codes that a fit would set aside, such as −999.99, and a note."""
    import numpy as np

    from sincfit.signals.outliers import missing_value_codes

    is_code = np.isfinite(values)
    for column, marks in zip(values.T, is_code.T, strict=True):
        if marks.any():
            marks[marks.copy()] = missing_value_codes(column[marks], is_series=is_series)
    if not len(codes := values[is_code]):
        return values, None
    note = f"took {counted(len(codes), 'code')} such as {codes[0]:g} as missing"
    return np.where(is_code, np.nan, values), note


def labels_of(record: "Record") -> "Labels":
    from sincfit.signals.result import Labels

    return Labels(record.time_name, record.names, record.units, record.zone)


def refuse_with_coordinates(typed: Sequence[str]) -> None:
    """Scattered points have no times."""
    if wrong := [name for name in typed if name not in ("--columns", "--rows")]:
        raise InputError(f"{wrong[0]} applies to a series; it cannot go with --coordinates")
