"""Following many short stretches of a system at once, by the classical Runge–Kutta method."""

import numpy as np

from sincfit.dynamics.library import Field
from sincfit.support.arrays import Floats, Mask

# Where in a substep each stage lies, in halves, and the weight of its rate.
STAGES = (0, 1, 1, 2)
WEIGHTS = (1 / 6, 1 / 3, 1 / 3, 1 / 6)
CHUNK = 1024


def advance(field: Field, states: Floats, steps: Floats, drive: Floats) -> Floats:
    """The states (n, states) after the steps (n,).

    `drive` is (2·substeps + 1, inputs + 1, n): the inputs and the time at every half substep.
    """
    x, h = states.T, steps / (len(drive) // 2)
    for first in range(0, len(drive) - 1, 2):
        rate = total = np.zeros_like(x)
        for half, weight in zip(STAGES, WEIGHTS, strict=True):
            rate = field.rates(x + half / 2 * h * rate, drive[first + half])
            total = total + weight * rate
        x = x + h * total
    return x.T


def sensitivities(
    field: Field, states: Floats, steps: Floats, drive: Floats, wanted: Mask
) -> tuple[Floats, Floats, Floats]:
    """`advance`, with its exact derivatives by the states and by the `wanted` coefficients.

    Those are (n, states, states) and (wanted, n, states).
    """
    n, count = states.shape
    ends, by_states = np.empty((n, count)), np.empty((n, count, count))
    by_coefficients = np.empty((np.count_nonzero(wanted), n, count))
    for first in range(0, n, CHUNK):
        part = slice(first, first + CHUNK)
        ends[part], jacobians, columns = _forward(
            field, states[part], steps[part], drive[..., part]
        )
        by_states[part], influence = _backward(jacobians, steps[part])
        row = 0
        for equation, terms in enumerate(wanted):
            block = columns[:, terms].transpose(2, 1, 0) @ influence[..., equation]
            by_coefficients[row : row + block.shape[1], part] = block.transpose(1, 0, 2)
            row += block.shape[1]
    return ends, by_states, by_coefficients


def _forward(
    field: Field, states: Floats, steps: Floats, drive: Floats
) -> tuple[Floats, list[Floats], Floats]:
    """The end states, and each stage's Jacobian and terms."""
    x, h = states.T, steps / (len(drive) // 2)
    jacobians, columns = [], []
    for first in range(0, len(drive) - 1, 2):
        rate = total = np.zeros_like(x)
        for half, weight in zip(STAGES, WEIGHTS, strict=True):
            rate, jacobian, terms = field.linearised(x + half / 2 * h * rate, drive[first + half])
            total = total + weight * rate
            jacobians.append(jacobian)
            columns.append(terms)
        x = x + h * total
    return x.T, jacobians, np.array(columns)


def _backward(jacobians: list[Floats], steps: Floats) -> tuple[Floats, Floats]:
    """How the end moves with the start, and (n, stages, states, states) with each stage's rate."""
    n, count, _ = jacobians[0].shape
    h = steps[:, None, None] / (len(jacobians) // 4)
    by_start = np.broadcast_to(np.eye(count), (n, count, count))
    influence = np.empty((n, len(jacobians), count, count))
    for first in range(len(jacobians) - 4, -1, -4):
        by_end, onward = h * by_start, np.zeros(1)
        for stage in 3, 2, 1, 0:
            influence[:, first + stage] = by_rate = WEIGHTS[stage] * by_end + onward
            by_stage = by_rate @ jacobians[first + stage]
            by_start, onward = by_start + by_stage, STAGES[stage] / 2 * h * by_stage
    return by_start, influence
