"""Surfaces as zero sets of band-limited functions: lift the points, then use linear algebra."""

from sincfit.lifting.anchors import choose_anchors, interpolate
from sincfit.lifting.denoising import denoise
from sincfit.lifting.features import (
    dirichlet_kernel,
    feature_map,
    feature_rank,
    samples_needed,
    union_bandwidth,
)
from sincfit.lifting.function import BandLimited, random_shape
from sincfit.lifting.learning import Learned, learn
from sincfit.lifting.recovery import recover, sum_of_squares
from sincfit.lifting.shapes import fit_shape

__all__ = [
    "BandLimited",
    "Learned",
    "choose_anchors",
    "denoise",
    "dirichlet_kernel",
    "feature_map",
    "feature_rank",
    "fit_shape",
    "interpolate",
    "learn",
    "random_shape",
    "recover",
    "samples_needed",
    "sum_of_squares",
    "union_bandwidth",
]
