"""Fitting the states, the coefficients and the noise together, for one choice of terms."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sincfit.dynamics.chain import Chain, Links, Noise
from sincfit.dynamics.flow import advance, sensitivities
from sincfit.dynamics.library import Field, Library
from sincfit.dynamics.records import Nodes
from sincfit.dynamics.subsets import Quadratic
from sincfit.support.arrays import Floats, Mask

# A term may be this many times larger than the derivative that it helps to make.
PRIOR_WIDTH = 30.0
MOST_SUBSTEPS = 32
# With so many, each trial of a noise model takes seconds, and the less vital ones are left out.
MANY_COEFFICIENTS = 400
# The fall in −2 ln likelihood that justifies slip.
SLIP_GAIN = 12.0


# A trial model's flow may overflow, or be too violent for its equations to be factorised.
Diverged = np.linalg.LinAlgError


@dataclass(frozen=True)
class Problem:
    """Nodes and a library. Masks and coefficients are (states, terms)."""

    nodes: Nodes
    library: Library
    known: Floats  # coefficients that are not estimated

    @cached_property
    def columns(self) -> Floats:
        """The terms along the smooth curves."""
        nodes = self.nodes
        return self.library.evaluate(np.vstack([nodes.start.T, nodes.own_drive]))[0]

    @cached_property
    def precision(self) -> Floats:
        """Of a wide prior, which only keeps terms that cancel each other from running away."""
        size = self.columns.std(axis=1) + 1e-4 * np.abs(self.columns).max(axis=1) + 1e-100
        return np.asarray((size / (PRIOR_WIDTH * self.nodes.speed[:, None])) ** 2)

    @cached_property
    def driven(self) -> Mask:
        """The states whose equations are sought; positions simply follow their velocities."""
        variables = self.library.variables
        return np.arange(len(variables.states)) >= len(variables.states) - len(variables.measured)

    def regressed(self, chosen: Mask) -> Floats:
        """Coefficients from the curves' derivatives."""
        weights = np.zeros_like(self.known)
        rest = self.nodes.rate.T - self.known @ self.columns
        for state, terms in enumerate(chosen):
            design = self.columns[terms] / self.nodes.speed[state]
            zero, precision = np.zeros(len(design)), self.precision[state, terms] * len(rest.T)
            quadratic = Quadratic.of(design, rest[state] / self.nodes.speed[state], zero, precision)
            weights[state, terms] = quadratic.minimum(terms[terms])[0]
        return weights


@dataclass(frozen=True)
class Estimate:
    """A point in the search, linearised for the coefficients that are `free` to move."""

    problem: Problem
    free: Mask
    weights: Floats  # the estimated coefficients, without the known ones
    states: Floats
    substeps: int
    chain: Chain

    @classmethod
    def at(
        cls,
        problem: Problem,
        free: Mask,
        weights: Floats,
        states: Floats,
        substeps: int,
        noise: Noise,
    ) -> "Estimate":
        nodes, field = problem.nodes, Field(problem.library, problem.known + weights)
        starts = states[nodes.left]
        ends, flow, by_weights = sensitivities(
            field, starts, nodes.steps, nodes.drive(substeps), free
        )
        if not np.abs(flow * nodes.spread / nodes.spread[:, None]).max() < 1e5:
            raise Diverged("the flow is too violent to be linearised")
        carried = (flow @ (nodes.y[nodes.left] - starts)[..., None])[..., 0]
        links = Links(nodes, flow, nodes.y[nodes.left + 1] - ends - carried, by_weights)
        return cls(problem, free, weights, states, substeps, Chain(links, noise))

    @property
    def noise(self) -> Noise:
        return self.chain.noise

    @property
    def field(self) -> Field:
        return Field(self.problem.library, self.problem.known + self.weights)

    @cached_property
    def prior_norm(self) -> float:
        return float(np.sum(self.problem.precision * self.weights**2))

    @property
    def cost(self) -> float:
        return self.chain.cost + self.prior_norm

    @cached_property
    def quadratic(self) -> Quadratic:
        at, precision = self.weights[self.free], self.problem.precision[self.free]
        return Quadratic.of(self.chain.design, self.chain.residual, at, precision)

    def moved(self, **changes: Any) -> "Estimate":
        """Linearised anew, with some of the arguments of `at` changed."""
        names = "problem", "free", "weights", "states", "substeps", "noise"
        return Estimate.at(**{name: getattr(self, name) for name in names} | changes)

    def with_noise(self, noise: Noise) -> "Estimate":
        return replace(self, chain=Chain(self.chain.links, noise))

    def aim(self, chosen: Mask) -> tuple[Floats, Floats, float]:
        """The Gauss–Newton target for the chosen terms: weights, residual, change in misfit."""
        values, _, change = self.quadratic.minimum(chosen[self.free])
        weights = self.weights.copy()
        weights[self.free] = values
        return (
            weights,
            self.chain.residual - (values - self.quadratic.at) @ self.chain.design,
            change,
        )

    def narrowed(self, chosen: Mask) -> "Estimate":
        """At the target for the chosen terms, or as near to it as the flow allows."""
        weights, residual, _ = self.aim(chosen)
        try:
            return self.moved(free=chosen, weights=weights, states=self.chain.states(residual))
        except Diverged:
            substeps = min(4 * self.substeps, MOST_SUBSTEPS)
            return self.moved(
                free=chosen, weights=self.problem.regressed(chosen), substeps=substeps
            )

    @cached_property
    def step(self) -> tuple[Floats, Floats, float]:
        """The next weights and states, and the squared length of the step there, in deviations."""
        weights, residual, change = self.aim(self.free)
        states = self.chain.states(residual)
        return (
            weights,
            states,
            0.1 * np.sum((states - self.states) ** 2 / self.chain.variance) - change,
        )

    def refined(self, steps: int, enough: float = 0.3) -> "Estimate":
        """Gauss–Newton steps with backtracking, until they are shorter than `enough`."""
        best = self
        for _ in range(steps):
            if best.step[2] < enough or (trial := best._stepped()) is None:
                break
            best = trial
        return best

    def _stepped(self) -> "Estimate | None":
        weights, states, length = self.step
        for share in 1, 0.4, 0.1:
            with suppress(Diverged):
                trial = self.moved(
                    weights=self.weights + share * (weights - self.weights),
                    states=self.states + share * (states - self.states),
                )
                # Away from the solution the misfit is flattering, so a shorter next step will do.
                closer = trial.chain.misfit + trial.prior_norm < self.chain.misfit + self.prior_norm
                if closer or trial.step[2] < length:
                    return trial
        return None

    def renoised(self, rounds: int, *, measurement: bool = True) -> "Estimate":
        """With likelier variances; those of the measurements are held unless `measurement`."""
        links, estimate = self.chain.links, self
        change = (self.aim(self.free)[0] - self.weights)[self.free]
        innovation = links.innovation - np.tensordot(change, links.by_coefficients, 1)
        for _ in range(rounds):
            chain = estimate.chain
            noise = chain.reestimated(chain.whitened(innovation[None])[0], len(change))
            if not measurement:
                noise = replace(noise, measurement=self.noise.measurement)
            estimate = estimate.with_noise(noise)
        return estimate

    @cached_property
    def reachable_cost(self) -> float:
        """The cost after the next step in the coefficients."""
        return self.cost + self.aim(self.free)[2]

    def without_needless_slip(self) -> "Estimate":
        """With no slip in those equations that are about as likely without it."""
        best, slipping = self, self.noise.slip > 0
        singly = list(np.diag(slipping)) if self.free.sum() < MANY_COEFFICIENTS else []
        for states in [slipping, *singly]:
            if (best.noise.slip * states).any():
                with suppress(Diverged):
                    trial = best.with_noise(best.noise.slipping(~states)).renoised(1)
                    best = trial if trial.reachable_cost < best.reachable_cost + SLIP_GAIN else best
        return best

    def accurate(self, enough: float = 0.5) -> "Estimate":
        """With enough substeps that the integration's error is lost in the noise."""
        nodes, field, substeps = self.problem.nodes, self.field, self.substeps
        starts = self.states[nodes.left]
        ends = advance(field, starts, nodes.steps, nodes.drive(substeps))
        while substeps < MOST_SUBSTEPS:
            finer = advance(field, starts, nodes.steps, nodes.drive(2 * substeps))
            if np.sum(self.chain.whitened((finer - ends)[None]) ** 2) < enough:
                break
            ends, substeps = finer, 2 * substeps
        return self if substeps == self.substeps else self.moved(substeps=substeps)
