"""All of space, drawn into the unit ball, with most of the room where the cameras look.

A point X, measured from the scene's centre in units of its scale, goes to X / √(1 + |X|²). That is
(X, 1) on a sphere in four dimensions, less its last coordinate. Rays are great circles there, so
each is a·cos φ + b·sin φ, and even steps in φ reach infinity at π/2. No scene needs bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sincfit.core.cameras import Camera
from sincfit.nn.tensors import as_tensor
from sincfit.support.arrays import Floats

NEAR = 0.15  # of a camera's distance from the centre, or of the scale if that is more


@dataclass(frozen=True)
class Arcs:
    """Rays, a row each. The point at the angle φ lies `middle + radius·tan φ` along its ray."""

    across: Tensor  # a
    along: Tensor  # b, which is the ray's direction
    first: Tensor  # the angle at which it begins
    middle: Tensor  # in units of the scale, like the radius
    radius: Tensor

    @classmethod
    def of(cls, origins: Tensor, directions: Tensor) -> "Arcs":
        """The origins are measured like X."""
        middle = -torch.linalg.vecdot(origins, directions)
        closest = torch.addcmul(origins, middle[:, None], directions)
        radius = (1 + torch.linalg.vecdot(closest, closest)).sqrt()
        near = NEAR * torch.linalg.vecdot(origins, origins).sqrt().clamp(min=1)
        first = torch.atan((near - middle) / radius)
        return cls(closest / radius[:, None], directions, first, middle, radius)


@dataclass(frozen=True)
class Space:
    centre: Floats
    scale: float
    distance: float  # from a camera to what it sees, typically

    def footprint(self, cameras: Sequence[Camera]) -> float:
        """The width of a pixel at the centre of the ball."""
        return self.distance / self.scale / float(np.median([each.focal for each in cameras]))

    def origins(self, cameras: Sequence[Camera], device: torch.device) -> Tensor:
        positions = np.array([camera.position for camera in cameras])
        return as_tensor((positions - self.centre) / self.scale, device)
