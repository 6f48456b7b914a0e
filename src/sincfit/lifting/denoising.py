"""Denoising points near a surface: overlapping patches, and the choice of their size."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from sincfit.core.neighbours import nearest, tree_of
from sincfit.lifting.inputs import as_points
from sincfit.lifting.irls import patch_moves
from sincfit.lifting.noise import noise_level
from sincfit.support.arrays import Floats, Ints, as_positive
from sincfit.support.errors import InputError
from sincfit.support.options import Seed, as_rng
from sincfit.support.progress import progress_bar
from sincfit.support.threads import one_blas_thread

MIN_POINTS = 16
PATCH_SIZES = 12, 20, 32, 50, 80, 128
WIDTH = 0.4  # of the kernel, over the patch's radius
CORE = 0.62  # every point is within this share of some patch's radius
# Where the points are sparse, a patch takes fewer rather than exceed this many typical radii.
STRETCH = 1.3
TRIAL_SITES, SITE_POINTS = 32, 20


class Patch(NamedTuple):
    members: Ints
    radius: float
    weights: Floats


def denoise(
    points: ArrayLike, *, noise: float | None = None, progress: bool = False, rng: Seed = 0
) -> Floats:
    """Move noisy points towards the curve or surface that they sample, in any dimension.

    `noise` is the standard deviation of each coordinate. In 2-D and 3-D it is measured if not
    given, and points in which none is seen come back unchanged. Time is linear in their number.
    """
    y, random = as_points(points), as_rng(rng)
    if y.shape[1] < 2:
        raise InputError("points with one coordinate lie on no curve; give two or more")
    # Copies of a point would pass for a perfect fit, and could fill a whole patch.
    distinct, places = np.unique(y, axis=0, return_inverse=True)
    if len(distinct) < MIN_POINTS:
        raise InputError(f"{len(distinct)} distinct points are too few; give at least {MIN_POINTS}")
    size = np.ptp(y, axis=0).max()
    # The order of first appearance, unlike the sorted one, survives a rotation.
    order = np.argsort(np.unique(places, return_index=True)[1])[random.permutation(len(distinct))]
    x = (distinct[order] - distinct.mean(axis=0)) / size
    sigma = noise_level(x, random) if noise is None else as_positive(noise, "noise") / size
    moves = np.zeros_like(x)
    if sigma > 1e-9:
        with one_blas_thread(), progress_bar("denoising", len(x), progress) as advance:
            groups = _group_count(x, sigma)
            count, strength = _tune(x[::groups], sigma, random)
            for rows in (slice(first, None, groups) for first in range(groups if strength else 0)):
                patches = _cover(tree_of(x[rows]), np.arange(len(x[rows])), count, advance)
                moves[order[rows]] = strength * _blend(x[rows], patches, sigma)
    return np.asarray(y + size * moves[places.ravel()])


def _group_count(x: Floats, sigma: float) -> int:
    """Where the largest patch would be about as thick as it is wide, the points are dealt into
    sparser groups, each denoised on its own."""
    tree, groups = tree_of(x), 1
    reach = sigma * np.sqrt(30 + 2 * x.shape[1])
    while (count := PATCH_SIZES[-1] * groups) <= len(x) / 6:
        if np.median(tree.query(x[:100], [count])[0]) >= reach:
            break
        groups += 1 + groups // 4
    return groups


def _tune(x: Floats, sigma: float, rng: np.random.Generator) -> tuple[int, float]:
    """The patch size and the share of the moves to make, by Stein's unbiased estimate of the error.

    Moves t·δ change the squared error by t²‖δ‖² + 2tσ² div δ, whatever the shape. The divergence
    comes from one random nudge, at a few sites. If no size promises a gain, the share is 0.
    """
    tree = tree_of(x)
    distances, near = nearest(tree, x[:TRIAL_SITES], PATCH_SIZES[-1])
    radii = np.median(distances, axis=0)
    # Sites must span the cloud's thickness, and a patch no wider than that sees no surface.
    stride = 1 + int(np.sum(radii < 2.5 * sigma)) // SITE_POINTS
    sites = np.unique(near[:, : stride * SITE_POINTS : stride])
    sizes = [count for count in PATCH_SIZES if count <= len(x)]
    sizes = [count for count in sizes[:-1] if radii[count - 1] > 2.5 * sigma] + sizes[-1:]
    nudge = rng.choice([-1.0, 1.0], x.shape)
    best, best_gain = (PATCH_SIZES[0], 0.0), 0.0
    for count in sizes:
        patches = list(_cover(tree, sites, count, lambda covered: None))
        moves = _blend(x, patches, sigma)[sites] / sigma
        nudged = _blend(x + 0.01 * sigma * nudge, patches, sigma)[sites] / sigma
        divergence = np.sum((nudged - moves) * nudge[sites]) / 0.01
        travel = np.sum(moves**2) + 1e-300
        share = float(np.clip(-divergence / travel, 0, 1))
        gain = -(share**2 * travel + 2 * share * divergence) / len(sites)
        # A larger patch costs more, so it must earn its place.
        if gain > best_gain + 0.01:
            best, best_gain = (count, share), gain
        elif gain < best_gain - 0.03:
            break
    return best


def _cover(
    tree: KDTree, targets: Ints, count: int, advance: Callable[[float], object]
) -> Iterator[Patch]:
    covered = np.zeros(tree.n, bool)
    reach = STRETCH * np.median(tree.query(tree.data[:100], [count])[0])
    for centre in targets:
        if not covered[centre]:
            distances, members = map(np.asarray, tree.query(tree.data[centre], count))
            kept = max(int(np.sum(distances <= reach)), PATCH_SIZES[0])
            distances, members = distances[:kept], members[:kept]
            radius = float(distances[-1]) + 1e-100
            core = members[distances <= CORE * radius]
            advance(int(np.sum(~covered[core])))
            covered[core] = True
            yield Patch(members, radius, (1 - (distances / radius) ** 2) ** 2)


def _blend(x: Floats, patches: Iterator[Patch] | list[Patch], sigma: float) -> Floats:
    moves, totals = np.zeros_like(x), np.full(len(x), 1e-300)
    for members, radius, weights in patches:
        width = WIDTH * radius
        local = patch_moves((x[members] - x[members[0]]) / width, sigma / width)
        moves[members] += (width * weights)[:, None] * local
        totals[members] += weights
    return np.asarray(moves / totals[:, None])
