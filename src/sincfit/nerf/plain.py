"""The paper's radiance field: one coordinate network, with a small one for the view's direction.

It is too slow to search empty space, so it is given a lattice that voxels have carved.
"""

import numpy as np
import torch
from torch import Tensor

from sincfit.nerf.lattice import Lattice
from sincfit.nerf.marching import Samples
from sincfit.nerf.medium import Medium
from sincfit.nerf.networks import ROUGHNESS, sheen_network
from sincfit.nn import FourierEncoding, Network
from sincfit.nn.activations import ActivationLike, as_activation
from sincfit.nn.network import CALIBRATION_POINTS
from sincfit.nn.tensors import as_tensor

FIRST_DENSITY, QUIET = 2.0, 0.2  # a logarithm, and a factor on its first variations
FEATURES, HEAD_SIZE = 15, (32, 1)
FREQUENCY, ENCODED_FREQUENCY = 14.0, 64.0  # in cycles per radius of the ball
CYCLES_A_PIXEL = 0.15  # the most in the first layer, for small images
DENSITY_GAIN, COLOUR_GAIN = 25.0, 4.0  # The network is made for outputs of less than one.


class Plain(Medium):
    name, finest = "plain", 2.0
    usual_size, samples_a_step, rays_at_once = (128, 4), 8_000, 512

    def __init__(
        self, lattice: Lattice, trunk: Network, head: Network, sky: Network | None = None
    ) -> None:
        super().__init__(lattice, sky)
        self.trunk, self.head = trunk, head

    @classmethod
    def untrained(
        cls,
        lattice: Lattice,
        footprint: float,
        activation: ActivationLike,
        size: tuple[int, int],
        rng: np.random.Generator,
    ) -> "Plain":
        """ReLU has no frequency of its own, so it gets NeRF's positional encoding."""
        is_relu = as_activation(activation).name == "relu"
        trunk = Network(
            3,
            1 + FEATURES,
            activation=activation,
            width=size[0],
            hidden_layers=size[1],
            encoding=FourierEncoding(3, ENCODED_FREQUENCY) if is_relu else None,
            rng=None,
        )
        points = as_tensor(rng.uniform(-0.6, 0.6, (CALIBRATION_POINTS, 3)))
        frequency = min(FREQUENCY, CYCLES_A_PIXEL / footprint)
        trunk.calibrate(points, frequency, roughness=ROUGHNESS, rng=rng)
        for values in trunk.layers[-1].parameters():
            values.data[0] *= QUIET
        return cls(lattice, trunk, sheen_network(FEATURES, activation, HEAD_SIZE, rng))

    def sense(self, places: Tensor) -> tuple[Tensor, Tensor]:
        level, features = self.trunk(self.lattice.points(places)).split([1, FEATURES], dim=1)
        return FIRST_DENSITY + DENSITY_GAIN * level[:, 0], features

    def shade(
        self, samples: Samples, features: Tensor, weights: Tensor, opacity: Tensor, along: Tensor
    ) -> Tensor:
        sheen = self.head(torch.cat([features, along.index_select(0, samples.rays)], dim=1))
        return samples.blend(torch.sigmoid(COLOUR_GAIN * features[:, :3] + sheen), weights)

    def describe(self) -> str:
        return f"{self.trunk.hidden_layers} × {self.trunk.width} {self.trunk.activation.name} units"
