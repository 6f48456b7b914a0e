"""Printing text that may hold a user's column names."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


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
        return
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"  # Redirected on Windows, it lacks most symbols.
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def say_notes(notes: Iterable[str | None], *, aside: bool = False) -> None:
    for note in dict.fromkeys(filter(None, notes)):
        say(f"Note: {note}", aside=aside)


def suggest(text: str) -> None:
    """Name what to type next. A batch needs other options, and names them once."""
    if _RECORD.get() is None:
        say(text, aside=True)
