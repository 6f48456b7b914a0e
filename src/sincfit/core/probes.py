"""Places to probe that cover a range evenly, need no seed, and are in step with no period."""

import numpy as np

from sincfit.support.arrays import Floats, Ints

GOLDEN = (5**0.5 - 1) / 2


def uneven_shares(count: int) -> Floats:
    """From 0 to 1, and well spread however few of the first are taken."""
    return np.asarray(np.arange(count) * GOLDEN % 1, float)


def spread_out(indices: Ints, most: int) -> Ints:
    """Up to `most` of the indices, at irregular spacings so that no period is in step with them."""
    if len(indices) <= most:
        return indices
    return np.asarray(indices[np.unique((uneven_shares(most) * len(indices)).astype(int))])
