"""`sincfit.nerf.train`: from posed photographs to a radiance field."""

import copy
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from sincfit.io.scenes import Scene, View, read_scene
from sincfit.nerf.growth import FIRST_SIDE, Growth
from sincfit.nerf.lattice import Lattice
from sincfit.nerf.medium import Medium
from sincfit.nerf.networks import sky_network
from sincfit.nerf.pixels import Pixels, usual_downscale
from sincfit.nerf.placing import find_space
from sincfit.nerf.plain import Plain
from sincfit.nerf.report import Report
from sincfit.nerf.result import MEDIA, RadianceField
from sincfit.nerf.space import Space
from sincfit.nerf.team import Team, device_for
from sincfit.nerf.training import Trainer
from sincfit.nerf.voxels import Voxels
from sincfit.nn.activations import ACTIVATIONS, as_activation
from sincfit.nn.budget import Budget
from sincfit.nn.checkpoints import Checkpoint, resume
from sincfit.nn.network import MOST_LAYERS, MOST_WIDTH
from sincfit.nn.tensors import with_gradients
from sincfit.support.errors import InputError
from sincfit.support.files import check_outputs
from sincfit.support.options import Seed, as_count, as_rng
from sincfit.support.reports import warn_of

USUAL_STEPS, SCOUTING_STEPS = 3000, 400
FEWEST_VIEWS, HOLDOUT_EVERY = 3, 8


def train(
    scene: Scene | str | PathLike[str],
    *,
    seconds: float | None = None,
    steps: int | None = None,
    model: str = "hybrid",
    activation: str = "sinc",
    width: int | None = None,
    hidden_layers: int | None = None,
    holdout_every: int = HOLDOUT_EVERY,
    downscale: int | None = None,
    checkpoint: str | PathLike[str] | None = None,
    device: str | torch.device | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> RadianceField:
    """Train a radiance field on posed photographs.

    Parameters
    ----------
    scene : a folder with a transforms.json, that file, or a `Scene`.
    seconds, steps : training ends when either is spent; by default after 3,000 steps.
    model : "hybrid", a lattice with a small network on top, or "plain", the paper's network.
    activation : "sinc", "sine", "gaussian", "gabor", "finer", "hermite" or "relu".
    width, hidden_layers : the size of the network; 64 and 2, or for a plain one 128 and 4.
    holdout_every : with no test views in the scene, one in this many is kept aside; 0 keeps none.
    downscale : divides the images' sides. By default they are brought down to about a megapixel.
    checkpoint : a file that the run is saved to as it goes, and resumes from if it exists.
    device : CUDA by default, when there is one.
    rng : seeds the weights and the batches.
    progress : show a bar with the PSNR on standard error.

    Under `torchrun`, the processes share the work, and each returns the same field.
    """
    budget = Budget.of(USUAL_STEPS if steps is None and seconds is None else steps, seconds)
    if model not in MEDIA:
        raise InputError(f"unknown model {model!r}; use {' or '.join(MEDIA)}")
    if not isinstance(activation, str):
        raise InputError(f"activation must be a name: one of {', '.join(ACTIVATIONS)}")
    activation, size = as_activation(activation).name, _size(model, width, hidden_layers)
    place, seed = device_for(device), int(as_rng(rng).integers(2**63))
    scene = scene if isinstance(scene, Scene) else read_scene(Path(scene))
    views = _training_views(scene, holdout_every)
    factor = usual_downscale(views) if downscale is None else as_count(downscale, "downscale")
    pixels = Pixels(views, factor)
    space, held_out = find_space(pixels), len(scene.train) + len(scene.test) - len(views)
    identity = [pixels.checksum, model, activation, size, seed]

    with with_gradients(), Team.joined(place) as team:
        path = None if checkpoint is None or team.rank else Path(checkpoint)
        check_outputs([path], scene.files)
        kept = path and Checkpoint(path, identity)
        earlier = None if checkpoint is None else team.leaders(kept and kept.read())
        if earlier:
            medium = RadianceField.from_file(earlier, place).medium
        else:
            medium = _untrained(model, activation, size, space, pixels, team, seed)
        trainer = Trainer(medium, space, pixels, team, seed)
        if earlier:
            resume(trainer, earlier)

        def result() -> RadianceField:
            done = trainer.progress
            where = str(place) + (f", in {team.size} processes" if team.size > 1 else "")
            report = Report(factor, held_out, done.step, done.seconds, where, done.psnr)
            return RadianceField(medium, space, pixels.cameras, report)

        def save() -> None:
            if kept and not trainer.is_growing:
                kept.write(result().to_file(), trainer)

        def label() -> str:
            return f"step {trainer.progress.step:,}, {trainer.progress.psnr:.1f} dB"

        shown = progress and not team.rank
        with budget.spending(trainer.progress, save, label, shown, team.latest) as shares:
            for share in shares:
                trainer.step(share)
    field = result()
    field.medium.requires_grad_(False).zero_grad()
    warn_of(field.warnings)
    return field


def _size(model: str, width: int | None, layers: int | None) -> tuple[int, int]:
    usual_width, usual_layers = MEDIA[model].usual_size
    return (
        as_count(usual_width if width is None else width, "width", MOST_WIDTH),
        as_count(usual_layers if layers is None else layers, "hidden_layers", MOST_LAYERS),
    )


def _training_views(scene: Scene, every: int) -> Sequence[View]:
    if as_count(every, "holdout_every", least=0) == 1:
        raise InputError("holding out every view leaves nothing to train on; give 0, or 2 or more")
    views = list(scene.train)
    if not scene.test and 0 < every <= len(views):
        del views[::every]
    if len(views) < FEWEST_VIEWS:
        raise InputError(
            f"too few views: it needs {FEWEST_VIEWS} to train on, and has {len(views)}"
        )
    return views


def _untrained(
    model: str,
    activation: str,
    size: tuple[int, int],
    space: Space,
    pixels: Pixels,
    team: Team,
    seed: int,
) -> Medium:
    """A plain network gets the cells that a short run with voxels finds anything in."""
    rng, lattice = np.random.default_rng(seed), Lattice.whole(FIRST_SIDE, team.device)
    head = (activation, size) if model == "hybrid" else ("sinc", Voxels.usual_size)
    voxels = Voxels.untrained(lattice, *head, rng)
    if not pixels.has_alpha:
        voxels.sky = sky_network(np.median(pixels.batch(4096, rng)[2][:, :3], axis=0), rng)
    voxels.to(team.device)
    if model == "hybrid":
        return voxels
    trainer, footprint = Trainer(voxels, space, pixels, team, seed), space.footprint(pixels.cameras)
    trainer.growth = Growth(Plain.finest * footprint, is_eager=True)
    for _ in range(SCOUTING_STEPS):
        trainer.step(0.0)
    plain = Plain.untrained(voxels.lattice, footprint, activation, size, rng)
    plain.sky = copy.deepcopy(voxels.sky)  # A copy is free of the first run's hooks.
    return plain.to(team.device)
