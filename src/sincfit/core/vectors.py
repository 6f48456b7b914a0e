"""Rows of vectors, which lie along the last axis."""

import numpy as np

from sincfit.support.arrays import Floats


def dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", first, second))


def unit(vectors: Floats) -> Floats:
    """Zero vectors stay zero."""
    return np.asarray(vectors / np.sqrt(dots(vectors, vectors)).clip(1e-300)[..., None])
