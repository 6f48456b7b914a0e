"""The `sincfit` command, and how it ends when something goes wrong."""

import gc
import os
import sys
from typing import Annotated

import typer

import sincfit
from sincfit.cli import nerf
from sincfit.cli.analyse import analyse
from sincfit.cli.discover import discover
from sincfit.cli.embed import embed
from sincfit.cli.evaluate import evaluate
from sincfit.cli.fit import fit
from sincfit.cli.image import image
from sincfit.cli.printing import say
from sincfit.cli.simulate import simulate
from sincfit.cli.surface import surface
from sincfit.cli.train import train
from sincfit.support.errors import InputError, MissingExtraError, TrainingError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("fit")(fit)
app.command("image")(image)
app.command("surface")(surface)
app.command("train")(train)
app.command("eval")(evaluate)
app.command("discover")(discover)
app.command("simulate")(simulate)
app.command("embed")(embed)
app.command("analyse")(analyse)
app.add_typer(nerf.app, name="nerf")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"sincfit {sincfit.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Noisy, uneven samples in; curves, equations, images, meshes and networks out."""


def main() -> None:
    # The matrices are small, so starting a pool of BLAS threads would only delay the command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage; searching them takes a tenth of a short run.
    gc.set_threshold(500_000)
    try:
        app(prog_name="sincfit")
    except (InputError, MissingExtraError, TrainingError) as error:
        say(f"sincfit: {error}", aside=True)
        sys.exit(1)
    except MemoryError:
        say("sincfit: out of memory; use fewer rows (--rows) or columns (--columns)", aside=True)
        sys.exit(1)
    finally:
        gc.freeze()
