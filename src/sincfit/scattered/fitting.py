"""`sincfit.fit` for points in two or three dimensions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sincfit.scattered.layer import FEWEST_PLACES, fit_layer, require_enough
from sincfit.scattered.result import ScatteredFit
from sincfit.signals.channel import LARGEST
from sincfit.signals.inputs import Measurements
from sincfit.signals.outliers import missing_value_codes
from sincfit.support.arrays import Floats, Mask, as_positives
from sincfit.support.errors import InputError, naming
from sincfit.support.progress import progress_bar
from sincfit.support.threads import one_blas_thread

STRAY = 6.0  # in lengths of the rest of the survey


def fit_scattered(
    given: Measurements, bandwidth: ArrayLike | None, keep_outliers: bool, progress: bool
) -> ScatteredFit:
    x, axes = given.places, given.axes
    stated = None if bandwidth is None else as_positives(bandwidth, "bandwidth", len(axes))
    placed, box = extent(x, axes)
    unit = np.where(placed[:, None], (x - box[0]) / (box[1] - box[0]), np.nan)
    cycles = (box[1] - box[0]) * (np.inf if stated is None else stated)
    layers = []
    with one_blas_thread(), progress_bar("fitting", len(given.names), progress) as advance:
        for name, values, errors in given.channels():
            with naming(name):
                layers.append(fit_layer(unit, values, errors, cycles, keep_outliers, advance))
    limit = None if stated is None else tuple(stated.tolist())
    return ScatteredFit(x, given.values, box, tuple(layers), axes, given.names, limit)


def extent(x: Floats, axes: Sequence[str]) -> tuple[Mask, Floats]:
    """The rows that have a place, and the low and the high corner of the box around them."""
    placed = np.asarray(np.isfinite(x).all(axis=1))
    if placed.sum() < FEWEST_PLACES:
        require_enough(x[placed])
    for column in x.T:
        placed[placed] = ~(missing_value_codes(column[placed]) | _is_stray(column[placed]))
    box = np.array([[column.min(), column.max()] for column in x[placed].T]).T
    for name, low, high in zip(axes, *box, strict=True):
        if low == high:
            raise InputError(f"{name} is {low:g} at every point; leave that coordinate out")
        if max(-low, high) > LARGEST or high - low < 1 / LARGEST:
            raise InputError(f"{name} is past floating point's reach; rescale it")
    box.flags.writeable = False
    return placed, box


def _is_stray(along: Floats) -> Mask:
    """A few points very far from the rest, such as the (0, 0) of a receiver with no fix."""
    usual = along[along != 0] if np.count_nonzero(along) > len(along) / 2 else along
    few = max(len(usual) // 33, 1)
    low, high = np.partition(usual, [few, -1 - few])[[few, -1 - few]]
    count = 0
    while True:  # The survey grows by the points in reach, as sparse ones around a dense site are.
        reach = STRAY * (high - low) or np.inf
        is_near = (along >= low - reach) & (along <= high + reach)
        near = along[is_near]
        if len(near) in (count, len(along)):
            return np.asarray(~is_near)
        low, high, count = near.min(), near.max(), len(near)
