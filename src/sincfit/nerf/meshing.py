"""A field's surface, from its depth maps. A level of its density would be hollow and foggy."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from sincfit.core.cameras import Camera
from sincfit.core.vectors import dots, unit
from sincfit.nerf.rendering import Rendering
from sincfit.nerf.space import Space
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.progress import progress_bar
from sincfit.surfaces.reconstruction import reconstruct
from sincfit.surfaces.result import Surface

MOST_VIEWS, MOST_PIXELS, MOST_POINTS, FEWEST_POINTS = 32, 1_300_000, 300_000, 100
MOST_NODES, COARSEST = 10**7, 0.03  # of the grid; the second is a share of its diagonal
REACH = 1.5  # from the centre, in units of the scale; what is further is background
GRAZING = 0.35  # the least cosine between a surface and its ray, which also drops jumps in depth


def surface_of(
    render: Callable[[Camera], Rendering],
    cameras: Sequence[Camera],
    space: Space,
    resolution: float | None,
    shown: bool,
) -> Surface:
    chosen, parts = cameras[:: math.ceil(len(cameras) / MOST_VIEWS)], []
    excess = sum(camera.width * camera.height for camera in chosen) / MOST_PIXELS
    chosen = [camera.reduced(max(math.sqrt(excess), 1)) for camera in chosen]
    rng, most = np.random.default_rng(0), MOST_POINTS // len(chosen)
    with progress_bar("rendering", len(chosen), shown) as advance:
        for camera in chosen:
            rows = _oriented_points(render(camera), camera)
            rows = rows[np.linalg.norm(rows[:, :3] - space.centre, axis=1) < REACH * space.scale]
            parts.append(rng.permutation(rows)[:most])
            advance(1)
    points, normals, colours = np.hsplit(np.concatenate(parts), 3)
    if len(points) < FEWEST_POINTS:
        raise InputError("it has no solid surface yet; train it for longer")
    if resolution is None:
        resolution = _resolution(np.ptp(points, axis=0), space.footprint(chosen) * space.scale)
    return reconstruct(points, normals, colours=colours, resolution=resolution, progress=shown)


def _resolution(extent: Floats, pixel: float) -> float:
    """A pixel, unless the scene is so deep that the grid would be huge, and nearly all empty."""
    affordable = float(np.cbrt(np.prod(extent) / MOST_NODES))
    return min(max(pixel, affordable), COARSEST * float(np.linalg.norm(extent)))


def _oriented_points(seen: Rendering, camera: Camera) -> Floats:
    """Rows of a position, a normal that faces the camera, and a colour."""
    local = camera.local_directions().astype(float)
    rays = local @ camera.rotation.T
    points = rays * (seen.depth / -local[..., 2])[..., None]
    down, across = points[2:, 1:-1] - points[:-2, 1:-1], points[1:-1, 2:] - points[1:-1, :-2]
    normals, inner = unit(np.cross(down, across)), np.s_[1:-1, 1:-1]
    rows = np.concatenate([camera.position + points[inner], normals, seen.rgba[inner][..., :3]], -1)
    is_sure = (dots(normals, rays[inner]) < -GRAZING) & np.isfinite(seen.depth[inner])
    return np.asarray(rows[is_sure])
