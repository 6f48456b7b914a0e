"""`sincfit eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sincfit
from sincfit.cli import options
from sincfit.cli.printing import say, say_written
from sincfit.support.errors import InputError, naming
from sincfit.support.files import is_printed


def evaluate(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A file written by `sincfit fit --save`.")
    ],
    output: options.Output = None,
    plot: options.Plot = None,
    derivative: options.Derivative = 2,
    at: options.At = None,
    step: options.Step = None,
    points: options.Points = None,
    extrapolate: options.Extrapolate = False,
) -> None:
    """Tabulate or plot a saved fit. With no output named, print the table."""
    from sincfit.cli.outputs import Request

    if output is None and plot is None:
        output = Path("-")
    request = Request(output, plot, None, derivative, at, step, points, extrapolate)
    request.check(model)
    result = sincfit.load(model)
    with naming(model):
        if not isinstance(result, sincfit.Fit):
            raise InputError("this holds equations; use `sincfit simulate` for it")
        times = request.times(result.t, result.timeline, result.labels)
    request.write(result, times)
    say_written(output, plot, aside=is_printed(output))
    for doubt in result.warnings:
        say(f"Warning: {doubt}", aside=True)
