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
POOR = 20.0  # dB on the training pixels
MOST_FRAMES, PLOTTED = 10_000, 4


@dataclass(frozen=True)
class Report:
    downscale: int
    held_out: int  # views
    steps: int
    seconds: float
    device: str
    psnr: float  # on the last batches of training pixels


@dataclass(frozen=True, eq=False, repr=False)
class RadianceField:
    """A scene that can be seen from any camera. Render it, print it, plot it or save it."""

    medium: Medium
    space: Space
    cameras: tuple[Camera, ...]  # those that it was trained on, at the training size
    report: Report

    def render(self, camera: Camera) -> Rendering:
        """What the camera sees: colour, opacity and depth."""
        if not isinstance(camera, Camera):
            raise InputError("render takes one Camera, such as cameras[0] or one of orbit()")
        return render(self.medium, self.space, camera)

    def orbit(self, frames: int = 120) -> list[Camera]:
        """A loop round the scene, or to and fro if the photographs saw only one side."""
        return orbit(self.cameras, self.space.centre, as_count(frames, "frames", MOST_FRAMES))

    def evaluate(self, scene: Scene | str | PathLike[str], *, progress: bool = False) -> Scores:
        """PSNR and SSIM on the scene's test views, or else on those that training left out."""
        scene = scene if isinstance(scene, Scene) else read_scene(Path(scene))
        views = unseen_views(scene, self.cameras)
        return score(self.render, views, self.report.downscale, progress)

    def surface(self, *, progress: bool = False) -> "Surface":
        """The surface through the points at which the training cameras' rays stop."""
        from sincfit.nerf.meshing import surface_of

        return surface_of(self.render, self.cameras, self.space, progress)

    def mesh(self, faces: int | None = None) -> "Trimesh":
        """A coloured mesh in the scene's own coordinates, with at most this many faces."""
        return self.surface().mesh(faces)

    @property
    def has_alpha(self) -> bool:
        """Whether the photographs had; if not, a sky fills in behind the scene."""
        return self.medium.sky is None

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons, if any, not to trust the result."""
        if self.report.psnr >= POOR:
            return ()
        return (
            f"it matches its own photographs to only {self.report.psnr:.1f} dB: train it for "
            "longer, and check that the poses are camera-to-world and look down −Z with +Y up",
        )

    def plot(self, ax: Any = None) -> NDArray[np.object_]:
        """Four views along the orbit, with their depths beneath."""
        from sincfit.support.plots import grid_of_axes

        axes = grid_of_axes(ax, 2, PLOTTED)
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
        report, first = self.report, self.cameras[0]
        centre = ", ".join(
            f"{each:.6g}" for each in self.space.centre.round(_places(self.space)) + 0
        )
        reduced = f", at 1/{report.downscale} of their size" if report.downscale > 1 else ""
        lines = [
            f"Radiance field: {self.medium.describe()}",
            f"  from {len(self.cameras)} views of {first.width} × {first.height}{reduced}; "
            f"{report.held_out} held out",
            f"  centred on ({centre}), about {self.space.distance:.3g} from the cameras",
            f"  {report.steps:,} steps in {report.seconds:.0f} s on {report.device}: "
            f"{report.psnr:.1f} dB on the training pixels",
            *(f"  warning: {text}" for text in self.warnings),
        ]
        return "\n".join(lines)


def _places(space: Space) -> int:
    """Decimals that give the centre to a hundredth of the scale."""
    return 2 - math.floor(math.log10(space.scale))
