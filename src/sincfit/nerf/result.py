"""The result of `sincfit.nerf.train`."""

import math
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from sincfit.core.cameras import Camera
from sincfit.io.scenes import Scene, read_scene
from sincfit.nerf.lattice import Lattice
from sincfit.nerf.medium import Medium
from sincfit.nerf.orbits import orbit
from sincfit.nerf.plain import Plain
from sincfit.nerf.rendering import Rendering, render
from sincfit.nerf.report import Report, doubts, summary
from sincfit.nerf.scores import Scores, score, unseen_views
from sincfit.nerf.space import Space
from sincfit.nerf.team import device_for
from sincfit.nerf.voxels import Voxels
from sincfit.nn import Network
from sincfit.nn.tensors import arrays_under, as_tensor, load_weights, tensors_under
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import as_count

if TYPE_CHECKING:
    from trimesh import Trimesh

    from sincfit.surfaces.result import Surface

MEDIA: dict[str, type[Voxels | Plain]] = {kind.name: kind for kind in (Voxels, Plain)}
MOST_FRAMES, PLOTTED = 10_000, 4


@dataclass(frozen=True, eq=False, repr=False)
class RadianceField:
    """A scene that can be seen from any camera. Render it, print it, plot it or save it."""

    medium: Medium
    """What absorbs and emits the light."""
    space: Space
    """Where the scene lies, and how large it is."""
    cameras: tuple[Camera, ...]
    """The cameras that it was trained on, at the training size."""
    report: Report
    """How the training went."""

    def render(self, camera: Camera) -> Rendering:
        """What the camera sees: colour, opacity and depth."""
        if not isinstance(camera, Camera):
            raise InputError("render takes one Camera, such as cameras[0] or one of orbit()")
        return render(self.medium, self.space, camera)

    def orbit(self, frames: int = 120) -> list[Camera]:
        """Cameras in a loop round the scene, or to and fro if it was seen from one side."""
        return orbit(self.cameras, self.space.centre, as_count(frames, "frames", MOST_FRAMES))

    def evaluate(self, scene: Scene | str | PathLike[str], *, progress: bool = False) -> Scores:
        """PSNR and SSIM on the scene's test views, or else on those that training left out."""
        scene = scene if isinstance(scene, Scene) else read_scene(Path(scene))
        views = unseen_views(scene, self.cameras)
        return score(self.render, views, self.report.downscale, progress)

    def surface(self, *, resolution: float | None = None, progress: bool = False) -> "Surface":
        """The surface through the points at which the training cameras' rays stop.

        `resolution` is the size of its cells: by default about a pixel, or more in a deep scene.
        """
        from sincfit.nerf.meshing import surface_of

        return surface_of(self.render, self.cameras, self.space, resolution, progress)

    def mesh(self, faces: int | None = None, *, progress: bool = False) -> "Trimesh":
        """A coloured mesh in the scene's own coordinates, with at most this many faces."""
        return self.surface(progress=progress).mesh(faces)

    @property
    def has_alpha(self) -> bool:
        """Whether the photographs had transparency; if not, a sky fills in behind the scene."""
        return self.medium.sky is None

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons, if any, not to trust the result."""
        return tuple(doubts(self.report))

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw four views along the orbit over their depths. `ax` is a figure, or 2 by 4 axes."""
        from sincfit.support.plots import grid_of_axes

        axes = grid_of_axes(ax, 2, PLOTTED)
        if not np.iterable(ax):  # Axes that were given keep their figure's size.
            axes[0, 0].figure.set_size_inches(3 * PLOTTED, 6)
        for (above, beneath), camera in zip(axes.T, self.orbit(PLOTTED), strict=True):
            seen = self.render(camera)
            above.imshow(seen.colour)
            beneath.imshow(1 / seen.depth, cmap="magma")
            above.set_axis_off()
            beneath.set_axis_off()
        return axes

    def to(self, device: str | torch.device | None) -> "RadianceField":
        """The field on this device; with None, on the fastest."""
        place = device_for(device)
        return (
            self
            if place == self.medium.lattice.low.device
            else self.from_file(self.to_file(), place)
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `sincfit.load` opens. It holds the cameras but no photograph."""
        write_model(path, self.to_file())

    def to_file(self) -> ModelFile:
        lattice, space = self.medium.lattice, self.space
        settings = {
            "model": self.medium.name,
            "networks": self.medium.settings(),
            "lattice": [lattice.low.tolist(), lattice.cell, lattice.shape],
            "space": [space.centre.tolist(), space.scale, space.distance],
            "cameras": [camera.settings() for camera in self.cameras],
            "report": asdict(self.report),
        }
        arrays = arrays_under("medium.", self.medium.state_dict())
        arrays["occupied"] = np.packbits(lattice.occupied.numpy(force=True))
        return ModelFile("radiance", settings, arrays)

    @classmethod
    def from_file(cls, model: ModelFile, device: torch.device | None = None) -> "RadianceField":
        settings = model.settings
        (low, cell, shape), (centre, *lengths) = settings["lattice"], settings["space"]
        bits = np.unpackbits(model.arrays["occupied"])[: math.prod(shape)].reshape(shape)
        lattice = Lattice(as_tensor(low, device), cell, torch.tensor(bits > 0, device=device))
        networks = {k: Network.from_settings(v, None) for k, v in settings["networks"].items()}
        medium = MEDIA[settings["model"]](lattice, **networks).to(device)
        load_weights(medium, tensors_under("medium.", model.arrays))
        return cls(
            medium,
            Space(np.array(centre), *lengths),
            tuple(map(Camera.from_settings, settings["cameras"])),
            Report(**settings["report"]),
        )

    def __repr__(self) -> str:
        return "\n".join(summary(self))
