"""The small networks that give a field's sheen and its sky."""

import numpy as np

from sincfit.core.splines import Singles
from sincfit.nn import Network
from sincfit.nn.activations import ActivationLike
from sincfit.nn.network import CALIBRATION_POINTS
from sincfit.nn.tensors import as_tensor

ROUGHNESS = 0.5
SHEEN_FREQUENCY, SKY_FREQUENCY = 0.3, 1.0  # in cycles per unit of the inputs
SKY_SIZE = 48, 2


def sheen_network(
    features: int, activation: ActivationLike, size: tuple[int, int], rng: np.random.Generator
) -> Network:
    """From features and a direction to a change of colour."""
    return _faint(features + 3, activation, size, SHEEN_FREQUENCY, rng)


def sky_network(colour: Singles, rng: np.random.Generator) -> Network:
    """From a direction to a colour, less one half. It starts as this colour."""
    network = _faint(3, "sinc", SKY_SIZE, SKY_FREQUENCY, rng)
    *_, last = network.linears()
    last.bias.data += as_tensor(colour - 0.5)
    return network


def _faint(
    inputs: int,
    activation: ActivationLike,
    size: tuple[int, int],
    frequency: float,
    rng: np.random.Generator,
) -> Network:
    width, layers = size
    network = Network(inputs, 3, activation=activation, width=width, hidden_layers=layers, rng=None)
    points = as_tensor(rng.normal(0, 0.5, (CALIBRATION_POINTS, inputs)))
    network.calibrate(points, frequency, roughness=ROUGHNESS, rng=rng)
    for values in network.layers[-1].parameters():
        values.data *= 0.1
    return network
