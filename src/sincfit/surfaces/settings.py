"""The grid, the prior and the variances that suit a cloud. Lengths are in units of its diagonal."""

import math
from dataclasses import dataclass

import numpy as np

from sincfit.core.clouds import Measures, dots, nearest
from sincfit.core.splines import SplineGrid
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.surfaces.cloud import Cloud, pooled
from sincfit.surfaces.prior import Prior

STEP_SPACINGS, STEP_NOISES, COARSEST = 0.5, 1.6, {2: 0.003, 3: 0.009}
USUAL_NODES, MOST_NODES = {2: 2**20, 3: 10**7}, 2**29
MARGIN = 0.05
DECAY, POWER = 20.0, {2: 2.8, 3: 3.2}
DETAIL = 1.0
NOISY = 0.03
NOISE_WEIGHT, BLIND_NOISE_WEIGHT = 2.2, 3.5
SLOPE_VARIANCE, BLIND_SLOPE_VARIANCE = 0.07, 1.5
SLACK, DENSE_SLACK = 0.03, 0.1
POOL_NOISES, POOL_STEPS = 1.5, 1.3
UNKNOWN = 1e3


@dataclass(frozen=True)
class Settings:
    grid: SplineGrid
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
        if noise is None:
            # The further the floor lies below the typical miss, the more of it is detail too.
            noise = measures.floor * (measures.floor / (measures.noise or 1)) ** DETAIL
            if is_oriented and noise < 0.4 * spacing:
                noise = min(measures.floor, _noise_along_normals(cloud))
        volume = float(np.prod(np.ptp(cloud.points, axis=0) + 2 * MARGIN))
        if step is None:
            step = min(max(STEP_SPACINGS * spacing, STEP_NOISES * noise), COARSEST[dimensions])
            step = max(step, (volume / USUAL_NODES[dimensions]) ** (1 / dimensions))
        elif not (volume / MOST_NODES) ** (1 / dimensions) <= step <= MARGIN:
            finest = (volume / MOST_NODES) ** (1 / dimensions)
            raise InputError(
                f"the resolution must be from {finest:.2g} to {MARGIN} of the points' diagonal, "
                f"not {step:.2g} of it"
            )
        return cls(SplineGrid.around(cloud.points, step, MARGIN), noise, spacing, is_oriented)

    @property
    def is_noisy(self) -> bool:
        return self.noise >= NOISY * self.spacing

    @property
    def prior(self) -> Prior:
        dimensions = len(self.grid.shape)
        return Prior(dimensions, self.grid.step, DECAY, POWER[dimensions])

    def reduced(self, cloud: Cloud) -> Cloud:
        """Points that are closer than the noise or the grid can tell apart are pooled."""
        side = max(POOL_NOISES * self.noise, POOL_STEPS * self.grid.step)
        return pooled(cloud, side, self.noise) if side > 1.2 * self.spacing else cloud

    def variances(self, cloud: Cloud) -> Floats:
        """How far ψ and each part of its gradient may be from their targets at each point."""
        is_blind = self.is_noisy and not self.is_oriented
        is_dense = self.spacing < 1.7 * self.grid.step
        weight = BLIND_NOISE_WEIGHT if is_blind else NOISE_WEIGHT
        slope = BLIND_SLOPE_VARIANCE if is_blind else SLOPE_VARIANCE
        variances = np.full((len(cloud), cloud.dimensions + 1), slope)
        slack = (DENSE_SLACK if is_dense else SLACK) * self.grid.step
        variances[:, 0] = (weight * self.noise) ** 2 / cloud.counts + slack**2
        if self.is_oriented:
            variances[~cloud.normals.any(axis=1), 1:] = UNKNOWN
        return variances


def _noise_along_normals(cloud: Cloud) -> float:
    """On a smooth arc, the chord between two points is at right angles to their mean normal."""
    rows = np.arange(0, len(cloud), len(cloud) // 2000 + 1)
    others = nearest(cloud.tree, cloud.points[rows], 3)[1][:, -1]
    chords = cloud.points[rows] - cloud.points[others]
    misses = dots(chords, cloud.normals[rows] + cloud.normals[others]) / 2
    return 1.05 * float(np.median(np.abs(misses)))
