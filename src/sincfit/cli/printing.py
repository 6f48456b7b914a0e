"""Printing text that may hold a user's column names."""

from pathlib import Path

import typer

from sincfit.support.files import is_printed


def say(text: str, *, aside: bool = False) -> None:
    """To standard output, or standard error if `aside`; control codes never reach the terminal."""
    typer.echo("".join(c if c.isprintable() or c == "\n" else " " for c in text), err=aside)


def say_written(*outputs: Path | None, aside: bool) -> None:
    if files := [str(path) for path in outputs if path is not None and not is_printed(path)]:
        say(f"Wrote {', '.join(files)}", aside=aside)
