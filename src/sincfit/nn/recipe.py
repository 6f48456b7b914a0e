"""How to train on these samples: the start, the rates and the damping.

Two ends were tuned, on made-up smooth functions and on photographs, and the *load* chooses between
them. With few cycles for its weights a network starts almost linear and moves gently, which
interpolates well. With many it starts rough and takes long steps, which fits detail fast.
"""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from sincfit.nn.network import Network
from sincfit.nn.survey import Survey
from sincfit.support.arrays import as_positive

# In Nyquist cells of the first layer's band for each weight. More cannot be learnt.
LIGHT_LOAD, FULL_LOAD, MOST_LOAD = 0.003, 0.06, 0.15
# Each pair is for a light and for a full load.
ROUGHNESS, RATE, MOST_CHANGE = (0.27, 1.0), (0.012, 0.037), (0.17, 0.29)
MOST_GAIN, REFRESH = (0.5, 1.05), (4, 13)
DAMPING, LEAST_DAMPING = (4000, 1400), (4e-4, 1.4e-3)
FIRST_RATE, LAST_RATE = 0.3, 1.5
LEAST_GAIN = 0.04  # of the loss, in case what looked like noise was not
BATCH, CUDA_BATCH = 1600, 8192
EPOCHS, FEWEST_STEPS, MOST_STEPS = 10, 300, 3000


@dataclass(frozen=True)
class Recipe:
    frequency: tuple[float, ...]
    load: float  # from 0 to 1
    noise: float  # as a share of the variance
    count: int
    factor: float  # the user's, on the rates
    is_custom: bool

    @classmethod
    def of(
        cls, survey: Survey, count: int, network: Network, factor: float, is_custom: bool
    ) -> "Recipe":
        weights, frequency = sum(each.numel() for each in network.parameters()), survey.frequency
        while True:
            cells = min(float(np.prod(np.maximum(4 * frequency, 1))), count)
            share = cells * min(network.outputs, 3) / weights
            if share <= MOST_LOAD or cells == 1 or survey.is_stated:
                break
            frequency = 0.95 * frequency
        load = math.log(share / LIGHT_LOAD) / math.log(FULL_LOAD / LIGHT_LOAD)
        return cls(
            tuple(frequency.tolist()),
            min(max(load, 0.0), 1.0),
            survey.noise,
            count,
            as_positive(factor, "rate"),
            is_custom,
        )

    @property
    def roughness(self) -> float:
        return self._between(ROUGHNESS)

    @property
    def rate(self) -> float:
        return self.factor * self._between(RATE)

    @property
    def most_change(self) -> float:
        """The share of their size by which a layer's weights may change in a step."""
        return self.factor * self._between(MOST_CHANGE)

    @property
    def refresh(self) -> int:
        """The steps between measurements of the curvature."""
        return round(self._between(REFRESH))

    def damping(self, unexplained: float) -> float:
        """As in ridge regression, it grows with the variance left over and falls with the count."""
        left = max(min(unexplained, 1), self.noise)
        return min(self._between(LEAST_DAMPING) + self._between(DAMPING) * left / self.count, 0.3)

    def most_gain(self, loss: Tensor) -> Tensor:
        """No step tries to remove more error than there is, so steps shrink near the end."""
        if self.is_custom:  # Its minimum is unknown, unless it stays positive and tends to zero.
            return (self._between(MOST_GAIN) * loss).where(loss >= 0, math.inf)
        return self._between(MOST_GAIN) * (loss - self.noise).maximum(LEAST_GAIN * loss)

    def scales(self, network: Network) -> list[float]:
        """Each layer's rate, over `rate`."""
        hidden = network.activation.spread / network.activation.omega
        return [
            hidden * FIRST_RATE,
            *[hidden] * (network.hidden_layers - 1),
            LAST_RATE * network.breadth,
        ]

    def default_steps(self, batch: int) -> int:
        return min(max(EPOCHS * self.count // batch, FEWEST_STEPS), MOST_STEPS)

    def _between(self, ends: tuple[float, float]) -> float:
        return float(ends[0] * (ends[1] / ends[0]) ** self.load)


def keeps_first_layer(network: Network) -> bool:
    """Whether its ridges already cover the domain so well that moving them gains nothing."""
    is_deep = network.hidden_layers > 1 and network.encoding is None
    return is_deep and network.width >= 128 and network.inputs <= 3
