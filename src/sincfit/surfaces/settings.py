"""The grid, the prior and the variances that suit a cloud. Lengths are in units of its diagonal."""

from dataclasses import dataclass

import numpy as np

from sincfit.core.clouds import Measures, dots, nearest
from sincfit.core.splines import SplineGrid
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.surfaces.cloud import Cloud, pooled
from sincfit.surfaces.prior import Prior

# The grid's step follows the spacing or the noise, within a size and a count of nodes.
STEP_SPACINGS, STEP_NOISES, COARSEST = 0.5, 1.6, {2: 0.003, 3: 0.009}
USUAL_NODES, MOST_NODES, LARGEST_STEP = {2: 2**20, 3: 10**7}, 2**29, 0.05
# The prior reaches across this many spacings or noises. Further would only slow the solver.
REACH_SPACINGS, REACH_NOISES, LEAST_REACH, MOST_REACH = 2.0, 8.0, {2: 0.06, 3: 0.03}, 0.25
POWER = {2: 3.1, 3: 3.4}
NOISY = 0.03  # of the spacing
# Each pair is for normals that are given or exact, and for those found among noisy points.
NOISE_WEIGHT, SLOPE_VARIANCE = (2.2, 4.0), (0.07, 1.5)
SLACK, DENSE_SLACK = 0.03, 0.1  # in steps: what the band cannot follow
POOL_NOISES, POOL_STEPS = 1.5, 1.3
UNKNOWN = 1e3


@dataclass(frozen=True)
class Settings:
    grid: SplineGrid
    prior: Prior
    noise: float
    spacing: float
    is_oriented: bool  # whether the given normals are used

    @classmethod
    def of(
        cls,
        cloud: Cloud,
        measures: Measures,
        is_oriented: bool,
        noise: float | None,
        step: float | None,
    ) -> "Settings":
        spacing, dimensions = measures.spacing, cloud.dimensions
        noise = _noise(cloud, measures, is_oriented) if noise is None else noise
        # Random points on a curve leave far wider gaps than those on a surface.
        widest_gap = spacing * (3 if dimensions == 2 else 1)
        reach = max(REACH_SPACINGS * widest_gap, REACH_NOISES * noise, LEAST_REACH[dimensions])
        reach = min(reach, MOST_REACH)
        volume = float(np.prod(np.ptp(cloud.points, axis=0) + 2 * reach))
        finest = (volume / MOST_NODES) ** (1 / dimensions)
        if step is None:
            step = min(max(STEP_SPACINGS * spacing, STEP_NOISES * noise), COARSEST[dimensions])
            step = max(step, (volume / USUAL_NODES[dimensions]) ** (1 / dimensions))
        elif not finest <= step <= LARGEST_STEP:
            raise InputError(
                f"the resolution must be from {finest:.2g} to {LARGEST_STEP} of the points' "
                f"diagonal, not {step:.2g} of it"
            )
        reach = max(reach, 3 * step)
        prior = Prior(dimensions, step, reach, POWER[dimensions])
        return cls(SplineGrid.around(cloud.points, step, reach), prior, noise, spacing, is_oriented)

    @property
    def is_blind(self) -> bool:
        """Whether the normals have to be found among noisy points, and so are only rough."""
        return not self.is_oriented and self.noise >= NOISY * self.spacing

    def reduced(self, cloud: Cloud) -> Cloud:
        """Points that are closer than the noise or the grid can tell apart are pooled."""
        side = max(POOL_NOISES * self.noise, POOL_STEPS * self.grid.step)
        return pooled(cloud, side, self.noise) if side > 1.2 * self.spacing else cloud

    def variances(self, cloud: Cloud) -> Floats:
        """How far ψ and each part of its gradient may be from their targets at each point."""
        variances = np.full((len(cloud), cloud.dimensions + 1), SLOPE_VARIANCE[self.is_blind])
        slack = (DENSE_SLACK if self.spacing < 1.7 * self.grid.step else SLACK) * self.grid.step
        variances[:, 0] = (NOISE_WEIGHT[self.is_blind] * self.noise) ** 2 / cloud.counts + slack**2
        if self.is_oriented:
            variances[~cloud.normals.any(axis=1), 1:] = UNKNOWN
        return variances


def _noise(cloud: Cloud, measures: Measures, is_oriented: bool) -> float:
    if not is_oriented or measures.floor > 0.4 * measures.spacing:
        # The further the floor lies below the typical miss, the more of it is detail too.
        return measures.floor * measures.floor / (measures.noise or 1)
    # On a smooth arc, the chord between two points is at right angles to their mean normal.
    rows = np.arange(0, len(cloud), len(cloud) // 2000 + 1)
    others = nearest(cloud.tree, cloud.points[rows], 3)[1][:, -1]
    chords = cloud.points[rows] - cloud.points[others]
    misses = dots(chords, cloud.normals[rows] + cloud.normals[others]) / 2
    return min(measures.floor, 1.05 * float(np.median(np.abs(misses))))
