"""Spreadsheets, turned into text so that one set of rules finds the table in both."""

import csv
import datetime
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from sincfit.io.cells import quoted
from sincfit.io.delimited import RawTable, parse_text
from sincfit.io.limits import check_bytes, check_shape
from sincfit.io.names import listed
from sincfit.support.errors import InputError


def read_workbook(path: Path, *, sheet: str | int | None, decimal: str | None) -> RawTable:
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            names = workbook.sheet_names
            if sheet is not None:
                return _read_sheet(workbook, _find_sheet(names, str(sheet)), decimal)
            name = next((name for name in names if _has_numbers(workbook, name)), names[0])
            table = _read_sheet(workbook, name, decimal)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"not a readable workbook ({error}); save it again as xlsx") from error
    if len(names) == 1:
        return table
    note = f"read the sheet {quoted(name)} of {listed(names)} (choose with --sheet)"
    return replace(table, notes=(note, *table.notes))


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as member:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', member.read(4096))
            if extent:  # The whole rectangle is held in memory, however few cells are filled.
                letters = enumerate(reversed(extent[1]))
                check_shape(int(extent[2]), sum((code - 64) * 26**place for place, code in letters))


def _find_sheet(names: list[str], key: str) -> str:
    if key in names:
        return key
    if key.isdecimal() and 1 <= int(key) <= len(names):
        return names[int(key) - 1]
    raise InputError(f"no sheet {quoted(key)}; give --sheet a number or one of {listed(names)}")


def _open_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _has_numbers(workbook: CalamineWorkbook, name: str) -> bool:
    """Cover sheets and empty ones come first in many workbooks."""
    if len(workbook.sheet_names) == 1:
        return True
    rows = _open_sheet(workbook, name).to_python(nrows=1000)
    return sum(any(isinstance(cell, float | int) for cell in row) for row in rows) >= 3


def _read_sheet(workbook: CalamineWorkbook, name: str, decimal: str | None) -> RawTable:
    text = io.StringIO()
    rows = _open_sheet(workbook, name).to_python()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [_as_text(cell, decimal or ".") for cell in row] for row in rows
    )
    return parse_text(text.getvalue(), separator="\t", decimal=decimal)


def _as_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell).replace("\n", " ")
