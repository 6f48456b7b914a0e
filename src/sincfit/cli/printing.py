"""Printing text that may hold a user's column names."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import typer

from sincfit.support.files import is_printed


class Said(NamedTuple):
    text: str
    aside: bool


_RECORD: ContextVar[list[Said] | None] = ContextVar("record", default=None)


@contextmanager
def recording() -> Iterator[list[Said]]:
    """Collect what is said, instead of printing it, for one file of a batch."""
    said: list[Said] = []
    token = _RECORD.set(said)
    try:
        yield said
    finally:
        _RECORD.reset(token)


def shows_progress() -> bool:
    return _RECORD.get() is None and sys.stderr.isatty()


def say(text: str, *, aside: bool = False) -> None:
    """To standard output, or standard error if `aside`; control codes never reach the terminal."""
    if (record := _RECORD.get()) is not None:
        record.append(Said(text, aside))
    else:
        typer.echo("".join(c if c.isprintable() or c == "\n" else " " for c in text), err=aside)


def suggest(text: str) -> None:
    """Name options to add. A batch needs other ones, and names them once."""
    if _RECORD.get() is None:
        say(text)


def say_written(*outputs: Path | None, aside: bool) -> None:
    if files := [str(path) for path in outputs if path is not None and not is_printed(path)]:
        say(f"Wrote {', '.join(files)}", aside=aside)
