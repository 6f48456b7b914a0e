"""The default radiance field: spline coefficients near surfaces, with a small network on top.

Features are blended along a ray first, so the network runs once a ray, not once a sample.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from sincfit.nerf import kernels, table
from sincfit.nerf.growth import USED
from sincfit.nerf.lattice import Lattice
from sincfit.nerf.marching import OPAQUE, Paths, Samples
from sincfit.nerf.medium import Light, Medium
from sincfit.nerf.networks import sheen_network
from sincfit.nn import Network
from sincfit.nn.activations import ActivationLike
from sincfit.nn.tensors import as_tensor

FEATURES = kernels.CHANNELS - 1  # The first three are the colour before any sheen.
FIRST_DENSITY = -0.7  # a thin fog, through which every ray can learn
SHEEN = 0.25
CORNERS_AT_ONCE = 2**20
DENSITY_RATE, FEATURE_RATE = 0.15, 0.04
VARIATION, COMPARED = 6e-4, 12  # the penalty on features' differences, for one sample in so many


class Voxels(Medium):
    name, faintest, finest = "hybrid", 2e-3, 0.7
    grows, usual_size, samples_a_step, rays_at_once = True, (64, 2), 16_000, 2048

    def __init__(self, lattice: Lattice, head: Network, sky: Network | None = None) -> None:
        super().__init__(lattice, sky)
        self.head = head
        self.table = nn.Parameter(table.zeros(int(lattice.corners.max()) + 1, lattice.low.device))

    @classmethod
    def untrained(
        cls,
        lattice: Lattice,
        activation: ActivationLike,
        size: tuple[int, int],
        rng: np.random.Generator,
    ) -> "Voxels":
        medium = cls(lattice, sheen_network(FEATURES, activation, size, rng))
        medium.table.data.copy_(as_tensor(rng.normal(0, 0.01, medium.table.shape)))
        medium.table.data[:, 0] = FIRST_DENSITY
        return medium

    def sense(self, places: Tensor) -> tuple[Tensor, Tensor]:
        rows = table.interpolate(self.table, self.lattice.corners, places)
        return rows[:, 0], rows

    def shade(
        self, samples: Samples, features: Tensor, weights: Tensor, opacity: Tensor, along: Tensor
    ) -> Tensor:
        # The density's column goes along unused, which is quicker than cutting it out.
        blend, cover = samples.blend(features.tanh(), weights)[:, 1:], opacity[:, None]
        (lit,) = opacity.nonzero().T
        inputs = torch.cat([blend / (cover + 1e-3), along], dim=1).index_select(0, lit)
        sheen = torch.zeros_like(along).index_copy(0, lit, self.head(inputs))
        return (cover + blend[:, :3]) / 2 + SHEEN * cover * sheen

    def march(self, paths: Paths) -> Samples:
        if not table.is_compiled(self.table):
            return super().march(paths)
        lattice, rays = self.lattice, len(paths.ends)
        found, counts = np.empty((rays, len(paths.turns)), np.int16), np.empty(rays, np.int32)
        along = table.arrays(paths.arcs, paths.ends, paths.turns)
        within = table.arrays(lattice.occupied, lattice.clearance, lattice.corners, self.table)
        limits = lattice.step, math.log(self.faintest / lattice.step), OPAQUE
        kernels.march(*along, *within, limits, found, counts)
        return Samples(paths, *map(torch.from_numpy, kernels.pack(found, counts)))

    @torch.no_grad()
    def move_to(self, lattice: Lattice) -> None:
        """Each new corner takes the mean of the old ones around it."""
        old, points = self.lattice, (lattice.corners >= 0).nonzero()
        moved, ones = table.zeros(len(points), points.device), torch.ones_like(self.table)
        for rows, part in zip(
            *(torch.split(each, CORNERS_AT_ONCE) for each in (moved, points)), strict=True
        ):
            places = ((lattice.points(part) - old.low) / old.cell).clamp(min=0)
            places = places.minimum(places.new_tensor(old.shape))
            cover = table.interpolate(ones, old.corners, places)
            rows.copy_(table.interpolate(self.table, old.corners, places) / (cover + 1e-6))
        self.lattice, self.table = lattice, nn.Parameter(moved)

    @property
    def corners(self) -> int:
        return len(self.table)

    def roughness(self, light: Light, rng: np.random.Generator) -> Tensor:
        here, shares = light.samples.places[::COMPARED], light.weights.detach()[::COMPARED] + USED
        there = here + as_tensor(rng.normal(0, 0.7, here.shape), here.device)
        ours, theirs = self.sense(torch.cat([here, there]))[1][:, 1:].tensor_split(2)
        lengths = ((ours - theirs).square().sum(dim=1) + 0.01).sqrt()
        return VARIATION * COMPARED * lengths @ (shares * self.lattice.holds(there))

    def descend(self, powers: Tensor, pace: float) -> None:
        table.descend(self.table, powers, (pace * DENSITY_RATE, pace * FEATURE_RATE))

    def describe(self) -> str:
        head = self.head
        return (
            f"{self.corners:,} corners of a lattice, under "
            f"{head.hidden_layers} × {head.width} {head.activation.name} units"
        )
