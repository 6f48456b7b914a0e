"""`sincfit train`."""

import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sincfit.cli import options
from sincfit.cli.printing import say, say_written
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.files import check_model_output, check_outputs, is_printed


def train(
    file: Annotated[
        Path, Argument(metavar="FILE", help="An image, a sound, a .npy volume or a table.")
    ],
    save: options.Save = None,
    output: options.Rendering = None,
    plot: options.Plot = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Train for this long.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Train for this many steps.")] = None,
    activation: Annotated[
        str, Option(metavar="NAME", help="sinc, sine, gaussian, gabor, finer, hermite or relu.")
    ] = "sinc",
    encoding: Annotated[str | None, Option(metavar="NAME", help="sinc, fourier or random.")] = None,
    width: Annotated[int, Option(metavar="N", help="The units in a layer.")] = 256,
    hidden_layers: Annotated[int, Option(metavar="N", help="The number of layers.")] = 4,
    holdout: Annotated[
        float | None, Option(metavar="SHARE", help="Keep this share aside, and stop by its error.")
    ] = None,
    smooth: Annotated[
        bool | None, Option("--smooth/--exact", help="Leave noise unfitted; tables do by default.")
    ] = None,
    coordinates: Annotated[
        str | None, Option(metavar="A,B", help="A table's coordinates, if they are not a time.")
    ] = None,
    time: options.Time = None,
    rate: options.Rate = None,
    columns: options.Columns = None,
    rows: options.Rows = None,
    time_unit: options.TimeUnit = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    sheet: options.Sheet = None,
    device: options.Device = None,
    compile: Annotated[bool, Option("--compile", help="Use torch.compile, for long runs.")] = False,
    mixed_precision: Annotated[
        bool, Option("--mixed-precision", help="Use bfloat16 in the hidden layers.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Train a network on an image, a sound, a volume or a table.

    With --save, a run that was interrupted resumes when the command is given again.
    """
    import sincfit.nn
    from sincfit.cli import renderings, sources
    from sincfit.support.plots import check_plot_path, write_plot

    if not (save or output or plot):
        raise InputError("the network would be lost; give --save MODEL, -o OUT or --plot PNG")
    check_model_output(save)
    checkpoint = save and save.with_name(f"{save.name}.partial")
    check_plot_path(plot)
    check_outputs([save, checkpoint, output, plot], [file])
    source = sources.read_source(
        file,
        sources.TableOptions(
            coordinates,
            time,
            rate,
            columns,
            rows,
            time_unit,
            separator,
            decimal,
            date_format,
            sheet,
        ),
    )
    write = output and renderings.writer(source.about, output, renderings.Wish(), source.x)
    quiet = warnings.catch_warnings(action="ignore", category=FitWarning)
    with naming(source.name), quiet, resumable(checkpoint):
        field = sincfit.nn.fit(
            source.x,
            source.y,
            activation=activation,
            width=width,
            hidden_layers=hidden_layers,
            encoding=encoding,
            steps=steps,
            seconds=seconds,
            holdout=holdout,
            smooth=source.about["kind"] == "table" if smooth is None else smooth,
            checkpoint=checkpoint,
            device=device,
            compile=compile,
            mixed_precision=mixed_precision,
            rng=seed,
            progress=sys.stderr.isatty(),
        )
    field.source = source.about
    if save and checkpoint:
        field.save(save)
        checkpoint.unlink()
    notes = [*source.notes, *([note] if write and (note := write(field)) else [])]
    if plot:
        write_plot(plot, field.plot)
    lines = [*(f"Note: {note}" for note in notes), repr(field), *sources.quality(source, field)]
    say("\n".join(lines), aside=is_printed(output))
    say_written(save, output, plot, aside=is_printed(output))


@contextmanager
def resumable(checkpoint: Path | None) -> Iterator[None]:
    """A scheduler's request to stop is taken like Ctrl-C, on which the run is saved."""
    if checkpoint and checkpoint.exists():
        say(f"Found {checkpoint}, from an interrupted run", aside=True)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        if checkpoint and checkpoint.exists():
            say(f"Stopped. The same command resumes from {checkpoint}", aside=True)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
