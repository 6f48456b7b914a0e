"""A box of cubic cells in the unit ball, and which of them may hold anything."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

STEP = 0.7  # between a ray's samples, in cells
BLOCK = 4  # the side of the blocks of cells that rays skip


@dataclass(frozen=True, eq=False)
class Lattice:
    """A place is a point's offset from `low`, in cells."""

    low: Tensor
    cell: float
    occupied: Tensor  # (x, y, z), of bool

    @classmethod
    def whole(cls, side: int, device: torch.device) -> "Lattice":
        axis = (torch.arange(side, device=device) + 0.5) * (2 / side) - 1
        radii = torch.cartesian_prod(axis, axis, axis).norm(dim=1).view(side, side, side)
        return cls(torch.full((3,), -1.0, device=device), 2 / side, radii < 1 + 2 / side)

    @property
    def step(self) -> float:
        return STEP * self.cell

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.occupied.shape)

    def points(self, places: Tensor) -> Tensor:
        return self.low + self.cell * places

    def numbers(self, places: Tensor) -> Tensor:
        """Of the cells around these places, in `occupied.ravel()`."""
        i, j, k = (
            along.long().clamp(0, side - 1)
            for along, side in zip(places.unbind(-1), self.shape, strict=True)
        )
        return (i * self.shape[1] + j) * self.shape[2] + k

    def holds(self, places: Tensor) -> Tensor:
        is_inside = ((places >= 0) & (places < places.new_tensor(self.shape))).all(-1)
        return is_inside & self.occupied.ravel()[self.numbers(places)]

    def narrowed(self, kept: Tensor, cell: float) -> "Lattice":
        """The box around the kept cells and their neighbours, in cells of a new size."""
        used = kept.nonzero()
        first, last = used.amin(0), used.amax(0) + 1
        ratio = cell / self.cell
        # One new cell of margin lets a surface move, and costs less than an old one.
        for axis in range(3):
            centres = torch.arange(math.ceil(int(last[axis] - first[axis]) / ratio)) + 0.5
            rows = (centres.to(kept.device) * ratio + first[axis]).long()
            kept = kept.index_select(axis, rows.clamp(max=kept.shape[axis] - 1))
        return Lattice(self.points(first) - cell, cell, _widened(_widened(kept)))

    @cached_property
    def corners(self) -> Tensor:
        """The number of each corner of an occupied cell, or −1; one longer on each axis."""
        is_used = _widened(self.occupied)
        numbers = is_used.ravel().cumsum(0, dtype=torch.int32).view(is_used.shape)
        return numbers.mul_(is_used).sub_(1)

    @cached_property
    def clearance(self) -> Tensor:
        """For each block, how many steps from within it cannot reach an occupied cell."""
        cells = nn.functional.pad(
            self.occupied, [each for side in self.shape[::-1] for each in (0, -side % BLOCK)]
        )
        for axis in range(3):
            cells = torch.unflatten(cells, axis, (-1, BLOCK)).any(axis + 1)
        blocks = ndimage.distance_transform_cdt(~cells.numpy(force=True))
        return torch.tensor((np.maximum(blocks - 1, 0) * BLOCK / STEP).clip(1, 255)).byte()


def _widened(mask: Tensor) -> Tensor:
    """One longer on each axis, and true on both sides of each true entry."""
    for axis in range(3):
        edge = torch.zeros_like(mask.narrow(axis, 0, 1))
        mask = torch.cat([mask, edge], axis) | torch.cat([edge, mask], axis)
    return mask
