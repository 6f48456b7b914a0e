"""`train_denoiser`: teach a `Denoiser` with clean images, to which it adds the noise."""

import math
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from sincfit.nn.denoiser import MOST_CHANNELS, WHITES, Denoiser, Levels, mirrored
from sincfit.nn.optimiser import NaturalGradient
from sincfit.nn.tensors import as_array, as_tensor, choose_device, with_gradients
from sincfit.support.arrays import as_positive
from sincfit.support.errors import InputError, TrainingError, naming
from sincfit.support.options import Seed, as_count, as_rng
from sincfit.support.progress import progress_bar

CROP, BATCH_PIXELS = 32, 4096
SURVEY_BATCHES = 32
MEASURE_EVERY = 8  # steps between updates of the curvature
DAMPING, MOST_CHANGE = 0.1, 0.2


def train_denoiser(
    images: Iterable[ArrayLike | Tensor],
    *,
    noise: float,
    clip: bool | None = None,
    patch: int = 7,
    width: int = 64,
    activation: str = "dirichlet",
    bandwidth: int = 15,
    steps: int = 1000,
    rate: float = 0.1,
    device: str | torch.device | None = None,
    progress: bool = False,
    rng: Seed = 0,
) -> Denoiser:
    """Train a `Denoiser` to remove white Gaussian noise from images like these.

    Parameters
    ----------
    images : clean images of any sizes, each (rows, columns) or (rows, columns, channels), in a
        list or stacked along the first axis.
    noise : the noise's standard deviation, in the images' units: 25, say, for 8 bits.
    clip : whether noisy values are cut off at black and white, as in a file. By default both
        cases are learned. Only uint8, uint16 and floats from 0 to 1 have a white.
    patch, width : the side of a patch, and the number of hidden units.
    activation, bandwidth : "dirichlet" with an odd number of frequencies, or "relu".
    steps, rate : the number of batches, each of about 4,096 pixels, and the first steps' length.
    device : by default CUDA or MPS when there is one. The result stays there, frozen.
    progress : show a bar on standard error.
    rng : seeds the weights, the batches and the noise.
    """
    noise, rate = as_positive(noise, "noise"), as_positive(rate, "rate")
    steps, place = as_count(steps, "steps"), choose_device(device)
    generator = as_rng(rng)
    crops = _Crops(_as_images(images, as_count(patch, "patch")), generator)
    shape: dict[str, Any] = {"patch": patch, "width": width, "bandwidth": bandwidth}
    levels = crops.levels(noise)
    if clip and levels.white is None:
        raise InputError("clip needs a white; give uint8, uint16 or floats from 0 to 1")

    with with_gradients(), progress_bar("training", steps, progress) as advance:
        model = Denoiser(crops.channels, activation=activation, rng=generator, **shape).to(place)
        model.levels = levels
        optimiser = NaturalGradient([model.hidden, model.output], [1, 1])
        optimiser.damping = DAMPING
        for step in range(steps):
            noisy, clean = (as_tensor(each, place) for each in crops.pair(levels, clip, patch - 1))
            with nullcontext() if step % MEASURE_EVERY else optimiser.measuring():
                loss = (model.restore(noisy) - clean).square().mean()
                loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step(rate * (1 - step / steps), MOST_CHANGE, loss.detach())
            advance(1)
    if not all(each.isfinite().all() for each in model.parameters()):
        raise TrainingError("the training diverged; lower the rate")
    return model.requires_grad_(False).eval()


class _Crops:
    """Random squares of the images, which stay in their own type and are never copied whole."""

    def __init__(self, images: list[NDArray[Any]], rng: np.random.Generator) -> None:
        self.images, self.rng, self.channels = images, rng, images[0].shape[2]
        self.sizes = np.array([image.shape[:2] for image in images])
        self.side = min(CROP, int(self.sizes.min()))
        self.shares = self.sizes.prod(axis=1) / self.sizes.prod(axis=1).sum()

    def draw(self) -> NDArray[np.float64]:
        side = self.side
        chosen = self.rng.choice(len(self.images), BATCH_PIXELS // side**2, p=self.shares)
        corners = self.rng.integers(self.sizes[chosen] - side + 1)
        places = zip(chosen, corners, strict=True)
        return np.array([self.images[i][r : r + side, c : c + side] for i, (r, c) in places], float)

    def levels(self, noise: float) -> Levels:
        sample = np.array([self.draw() for _ in range(SURVEY_BATCHES)])
        first, white = self.images[0], WHITES.get(self.images[0].dtype.name)
        if first.dtype.kind == "f" and all(0 <= a.min() <= a.max() <= 1 for a in self.images):
            white = 1.0
        if white and noise > 2 * white:
            raise InputError(f"noise is {noise:g} and white {white:g}; give both the same units")
        return Levels(float(sample.mean()), math.hypot(sample.std(), noise), noise, white)

    def pair(self, levels: Levels, clip: bool | None, margin: int) -> list[NDArray[np.float64]]:
        """A noisy batch with the margin that an image's edge would get, and the clean one."""
        clean = self.draw()
        noisy = clean + self.rng.normal(0, levels.noise or 0, clean.shape)
        if levels.white and (clip or clip is None):
            cut = noisy if clip else noisy[::2]
            cut.clip(0, levels.white, out=cut)
        around = mirrored(slice(0, self.side), margin, self.side)
        pair = noisy[:, around[:, None], around], clean
        return [(each - levels.mean) / levels.spread for each in pair]


def _as_images(images: Iterable[ArrayLike | Tensor], patch: int) -> list[NDArray[Any]]:
    if not np.iterable(images):
        raise InputError("images must be a list or a stack of arrays")
    found = []
    for index, image in enumerate(images):
        with naming(f"image {index}"):
            found.append(_as_image(image, patch))
    if not found:
        raise InputError("there are no images; give at least one")
    if len({(each.shape[2], WHITES.get(each.dtype.name)) for each in found}) > 1:
        raise InputError("the images differ in channels or in depth; convert them to one kind")
    return found


def _as_image(image: ArrayLike | Tensor, patch: int) -> NDArray[Any]:
    values = as_array(image, "it")
    pixels = values[..., None] if values.ndim == 2 else values
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= MOST_CHANNELS:
        raise InputError(
            f"its shape is {values.shape}; give (rows, columns) or (rows, columns, up to "
            f"{MOST_CHANNELS} channels), and put a single image in a list"
        )
    if min(pixels.shape[:2]) < patch:
        raise InputError(
            f"its shape, {values.shape}, is less than a patch; lower patch, or if you gave a "
            "single image, put it in a list"
        )
    if not np.isfinite([pixels.min(), pixels.max()]).all():
        raise InputError("it holds NaN or infinity; fill or crop those pixels")
    return pixels
