"""The paper's radiance field: one coordinate network, with a small one for the view's direction."""

import numpy as np
import torch
from torch import Tensor

from sincfit.nerf.lattice import Lattice
from sincfit.nerf.marching import Samples
from sincfit.nerf.medium import FIRST_DENSITY, Medium
from sincfit.nn import FourierEncoding, Network
from sincfit.nn.activations import ActivationLike, as_activation
from sincfit.nn.network import CALIBRATION_POINTS
from sincfit.nn.tensors import as_tensor

FEATURES, HEAD_WIDTH = 15, 32
FREQUENCY, ROUGHNESS = 10.0, 0.5  # The frequency is in cycles per radius of the ball.
ENCODED_FREQUENCY = 64.0
DENSITY_GAIN, COLOUR_GAIN = 15.0, 4.0  # The network is made for outputs of less than one.


class Plain(Medium):
    name, finest = "plain", 2.0

    def __init__(self, lattice: Lattice, trunk: Network, head: Network) -> None:
        super().__init__(lattice)
        self.trunk, self.head = trunk, head

    @classmethod
    def untrained(
        cls,
        lattice: Lattice,
        activation: ActivationLike,
        width: int,
        hidden_layers: int,
        rng: np.random.Generator,
    ) -> "Plain":
        """ReLU has no frequency of its own, so it gets NeRF's positional encoding."""
        is_relu = as_activation(activation).name == "relu"
        trunk = Network(
            3,
            1 + FEATURES,
            activation=activation,
            width=width,
            hidden_layers=hidden_layers,
            encoding=FourierEncoding(3, ENCODED_FREQUENCY) if is_relu else None,
            rng=None,
        )
        points = as_tensor(rng.uniform(-0.6, 0.6, (CALIBRATION_POINTS, 3)))
        trunk.calibrate(points, FREQUENCY, roughness=ROUGHNESS, rng=rng)
        return cls(lattice, trunk, view_network(FEATURES, activation, HEAD_WIDTH, 1, rng))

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


def view_network(
    features: int, activation: ActivationLike, width: int, layers: int, rng: np.random.Generator
) -> Network:
    """From features and a direction to a change of colour, which starts smooth and small."""
    network = Network(
        features + 3, 3, activation=activation, width=width, hidden_layers=layers, rng=None
    )
    inputs = as_tensor(rng.normal(0, 0.5, (CALIBRATION_POINTS, features + 3)))
    network.calibrate(inputs, 0.3, roughness=ROUGHNESS, rng=rng)
    for values in network.layers[-1].parameters():
        values.data *= 0.1
    return network
