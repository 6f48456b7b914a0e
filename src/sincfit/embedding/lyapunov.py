"""The largest Lyapunov exponent, by carrying a small displacement along the record.

At each step the displacement is written as a mix of the offsets to the orbit's other passes, and
the same mix of their later offsets is its image. The curve is continuous, so each pass is slid to
its closest point. That takes out the direction of the flow, whose exponent is 0, and with it most
of the curvature.
"""

import numpy as np

from sincfit.core.vectors import dots
from sincfit.embedding.estimates import Estimate
from sincfit.embedding.neighbours import neighbours
from sincfit.embedding.track import Track, around
from sincfit.support.arrays import Floats, Ints, Mask

PASSES, NODES_A_PASS = 12, 5
# The rate is found for steps of 1 to STRIDES quarter cycles, and read from the first READ.
STRIDES, READ = 5, 3
MOST_REFERENCES, FEWEST_REFERENCES, BLOCKS = 1800, 100, 10
# Directions in which the passes spread less than this share of the whole are noise. They are
# curvature below this multiple of the passes' distance over the attractor's size.
THIN, CURVED = 0.11, 4.0


def lyapunov_exponent(states: Track, count: int = PASSES) -> tuple[Estimate, float]:
    """The rate across the flow, per step, from `count` passes; and their usual distance."""
    stride = 1 if states.discrete else round(states.cycle / 4)
    starts = states.starts(STRIDES * stride)
    own = np.flatnonzero(states.ticks[starts] % stride == 0)
    own = own[around(len(own) // 2, len(own), MOST_REFERENCES)]
    if len(own) < FEWEST_REFERENCES:
        return Estimate(), np.inf
    passes, found = _passes(states, starts, own, count)
    if found.sum(axis=1).mean() < PASSES / 3:
        return Estimate(), np.inf
    references = starts[own]
    times, before = _closest(states, states.ticks[passes].astype(float), references, 1)
    distance = float(np.median(np.linalg.norm(before, axis=-1)[found]))
    thin = max(THIN, CURVED * distance / states.size)
    lengths = stride * np.arange(1, STRIDES + 1)
    rates = []
    for strides, length in enumerate(lengths, 1):
        after = _closest(states, times + length, references + length, states.cycle / 8)[1]
        rates.append(_growth(before, after, found, strides, thin) / length)
    curve = np.array([each.mean() for each in rates])
    blocks = np.mean(
        [[part.mean() for part in np.array_split(each, BLOCKS)] for each in rates[:READ]], axis=0
    )
    error = float(np.hypot(blocks.std(ddof=1) / np.sqrt(BLOCKS), curve[:READ].std(ddof=1)))
    read = float(lengths[0]), float(lengths[READ - 1])
    estimate = Estimate(float(curve[:READ].mean()), error, read, lengths.astype(float), curve)
    return estimate, distance


def _passes(states: Track, starts: Ints, own: Ints, count: int) -> tuple[Ints, Mask]:
    """For each reference, the nearest node of each of the nearest other passes, and which exist."""
    points, nodes = states.values[starts], count + 4 if states.discrete else NODES_A_PASS * count
    near, found = neighbours(points, states.ticks[starts], own, nodes, states.cycle / 2)
    if not states.discrete:
        here, earlier, later = (
            _squares(points.take(near + shift, axis=0, mode="clip") - points[own, None])
            for shift in (0, -1, 1)
        )
        found &= (here <= earlier) & (here < later)
    first = np.argsort(~found, axis=1, kind="stable")[:, :count]
    return starts[np.take_along_axis(near, first, 1)], np.take_along_axis(found, first, 1)


def _closest(states: Track, times: Floats, nodes: Ints, reach: float) -> tuple[Floats, Floats]:
    """The times within `reach` at which the passes are closest to the nodes, and their offsets."""
    target, slid = states.values[nodes, None], times
    for _ in range(0 if states.discrete else 2):
        velocity = states.curve(slid, 1)
        overshoot = np.vecdot(states.curve(slid) - target, velocity) / (_squares(velocity) + 1e-300)
        slid = np.clip(slid - np.clip(overshoot, -2, 2), times - reach, times + reach)
    return slid, states.curve(slid) - target


def _growth(before: Floats, after: Floats, found: Mask, strides: int, thin: float) -> Floats:
    """The logarithm of the stretching at each reference, along `strides` interleaved chains."""
    squares = _squares(after)
    ranked = np.sort(np.where(found, squares, np.inf), axis=1)
    usual = np.take_along_axis(ranked, found.sum(axis=1, keepdims=True) // 2, axis=1)
    # Passes that go another way, as at a saddle, say nothing of small displacements.
    weighted = (before * (found / (1 + squares / (2.25 * usual + 1e-300)))[..., None]).mT
    gram, size = weighted @ before, before.shape[-1]
    ridge = (thin**2 * np.linalg.trace(gram) + 1e-100)[:, None, None] * np.eye(size)
    maps = np.linalg.solve(gram + ridge, np.concatenate([gram, weighted @ after], axis=-1))
    maps = maps[: len(maps) // strides * strides].reshape(-1, strides, size, 2 * size)
    images, direction = np.empty((len(maps), strides, 1, 2 * size)), np.ones((strides, 1, size))
    for index, each in enumerate(maps):
        images[index] = direction @ each
        direction = images[index, ..., size:]
        direction = direction / np.sqrt(_squares(direction) + 1e-300)[..., None] + 1e-9
    held, carried = (_squares(half) + 1e-300 for half in np.split(images[1:], 2, axis=-1))
    return np.log(carried / held).ravel() / 2


def _squares(vectors: Floats) -> Floats:
    return dots(vectors, vectors)
