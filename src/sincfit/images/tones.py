"""Drawing filled pixels towards the known colours near them.

Beside an edge, a linear prediction mixes the two sides, though most real pixels belong to one.
"""

from functools import partial

import numba
import numpy as np

from sincfit.core.splines import Singles
from sincfit.images.lanes import LANES, load, spread, store
from sincfit.images.threads import in_threads
from sincfit.support.arrays import Ints, Mask

REACH, DEVIATION = 5, 3.0  # in pixels
DOUBT = 0.23  # a prediction's error, over the second differences across it
ALIKE = 0.2  # a squared difference of colours, over the variance of that error
TRUST, PULL = 0.5, 0.85  # the prediction's own weight among the colours, and the share moved
SIDE = 2 * REACH + 1
AREA = SIDE * SIDE
RUNS = 2048  # of pixels, for a thread at a time


def drawn_to_known(values: Singles, known: Mask) -> Singles:
    """In place, with channels first. Even shading has no second differences, so it stays."""
    margins = (REACH, REACH), (REACH, REACH + LANES)
    given = np.pad(values, [(0, 0), *margins])
    states = np.pad(known.astype(np.float32), margins, constant_values=-1)
    line = np.exp(-(np.arange(-REACH, REACH + 1) ** 2) / (2 * DEVIATION**2))
    has_missing = np.logical_or.reduceat(~known, np.arange(0, known.shape[1], LANES), axis=1)
    starts = np.column_stack(np.nonzero(has_missing)) * [1, LANES]
    draw = partial(_draw, given, states, np.outer(line, line).astype(np.float32), values)
    in_threads(draw, np.split(starts, range(RUNS, len(starts), RUNS)))
    return values


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _draw(given: Singles, states: Singles, bell: Singles, result: Singles, starts: Ints) -> None:
    """Move runs of `LANES` pixels. `states` are 1 if known, 0 if missing and -1 outside."""
    weights, moves = np.zeros((AREA, LANES), np.float32), np.zeros((1, LANES), np.float32)
    squares, steps = np.zeros((AREA, LANES), np.float32), np.zeros((AREA, LANES), np.float32)
    for run in range(len(starts)):
        top, left = starts[run, 0], starts[run, 1]
        bottom, right, row, column = top + SIDE - 1, left + SIDE - 1, top + REACH, left + REACH
        count = mass = bends = spread(1e-12)
        for down in range(SIDE):
            for across in range(SIDE):
                # The window shrinks at the sides, so that each pixel in it has an opposite one.
                has_opposite = load(states, (bottom - down, right - across)) > -1
                is_used = has_opposite * (load(states, (top + down, left + across)) > 0)
                at = down * SIDE + across, 0
                store(weights, at, is_used * bell[down, across])
                store(squares, at, spread(0))
                store(steps, at, spread(0))
                count += is_used
                mass += load(weights, at)

        # Squared differences of each neighbour from the pixel, and from the known one before it.
        for channel in range(len(given)):
            own, last = load(given, (channel, row, column)), spread(1e9)
            for down in range(SIDE):
                for across in range(SIDE):
                    at = down * SIDE + across, 0
                    gap = load(given, (channel, top + down, left + across)) - own
                    bend = gap + load(given, (channel, bottom - down, right - across)) - own
                    is_used, step = load(weights, at) > 0, gap - last
                    bends += load(weights, at) * bend * bend
                    last = is_used * gap + (1 - is_used) * last
                    store(squares, at, load(squares, at) + gap * gap)
                    store(steps, at, load(steps, at) + step * step)

        variance, total, repeats = DOUBT**2 * bends / mass, spread(TRUST), spread(0)
        for k in range(AREA):
            weight = load(weights, (k, 0))
            repeats += (weight > 0) * (ALIKE * variance > load(steps, (k, 0)))
            # (1 - x/16)¹⁶ stands for exp(-x). It is cut off before it underflows.
            likeness = 1 - load(squares, (k, 0)) * (1 / (32 * variance))
            likeness = likeness * (likeness > 0.1)
            for _ in range(4):
                likeness = likeness * likeness
            store(weights, (k, 0), weight * likeness)
            total += weight * likeness
        # In a texture no colour repeats, and those between the known ones are as likely as they.
        share = 2 * repeats / count
        share += (share > 1) * (1 - share)
        pull = PULL * share * share / total * (1 - load(states, (row, column)))

        for channel in range(len(given)):
            own, move = load(given, (channel, row, column)), spread(0)
            for down in range(SIDE):
                for across in range(SIDE):
                    gap = load(given, (channel, top + down, left + across)) - own
                    move += load(weights, (down * SIDE + across, 0)) * gap
            store(moves, (0, 0), pull * move)
            for lane in range(min(LANES, result.shape[2] - left)):
                result[channel, top, left + lane] += moves[0, lane]
