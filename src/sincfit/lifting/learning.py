"""A function on a surface from noisy labels.

The weights have a Gaussian prior whose size falls with frequency. The rate of that fall, and each
channel's ratio of noise to signal, are those under which the labels are most likely.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sincfit.lifting.basis import Basis
from sincfit.lifting.function import BandLimited
from sincfit.lifting.inputs import Bandwidth, as_labels, as_points
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile
from sincfit.support.progress import progress_bar
from sincfit.support.reports import LISTED, listing

DECAYS = 0.0, 0.75, 1.5
# Relative to the largest eigenvalue. The Gram matrix's rounding sets the lower end.
PENALTIES = np.logspace(-12, 3, 121)
MIN_LABELS = 4


class Learned(BandLimited):
    """A function that `learn` fitted to noisy labels."""

    def __init__(self, basis: Basis, weights: Floats, noise: Floats, freedom: Floats) -> None:
        super().__init__(basis, weights)
        self._noise, self._freedom = (each.reshape(weights.shape[:-1]) for each in (noise, freedom))

    @property
    def noise(self) -> float | Floats:
        """Each channel's scatter about the function, with any detail too fine for the band."""
        return self._noise.copy()[()]

    @property
    def freedom(self) -> float | Floats:
        """Each channel's effective number of parameters."""
        return self._freedom.copy()[()]

    def to_file(self) -> ModelFile:
        model = super().to_file()
        arrays = {**model.arrays, "noise": self._noise.ravel(), "freedom": self._freedom.ravel()}
        return ModelFile("learned", model.settings, arrays)

    @classmethod
    def from_file(cls, model: ModelFile) -> "Learned":
        plain = BandLimited.from_file(model)
        return cls(plain._basis, plain._weights, model.arrays["noise"], model.arrays["freedom"])

    def __repr__(self) -> str:
        noise, freedom = (
            listing([f"{value:.3g}" for value in each.flat[:LISTED]], each.size)
            for each in (self._noise, self._freedom)
        )
        return f"{super().__repr__()}\n  noise {noise}; effective parameters {freedom}"


class _Ridge(NamedTuple):
    cost: float
    weights: Floats
    noise: Floats
    freedom: Floats


def learn(
    points: ArrayLike,
    labels: ArrayLike,
    bandwidth: Bandwidth,
    *,
    period: ArrayLike | None = None,
    progress: bool = False,
) -> Learned:
    """Fit noisy labels, one number or one row of channels per point, with nothing to tune.

    Beyond the points themselves, memory depends only on the bandwidth.
    """
    x = as_points(points)
    y = as_labels(labels, len(x))
    if len(x) < MIN_LABELS:
        raise InputError(
            f"{len(x)} labels cannot tell noise from signal; "
            f"give at least {MIN_LABELS}, or use interpolate"
        )
    basis = Basis.around(x, bandwidth, period)
    channels = y.reshape(len(x), -1).T
    means = channels.mean(axis=1)
    spreads = np.ptp(channels, axis=1)
    scaled = (channels - means[:, None]) / np.where(spreads > 0, spreads, 1)[:, None]
    sums, fits = basis.project(scaled, x), []
    with progress_bar("learning", len(DECAYS), progress) as advance:
        for values, vectors in _spectra(basis, x):
            fits.append(_ridge(values, vectors, sums, scaled))
            advance(1)
    best = min(fits, key=lambda fit: fit.cost)
    weights = best.weights * spreads[:, None]
    weights[:, basis.band.size // 2] += means
    return Learned(basis, weights.reshape(*y.shape[1:], -1), best.noise * spreads, best.freedom)


def _spectra(basis: Basis, points: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each prior: the scaled features' squared singular values, and their rows of weights."""
    few = len(points) < basis.band.size / 2
    matrix = basis.design(points) if few else basis.gram(points)
    for decay in map(basis.decay, DECAYS):
        if few:
            _, singular, rows = np.linalg.svd(matrix * decay, full_matrices=False)
            yield singular**2, rows * decay
        else:
            values, vectors = np.linalg.eigh(matrix * np.outer(decay, decay))
            yield np.maximum(values, 0), vectors.T * decay


def _ridge(values: Floats, vectors: Floats, sums: Floats, labels: Floats) -> _Ridge:
    count, totals = labels.shape[1], np.sum(labels**2, axis=1, keepdims=True)
    penalties, loads = PENALTIES[:, None] * values.max(), sums @ vectors.T
    # The subtraction cancels for clean labels, and leaves nothing at all for constant ones.
    misfits = np.maximum(totals - loads**2 @ (1 / (values + penalties)).T, 1e-13 * totals + 1e-300)
    costs = count * np.log(misfits) + np.log1p(values / penalties).sum(axis=1)
    best = np.arange(len(labels)), costs.argmin(axis=1)
    gains = 1 / (values + penalties[best[1]])
    noise = np.sqrt(misfits[best] / count)
    return _Ridge(float(costs[best].sum()), (loads * gains) @ vectors, noise, gains @ values)
