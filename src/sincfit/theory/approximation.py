"""A signal as a finite series of shifts, at a given step or to a given tolerance."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.support.arrays import Floats, as_positive
from sincfit.support.errors import InputError
from sincfit.theory.analysis import analyse
from sincfit.theory.generator import Values
from sincfit.theory.lattice import taper
from sincfit.theory.prediction import MOST_STEPS, out_of_reach, predicted, step_for
from sincfit.theory.projection import Projection
from sincfit.theory.result import Analysis, as_finite
from sincfit.theory.target import Target

# Shares of the tolerance: what the step is planned for, and what the series may reach. The rest is
# for the correction term of Theorem 3.7, for dropped units and for the error of the measurement.
PLANNED, ALLOWED = 0.9, 0.96
RETRIES = 0.95 ** (2 ** np.arange(7) - 1)  # shares of the planned step
WORTHWHILE = 0.6
# Least squares: the most cells, and the units beyond each end.
MOST_SOLVED, SOLVED_SPARES = 400, (0, 4, 16)
WIDEST_STEP = 100  # in lengths of the domain
FINEST_STEP = 1e-12  # of the distance from zero; beyond it a step has too few digits


@dataclass(frozen=True, repr=False, eq=False)
class Approximation:
    """A signal as the series Σ weights[k]·F(x/step − shifts[k]). Call it, print it or plot it."""

    analysis: Analysis
    """The analysis of F."""
    target: Target
    """The signal, with its domain."""
    step: float
    """The distance between neighbouring shifts."""
    shifts: Floats
    """The whole numbers of steps by which F is shifted, (width,)."""
    weights: Values
    """Each shift's weight, (width,) or (width, channels)."""
    error: float
    """The measured L² error on the domain, over the signal's norm."""
    predicted_error: float
    """The same error, as Theorem 3.7 predicts it."""

    def __post_init__(self) -> None:
        self.shifts.flags.writeable = self.weights.flags.writeable = False

    @property
    def width(self) -> int:
        """The number of shifts, which is that of a network's units."""
        return len(self.shifts)

    @property
    def domain(self) -> tuple[float, float]:
        """The lowest and the highest x at which it follows the signal."""
        return self.target.low, self.target.high

    def __call__(self, x: ArrayLike) -> Values:
        """The series' values, in the shape of `x` and then any channels."""
        return self.analysis.combination(self.shifts, self.weights, as_finite(x, "x") / self.step)

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw the signal and the series, with their difference beneath. `ax` is two axes."""
        from sincfit.theory.plotting import plot_approximation

        return plot_approximation(self, ax)

    def __repr__(self) -> str:
        low, high = self.domain
        return (
            f"{self.width:,} shifts of {self.analysis.name} at the step {self.step:.4g}, "
            f"from {low:g} to {high:g}\n"
            f"  Relative error {self.error:.3g}; predicted {self.predicted_error:.3g}"
        )


def predict_error(
    signal: Any, domain: ArrayLike | None = None, *, step: float, activation: Any = "sinc"
) -> float:
    """The relative L² error that Theorem 3.7 predicts, from the two spectra alone."""
    target = Target.of(signal, domain)
    return predicted(target, stable_basis(activation), _as_step(step, target))


def approximate(
    signal: Any,
    domain: ArrayLike | None = None,
    *,
    step: float | None = None,
    tolerance: float | None = None,
    activation: Any = "sinc",
) -> Approximation:
    """Project a signal on the shifts of an activation, with the operator of Eq. 3.

    `signal` is a function or a formula on `domain = (low, high)`, or a result of `sincfit.fit`.
    `activation` is whatever `analyse` takes or gives. With a `tolerance` on the relative L² error,
    the step is chosen unless it is given, and units that are not needed are dropped.

    >>> approximate("sin(5*x)", (0, 3), tolerance=1e-6, activation="bspline3").error < 1e-6
    True
    """
    if step is None and tolerance is None:
        raise InputError("give a step, a tolerance, or both")
    target, basis = Target.of(signal, domain), stable_basis(activation)
    if step is None:
        return _at_best_step(target, basis, as_tolerance(tolerance))
    projection = Projection(target, basis.zak.lattice, _as_step(step, target))
    if tolerance is None:
        return _result(projection, basis, projection.weights())
    return _at_given_step(projection, basis, as_tolerance(tolerance))


def stable_basis(activation: Any) -> Analysis:
    basis = activation if isinstance(activation, Analysis) else analyse(activation)
    basis.check_stable()
    return basis


def as_tolerance(tolerance: Any) -> float:
    number = as_positive(tolerance, "tolerance")
    if number >= 1:
        raise InputError(f"tolerance is a share of the signal's RMS, so under 1, not {number:g}")
    return number


def _as_step(step: float, target: Target) -> float:
    step = as_positive(step, "step")
    finest = max(target.length / MOST_STEPS, FINEST_STEP * abs(target.low))
    widest = WIDEST_STEP * target.length
    if not finest <= step <= widest:
        raise InputError(f"for this domain, give a step from {finest:.3g} to {widest:.3g}")
    return step


def _at_best_step(target: Target, basis: Analysis, tolerance: float) -> Approximation:
    lowest = min(basis.floor, tolerance) if basis.floor > 0 else 0.0
    goal, allowed = (lowest + share * (tolerance - lowest) for share in (PLANNED, ALLOWED))
    planned = step_for(target, basis, goal)
    found: list[Approximation] = []
    for step in np.unique(np.maximum(planned * RETRIES, target.length / MOST_STEPS))[::-1]:
        projection = Projection(target, basis.zak.lattice, float(step))
        # A finer step is also worth trying while many units lie beyond the domain.
        if any(WORTHWHILE * each.width <= len(projection.cells) for each in found):
            break
        weights = projection.weights()
        if (error := projection.error(weights)) <= allowed:
            found.append(_result(projection, basis, _trimmed(projection, weights, allowed)))
    if not found:
        raise out_of_reach(error)
    return min(found, key=lambda each: each.width)


def _at_given_step(projection: Projection, basis: Analysis, tolerance: float) -> Approximation:
    weights, allowed = projection.weights(), ALLOWED * tolerance
    error = projection.error(weights)
    # A signal that is such a series (Theorem 3.4) is none once it is faded out.
    for spare in SOLVED_SPARES if len(projection.cells) <= MOST_SOLVED else ():
        if error > allowed:
            weights = projection.solved(spare)
            error = projection.error(weights)
    if error > allowed:
        raise InputError(
            f"the step {projection.step:g} leaves an error of {error:.2g}; "
            "give a smaller step, or none to have it chosen"
        )
    return _result(projection, basis, _trimmed(projection, weights, allowed))


def _trimmed(projection: Projection, weights: Values, allowed: float) -> Values:
    """With as few units beyond the domain as will do. A ringing F needs them faded out."""
    distances = projection.distances[:, None]

    def shortened(spare: int) -> Values | None:
        cut = weights * (distances <= spare)
        for candidate in cut, cut * taper(distances / (spare + 1)):
            if projection.error(candidate) <= allowed:
                return candidate
        return None

    spares = range(distances.max() + 1)
    best = shortened(bisect_left(spares, True, key=lambda spare: shortened(spare) is not None))
    return weights if best is None else best


def _result(projection: Projection, basis: Analysis, weights: Values) -> Approximation:
    target, step = projection.target, projection.step
    # Rounding leaves a trace in every weight.
    is_used = np.any(np.abs(weights) > 1e-15 * np.abs(weights).max(axis=0), axis=1)
    is_used[len(is_used) // 2] |= not is_used.any()
    weights = weights * is_used[:, None]
    shifts = (projection.positions[is_used] - projection.lattice.tails.centre).astype(float)
    kept = weights[is_used].reshape(-1, *target.channels)
    errors = projection.error(weights), predicted(target, basis, step)
    return Approximation(basis, target, step, shifts, kept, *errors)
