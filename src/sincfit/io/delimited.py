"""Text tables: find the block of numbers in the first and last lines, then let pandas parse it."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sincfit.io import layout
from sincfit.io.cells import MISSING, Kind, kind_of, quoted
from sincfit.io.layout import COMMENT, RULE, SPACES, Block, Line
from sincfit.io.limits import check_shape
from sincfit.io.names import FORMULA, unique_names
from sincfit.io.numerals import find_decimal
from sincfit.io.separators import find_separator
from sincfit.support.errors import InputError

_END_BYTES = 2**20  # How much of each end of the file is examined.
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 2**15
_TYPOGRAPHY = {"−": "-", "．": ".", **{chr(0xFF10 + digit): str(digit) for digit in range(10)}}
_QUOTED_CELL = re.compile(rb'(?<![^,;\t\n])"[^"]{0,300}"(?![^,;\t\n])')
_ASIDE = re.compile(rf"\n(?:{COMMENT}.*|{RULE})".replace("─", "").encode(), re.MULTILINE)


@dataclass(frozen=True)
class RawTable:
    """Named columns, of which some may still be text that holds numbers or dates."""

    frame: pd.DataFrame
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    decimal: str | None = None


def parse_text(text: str, *, separator: str | None, decimal: str | None) -> RawTable:
    data = _normalised(text)
    check_shape(data.count(b"\n"), 1)
    head = _lines(data[: data.rfind(b"\n", 0, _END_BYTES) + 1])
    tail = _lines(data[data.find(b"\n", -_END_BYTES) + 1 :]) if len(data) > _END_BYTES else head
    sample = _sample(head)
    separator = separator or find_separator(sample, decimal)
    block = Block.among([Line(line, separator) for line in sample])
    check_shape(data.count(b"\n"), len(block.kinds))

    top, bottom = ([Line(line, separator) for line in lines] for lines in (head, tail))
    start = layout.find_start(top, block)
    footer = bottom[len(bottom) - layout.count_footer(bottom, block) :]
    rows = [row for text in _sample(head[start:]) if block.holds(row := Line(text, separator))]
    typical = next((row for row in rows if block.is_typical(row)), top[start])
    heading = layout.find_heading(top[:start], block, typical)
    cells = [cell for row in rows for cell in row.cells]
    # Semicolons go with decimal commas, so there even 1.234 is in doubt.
    decimal = decimal or find_decimal(cells, suspect="." if separator == ";" else "")

    body, asides = _without_asides(data[_size(top[:start]) : len(data) - _size(footer)])
    width = max(len(heading.names), len(block.kinds))
    if separator != SPACES and not heading.names:
        width = max([width, *(len(row.cells) for row in rows)])
    frame = _parse(body, separator, decimal, width, rows)
    if separator == SPACES:
        frame = _realigned(frame, body, block)
    named = len(heading.names) if separator == "," and heading.names else width
    frame = _without_overflow(frame, named, width)

    written = [_unescaped(name) for name in heading.names] + [""] * width
    frame.columns = pd.Index(unique_names(written[:width]))
    unused = [
        name
        for name, given in zip(frame.columns, written, strict=False)
        if not given and frame[name].isna().all()
    ]
    units = {
        name: unit
        for name, unit in zip(frame.columns, heading.units, strict=False)
        if unit not in MISSING
    }
    notes = [
        *_skipped(heading.skipped, "above the data"),
        *_skipped([line for line in footer if not line.is_blank], "below the data"),
        *_skipped([Line(aside, separator) for aside in asides], "among the data"),
    ]
    while unused and unused[-1] == frame.columns[-1]:  # Trailing separators.
        frame = frame.drop(columns=unused.pop())
    return RawTable(frame, units, tuple(notes), decimal)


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


def _without_asides(body: bytes) -> tuple[bytes, list[str]]:
    """Take out comments and rules. pandas' own option would cut lines short at #N/A."""
    marks = (b"#", b"%", b"/", b"=", b"_", b"*", b"~")
    if not any(mark in body for mark in marks) and b"---" not in body:
        return body, []
    asides = [aside.decode().strip() for aside in _ASIDE.findall(body)]
    if asides:
        body = _ASIDE.sub(b"", body)
    if b" # " in body and b'"' not in body:
        body = re.sub(rb" # .*", b"", body)
    return body, asides


def _parse(
    body: bytes, separator: str, decimal: str | None, width: int, rows: Sequence[Line]
) -> pd.DataFrame:
    # Spare columns catch what overflows the header, where pandas would stop or drop it.
    columns = max([width, *(len(row.cells) for row in rows)]) + 1
    options: dict[str, Any] = {
        "sep": r"\s+" if separator == SPACES else separator,
        "decimal": decimal if decimal and decimal != separator else ".",
        "header": None,
        "names": range(columns),
        "skipinitialspace": True,
        # In a lone column, a blank line is an empty cell, and dropping it would shift time.
        "skip_blank_lines": width > 1 or body.count(b"\n\n") > body.count(b"\n") / 3,
        "na_values": sorted(MISSING),
        "keep_default_na": False,
    }
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame: pd.DataFrame = pd.read_csv(io.BytesIO(body), **options)
        # pandas types a long file in chunks. Read again as text any column that they split on.
        mixed = [name for name in frame.columns if frame[name].dtype.kind in "Ob"]
        if mixed := [name for name in mixed if frame[name].dtype != "str"]:
            frame = pd.read_csv(io.BytesIO(body), dtype=dict.fromkeys(mixed, str), **options)
    except pd.errors.ParserError as error:
        raise _explained(error, body) from error
    if b'"' in body:
        _check_quotes(frame, separator)
    return frame


def _explained(error: Exception, body: bytes) -> InputError:
    if found := re.search(r"fields in line (\d+)", str(error)):
        line = body.split(b"\n", int(found[1]))[int(found[1]) - 1].decode()
        return InputError(
            f"the line {quoted(line)} has more cells than the others; "
            "correct it, start it with #, or give --separator"
        )
    return InputError("a quotation mark is never closed; close or remove it")


def _check_quotes(frame: pd.DataFrame, separator: str) -> None:
    """Two stray quotation marks would swallow the rows between them."""
    for column in (column for column in frame.columns if frame[column].dtype == "str"):
        cells = frame[column]
        swallowed = cells.str.contains(rf"\n[-+0-9][^\n]*[{re.escape(separator)}][-+ ]*[0-9]")
        if swallowed.any():
            raise InputError(
                f"the quotation mark before {quoted(cells[swallowed].iloc[0])} is not closed "
                "on its line; close or remove it"
            )


def _realigned(frame: pd.DataFrame, body: bytes, block: Block) -> pd.DataFrame:
    """In aligned text a blank cell shifts its neighbours left, so go by position instead."""
    last = block.columns[-1]
    if frame[last].dtype.kind != "O" and frame[last].notna().all():
        return frame
    lines = [line for line in body.decode().split("\n") if line.strip()]
    width = len(block.kinds)
    odd = (Line(line, SPACES) for line in lines if len(line.split()) != width)
    shifted = (
        line
        for line in odd
        if Kind.NUMBER in line.kinds and not block.is_typical(line) and len(line.cells) != width
    )
    if (example := next(shifted, None)) is None:
        return frame
    aligned: pd.DataFrame = pd.read_fwf(
        io.StringIO("\n".join(lines)), header=None, infer_nrows=len(lines), dtype=str
    )
    if aligned.shape[1] != width or any(
        aligned[column].str.contains(r"[0-9]\s+[-0-9]").any() for column in block.columns
    ):
        raise InputError(
            f"the line {quoted(example.text.strip())} has {len(example.cells)} cells where others "
            f"have {width}; write NaN for a missing value, or start the line with #"
        )
    return aligned


def _without_overflow(frame: pd.DataFrame, named: int, width: int) -> pd.DataFrame:
    """Remarks may trail a row. A number there means that a cell was split in two."""
    for column in frame.columns[named:]:
        cells = frame[column].dropna().head(1000)
        for row, cell in cells.items():
            if kind_of(str(cell)) is Kind.NUMBER:
                raise InputError(
                    f"data row {frame.index.get_indexer(pd.Index([row]))[0] + 1} has more cells "
                    f"than the {named} columns, as when numbers hold unquoted commas; "
                    "correct the row or the header, or give --separator"
                )
    return frame.iloc[:, :width]


def _unescaped(name: str) -> str:
    return name[1:] if name.startswith("'") and FORMULA.match(name) else name


def _skipped(lines: Sequence[Line], where: str) -> list[str]:
    if not lines:
        return []
    count = "1 line" if len(lines) == 1 else f"{len(lines)} lines"
    return [f"skipped {count} {where}, from {quoted(lines[0].text.strip())}"]
