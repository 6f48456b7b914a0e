"""Whole images of a medium, a few rays at a time."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sincfit.core.cameras import Camera
from sincfit.core.splines import Singles
from sincfit.nerf.medium import Light, Medium
from sincfit.nerf.space import Arcs, Space
from sincfit.nn.tensors import as_tensor

CUDA_FACTOR = 32
FAINT_WALL = 0.2  # an opacity


@dataclass(frozen=True, eq=False, repr=False)
class Rendering:
    """What one camera sees of a radiance field."""

    colour: Singles
    """RGB from 0 to 1, (height, width, 3), on white where it is transparent."""
    opacity: Singles
    """From 0 to 1, (height, width); 1 throughout if the photographs had no alpha."""
    depth: Singles
    """The distance along the camera's axis to the surface, (height, width); NaN for none."""

    @property
    def rgba(self) -> Singles:
        """The colour with straight alpha, as image files hold it, (height, width, 4)."""
        alpha = self.opacity[..., None]
        colour = (self.colour - 1 + alpha) / alpha.clip(1e-3)
        return np.concatenate([colour.clip(0, 1), alpha], axis=-1)

    def __repr__(self) -> str:
        (height, width), known = self.depth.shape, self.depth[np.isfinite(self.depth)]
        share = known.size / self.depth.size
        depths = f", at depths from {known.min():.3g} to {known.max():.3g}" if share else ""
        return f"Rendering of {width} × {height} pixels; {share:.0%} show a surface{depths}"


@torch.no_grad()
def render(medium: Medium, space: Space, camera: Camera) -> Rendering:
    device, local = medium.lattice.low.device, camera.local_directions()
    directions = as_tensor(local.reshape(-1, 3) @ camera.rotation.T.astype(np.float32), device)
    origin, parts = space.origins([camera], device), []
    size = medium.rays_at_once * (CUDA_FACTOR if device.type == "cuda" else 1)
    for along in torch.split(directions, size):
        arcs = Arcs.of(origin.expand_as(along), along)
        light: Light = medium(arcs)
        opacity = light.opacity[:, None].clamp(0 if medium.sky is None else 1, 1)
        colour = light.colour.clamp(min=0).minimum(opacity)
        # Against a sky, a wall of one colour has no need to be opaque.
        is_solid = light.opacity > (0.5 if medium.sky is None else FAINT_WALL)
        angles = _median_angles(light, medium.lattice.step).where(is_solid, math.nan)
        lengths = arcs.middle + arcs.radius * angles.tan()
        parts.append(torch.cat([colour + (1 - opacity), opacity, lengths[:, None]], dim=1).cpu())
    image = torch.cat(parts).numpy().reshape(camera.height, camera.width, 5)
    depth = image[..., 4] * np.float32(space.scale) * -local[..., 2]
    return Rendering(image[..., :3].clip(0, 1), image[..., 3], depth)


def _median_angles(light: Light, step: float) -> Tensor:
    """Where each ray has gathered half its light, taking a sample to fill its step evenly."""
    samples = light.samples
    halves = -torch.log1p(-light.opacity / 2).index_select(0, samples.rays)
    shares = (halves - samples.before(light.thickness)) / light.thickness
    is_median = (shares >= 0) & (shares < 1)
    steps = torch.full_like(light.first, math.nan)
    steps[samples.rays[is_median]] = (samples.steps + shares - 0.5)[is_median]
    angles = light.first + step * steps
    return angles.where(angles < math.pi / 2 - step, math.nan)
