"""Newton's method for the parameters of a prior, with the average information as the Hessian."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from sincfit.support.arrays import Floats

MOST_STEPS = 25


class Costed(Protocol):
    @property
    def parameters(self) -> Floats: ...
    @property
    def cost(self) -> float: ...


Solved = TypeVar("Solved", bound=Costed)


def descend(
    best: Solved,
    solve: Callable[[Floats], Solved],
    slopes: Callable[[Solved], tuple[Floats, Floats]],
    reach: Floats,
    enough: float,
) -> Solved:
    """`slopes` gives the gradient and curvature. It stops once a step promises under `enough`."""
    for _ in range(MOST_STEPS):
        gradient, curvature = slopes(best)
        step = _step(gradient, curvature, reach)
        promise = -gradient @ step / 2
        if promise < enough:
            break
        trials = (solve(best.parameters + share * step) for share in (1, 0.3, 0.1))
        last, best = best, next((trial for trial in trials if trial.cost < best.cost), best)
        # After a step that gains what it promised, the next would gain next to nothing.
        gain = last.cost - best.cost
        if gain < enough / 3 or max(4 * abs(gain - promise), promise / 10) < enough:
            break
    return best


def _step(gradient: Floats, curvature: Floats, reach: Floats) -> Floats:
    damping = 0.0
    while True:
        step = -np.linalg.solve(curvature + np.diag(damping / reach**2), gradient)
        if not np.any(np.abs(step) > reach):
            return np.asarray(step, float)
        damping = 3 * damping + 0.3
