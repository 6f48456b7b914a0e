"""From the search's best estimate to what the user gets: every sample used, errors, and states."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from sincfit.dynamics.centring import expanded
from sincfit.dynamics.chain import Noise
from sincfit.dynamics.equations import Equations, Summand
from sincfit.dynamics.estimation import Diverged, Estimate, Problem
from sincfit.dynamics.flow import advance
from sincfit.dynamics.records import Nodes
from sincfit.dynamics.search import block_sums
from sincfit.support.arrays import Floats, Mask

# Shares of the derivative that the slip passes through on the way down to its own value.
EASING = (0.05, 0.003)
# A run may stretch errors by this over the count of nodes, since a longer record has sharper folds.
STRETCH, LEAST_STRETCH = 1e9, 1e3
LONGEST_RUN = 2048  # nodes; over many more, a cycle's phase is too touchy for the steps to converge
SLIP_ROUNDS = 8
CHUNK = 2**16


def on_all_nodes(estimate: Estimate, nodes: Nodes) -> Estimate | None:
    """The same terms, converged on more nodes; None if that goes astray."""
    problem, noise = replace(estimate.problem, nodes=nodes), estimate.noise
    substeps = int(np.ceil(estimate.substeps * nodes.step / estimate.problem.nodes.step))
    with suppress(Diverged):
        slips = [problem.driven * (share * nodes.speed) ** 2 * nodes.step for share in EASING]
        eased = [replace(noise, slip=np.maximum(noise.slip, slip)) for slip in slips]
        whole = Estimate.at(
            problem, estimate.free, estimate.weights, nodes.start, substeps, eased[0]
        )
        whole = _in_short_runs(whole)
        for each in eased:
            whole = whole.with_noise(each).refined(3, enough=len(nodes.t) / 20)
        # If the equations fail somewhere that the search did not look, it takes more slip.
        return _settled(whole, noise) or _settled(
            whole, whole.accurate().renoised(SLIP_ROUNDS).without_needless_slip().noise
        )
    return None


def _settled(estimate: Estimate, noise: Noise) -> Estimate | None:
    with suppress(Diverged):
        estimate = estimate.with_noise(noise).refined(2).renoised(1)
        estimate = estimate.accurate(0.05).refined(8, enough=0.003)
        if estimate.step[2] < 1 + 1e-3 * len(estimate.states):
            return estimate
    return None


def _in_short_runs(estimate: Estimate) -> Estimate:
    """Unlinked wherever the flow has stretched small errors a great deal, or has run for long.

    One exact orbit through a long chaotic record hangs on a few folds, where no linearisation
    holds. It converges slowly, to coefficients that are many standard errors off.
    """
    nodes = estimate.problem.nodes
    flows = estimate.chain.links.by_states * nodes.spread / nodes.spread[:, None]
    since_cut = unit = np.eye(len(nodes.spread))
    linked, most = _cut_evenly(nodes.linked), max(STRETCH / len(nodes.t), LEAST_STRETCH)
    for node, flow in zip(nodes.left.tolist(), flows, strict=True):
        since_cut = flow @ (since_cut if linked[node - 1] else unit)
        linked[node] &= np.vdot(since_cut, since_cut) < most**2
    if np.array_equal(linked, nodes.linked):
        return estimate
    return estimate.moved(problem=replace(estimate.problem, nodes=nodes.relinked(linked)))


def _cut_evenly(linked: Mask) -> Mask:
    cut, lasts = linked.copy(), np.flatnonzero(~linked)
    for last, length in zip(lasts, np.diff(lasts, prepend=-1), strict=True):
        parts = -(-length // LONGEST_RUN)
        cut[last - length * np.arange(parts) // parts] = False
    return cut


def equations_at(estimate: Estimate) -> Equations:
    """With slip, each error is at least what blocks of the residual imply."""
    free, weights, library = estimate.free, estimate.weights, estimate.problem.library
    root = estimate.quadratic.minimum(free[free])[1]
    covariance = root.T @ root
    if estimate.noise.slip.any():
        pulls = covariance @ block_sums(estimate.chain.design * estimate.chain.residual)
        widening = np.sqrt(np.maximum(np.sum(pulls**2, axis=1) / covariance.diagonal(), 1))
        covariance *= np.outer(widening, widening)
    if library.centre:
        free, weights, covariance = expanded(library, free, weights, covariance)
    errors = np.zeros_like(weights)
    errors[free] = np.sqrt(np.abs(covariance.diagonal()))
    return equations_of(estimate.problem, free, weights, errors)


def equations_of(problem: Problem, free: Mask, weights: Floats, errors: Floats) -> Equations:
    library, coefficients = problem.library, problem.known + weights
    sides = [
        tuple(
            Summand(
                float(coefficients[row, k]),
                library.expression(library.terms[k]),
                float(errors[row, k]),
            )
            for k in np.flatnonzero(free[row] | (problem.known[row] != 0))
        )
        for row in np.flatnonzero(problem.driven)
    ]
    return Equations(library.variables, tuple(sides), problem.nodes.held)


def states_at_samples(estimate: Estimate) -> list[tuple[Floats, Floats]]:
    """For each record, the refined states and their derivatives at its times.

    Each comes from the nearest node before it, by the flow and a share of that link's slip.
    """
    nodes, field = estimate.problem.nodes, estimate.field
    slip = np.zeros_like(estimate.states)
    ends = advance(field, estimate.states[nodes.left], nodes.steps, nodes.drive(estimate.substeps))
    slip[nodes.left] = (estimate.states[nodes.left + 1] - ends) / nodes.steps[:, None]
    return [_record_states(estimate, slip, index) for index in range(len(nodes.records))]


def _record_states(estimate: Estimate, slip: Floats, index: int) -> tuple[Floats, Floats]:
    nodes, field = estimate.problem.nodes, estimate.field
    record, own = nodes.records[index], np.flatnonzero(nodes.record == index)
    states, rates = np.full((2, len(record.t), len(slip.T)), np.nan)
    timed = np.flatnonzero(np.isfinite(record.t)) if len(own) else own
    for first in range(0, len(timed), CHUNK):
        rows = timed[first : first + CHUNK]
        t = record.t[rows]
        before = own[np.maximum(nodes.t[own].searchsorted(t, "right") - 1, 0)]
        after = np.minimum(before + 1, own[-1])
        # Across a break, the flow is run backwards from the far side if that is nearer.
        backwards = ~nodes.linked[before] & (nodes.t[after] - t < t - nodes.t[before])
        origin = np.where(backwards, after, before)
        steps = t - nodes.t[origin]
        drive = nodes.drive_over(origin, steps, estimate.substeps)
        x = advance(field, estimate.states[origin], steps, drive) + slip[origin] * steps[:, None]
        x[np.abs(steps) > 2 * nodes.steps.max()] = np.nan
        states[rows], rates[rows] = x, field.rates(x.T, drive[-1]).T + slip[origin]
    return states, rates
