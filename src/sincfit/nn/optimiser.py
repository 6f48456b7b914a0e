"""Natural-gradient steps with Kronecker factors (K-FAC; Martens and Grosse, 2015).

For a layer z = W·h, the loss's curvature is taken to be E[g gᵀ] ⊗ E[h hᵀ], g being the gradient
with respect to z. Undoing both factors removes the bias towards low frequencies that makes
coordinate networks slow to train.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from sincfit.nn.tensors import under

MEMORY = 0.6  # the weight of the old factors when new ones are measured
FEW_OUTPUTS = 4
MOST_ROWS = 2048
FLOOR = 0.05  # A unit that is almost silent is damped as if it had this share of the mean power.
LAST_LAYER_CHANGE = 6  # The last layer starts small, and is linear, so it may change faster.


class NaturalGradient:
    """Each step changes each layer's outputs by a set length, in the metric of its curvature.

    So the rate depends on neither the scale of the loss nor that of the layer's inputs.
    """

    def __init__(self, layers: Sequence[nn.Linear], scales: Sequence[float]) -> None:
        self.layers, self.scales, self.damping = layers, scales, 1.0
        self.factors: dict[str, Tensor] = {}
        self._inverses: dict[str, Tensor] = {}

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Update the curvature from the forward and backward passes made inside this block."""
        seen: dict[str, list[Tensor]] = {}

        def keep(key: str, batch: Tensor | None) -> None:
            if batch is not None and batch.numel():
                seen.setdefault(key, []).append(_rows(batch))

        def watch(index: int, layer: nn.Module, given: Any, z: Tensor) -> None:
            if z.requires_grad and self.layers[index].weight.requires_grad:
                keep(f"{index}.inputs", given[0])
                z.register_hook(partial(keep, f"{index}.gradients"))  # type: ignore[no-untyped-call]

        with ExitStack() as hooks:
            for index, layer in enumerate(self.layers):
                hooks.enter_context(layer.register_forward_hook(partial(watch, index)))
            yield
        for key, batches in seen.items():
            rows = torch.cat(batches) if len(batches) > 1 else batches[0]
            new = _input_factor(rows) if key.endswith("inputs") else _gradient_factor(rows)
            if key == f"{len(self.layers) - 1}.gradients" and len(new) > FEW_OUTPUTS:
                # Many outputs' errors span few directions, and the inverse would chase the rest.
                new = torch.eye(len(new)).to(new) / len(new)
            self.factors[key] = new.lerp(self.factors.get(key, new), MEMORY)
        self._inverses.clear()

    @torch.no_grad()
    def step(self, rate: float, most_change: float, most_gain: Tensor) -> None:
        """Move against the gradients, and clear them.

        No layer's weights change by more than the share `most_change` of their size, or further
        than would, to first order, lower the loss by `most_gain`.
        """
        for index, (layer, scale) in enumerate(zip(self.layers, self.scales, strict=True)):
            if layer.weight.grad is None or f"{index}.gradients" not in self.factors:
                continue
            of_bias = torch.zeros_like(layer.bias) if layer.bias.grad is None else layer.bias.grad
            gradient = torch.cat([layer.weight.grad, of_bias[:, None]], dim=1)
            # At unit size the products below stay in range, whatever the loss's units.
            size = gradient.abs().max().clamp(min=1e-36)
            gradient /= size
            direction = self._inverse(f"{index}.gradients") @ gradient
            direction = direction @ self._inverse(f"{index}.inputs")
            gain = torch.dot(direction.ravel(), gradient.ravel()).clamp(min=1e-36)
            share = most_change * (LAST_LAYER_CHANGE if layer is self.layers[-1] else 1)
            change = share * layer.weight.norm() / direction.norm().clamp(min=1e-30)
            length = (rate * scale * gain.rsqrt()).minimum(most_gain / size / gain).minimum(change)
            layer.weight.addcmul_(direction[:, :-1], length, value=-1)
            layer.bias.addcmul_(direction[:, -1], length, value=-1)
            layer.weight.grad = layer.bias.grad = None

    def state(self) -> dict[str, Tensor]:
        """On the CPU, for a file or for another process."""
        return {f"factors.{key}": each.cpu() for key, each in self.factors.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        device = self.layers[0].weight.device
        self.factors = {key: each.to(device) for key, each in under("factors.", state).items()}
        self._inverses.clear()

    def _inverse(self, key: str) -> Tensor:
        if key not in self._inverses:
            factor = self.factors[key]
            # MPS lacks these routines.
            damped = factor.to("cpu" if factor.is_mps else factor.device, copy=True)
            diagonal = damped.diagonal()
            diagonal += self.damping * (diagonal + FLOOR * diagonal.mean()) + 1e-12
            root = torch.linalg.cholesky_ex(damped).L
            self._inverses[key] = torch.cholesky_inverse(root).to(factor.device)
        return self._inverses[key]


def _rows(batch: Tensor) -> Tensor:
    rows = batch.detach().reshape(-1, batch.shape[-1])
    return rows[:: -(-len(rows) // MOST_ROWS) or 1].float()


def _input_factor(h: Tensor) -> Tensor:
    with_bias = nn.functional.pad(h, (0, 1), value=1.0)
    return with_bias.T @ with_bias / len(h)


def _gradient_factor(g: Tensor) -> Tensor:
    """Of unit trace. Each sample counts alike, or the few worst fitted would make up all of it."""
    g = g / g.abs().max().clamp(min=1e-36)
    directions = g / g.norm(dim=1, keepdim=True).clamp(min=1e-12)
    factor: Tensor = directions.T @ directions
    return factor / factor.diagonal().sum().clamp(min=1)
