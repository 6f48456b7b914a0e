"""The training loop: its budget, its guard against divergence, and its checkpoints."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from sincfit.nn.budget import Budget
from sincfit.nn.checkpoints import Checkpoint, resume
from sincfit.nn.objective import Objective
from sincfit.nn.optimiser import NaturalGradient
from sincfit.nn.recipe import Recipe
from sincfit.nn.tensors import tensors_under, under
from sincfit.support.errors import TrainingError

CHECK_STEPS, HELD_OUT_CHECK_STEPS = 16, 8
MOST_RECOVERIES = 5
PATIENCE, COOLING = 96, 32  # steps
SIGN_RATE = 2e-3
EXACT = 1e-11  # a scaled squared error that float32 cannot improve on
CURE = "check that it has finite gradients, and selects the rows whose y is not NaN"
KEEPS_DIVERGING = f"the loss keeps diverging; {CURE}"


@dataclass
class Progress:
    first_loss: float
    best_loss: float
    step: int = 0
    seconds: float = 0.0
    best_step: int = 0
    recoveries: int = 0
    damping: float = 1.0
    last_step: float = math.inf  # set once the held-out loss has stopped falling
    stopped: str = ""


class Trainer:
    def __init__(self, objective: Objective, recipe: Recipe, mixed_precision: bool) -> None:
        self.objective, self.recipe, self.mixed_precision = objective, recipe, mixed_precision
        self.network = objective.field.network
        self.optimiser = NaturalGradient(list(self.network.linears()), recipe.scales(self.network))
        # An activation may have parameters of its own, which have no Kronecker factors.
        self.others = [each for each in self.network.activation.parameters() if each.requires_grad]
        first = objective.watch()
        if not math.isfinite(first):
            raise TrainingError(f"the loss is not finite before any step; {CURE}")
        self.progress, self.best = Progress(first, first), self._weights()

    def run(self, budget: Budget, checkpoint: Checkpoint | None, shown: bool) -> None:
        def save() -> None:
            if checkpoint:
                checkpoint.write(self.objective.field.to_file(), self)

        if checkpoint:
            self._resume_from(checkpoint)
        progress = self.progress
        interval = HELD_OUT_CHECK_STEPS if self.objective.batches.held_out else CHECK_STEPS
        with budget.spending(progress, save, "training", shown) as shares:
            for spent in shares:
                if progress.stopped:
                    break
                self._step(min(1 - spent, (progress.last_step - progress.step) / COOLING))
                if progress.step % interval == 0:
                    self._check()
            self._finish()

    def state(self) -> dict[str, Tensor]:
        return {f"best.{key}": each for key, each in self.best.items()} | self.optimiser.state()

    def restore(self, state: dict[str, Tensor]) -> None:
        self.best = under("best.", state)
        self.optimiser.restore(state)

    def _resume_from(self, checkpoint: Checkpoint) -> None:
        if (saved := checkpoint.read()) is None:
            return
        # Code cannot be compared, but its loss for the untrained network can, noise allowed for.
        losses = [self.objective.watch() for _ in range(4)]
        stored = saved.settings["progress"]["first_loss"]
        if abs(losses[0] - stored) > 1e-3 * abs(stored) + 10 * (max(losses) - min(losses)):
            raise checkpoint.refusal()
        self.network.load_state_dict(tensors_under("network.", saved.arrays))
        resume(self, saved)

    def _step(self, left: float) -> None:
        progress, recipe, optimiser = self.progress, self.recipe, self.optimiser
        measures = progress.step < 3 or progress.step % recipe.refresh == 0 or not optimiser.factors
        device = self.objective.device.type
        with optimiser.measuring() if measures else nullcontext():
            with torch.autocast(device, torch.bfloat16, enabled=self.mixed_precision):
                loss = self.objective.at_step(progress.step, measures)
            loss.backward()  # type: ignore[no-untyped-call]
        loss, caution = loss.detach(), 3.0**-progress.recoveries
        if measures:
            share = loss.item() / progress.first_loss if progress.first_loss > 0 else 0
            progress.damping = recipe.damping(share)
        optimiser.damping = progress.damping
        pace = caution * min(left, (progress.step + 0.5) / 1.5)
        optimiser.step(pace * recipe.rate, pace * recipe.most_change, recipe.most_gain(loss))
        for each in self.others:
            if each.grad is not None:
                each.data -= pace * SIGN_RATE * each.grad.sign()
                each.grad = None
        progress.step += 1

    def _check(self) -> None:
        progress, loss = self.progress, self.objective.watch()
        if self._has_diverged(loss):
            self._recover()
        elif loss < progress.best_loss:
            progress.best_loss, progress.best_step, self.best = loss, progress.step, self._weights()
        if self.objective.custom is None and loss < EXACT:
            progress.stopped = "the fit is exact"
        elif progress.step >= progress.last_step:
            progress.stopped = "the error had stopped falling"
        elif (
            self.objective.batches.held_out
            and progress.last_step == math.inf
            and progress.step >= 1.5 * progress.best_step + PATIENCE
        ):
            # A few steps at a falling rate settle the noise that large steps leave.
            self.network.load_state_dict(self.best)
            progress.last_step = progress.step + COOLING

    def _has_diverged(self, loss: float) -> bool:
        """It has blown up, or has collapsed to about where it began."""
        first, best = self.progress.first_loss, self.progress.best_loss
        return not -math.inf < loss <= first + 3 * abs(first) or loss > first / 2 > 10 * best > 0

    def _recover(self) -> None:
        self.network.load_state_dict(self.best)
        self.optimiser.restore({})
        self.progress.recoveries += 1
        if self.progress.recoveries > MOST_RECOVERIES:
            raise TrainingError(KEEPS_DIVERGING)

    def _finish(self) -> None:
        progress, loss = self.progress, self.objective.watch()
        # A few watched samples cannot tell close losses apart, so then the last weights stay.
        leeway = 0 if self.objective.batches.held_out else abs(progress.best_loss) / 2
        if self._has_diverged(loss):
            self._recover()
            if progress.best_loss >= progress.first_loss:
                raise TrainingError(KEEPS_DIVERGING)
        elif loss > progress.best_loss + leeway:
            self.network.load_state_dict(self.best)
        else:
            progress.best_loss, progress.best_step, self.best = loss, progress.step, self._weights()

    def _weights(self) -> dict[str, Any]:
        return {name: values.clone() for name, values in self.network.state_dict().items()}
