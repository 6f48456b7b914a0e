"""Printing text that may hold a user's column names."""

import typer


def say(text: str, *, aside: bool = False) -> None:
    """To standard output, or standard error if `aside`; control codes never reach the terminal."""
    typer.echo("".join(c if c.isprintable() or c == "\n" else " " for c in text), err=aside)
