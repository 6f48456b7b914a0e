"""Cells of text, taken apart into their dates and the numbers of their clock times."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sincfit.io.cells import MOMENT
from sincfit.support.arrays import Floats

_LONGEST = 80  # Characters. One longer cell would widen every row of the array.
_WHOLE = ("days", "hour", "minute", "second")
_ZERO = ord("0")


def split_moments(cells: "pd.Series[str]") -> pd.DataFrame:
    """The parts of each cell, missing where it has none or is no moment.

    `date` is text. The rest are numbers: `days`, `hour`, `minute`, `second`, `nanosecond`, `half`
    (0 for AM, 12 for PM) and `offset` (minutes ahead of UTC).

    Cells that differ only in their digits have their parts in the same places, so the pattern
    is matched once for each such shape.
    """
    text = np.array(cells.where(cells.str.len() <= _LONGEST, "").tolist(), str)
    letters = text.view(np.uint32).reshape(len(text), -1)
    shapes = np.where(letters - _ZERO < 10, _ZERO, letters).view(text.dtype).ravel()
    dates = np.full(len(text), None)
    parts = {name: np.full(len(text), np.nan) for name in (*_WHOLE, "nanosecond", "half", "offset")}
    for shape, rows in cells.groupby(shapes, sort=False).indices.items():
        if match := MOMENT.match(str(shape)):
            if date := match["date"]:
                dates[rows] = letters[rows, slice(*match.span("date"))].view(f"U{len(date)}")[:, 0]
            for name, values in _numbers(match, letters[rows]).items():
                parts[name][rows] = values
    frame = pd.DataFrame({"date": dates, **parts}, index=cells.index, copy=False)
    return frame.mask((frame["minute"] > 59) | (frame["second"] > 60), axis="index")


def _numbers(match: re.Match[str], letters: NDArray[np.uint32]) -> dict[str, Floats | float]:
    def number(start: int, end: int) -> Floats:
        return (letters[:, start:end] - _ZERO) @ 10.0 ** np.arange(end - start)[::-1]

    found: dict[str, Floats | float]
    found = {name: number(*match.span(name)) for name in _WHOLE if match[name]}
    if fraction := match["fraction"]:
        start, digits = match.start("fraction"), min(len(fraction), 9)
        found["nanosecond"] = number(start, start + digits) * 10 ** (9 - digits)
    if half := match["half"]:
        found["half"] = 12 * (half.lower() == "pm")
    if offset := match["offset"]:
        start, end = match.span("offset")
        minutes = 60 * number(start + 1, start + 3) + number(max(start + 3, end - 2), end)
        found["offset"] = -minutes if offset[0] == "-" else minutes
    elif match["zone"]:
        found["offset"] = 0
    return found
