"""The points of an embedding, from what the user stated and what was chosen for them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sincfit.embedding import choices
from sincfit.embedding.choices import Evidence
from sincfit.embedding.hankel import Modes
from sincfit.embedding.track import Track
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError

Method = Literal["svd", "delays"]
MOST_COLUMNS = 4096


@dataclass(frozen=True)
class Shape:
    """Of an embedding, in steps of the track. None leaves a part to be chosen."""

    method: Method | None
    delay: float | None
    window: float | None
    dimension: int | None


@dataclass(frozen=True, eq=False)
class Survey:
    """What a track suggests by itself."""

    information: Evidence
    false_neighbours: Evidence
    natural_window: float  # for the exponent and the correlation dimension
    window: float  # for the points

    @classmethod
    def of(cls, track: Track, is_regular: bool = False) -> "Survey":
        excerpt = track.excerpt()
        information = choices.mutual_information(excerpt)
        false = choices.false_neighbours(excerpt, information.choice)
        natural = choices.natural_window(track, information.choice, int(false.choice))
        if is_regular or track.discrete:
            return cls(information, false, natural, natural)
        window = choices.irregular_window(track, information.choice, natural)
        return cls(information, false, natural, window)


@dataclass(frozen=True, eq=False)
class Embedding:
    method: Method
    delay: float
    window: float
    centres: Floats  # of the windows, in steps
    points: Floats  # in the track's units
    false_neighbours: Evidence
    singular_values: Evidence


def embedding(track: Track, survey: Survey, stated: Shape) -> Embedding:
    method = stated.method or ("delays" if stated.delay or track.discrete else "svd")
    for name, length in ("delay", stated.delay), ("window", stated.window):
        if length and track.discrete and abs(length - round(length)) > 0.01 * length:
            raise InputError(f"the samples are used as they are, so the {name} must be whole steps")
        _require_room(track, length or 0)
    delay, false = survey.information.choice, survey.false_neighbours
    if stated.delay:
        delay = round(stated.delay) if track.discrete else stated.delay
        false = choices.false_neighbours(track.excerpt(), delay)
    return (_by_svd if method == "svd" else _by_delays)(track, survey, stated, delay, false)


def _by_svd(
    track: Track, survey: Survey, stated: Shape, delay: float, false: Evidence
) -> Embedding:
    channels = track.values.shape[1]
    fewest = max(-(-(stated.dimension or 0) // channels), 2)
    window = stated.window or survey.window
    if stated.delay or track.discrete:
        count = round(window / delay) + 1
        count = max(count, 2 if stated.window else fewest)
        if count * channels > MOST_COLUMNS:
            raise InputError(f"the window holds {count:,} delays; lengthen the delay")
        _require_room(track, delay * (count - 1))
        modes = Modes.of(track, delay * np.arange(float(count)))
    else:
        modes = Modes.over(track, window, fewest)
    if (stated.dimension or 0) > len(modes.strengths):
        raise InputError("the window holds fewer delays than the dimension; lengthen it")
    singular = choices.singular_values(modes.strengths, track.error / 2, int(false.choice))
    states = modes.coordinates(track, stated.dimension or int(singular.choice))
    window = float(modes.lags[-1])
    centres = states.ticks.astype(float) + window / 2
    return Embedding("svd", delay, window, centres, states.values, false, singular)


def _by_delays(
    track: Track, survey: Survey, stated: Shape, delay: float, false: Evidence
) -> Embedding:
    channels = track.values.shape[1]
    dimension = stated.dimension or max(int(false.choice), 2)
    if stated.window and (stated.delay or (track.discrete and not stated.dimension)):
        if stated.dimension:
            raise InputError("a delay, a window and a dimension are one too many; give two")
        dimension = channels * (round(stated.window / delay) + 1)
    count = -(-dimension // channels)
    if stated.window and not stated.delay:
        delay = stated.window / max(count - 1, 1)
        delay = max(round(delay), 1) if track.discrete else delay
    if dimension > MOST_COLUMNS:
        raise InputError(f"the window holds {count:,} delays; lengthen the delay")
    window = delay * (count - 1)
    _require_room(track, window)
    starts = track.starts(window)
    points = track.windows(starts, delay * np.arange(float(count)))[:, :dimension]
    modes = Modes.over(track.excerpt(), survey.window)
    singular = choices.singular_values(modes.strengths, track.error / 2, int(false.choice))
    centres = track.ticks[starts] + window / 2
    return Embedding("delays", delay, window, centres, points, false, singular)


def _require_room(track: Track, window: float) -> None:
    if window > track.longest_stretch - 3:
        raise InputError(
            "the window would be longer than any unbroken stretch of the record; "
            "shorten it or the delay, or lower the dimension"
        )
