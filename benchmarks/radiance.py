"""Radiance fields on two cores: `sincfit nerf` beside a plain ReLU NeRF.

Usage: python radiance.py [lego] [peer] [fox]

Times are wall seconds, reading the images included. PSNR is on held-out views, on white.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = "2"

import numpy as np
import torch
from common import data_file, run
from torch import nn

from sincfit import nerf
from sincfit.nerf.pixels import Pixels
from sincfit.nerf.scores import compare
from sincfit.nn import FourierEncoding

SECONDS = 600
NEAR, FAR, SAMPLES, RAYS, RATE = 2.0, 6.0, 64, 256, 2e-3


class ReLUNeRF(nn.Module):
    """Mildenhall's, cut to 4 × 128 units and one pass of samples, to get far in ten minutes.

    It is told the scene's bounds, and has a softplus density, which does not go blank.
    """

    def __init__(self):
        super().__init__()
        self.place, self.view = FourierEncoding(3, 64), FourierEncoding(3, 4)
        sizes = self.place.outputs, 128, 128, 128
        self.trunk = nn.Sequential(*(m for n in sizes for m in (nn.Linear(n, 128), nn.ReLU())))
        self.density = nn.Linear(128, 1)
        self.head = nn.Sequential(
            nn.Linear(128 + self.view.outputs, 64), nn.ReLU(), nn.Linear(64, 3)
        )

    def forward(self, origins, directions, shifts):
        step = (FAR - NEAR) / SAMPLES
        lengths = NEAR + step * (torch.arange(SAMPLES) + shifts)
        hidden = self.trunk(
            self.place((origins[:, None] + lengths[..., None] * directions[:, None]) / 1.5)
        )
        view = self.view(directions)[:, None].expand(-1, SAMPLES, -1)
        colours = self.head(torch.cat([hidden, view], dim=-1)).sigmoid()
        thickness = step * nn.functional.softplus(10 * self.density(hidden) - 1)
        weights = torch.exp(thickness - thickness.cumsum(1)) * -torch.expm1(-thickness)
        return 1 + torch.sum(weights * (colours - 1), dim=1)


def on_white(rgba):
    return 1 + (rgba[..., :3] - 1) * rgba[..., 3:]


def peer_psnr(scene):
    torch.manual_seed(0)
    start, rng, steps = time.perf_counter(), np.random.default_rng(0), 0
    pixels, model = Pixels(scene.train, 1), ReLUNeRF()
    origins = torch.tensor(np.array([camera.position for camera in pixels.cameras])).float()
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    while (spent := (time.perf_counter() - start) / SECONDS) < 1:
        views, directions, rgba = map(torch.from_numpy, pixels.batch(RAYS, rng))
        colours = model(origins[views], directions, torch.rand(RAYS, SAMPLES))
        optimiser.zero_grad()
        (colours - on_white(rgba)).square().mean().backward()
        steps += 1
        optimiser.param_groups[0]["lr"] = RATE * min(steps / 100, 1, 1.5 * (1 - spent))
        optimiser.step()
    psnrs = []
    for view in scene.test:
        camera = view.camera
        rays = torch.tensor(camera.local_directions().reshape(-1, 3) @ camera.rotation.T).float()
        origin = torch.tensor(camera.position[None]).float()
        with torch.no_grad():
            image = torch.cat([model(origin, part, 0.5) for part in rays.split(RAYS)]).numpy()
        truth = on_white(view.pixels() / 255)
        psnrs.append(compare(image.reshape(truth.shape), truth)[0])
    print(f"ReLU NeRF: {np.mean(psnrs):.2f} dB after {steps:,} steps in {SECONDS} s", flush=True)
    return np.mean(psnrs)


def peer():
    if path := data_file("scenes/lego/transforms_train.json"):
        scene = nerf.read_scene(path)
        torch.set_flush_denormal(True)  # They would slow the peer.
        target = peer_psnr(scene)
        torch.set_flush_denormal(False)
        nerf.train(scene, steps=100)  # The kernels are compiled once for each install.
        for seconds in 5, 7, 10, 15, 20, 30, 60, 120:
            psnr = nerf.train(scene, seconds=seconds).evaluate(scene).psnr
            print(f"sincfit: {psnr:.2f} dB in {seconds} s", flush=True)
            if psnr >= target:
                break


def commands(name, *options):
    """Train, score, render and mesh, each in a process of its own."""
    if not (scene := data_file(name)):
        return
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for arguments in (
            ("train", scene, "--save", model, *options),
            ("eval", model, scene),
            ("render", model, "--frames", "30", "-o", Path(folder, "views")),
            ("mesh", model, "-o", Path(folder, "mesh.ply")),
        ):
            seconds, memory, output = run(sys.executable, "-m", "sincfit", "nerf", *arguments)
            print(f"{output}  {arguments[0]}: {seconds:.1f} s, {memory:.0f} MB", flush=True)
        print(f"  the model has {model.stat().st_size / 1e6:.0f} MB")


PARTS = {
    "lego": lambda: commands("scenes/lego/transforms_train.json", "--seconds", str(SECONDS)),
    "peer": peer,
    "fox": lambda: commands("scenes/fox/transforms.json"),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
