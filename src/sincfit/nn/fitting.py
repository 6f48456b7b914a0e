"""`sincfit.nn.fit`: from samples to a trained field."""

import math
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from sincfit.nn import recipe as recipes
from sincfit.nn.activations import ActivationLike
from sincfit.nn.budget import Budget
from sincfit.nn.checkpoints import Checkpoint
from sincfit.nn.encodings import Encoding, as_encoding
from sincfit.nn.field import Field, Layout
from sincfit.nn.network import CALIBRATION_POINTS, Network
from sincfit.nn.objective import Batches, Loss, Objective
from sincfit.nn.report import Report
from sincfit.nn.samples import Grid, Samples
from sincfit.nn.survey import Survey, survey
from sincfit.nn.tensors import as_tensor, choose_device, column_names, with_gradients
from sincfit.nn.training import Trainer
from sincfit.support.arrays import as_positives
from sincfit.support.errors import InputError
from sincfit.support.files import check_outputs
from sincfit.support.options import Seed, as_count, as_rng
from sincfit.support.reports import warn_of

NOISY_HOLDOUT = 0.1
UNEXPLAINED = 0.8  # A loss above this share of the variance earns a warning.


def fit(
    x: ArrayLike | Tensor | Grid,
    y: ArrayLike | Tensor,
    *,
    activation: ActivationLike = "sinc",
    width: int = 256,
    hidden_layers: int = 4,
    encoding: str | Encoding | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    loss: Loss | None = None,
    holdout: float | None = None,
    smooth: bool | None = None,
    frequency: ArrayLike | None = None,
    rate: float = 1.0,
    batch: int | None = None,
    checkpoint: str | PathLike[str] | None = None,
    device: str | torch.device | None = None,
    compile: bool = False,
    mixed_precision: bool = False,
    rng: Seed = 0,
    progress: bool = False,
) -> Field:
    """Train a coordinate network on samples, and return it as a function in their units.

    Parameters
    ----------
    x : coordinates, (n,) or (..., dimensions); or a `Grid`, for the cells of an array.
    y : a value, or a row of channels, for each. NaN marks a missing one.
    activation : "sinc", "sine", "gaussian", "gabor", "finer", "hermite", "relu", or your own.
    width, hidden_layers : the size of the network.
    encoding : "sinc", "fourier" or "random", or an `Encoding`, to put in front of it.
    steps, seconds : training ends when either is spent. By default it takes ten passes over the
        samples, but 300 to 3,000 steps.
    loss : a function of (field, x, y) for a batch in your units, instead of the squared error.
    holdout : a share of the samples to keep aside. Training stops when their error stops falling.
        A tenth by default if noise is to be left unfitted.
    smooth : whether to leave noise unfitted. By default yes, unless the samples fill a grid of two
        or more dimensions, as an image's do.
    frequency : the first layer's highest, in cycles per unit of each coordinate; found by default.
    rate : a factor on the chosen learning rates.
    batch : the samples in a step.
    checkpoint : a file that the run is saved to as it goes, and resumes from if it exists.
    device : CUDA or MPS by default, when there is one.
    compile, mixed_precision : use `torch.compile`, and bfloat16 in the hidden layers.
    rng : seeds the weights and the batches.
    progress : show a bar on standard error if it takes a while.

    Raises `TrainingError` if training keeps diverging, and warns with `FitWarning` if the network
    has learnt little.

    Examples
    --------
    >>> t = np.linspace(0, 6, 100)
    >>> field = fit(t, np.sin(t), width=32, steps=100)
    >>> print(field(np.pi, nu=1).round(2))
    -1.0
    """
    budget = Budget.of(steps, seconds)
    if holdout is not None and not 0 <= holdout <= 0.5:
        raise InputError(f"holdout must be a share from 0 to 0.5, not {holdout}")
    if compile and loss is not None:
        raise InputError("compile is for the default loss, as it allows no second derivatives")
    if isinstance(loss, torch.nn.modules.loss._Loss):
        raise InputError("loss takes (field, x, y); give lambda field, x, y: loss(field(x), y)")
    check_outputs([None if checkpoint is None else Path(checkpoint)], [])
    place, generator = choose_device(device), as_rng(rng)
    samples = Samples(x, y, is_custom=loss is not None)
    found = _surveyed(samples, False if loss else smooth, frequency, generator)

    with with_gradients():
        network = Network(
            samples.inputs,
            samples.channels,
            activation=activation,
            width=width,
            hidden_layers=hidden_layers,
            encoding=as_encoding(encoding, samples.inputs, found.frequency.max(), generator),
            rng=None,
        ).to("cpu", torch.float32)
        recipe = recipes.Recipe.of(found, len(samples), network, rate, loss is not None)
        rows = generator.choice(len(samples), min(len(samples), CALIBRATION_POINTS), replace=False)
        points = as_tensor(samples.scaled(rows)[0])
        network.calibrate(points, recipe.frequency, roughness=recipe.roughness, rng=generator)
        network.to(place).layers[0].requires_grad_(not recipes.keeps_first_layer(network))
        field = Field(network, samples.scaling, _layout(x, samples))

        usual = recipes.CUDA_BATCH if place.type == "cuda" else recipes.BATCH
        size = usual if batch is None else as_count(batch, "batch")
        if holdout is None:
            holdout = NOISY_HOLDOUT if found.noise else 0.0
        batches = Batches(len(samples), size, holdout, int(generator.integers(2**63)))
        if steps is None and seconds is None:
            budget = Budget(recipe.default_steps(batches.size), math.inf, budget.began)
        objective = Objective(field, samples, batches, loss, compile)
        if loss is not None and samples.is_constant:
            objective.find_scale()
        trainer = Trainer(objective, recipe, mixed_precision)
        identity = [samples.checksum, network.settings(), repr(recipe), batches.seed, holdout]
        kept = None if checkpoint is None else Checkpoint(Path(checkpoint), identity)
        trainer.run(budget, kept, progress)

    field.requires_grad_(False).eval().zero_grad()
    field.report = _report(trainer)
    warn_of(field.report.warnings)
    return field


def _layout(x: object, samples: Samples) -> Layout:
    grid, columns = x.shape if isinstance(x, Grid) else None, column_names(x)
    return Layout(samples.is_flat, samples.has_channels, grid, columns)


def _surveyed(
    samples: Samples, smooth: bool | None, frequency: ArrayLike | None, rng: np.random.Generator
) -> Survey:
    found = survey(samples, smooth, rng)
    if frequency is None:
        return found
    stated = as_positives(frequency, "frequency", samples.inputs)
    return Survey(stated * samples.scaling.radius, found.noise, is_stated=True)


def _report(trainer: Trainer) -> Report:
    objective, progress = trainer.objective, trainer.progress
    samples, is_custom, doubts = objective.samples, objective.custom is not None, []
    if is_custom and progress.best_loss >= progress.first_loss:
        doubts.append("the loss did not fall; check that it depends on the field")
    if (
        not is_custom
        and not samples.is_constant
        and progress.best_loss > UNEXPLAINED * objective.variance()
    ):
        doubts.append(
            "the network explains little of the values: they may be noise, be sampled too "
            "sparsely, or need more steps or a wider network"
        )
    return Report(
        samples=len(samples),
        skipped=samples.given - len(samples),
        held_out=objective.batches.held_out,
        steps=progress.step,
        seconds=progress.seconds,
        device=str(objective.device),
        stopped=progress.stopped,
        recoveries=progress.recoveries,
        frequency=(np.array(trainer.recipe.frequency) / samples.scaling.radius).tolist(),
        noise=trainer.recipe.noise,
        loss=progress.best_loss,
        error=[] if is_custom else objective.errors(),
        warnings=doubts,
    )
