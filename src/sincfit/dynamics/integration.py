"""Following one solution through many times, or saying why it cannot be followed."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from sincfit.support.arrays import Floats
from sincfit.support.errors import SimulationError

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-10, 1e-12
# A state has blown up at this many times its usual size; or at less, if time then stands still.
HUGE, LARGE = 1e100, 1e3
# A run stops as soon as its pace shows that it would pass this budget.
STEPS, STEPS_AN_OUTPUT, CHECK_EVERY = 2_000_000, 500, 20_000

Rates = Callable[[float, Floats], Floats]


def integrated(rates: Rates, start: Floats, times: Floats, size: Floats, longest: float) -> Floats:
    """`size` is each state's usual one, and `longest` bounds the step unless it is 0."""
    from scipy.integrate import LSODA, odeint

    tolerances: dict[str, Any] = {"rtol": RELATIVE_TOLERANCE, "atol": ABSOLUTE_TOLERANCE * size}
    # odeint steps three times as fast, but cannot say what went wrong, nor end a backward run.
    if times[-1] > times[0]:
        limits: dict[str, Any] = {"tcrit": times[-1:], "hmax": longest, "mxstep": STEPS_AN_OUTPUT}
        states, log = odeint(
            rates, start, times, tfirst=True, full_output=True, **tolerances, **limits
        )
        if log["message"] == "Integration successful." and np.abs(states / size).max() < HUGE:
            return np.asarray(states)
    solver = LSODA(rates, times[0], start, times[-1], max_step=longest or np.inf, **tolerances)
    return _step_by_step(solver, times, size)


def _step_by_step(solver: Any, times: Floats, size: Floats) -> Floats:
    result = np.tile(solver.y, (len(times), 1))
    done = int(np.count_nonzero(times == times[0]))
    along, checked = solver.direction * times, times[0]
    for step in itertools.count(1):
        if done == len(times):
            return result
        before, was = solver.t, solver.y.copy()
        solver.step()
        if cause := _trouble(solver, before, was, size, times[0]):
            break
        reached = int(along.searchsorted(solver.direction * solver.t, "right"))
        if reached > done:
            result[done:reached] = solver.dense_output()(times[done:reached]).T
            done = reached
        if step % CHECK_EVERY == 0:
            pace, checked = abs(solver.t - checked) / CHECK_EVERY, solver.t
            if abs(times[-1] - solver.t) > pace * (STEPS + STEPS_AN_OUTPUT * len(times) - step):
                cause = "needs too many steps, so it was stopped"
                break
    raise SimulationError(f"the solution {cause} near t = {solver.t:.6g}", solver.t, result[:done])


def _trouble(solver: Any, before: float, was: Floats, size: Floats, first: float) -> str | None:
    large = np.abs(was / size).max()
    stalled = solver.status == "failed" or abs(solver.t - before) <= 1e-13 * abs(solver.t - first)
    if solver.status == "finished" and np.isfinite(solver.y).all():
        return None
    if large > HUGE or (large > LARGE and (stalled or not np.isfinite(solver.y).all())):
        return "blows up"
    if not np.isfinite(solver.y).all() or solver.status == "failed":
        return "leaves the range where its equations are defined"
    return None
