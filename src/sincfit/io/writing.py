"""Writing columns of floats and dates, in the format that the suffix names."""

import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from sincfit.io.names import FORMULA
from sincfit.support.errors import InputError, naming, require_extra
from sincfit.support.files import is_printed, safe_path

Columns = Mapping[str, NDArray[Any]]

XLSX_ROWS = 1_048_575  # Under the header.
XLSX_COLUMNS = 16_384
_CHUNK_CELLS = 50_000  # Small enough to stay in the cache.
_EXCEL_EPOCH = np.datetime64("1899-12-30")
_EXCEL_DATES = np.datetime64("1900-03-01"), np.datetime64("9999-12-31")


def check_table_output(path: Path | str, rows: int) -> None:
    """Refuse an output that `write_table` could not write, before the work is done."""
    suffix = _suffix(path)
    with naming(path):
        if suffix not in _WRITERS:
            raise InputError(f"unknown table format; end the name with {', '.join(_WRITERS)}")
        if suffix == ".parquet":
            require_extra("parquet", "pyarrow", f"{path}: Parquet")
        if suffix == ".xlsx" and rows > XLSX_ROWS:
            raise InputError(f"{rows:,} rows is over xlsx's {XLSX_ROWS:,}; write .csv or .parquet")


def write_table(path: Path | str, columns: Columns, *, zone: str | None = None) -> None:
    """Write equally long columns. "-" is CSV on standard output.

    With a `zone`, the naive dates are in UTC and are marked so.
    """
    columns = {
        name: values if values.dtype.kind == "M" else np.asarray(values, dtype=float)
        for name, values in columns.items()
    }
    (rows,) = {len(values) for values in columns.values()}
    check_table_output(path, rows)
    if is_printed(path):
        sys.stdout.flush()
        sys.stdout.buffer.writelines(_text_chunks(columns, zone, ",", b""))
        sys.stdout.buffer.flush()
        return
    with safe_path(path) as temporary, naming(path):
        _WRITERS[_suffix(path)](temporary, columns, zone)


def _suffix(path: Path | str) -> str:
    path = Path(path)
    is_device = str(path) == "-" or path.parent in (Path("/dev"), Path("/dev/fd"))
    return ".csv" if is_device else path.suffix.lower()


def _write_text(
    path: Path, columns: Columns, zone: str | None, *, separator: str, missing: bytes
) -> None:
    with path.open("wb") as file:
        file.writelines(_text_chunks(columns, zone, separator, missing))


def _text_chunks(
    columns: Columns, zone: str | None, separator: str, missing: bytes
) -> Iterator[bytes]:
    yield (separator.join(map(_header_cell, columns)) + "\n").encode()
    arrays = list(columns.values())
    units = {i: _date_unit(values, zone) for i, values in enumerate(arrays) if _are_dates(values)}
    step = max(1, _CHUNK_CELLS // len(arrays))
    for start in range(0, len(arrays[0]), step):
        parts = [values[start : start + step] for values in arrays]
        block = np.column_stack(
            [np.full(len(part), np.nan) if _are_dates(part) else part for part in parts]
        )
        text = _format_floats(block, separator)
        if (gaps := ~np.isfinite(block)).any():
            # JSON has only null for these cells, so each is filled in afterwards.
            fillers = np.full(block.shape, missing, dtype=object)
            fillers[block == np.inf], fillers[block == -np.inf] = b"inf", b"-inf"
            for i, unit in units.items():
                known = ~np.isnat(parts[i])
                fillers[known, i] = _iso_dates(parts[i][known], unit, zone).astype(bytes)
            # A row of empty cells would pass for a blank line.
            fillers[gaps.all(axis=1) & (fillers == b"").all(axis=1)] = b"NaN"
            text = text.replace(b"null", b"%b") % tuple(fillers[gaps].tolist())
        yield text


def _format_floats(block: NDArray[np.float64], separator: str) -> bytes:
    """Rows of the shortest exact decimals. orjson makes them far faster than `to_csv`."""
    listing = orjson.dumps(block.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
    text = np.frombuffer(listing, np.uint8)[1:].copy()
    text[-1] = ord(",")
    ends = np.flatnonzero(text == ord(",")).reshape(block.shape)
    text[ends[:, :-1]] = ord(separator)
    text[ends[:, -1]] = ord("\n")
    return text.tobytes()


def _header_cell(name: str) -> str:
    name = " ".join(name.split())
    if FORMULA.match(name):
        name = "'" + name
    # A spreadsheet set to another separator would start a new cell, or a formula, after one.
    if re.search(r'[,;"|]|^[#%/]', name):
        return '"' + name.replace('"', '""') + '"'
    return name


def _are_dates(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "M"


def _date_unit(dates: NDArray[Any], zone: str | None) -> str:
    """The coarsest unit that loses nothing."""
    known = dates[~np.isnat(dates)]
    units = ("s", "ms", "us") if zone else ("D", "s", "ms", "us")
    return next((unit for unit in units if (known.astype(f"M8[{unit}]") == known).all()), "ns")


def _iso_dates(dates: NDArray[Any], unit: str, zone: str | None) -> NDArray[np.str_]:
    return np.datetime_as_string(dates.astype(f"M8[{unit}]"), timezone="UTC" if zone else "naive")


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a float can need 17."""

    def __format__(self, specification: str) -> str:
        return repr(self)


def _write_xlsx(path: Path, columns: Columns, zone: str | None) -> None:
    import xlsxwriter

    if len(columns) > XLSX_COLUMNS:
        raise InputError(f"xlsx holds only {XLSX_COLUMNS:,} columns; write .csv or .parquet")
    # After a failure, XlsxWriter leaves its scratch files behind, and its archive open.
    archive = BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        workbook = xlsxwriter.Workbook(archive, options)
        _add_sheet(workbook, columns, zone)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(*error.args[0].args) from error  # For safe_path to report.
    path.write_bytes(archive.getbuffer())


def _add_sheet(workbook: Any, columns: Columns, zone: str | None) -> None:
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(columns) - 1, 22)
    for position, name in enumerate(columns):
        sheet.write_string(0, position, name)
    cells, patterns = zip(*(_sheet_cells(values, zone) for values in columns.values()), strict=True)
    styles = [pattern and workbook.add_format({"num_format": pattern}) for pattern in patterns]
    for row, values in enumerate(zip(*cells, strict=True), 1):
        for position, value in enumerate(values):
            if isinstance(value, str) or abs(value) == np.inf:
                sheet.write_string(row, position, str(value))
            elif value == value:  # NaN stays an empty cell.
                sheet.write_number(row, position, _Exact(value), styles[position])


def _sheet_cells(values: NDArray[Any], zone: str | None) -> tuple[list[Any], str | None]:
    """A column's cells and number format. Dates that Excel would alter go in as ISO text."""
    if not _are_dates(values):
        return values.tolist(), None
    unit = _date_unit(values, zone)
    pattern = {"D": "yyyy-mm-dd", "s": "yyyy-mm-dd hh:mm:ss", "ms": "yyyy-mm-dd hh:mm:ss.000"}
    days = values.astype("M8[D]")
    outside = ((days < _EXCEL_DATES[0]) | (days > _EXCEL_DATES[1])).any()
    if zone or unit not in pattern or outside:
        return np.where(np.isnat(values), "", _iso_dates(values, unit, zone)).tolist(), None
    serials = (values.astype("M8[ms]") - _EXCEL_EPOCH) / np.timedelta64(1, "D")
    return serials.tolist(), pattern[unit]


def _write_parquet(path: Path, columns: Columns, zone: str | None) -> None:
    frame = pd.DataFrame(dict(columns), copy=False)
    for name, values in columns.items():
        if zone and _are_dates(values):
            frame[name] = frame[name].dt.tz_localize("UTC")
    frame.to_parquet(path, index=False, use_dictionary=False, write_page_checksum=True)


def _write_npy(path: Path, columns: Columns, zone: str | None) -> None:
    """A structured array, which keeps the names and the dates."""
    fields = [(name, values.dtype) for name, values in columns.items()]
    # NumPy warns that names beyond Latin-1 need version 1.17 to be read.
    with path.open("wb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
        np.save(file, np.rec.fromarrays(list(columns.values()), dtype=fields), allow_pickle=False)


def _write_npz(path: Path, columns: Columns, zone: str | None) -> None:
    # np.savez takes the names as keywords, so it fails on a column called "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in columns.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)


_WRITERS: dict[str, Callable[[Path, Columns, str | None], None]] = {
    ".csv": partial(_write_text, separator=",", missing=b""),
    ".tsv": partial(_write_text, separator="\t", missing=b""),
    ".txt": partial(_write_text, separator="\t", missing=b"NaN"),
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
    ".npy": _write_npy,
    ".npz": _write_npz,
}
