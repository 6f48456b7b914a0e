"""What kind of motion a trace shows, with its Lyapunov exponent and correlation dimension."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sincfit.embedding.choices import singular_values
from sincfit.embedding.correlation import correlation_dimension
from sincfit.embedding.estimates import Estimate
from sincfit.embedding.forecasts import Forecast
from sincfit.embedding.hankel import Modes
from sincfit.embedding.lyapunov import PASSES, lyapunov_exponent
from sincfit.embedding.track import Track

Behaviour = Literal["chaotic", "regular", "noise", "unclear"]

# Shares of the attractor's size: passes should be within the first, and must be within the second.
NEAR, FAR = 0.06, 0.1
# In errors of the curve: passes should be over the first apart, and must be over the second.
CLEAR, BURIED = 3.3, 0.8
# Noise in the offsets lowers the exponent. A longer window averages it, as more passes do in a map.
LONGER, MORE = (2, 4), (4, 12)
MOST_ITERATES = 5000  # Among more, even those passes would lie within the noise.
SIGNIFICANT = 2.0
TOO_SHORT = "the record is too short"


@dataclass(frozen=True)
class Findings:
    behaviour: Behaviour
    lyapunov: Estimate
    correlation_dimension: Estimate

    @classmethod
    def none(cls, behaviour: Behaviour, reason: str) -> "Findings":
        return cls(behaviour, Estimate(reason=reason), Estimate(reason=reason))


def measure(track: Track, ahead: Forecast, window: float, unfolding: int, step: float) -> Findings:
    """`unfolding` delay coordinates leave no false neighbours; `step` is in the user's time."""
    states = _states(track, window, unfolding)
    if ahead.is_lasting:
        # No error grows e-fold by the far horizon, and along a flow none shrinks.
        steady = Estimate(0.0, 1 / ahead.horizons[1], ahead.horizons).scaled(step, 1 / step)
        return Findings("regular", steady, correlation_dimension(states))
    rate, distance = lyapunov_exponent(states)
    if distance > FAR * states.size:
        return Findings.none("unclear", f"{TOO_SHORT} for its passes to come close")
    if not ahead.is_nonlinear:
        return Findings.none("unclear", "neighbours predict little better than they would in noise")
    dimension, change = correlation_dimension(states), 0.0
    for retried, further in _retries(track, states, window, unfolding, distance):
        rate, distance, change = retried, further, retried.value - rate.value
    if track.discrete and not change:
        # Sparse samples of a flow have few false neighbours before they are fully unfolded.
        longer, further = lyapunov_exponent(_states(track, window + 1, unfolding))
        change = longer.value - rate.value if math.isfinite(further) else 0.0
    is_growing = rate.value > max(SIGNIFICANT * rate.error, abs(change))
    # On simulated flows the bias grew with what the neighbours failed to predict.
    error = math.hypot(rate.error, change, rate.value * ahead.ratio / 2)
    rate = replace(rate, error=error).scaled(step, 1 / step)
    if distance < BURIED * track.error:
        return Findings("unclear", rate.withheld(f"{TOO_SHORT} or too noisy"), dimension)
    if not is_growing:
        return Findings("unclear", rate.withheld("neighbours part at no steady rate"), dimension)
    return Findings("chaotic", rate, dimension)


def _retries(
    track: Track, states: Track, window: float, unfolding: int, distance: float
) -> Iterator[tuple[Estimate, float]]:
    """Estimates from passes that lie further apart, until they are clear of the noise."""
    for longer, more in zip(LONGER, MORE, strict=True):
        if distance > CLEAR * track.error or 2 * longer * window > track.longest_stretch:
            return
        if track.discrete:
            rate, distance = lyapunov_exponent(states.excerpt(MOST_ITERATES), more * PASSES)
        else:
            rate, distance = lyapunov_exponent(_states(track, longer * window, unfolding))
        if distance > NEAR * states.size:
            return
        yield rate, distance


def _states(track: Track, window: float, unfolding: int) -> Track:
    modes = Modes.over(track, window)
    count = singular_values(modes.strengths, 0.0, unfolding).choice
    return modes.coordinates(track, int(count))
