"""The Hankel matrix's singular vectors, found a block of its rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.core.probes import spread_out
from sincfit.embedding.track import Track
from sincfit.support.arrays import Floats, Ints

BLOCK = 2**18  # entries
MOST_ROWS = 2**14
MOST_LAGS = 65


@dataclass(frozen=True, eq=False)
class Modes:
    """The shapes that windows of a track are made of, strongest first."""

    lags: NDArray[Any]
    vectors: Floats  # (lags × channels, modes), orthonormal
    strengths: Floats  # the singular values over √(rows × lags): each mode's RMS in the record

    @classmethod
    def of(cls, track: Track, lags: NDArray[Any]) -> "Modes":
        starts = spread_out(track.starts(lags[-1]), MOST_ROWS)
        gram = np.asarray(sum(rows.T @ rows for rows in _blocks(track, starts, lags)))
        powers, vectors = np.linalg.eigh(gram / (len(starts) * len(lags)))
        # A solver may return either sign; this one makes the first mode rise with the signal.
        vectors *= np.copysign(1, np.exp(np.linspace(0, 1, len(vectors))) @ vectors)
        return cls(lags, vectors[:, ::-1], np.sqrt(np.maximum(powers[::-1], 0)))

    @classmethod
    def over(cls, track: Track, window: float, fewest: int = 2) -> "Modes":
        """With lags from one end of the window to the other, about a step apart."""
        if track.discrete:
            return cls.of(track, np.arange(round(window) + 1))
        count = max(min(round(window) + 1, MOST_LAGS), fewest)
        return cls.of(track, np.linspace(0, window, count))

    def amounts(self, track: Track, starts: Ints, count: int) -> Floats:
        """How much of each of the first `count` modes the windows hold."""
        vectors = np.ascontiguousarray(self.vectors[:, :count])
        return np.vstack([rows @ vectors for rows in _blocks(track, starts, self.lags)])

    def coordinates(self, track: Track, count: int) -> Track:
        """The amounts in the units of the track, at the start of every window."""
        starts = track.starts(self.lags[-1])
        values = self.amounts(track, starts, count) / np.sqrt(len(self.lags))
        return Track(track.ticks[starts], values, track.cycle, track.error, track.discrete)


def _blocks(track: Track, starts: Ints, lags: NDArray[Any]) -> Iterator[Floats]:
    rows = max(BLOCK // (len(lags) * track.values.shape[1]), 1)
    for first in range(0, len(starts), rows):
        yield track.windows(starts[first : first + rows], lags)
