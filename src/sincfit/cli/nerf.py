"""`sincfit nerf train`, `render`, `eval` and `mesh`."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import sincfit
from sincfit.cli import options
from sincfit.cli.printing import say, say_written
from sincfit.cli.surface import check_shape_output, write_shape
from sincfit.cli.train import resumable
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.files import check_model_output, check_outputs

if TYPE_CHECKING:
    from sincfit.nerf import RadianceField, Scene

app = Typer(no_args_is_help=True, help="Radiance fields: new views from posed photographs.")

SceneFolder = Annotated[
    Path, Argument(metavar="SCENE", help="A folder with a transforms.json, or that file.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file written by `nerf train --save`.")]
Device = Annotated[str | None, Option(metavar="D", help="cpu or cuda; the fastest by default.")]


@app.command()
def train(
    scene: SceneFolder,
    save: Annotated[Path, Option(metavar="MODEL", help="Save the field here.")],
    seconds: Annotated[float | None, Option(metavar="S", help="Train for this long.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Train for this many steps.")] = None,
    plot: options.Plot = None,
    model: Annotated[
        str, Option(metavar="KIND", help="hybrid, or plain for the paper's network.")
    ] = "hybrid",
    activation: Annotated[
        str, Option(metavar="NAME", help="sinc, sine, gaussian, gabor, finer, hermite or relu.")
    ] = "sinc",
    width: Annotated[int | None, Option(metavar="N", help="The units in a layer.")] = None,
    hidden_layers: Annotated[int | None, Option(metavar="N", help="The number of layers.")] = None,
    holdout: Annotated[
        int, Option(metavar="N", help="With no test views, keep one in N aside; 0 keeps none.")
    ] = 8,
    downscale: Annotated[
        int | None, Option(metavar="N", help="Divide the images' sides by N.")
    ] = None,
    device: Device = None,
    seed: options.Seed = 0,
) -> None:
    """Train a field on a scene.

    A run that was interrupted resumes when the command is given again.
    """
    from sincfit import nerf
    from sincfit.nerf.team import is_leader
    from sincfit.support.plots import check_plot_path, write_plot

    check_model_output(save)
    check_plot_path(plot)
    leads, checkpoint = is_leader(), Path(f"{save}.partial")
    views = _read(scene, leads)
    if leads:
        check_outputs([save, checkpoint, plot], views.files)
    with resumable(checkpoint if leads else None), naming(scene), _quiet():
        field = nerf.train(
            views,
            seconds=seconds,
            steps=steps,
            model=model,
            activation=activation,
            width=width,
            hidden_layers=hidden_layers,
            holdout=holdout,
            downscale=downscale,
            checkpoint=checkpoint,
            device=device,
            rng=seed,
            progress=True,
        )
    if leads:
        field.save(save)
        checkpoint.unlink()
        if plot:
            write_plot(plot, field.plot)
        say(repr(field))
        say_written(save, plot, aside=False)


@app.command()
def render(
    model: Model,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="OUT", help="A folder, or a .mp4, .gif or .webp video."),
    ],
    poses: Annotated[
        Path | None, Option(metavar="JSON", help="The cameras; an orbit by default.")
    ] = None,
    frames: Annotated[int | None, Option(metavar="N", help="The orbit's frames: 120.")] = None,
    scale: Annotated[float, Option(metavar="F", help="Render F times as large.")] = 1.0,
    depth: Annotated[bool, Option("--depth", help="Also write NAME_depth.tif.")] = False,
    device: Device = None,
) -> None:
    """Render given poses, or an orbit, as PNG images or a video."""
    from sincfit.cli.views import check_views_output, chosen_cameras, write_views
    from sincfit.io.scenes import named_images

    check_views_output(output, depth)
    field = _load(model, device)
    cameras = chosen_cameras(field, poses, frames, scale)
    # The photographs that the poses belong to have the same names as their renderings.
    read = [model, poses, *named_images(poses)] if poses else [model]
    say(write_views(field, cameras, output, depth, read))


@app.command("eval")
def evaluate(
    model: Model,
    scene: SceneFolder,
    each: Annotated[bool, Option("--each", help="List the views too.")] = False,
    device: Device = None,
) -> None:
    """Give the PSNR and the SSIM on held-out views."""
    field, views = _load(model, device), _read(scene, True)
    with naming(scene):
        scores = field.evaluate(views, progress=sys.stderr.isatty())
    rows = zip(scores.names, scores.psnrs, scores.ssims, strict=True) if each else ()
    lines = [f"{name}: {psnr:.2f} dB, {ssim:.3f}" for name, psnr, ssim in rows]
    say("\n".join([*lines, repr(scores)]))


@app.command()
def mesh(
    model: Model,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MESH", help="A .ply, .obj, .stl or .glb file.")
    ],
    faces: options.Faces = None,
    device: Device = None,
) -> None:
    """Write a coloured mesh, in the scene's own coordinates."""
    check_shape_output(output, 3, faces)
    check_outputs([output], [model])
    field = _load(model, device)
    with naming(model), _quiet():
        surface = field.surface(progress=sys.stderr.isatty())
    notes = write_shape(surface, output, faces)
    say("\n".join([*(f"Note: {note}" for note in notes), repr(surface)]))
    say_written(output, aside=False)


def _read(scene: Path, reports: bool) -> "Scene":
    from sincfit.io.scenes import read_scene

    views = read_scene(scene)
    for note in views.notes if reports else ():
        say(f"Note: {note}", aside=True)
    return views


def _load(model: Path, device: str | None) -> "RadianceField":
    from sincfit.nerf import RadianceField

    field = sincfit.load(model)
    if not isinstance(field, RadianceField):
        raise InputError(f"{model}: this holds no radiance field; give it to `sincfit eval`")
    for doubt in field.warnings:
        say(f"Warning: {doubt}", aside=True)
    return field.to(device)


def _quiet() -> "warnings.catch_warnings[None]":
    """The result prints its own warnings."""
    return warnings.catch_warnings(action="ignore", category=FitWarning)
