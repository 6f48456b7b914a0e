"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Time = Annotated[
    str | None, Option("--time", metavar="COL", help="The time column, by name or number from 1.")
]
Rate = Annotated[
    float | None,
    Option("--rate", metavar="HZ", help="The sample rate, if there is no time column."),
]
Columns = Annotated[
    str | None, Option("--columns", metavar="A,B", help="The columns to use; all by default.")
]
Rows = Annotated[
    str | None, Option("--rows", metavar="FROM:TO", help="The data rows to use, counted from 1.")
]
Separator = Annotated[
    str | None, Option("--separator", metavar="C", help="The separator: a mark, tab or space.")
]
Decimal = Annotated[str | None, Option("--decimal", metavar="C", help="The decimal mark: . or ,")]
DateFormat = Annotated[
    str | None, Option("--date-format", metavar="F", help="The dates' format, such as %d/%m/%Y.")
]
Sheet = Annotated[str | None, Option("--sheet", metavar="S", help="A sheet's name or number.")]

Derivative = Annotated[
    int, Option("--derivative", metavar="N", help="The highest derivative to write and plot.")
]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="Write a table: .csv, .tsv, .txt, .xlsx, .parquet, .npy, .npz, or - to print it.",
    ),
]
Rendering = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="Write a table (- prints it), or an image, sound, volume or mesh.",
    ),
]
Faces = Annotated[
    int | None, Option("--faces", metavar="N", min=100, help="The most faces in a mesh.")
]
Device = Annotated[
    str | None, Option("--device", metavar="D", help="cpu, cuda or mps; the fastest by default.")
]
Plot = Annotated[
    Path | None, Option("--plot", metavar="PNG", help="Write a plot: .png, .pdf, .svg or .jpg.")
]
At = Annotated[
    str | None, Option("--at", metavar="T1,T2", help="Write at these times, not at the input's.")
]
Step = Annotated[float | None, Option("--step", metavar="DT", help="Write at this even spacing.")]
Points = Annotated[int | None, Option("--points", metavar="N", help="Write at N even times.")]
Extrapolate = Annotated[
    bool, Option("--extrapolate", help="Give values outside the data, instead of empty cells.")
]
Save = Annotated[
    Path | None,
    Option("--save", metavar="MODEL", help="Save the result, for a later command or Python."),
]
TimeUnit = Annotated[
    str | None,
    Option(
        "--time-unit",
        metavar="U",
        help="The unit for dates: ms, s (the default), min, h, day or year.",
    ),
]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, help="Seeds all randomness.")]
