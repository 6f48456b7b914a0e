"""`sincfit nerf train`, `render`, `mesh` and `eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.checkpoints import checkpoint_for, resumable
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.printing import say, say_notes, shows_progress
from sincfit.support.errors import InputError
from sincfit.support.reports import counted

if TYPE_CHECKING:
    from sincfit.nerf import RadianceField

Scene = Annotated[
    Path, Argument(metavar="SCENE", help="A folder with a transforms.json, or that file.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file written by `nerf train --save`.")]


def train(
    scene: Scene,
    *,
    plot: options.Plot = None,
    save: options.Save = None,
    seconds: options.Seconds = None,
    steps: options.Steps = None,
    model: Annotated[
        str, Option(metavar="KIND", help="hybrid, or plain for the paper's network.")
    ] = "hybrid",
    activation: options.Activation = "sinc",
    width: Annotated[int | None, options.WIDTH] = None,
    hidden_layers: Annotated[int | None, options.HIDDEN_LAYERS] = None,
    holdout_every: Annotated[
        int, Option(metavar="N", help="With no test views, keep one in N aside; 0 keeps none.")
    ] = 8,
    downscale: Annotated[
        int | None, Option(metavar="N", help="Divide the images' sides by N.")
    ] = None,
    device: options.Device = None,
    seed: options.Seed = 0,
) -> None:
    """Train a field on a scene.

    It needs --save. A run that was interrupted resumes when the command is given again.
    """
    from sincfit import nerf
    from sincfit.nerf.team import is_leader

    if save is None:
        raise InputError("the field would be lost; give --save MODEL")
    outputs, leads = Outputs(plot=plot, save=save), is_leader()
    views = nerf.read_scene(scene)
    if leads:
        outputs.check(*views.files)
        say_notes(views.notes)  # Now, while there is time to act on them.
    checkpoint = checkpoint_for(save)
    with resumable(checkpoint if leads else None):
        with working_on(scene):
            field = nerf.train(
                views,
                seconds=seconds,
                steps=steps,
                model=model,
                activation=activation,
                width=width,
                hidden_layers=hidden_layers,
                holdout_every=holdout_every,
                downscale=downscale,
                checkpoint=checkpoint,
                device=device,
                rng=seed,
                progress=True,  # In a log too, as a run may take hours.
            )
        if leads:
            outputs.write(field)
            outputs.report([], repr(field))


def render(
    model: Model,
    *,
    output: Annotated[Path, options.output("Write a folder of PNGs, or a .mp4, .gif or .webp.")],
    poses: Annotated[
        Path | None, Option(metavar="JSON", help="The cameras; an orbit by default.")
    ] = None,
    frames: Annotated[int | None, Option(metavar="N", help="The orbit's frames: 120.")] = None,
    scale: options.Scale = None,
    depth: Annotated[bool, Option("--depth", help="Also write NAME_depth.tif.")] = False,
    device: options.Device = None,
) -> None:
    """Render given poses, or an orbit, as PNG images or a video."""
    from sincfit.cli.views import check_views_output, chosen_cameras, write_views
    from sincfit.io.scenes import named_images

    check_views_output(output, depth)
    field = _load(model, device)
    cameras = chosen_cameras(field, poses, frames, scale)
    # The photographs that the poses belong to have the same names as their renderings.
    read = [model, poses, *named_images(poses)] if poses else [model]
    write_views(field, cameras, output, depth, read)
    Outputs(output).report([], _doubted(f"Rendered {counted(len(cameras), 'view')}", field))


def mesh(
    model: Model,
    *,
    output: Annotated[Path, options.output("Write a mesh: .ply, .obj, .stl or .glb.")],
    faces: options.Faces = None,
    device: options.Device = None,
) -> None:
    """Write a coloured mesh, in the scene's own coordinates."""
    from sincfit.cli.renderings import shape_writer

    outputs, write = Outputs(output), shape_writer(output, 3, faces)
    outputs.check(model)
    field = _load(model, device)
    with working_on(model):
        surface = field.surface(progress=shows_progress())
    outputs.report(outputs.write(surface, write), _doubted(repr(surface), field))


def evaluate(
    model: Model,
    scene: Scene,
    *,
    per_view: Annotated[bool, Option("--per-view", help="List each view's figures too.")] = False,
    device: options.Device = None,
) -> None:
    """Give the PSNR and the SSIM on held-out views."""
    from sincfit.nerf import read_scene

    field, views = _load(model, device), read_scene(scene)
    with working_on(scene):
        scores = field.evaluate(views, progress=shows_progress())
    rows = zip(scores.names, scores.psnrs, scores.ssims, strict=True) if per_view else ()
    lines = [f"{name}: {psnr:.2f} dB, {ssim:.3f}" for name, psnr, ssim in rows]
    say_notes(views.notes)
    say(_doubted("\n".join([*lines, repr(scores)]), field))


def _load(model: Path, device: str | None) -> "RadianceField":
    from sincfit.nerf import RadianceField

    field = sincfit.load(model)
    if not isinstance(field, RadianceField):
        raise InputError(f"{model}: this holds no radiance field; give it to `sincfit eval`")
    return field.to(device)


def _doubted(summary: str, field: "RadianceField") -> str:
    return "\n".join([summary, *(f"  warning: {doubt}" for doubt in field.warnings)])
