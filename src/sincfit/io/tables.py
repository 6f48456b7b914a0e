"""Reading a table from any format that we support."""

import gzip
import io
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pandas as pd

from sincfit.io import arrays
from sincfit.io.cells import quoted
from sincfit.io.columns import Spelling, typed_column
from sincfit.io.dates import check_date_format
from sincfit.io.delimited import RawTable, parse_text
from sincfit.io.limits import check_bytes
from sincfit.io.reading import EMPTY, accessing, as_text, decoding, opened
from sincfit.io.separators import parse_separator
from sincfit.support.errors import InputError, naming

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True, eq=False)
class Table:
    """A file's columns, as float64, datetimes, timedeltas (clock times) or text."""

    source: str
    frame: pd.DataFrame
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was inferred or skipped, where a user should know."""
    faults: dict[str, str] = field(default_factory=dict)
    """Why a column cannot be used. That is an error only for someone who needs the column."""


def read_table(
    source: Path | str,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | int | None = None,
) -> Table:
    """Read a table, choosing the format by suffix. "-" is text on standard input.

    Whatever is not given is inferred, and an `InputError` names the option to give where the
    file allows two readings. `date_format` is a strptime format; `sheet` is a name, or a
    number from 1.
    """
    label = "standard input" if str(source) == "-" else str(source)
    with naming(label):
        if decimal not in (None, ".", ","):
            raise InputError(f"{decimal!r} is not a decimal mark; give --decimal . or --decimal ,")
        if date_format is not None:
            check_date_format(date_format)
        if separator is not None:
            separator = parse_separator(separator)
        with accessing():
            raw = _read_raw(Path(source), separator, decimal, sheet)
    if raw.sheet:  # Errors are shown without the notes, and the wrong sheet may be their cause.
        label += f": sheet {quoted(raw.sheet)}"
    with naming(label):
        return _typed(label, raw, Spelling(decimal, raw.decimal, date_format))


def _read_raw(
    path: Path, separator: str | None, decimal: str | None, sheet: str | int | None
) -> RawTable:
    suffix = path.suffix.lower()
    if str(path) != "-":
        check_bytes(path.stat().st_size)
    if suffix in _WORKBOOKS:
        from sincfit.io.workbooks import read_workbook

        return read_workbook(path, sheet=sheet, decimal=decimal)
    if sheet is not None:
        raise InputError("only workbooks have sheets; leave out --sheet")
    if suffix in (".parquet", ".pq"):
        return arrays.read_parquet(path)
    if suffix in (".npy", ".npz"):
        return arrays.read_numpy(path)
    return parse_text(_read_text(path), separator=separator, decimal=decimal)


def _read_text(path: Path) -> str:
    if str(path) == "-":
        data = _read_bounded(sys.stdin.buffer)
    elif path.suffix.lower() == ".gz":
        with opened(path) as file, decoding("gzip"), gzip.open(file) as stream:
            data = _read_bounded(stream)
    else:
        with opened(path) as file:
            data = file.read() if path.is_file() else _read_bounded(file)
    if not data:
        raise InputError(EMPTY)
    return as_text(data, "a text table, or an xlsx, parquet or npy file")


def _read_bounded(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """Read a stream whose size is not known beforehand."""
    buffer = io.BytesIO()
    while chunk := stream.read(2**24):
        check_bytes(buffer.tell() + len(chunk))
        buffer.write(chunk)
    return buffer.getvalue()


def _typed(source: str, raw: RawTable, spelling: Spelling) -> Table:
    if raw.frame.empty:
        raise InputError("it has no rows of data; check the step that wrote it")
    columns = {
        name: typed_column(raw.frame[name], spelling, is_first=position == 0)
        for position, name in enumerate(raw.frame.columns)
    }
    frame = pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)
    if spelling.date_format and not any(dtype.kind in "mM" for dtype in frame.dtypes):
        raise InputError(f"no column matches {spelling.date_format!r}; correct --date-format")
    units = {name: column.unit for name, column in columns.items() if column.unit}
    notes = [f"{quoted(name)} {column.note}" for name, column in columns.items() if column.note]
    faults = {name: column.fault for name, column in columns.items() if column.fault}
    return Table(source, frame, raw.units | units, (*raw.notes, *notes), faults)
