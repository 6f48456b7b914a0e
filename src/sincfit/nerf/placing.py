"""Finding where a scene is, from its cameras and, if they do not converge, its pixels."""

import numpy as np

from sincfit.nerf.pixels import Pixels
from sincfit.nerf.space import Space
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError

CONVERGENT = 0.02  # the least mean square of the sines between the cameras' axes and any line
WIDEST = 0.7  # the scale over the distance, unless the view is narrower than that
PAIRS, PROBES = 16, 400
DEPTHS = np.geomspace(0.3, 100, 60)  # in radii of the group of cameras


def find_space(pixels: Pixels) -> Space:
    cameras = pixels.cameras
    positions = np.array([camera.position for camera in cameras])
    forwards = np.array([camera.forward for camera in cameras])
    middle = positions.mean(axis=0)
    radius = float(np.linalg.norm(positions - middle, axis=1).mean())
    if radius <= 1e-9 * np.abs(middle).max():
        raise InputError("every view is from one place, which shows no depth; move the camera")
    # The point nearest to all the axes.
    across = np.eye(3) - forwards[:, :, None] * forwards[:, None]
    system, target = across.mean(axis=0), np.einsum("nij,nj->i", across, positions - middle)
    centre = middle + np.linalg.lstsq(system, target / len(cameras))[0]
    distance = float(np.median(np.einsum("ni,ni->n", centre - positions, forwards)))
    converge = np.linalg.eigvalsh(system)[0] > CONVERGENT
    if converge and distance < -radius / 2 and pixels.has_alpha:
        raise InputError(
            "the cameras all look away from the object between them; if the poses are OpenCV's, "
            "negate their second and third columns"
        )
    if not converge or distance < radius / 2:
        distance = _sharpest(pixels, positions, forwards, radius * DEPTHS)
        centre = middle + distance * forwards.mean(axis=0)
        return Space(centre, WIDEST * max(distance, radius), distance)
    view = np.median([max(each.width, each.height) / each.focal[0] for each in cameras])
    return Space(centre, min(float(view), WIDEST) * distance, distance)


def _sharpest(pixels: Pixels, positions: Floats, forwards: Floats, depths: Floats) -> float:
    """The depth at which neighbouring views agree best."""
    rng, best = np.random.default_rng(0), []
    for own in rng.permutation(len(positions))[:PAIRS]:
        gaps = np.linalg.norm(positions - positions[own], axis=1)
        nearest = np.argsort(gaps / (1.01 + forwards @ forwards[own]))[1:4]
        misses = [_mismatch(pixels, own, other, depths, rng) for other in nearest]
        best.append(depths[np.argmin(np.sum(misses, axis=0))])
    return float(np.median(best))


def _mismatch(
    pixels: Pixels, own: int, other: int, depths: Floats, rng: np.random.Generator
) -> Floats:
    camera = pixels.cameras[own]
    rows, columns = rng.integers([[camera.height], [camera.width]], size=(2, PROBES))
    rays = camera.local_directions()[rows, columns] @ camera.rotation.T
    found = pixels.cameras[other].project(camera.position + depths[:, None, None] * rays)
    image = pixels.image(other)
    is_seen = np.all((found >= 0) & (found < image.shape[1::-1]), axis=-1)
    x, y = np.moveaxis(np.where(is_seen[..., None], found, 0).astype(int), -1, 0)
    misses = np.abs(image[y, x] - pixels.image(own)[rows, columns].astype(float)).mean(axis=-1)
    # A depth at which few probes are seen is taken to be as bad as the usual.
    usual = misses[is_seen].mean() if is_seen.any() else 0.0
    return np.asarray(np.where(is_seen, misses, usual).mean(axis=1))
