"""`sincfit surface`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import TABLES, Formats, many_files
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.printing import shows_progress
from sincfit.cli.wishes import Wish

if TYPE_CHECKING:
    from sincfit import Surface
    from sincfit.io.clouds import Cloud

SHAPES = Formats(("ply", "obj", "stl", "glb", "svg", *TABLES.names))


@many_files(SHAPES)
def surface(
    file: Annotated[
        Path, Argument(metavar="FILE", help="Points: PLY, OBJ, PCD, LAS, LAZ, XYZ or any table.")
    ],
    output: Annotated[
        Path | None,
        options.output("Write a mesh (.ply, .obj, .stl, .glb), or curves (.svg, .csv)."),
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
        float | None, Option(metavar="SIZE", help="The points' RMS distance from the surface.")
    ] = None,
    resolution: Annotated[float | None, Option(metavar="SIZE", help="The size of a cell.")] = None,
    keep_outliers: options.KeepOutliers = False,
    ignore_normals: Annotated[
        bool, Option("--ignore-normals", help="Find normals even if the file has some.")
    ] = False,
    seed: options.Seed = 0,
    columns: Annotated[
        str | None, Option(metavar="X,Y,Z", help="The coordinates, and then any normals.")
    ] = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
) -> None:
    """Make a mesh from points in space, or curves in a plane."""
    from sincfit.cli.renderings import shape_writer
    from sincfit.io.clouds import read_cloud
    from sincfit.io.meshes import check_points_output

    Wish(faces=faces).check("surface", output)
    outputs = Outputs(output, plot, save, [denoised])
    outputs.check(file)
    if denoised:
        check_points_output(denoised)
    cloud = read_cloud(file, columns=columns, separator=separator, decimal=decimal, sheet=sheet)
    write = shape_writer(output, cloud.points.shape[1], faces) if output else None
    with working_on(file):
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
    notes = [*cloud.notes, *outputs.write(result, write)]
    if denoised:
        notes.append(_write_denoised(denoised, result, cloud))
    hint = f"Add -o OUT.{'ply' if result.dimensions == 3 else 'svg'} to write it."
    outputs.report(notes, repr(result), hint=hint)


def _write_denoised(path: Path, result: "Surface", cloud: "Cloud") -> str | None:
    import numpy as np

    from sincfit.io.meshes import write_points

    kept = ~result.outliers & np.isfinite(cloud.points).all(axis=1)
    points = result.project(cloud.points[kept])
    colours = None if cloud.colours is None else cloud.colours[kept]
    return write_points(path, points, result.normals(points), colours)
