"""Coefficients of linear B-splines at a lattice's corners: reading them, and training them.

On a CPU the work is done by `kernels`. The plain torch beside each call does the same anywhere.
"""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from sincfit.nerf import kernels

MEMORY, FLOOR = 0.98, 1e-9  # of RMSProp


def is_compiled(values: Tensor) -> bool:
    return values.is_cpu


def arrays(*tensors: Tensor) -> list[Any]:
    """Views for a kernel, which then runs on as many threads as torch does."""
    numba.set_num_threads(min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    return [each.detach().contiguous().numpy() for each in tensors]


def zeros(rows: int, device: torch.device) -> Tensor:
    """NumPy asks for huge pages, which random reads need. Each row starts a cache line."""
    memory = np.zeros((rows + 1) * kernels.CHANNELS, np.float32)
    aligned = memory[-memory.ctypes.data % 64 // 4 :][: rows * kernels.CHANNELS]
    return torch.from_numpy(aligned).view(rows, kernels.CHANNELS).to(device)


def interpolate(table: Tensor, corners: Tensor, places: Tensor) -> Tensor:
    """The spline's rows at these places. Unused corners count as zero."""
    values: Tensor = _Interpolate.apply(table, corners, places)  # type: ignore[no-untyped-call]
    return values


@torch.no_grad()
def descend(table: Tensor, powers: Tensor, rates: tuple[float, float]) -> None:
    """A step of RMSProp on the rows that have a gradient, which is cleared.

    `powers` holds each row's mean squared gradient for the density and for the features, and its
    count of steps. The two rates are for those.
    """
    assert table.grad is not None
    if is_compiled(table):
        kernels.descend(
            *arrays(table, table.grad, powers), np.array(rates, np.float32), MEMORY, FLOOR
        )
        return
    (rows,) = table.grad[:, :2].any(dim=1).nonzero().T
    slopes, own = table.grad[rows], powers[rows]
    own[:, 2] += 1
    squares = torch.stack([slopes[:, 0] ** 2, slopes[:, 1:].square().mean(dim=1)], dim=1)
    own[:, :2].lerp_(squares, own[:, 2:].reciprocal().clamp(min=1 - MEMORY))
    slopes[:, :1] *= rates[0] / (own[:, :1].sqrt() + FLOOR)
    slopes[:, 1:] *= rates[1] / (own[:, 1:2].sqrt() + FLOOR)
    table[rows] -= slopes
    powers[rows], table.grad[rows] = own, 0


class _Interpolate(torch.autograd.Function):
    """The gradient is added where it lies: a new one each step would cost more than all else."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, corners: Tensor, places: Tensor) -> Tensor:
        ctx.given = table, corners, places
        if is_compiled(table):
            values = table.new_zeros(len(places), kernels.CHANNELS)
            kernels.interpolate(*arrays(table, corners, places, values))
            return values
        rows, weights = _around(corners, places)
        return torch.nn.functional.embedding_bag(
            rows, table, mode="sum", per_sample_weights=weights
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None]:
        table, corners, places = ctx.given
        if table.grad is None:
            table.grad = zeros(len(table), table.device)
        if is_compiled(table):
            kernels.spread(*arrays(table.grad, corners, places, gradient), torch.get_num_threads())
        else:
            rows, weights = _around(corners, places)
            shares = weights[..., None] * gradient[:, None]
            table.grad.index_add_(0, rows.ravel(), shares.flatten(0, 1))
        return None, None, None


def _around(corners: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    """The rows of the eight corners around each place, and their weights."""
    sides = torch.tensor(list(np.ndindex(2, 2, 2)), device=places.device)
    cells = places.long().clamp(min=0).minimum(sides.new_tensor(corners.shape) - 2)
    fractions = (places - cells)[:, None]
    rows = corners[(cells[:, None] + sides).unbind(-1)]
    weights = math.prod(torch.where(sides > 0, fractions, 1 - fractions).unbind(-1))
    return rows.long().clamp(min=0), weights * (rows >= 0)
