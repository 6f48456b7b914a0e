"""The loss of a field on batches of its samples."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from sincfit.nn.field import Field
from sincfit.nn.samples import Samples
from sincfit.nn.tensors import as_tensor
from sincfit.support.arrays import Ints
from sincfit.support.errors import InputError

# From the field and a batch of coordinates and values, all in the user's units, to one number.
Loss = Callable[[Field, Tensor, Tensor], Tensor]

WATCHED, MOST_HELD_OUT = 768, 4096
SCALE_SHARE = 0.25  # An untrained network's outputs are a fraction of a trained one's.
# Beyond this, few passes are ever finished, so an order for one is not worth its memory.
MOST_SHUFFLED = 2**22


class Batches:
    """The rows for each step. They follow from the seed and the step alone, so a run can resume."""

    def __init__(self, count: int, size: int, holdout: float, seed: int) -> None:
        held = min(int(np.ceil(holdout * count)), MOST_HELD_OUT, count - 1)
        rng = np.random.default_rng(seed)
        self.watched = np.sort(rng.choice(count, held or min(count, WATCHED), replace=False))
        self.held_out, self.count, self.seed = held, count - held, seed
        self.size = min(size, self.count)
        self._before_held = self.watched[:held] - np.arange(held)
        self._order: dict[int, Ints] = {}

    def rows(self, step: int) -> Ints:
        if self.count > MOST_SHUFFLED:
            rows = np.random.default_rng([self.seed, step]).integers(self.count, size=self.size)
        else:
            epoch, first = divmod(step * self.size, self.count)
            rows = self._shuffled(epoch)[first : first + self.size]
            if len(rows) < self.size:
                rows = np.append(rows, self._shuffled(epoch + 1)[: self.size - len(rows)])
        return rows + np.searchsorted(self._before_held, rows, side="right")

    def _shuffled(self, epoch: int) -> Ints:
        if epoch not in self._order:
            self._order = {epoch: np.random.default_rng([self.seed, epoch]).permutation(self.count)}
        return self._order[epoch]


class Objective:
    """The user's loss, or else the mean squared error of the network's own scaled outputs."""

    def __init__(
        self, field: Field, samples: Samples, batches: Batches, loss: Loss | None, compiled: bool
    ) -> None:
        self.field, self.samples, self.batches, self.custom = field, samples, batches, loss
        self.device = field.network.gain.device
        self._fast: Callable[[Tensor], Tensor] = field.network
        if compiled:
            mode = "reduce-overhead" if self.device.type == "cuda" else None  # captures graphs
            self._fast = torch.compile(field.network, mode=mode, dynamic=False)

    def at_step(self, step: int, is_hooked: bool) -> Tensor:
        """A compiled network would skip the hooks on its layers."""
        return self._loss(self.batches.rows(step), self.field.network if is_hooked else self._fast)

    def watch(self) -> float:
        """The loss on the held-out samples, or else on a fixed few of the others."""
        rows = self.batches.watched
        parts = np.array_split(rows, -(-len(rows) // max(self.batches.size, WATCHED)))
        # A custom loss may take derivatives of its own.
        with torch.set_grad_enabled(self.custom is not None):
            return float(np.mean([self._loss(part, self.field.network).item() for part in parts]))

    def find_scale(self) -> None:
        """If the values give none: the scale at which a random field doubles a flat one's loss."""
        mixing = self.field.scaling.mixing
        original = mixing.copy()

        def loss_at(scale: float) -> float:
            mixing[:] = scale * original
            return self.watch()

        flat, scales = loss_at(1e-30), 2.0 ** np.arange(-60, 61)
        place = bisect_left(scales, True, key=lambda scale: not loss_at(scale) < 2 * flat)
        mixing[:] = original * (SCALE_SHARE * scales[place] if 0 < place < len(scales) else 1)

    def variance(self) -> float:
        """The default loss of a network that gives the mean everywhere."""
        y = self.samples.scaled(self.batches.watched)[1]
        return float(np.mean((np.nan_to_num(y) @ self.samples.unmixing) ** 2))

    def errors(self) -> list[float]:
        """Each channel's RMS error on the watched samples, in the user's units."""
        x, y = self.samples[self.batches.watched]
        misses = (self.field(x).reshape(y.shape) - y) / self.samples.spread
        counts = np.maximum(np.isfinite(y).sum(axis=0), 1)
        return list(
            map(float, np.sqrt(np.nansum(misses**2, axis=0) / counts) * self.samples.spread)
        )

    def _loss(self, rows: Ints, network: Callable[[Tensor], Tensor]) -> Tensor:
        if self.custom is not None:
            return self._custom_loss(self.custom, rows)
        x, y = self.samples.scaled(rows)
        targets = as_tensor(np.nan_to_num(y) @ self.samples.unmixing, self.device)
        misses = network(as_tensor(x, self.device)) - targets
        if self.samples.has_gaps:
            misses = misses * as_tensor(~np.isnan(y), self.device)
        return misses.square().mean()

    def _custom_loss(self, loss: Loss, rows: Ints) -> Tensor:
        layout = self.field.layout
        dtype = self.field.least_dtype
        # MPS has no float64, but the field takes points on any device.
        device = "cpu" if (self.device.type, dtype) == ("mps", torch.float64) else self.device
        x, y = (torch.tensor(each, dtype=dtype, device=device) for each in self.samples[rows])
        value = loss(
            self.field, x[:, 0] if layout.is_flat else x, y if layout.has_channels else y[:, 0]
        )
        if not isinstance(value, Tensor) or value.numel() != 1 or not value.requires_grad:
            raise InputError(
                "loss(field, x, y) must return a tensor of one number, made from field"
            )
        return value.reshape(())
