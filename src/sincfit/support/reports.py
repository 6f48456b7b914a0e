"""What the results' reports share: their wording, and the warnings that repeat their doubts."""

import warnings
from collections.abc import Iterable

from sincfit.support.errors import FitWarning

LISTED = 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listing(first_few: list[str], total: int) -> str:
    return ", ".join(first_few) + ", ..." * (total > len(first_few))


def warn_of(doubts: Iterable[str]) -> None:
    """Call it from the public function itself, so that each warning names the user's line."""
    for doubt in doubts:
        warnings.warn(doubt, FitWarning, stacklevel=3)
