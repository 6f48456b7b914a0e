"""The rows of a text table: pandas parses them, and we check that none was misread."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from sincfit.io.cells import MISSING, VALUES, Kind, kind_of, quoted
from sincfit.io.layout import COMMENT, RULE, SPACES, Block, Line
from sincfit.support.errors import InputError

_ASIDE = re.compile(rf"\n(?:{COMMENT}.*|{RULE})".replace("─", "").encode(), re.MULTILINE)


def parse_rows(
    body: bytes,
    block: Block,
    names: list[str],
    sample: Sequence[Line],
    *,
    separator: str,
    decimal: str | None,
) -> pd.DataFrame:
    """The cells of `body`, in numbered columns. `sample` is some of its rows."""
    if (gap := body.find(b"\0")) >= 0:  # pandas would join the halves of two rows across them.
        line = body[body.rfind(b"\n", 0, gap) + 1 : gap].decode()
        raise InputError(
            f"it is damaged by zero bytes after {quoted(line)}; remove that line or copy it again"
        )
    width = max(len(names), len(block.kinds))
    if separator != SPACES and not names:
        width = max([width, *(len(row.cells) for row in sample)])
    frame = _parse(body, separator, decimal, width, sample)
    if frame[block.columns[0]].dtype == "str":
        _check_one_table(body, separator, names)
    if separator == SPACES:
        frame = _realigned(frame, body, block)
    return _without_overflow(frame, len(names) if separator == "," and names else width, width)


def without_asides(body: bytes) -> tuple[bytes, list[str]]:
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
        "decimal": decimal or ".",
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
    if not isinstance(
        frame.index, pd.RangeIndex
    ):  # pandas took a long first row's start as labels.
        raise _too_long(body, 1)
    if b'"' in body:
        _check_quotes(frame, separator)
    return frame


def _explained(error: Exception, body: bytes) -> InputError:
    if found := re.search(r"fields in line (\d+)", str(error)):
        return _too_long(body, int(found[1]))
    return InputError("a quotation mark is never closed; close or remove it")


def _too_long(body: bytes, number: int) -> InputError:
    line = body.split(b"\n", number)[number - 1].decode()
    return InputError(
        f"the line {quoted(line)} has more cells than the others; "
        "correct it, start it with #, or give --separator"
    )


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


def _check_one_table(body: bytes, separator: str, names: list[str]) -> None:
    """Other names after a blank line head another table, whose rows must not join these."""
    for found in re.finditer(rb"\n[ \t,;]*\n([^-+0-9\s].*)", body):
        line = Line(found[1].decode(), separator)
        is_header = line.kinds.count(Kind.TEXT) > 1 and not set(line.kinds) & set(VALUES)
        if is_header and line.cells != names:
            raise InputError(
                f"a second table starts at {quoted(line.text)}; save each in a file of its own, "
                "or start that line with # if it is a remark"
            )
