"""Giving each column its type: floats, dates, clock times or text."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sincfit.io import dates
from sincfit.io.cells import MISSING, Kind, kind_of, quoted
from sincfit.io.names import hints_time, words
from sincfit.io.numerals import find_decimal, strip_unit, to_numbers
from sincfit.support.reports import counted

_SAMPLE = 200
# Garbled numbers beyond this share are a habit, such as <0.5 or (1.2), and not accidents.
# Leaving them out would bias the fit.
_GARBLED_SHARE = 0.05
_GARBLED = re.compile(r"\W*[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?\W*")


@dataclass(frozen=True)
class Column:
    values: "pd.Series[Any]"
    unit: str | None = None
    note: str | None = None
    fault: str | None = None


@dataclass(frozen=True)
class Spelling:
    """What is known of how the file writes its values."""

    decimal: str | None
    likely_decimal: str | None
    date_format: str | None


def typed_column(column: "pd.Series[Any]", spelling: Spelling, *, is_first: bool) -> Column:
    if column.dtype.kind in "mM":
        return Column(column)
    if column.dtype.kind in "iuf":
        return _from_numbers(column.astype(float), spelling.date_format, is_first)
    cells = column.dropna().astype(str).str.strip()
    cells = cells[~cells.isin(MISSING)]
    if cells.empty:
        return Column(pd.Series(np.nan, index=column.index))
    read = _from_text(cells, spelling)
    if read is None:
        return Column(cells.reindex(column.index))
    values = read.values.reindex(column.index)
    unread = cells[read.values.isna()]
    if unread.empty:
        return Column(values, read.unit, read.note)

    garbled = unread[unread.str.contains("[0-9]")]
    if len(garbled) > max(1, _GARBLED_SHARE * len(cells)):
        fault = f"has {len(garbled)} cells that cannot be read, from {_first(garbled)}"
        return Column(values, read.unit, fault=fault)
    count = counted(len(unread), "unreadable cell")
    note = f"has {count}, taken as missing, from {_first(unread)}"
    return Column(values, read.unit, f"{read.note}, and {note}" if read.note else note)


def _first(cells: "pd.Series[str]") -> str:
    return f"{quoted(cells.iloc[0])} in data row {cells.index[0] + 1}"


def _from_numbers(numbers: "pd.Series[float]", date_format: str | None, is_first: bool) -> Column:
    name = str(numbers.name)
    if is_first or hints_time(name):
        shortest = 6 if {"date", "month"} & set(words(name)) else 8
        moments = dates.from_digits(numbers, date_format, shortest=shortest)
        if moments is not None:
            example = f"{numbers.dropna().iloc[0]:.0f}"
            return Column(moments, note=None if date_format else f"read as dates, from {example}")
    return Column(numbers)


def _from_text(cells: "pd.Series[str]", spelling: Spelling) -> Column | None:
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLE)]
    date_format = spelling.date_format
    if date_format and dates.with_format(sample, date_format).count() > len(sample) / 2:
        return Column(dates.with_format(cells, date_format))

    kinds = Counter(kind_of(cell) for cell in sample)
    if kinds[Kind.MOMENT] > len(sample) / 2:
        moments, note = dates.to_moments(cells, date_format)
        return Column(moments, note=note)
    # Each word counts once, since a failing sensor repeats its "ERR" for hours. Garbled numbers
    # are no words, or a column with enough of them would be skipped instead of refused.
    labels = {c for c in sample if kind_of(c) is Kind.TEXT and not _GARBLED.fullmatch(c)}
    numbers = kinds[Kind.NUMBER] + kinds[Kind.QUANTITY]
    if numbers < len(sample) / 2 and (numbers < 2 or len(labels) > 2):
        return None
    unit = None
    if kinds[Kind.QUANTITY] > kinds[Kind.NUMBER]:
        cells, unit = strip_unit(cells)
    marked = cells[cells.str.contains("[.,]")]
    marked = marked.iloc[:: max(1, len(marked) // (10 * _SAMPLE))]
    decimal = (
        spelling.decimal
        or find_decimal(marked, suspect="" if spelling.likely_decimal else ",")
        or spelling.likely_decimal
        or "."
    )
    return Column(to_numbers(cells, decimal), unit)
