"""Coordinate networks for PyTorch, and a trainer that needs no tuning."""

# ruff: noqa: E402
from sincfit.support.errors import require_extra

require_extra("torch", "torch", "a network")

from sincfit.nn.activations import Activation, Finer, Gabor, Gaussian, Hermite, ReLU, Sinc, Sine
from sincfit.nn.cardinal import sinc
from sincfit.nn.denoiser import Denoiser
from sincfit.nn.denoiser_training import train_denoiser
from sincfit.nn.encodings import FourierEncoding, RandomFourierEncoding, SincEncoding
from sincfit.nn.field import Field
from sincfit.nn.fitting import fit
from sincfit.nn.network import Network
from sincfit.nn.samples import Grid

__all__ = [
    "Activation",
    "Denoiser",
    "Field",
    "Finer",
    "FourierEncoding",
    "Gabor",
    "Gaussian",
    "Grid",
    "Hermite",
    "Network",
    "RandomFourierEncoding",
    "ReLU",
    "Sinc",
    "SincEncoding",
    "Sine",
    "fit",
    "sinc",
    "train_denoiser",
]
