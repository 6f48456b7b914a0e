"""Radiance fields: posed photographs in; new views, depth and meshes out."""

import sincfit.nn  # noqa: F401  (It says how to install PyTorch, if that is missing.)
from sincfit.core.cameras import Camera
from sincfit.io.scenes import Scene, View, read_poses, read_scene
from sincfit.nerf.fitting import train
from sincfit.nerf.rendering import Rendering
from sincfit.nerf.result import RadianceField
from sincfit.nerf.scores import Scores

__all__ = [
    "Camera",
    "RadianceField",
    "Rendering",
    "Scene",
    "Scores",
    "View",
    "read_poses",
    "read_scene",
    "train",
]
