"""The options that shape what -o writes, and the results that each applies to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from sincfit.cli import options
from sincfit.cli.groups import given
from sincfit.support.errors import InputError

USUAL_ORDER = 2

_TABLE = "--derivative", "--at", "--step", "--points", "--extrapolate"
_GRID = "--size", "--scale"
APPLICABLE = {
    "series": _TABLE,
    "map": (*_TABLE, "--size"),
    "image": _GRID,
    "surface": ("--faces",),
    "table's network": (*_TABLE, "--size", "--device"),
    "image's network": (*_GRID, "--device"),
    "volume's network": (*_GRID, "--device"),
    "sound's network": ("--rate", "--device"),
}
_EXCLUSIVE = "--at", "--step", "--points", *_GRID


@dataclass(frozen=True)
class TableWish:
    """The rows and columns of a function's table."""

    derivative: Annotated[
        int | None,
        Option(metavar="N", help="The highest derivative to write: 2, or for a network 0."),
    ] = None
    at: Annotated[
        str | None,
        Option(metavar="T1,T2", help="Write at these times or points; input is the samples' own."),
    ] = None
    step: options.Step = None
    points: options.Points = None
    size: options.Size = None
    extrapolate: Annotated[
        bool, Option("--extrapolate", help="Give values outside the data, instead of empty cells.")
    ] = False

    @property
    def order(self) -> int:
        """For a fit."""
        return USUAL_ORDER if self.derivative is None else self.derivative

    def check(self, kind: str, output: Path | None) -> None:
        """Refuse options that would have no effect, or that contradict each other."""
        typed, applicable = given(self), APPLICABLE.get(kind, ())
        if wrong := [name for name in typed if name not in applicable]:
            cure = f"it takes {', '.join(applicable)}" if applicable else "leave it out"
            raise InputError(f"{wrong[0]} does not apply to this {kind}; {cure}")
        if len(rivals := [name for name in typed if name in _EXCLUSIVE]) > 1:
            raise InputError(f"{rivals[0]} and {rivals[1]} both set the size; give only one")
        # A series' plot shows its derivatives too.
        idle = [name for name in typed if (kind, name) != ("series", "--derivative")]
        if output is None and idle:
            cure = "add -o OUT" + ", or -o - to print it" * ("--at" in applicable)
            raise InputError(f"{idle[0]} shapes what -o writes; {cure}")


@dataclass(frozen=True)
class Wish(TableWish):
    """The form of any output."""

    scale: options.Scale = None
    rate: Annotated[
        int | None, Option(metavar="HZ", min=1, help="Write sound at this sample rate.")
    ] = None
    faces: options.Faces = None
    device: options.Device = None
