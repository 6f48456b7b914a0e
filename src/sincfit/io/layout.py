"""Where the block of numbers starts and ends among a file's lines, and what heads it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sincfit.io.cells import ROWS_OF_HABIT, VALUES, Kind, ends_cut_short, kind_of, quoted
from sincfit.io.names import is_unit, names_time
from sincfit.support.errors import InputError

# Spreadsheet errors such as #N/A are cells, and so is a per cent sign alone in a units row.
COMMENT = r"[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|%(?![,;\t])|//)"
RULE = r"[ \t|+:]*[-=_*~─]{3}[-=_*~─ \t|+:]*$|```.*"
SPACES = " "  # As a separator: any run of spaces and tabs.
MOST_TYPED_LINES = 1000

_SUMMARY = re.compile(r"(?:grand )?total|sum|mean|average|avg|median|std|min|max|count", re.I)
_WORD = re.compile(r'"([^"]*)"|(\S+)')


@dataclass(frozen=True)
class Line:
    text: str
    separator: str

    @cached_property
    def is_comment(self) -> bool:
        return bool(re.match(COMMENT, self.text))

    @cached_property
    def cells(self) -> list[str]:
        """The cells of a line of the table; none for a comment or a rule."""
        if self.is_comment or re.match(RULE, self.text):
            return []
        return split(self.text, self.separator)

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(kind_of(cell) for cell in self.cells)

    @property
    def is_blank(self) -> bool:
        return not any(self.cells)


@dataclass(frozen=True)
class Block:
    """The shape of a typical row of data."""

    kinds: tuple[Kind, ...]

    @classmethod
    def among(cls, lines: Sequence[Line]) -> "Block":
        weights: Counter[tuple[Kind, ...]] = Counter()
        for position, line in enumerate(lines):
            # Later and fuller lines count for more, since preambles hold numbers too.
            weights[line.kinds] += sum(kind in VALUES for kind in line.kinds) ** 2 * (position + 1)
        if not weights.total():
            raise InputError("found no rows of numbers; check the file, or give --separator")
        return cls(weights.most_common(1)[0][0])

    @cached_property
    def columns(self) -> list[int]:
        """The positions that hold values."""
        return [column for column, kind in enumerate(self.kinds) if kind in VALUES]

    def is_typical(self, line: Line) -> bool:
        return all(line.kinds[i : i + 1] == self.kinds[i : i + 1] for i in self.columns)

    def holds(self, line: Line) -> bool:
        """Whether the line is a row of data, perhaps with missing or spoilt cells."""
        if line.is_blank or (len(line.cells) == 1 and len(self.columns) > 1):
            return False
        key = self.columns[0]
        if key < len(line.kinds) and line.kinds[key] is self.kinds[key]:
            return True
        words = [k for k in line.kinds[key : self.columns[-1] + 1] if k is Kind.TEXT]
        usual = self.kinds[key : self.columns[-1] + 1].count(Kind.TEXT)
        is_units = Kind.NUMBER not in line.kinds and set(line.cells) <= {"", "-"}
        return line.kinds[key : key + 1] == (Kind.MISSING,) and len(words) <= usual and not is_units


@dataclass(frozen=True)
class Heading:
    names: list[str]
    units: list[str]
    skipped: list[Line]
    """Lines above the data that are not names, units, comments or blank."""


def split(text: str, separator: str) -> list[str]:
    if separator == SPACES:
        cells = _WORD.findall(text.replace("\u00a0", "'"))
        return [enclosed.strip() or word for enclosed, word in cells]
    if '"' not in text:
        return [cell.strip() for cell in text.split(separator)]
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [text]
    return [cell.strip() for cell in cells]


def find_start(lines: Sequence[Line], block: Block) -> int:
    """The index of the first row of data."""
    start = next((i for i, line in enumerate(lines) if block.is_typical(line)), None)
    if start is None:
        raise InputError("found no rows of numbers near the top; remove the lines above them")
    for index in range(start - 1, -1, -1):
        if block.holds(lines[index]):
            start = index
        elif not lines[index].is_blank:
            break
    headed = any(not line.is_blank for line in lines[:start])
    return start + 1 if not headed and _is_numbered_header(lines[start : start + 3]) else start


def count_footer(lines: Sequence[Line], block: Block) -> int:
    """How many of the last lines are not data."""
    for count, line in enumerate(reversed(lines)):
        if not block.holds(line):
            continue
        # A total hides among the data when the first column holds labels.
        others = (other.cells[0] != line.cells[0] for other in lines if other.cells)
        if not (_SUMMARY.fullmatch(line.cells[0]) and any(others)):
            return count
    return 0


def is_cut_off(lines: Sequence[Line], block: Block) -> bool:
    """Whether the last line, which has no ending, is only the start of a row of data.

    Someone who types a table may leave out its last cells or zeros too. So a short table keeps
    the line, a very long one loses it, and between the two the user must say.
    """
    rows = [line.cells for line in lines[-2 * ROWS_OF_HABIT :] if block.holds(line)]
    if len(rows) <= ROWS_OF_HABIT or not (block.holds(lines[-1]) and ends_cut_short(rows)):
        return False
    if len(lines) <= MOST_TYPED_LINES:
        raise InputError(
            f"the last line, {quoted(lines[-1].text)}, looks cut off; delete it, or end it with "
            "a line break if it is whole"
        )
    return True


def find_heading(above: Sequence[Line], block: Block, first_row: Line) -> Heading:
    """Names and units, from the lines above the data."""
    written = [line for line in above if not line.is_blank]
    candidates = [(line, _names(line.text, line.separator, first_row)) for line in written[-4:]]
    fitting = [(line, cells) for line, cells in candidates if _fits(cells, block, line.separator)]
    if not fitting:
        comments = [line for line in above if line.is_comment and re.search(r"\w", line.text)]
        candidates = [(line, _commented_names(line, first_row)) for line in comments[-2:]]
        fitting = [(line, cells) for line, cells in candidates[-1:] if cells]
        if fitting and _are_units(fitting[0][1]):
            fitting = [(line, cells) for line, cells in candidates if cells]
    if not fitting:
        return Heading([], [], written)

    header, names = max(reversed(fitting), key=lambda candidate: _header_rank(candidate[1]))
    position = next(i for i, (line, _) in enumerate(candidates) if line is header)
    unit_line, units = (*candidates[position + 1 :], (None, []))[0]
    if any(kind_of(cell) in VALUES and cell != "1" for cell in units):
        unit_line, units = None, []
    skipped = [line for line in written if line is not header and line is not unit_line]
    return Heading(names, [re.sub(r"^[\[(](.*)[\])]$", r"\1", unit) for unit in units], skipped)


def _is_numbered_header(lines: Sequence[Line]) -> bool:
    """Whether the first line is the 0,1,2 that pandas writes above unnamed columns."""
    cells = lines[0].cells
    numbers = cells[1:] if cells[0] == "" else cells
    if numbers != [str(number) for number in range(len(numbers))] or len(lines) < 3:
        return False
    fractions = all("." in cell for line in lines[1:] for cell in line.cells[-len(numbers) :])
    return cells[0] == "" or (len(numbers) > 2 and fractions)


def _names(text: str, separator: str, first_row: Line) -> list[str]:
    """Split a line of names so that it lines up with the data, if any way does."""
    width = len(first_row.cells)
    cells = split(text, separator)
    if separator == SPACES:
        with_units = re.findall(r"\S+(?: ?[\[(][^\])]*[\])])?", text)
        by_gaps = re.split(r"\s{2,}|\t", text.strip())
        for option in (cells, with_units, by_gaps, *([split(text, ",")] if width > 1 else [])):
            if len(option) == width:
                return option
    elif separator == "\t" and len(cells) != width:
        # Spaces or extra tabs line the names up with wide numbers.
        names = [cell for cell in cells if cell] if "\t" in text else text.split()
        if len(names) == sum(map(bool, first_row.cells)):
            return [names.pop(0) if cell else "" for cell in first_row.cells]
    if len(cells) == width - 1 and cells:
        return _with_missing_name(cells, first_row)
    return cells


def _with_missing_name(names: list[str], first_row: Line) -> list[str]:
    """One name covers a date and its clock time; R and pandas leave row labels unnamed."""
    if first_row.separator not in (SPACES, "\t"):
        return names
    for column in range(1, len(first_row.kinds)):
        if first_row.kinds[column - 1] is first_row.kinds[column] is Kind.MOMENT:
            return [*names[:column], "", *names[column:]]
    labelled = first_row.cells[0] in ("0", "1") or first_row.kinds[0] is not Kind.NUMBER
    if labelled and len(names) > 1 and first_row.cells[-1] and not names_time(names[0]):
        return ["", *names]
    return names


def _commented_names(line: Line, first_row: Line) -> list[str]:
    """A comment is a header only if it has exactly one name for each column."""
    text = re.sub(r"^\s*[#%/]+ *(?:(?i:columns|fields): *)?", "", line.text)
    cells = _names(text, line.separator, first_row)
    prose = len(first_row.cells) == 1 and " " in text.strip() and not text.endswith((")", "]"))
    has_values = any(kind_of(cell) in VALUES or cell.endswith(":") for cell in cells)
    return cells if len(cells) == len(first_row.cells) and not prose and not has_values else []


def _fits(cells: list[str], block: Block, separator: str) -> bool:
    if separator == SPACES:
        return len(cells) == len(block.kinds)
    named = sum(bool(cell) for cell in cells)
    return named > len(block.columns) / 2 or (named > 0 and cells[0] == "" and len(cells) == 2)


def _are_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return sum(map(is_unit, filled)) > len(filled) / 2


def _header_rank(cells: list[str]) -> tuple[bool, ...]:
    """Of equal lines the lowest is the header; these traits lift a higher one above it."""
    has_values = any(kind_of(cell) in VALUES for cell in cells)
    has_time = any(map(names_time, cells))
    is_detail = has_values and (not has_time or Kind.MOMENT in map(kind_of, cells))
    return not _are_units(cells), not is_detail, has_time and not cells[0].endswith(":")
