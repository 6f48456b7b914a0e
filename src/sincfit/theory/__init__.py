"""Sampling theory for activations: what their shifts can represent, and networks built on that."""

from sincfit.theory.analysis import analyse, compare
from sincfit.theory.approximation import Approximation, approximate, predict_error
from sincfit.theory.construction import build_network, to_torch
from sincfit.theory.result import Analysis, Comparison

__all__ = [
    "Analysis",
    "Approximation",
    "Comparison",
    "analyse",
    "approximate",
    "build_network",
    "compare",
    "predict_error",
    "to_torch",
]
