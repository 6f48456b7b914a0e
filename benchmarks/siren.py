"""The peer of the network benchmarks: a SIREN of 4 × 256 in plain PyTorch, trained by Adam."""

import math
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

WIDTH, HIDDEN_LAYERS, OMEGA, BATCH = 256, 4, 30, 4096


def train_siren(
    x: Tensor,
    y: Tensor,
    *,
    rate: float,
    steps: float = math.inf,
    seconds: float = math.inf,
    first_omega: float = OMEGA,
) -> tuple[Callable[[Tensor], Tensor], float]:
    """The network, and the seconds it took. The rate falls to zero over the second half."""
    torch.manual_seed(0)
    sizes = [x.shape[1], *[WIDTH] * HIDDEN_LAYERS, y.shape[1]]
    layers = nn.ModuleList(map(nn.Linear, sizes[:-1], sizes[1:]))
    for index, layer in enumerate(layers):
        bound = math.sqrt(6 / WIDTH) / OMEGA if index else 1 / x.shape[1]
        nn.init.uniform_(layer.weight, -bound, bound)

    def predict(h: Tensor) -> Tensor:
        for index, layer in enumerate(layers[:-1]):
            h = torch.sin((OMEGA if index else first_omega) * layer(h))
        return layers[-1](h)

    optimiser = torch.optim.Adam(layers.parameters())
    start, step = time.perf_counter(), 0
    while (spent := max(step / steps, (time.perf_counter() - start) / seconds)) < 1:
        optimiser.param_groups[0]["lr"] = rate * min(1, 2 * (1 - spent))
        batch = torch.randint(len(x), (BATCH,))
        optimiser.zero_grad()
        (predict(x[batch]) - y[batch]).square().mean().backward()
        optimiser.step()
        step += 1
    layers.requires_grad_(False)
    return predict, time.perf_counter() - start
