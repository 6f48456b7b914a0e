"""The steps that fit a medium to pixels."""

import math
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sincfit.nerf.growth import Growth, used_places
from sincfit.nerf.medium import Light, Medium
from sincfit.nerf.pixels import Pixels
from sincfit.nerf.space import Arcs, Space
from sincfit.nerf.team import Team
from sincfit.nn.optimiser import NaturalGradient
from sincfit.nn.tensors import as_tensor
from sincfit.support.errors import TrainingError

CUDA_FACTOR, CORNERS_A_SAMPLE = 16, 16  # A step reads every corner, so many need more samples.
FEWEST_RAYS, RAY_COST = 128, 2  # The cost is in samples.
NETWORK_RATE, MOST_CHANGE, DAMPING, REFRESH = 0.02, 0.1, 0.01, 10
FULL_RATE, LAST_RATE = 0.2, 0.03  # the share of the budget before rates fall, and where they end
SPREAD = 0.007  # the penalty on the distances between the places where a ray gathers light
NEARNESS, NEAR_ANGLE = 0.01, 0.15  # that on light from beside the camera, which others cannot check


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    stage: int = 0
    stage_began: int = 0
    rays: int = FEWEST_RAYS  # in the next step
    error: float = 0.0  # a running mean of the squared error

    @property
    def psnr(self) -> float:
        return -10 * math.log10(max(self.error, 1e-10))


class Trainer:
    def __init__(self, medium: Medium, space: Space, pixels: Pixels, team: Team, seed: int) -> None:
        self.medium, self.pixels = medium, pixels
        self.team, self.seed, self.progress = team, seed, Progress()
        self.origins = space.origins(pixels.cameras, team.device)
        self.growth = Growth(medium.finest * space.footprint(pixels.cameras))
        networks = medium.networks().values()
        scales = [
            scale
            for each in networks
            for scale in [each.activation.spread / each.activation.omega] * each.hidden_layers + [1]
        ]
        self.optimiser = NaturalGradient([x for each in networks for x in each.linears()], scales)
        self.optimiser.damping = DAMPING
        self.is_growing = False  # While it is, its state does not match the medium's.
        self._begin_stage()

    def step(self, share: float) -> None:
        progress, optimiser = self.progress, self.optimiser
        steps = progress.step - progress.stage_began
        visits = steps * self._samples * self.team.size / self._occupied
        if self.medium.grows and self.growth.is_due(progress.stage, share, steps, visits):
            self._grow()
        rng = np.random.default_rng([self.seed, progress.step, self.team.rank])
        measures = progress.step < 3 or progress.step % REFRESH == 0
        with optimiser.measuring() if measures else nullcontext():
            light, misses = self._misses(rng)
            error = misses.square().mean()
            (error + self._penalty(light, rng) / len(misses)).backward()  # type: ignore[no-untyped-call]
        if not math.isfinite(error.item()):
            raise TrainingError("the loss is no longer finite; try another activation or seed")
        if measures and self.team.size > 1:
            optimiser.restore(self.team.leaders(optimiser.state()))
        self._descend(LAST_RATE + (1 - LAST_RATE) * min((1 - share) / (1 - FULL_RATE), 1))
        places = used_places(light)
        self.last_used.view(-1)[self.medium.lattice.numbers(places)] = progress.step
        progress.step += 1
        progress.error += (error.item() - progress.error) * max(0.02, 2 / (progress.step + 1))
        cost = len(light.weights) + RAY_COST * len(misses)
        progress.rays = max(round(progress.rays * (self._samples / cost) ** 0.3), FEWEST_RAYS)

    def state(self) -> dict[str, Tensor]:
        used = self.last_used[self.medium.lattice.occupied]
        return self.optimiser.state() | {"last_used": used, "powers": self.powers}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.last_used[self.medium.lattice.occupied] = state["last_used"].to(self.team.device)
        self.powers.copy_(state["powers"])
        self.optimiser.restore(state)

    def _begin_stage(self) -> None:
        medium, device = self.medium, self.team.device
        self.powers = torch.zeros(medium.corners, 3, device=device)
        self.last_used = torch.zeros_like(medium.lattice.occupied, dtype=torch.int32)
        self._occupied = int(medium.lattice.occupied.count_nonzero())
        usual = medium.samples_a_step * (CUDA_FACTOR if device.type == "cuda" else 1)
        self._samples = max(usual, medium.corners // CORNERS_A_SAMPLE)
        self._render = self.team.averaging(medium)

    def _grow(self) -> None:
        progress = self.progress
        # What was used only early in the stage was fog.
        used = self.team.greatest(self.last_used) >= (progress.stage_began + progress.step) / 2
        used &= self.medium.lattice.occupied  # Rounding puts a few samples next door.
        del self._render  # Its hooks must leave the weights before new ones are put on.
        self.is_growing = True
        self.medium.move_to(self.growth.next(self.medium.lattice, used))
        self._begin_stage()
        progress.stage, progress.stage_began = progress.stage + 1, progress.step
        self.is_growing = False

    def _misses(self, rng: np.random.Generator) -> tuple[Light, Tensor]:
        device = self.team.device
        views, directions, rgba = self.pixels.batch(self.progress.rays, rng)
        origins = self.origins.index_select(0, torch.from_numpy(views).to(device))
        chance, target = as_tensor(rng.random((len(views), 4)), device), as_tensor(rgba, device)
        light: Light = self._render(Arcs.of(origins, as_tensor(directions, device)), chance[:, 0])
        if self.medium.sky is not None:
            return light, light.colour - target[:, :3]
        # A random colour behind each ray leaves emptiness as the only way to match alpha 0.
        behind = (target[:, 3:] - light.opacity[:, None]) * chance[:, 1:]
        return light, light.colour - target[:, :3] * target[:, 3:] + behind

    def _penalty(self, light: Light, rng: np.random.Generator) -> Tensor:
        """The spread is Mip-NeRF 360's distortion (Barron and others, 2022)."""
        samples, weights, lattice = light.samples, light.weights, self.medium.lattice
        gaps = samples.steps * samples.before(weights) - samples.before(weights * samples.steps)
        # Over the opacity, or it would pay to be transparent.
        spreads = samples.total(weights * (2 * gaps + weights / 3)) / (light.opacity + 0.02)
        nearness = torch.exp(-((samples.steps * (lattice.step / NEAR_ANGLE)) ** 2))
        penalty = SPREAD * lattice.step * spreads.sum() + NEARNESS * weights @ nearness
        return penalty + self.medium.roughness(light, rng)

    @torch.no_grad()
    def _descend(self, pace: float) -> None:
        self.optimiser.step(
            pace * NETWORK_RATE, pace * MOST_CHANGE, torch.tensor(math.inf, device=self.team.device)
        )
        self.medium.descend(self.powers, pace)
