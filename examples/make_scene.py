"""Ray-trace three patterned spheres from all round, as a scene to train a radiance field on.

python make_scene.py FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from sincfit.core.cameras import Camera

# x, y, z and radius, with +Z up.
SPHERES = np.array([[-0.3, -0.2, -0.1, 0.6], [0.6, 0.3, -0.2, 0.35], [0.0, 0.5, 0.55, 0.3]])
COLOURS = np.array([[0.7, 0.35, 0.3], [0.3, 0.65, 0.35], [0.3, 0.4, 0.7]])
CAMERA_DISTANCE = 4.0
BACKDROP_RADIUS = 20.0
FIELD_OF_VIEW = 0.6
RAYS_A_SIDE = 3


def make_scene(folder, *, size=48, views=24, tests=4, opaque=False):
    """Write RGBA views for training and testing in the Blender layout, and return the folder.

    With `opaque`, write one transforms.json of `views` RGB images with a backdrop, like a capture
    with a real camera. It states no split, so `tests` is not used.
    """
    folder = Path(folder)
    if opaque:
        write_views(folder, "transforms.json", "images", spiral(views, 0), size, opaque)
        return folder
    write_views(folder, "transforms_train.json", "train", spiral(views, 0), size, opaque)
    if tests:
        write_views(folder, "transforms_test.json", "test", spiral(tests, 1), size, opaque)
    return folder


def spiral(count, phase):
    """Camera positions, spread evenly over all but the poles of a sphere."""
    index = np.arange(count)
    z = 0.9 * (1 - (2 * index + 1) / count)
    around = np.sqrt(1 - z**2) * np.exp(1j * (phase + index * np.pi * (3 - np.sqrt(5))))
    return CAMERA_DISTANCE * np.column_stack([around.real, around.imag, z])


def write_views(folder, name, subfolder, positions, size, opaque):
    (folder / subfolder).mkdir(parents=True, exist_ok=True)
    focal = size / 2 / np.tan(FIELD_OF_VIEW / 2)
    frames = []
    for index, position in enumerate(positions):
        camera = Camera.looking_at(
            position, (0, 0, 0), (0, 0, 1), width=size, height=size, focal=focal
        )
        path = f"./{subfolder}/r_{index}"
        Image.fromarray(photograph(camera, opaque)).save(folder / f"{path}.png")
        matrix = [*camera.pose.tolist(), [0, 0, 0, 1]]
        frames.append({"file_path": path, "transform_matrix": matrix})
    scene = {"camera_angle_x": FIELD_OF_VIEW, "frames": frames}
    (folder / name).write_text(json.dumps(scene, indent=1))


def photograph(camera, opaque):
    """RGB, or straight RGBA, as the mean of several rays a pixel."""
    fine = camera.resized(RAYS_A_SIDE * camera.width, RAYS_A_SIDE * camera.height)
    directions = fine.local_directions().reshape(-1, 3) @ camera.rotation.T
    rays = trace(camera.position, directions, opaque)
    rgba = rays.reshape(camera.height, RAYS_A_SIDE, camera.width, RAYS_A_SIDE, 4)
    rgba = rgba.mean(axis=1).mean(axis=2)
    rgba[..., :3] /= np.maximum(rgba[..., 3:], 1e-9)
    return np.rint(255 * rgba[..., : 3 if opaque else 4]).astype(np.uint8)


def trace(origin, directions, opaque):
    """The RGBA that each ray meets. It depends on the point alone, so the surfaces are matt."""
    rgba = np.zeros((len(directions), 4))
    if opaque:
        _, far = crossings(origin, directions, BACKDROP_RADIUS)
        paint(rgba, slice(None), 0.55, (origin + far[:, None] * directions) / BACKDROP_RADIUS)
    depth = np.full(len(directions), np.inf)
    for (*centre, radius), colour in zip(SPHERES, COLOURS, strict=True):
        near, _ = crossings(origin - centre, directions, radius)
        hits = np.flatnonzero(near < depth)
        depth[hits] = near[hits]
        paint(rgba, hits, colour, (origin - centre + near[hits, None] * directions[hits]) / radius)
    return rgba


def crossings(origin, directions, radius):
    """How far along each ray it enters and leaves a sphere about (0, 0, 0); NaN if it misses."""
    closest = -directions @ origin
    with np.errstate(invalid="ignore"):
        half_chord = np.sqrt(radius**2 - origin @ origin + closest**2)
    return closest - half_chord, closest + half_chord


def paint(rgba, rays, colour, normals):
    waves = np.array([[5, 1, -2], [2, -5, 1], [1, 3, 5]])
    rgba[rays, :3] = colour + 0.25 * np.sin((normals @ waves).astype(np.float32))
    rgba[rays, 3] = 1


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    make_scene(sys.argv[1])
