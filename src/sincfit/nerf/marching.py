"""Choosing where rays are sampled, and summing along them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from sincfit.nerf.lattice import Lattice
from sincfit.nerf.space import Arcs

OPAQUE = 6.0  # the optical depth at which a ray stops
MOST_PLACES = 2**24  # that are tested for occupancy at once


@dataclass(frozen=True)
class Paths:
    """Rays in a lattice. Step n is at arcs[0]·turns[n, 0] + arcs[1]·turns[n, 1] + arcs[2]."""

    arcs: Tensor  # (rays, 3, 3)
    ends: Tensor  # the steps that each takes to reach infinity
    turns: Tensor

    @classmethod
    def of(cls, arcs: Arcs, first: Tensor, lattice: Lattice) -> "Paths":
        cos, sin = first.cos()[:, None], first.sin()[:, None]
        turned = [arcs.across * cos + arcs.along * sin, arcs.along * cos - arcs.across * sin]
        angles = lattice.step * torch.arange(int(math.pi / lattice.step) + 2, device=first.device)
        return cls(
            torch.stack([*turned, -lattice.low.expand_as(arcs.along)], dim=1) / lattice.cell,
            ((math.pi / 2 - first) / lattice.step).ceil().int(),
            torch.stack([angles.cos(), angles.sin(), torch.ones_like(angles)], dim=1),
        )

    def occupied(self, lattice: Lattice) -> "Samples":
        """Every step that lies in an occupied cell."""
        steps = torch.arange(len(self.turns), device=self.ends.device)
        size = max(MOST_PLACES // len(steps), 1)
        is_held = [lattice.holds(self.turns @ arcs) for arcs in torch.split(self.arcs, size)]
        return Samples(self, *(torch.cat(is_held) & (steps < self.ends[:, None])).nonzero().T)


@dataclass(frozen=True)
class Samples:
    """In order of their rays, and along each."""

    paths: Paths
    rays: Tensor
    steps: Tensor

    @cached_property
    def places(self) -> Tensor:
        arcs = self.paths.arcs.index_select(0, self.rays)
        turns = self.paths.turns.index_select(0, self.steps)
        return torch.addcmul(arcs[:, 2], arcs[:, 0], turns[:, :1]).addcmul_(
            arcs[:, 1], turns[:, 1:2]
        )

    def visible(self, thickness: Tensor, faintest: float) -> "Samples":
        """Those that are not too faint, nor hidden, given their optical thicknesses."""
        is_seen = thickness > faintest
        is_seen &= self.before(thickness * is_seen) < OPAQUE
        return Samples(self.paths, self.rays[is_seen], self.steps[is_seen])

    def before(self, values: Tensor) -> Tensor:
        """For each sample, the sum over the earlier ones of its ray."""
        # One running sum serves all rays, in enough digits to take differences.
        sums = nn.functional.pad(values.cumsum(0, dtype=torch.float64), (1, 0))
        return (sums[:-1] - sums.index_select(0, self._firsts)).float()

    def total(self, values: Tensor) -> Tensor:
        """For each ray, the sum over its samples."""
        return values.new_zeros(len(self.paths.ends)).index_add(0, self.rays, values)

    def blend(self, rows: Tensor, weights: Tensor) -> Tensor:
        """For each ray, the weighted sum of its samples' rows."""
        blended: Tensor = _Blend.apply(rows, weights, self.rays, self._starts)  # type: ignore[no-untyped-call]
        return blended

    @cached_property
    def _starts(self) -> Tensor:
        counts = torch.bincount(self.rays, minlength=len(self.paths.ends))
        return counts.cumsum(0) - counts

    @cached_property
    def _firsts(self) -> Tensor:
        return self._starts.index_select(0, self.rays)


class _Blend(torch.autograd.Function):
    """`embedding_bag`, whose own backward pass would sort rows that are already in order."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weights: Tensor, rays: Tensor, starts: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weights, rays)
        order = torch.arange(len(rows), device=rows.device)
        return nn.functional.embedding_bag(
            order, rows.detach(), starts, mode="sum", per_sample_weights=weights.detach()
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        rows, weights, rays = ctx.saved_tensors
        gradient = gradient.index_select(0, rays)
        return gradient * weights[:, None], torch.linalg.vecdot(gradient, rows), None, None
