"""When a lattice drops the cells that no ray has used, and how fine it then becomes."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sincfit.nerf.lattice import Lattice
from sincfit.nerf.medium import Light

FIRST_SIDE, RATIO = 40, 1.45  # cells across the ball, and the most that a stage divides a cell by
FIRST_SHARE, FINEST_SHARE, LAST_SHARE, TOO_LATE = 0.02, 0.35, 0.55, 0.7  # of the budget
FEWEST_STEPS, VISITS = 60, 15  # in a stage; the visits are samples for each occupied cell
MOST_STEPS = 1200  # on coarse cells, which longer training only fits to what they cannot hold
MOST_OCCUPIED = {"cpu": 2e6, "cuda": 12e6}
MOST_CELLS = {"cpu": 6e7, "cuda": 4e8}
USED = 0.04  # a sample's share of its ray
HAZE = 0.15  # the opacity from which a ray keeps some cells, however thinly it is spread


@dataclass(frozen=True)
class Growth:
    finest: float  # the last cell, unless memory stops short of it
    is_eager: bool = False  # to go on to a new stage whenever it can

    def is_due(self, stage: int, share: float, steps: int, visits: float) -> bool:
        """A stage must last until rays have been to every cell, or unvisited ones would go."""
        if steps < FEWEST_STEPS or visits < VISITS:
            return False
        count = max(math.ceil(math.log(2 / FIRST_SIDE / self.finest, RATIO)), 1)
        shares = [*np.geomspace(FINEST_SHARE, FIRST_SHARE, count)[::-1], LAST_SHARE, math.inf]
        is_spent = steps >= MOST_STEPS and stage < count
        return self.is_eager or bool((is_spent or shares[stage] <= share) and share < TOO_LATE)

    def next(self, lattice: Lattice, used: Tensor) -> Lattice:
        if not used.any():
            return lattice
        stages = max(math.ceil(math.log(lattice.cell / self.finest, RATIO) - 1e-6), 1)
        factor = (lattice.cell / self.finest) ** (1 / stages)
        cells, kind = used.nonzero(), used.device.type
        box = float(torch.prod(cells.amax(0) - cells.amin(0) + 3))
        # With their margins, the used cells are about twice as many.
        room = min(MOST_CELLS[kind] / box, MOST_OCCUPIED[kind] / (2 * len(cells))) ** (1 / 3)
        return lattice.narrowed(used, lattice.cell / max(min(factor, room), 1))


@torch.no_grad()
def used_places(light: Light) -> Tensor:
    """Where rays gathered much of their light; for a ray through haze, the thicker part of it."""
    samples, weights, opacity = light.samples, light.weights, light.opacity
    usual = samples.total(weights**2) / opacity
    least = torch.where(opacity > HAZE, (usual / 2).clamp(max=USED), USED)
    return samples.places[weights > least.index_select(0, samples.rays)]
