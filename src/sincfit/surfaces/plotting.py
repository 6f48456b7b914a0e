"""Pictures of a curve or a surface."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb

from sincfit.support.plots import CURVE, draw_dots, grid_of_axes

if TYPE_CHECKING:
    from sincfit.surfaces.result import Surface

MOST_FACES = 60_000
CLAY, BACK = "#c9d6ea", "#e8b48a"
# For each view: the axes that run across and up the page, and the side that the eye is on.
VIEWS = (0, 1, 1), (0, 2, -1), (1, 2, 1)
LIGHT = np.array([-0.3, 0.4, 0.86])


def plot_surface(surface: "Surface", ax: Any) -> Any:
    axes = grid_of_axes(ax, 1, 1 if surface.dimensions == 2 else len(VIEWS))[0]
    if not isinstance(ax, np.ndarray | list | tuple) and ax is not axes[0]:
        axes[0].figure.set_figheight(5)
    for axis in axes:
        axis.set_aspect("equal", adjustable="datalim")
    if surface.dimensions == 2:
        draw_dots(axes[0], *(surface.centre + surface.size * surface.cloud.points).T)
        for curve in surface.curves():
            axes[0].plot(*curve.T, color=CURVE)
        return axes
    mesh = surface.mesh(MOST_FACES)
    is_coloured = bool(surface.cloud.colours.size)
    paint = mesh.visual.face_colors[:, :3] / 255 if is_coloured else to_rgb(CLAY)  # type: ignore[union-attr]
    for axis, (across, up, side) in zip(axes, VIEWS, strict=True):
        depth = 3 - across - up
        normals = mesh.face_normals[:, [across, up, depth]] * [1, 1, side]
        shades = 0.3 + 0.7 * np.abs(normals @ LIGHT)[:, None]
        colours = shades * np.where(normals[:, 2:] < -0.1, to_rgb(BACK), paint)
        order = np.argsort(side * mesh.triangles_center[:, depth])
        corners = mesh.triangles[order][..., [across, up]]
        faces = PolyCollection(
            corners, facecolors=colours[order], antialiased=False, rasterized=True
        )
        axis.add_collection(faces)
        axis.set(xlabel="xyz"[across], ylabel="xyz"[up], axisbelow=True)
    return axes
