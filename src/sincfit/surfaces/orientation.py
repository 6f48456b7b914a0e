"""Normals for points that have none, or whose signs cannot be trusted."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from sincfit.core.clouds import cell_labels, dots, nearest, quadrics, unit
from sincfit.support.arrays import Floats, Ints
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.whitening import Whitener
from sincfit.surfaces.winding import winding_normals

MOST_WOUND = 12_000
BLUR_SPACINGS, BLUR_NOISES, LEAST_BLUR = 0.6, 1.1, {2: 0.001, 3: 0.004}
PROBES = 5000
REFINEMENTS = 16
PARALLEL = 0.9
DOUBT = 1.06  # Signs passed along weak links can turn a whole limb over, so they must gain more.


def orient(
    cloud: Cloud, spacing: float, noise: float, whitener: Whitener, tick: Callable[[], object]
) -> Floats:
    """Winding numbers orient a closed shape. On an open sheet they may leave seams, and then
    signs passed from neighbour to neighbour are taken instead, if they make ψ likelier."""
    coarse, side = cloud, spacing
    while len(coarse) > MOST_WOUND:
        side *= 1.3
        coarse = cloud.merged(cell_labels(cloud.points, side))
    blur = max(BLUR_SPACINGS * side, BLUR_NOISES * noise, LEAST_BLUR[cloud.dimensions])
    wound = winding_normals(coarse.points, blur, tick)
    near = np.column_stack([np.arange(len(cloud)), cloud.neighbours[1]])
    axes = quadrics(cloud.points, cloud.points, near).normals
    if coarse is not cloud:
        wound = signed_like(axes, wound[nearest(coarse.tree, cloud.points, 1)[1][:, 0]])
    signed = signed_like(axes, wound)
    if not clashes(cloud, signed) and np.mean(dots(signed, wound)) > PARALLEL:
        return np.where(dots(wound, wound)[:, None] > 0, wound, signed)
    choices = [signed, *(_propagated(cloud, axes, wound, least) for least in (PARALLEL, 0))]
    energies = np.array([_energy(normals, whitener)[0] for normals in choices])
    best = choices[np.argmin(energies * [1, 1, DOUBT])]
    # The winding number's gradients are the smoother, where they are sound.
    return np.where(dots(best, wound)[:, None] > (0 if best is signed else PARALLEL), wound, best)


def refined(normals: Floats, whitener: Whitener) -> Floats:
    """The unit normals nearby that make ψ likeliest, as in VIPSS (Huang, Carr and Ju, 2019)."""

    def objective(flat: Floats) -> tuple[float, Floats]:
        vectors = flat.reshape(normals.shape)
        lengths = np.sqrt(dots(vectors, vectors))[:, None]
        directions = vectors / lengths
        energy, gradient = _energy(directions, whitener)
        return energy, (
            (gradient - dots(gradient, directions)[:, None] * directions) / lengths
        ).ravel()

    # A stiff normal starts as a long vector, which evens out the curvatures.
    start = normals * np.sqrt(whitener.diagonal()[:, 1:].mean(axis=1, keepdims=True))
    found = minimize(
        objective,
        start.ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": REFINEMENTS, "maxcor": 4},
    )
    return unit(found.x.reshape(normals.shape))


def is_consistent(cloud: Cloud) -> bool:
    """Whether its normals agree on a side. Those from local planes often point either way."""
    return clashes(cloud, cloud.normals) < 0.1


def clashes(cloud: Cloud, normals: Floats) -> float:
    """Among neighbours that lie side by side with parallel normals, the share that are opposed."""
    rows = np.arange(0, len(cloud), len(cloud) // PROBES + 1)
    near = nearest(cloud.tree, cloud.points[rows], 5)[1][:, 1:]
    agreement = _agreement(cloud.points, normals, rows[:, None], near)
    return float(np.sum(agreement < -PARALLEL) / max(int(np.sum(np.abs(agreement) > PARALLEL)), 1))


def signed_like(axes: Floats, guides: Floats) -> Floats:
    return np.where(dots(axes, guides)[:, None] < 0, -axes, axes)


def _agreement(points: Floats, normals: Floats, first: Ints, second: Ints) -> Floats:
    """Near ±1 for normals on one smooth arc, and near 0 for those stacked across a thin wall."""
    along = unit(points[second] - points[first])
    tilts = dots(normals[first], along), dots(normals[second], along)
    mirrored = dots(normals[first], normals[second]) - 2 * tilts[0] * tilts[1]
    return np.asarray(mirrored * (1 - np.abs(tilts[0] * tilts[1])))


def _propagated(cloud: Cloud, axes: Floats, guides: Floats, least: float) -> Floats:
    """Signs that agree along the surest spanning forest (Hoppe and others, 1992).

    It uses only links of at least this agreement, and each tree then follows its guides' majority.
    """
    count, near = len(cloud), cloud.neighbours[1]
    first, second = np.repeat(np.arange(count), near.shape[1]), near.ravel()
    doubt = 2 - np.abs(_agreement(cloud.points, axes, first, second))
    forest = minimum_spanning_tree(coo_array((doubt, (first, second)), (count, count))).tocoo()
    first, second = forest.row.astype(np.intp), forest.col.astype(np.intp)
    # Each point has a node for either sign. A tree then splits into its two consistent choices.
    agreement = _agreement(cloud.points, axes, first, second)
    is_sure = np.abs(agreement) >= least
    first, second, flips = first[is_sure], second[is_sure], count * (agreement[is_sure] < 0)
    ends = np.append(first, first + count), np.append(second + flips, second + count - flips)
    choices = connected_components(coo_array((np.ones(len(ends[0])), ends), (2 * count,) * 2))[1]
    support = dots(axes, guides)
    votes = np.bincount(choices, np.append(support, -support)) + 1e-9 * np.arange(choices.max() + 1)
    return np.where((votes[choices[:count]] > votes[choices[count:]])[:, None], axes, -axes)


def _energy(normals: Floats, whitener: Whitener) -> tuple[float, Floats]:
    """½|U·(0, normals)|², which is ψ's negative log-likelihood, and its gradient."""
    gradient = whitener.precision(np.column_stack([np.zeros(len(normals)), normals]))[:, 1:]
    return float(np.sum(gradient * normals)) / 2, gradient
