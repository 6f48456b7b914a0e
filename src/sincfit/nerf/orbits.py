"""A loop of cameras that stays where the photographs were taken."""

from collections.abc import Sequence

import numpy as np

from sincfit.core.cameras import Camera
from sincfit.core.vectors import unit
from sincfit.support.arrays import Floats

WIDEST_GAP = np.pi / 2  # between bearings, for a loop that goes all the way round
SWING = 0.15  # the share of the cameras that a partial loop leaves beyond each of its ends


def orbit(cameras: Sequence[Camera], centre: Floats, frames: int) -> list[Camera]:
    offsets = np.array([camera.position for camera in cameras]) - centre
    up = _up(cameras)
    heights = offsets @ up
    level = offsets - heights[:, None] * up
    radii = np.linalg.norm(level, axis=1)
    east = unit(level[radii.argmax()])
    north = np.cross(up, east)
    bearings = np.sort(np.arctan2(level @ north, level @ east))
    gaps, turns = np.diff(bearings, append=bearings[0] + 2 * np.pi), np.arange(frames) / frames
    if gaps.max() < WIDEST_GAP:
        angles, rises = 2 * np.pi * turns, np.full(frames, np.median(heights))
    else:
        start = bearings[(gaps.argmax() + 1) % len(gaps)]
        angles = start + _swing((bearings - start) % (2 * np.pi), np.sin(2 * np.pi * turns))
        rises = _swing(heights, np.cos(2 * np.pi * turns) / 2)
    outward = np.outer(np.cos(angles), east) + np.outer(np.sin(angles), north)
    places = np.median(radii) * outward + np.outer(rises, up)
    # Photographs from inside a room look away from its centre.
    looks_out = (
        np.mean([c.forward @ each > 0 for c, each in zip(cameras, level, strict=True)]) > 0.5
    )
    targets = places + outward * np.median(radii) if looks_out else np.zeros_like(places)
    like = cameras[0]
    return [
        Camera.looking_at(
            centre + place,
            centre + target,
            up,
            width=like.width,
            height=like.height,
            focal=like.focal,
        )
        for place, target in zip(places, targets, strict=True)
    ]


def _up(cameras: Sequence[Camera]) -> Floats:
    """Cameras are held level, so up is across their right-hand axes, and near their own ups."""
    rights = np.array([camera.rotation[:, 0] for camera in cameras])
    usual = np.mean([camera.up for camera in cameras], axis=0) + 1e-6 * cameras[0].up
    return unit(np.linalg.solve(rights.T @ rights / len(rights) + 0.01 * np.eye(3), usual))


def _swing(values: Floats, phases: Floats) -> Floats:
    low, high = np.quantile(values, [SWING, 1 - SWING])
    return np.asarray((low + high + (high - low) * phases) / 2)
