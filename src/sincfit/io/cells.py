"""What one cell of text holds: a number, a date or clock time, nothing, or words."""

import re
from collections.abc import Sequence
from enum import Enum

MISSING = frozenset(
    spelling
    for word in (
        *("", "-", "--", "---", "–", "—", ".", "?", "*", "NaN", "-NaN", "NaT", "NA", "N/A"),
        *("n.a.", "<NA>", "Null", "None", "Missing", "\\N", "1.#QNAN", "-1.#IND"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
    )
    for spelling in (word, word.lower(), word.upper())
)

GROUPING = " '’\u00a0\u202f\u2009"
# A unit or currency typed into the cell. Bare letters need the space: "3b" is a label.
UNIT_SUFFIX = "(?:[ \u00a0]?[%°€][CF]?|[ \u00a0][A-Za-zµμΩ][A-Za-zµμΩ/²³]{0,5})"


def _number(mark: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{GROUPING}][0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?"


# How numbers look, by decimal mark.
NUMBER = {".": _number(".", ","), ",": _number(",", ".").replace(r"|\.[0-9]+", "|,[0-9]+")}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATE = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}[-/]\d{1,2}|\d{1,2}/\d{4}"
    rf"|(?:\d{{1,4}}\.?[-/ ]?)?{_MONTH}[-/ ]?(?:\d{{1,2}},?[-/ ])?\d{{1,4}}"
)
_CLOCK = (
    r"(?:(?P<days>\d{1,4}) days?,? )?"
    r"(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60))?(?:[.,](?P<fraction>\d+))?"
    r"(?u:\s)?(?P<half>[ap]m)?(?u:\s)?(?P<zone>z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)
MOMENT = re.compile(
    rf"^(?=.){_WEEKDAY}(?:(?P<date>{_DATE})(?:$|[t_]|,? +))?(?:{_CLOCK})?$",
    re.IGNORECASE | re.ASCII,
)
_COMPACT_MOMENT = r"\d{8}T\d{4,6}(?:\.\d+)?(?:Z|[-+]\d{4})?"

_ANY_NUMBER = re.compile(rf"{NUMBER['.']}|{NUMBER[',']}|[-+]?(?i:inf|infinity)")
_QUANTITY = re.compile(rf"(?:{NUMBER['.']}|{NUMBER[',']}){UNIT_SUFFIX}")

ROWS_OF_HABIT = 50  # Free-form numbers have equally many decimals this often in under 1% of files.
_FORM = str.maketrans("123456789+", "000000000-")
_PADDED = re.compile(r"[.,][0-9]*0(?![0-9])")


class Kind(Enum):
    MISSING = "missing"
    NUMBER = "number"
    QUANTITY = "number with a unit"
    MOMENT = "date or clock time"
    TEXT = "text"


VALUES = (Kind.NUMBER, Kind.QUANTITY, Kind.MOMENT)


def kind_of(cell: str) -> Kind:
    if cell in MISSING:
        return Kind.MISSING
    if _ANY_NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if (MOMENT.match(cell) and re.search(r"\d", cell)) or re.fullmatch(_COMPACT_MOMENT, cell):
        return Kind.MOMENT
    return Kind.QUANTITY if _QUANTITY.fullmatch(cell) else Kind.TEXT


def ends_cut_short(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the last row, which has no line ending, stops before the point where the others do.

    A number that lost digits shows only in a column that is padded with zeros to one form.
    Spreadsheets and pandas drop such zeros, so there a short number is just a round one.
    """
    *above, last = rows[-ROWS_OF_HABIT - 1 :]
    if len(above) < 2 or not all(any(row[len(last) - 1 :]) for row in above):
        return False
    if all(any(row[len(last) :]) for row in above):
        return True
    if len(above) < ROWS_OF_HABIT or kind_of(last[-1]) not in VALUES:
        return False
    column = [row[len(last) - 1] for row in (*above, last)]
    if kind_of(last[-1]) is not Kind.MOMENT and not any(map(_PADDED.search, column[:-1])):
        return False
    *usual, form = (cell.lstrip("+-0123456789").translate(_FORM) for cell in column)
    return len(set(usual)) == 1 and usual[0] != form and usual[0].startswith(form)


def quoted(text: object) -> str:
    """A piece of the file, short and on one line, for a message."""
    text = str(text)
    return repr(text if len(text) <= 50 else text[:47] + "...")
