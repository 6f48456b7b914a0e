"""Which character separates the cells of a text table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sincfit.io.cells import ROWS_OF_HABIT, VALUES, Kind, kind_of, quoted
from sincfit.io.layout import SPACES, Line
from sincfit.support.errors import InputError

_CANDIDATES = ("\t", ";", "|", ",", SPACES)  # A tie goes to the earlier one.
_SPELLED = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_INTEGER_PAIR = re.compile(r"([0-9]{1,19}),(0|[1-9][0-9]{0,18})")
_ADJACENT_ROWS = 40  # Further down, the lines are only a sample.


def parse_separator(option: str) -> str:
    separator = _SPELLED.get(option.lower(), option)
    if not re.fullmatch(r"[\t !#-/:-@\[-`{-~]", separator):
        raise InputError(
            f"cannot split on {option!r}; give --separator one punctuation mark, tab or space"
        )
    return separator


def find_separator(lines: Sequence[str], decimal: str | None) -> str:
    """The separator that leaves the most digits inside well-formed numbers and dates."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        return parse_separator(declared[1])
    votes = dict.fromkeys(_CANDIDATES, 0.0)
    for position, text in enumerate(lines, 1):
        options = [Line(text, mark) for mark in _CANDIDATES if mark in text or mark == SPACES]
        best = max(options, key=_digits_in_values)
        # Early and wordy lines are likely to be a preamble, which has its own punctuation.
        letters = sum(map(str.isalpha, text))
        votes[best.separator] += _digits_in_values(best) * position / (1 + letters)
    if not any(votes.values()):
        return SPACES
    separator = max(votes, key=lambda mark: votes[mark])
    if separator == "," and _is_one_column(lines, decimal):
        return SPACES
    if separator == "\t" and _tabs_align(lines):
        return SPACES
    return separator


def _digits_in_values(line: Line) -> int:
    digits = 0
    for cell, kind in zip(line.cells, line.kinds, strict=True):
        if kind in VALUES and not cell.endswith(","):
            digits += sum(map(str.isdigit, cell))
        elif line.separator == SPACES and re.search(r"[,;|][-+.]?\d", cell):
            return 0  # The spaces lie inside labels, as in "Run 12 A,0.5".
    return digits


def _is_one_column(lines: Sequence[str], decimal: str | None) -> bool:
    """Whether lines such as 1,5 are single numbers rather than pairs."""
    texts = [text.strip() for text in lines]
    rows = [text for text in texts if re.match(r'"?[-+.]?\d', text)]
    if not rows or any(kind_of(text) is not Kind.NUMBER or text.endswith(",") for text in rows):
        return False
    above = [Line(text, ",") for text in texts[: texts.index(rows[0])]]
    written = [line for line in above if not line.is_blank]
    if any("," in line.text for line in (written or above)[-1:]):
        return False
    if not any("," in text for text in rows):
        return True
    if decimal:
        return decimal == ","
    pairs = [(int(m[1]), int(m[2])) for text in rows if (m := _INTEGER_PAIR.fullmatch(text))]
    steps = [later - earlier for (earlier, _), (later, _) in pairwise(pairs)]
    could_be_timed = len(pairs) == len(rows) and all(step > 0 for step in steps)
    if written and not could_be_timed:
        return True
    # So many fractions would include some such as ,05.
    are_many = sum(value > 9 for _, value in pairs) >= ROWS_OF_HABIT
    if not written and could_be_timed and (are_many or len(set(steps[:_ADJACENT_ROWS])) == 1):
        return False
    example = next(text for text in rows if "," in text)
    raise InputError(
        f"{quoted(example)} could be one number or two; give --decimal , or --separator ,"
    )


def _tabs_align(lines: Sequence[str]) -> bool:
    """Whether runs of tabs only line the columns up, rather than enclose empty cells."""
    rows = [line for text in lines if Kind.NUMBER in (line := Line(text, "\t")).kinds[:1]]
    filled = {sum(map(bool, row.cells)) for row in rows}
    widths = {len(row.cells) for row in rows}
    spans = {row.text.rstrip().count("\t") for row in rows}
    return len(filled) == 1 and len(widths) > 1 and len(spans) > 1
