"""`sincfit train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sincfit.cli import options
from sincfit.cli.checkpoints import checkpoint_for, resumable
from sincfit.cli.groups import grouped
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.reading import Dialect, Selection, without_codes
from sincfit.cli.wishes import Wish
from sincfit.support.errors import InputError
from sincfit.support.files import check_outputs


@grouped
def train(
    file: Annotated[
        Path, Argument(metavar="FILE", help="An image, a sound, a .npy volume or a table.")
    ],
    *,
    output: options.Rendering = None,
    plot: options.Plot = None,
    save: options.Save = None,
    seconds: options.Seconds = None,
    steps: options.Steps = None,
    activation: options.Activation = "sinc",
    encoding: Annotated[str | None, Option(metavar="NAME", help="sinc, fourier or random.")] = None,
    width: Annotated[int, options.WIDTH] = 256,
    hidden_layers: Annotated[int, options.HIDDEN_LAYERS] = 4,
    holdout: Annotated[
        float | None, Option(metavar="SHARE", help="Keep this share aside, and stop by its error.")
    ] = None,
    smooth: Annotated[
        bool | None, Option("--smooth/--exact", help="Leave noise unfitted; tables do by default.")
    ] = None,
    device: options.Device = None,
    compile: Annotated[bool, Option("--compile", help="Use torch.compile, for long runs.")] = False,
    mixed_precision: Annotated[
        bool, Option("--mixed-precision", help="Use bfloat16 in the hidden layers.")
    ] = False,
    seed: options.Seed = 0,
    coordinates: options.Coordinates = None,
    selection: Selection,
    dialect: Dialect,
) -> None:
    """Train a network on an image, a sound, a volume or a table.

    With --save, a run that was interrupted resumes when the command is given again.
    """
    import sincfit.nn
    from sincfit.cli.renderings import field_writer
    from sincfit.cli.sources import quality, read_source

    outputs = Outputs(output, plot, save)
    if not outputs.paths:
        raise InputError("the network would be lost; give --save MODEL, -o OUT or --plot PNG")
    outputs.check(file)
    checkpoint = checkpoint_for(save)
    check_outputs([*outputs.paths, checkpoint], [file])
    source = read_source(file, coordinates, selection, dialect)
    smooth = source.about["kind"] == "table" if smooth is None else smooth
    if smooth and source.about["kind"] == "table":
        y, note = without_codes(source.y, is_series=coordinates is None)
        source = replace(source, y=y, notes=[*source.notes, note])
    write = field_writer(output, Wish(), source.about, source.x) if output else None
    with resumable(checkpoint):
        with working_on(source.name):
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
                smooth=smooth,
                checkpoint=checkpoint,
                device=device,
                compile=compile,
                mixed_precision=mixed_precision,
                rng=seed,
                progress=True,  # In a log too, as a run may take hours.
            )
        field.source = source.about
        notes = outputs.write(field, write)
    outputs.report([*source.notes, *notes], "\n".join([repr(field), *quality(source, field)]))
