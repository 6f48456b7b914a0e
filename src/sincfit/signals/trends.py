"""Trying a polynomial where the curve bends too slowly for a band to describe it well."""

from dataclasses import replace

import numpy as np

from sincfit.signals.model import Model, best_of
from sincfit.signals.prior import QUIET

HIGHEST_DEGREE = 5
# The fall in χ² that one more degree must bring.
WORTH_A_DEGREE = 8.0


def with_trend(model: Model) -> Model:
    """The model with a polynomial in place of its band, if the evidence prefers that."""
    samples = model.window.samples
    # With no noise to hide in, even a parabola takes many modes.
    most = (HIGHEST_DEGREE + 2) * (5 if model.is_exact else 1)
    highest = min(HIGHEST_DEGREE, (len(samples) - 1) // 2)
    if not 0.8 < model.wave_freedom < most or highest < 2:
        return model
    powers = np.vander(2 * samples.t - 1, highest + 1, increasing=True)[:, 2:]
    root = np.sqrt(samples.weight / model.solution.variance)
    orthonormal = np.linalg.qr(np.hstack([model.free.T, powers]) * root[:, None])[0]
    gains = ((samples.y * root) @ orthonormal[:, len(model.free) :]) ** 2
    if len(gains) < powers.shape[1]:
        return model
    degree = 2 + int(np.argmax(np.cumsum(gains - WORTH_A_DEGREE)))
    return best_of(model, model.window.fit(model.clock, replace(model.terms, degree=degree), QUIET))
