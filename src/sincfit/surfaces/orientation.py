"""Normals for points that have none, or whose signs cannot be trusted."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from sincfit.core.clouds import quadrics
from sincfit.core.neighbours import cell_labels, nearest
from sincfit.core.vectors import dots, unit
from sincfit.core.winding import winding_normals
from sincfit.support.arrays import Floats, Ints
from sincfit.surfaces.cloud import NEIGHBOURS, PATCH, Cloud
from sincfit.surfaces.parity import outward_signs
from sincfit.surfaces.whitening import Whitener

Forest = tuple[Ints, Ints, Floats]  # each link's two ends, and their normals' agreement

MOST_WOUND = 12_000
PROBES = 5000
REFINEMENTS = 16
PARALLEL, STRAIGHT, MOST_OPPOSED = 0.9, 0.98, 0.003
SEALED, LEVEL = 0.25, 0.8  # The net normal of a closed shape, and of terrain, over the area.
DOUBT = 1.06  # Signs passed along weak links can turn a whole limb over, so they must gain more.


def orient(
    cloud: Cloud, spacing: float, noise: float, whitener: Whitener, tick: Callable[[], object]
) -> Floats:
    """Normals of consistent signs, which winding numbers give on a closed shape.

    On an open sheet they may leave seams. Signs passed from neighbour to neighbour are then taken
    instead, if they make ψ likelier.
    """
    coarse, side = cloud, spacing
    while len(coarse) > MOST_WOUND:
        side *= 1.3
        coarse = cloud.merged(cell_labels(cloud.points, side))
    wound = winding_normals(coarse.points, side, noise, tick)
    count = NEIGHBOURS if noise > 0.1 * spacing else PATCH[cloud.dimensions]
    near = np.column_stack([np.arange(len(cloud)), cloud.neighbours[1][:, :count]])
    axes = quadrics(cloud.points, cloud.points, near).normals
    if coarse is not cloud:
        wound = signed_like(axes, wound[nearest(coarse.tree, cloud.points, 1)[1][:, 0]])
    signed = signed_like(axes, wound)
    # Each trial is the guides, the least agreement of a link, and the doubt about its result.
    trials: list[tuple[Floats, float, float]] = []
    if _opposed(cloud, signed)[0] or np.mean(dots(signed, wound)) < PARALLEL:
        trials += [(wound, PARALLEL, 1), (wound, 0, DOUBT)]
    if cloud.dimensions == 2:
        trials += [(outward_signs(cloud, axes)[:, None] * axes + 1e-3 * wound, STRAIGHT, DOUBT)]
    choices, doubts = [signed], [1, *(doubt for *_, doubt in trials)]
    if trials:
        forest = _surest_forest(cloud, axes)
        choices += [_propagated(forest, axes, guides, least) for guides, least, _ in trials]
    energies = [_energy(normals, whitener)[0] for normals in choices]
    best = choices[np.argmin(np.multiply(energies, doubts))]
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
    """Whether its normals agree on a side. Those from local planes often point either way.

    A thin wall has opposed neighbours too, but they all lie behind each other.
    """
    share, depths = _opposed(cloud, cloud.normals)
    return not share or 2 * share * min(np.mean(depths >= 0), np.mean(depths <= 0)) < MOST_OPPOSED


def _opposed(cloud: Cloud, normals: Floats) -> tuple[float, Floats]:
    """Among neighbours that lie side by side with parallel normals, the share that are opposed.

    With it comes how far each of those lies in front of the other.
    """
    rows = np.arange(0, len(cloud), len(cloud) // PROBES + 1)[:, None]
    near = nearest(cloud.tree, cloud.points[rows[:, 0]], 5)[1][:, 1:]
    agreement = _agreement(cloud.points, normals, rows, near)
    depths = dots(cloud.points[near] - cloud.points[rows], normals[rows] - normals[near])
    depths = depths[agreement < -PARALLEL]
    return len(depths) / max(int(np.sum(np.abs(agreement) > PARALLEL)), 1), depths


def facing_out(cloud: Cloud, patches: Floats, are_given: bool) -> int:
    """1, or −1 if these normals, times their areas, should all be reversed."""
    total, net = np.linalg.norm(patches, axis=1).sum(), patches.sum(axis=0)
    if np.linalg.norm(net) < SEALED * total:
        return -1 if np.sum(patches * cloud.points) < 0 else 1  # The volume must be positive.
    return -1 if not are_given and net[-1] < -LEVEL * total else 1  # Ground faces up.


def signed_like(axes: Floats, guides: Floats) -> Floats:
    return np.where(dots(axes, guides)[:, None] < 0, -axes, axes)


def _agreement(points: Floats, normals: Floats, first: Ints, second: Ints) -> Floats:
    """Near ±1 for normals on one smooth arc, and near 0 for those stacked across a thin wall."""
    along = unit(points[second] - points[first])
    tilts = dots(normals[first], along), dots(normals[second], along)
    mirrored = dots(normals[first], normals[second]) - 2 * tilts[0] * tilts[1]
    return np.asarray(mirrored * (1 - np.abs(tilts[0] * tilts[1])))


def _surest_forest(cloud: Cloud, axes: Floats) -> Forest:
    count, near = len(cloud), cloud.neighbours[1]
    first, second = np.repeat(np.arange(count), near.shape[1]), near.ravel()
    doubt = 2 - np.abs(_agreement(cloud.points, axes, first, second))
    links = minimum_spanning_tree(coo_array((doubt, (first, second)), (count, count))).tocoo()
    first, second = links.row.astype(np.intp), links.col.astype(np.intp)
    return first, second, _agreement(cloud.points, axes, first, second)


def _propagated(forest: Forest, axes: Floats, guides: Floats, least: float) -> Floats:
    """Signs that agree along a spanning forest (Hoppe and others, 1992).

    It uses only links of at least this agreement, and each tree then follows its guides' majority.
    """
    count, (first, second, agreement) = len(axes), forest
    # Each point has a node for either sign. A tree then splits into its two consistent choices.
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
