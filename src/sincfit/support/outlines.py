"""Pictures of curves in the plane and of meshes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from sincfit.support.arrays import Floats
from sincfit.support.plots import CURVE, grid_of_axes

if TYPE_CHECKING:
    from trimesh import Trimesh

CLAY, BACK = "#c9d6ea", "#e8b48a"
# For each view: the axes that run across and up the page, and the side that the eye is on.
VIEWS = (0, 1, 1), (0, 2, -1), (1, 2, 1)
LIGHT = np.array([-0.3, 0.4, 0.86])


def plot_curves(curves: Iterable[Floats], ax: Any) -> NDArray[np.object_]:
    axes = _to_scale(ax, 1)
    for curve in curves:
        axes[0].plot(*curve.T, color=CURVE)
    return axes


def plot_mesh(mesh: "Trimesh", ax: Any) -> NDArray[np.object_]:
    """From three sides, in its own colours if it has any."""
    axes, visual = _to_scale(ax, len(VIEWS)), mesh.visual
    paint = visual.face_colors[:, :3] / 255 if visual.defined else to_rgb(CLAY)  # type: ignore[union-attr]
    for axis, (across, up, side) in zip(axes, VIEWS, strict=True):
        depth = 3 - across - up
        normals = mesh.face_normals[:, [across, up, depth]] * [1, 1, side]
        shades = 0.3 + 0.7 * np.abs(normals @ LIGHT)[:, None]
        colours = shades * np.where(normals[:, 2:] < -0.1, to_rgb(BACK), paint)
        order = np.argsort(side * mesh.triangles_center[:, depth])
        if mesh.is_volume:  # Its far side is hidden.
            order = order[normals[order, 2] >= 0]
        corners = mesh.triangles[order][..., [across, up]]
        faces = PolyCollection(
            corners, facecolors=colours[order], antialiased=False, rasterized=True
        )
        axis.add_collection(faces, autolim=False)  # Matplotlib would walk every triangle.
        axis.update_datalim(mesh.bounds[:, [across, up]])
        axis.autoscale_view()
        axis.set(xlabel="xyz"[across], ylabel="xyz"[up], axisbelow=True)
    return axes


def _to_scale(ax: Any, count: int) -> NDArray[np.object_]:
    axes = grid_of_axes(ax, 1, count).ravel()
    if not (np.iterable(ax) or isinstance(ax, Axes)):
        axes[0].figure.set_figheight(5)
    for axis in axes:
        axis.set_aspect("equal", adjustable="datalim")
    return axes
