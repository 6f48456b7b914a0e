"""`sincfit simulate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.groups import given, grouped
from sincfit.cli.outputs import Outputs
from sincfit.cli.reading import Dialect, Selection, often_repeat, without_codes
from sincfit.support.errors import InputError, SimulationError, naming

if TYPE_CHECKING:
    from sincfit.dynamics.systems import Setup

NAMES = "lorenz, rossler, van-der-pol, chen, duffing, limit-cycle or lorenz14"


@grouped
def simulate(
    system: Annotated[
        str, Argument(metavar="SYSTEM", help=f"A model saved by `sincfit discover`, or {NAMES}.")
    ],
    *,
    output: options.Table = None,
    start: Annotated[str | None, Option(metavar="X,Y", help="The first state.")] = None,
    duration: Annotated[float | None, Option(metavar="T", help="How long to run.")] = None,
    step: options.Step = None,
    points: options.Points = None,
    inputs: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of a model's inputs, which also sets the times."),
    ] = None,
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
    time: options.Time = None,
    rate: options.Rate = None,
    dialect: Dialect,
) -> None:
    """Run a discovered model or a built-in system. With no output named, print the table."""
    import numpy as np

    from sincfit.cli.tables import check_table, write_columns
    from sincfit.dynamics.systems import Sampling

    selection = Selection(time, rate)
    if inputs is None and (idle := given(selection, dialect)):
        raise InputError(f"{idle[0]} is for the table of --inputs; to set the times, give --step")
    output = output or Path("-")
    outputs = Outputs(output)
    outputs.check(Path(system), inputs)
    check_table(output)
    is_share = noise.endswith("%")
    size = options.numbers(noise.removesuffix("%"), "--noise", 1)[0] / (100 if is_share else 1)
    if uniform and not size:
        raise InputError("--uniform shapes the noise; add --noise SIZE")
    sampling, rng = Sampling(size, is_share, uniform, keep, random), np.random.default_rng(seed)
    setup, drive, notes = _setup(system), None, list[str | None]()
    variables = setup.equations.variables
    if variables.inputs or inputs:
        setup, drive, notes = _driven(setup, inputs, selection, dialect)
    t = sampling.times(setup.grid(duration, step, points), rng)
    if inputs and t[-1] > (end := setup.origin + setup.duration) + setup.step:
        raise InputError(f"{inputs}: the inputs end at {end:g}; add more, or shorten --duration")
    check_table(output, len(t), len(variables.states))
    names = variables.states
    first = setup.start if start is None else options.numbers(start, "--start", len(names))
    try:
        states = setup.equations.simulate(first, t, inputs=drive, scale=setup.scale)
    except SimulationError as error:
        raise InputError(f"{system}: {error}; shorten --duration, or change --start") from error
    time_name = variables.names[-1]
    write_columns(output, [time_name, *names], [t, *sampling.measured(states, rng).T], None)
    span = f"{time_name} from {t[0]:g} to {t[-1]:g}"
    outputs.report(notes, f"Simulated {len(t):,} samples of {', '.join(names)}, for {span}")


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


def _driven(
    setup: "Setup", file: Path | None, selection: Selection, dialect: Dialect
) -> tuple["Setup", Any, list[str | None]]:
    """The setup over the times of a table of inputs, those as a function of time, and notes."""
    import numpy as np

    from sincfit.dynamics.inputs import exact_inputs

    names = setup.equations.variables.inputs
    if not names:
        raise InputError("this system has no inputs; leave out --inputs")
    if file is None:
        raise InputError(f"this model is driven by {', '.join(names)}; give a table with --inputs")
    table = dialect.read(file)
    records = [replace(selection, columns=name).record(table) for name in names]
    t, (values, note) = records[0].t, without_codes(np.hstack([record.y for record in records]))
    known = np.isfinite(t) & np.isfinite(values).all(axis=1)
    with naming(file):
        if t.dtype.kind != "f" or len(np.unique(t[known])) < 2:
            raise InputError("inputs need two or more times, as numbers in the model's unit")
        if often_repeat(t[known]):
            raise InputError("its times repeat; give the inputs of one run, or add --rate")
        drive = exact_inputs(t[known], values[known], setup.equations.held)
    return setup.over(t[known]), drive, [*records[0].notes, note]
