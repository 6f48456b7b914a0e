"""`sincfit eval`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.image import image_writer
from sincfit.cli.printing import say, say_written
from sincfit.cli.surface import check_shape_output, write_shape
from sincfit.support.errors import InputError, naming
from sincfit.support.files import check_outputs, is_printed


def evaluate(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file written by --save.")],
    output: options.Rendering = None,
    plot: options.Plot = None,
    derivative: Annotated[
        int | None,
        Option(metavar="N", help="The highest derivative to write: 2 for a fit, 0 for a network."),
    ] = None,
    at: options.At = None,
    step: options.Step = None,
    points: options.Points = None,
    extrapolate: options.Extrapolate = False,
    size: Annotated[
        str | None,
        Option(metavar="WxH", help="The grid: width x height, or each axis in its order."),
    ] = None,
    scale: Annotated[
        float | None, Option(metavar="F", help="Render an image or a volume F times as large.")
    ] = None,
    rate: Annotated[int | None, Option(metavar="HZ", min=1, help="A sound's sample rate.")] = None,
    faces: options.Faces = None,
    device: options.Device = None,
) -> None:
    """Tabulate, render or plot a saved result. By default, print a table."""
    from sincfit.support.plots import check_plot_path, write_plot

    if output is None and plot is None:
        output = Path("-")
    check_plot_path(plot)
    check_outputs([output, plot], [model])
    result = sincfit.load(model)
    kind = type(result).__name__  # Naming the classes themselves would import all of them.
    if kind == "Model":
        raise InputError(f"{model}: this holds equations; use `sincfit simulate` for it")
    if kind == "RadianceField":
        raise InputError(f"{model}: this holds a radiance field; use `sincfit nerf render` for it")
    if kind == "Denoiser":
        raise InputError(f"{model}: a denoiser needs an image; call sincfit.load(path)(image)")
    table = {"derivative": derivative, "at": at, "step": step, "points": points}
    network = {"size": size, "scale": scale, "rate": rate, "device": device}
    foreign: dict[str, dict[str, Any]] = {
        "Fit": network | {"faces": faces},
        "ScatteredFit": {"scale": scale, "rate": rate, "device": device, "faces": faces},
        "Field": {"faces": faces},
        "Image": table | {"rate": rate, "device": device, "faces": faces},
        "Surface": table | network | {"extrapolate": extrapolate or None},
        "Attractor": table | network | {"extrapolate": extrapolate or None, "faces": faces},
    }
    if wrong := [name for name, value in foreign[kind].items() if value is not None]:
        noun = kind.lower().replace("scattered", "scattered ")
        raise InputError(f"{model}: --{wrong[0]} does not apply to this {noun}; leave it out")

    if output is None and (size, scale, rate, faces, device) != (None,) * 5:
        raise InputError("those options shape the output, not the plot; add -o OUT")

    notes: list[str | None] = []
    order = 2 if derivative is None else derivative
    if kind == "Fit":
        from sincfit.cli.outputs import Request

        request = Request(output, plot, None, order, at, step, points, extrapolate)
        request.check(model)
        with naming(model):
            times = request.times(result.t, result.timeline, result.labels)
        request.write(result, times)
    elif kind == "ScatteredFit":
        from sincfit.cli.maps import MapRequest
        from sincfit.cli.renderings import Wish

        wish = Wish(size, None, None, at, step, points, order, extrapolate or None)
        wanted = MapRequest(output, None, None, wish)
        wanted.check(model)
        with naming(model):
            wanted.write(result)
    elif output and kind == "Image":
        write = image_writer(result.pixels.shape, result.findings.dtype, output, size, scale)
        notes.append(write(result))
    elif output and kind == "Surface":
        check_shape_output(output, result.dimensions, faces)
        notes += write_shape(result, output, faces)
    elif output and kind == "Attractor":
        from sincfit.cli.outputs import write_attractor

        write_attractor(output, result)
    elif output:
        from sincfit.cli.renderings import Wish, description, writer
        from sincfit.nn.tensors import choose_device

        wish = Wish(size, scale, rate, at, step, points, derivative, extrapolate or None)
        notes.append(writer(description(result), output, wish)(result.to(choose_device(device))))
    if plot and kind != "Fit":
        write_plot(plot, result.plot)
    for note in filter(None, notes):
        say(f"Note: {note}")
    say_written(output, plot, aside=is_printed(output))
    for doubt in result.warnings:
        say(f"Warning: {doubt}", aside=True)
