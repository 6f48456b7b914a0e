"""`sincfit eval`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import sincfit
from sincfit.cli import options
from sincfit.cli.groups import grouped
from sincfit.cli.outputs import Outputs, Writer
from sincfit.cli.wishes import Wish
from sincfit.support.errors import InputError, naming

# By the names of the classes, since naming the classes themselves would import all of them.
KINDS = {
    "Fit": "series",
    "ScatteredFit": "map",
    "Attractor": "attractor",
    "Image": "image",
    "Surface": "surface",
    "Model": "system of equations",
    "RadianceField": "radiance field",
    "Denoiser": "denoiser",
    "BandLimited": "band-limited function",
    "Learned": "band-limited function",
}
TABULATED = "series", "map", "attractor", "table's network"
ELSEWHERE = {
    "system of equations": "use `sincfit simulate` to run it",
    "radiance field": "use `sincfit nerf render` for views, or `sincfit nerf mesh`",
    "denoiser": "apply it in Python, as sincfit.load(path)(image)",
    "band-limited function": "evaluate it in Python, as sincfit.load(path)(points)",
}


@grouped
def evaluate(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file written by --save.")],
    *,
    output: options.Rendering = None,
    plot: options.Plot = None,
    wish: Wish,
) -> None:
    """Describe, tabulate, render or plot a saved result.

    With no output named, a result that makes a table is printed as one.
    """
    from sincfit.cli.renderings import description

    Outputs(output, plot).check(model)
    result = sincfit.load(model)
    kind = KINDS.get(type(result).__name__) or f"{description(result)['kind']}'s network"
    if not (output or plot) and (
        kind in TABULATED or (kind == "surface" and result.dimensions == 2)
    ):
        output = Path("-")
    with naming(model):
        if kind in ELSEWHERE and (output or (plot and not hasattr(result, "plot"))):
            raise InputError(f"this holds a {kind}; {ELSEWHERE[kind]}")
        wish.check(kind, output)
    write = _writer(output, wish, kind, result) if output else None
    draw = naming(model)(_plotter(wish, kind, result)) if plot else None
    outputs = Outputs(output, plot)
    notes = outputs.write(result, write, draw)
    hint = f"Next, {ELSEWHERE[kind]}." if kind in ELSEWHERE else "Add -o OUT to write it."
    outputs.report(notes, repr(result), hint=hint)


def _plotter(wish: Wish, kind: str, result: Any) -> Any:
    if kind != "series":
        return result.plot
    from sincfit.cli.tables import series_plot

    return series_plot(result, wish)


def _writer(path: Path, wish: Wish, kind: str, result: Any) -> Writer:
    from sincfit.cli import renderings

    if kind == "image":
        return renderings.image_writer(path, wish, result.pixels.shape, result.findings.dtype)
    if kind == "surface":
        return renderings.shape_writer(path, result.dimensions, wish.faces)
    if kind.endswith("network"):
        from sincfit.nn.tensors import choose_device

        write = renderings.field_writer(path, wish, renderings.description(result))
        return lambda field: write(field.to(choose_device(wish.device)))

    from sincfit.cli import tables

    if kind == "series":
        return tables.series_writer(path, wish, result.t, result.timeline, result.labels)
    if kind == "map":
        axes, names = result.coordinates, result.names
        return tables.map_writer(path, wish, result.x, result.domain, axes, names)
    return partial(tables.write_attractor, path)
