"""Ground that is rough down to the spacing of the points: finding it, cutting it, fitting it.

One patch has too few points to choose its own prior. So patches of about one size share a prior,
and each departs from it only as far as they are seen to differ.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from sincfit.core.neighbours import nearest, tree_of
from sincfit.scattered import residuals
from sincfit.scattered.cells import SMALLEST_CELL, box_around, carry_a_plane, inside, within
from sincfit.scattered.kriging import EXPONENT, LEVEL, NOISE, SCALE, Kriging, Site, stretches
from sincfit.scattered.newton import descend
from sincfit.scattered.patch import Points
from sincfit.support.arrays import Floats, Ints

PROBES = 60
BENT = 0.22  # the share of what a plane leaves among near points that a cubic explains
ROUGH = 0.05  # what a quintic adds to that, as a share of it
MOST_POINTS, FEWEST_POINTS, FULL_SIZE = 240, 110, 20_000  # Large surveys get smaller patches.
REACH = 0.25  # how far a patch's points pass each side of its cell, in lengths of the cell
CONTEXT = 50  # points from outside a box, where its own leave gaps
# Of the values' spread: the least noise. An exact fit along survey lines would ring between them.
ACROSS_GAPS = 1e-3
POOLED = 16  # patches that choose a shared prior
SIZES = 3.0  # a ratio of lengths, within which patches share one
LEAST_DIFFERENCE, MOST_DIFFERENCE, MOST_CHANGE_OF_SHAPE = 0.05, 2.0, 0.3  # of the parameters
POOLED_GAIN, OWN_GAIN = 0.3, 1.0  # falls in −2 ln of the evidence that are worth a step
STILLING = 20.0  # e-folds by which the variances of a flat patch lie under the shared ones


@dataclass(frozen=True)
class Plot:
    """A cell that awaits a radial patch, and the rows to fit it to."""

    cell: Floats
    rows: Ints
    has_gaps: bool


@dataclass(frozen=True)
class _Guess:
    parameters: Floats
    cost: float
    solved: list[Kriging]


def is_rough(points: Points, rows: Ints) -> bool:
    """Whether most small neighbourhoods bend by more than their noise, and in no smooth way."""
    x, dimensions = points.x.take(rows, 0), points.x.shape[1]
    sizes = np.array([math.comb(degree + dimensions, degree) for degree in (1, 3, 5)])
    probes = x[np.random.default_rng(0).choice(len(x), PROBES)]
    distances, near = nearest(tree_of(x), probes, 2 * sizes[-1])
    offsets = (x[near] - probes[:, None]) / distances[:, -1:, None].clip(1e-300)
    factors = np.concatenate([np.ones_like(offsets[..., :1]), offsets], axis=-1)
    terms = list(combinations_with_replacement(range(dimensions + 1), 5))  # lowest degrees first
    design = np.concatenate([factors[..., terms].prod(axis=-1), points.y[rows[near], None]], -1)
    design *= np.sqrt(points.weight[rows[near], None])
    squares = np.asarray(np.linalg.qr(design, mode="r"))[..., -1] ** 2 + 1e-200
    plane, cubic, quintic = (squares[:, n:].sum(axis=1) / (near.shape[1] - n) for n in sizes)
    bends, finer = np.median(1 - cubic / plane), np.median((cubic - quintic) / plane)
    return bool(bends > BENT and finer > ROUGH * bends)


def plots(x: Floats, rows: Ints, cell: Floats, wider: tuple[Ints, ...]) -> Iterator[Plot]:
    """Pieces of a cell with few enough points. `wider` are the rows of the boxes around it."""
    most = int(min(max(MOST_POINTS * math.sqrt(FULL_SIZE / len(x)), FEWEST_POINTS), MOST_POINTS))
    box = box_around(cell, REACH)
    own = inside(x, rows, box)
    if len(own) <= most or (cell[1] - cell[0]).max() < SMALLEST_CELL:
        own = _thinned(own, most)
        has_gaps = _has_gaps(within(box, x[own]))
        yield Plot(cell, _with_context(x, own, wider, box) if has_gaps else own, has_gaps)
        return
    # Equal pieces that are nearly full waste the least on their overlaps.
    lengths = cell[1] - cell[0]
    share = np.prod(lengths / (box[1] - box[0])) * (1 + 2 * REACH) ** len(lengths)
    side = (np.prod(lengths) * 0.85 * most / (len(own) * share)) ** (1 / len(lengths))
    axis = lengths.argmax()
    count = max(round(lengths[axis] / side), 2)
    lower, upper = cell.copy(), cell.copy()
    lower[1, axis] = upper[0, axis] = cell[0, axis] + lengths[axis] * (count // 2) / count
    for piece in lower, upper:
        yield from plots(x, own, piece, (*wider, own))


def _has_gaps(x: Floats) -> bool:
    """Whether points leave part of the unit box empty."""
    shape = (3,) * x.shape[1]
    thirds = np.ravel_multi_index(tuple((3 * x.T).astype(int)), shape, "clip")
    return not np.bincount(thirds, minlength=math.prod(shape)).all()


def _with_context(x: Floats, own: Ints, wider: tuple[Ints, ...], box: Floats) -> Ints:
    """The points of a box, and others that are ever sparser further away."""
    others = np.setdiff1d(np.concatenate([_thinned(rows, 10 * CONTEXT) for rows in wider]), own)
    places = np.round(1.5 * np.arcsinh(3 * within(box, x[others]) - 1.5))
    places, firsts = np.unique(places, axis=0, return_index=True)
    return np.append(own, others[firsts[np.argsort(np.sum(places**2, axis=1))[:CONTEXT]]])


def _thinned(rows: Ints, most: int) -> Ints:
    return rows[:: len(rows) // (most + 1) + 1]


def fit_plots(
    points: Points, wanted: list[Plot], least_variance: float, keep_outliers: bool
) -> Iterator[tuple[int, Ints, Kriging]]:
    """For each plot, in any order: its index, the rows that were kept, and the solution."""
    boxes = np.array([box_around(plot.cell, REACH) for plot in wanted])
    volumes = np.prod(boxes[:, 1] - boxes[:, 0], axis=1)
    spacings = (volumes / [len(plot.rows) for plot in wanted]) ** (1 / points.x.shape[1])
    classes = np.round(np.log(spacings / np.median(spacings)) / np.log(SIZES))

    def site(index: int) -> Site:
        return Site(points.at(wanted[index].rows), boxes[index], spacing, least)

    for size in np.unique(classes):
        members = np.flatnonzero(classes == size).tolist()
        spacing = float(np.median(spacings[members]))
        is_gappy = np.mean([wanted[index].has_gaps for index in members]) > 0.5
        least = max(least_variance, ACROSS_GAPS**2 * is_gappy)
        # A sea or a floor at one exact value tells nothing of the ground, and needs no search.
        flat = {index for index in members if not np.ptp(points.y[wanted[index].rows])}
        varied = [index for index in members if index not in flat] or members[:1]
        sample = np.random.default_rng(0).permutation(varied)[:POOLED].tolist()
        shared, deviations = _shared_prior([site(index) for index in sample], keep_outliers)
        stilled = shared - STILLING * np.isin(np.arange(len(shared)), [LEVEL, NOISE])
        for index in members:
            whole = site(index)
            if index in flat:
                yield index, wanted[index].rows, Kriging(whole, stilled)
                continue
            kept, solved = _cleaned(whole, shared, keep_outliers)
            (best,) = _likeliest([solved], deviations, OWN_GAIN).solved
            if len(kept) < len(whole.points.y):
                # The top of a peak is surprising only under the prior of the plain around it.
                kept, best = _cleaned(whole, best.parameters, keep_outliers)
            yield index, wanted[index].rows[kept], best


def _shared_prior(sites: list[Site], keep_outliers: bool) -> tuple[Floats, Floats]:
    """The likeliest parameters for all, and how much each differs between the sites."""
    start = np.zeros(SCALE + len(stretches(sites[0].box.shape[1])))
    start[NOISE] = -2
    sites = [_cleaned(site, start, keep_outliers)[1].site for site in sites]
    start[[LEVEL, NOISE]] += np.log(np.mean([site.relief.var() for site in sites]) + 1e-28)
    vague = np.append([10, 5], np.ones(len(start) - 2))
    best = _likeliest([Kriging(site, start) for site in sites], vague, POOLED_GAIN)
    gradients = np.array([each.slopes[0] for each in best.solved])
    curvatures = np.array([each.slopes[1].diagonal() for each in best.solved])
    # A gradient has the variance 2c by chance, and c² times that of the parameter itself.
    variances = (gradients.var(axis=0) - 2 * curvatures.mean(axis=0)) / np.mean(
        curvatures**2 + 1, 0
    )
    variances[SCALE + 1 :] = variances[SCALE + 1 :].mean()
    deviations = np.sqrt(variances.clip(LEAST_DIFFERENCE**2, MOST_DIFFERENCE**2))
    deviations[[EXPONENT, SCALE]] = deviations[[EXPONENT, SCALE]].clip(max=MOST_CHANGE_OF_SHAPE)
    return best.parameters, deviations


def _likeliest(starts: list[Kriging], deviations: Floats, enough: float) -> _Guess:
    """Under a Gaussian hyperprior about the parameters that they start from."""
    usual, precision = starts[0].parameters, deviations**-2

    def guess(solved: list[Kriging]) -> _Guess:
        parameters = solved[0].parameters
        cost = sum(each.cost for each in solved) + precision @ (parameters - usual) ** 2
        return _Guess(parameters, float(cost), solved)

    def solve(parameters: Floats) -> _Guess:
        try:
            return guess([Kriging(each.site, parameters) for each in starts])
        except np.linalg.LinAlgError:  # Rounding has outweighed the noise.
            return _Guess(parameters, np.inf, [])

    def slopes(at: _Guess) -> tuple[Floats, Floats]:
        gradient, curvature = map(sum, zip(*(each.slopes for each in at.solved), strict=True))
        pull = 2 * precision * (at.parameters - usual)
        return gradient + pull, curvature + np.diag(2 * precision + 0.05)

    return descend(
        guess(starts), solve, slopes, np.append([3, 3], [0.7] * (len(usual) - 2)), enough
    )


def _cleaned(site: Site, parameters: Floats, keep_outliers: bool) -> tuple[Ints, Kriging]:
    """Wild values go one at a time, since each makes its neighbours surprising too."""
    kept, count = np.arange(len(site.points.y)), len(site.points.y)
    while True:
        solved = Kriging(site, parameters)
        if keep_outliers or len(kept) < 0.8 * count:
            return kept, solved
        x, y, surprises = within(site.box, site.points.x), site.points.y, solved.surprises
        wild = residuals.wild_values(x, y, surprises, np.sqrt(site.least_variance))
        rest = np.arange(len(kept)) != np.argmax(np.abs(surprises) * wild)
        if not wild.any() or not carry_a_plane(x[rest]):
            return kept, solved
        kept, site = kept[rest], replace(site, points=site.points.at(np.flatnonzero(rest)))
