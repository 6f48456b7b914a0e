"""`sincfit simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.printing import say_written
from sincfit.support.errors import InputError, SimulationError, naming

if TYPE_CHECKING:
    from sincfit.dynamics.systems import Setup

NAMES = "lorenz, rossler, van-der-pol, chen, duffing, limit-cycle or lorenz14"


def simulate(
    system: Annotated[
        str, Argument(metavar="SYSTEM", help=f"A model saved by `sincfit discover`, or {NAMES}.")
    ],
    output: options.Output = None,
    start: Annotated[str | None, Option(metavar="X,Y", help="The first state.")] = None,
    duration: Annotated[float | None, Option(metavar="T", help="How long to run.")] = None,
    step: Annotated[float | None, Option(metavar="DT", help="The time between samples.")] = None,
    points: Annotated[int | None, Option(metavar="N", help="The number of samples.")] = None,
    inputs: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of a model's inputs, which also sets the times."),
    ] = None,
    rate: options.Rate = None,
    noise: Annotated[
        str,
        Option(metavar="SIZE", help="Add noise of this deviation, or a share of each state's: 5%."),
    ] = "0",
    uniform: Annotated[
        bool, Option("--uniform", help="Make the noise uniform within ±SIZE.")
    ] = False,
    keep: Annotated[
        float, Option(metavar="SHARE", help="Keep this share of the samples, at random.")
    ] = 1.0,
    random: Annotated[bool, Option("--random", help="Sample at random times.")] = False,
    seed: options.Seed = 0,
) -> None:
    """Run a discovered model or a built-in system. With no output named, print the table."""
    import numpy as np

    from sincfit.cli.outputs import check_requests
    from sincfit.dynamics.systems import Sampling
    from sincfit.io.writing import check_table_output, write_table

    output = output or Path("-")
    check_requests(output, None, None, [Path(system), inputs])
    size = _numbers(noise.removesuffix("%"), "--noise", 1)[0] / (100 if noise.endswith("%") else 1)
    sampling, rng = (
        Sampling(size, noise.endswith("%"), uniform, keep, random),
        np.random.default_rng(seed),
    )
    setup, drive = _setup(system), None
    variables = setup.equations.variables
    if variables.inputs or inputs:
        setup, drive = _driven(setup, inputs, rate)
    t = sampling.times(setup.grid(duration, step, points), rng)
    check_table_output(output, len(t))
    first = setup.start if start is None else _numbers(start, "--start", len(variables.states))
    try:
        states = setup.equations.simulate(first, t, inputs=drive, scale=setup.scale)
    except SimulationError as error:
        raise InputError(f"{system}: {error}; shorten --duration, or change --start") from error
    columns = dict(zip(variables.states, sampling.measured(states, rng).T, strict=True))
    write_table(output, {variables.names[-1]: t} | columns)
    say_written(output, aside=False)


def _numbers(text: str, option: str, count: int) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        wanted = "a number" if count == 1 else f"{count} numbers between commas"
        raise InputError(f"{option} {text!r} cannot be used; give {wanted}")
    return numbers


def _setup(system: str) -> "Setup":
    from sincfit.dynamics.systems import SYSTEMS, Setup

    if system.lower() in SYSTEMS:
        return SYSTEMS[system.lower()].setup()
    if not Path(system).is_file():
        raise InputError(f"{system}: no such model file or system; give a file, or {NAMES}")
    model = sincfit.load(system)
    if not isinstance(model, sincfit.Model):
        raise InputError(f"{system}: this holds no equations; use `sincfit eval` for it")
    return Setup.like_first_record(model)


def _driven(setup: "Setup", file: Path | None, rate: float | None) -> tuple["Setup", Any]:
    """The setup over the times of a table of inputs, and those inputs as a function of time."""
    import numpy as np

    from sincfit.dynamics.inputs import exact_inputs
    from sincfit.io.records import select_record
    from sincfit.io.tables import read_table

    names = setup.equations.variables.inputs
    if not names:
        raise InputError("this system has no inputs; leave out --inputs")
    if file is None:
        raise InputError(f"this model is driven by {', '.join(names)}; give a table with --inputs")
    table = read_table(file)
    records = [select_record(table, rate=rate, columns=name) for name in names]
    t, values = records[0].t, np.hstack([record.y for record in records])
    known = np.isfinite(t) & np.isfinite(values).all(axis=1)
    with naming(file):
        if t.dtype.kind != "f" or len(np.unique(t[known])) < 2:
            raise InputError("inputs need two or more times, as numbers in the model's unit")
        return setup.over(t[known]), exact_inputs(t[known], values[known], setup.equations.held)
