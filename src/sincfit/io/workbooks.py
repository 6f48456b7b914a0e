"""Spreadsheets, turned into text so that one set of rules finds the table in both."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook

from sincfit.io.cells import quoted
from sincfit.io.delimited import RawTable, parse_text
from sincfit.io.limits import check_archive, check_shape
from sincfit.io.names import listed
from sincfit.io.reading import decoding, opened
from sincfit.support.errors import InputError, naming


def read_workbook(path: Path, *, sheet: str | int | None, decimal: str | None) -> RawTable:
    with opened(path) as file, decoding("a workbook"):
        if zipfile.is_zipfile(file):
            _check_zipped(path)
        with CalamineWorkbook.from_path(path) as workbook:
            names = workbook.sheet_names
            if sheet is None:
                name = next((name for name in names if _has_numbers(workbook, name)), names[0])
            else:
                name = _find_sheet(names, str(sheet))
            rows = _open_sheet(workbook, name).to_python()
    if len(names) == 1 or sheet is not None:
        return _as_table(rows, decimal)
    with naming(f"sheet {quoted(name)}"):
        table = _as_table(rows, decimal)
    note = f"read the sheet {quoted(name)} of {listed(names)} (choose with --sheet)"
    return replace(table, notes=(note, *table.notes), sheet=name)


def _check_zipped(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_archive(archive)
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


def _as_table(rows: Iterable[Iterable[object]], decimal: str | None) -> RawTable:
    text = io.StringIO()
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
