"""`sincfit surface`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, Formats, many_files
from sincfit.cli.printing import say, say_written, shows_progress, suggest
from sincfit.support.errors import FitWarning, InputError, naming
from sincfit.support.files import check_model_output, check_outputs, is_printed

if TYPE_CHECKING:
    from sincfit import Surface


SHAPES = Formats(("ply", "obj", "stl", "glb", "svg", *TABLES.names))


@many_files(SHAPES)
def surface(
    file: Annotated[
        Path, Argument(metavar="FILE...", help="Points: PLY, OBJ, PCD, LAS, LAZ, XYZ or any table.")
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write a mesh (.ply, .obj, .stl, .glb), or curves (.svg, .csv).",
        ),
    ] = None,
    plot: options.Plot = None,
    save: options.Save = None,
    denoised: Annotated[
        Path | None,
        Option(metavar="OUT", help="Write the points moved on to the surface, with normals."),
    ] = None,
    closed: Annotated[
        bool | None, Option("--closed/--open", help="Fill every hole, or trim to the points.")
    ] = None,
    faces: options.Faces = None,
    noise: Annotated[
        float | None, Option(metavar="S", help="The points' RMS distance from the surface.")
    ] = None,
    resolution: Annotated[float | None, Option(metavar="H", help="The size of a cell.")] = None,
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Fit stray points too.")] = False,
    ignore_normals: Annotated[
        bool, Option("--ignore-normals", help="Find normals even if the file has some.")
    ] = False,
    columns: Annotated[
        str | None, Option(metavar="X,Y,Z", help="The coordinates, and then any normals.")
    ] = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    seed: options.Seed = 0,
) -> None:
    """Make a mesh from points in space, or curves from points in a plane."""
    import numpy as np

    from sincfit.io import meshes
    from sincfit.io.clouds import read_cloud
    from sincfit.support.plots import check_plot_path, write_plot

    if faces and not output:
        raise InputError("--faces limits the mesh that is written; add -o OUT")
    check_plot_path(plot)
    check_model_output(save)
    check_outputs([output, plot, save, denoised], [file])
    if is_printed(output) and is_printed(denoised):
        raise InputError("only one of -o and --denoised can be printed; give the other a file name")
    if denoised:
        meshes.check_points_output(denoised)
    cloud = read_cloud(file, columns=columns, separator=separator, decimal=decimal, sheet=sheet)
    check_shape_output(output, cloud.points.shape[1], faces)
    with naming(file), warnings.catch_warnings(action="ignore", category=FitWarning):
        result = sincfit.reconstruct(
            cloud.points,
            None if ignore_normals else cloud.normals,
            colours=cloud.colours,
            closed=closed,
            noise=noise,
            resolution=resolution,
            keep_outliers=keep_outliers,
            rng=seed,
            progress=shows_progress(),
        )
    if save:
        result.save(save)
    notes = [*cloud.notes, *(write_shape(result, output, faces) if output else [])]
    if denoised:
        kept = ~result.outliers & np.isfinite(cloud.points).all(axis=1)
        points = result.project(cloud.points[kept])
        colours = None if cloud.colours is None else cloud.colours[kept]
        notes += filter(
            None, [meshes.write_points(denoised, points, result.normals(points), colours)]
        )
    if plot:
        write_plot(plot, result.plot)
    aside = is_printed(output) or is_printed(denoised)
    say("\n".join([*(f"Note: {note}" for note in notes), repr(result)]), aside=aside)
    say_written(output, plot, save, denoised, aside=aside)
    if not (output or plot or save or denoised):
        suggest(f"Add -o OUT.{'ply' if result.dimensions == 3 else 'svg'} to write it.")


def check_shape_output(output: Path | None, dimensions: int, faces: int | None) -> None:
    from sincfit.io.meshes import check_mesh_output

    if faces is not None and dimensions == 2:
        raise InputError("curves have no faces; leave out --faces")
    if dimensions == 3 and is_printed(output):
        raise InputError("a mesh cannot be printed; give -o a name, such as mesh.ply")
    if output:
        check_mesh_output(output, dimensions)


def write_shape(result: "Surface", output: Path, faces: int | None) -> list[str]:
    """Returns notes on what was written."""
    from sincfit.io.meshes import write_curves, write_mesh

    if result.dimensions == 2:
        write_curves(output, result.curves())
        return []
    mesh = result.mesh(faces)
    notes = [write_mesh(output, mesh), faces and f"{output} has {len(mesh.faces):,} faces"]
    return [note for note in notes if note]
