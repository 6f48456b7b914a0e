"""Points near a curve in the plane or a surface in space: local quadrics, noise and spacing."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.spatial import KDTree
from scipy.special import chdtri

from sincfit.core.neighbours import nearest, tree_of
from sincfit.core.vectors import dots, unit
from sincfit.support.arrays import Floats, Ints

PROBES = 400
CHUNK_CELLS = 200_000  # neighbours handled at once, to stay in the cache
MOST_NEIGHBOURS = 800
PATCHES = {2: 25, 3: 50}  # A patch is no more than about this part of the whole.


@dataclass(frozen=True)
class Quadrics:
    """For each query, a height of degree two over the principal plane of its neighbours."""

    normals: Floats  # of unit length and either sign
    heights: Floats  # the query plus this many normals lies on the quadric
    residuals: Floats  # the neighbours' RMS distance from it

    def noise(self, neighbours: int, share: float) -> float:
        """The noise that would give this quantile of the residuals, by the χ² law."""
        freedom = max(neighbours - 3 * (self.normals.shape[1] - 1), 1)
        level = np.quantile(self.residuals, share)
        return float(level * np.sqrt(neighbours / chdtri(freedom, 1 - share)))


@dataclass(frozen=True)
class Measures:
    noise: float  # the RMS distance from the surface, with any detail too fine for the sampling
    floor: float  # the same where the surface is plainest, which leaves out most of that detail
    spacing: float  # the side of the square, or the segment, that each point has to itself


def patch_size(radius: Floats, dimensions: int) -> Floats:
    """The length or area within this distance on a flat curve or surface."""
    return 2 * radius if dimensions == 2 else math.pi * radius**2


def quadrics(
    points: Floats, queries: Floats, near: Ints, weights: Floats | None = None
) -> Quadrics:
    """`near` and `weights` have a row of neighbours for each query."""
    size = max(CHUNK_CELLS // near.shape[1], 1)
    parts = [
        _fit(points[near[rows]] - queries[rows, None], None if weights is None else weights[rows])
        for rows in (slice(first, first + size) for first in range(0, len(near), size))
    ]
    return Quadrics(*map(np.concatenate, zip(*parts, strict=True)))


def measure_cloud(points: Floats, rng: np.random.Generator, tree: KDTree | None = None) -> Measures:
    """Quadrics are fitted to ever more neighbours, until a patch is far wider than it is thick."""
    count, dimensions = points.shape
    tree = tree_of(points) if tree is None else tree
    probes = points[rng.choice(count, min(count, PROBES), replace=False)]
    neighbours = min(4 * dimensions, count)
    while True:
        distances, near = nearest(tree, probes, neighbours)
        fits = quadrics(points, probes, near)
        noise, floor = (fits.noise(neighbours, share) for share in (0.5, 0.1))
        radius = np.asarray(np.median(distances[:, -1]))
        if radius > 5 * noise or neighbours > min(MOST_NEIGHBOURS, count / PATCHES[dimensions]):
            share = float(patch_size(radius, dimensions)) / max(neighbours - 1, 1)
            return Measures(noise, min(floor, noise), share ** (1 / (dimensions - 1)))
        neighbours *= 2


def _fit(offsets: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    count, neighbours, dimensions = offsets.shape
    weights = np.ones((count, neighbours)) if weights is None else weights
    shares = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    centre = shares @ offsets
    centred = offsets - centre
    variances, frames = np.linalg.eigh((centred.mT * shares) @ centred)
    size = np.sqrt(variances[:, -1]).clip(1e-150)[:, None, None]
    # The last column is the query itself.
    local = frames.mT @ np.concatenate([centred, -centre], axis=1).mT / size
    height, across = local[:, :1], local[:, 1:]
    pairs = list(combinations_with_replacement(range(dimensions - 1), 2))
    products = [across[:, [i]] * across[:, [j]] for i, j in pairs]
    design = np.concatenate([np.ones_like(height), across, *products], axis=1)
    weighted = design[..., :-1] * shares
    gram = weighted @ design[..., :-1].mT + 1e-7 * np.eye(design.shape[1])
    coefficients = np.linalg.solve(gram, weighted @ height[..., :-1].mT)
    misses = (coefficients.mT @ design - height) * size

    slopes = coefficients[:, 1:dimensions, 0].copy()
    for bend, (i, j) in zip(coefficients[:, dimensions:, 0].T, pairs, strict=True):
        slopes[:, i] += bend * across[:, j, -1]
        slopes[:, j] += bend * across[:, i, -1]
    normals = unit(frames[..., 0] - dots(frames[..., 1:], slopes[:, None]))
    residuals = np.sqrt(dots(misses[:, 0, :-1] ** 2, shares[:, 0]))
    return normals, misses[:, 0, -1] * dots(normals, frames[..., 0]), residuals
