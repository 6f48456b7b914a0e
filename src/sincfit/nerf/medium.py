"""Something that absorbs and emits light in a lattice, and the volume rendering of it.

Densities are per unit of a ray's angle φ, and are given as logarithms.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from sincfit.nerf.lattice import Lattice
from sincfit.nerf.marching import Paths, Samples
from sincfit.nerf.space import Arcs
from sincfit.nn import Network

MOST_DENSITY = 12.0


@dataclass(frozen=True)
class Light:
    """What some rays gather."""

    colour: Tensor  # (rays, 3), multiplied by the opacity, and with any sky behind it
    opacity: Tensor  # without the sky
    samples: Samples
    thickness: Tensor  # of each sample
    weights: Tensor  # each sample's share of its ray
    first: Tensor  # the angle of each ray's step 0


class Medium(nn.Module):
    name: ClassVar[str]
    faintest: ClassVar[float] = 0.0
    """Samples of less optical thickness are left out."""
    finest: ClassVar[float]
    """The smallest useful cell, in widths of a pixel."""
    grows: ClassVar[bool] = False
    """Whether training moves it to ever finer lattices."""
    usual_size: ClassVar[tuple[int, int]]
    """Its main network's width and hidden layers."""
    samples_a_step: ClassVar[int]
    """In training on a CPU."""
    rays_at_once: ClassVar[int]
    """In rendering on a CPU."""

    def __init__(self, lattice: Lattice, sky: Network | None) -> None:
        """The sky gives the colour at infinity. Photographs with alpha need none."""
        super().__init__()
        self.lattice, self.sky = lattice, sky

    def sense(self, places: Tensor) -> tuple[Tensor, Tensor]:
        """The log density and a row of features at each place."""
        raise NotImplementedError

    def shade(
        self, samples: Samples, features: Tensor, weights: Tensor, opacity: Tensor, along: Tensor
    ) -> Tensor:
        """The colour that each ray gathers, when it runs in the direction `along`."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        return {name: network.settings() for name, network in self.networks().items()}

    def describe(self) -> str:
        raise NotImplementedError

    def networks(self) -> dict[str, Network]:
        return {name: each for name, each in self.named_children() if isinstance(each, Network)}

    def move_to(self, lattice: Lattice) -> None:
        """Hold the same field in another lattice. Only a medium that grows needs this."""
        raise NotImplementedError

    @property
    def corners(self) -> int:
        """How many of the lattice's corners hold coefficients of their own."""
        return 0

    def roughness(self, light: Light, rng: np.random.Generator) -> Tensor | float:
        """A penalty on those coefficients, where these rays passed."""
        return 0.0

    def descend(self, powers: Tensor, pace: float) -> None:
        """Move those coefficients against their gradient. `powers` has a row for each corner."""

    @torch.no_grad()
    def march(self, paths: Paths) -> Samples:
        samples = paths.occupied(self.lattice)
        levels = [self.sense(places)[0] for places in torch.split(samples.places, self.chunk)]
        return samples.visible(self._thickness(torch.cat(levels)), self.faintest)

    @property
    def chunk(self) -> int:
        """Samples that are handled at once: few enough for a cache, or enough to fill a GPU."""
        return 2**13 if self.lattice.low.is_cpu else 2**20

    def forward(self, arcs: Arcs, shifts: Tensor | float = 0.5) -> Light:
        """`shifts` place each ray's samples within their steps."""
        first = arcs.first + self.lattice.step * shifts
        samples = self.march(Paths.of(arcs, first, self.lattice))
        levels, features = self.sense(samples.places)
        thickness = self._thickness(levels)
        weights = torch.exp(-samples.before(thickness)) * -torch.expm1(-thickness)
        opacity = samples.total(weights)
        colour = self.shade(samples, features, weights, opacity, arcs.along)
        if self.sky is not None:
            colour = colour + (1 - opacity[:, None]) * (0.5 + self.sky(arcs.along))
        return Light(colour, opacity, samples, thickness, weights, first)

    def _thickness(self, levels: Tensor) -> Tensor:
        return self.lattice.step * levels.clamp(max=MOST_DENSITY).exp()
