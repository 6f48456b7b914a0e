"""How well a track's past predicts its future, which tells order and chaos from noise."""

from dataclasses import dataclass

import numpy as np

from sincfit.core.probes import spread_out
from sincfit.embedding.hankel import Modes
from sincfit.embedding.neighbours import neighbours
from sincfit.embedding.track import Track

# In cycles: the past that is looked at, and how far ahead.
PAST, NEAR, FAR = 1.0, (0.5, 1.0, 2.0), 12.0
MODES, MOST_POINTS, REFERENCES, NEIGHBOURS = 8, 2**13, 600, 10


@dataclass(frozen=True)
class Forecast:
    """Mean errors, over the track's own mean deviation."""

    near: float  # half a cycle ahead
    far: float  # many cycles ahead
    horizons: tuple[float, float]  # of those two, in steps
    ratio: float  # at its lowest, the error with neighbours over that of a linear filter

    @property
    def is_nonlinear(self) -> bool:
        return self.ratio < 0.62

    @property
    def is_noise(self) -> bool:
        return self.ratio > 0.85 and self.far > 0.3

    @property
    def is_lasting(self) -> bool:
        """Whether the far future is about as clear as the near one."""
        # Weak chaos worsens slowly too, so a record that might be chaotic gets less allowance.
        allowed = 1.5 * self.near + 0.01 if self.is_nonlinear else 4 * self.near + 0.05
        return self.far < min(allowed, 0.25)


def forecast(track: Track) -> Forecast | None:
    """None if the stretches are too short. For Gaussian noise of any colour the ratio is 1."""
    lags = np.arange(max(round(PAST * track.cycle), 3))
    ahead = np.rint(track.cycle * np.array([*NEAR, FAR])).astype(int)
    ahead[-1] = min(ahead[-1], track.longest_stretch // 3)
    starts = track.starts(lags[-1] + ahead[-1])
    if ahead[-1] < ahead[-2] or len(starts) < 4 * max(track.cycle, NEIGHBOURS):
        return None
    starts = spread_out(starts, MOST_POINTS)
    past = Modes.of(track, lags).amounts(track, starts, MODES)
    design = np.column_stack([past, np.ones(len(past))])
    future = track.windows(starts, lags[-1] + ahead)
    missed = future - design @ np.linalg.lstsq(design, future)[0]
    references = spread_out(np.arange(len(starts)), REFERENCES)
    near, apart = neighbours(past, track.ticks[starts], references, 2 * NEIGHBOURS, 2 * track.cycle)
    used = (apart & (apart.cumsum(axis=1) <= NEIGHBOURS))[..., None]
    guess = (missed[near] * used).sum(axis=1) / np.maximum(used.sum(axis=1), 1)
    errors = np.reshape(
        [missed[references], missed[references] - guess], (2, len(near), len(ahead), -1)
    )
    deviation = np.abs(future - future.mean(axis=0)).mean() + 1e-300
    linear, local = np.abs(errors).mean(axis=(1, 3)) / deviation + 1e-4
    best = np.minimum(linear, local)
    return Forecast(
        float(best[0]),
        float(best[-1]),
        (float(ahead[0]), float(ahead[-1])),
        float((local / linear)[:-1].min()),
    )
