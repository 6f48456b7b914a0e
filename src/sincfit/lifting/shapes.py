"""A band-limited function that nearly vanishes on the points of a real shape, and nowhere else.

Taubin's fit is blind to signs. So it takes curves that cross or nest, in any dimension, but is free
to change sides along a surface, and then vanishes on sheets through empty space too. In the plane
and in space, a fit that is told which side is outside can take its place.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from sincfit.core.clouds import measure_cloud, patch_size
from sincfit.core.neighbours import nearest, tree_of
from sincfit.core.vectors import dots
from sincfit.core.winding import winding_normals, winding_numbers
from sincfit.lifting import zeros
from sincfit.lifting.basis import SHAPE_DECAY, Basis
from sincfit.lifting.function import BandLimited
from sincfit.lifting.inputs import Bandwidth, as_points, check_spread, describe
from sincfit.support.arrays import Floats, as_positive
from sincfit.support.errors import InputError
from sincfit.support.options import Seed, as_rng
from sincfit.support.reports import warn_of

MOST_POINTS = 3000  # that are given normals, and that a fit is judged on
PROBES, LEAST_REACH = 1000, 0.02  # The reach is a share of the diagonal.
SOUND, DOUBTFUL = 0.005, 0.03  # mismatches
# A node of the box is on a known side if it is this many reaches clear of the points, and its
# winding number is this far from ½.
NODES, CLEAR, SURE, LEAST_BLUR = 20_000, 0.75, 0.25, 0.01
SLOPE_LENGTH = 0.1  # of the reach: a slope's error over this length counts like a value's
NODE_WEIGHT, LEAST_LEVEL, LEVEL, ROUNDS = 0.01, 0.05, 0.25, 12  # The levels are in reaches.


def fit_shape(
    points: ArrayLike,
    bandwidth: Bandwidth,
    *,
    period: ArrayLike | None = None,
    softness: float = 1e-6,
    rng: Seed = 0,
) -> BandLimited:
    """A function whose zero set follows points on a shape that is only nearly band-limited.

    It is the one that is smallest on the points relative to its gradient there. If that has zeros
    far from them, in 2-D or 3-D, it is fitted to outward normals instead. The result is near the
    signed distance close to the points, and positive at the corner of its box. More `softness`
    gives a smoother shape, and `rng` seeds the probes.

    Warns with `FitWarning` if the zero set still strays from the points, or misses them.
    """
    x, random = as_points(points), as_rng(rng)
    basis, softness = Basis.around(x, bandwidth, period), as_positive(softness, "softness")
    if min(basis.band.shape) < 3:
        raise InputError(f"a band of {describe(basis.band)} is flat; use sides of 3 or more")
    if len(x) < (least := 3 ** x.shape[1] - 1):
        raise InputError(f"{len(x)} points do not determine a shape; give at least {least}")
    check_spread(x)
    _, firsts = np.unique(x, axis=0, return_index=True)
    problem = _Problem(basis, x, x[random.permutation(np.sort(firsts))[:MOST_POINTS]], softness)
    weights = problem.unsigned()
    mismatch = problem.mismatch(weights, random)
    if mismatch > SOUND and x.shape[1] in (2, 3):
        signed = problem.signed(random)
        if (other := problem.mismatch(signed, random)) < mismatch:
            weights, mismatch = signed, other
    if mismatch > DOUBTFUL:
        doubt = (
            f"about {min(mismatch, 1):.0%} of the zero set and the points lie far from each other: "
            "the shape is open, or needs more points or a wider band"
        )
        warn_of([doubt])
    return BandLimited(basis, basis.positive_outside(weights))


@dataclass(frozen=True, eq=False)
class _Problem:
    """Matrices are for the features times `decay`, which favours smooth functions."""

    basis: Basis
    points: Floats
    few: Floats  # distinct ones among them
    softness: float

    def unsigned(self) -> Floats:
        """Taubin's fit, with an RMS slope of 1 on the points."""
        slopes, last = self._slope_gram(self._gram), len(self._gram) - 1
        top = scipy.linalg.eigh(slopes, self._penalised(), subset_by_index=(last, last))[1][:, 0]
        return np.asarray(self._decay * top / np.sqrt(top @ slopes @ top / len(self.points)))

    def signed(self, rng: np.random.Generator) -> Floats:
        """The least squares of the values, the gradients less the normals, and wrong signs."""
        basis, few, reach = self.basis, self.few, float(np.median(self._reaches))
        normals, nodes, sides = self._outside(rng)
        density = len(self.points) / len(few)
        weight, pull = density * (SLOPE_LENGTH * reach / 2) ** 2, density * NODE_WEIGHT
        system = self._penalised() + weight * self._slope_gram(self._gram_at(few))
        sums = weight * dots(basis.project(normals.T, few)[:, ::-1].T, self._rates)
        # A node that comes near the wrong side is held to its own from then on.
        for _ in range(ROUNDS):
            weights = self._decay * np.linalg.solve(system, self._decay * sums)
            is_wrong = sides * basis.evaluate(weights, nodes) < LEAST_LEVEL * reach
            if not is_wrong.any():
                break
            system += pull * self._gram_at(nodes[is_wrong])
            sums += pull * basis.project(LEVEL * reach * sides[is_wrong], nodes[is_wrong])
            nodes, sides = nodes[~is_wrong], sides[~is_wrong]
        slopes = basis.evaluate(zeros.slopes(basis, weights), few)
        return np.asarray(weights / np.sqrt(np.mean(np.sum(slopes**2, axis=0))))

    def mismatch(self, weights: Floats, rng: np.random.Generator) -> float:
        """The share of the zeros that are far from the points, plus that of the reverse."""
        basis = self.basis
        try:
            found = zeros.sample(basis, weights, PROBES, rng)
        except InputError:  # It has no zeros.
            return np.inf
        distances, near = nearest(tree_of(self.few), found, 1)
        values, *slopes = basis.evaluate(
            np.vstack([weights, zeros.slopes(basis, weights)]), self.few
        )
        is_missed = np.abs(values) > self._reaches * np.linalg.norm(slopes, axis=0)
        return float(np.mean(distances > self._reaches[near]) + np.mean(is_missed))

    def _outside(self, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """The few's outward normals; then random places, with 1 if outside and −1 if inside."""
        nodes = self.basis.corner + self.basis.periods * rng.random((NODES, self.few.shape[1]))
        distances, near = nearest(tree_of(self.few), nodes, 1)
        nodes = nodes[(distances > CLEAR * self._reaches[near])[:, 0]]
        few, places = ((each - self.few[0]) / self._diagonal for each in (self.few, nodes))
        measures = measure_cloud(few, rng)
        normals = winding_normals(few, measures.spacing, measures.floor, lambda: None)
        distances = self._neighbourhoods / self._diagonal
        areas = patch_size(distances[:, -1:], few.shape[1]) / distances.shape[1]
        turns = winding_numbers(few, areas * normals, places, max(measures.spacing, LEAST_BLUR))
        is_known = np.abs(turns - 0.5) > SURE
        return normals, nodes[is_known], np.sign(0.5 - turns[is_known])

    def _penalised(self) -> Floats:
        # The trace stands in for the largest eigenvalue. Rounding sets the floor.
        penalty = max(self.softness, 1e-13) * np.trace(self._gram)
        return np.asarray(self._gram + penalty * np.eye(len(self._gram)))

    def _gram_at(self, places: Floats) -> Floats:
        return self.basis.gram(places) * np.outer(self._decay, self._decay)

    def _slope_gram(self, gram: Floats) -> Floats:
        """Differentiating exchanges k and −k."""
        return gram[::-1, ::-1] * (self._rates @ self._rates.T)

    @cached_property
    def _gram(self) -> Floats:
        return self._gram_at(self.points)

    @cached_property
    def _decay(self) -> Floats:
        return self.basis.decay(SHAPE_DECAY)

    @cached_property
    def _rates(self) -> Floats:
        return 2 * np.pi * self.basis.band.frequencies / self.basis.periods

    @cached_property
    def _diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.few, axis=0)))

    @cached_property
    def _reaches(self) -> Floats:
        """Around each of the few, a distance that random points leave empty only very rarely."""
        return np.maximum(self._neighbourhoods[:, -1], LEAST_REACH * self._diagonal)

    @cached_property
    def _neighbourhoods(self) -> Floats:
        """The distances from each of the few to its nearest others."""
        count = 6 if self.few.shape[1] < 3 else 12
        return nearest(tree_of(self.few), self.few, count + 1)[0][:, 1:]
