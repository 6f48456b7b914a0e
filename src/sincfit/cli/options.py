"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sincfit.support.errors import InputError


def output(text: str) -> Any:
    """-o, which each command describes in its own way."""
    return Option("--output", "-o", metavar="OUT", help=text)


def numbers(text: str, option: str, count: int | None = None) -> list[float]:
    """An option's value as numbers between commas."""
    try:
        found = [float(part) for part in text.split(",")]
    except ValueError:
        found = []
    if not found or count not in (None, len(found)):
        wanted = "a number" if count == 1 else f"{count or 'one or more'} numbers between commas"
        raise InputError(f"{option} {text!r} cannot be used; give {wanted}")
    return found


# What to write.
Table = Annotated[
    Path | None,
    output("Write a table: .csv, .tsv, .txt, .xlsx, .parquet, .npy, .npz, or - to print it."),
]
Rendering = Annotated[
    Path | None, output("Write a table (- prints it), or an image, sound, volume or mesh.")
]
Plot = Annotated[Path | None, Option(metavar="PNG", help="Write a plot: .png, .pdf, .svg or .jpg.")]
Save = Annotated[
    Path | None, Option(metavar="MODEL", help="Save the result, for a later command or Python.")
]
Step = Annotated[float | None, Option(metavar="DT", help="Write at this even spacing.")]
Points = Annotated[int | None, Option(metavar="N", help="Write at N evenly spaced places.")]
Size = Annotated[
    str | None, Option(metavar="WxH", help="Write at this size: an image's, or a count an axis.")
]
Scale = Annotated[float | None, Option(metavar="F", help="Write F times as large.")]
Faces = Annotated[int | None, Option(metavar="N", min=100, help="The most faces in a mesh.")]

# What to read.
Time = Annotated[
    str | None, Option(metavar="COL", help="The time column, by name or number from 1.")
]
Rate = Annotated[
    float | None, Option(metavar="HZ", help="The sample rate, if there is no time column.")
]
Coordinates = Annotated[
    str | None, Option(metavar="X,Y", help="The columns that place scattered points.")
]
Separator = Annotated[str | None, Option(metavar="C", help="The separator: a mark, tab or space.")]
Decimal = Annotated[str | None, Option(metavar="C", help="The decimal mark: . or ,")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A sheet's name, or its number from 1.")]

# How to fit.
KeepOutliers = Annotated[bool, Option("--keep-outliers", help="Fit wild samples too.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds all randomness.")]

# How to train.
Seconds = Annotated[float | None, Option(metavar="S", help="Train for this long.")]
Steps = Annotated[int | None, Option(metavar="N", help="Train for this many steps.")]
Activation = Annotated[
    str, Option(metavar="NAME", help="sinc, sine, gaussian, gabor, finer, hermite or relu.")
]
WIDTH = Option(metavar="N", help="The units in a layer.")
HIDDEN_LAYERS = Option(metavar="N", help="The number of layers.")
Device = Annotated[
    str | None, Option(metavar="NAME", help="Such as cpu or cuda; the fastest by default.")
]
