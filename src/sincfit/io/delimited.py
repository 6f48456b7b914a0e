"""Text tables: find the block of numbers in the first and last lines, and name it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from sincfit.io import layout
from sincfit.io.cells import MISSING, Kind, kind_of, quoted
from sincfit.io.layout import SPACES, Block, Line
from sincfit.io.limits import check_shape
from sincfit.io.names import FORMULA, unique_names
from sincfit.io.numerals import find_decimal
from sincfit.io.rows import parse_rows, without_asides
from sincfit.io.separators import find_separator
from sincfit.support.reports import counted

_END_BYTES = 2**20  # How much of each end of the file is examined.
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 2**15
_TYPOGRAPHY = {"−": "-", "．": ".", **{chr(0xFF10 + digit): str(digit) for digit in range(10)}}
_QUOTED_CELL = re.compile(rb'(?<![^,;\t\n])"[^"]{0,300}"(?![^,;\t\n])')
_HALF_DAY = re.compile(r"(?<=[0-9]) +(?=[AP]M\b)")  # The space in 1:30 PM parts no columns.


@dataclass(frozen=True)
class RawTable:
    """Named columns, of which some may still be text that holds numbers or dates."""

    frame: pd.DataFrame
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    sheet: str | None = None
    """The one that was chosen for the user, among several."""


def parse_text(text: str, *, separator: str | None, decimal: str | None) -> RawTable:
    text = text.rstrip("\0")  # A logger that loses power leaves the rest of its block empty.
    data, is_ended = _normalised(text), text.endswith(("\n", "\r"))
    del text  # Here and below, so that a large file is held once while pandas parses it.
    length = data.count(b"\n")
    check_shape(length, 1)
    head = _lines(data[: data.rfind(b"\n", 0, _END_BYTES) + 1])
    tail = _lines(data[data.find(b"\n", -_END_BYTES) + 1 :]) if len(data) > _END_BYTES else head
    sample = _sample(head)
    separator = separator or find_separator(sample, decimal)
    if separator == SPACES and any(map(_HALF_DAY.search, sample)):
        joined = _HALF_DAY.sub("", (data if is_ended else data[:-1]).decode())
        return parse_text(joined, separator=separator, decimal=decimal)
    block = Block.among([Line(line, separator) for line in sample])
    check_shape(length, len(block.kinds))

    top, bottom = ([Line(line, separator) for line in lines] for lines in (head, tail))
    start = layout.find_start(top, block)
    is_cut = not is_ended and layout.is_cut_off(bottom, block)
    cut = [bottom.pop()] if is_cut else []
    footer = bottom[len(bottom) - layout.count_footer(bottom, block) :]
    rows = [row for text in _sample(head[start:]) if block.holds(row := Line(text, separator))]
    typical = next((row for row in rows if block.is_typical(row)), top[start])
    heading = layout.find_heading(top[:start], block, typical)
    cells = [cell for row in rows for cell in row.cells]
    # Semicolons go with decimal commas, so there even 1.234 is in doubt.
    decimal = decimal or find_decimal(cells, suspect="." if separator == ";" else "")

    body, asides = without_asides(data[_size(top[:start]) : len(data) - _size(footer + cut)])
    del data
    frame = parse_rows(body, block, heading.names, rows, separator=separator, decimal=decimal)

    frame = _named(frame, heading.names)
    units = dict(zip(frame.columns, heading.units, strict=False))
    notes = [
        *_skipped(heading.skipped, "above the data"),
        *_skipped([line for line in footer if not line.is_blank], "below the data"),
        *_skipped([Line(aside, separator) for aside in asides], "among the data"),
        *(f"skipped the last line, {quoted(line.text)}, which is cut off" for line in cut),
    ]
    if numeric := [name for name in heading.names if kind_of(name) is Kind.NUMBER]:
        notes.append(f"took the line with {quoted(numeric[0])} as the header, not as data")
    if frame.shape[1] == 1 and frame.iloc[:, 0].hasnans and re.search(rb"\n\s*\n", body):
        notes.append("took blank lines in the only column as missing values")
    units = {name: unit for name, unit in units.items() if unit not in MISSING}
    return RawTable(frame, units, tuple(notes), decimal)


def _named(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Name the columns, and drop the empty ones that trailing separators leave."""
    width = frame.shape[1]
    written = [_unescaped(name) for name in names] + [""] * width
    while width > 1 and not written[width - 1] and not frame.iloc[:, width - 1].count():
        width -= 1
    return frame.iloc[:, :width].set_axis(unique_names(written[:width]), axis="columns")


def _normalised(text: str) -> bytes:
    """UTF-8 with plain signs and digits, and a line feed after every line."""
    if not text.isascii():
        for typed, plain in _TYPOGRAPHY.items():
            text = text.replace(typed, plain)
    data = text.encode()
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"


def _lines(data: bytes) -> list[str]:
    """Lines, with a break inside a quoted cell as a space so that offsets still hold."""
    if b'"' in data:
        data = _QUOTED_CELL.sub(lambda cell: cell[0].replace(b"\n", b" "), data)
    return data.decode().split("\n")[:-1]


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text.encode()) + 1 for line in lines)


def _sample(lines: list[str]) -> list[str]:
    """The first lines, and some spread over the rest in case those are all preamble."""
    filled = [line for line in lines if line.strip(" \t,;")]
    if not filled:
        return []
    count = max(5, min(_SAMPLE_LINES, _SAMPLE_BYTES // (len(filled[-1]) + 1)) // 2)
    return filled[:count] + filled[count :: max(1, len(filled) // count)]


def _unescaped(name: str) -> str:
    return name[1:] if name.startswith("'") and FORMULA.match(name) else name


def _skipped(lines: Sequence[Line], where: str) -> list[str]:
    if not lines:
        return []
    return [f"skipped {counted(len(lines), 'line')} {where}, from {quoted(lines[0].text.strip())}"]
