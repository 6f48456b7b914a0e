"""The grid, the prior and the variances that suit a cloud. Lengths are in units of its diagonal."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sincfit.core.clouds import Measures, quadrics
from sincfit.core.neighbours import nearest
from sincfit.core.splines import SplineGrid
from sincfit.core.vectors import dots
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.surfaces.cloud import NEIGHBOURS, Cloud, pooled
from sincfit.surfaces.near import pair_count
from sincfit.surfaces.parts import RESOLVED, WELL_RESOLVED, Part, tiny_parts
from sincfit.surfaces.prior import Prior

# The grid's step follows the spacing and the noise, within a size and a count of nodes.
STEP_SPACINGS, STEP_NOISES, COARSEST = 0.5, 1.6, {2: 0.003, 3: 0.009}
USUAL_NODES, MOST_NODES, LARGEST_STEP = {2: 2**20, 3: 10**7}, 2**29, 0.05
# The prior reaches across this many spacings or noises. Further would only slow the solver.
REACH_SPACINGS, REACH_NOISES, LEAST_REACH, MOST_REACH = 2.0, 8.0, {2: 0.06, 3: 0.03}, 0.25
POWER = {2: 3.1, 3: 3.4}
PAIRS_PER_NODE = 1.0  # A step of the solver costs about as much for this many pairs as for a node.
NOISY = 0.03  # of the spacing
# Each pair is for normals that are given or exact, and for those found among noisy points.
NOISE_WEIGHT, SLOPE_VARIANCE = (2.2, 4.0), (0.07, 1.5)
SLACK, DENSE_SLACK = 0.03, 0.1  # in steps: what the band cannot follow
POOL_NOISES, POOL_STEPS = 1.5, 1.3
CROWDED = 0.6  # a spacing, in steps
UNKNOWN = 1e3  # the variance of a missing normal
MOST_NOISE = 0.1
FEWEST_TO_MEASURE = {2: 24, 3: 48}
# Among so many points, regions that scatter by this share of the spacing are noisy, not detailed.
FEWEST_PATCHY, PATCHY = 2500, 0.11
SCATTER = 2.1  # the noise over that quantile of the residuals, for twelve points


@dataclass(frozen=True)
class Settings:
    grid: SplineGrid
    prior: Prior
    noise: float
    spacing: float
    is_oriented: bool  # whether the given normals are used
    is_patchy: bool  # whether much of the cloud is far noisier than the rest
    lost: tuple[Part, ...]  # too small for the grid

    @classmethod
    def of(
        cls,
        cloud: Cloud,
        measures: Measures,
        is_oriented: bool,
        size: float,
        stated_noise: float | None,
        resolution: float | None,
    ) -> "Settings":
        """The last two are in the user's units, in which the diagonal is `size`."""
        spacing, dimensions = measures.spacing, cloud.dimensions
        noise = (
            _noise(cloud, measures, is_oriented) if stated_noise is None else stated_noise / size
        )
        if stated_noise and noise > MOST_NOISE:
            raise InputError(f"that noise would hide a shape of size {size:.3g}; check its units")
        step = resolution and resolution / size
        # Random points on a curve leave far wider gaps than those on a surface.
        widest_gap = spacing * (3 if dimensions == 2 else 1)
        reach = max(REACH_SPACINGS * widest_gap, REACH_NOISES * noise, LEAST_REACH[dimensions])
        reach = min(reach, MOST_REACH)
        volume = float(np.prod(np.ptp(cloud.points, axis=0) + 2 * reach))
        finest = (volume / MOST_NODES) ** (1 / dimensions)
        affordable = (volume / USUAL_NODES[dimensions]) ** (1 / dimensions)
        if step is None:
            step = math.hypot(STEP_SPACINGS * spacing, STEP_NOISES * noise)
            step = max(min(step, COARSEST[dimensions]), affordable)
        elif not finest <= step <= LARGEST_STEP:
            raise InputError(
                f"the resolution must be from {finest * size:.2g} to {LARGEST_STEP * size:.2g} "
                "for these points"
            )
        parts = tiny_parts(cloud, step, spacing, noise)
        within_reach = [part.width for part in parts if part.width >= RESOLVED * affordable]
        if within_reach and resolution is None:
            step = max(min(within_reach) / WELL_RESOLVED, affordable)
        lost = tuple(part for part in parts if part.width < RESOLVED * step)
        reach = max(reach, 3 * step)
        prior = Prior(dimensions, step, reach, POWER[dimensions])
        is_patchy = stated_noise is None and not is_oriented and _is_patchy(cloud, noise)
        grid = SplineGrid.around(cloud.points, step, reach)
        return cls(grid, prior, noise, spacing, is_oriented, is_patchy, lost)

    @property
    def is_blind(self) -> bool:
        """Whether the normals have to be found among noisy points, and so are only rough."""
        return self.is_patchy or (not self.is_oriented and self.noise >= NOISY * self.spacing)

    def reduced(self, cloud: Cloud) -> Cloud:
        """Points that are closer than the noise or the grid can tell apart are pooled."""
        side = max(POOL_NOISES * self.noise, POOL_STEPS * self.grid.step)
        if side > 1.2 * self.spacing:
            return pooled(cloud, side, self.noise)
        # In space, a patch that is sampled far more finely than the rest would stall the solver.
        is_crowded = cloud.gaps < CROWDED * self.grid.step
        if cloud.dimensions == 2 or not is_crowded.any():
            return cloud
        merged = cloud.merged(cloud.cells_among(is_crowded, self.grid.step))
        return merged if len(merged) > NEIGHBOURS else cloud

    def prior_for(self, cloud: Cloud) -> Prior:
        """It is split if summing over close pairs costs less than the whole grid would."""
        is_split = cloud.dimensions == 3 and (
            pair_count(cloud, self.grid.step) < PAIRS_PER_NODE * math.prod(self.grid.shape)
        )
        return replace(self.prior, is_split=is_split)

    def variances(self, cloud: Cloud) -> Floats:
        """How far ψ and each part of its gradient may be from their targets at each point."""
        variances = np.full((len(cloud), cloud.dimensions + 1), SLOPE_VARIANCE[self.is_blind])
        slack = (DENSE_SLACK if self.spacing < 1.7 * self.grid.step else SLACK) * self.grid.step
        scatter = self.noise**2 / cloud.counts
        if self.is_patchy:
            scatter = np.maximum(scatter, _local_noise(cloud, cloud.points) ** 2)
        variances[:, 0] = NOISE_WEIGHT[self.is_blind] ** 2 * scatter + slack**2
        if self.is_oriented:
            variances[~cloud.normals.any(axis=1), 1:] = UNKNOWN
        return variances


def _is_patchy(cloud: Cloud, noise: float) -> bool:
    if len(cloud) < FEWEST_PATCHY:
        return False
    probes = cloud.points[:: len(cloud) // 60 + 1]
    gaps = nearest(cloud.tree, probes, NEIGHBOURS)[0][:, -1] / 2
    return bool(np.mean(_local_noise(cloud, probes) > np.maximum(PATCHY * gaps, 2 * noise)) > 0.1)


def _local_noise(cloud: Cloud, places: Floats) -> Floats:
    """From the plainest quadrics around each place, so that an edge nearby is not taken for it."""
    around = nearest(cloud.tree, places, 4 * NEIGHBOURS)[1]
    rows, around_rows = np.unique(around, return_inverse=True)
    points = cloud.points[rows]
    residuals = quadrics(cloud.points, points, nearest(cloud.tree, points, NEIGHBOURS)[1]).residuals
    return np.asarray(SCATTER * np.quantile(residuals[around_rows], 0.15, axis=1))


def _noise(cloud: Cloud, measures: Measures, is_oriented: bool) -> float:
    if len(cloud) < FEWEST_TO_MEASURE[cloud.dimensions]:
        return 0.0
    if not is_oriented or measures.floor > 0.4 * measures.spacing:
        # The further the floor lies below the typical miss, the more of it is detail too.
        return measures.floor * measures.floor / (measures.noise or 1)
    # On a smooth arc, the chord between two points is at right angles to their mean normal.
    rows = np.arange(0, len(cloud), len(cloud) // 2000 + 1)
    others = nearest(cloud.tree, cloud.points[rows], 3)[1][:, -1]
    chords = cloud.points[rows] - cloud.points[others]
    misses = dots(chords, cloud.normals[rows] + cloud.normals[others]) / 2
    return min(measures.floor, 1.05 * float(np.median(np.abs(misses))))
