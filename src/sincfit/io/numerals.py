"""Numbers as people write them: decimal commas, thousands separators, units in the cell."""

import re
from collections.abc import Iterable

import pandas as pd

from sincfit.io.cells import GROUPING, NUMBER, UNIT_SUFFIX, quoted
from sincfit.support.errors import InputError


def find_decimal(cells: Iterable[str], *, suspect: str = "") -> str | None:
    """The decimal mark that most cells prove, or None if none does.

    A cell such as 1,234 proves nothing. If there is no better one, and it holds one of the
    `suspect` marks, the table is refused.
    """
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in cells:
        marks = [mark for mark in votes if re.fullmatch(NUMBER[mark], cell)]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks and doubtful is None and any(mark in cell for mark in suspect):
            doubtful = cell
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    if doubtful:
        raise InputError(
            f"{quoted(doubtful)} could have a decimal mark or a thousands separator; "
            "name the decimal mark with --decimal , or --decimal ."
        )
    return None


def strip_unit(cells: "pd.Series[str]") -> "tuple[pd.Series[str], str | None]":
    """Take off the commonest unit. Cells in any other unit keep theirs, and stay unread."""
    units = cells.str.extract(rf"[0-9]({UNIT_SUFFIX})$", expand=False).str.strip().dropna()
    if units.empty:
        return cells, None
    unit = str(units.mode().iloc[0])
    return cells.str.replace(rf"([0-9])\s?{re.escape(unit)}$", r"\1", regex=True), unit


def to_numbers(cells: "pd.Series[str]", decimal: str) -> "pd.Series[float]":
    """Floats, with NaN for the cells that are not numbers."""
    thousands = "," if decimal == "." else "."
    plain = (
        cells.where(cells.str.fullmatch(NUMBER[decimal]))
        .str.replace(f"[{thousands}{GROUPING}]", "", regex=True)
        .str.replace(decimal, ".")
        .str.replace("[dD]", "e", regex=True)  # Fortran's exponent
    )
    infinite = cells.str.fullmatch("[-+]?(?:inf|infinity)", case=False)
    return plain.mask(infinite, cells).astype(object).astype(float)
