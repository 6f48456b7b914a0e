"""The commands of `sincfit`."""

from typing import Annotated

from typer import Context, Exit, Option, Typer

import sincfit
from sincfit.cli import nerf
from sincfit.cli.analyse import analyse
from sincfit.cli.discover import discover
from sincfit.cli.embed import embed
from sincfit.cli.evaluate import evaluate
from sincfit.cli.fit import fit
from sincfit.cli.image import image
from sincfit.cli.printing import say
from sincfit.cli.repeats import Strict
from sincfit.cli.simulate import simulate
from sincfit.cli.surface import surface
from sincfit.cli.train import train

app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in fit, discover, simulate, embed, image, surface, train, analyse:
    app.command(cls=Strict)(command)
app.command("eval", cls=Strict)(evaluate)

nerf_app = Typer()
for command in nerf.train, nerf.render, nerf.mesh:
    nerf_app.command(cls=Strict)(command)
nerf_app.command("eval", cls=Strict)(nerf.evaluate)
app.add_typer(nerf_app, name="nerf")


@app.callback(invoke_without_command=True)
def _root(
    context: Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Noisy, uneven samples in; curves, equations, images, meshes and networks out."""
    if version:
        say(f"sincfit {sincfit.__version__}")
        raise Exit
    _help_if_bare(context)


@nerf_app.callback(
    invoke_without_command=True, help="Radiance fields: new views from posed photographs."
)
def _help_if_bare(context: Context) -> None:
    if context.invoked_subcommand is None:
        say(context.get_help())
