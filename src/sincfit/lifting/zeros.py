"""The zero set of one channel of weights: points on it, polylines and meshes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sincfit.lifting.basis import Basis
from sincfit.lifting.inputs import MAX_ENTRIES
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.options import as_count

if TYPE_CHECKING:
    import trimesh

NEWTON_STEPS = 7
NO_ZEROS = (
    "the function was not seen to change sign, so there is no zero set to trace; "
    "a sum of squares only touches zero, so threshold its values instead"
)


def slopes(basis: Basis, weights: Floats) -> Floats:
    """The weights of the gradient, with one leading row per axis."""
    rates = enumerate(2 * np.pi / basis.periods)
    return np.array([rate * basis.band.differentiate(weights, axis) for axis, rate in rates])


def sample(basis: Basis, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Keep the random points within a thin shell round the zeros, and move them on to it."""
    jet = np.vstack([weights, slopes(basis, weights)])
    shell = 0.1 * np.min(basis.periods / basis.band.shape)
    tolerance = 1e-13 * np.abs(weights).sum() * (1 + np.abs(basis.corner / basis.periods).max())
    found, tried = np.empty((0, len(basis.periods))), 0
    signs: set[float] = set()
    while len(found) < count:
        x = basis.corner + basis.periods * rng.random((4096, len(basis.periods)))
        values = basis.evaluate(jet, x)
        signs |= set(np.sign(values[0, np.abs(values[0]) > tolerance]))
        tried += len(x)
        if len(signs) == 2:
            x = x[np.abs(values[0]) < shell * np.linalg.norm(values[1:], axis=0)]
            x = _newton(basis, jet, x)
            exact = np.abs(basis.evaluate(weights, x, exact=True)) <= tolerance
            found = np.vstack([found, x[exact]])
        if tried > 200_000 and not len(found):
            raise InputError(NO_ZEROS)
    return np.asarray(basis.corner + (found[:count] - basis.corner) % basis.periods)


def curves(basis: Basis, weights: Floats, resolution: int) -> list[Floats]:
    import skimage.measure

    measure: Any = skimage.measure
    lines = measure.find_contours(_grid(basis, weights, resolution), 0)
    return [basis.corner + line * basis.periods / resolution for line in lines]


def mesh(basis: Basis, weights: Floats, resolution: int) -> "trimesh.Trimesh":
    import skimage.measure
    import trimesh

    measure: Any = skimage.measure
    vertices, faces, *_ = measure.marching_cubes(_grid(basis, weights, resolution), 0)
    vertices = basis.corner + vertices.astype(float) * basis.periods / resolution
    return trimesh.Trimesh(vertices, faces, process=False)


def _newton(basis: Basis, jet: Floats, x: Floats) -> Floats:
    for _ in range(NEWTON_STEPS):
        values = basis.evaluate(jet, x, exact=True)
        x = x - (values[0] * values[1:] / np.sum(values[1:] ** 2, axis=0)).T
    return x


def _grid(basis: Basis, weights: Floats, resolution: int) -> Floats:
    """Values on the nodes of the box, scaled to a largest size of 1, summed an axis at a time."""
    most = int(MAX_ENTRIES ** (1 / len(basis.periods)) / 2)
    as_count(resolution, "resolution", most, least=2)
    nodes = basis.corner + np.linspace(0, 1, resolution + 1)[:, None] * basis.periods
    waves: Any = weights.reshape(basis.band.shape)
    for angles, half in zip(basis.angles(nodes).T, basis.band.half, strict=True):
        waves = np.tensordot(
            waves, np.exp(1j * np.outer(np.arange(-half, half + 1), angles)), (0, 0)
        )
    values = waves.real + waves.imag
    size = np.abs(values).max()
    if min(values.max(), -values.min()) <= 1e-12 * size:
        raise InputError(NO_ZEROS)
    return np.asarray(values / size)
