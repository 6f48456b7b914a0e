"""How far a discovered model can be trusted, and the evidence for that."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import sympy

from sincfit.dynamics.candidates import Atoms
from sincfit.dynamics.chain import Chain, Links
from sincfit.dynamics.equations import Equations, term_text
from sincfit.dynamics.estimation import Diverged, Estimate, Problem
from sincfit.dynamics.flow import advance
from sincfit.dynamics.library import Field, Library
from sincfit.dynamics.search import RIVALRY, Search
from sincfit.support.arrays import Floats

FOLDS = 7
# Shares of a state's spread, and of its derivative, past which a model is poor.
POOR_PREDICTION, POOR_SLIP = 0.5, 0.35
# A residual this many times the noise about the smooth curves is not noise.
EXCESS_NOISE = 1.3
# Radians of motion between samples, past which many laws pass through the same points.
UNDERSAMPLED = 2.0
MOSTLY_NOISE = 0.4  # of the variance, in every state
PROBE_DEGREE = 3.0
MOST_PROBED_STATES = 6


@dataclass(frozen=True)
class Rival:
    """Another model that the data do not rule out."""

    equations: Equations  # print them, or simulate them
    gap: float  # its score less the answer's


@dataclass(frozen=True, repr=False)
class Verdict:
    """How far to trust a model, and the evidence for that."""

    residual: tuple[float, ...]  # for each state, over the noise about its smooth curve
    slip: tuple[float, ...]  # for each equation, the share of the derivative that it misses
    prediction_error: float  # RMS on held-out stretches, over the states' spread
    prediction_noise: float  # the part of that which the noise alone would give
    horizon: float  # of those predictions
    undersampled: bool  # whether the states move too far between samples to be followed
    rivals: tuple[Rival, ...]  # other models that fit about as well
    missing_terms: tuple[str, ...]  # outside the library, that fit as well

    @property
    def at_noise_level(self) -> bool:
        """Whether noise explains all that the equations miss."""
        return not any(self.slip) and max(self.residual) < EXCESS_NOISE

    @property
    def predicts(self) -> bool:
        """Whether the model follows stretches that it was not fitted to."""
        return bool(self.prediction_error < np.hypot(POOR_PREDICTION, self.prediction_noise))

    @property
    def level(self) -> str:
        """One of "good", "ambiguous", "approximate" and "poor"."""
        if self.undersampled or max(self.slip) > POOR_SLIP:
            return "poor"
        if not self.at_noise_level:
            return "approximate" if self.predicts else "poor"
        return "ambiguous" if self.reasons else "good"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the level is not "good"."""
        return tuple(self._reasons())

    def _reasons(self) -> Iterator[str]:
        if self.undersampled:
            yield "the record is undersampled, or mostly noise; sample the system more often"
        if not self.at_noise_level:
            yield (
                "the misfit is more than noise: a term, an input or a state may be missing, "
                "or the noise may be correlated"
            )
        if self.at_noise_level and not self.predicts:
            yield "one stretch alone decides part of the model, so the rest could not confirm it"
        elif not self.predicts:
            yield "the model does not predict stretches that it was not fitted to"
        if self.missing_terms:
            terms = ", ".join(self.missing_terms)
            yield f"terms outside the library fit as well or better, such as {terms}"
        if self.rivals:
            yield "other models fit about as well; more records, from other starts, would decide"

    def __repr__(self) -> str:
        fit = "at the noise level"
        if any(self.slip):
            fit = f"more than noise; the equations miss up to {max(self.slip):.1%} of a derivative"
        elif not self.at_noise_level:
            fit = f"{max(self.residual):.2g} times the noise"
        error = f"{self.prediction_error:.1%}" if self.prediction_error < 10 else "far over 100%"
        lines = [
            f"Verdict: {self.level}",
            f"  residual: {fit}",
            f"  held-out prediction: off by {error} of the spread "
            f"(noise alone: {self.prediction_noise:.1%}), in runs of {self.horizon:.3g} time units",
            *(f"  - {reason}" for reason in self.reasons),
        ]
        for rival in self.rivals:
            lines.append(
                f"  rival, {_margin(rival.gap)}: " + "; ".join(rival.equations.lines(errors=False))
            )
        return "\n".join(lines)


def _margin(gap: float) -> str:
    return f"{'behind' if gap >= 0 else 'ahead'} by {abs(gap):.1f}"


@dataclass(frozen=True)
class Forecast:
    """Short free runs through held-out stretches, at the nodes; NaN where none went."""

    states: Floats
    error: float
    noise: float
    horizon: float


def forecast(estimate: Estimate) -> Forecast:
    """Each stretch of the links in turn, with coefficients fitted to the others."""
    nodes, problem = estimate.problem.nodes, estimate.problem
    folds = np.array_split(np.arange(len(nodes.left)), min(FOLDS, len(nodes.left)))
    cycle = 2 * np.pi * np.min(nodes.spread / nodes.speed)
    length = int(np.clip(round(cycle / nodes.step), 1, len(folds[-1])))
    predicted, drive = np.full_like(nodes.y, np.nan), nodes.drive(estimate.substeps)
    for fold in folds:
        field = Field(problem.library, problem.known + _weights_without(estimate, fold))
        links = fold[::length]
        states = estimate.states[nodes.left[links]]
        for _ in range(length):
            states = advance(field, states, nodes.steps[links], drive[..., links])
            predicted[nodes.left[links] + 1] = np.nan_to_num(states, nan=np.inf)
            links, states = links[links < fold[-1]] + 1, states[links < fold[-1]]
            # A run that meets a break starts afresh beyond it.
            fresh = nodes.left[links] != nodes.left[links - 1] + 1
            states[fresh] = estimate.states[nodes.left[links[fresh]]]
    judged = (nodes.count > 0) & ~np.isnan(predicted)
    variance = nodes.spread**2 + estimate.noise.measurement
    squares = np.where(judged, [(predicted - nodes.y) ** 2, estimate.chain.variance], 0).sum(axis=1)
    shares = (squares / np.maximum(judged.sum(axis=0), 1) / variance)[:, nodes.is_measured]
    error, noise = np.sqrt(np.minimum(shares.mean(axis=1), 1e18)).tolist()
    return Forecast(predicted, error, noise, length * nodes.step)


def _weights_without(estimate: Estimate, fold: np.ndarray) -> Floats:
    links, nodes = estimate.chain.links, estimate.problem.nodes
    kept, linked = np.delete(np.arange(len(nodes.left)), fold), nodes.linked.copy()
    linked[nodes.left[fold]] = False
    rest = Links(
        nodes.relinked(linked),
        links.by_states[kept],
        links.innovation[kept],
        links.by_coefficients[:, kept],
    )
    try:
        return replace(estimate, chain=Chain(rest, estimate.noise)).aim(estimate.free)[0]
    except Diverged:
        return np.full_like(estimate.weights, np.nan)


def is_undersampled(estimate: Estimate) -> bool:
    nodes = estimate.problem.nodes
    rates = estimate.field.rates(estimate.states.T, nodes.own_drive)
    turning = np.sqrt(np.mean((rates[:, nodes.left] * nodes.steps) ** 2, axis=1)) / nodes.spread
    # Motion that the samples miss altogether passes for noise about a state that never moves.
    noisy = np.min(
        [each.unexplained for record in nodes.records for each in record.smooth.channels]
    )
    return bool(turning[nodes.is_measured].max() > UNDERSAMPLED or noisy > MOSTLY_NOISE)


def missing_terms(search: Search, best: Estimate) -> tuple[str, ...]:
    """Common functions, not in the library, with which a model scores as well.

    A polynomial can follow such a function closely, and then nothing else gives it away.
    """
    problem, old = best.problem, best.problem.library
    if len(old.variables.states) > MOST_PROBED_STATES:
        return ()
    atoms = Atoms(old.variables, old.functions)
    probes = {atoms.split(probe)[1] for probe in _probes(problem)} - set(old.terms)
    used = (best.free | (problem.known != 0)).any(axis=0)
    kept = [term for term, is_used in zip(old.terms, used, strict=True) if is_used or len(term) < 2]
    library = Library.holding(old.variables, atoms.functions, [*kept, *probes])
    library = replace(library, centre=old.centre)
    places = np.array([old.place.get(term, -1) for term in library.terms])

    def carried(array: np.ndarray, default: float) -> np.ndarray:
        return np.where(places >= 0, array[..., places], default).astype(array.dtype)

    wider = Problem(problem.nodes, library, carried(problem.known, 0))
    probing = replace(
        search,
        problem=wider,
        required=carried(search.required, 0),
        degrees=carried(search.degrees, PROBE_DEGREE),
        judged={},
    )
    allowed = carried(search.allowed, 0) | np.outer(
        wider.driven & search.allowed.any(axis=1), places < 0
    )
    with suppress(Diverged):
        start = best.moved(
            problem=wider, free=carried(best.free, 0), weights=carried(best.weights, 0)
        )
        probing = replace(probing, allowed=allowed, judged={start.free.tobytes(): start})
        probing.improve(rounds=2, rivalry=RIVALRY / 2)
        ranked = probing.ranked()
        own = next(score for score, each in ranked if each is start)
        for score, each in ranked:
            found = np.flatnonzero(each.free.any(axis=0) & (places < 0))
            # To be named, a function must win clearly, or do the work of several terms.
            if len(found) and score < own + RIVALRY * (
                1 if each.free.sum() < start.free.sum() else -0.5
            ):
                terms = [library.expression(library.terms[k]) for k in found]
                return tuple(term_text(old.variables.named(term, printed=True)) for term in terms)
    return ()


def _probes(problem: Problem) -> Iterator[sympy.Expr]:
    symbols = problem.library.variables.symbols
    for x, values in zip(symbols, problem.nodes.start.T, strict=False):
        size = sympy.Float(f"{np.sqrt(np.mean(values**2)) or 1:.1g}")
        yield from (x**4, x**5, sympy.exp(-x / size), sympy.tanh(x / size), x**2 / (size**2 + x**2))
        if np.abs(values).max() < 100:
            yield from (sympy.sin(x), sympy.cos(x), sympy.exp(-x))
        if values.min() > 0:
            yield from (x * sympy.log(x), sympy.sqrt(x), x / (size / 3 + x))
        else:
            yield x * abs(x)
