"""The search for terms: proposed on a linearised problem, and judged on the real one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from sincfit.dynamics.chain import Noise
from sincfit.dynamics.estimation import SLIP_GAIN, Diverged, Estimate, Problem
from sincfit.dynamics.subsets import SubsetSearch
from sincfit.support.arrays import Floats, Mask

# A term costs ln(samples) times this, plus so much for each degree.
BASE_PENALTY, DEGREE_PENALTY = 1.3, 0.6
# Where no model is exact, a term must make up this share of its equation.
SLIGHTEST = 0.005
BLOCKS = 24
# Models within this of the best score are rivals.
RIVALRY = 8.0
STAGES, ROUNDS, TRIES = 10, 8, 4
# Shares of the noise that may grow with the value, and the fall in cost that justifies that.
GROWTHS, GROWTH_GAIN = (0.9, 1.0), 8.0


@dataclass
class Search:
    """Every model that was judged is kept, by its terms."""

    problem: Problem
    required: Mask
    allowed: Mask
    degrees: Floats  # of each term, for its penalty
    rng: np.random.Generator
    tick: Callable[[], object]
    judged: dict[bytes, Estimate] = field(default_factory=dict)

    def ranked(self) -> list[tuple[float, Estimate]]:
        """By cost plus penalties, best first."""
        estimates = list(self.judged.values())
        # An estimate that did not converge may have a flattering cost.
        costs = np.array([each.cost + each.step[2] for each in estimates])
        reference, costs = estimates[costs.argmin()], costs - costs.min()
        if rows := len(self.problem.nodes.left) * np.count_nonzero(reference.noise.slip):
            # Each model has its own slip, which makes costs logarithms; penalties are for squares.
            costs = rows * np.expm1(np.minimum(costs / rows, 100))
        penalties = self.penalties(reference)
        scores = costs + [penalties[each.free].sum() for each in estimates]
        return [(float(scores[index]), estimates[index]) for index in np.argsort(scores)]

    @property
    def best(self) -> Estimate:
        return self.ranked()[0][1]

    @property
    def plain(self) -> Floats:
        penalties = plain_penalties(self.problem.nodes.count.sum(), self.degrees)
        return np.broadcast_to(penalties, self.required.shape)

    def penalties(self, reference: Estimate) -> Floats:
        penalties = self.plain
        if not reference.noise.slip.any():
            return penalties
        # Real misfit is systematic, so with enough samples every term would be significant.
        equations, design = np.nonzero(reference.free)[0], reference.chain.design
        weights = reference.weights[reference.free]
        sizes = [np.sum((weights * (equations == k) @ design) ** 2) for k in range(len(penalties))]
        least = SLIGHTEST**2 * np.array(sizes)[:, None] * penalties / penalties.min()
        harsher = np.maximum(penalties * dependence(reference), least)
        return np.where(reference.noise.slip[:, None] > 0, harsher, penalties)

    def run(self, levels: list[Mask]) -> None:
        """Search ever larger sets of allowed terms, until one holds a model with no slip."""
        waiting: list[list[Estimate]] = []
        for allowed in levels:
            with suppress(Diverged):
                waiting.append(self._dense(allowed))
                if not waiting[-1][-1].noise.slip.any():
                    self._start_from(waiting)
                    waiting = []
                    if self.judged and not self.best.noise.slip.any():
                        return
        self._start_from(waiting)

    def judge(self, chosen: Mask) -> None:
        """Fit one choice of terms from scratch."""
        with suppress(Diverged):
            self._keep(self._dense(chosen)[-1])

    def improve(self, rounds: int = ROUNDS, rivalry: float = RIVALRY) -> None:
        """Judge the neighbours of the best model, until it stays the best."""
        for _ in range(rounds if self.judged else 0):
            best = self.best
            with suppress(Diverged):
                wide = best.moved(free=self.allowed)
                self._propose(wide, best.free, self.penalties(wide), rivalry)
            if self.best is best:
                return

    def _start_from(self, descents: list[list[Estimate]]) -> None:
        for *loose, tight in reversed(descents):
            least = min(each.reachable_cost for each in (*loose, tight))
            if self.judged and least > self.best.cost:
                continue
            self._propose(tight, self.required, self.penalties(tight), RIVALRY)
            self.improve()
            # With so many terms, tightening can lose its way; the looser fits then know better.
            if not self.judged or self.best.cost > least + tight.free.sum() or tight.step[2] > 30:
                for estimate in loose:
                    self._propose(estimate, self.required, self.plain, RIVALRY / 2)
                self.improve()

    def _dense(self, allowed: Mask) -> list[Estimate]:
        """Every term at once, as the slip falls from a size that keeps the states near the data."""
        problem, nodes = self.problem, self.problem.nodes
        weights = problem.regressed(allowed)
        substeps = int(
            np.clip(np.ceil(np.max(nodes.speed / nodes.spread) * nodes.step / 0.4), 1, 8)
        )
        noise = Noise(nodes.curve_noise**2, problem.driven * (0.3 * nodes.speed) ** 2 * nodes.step)
        try:
            estimate = Estimate.at(problem, allowed, weights, nodes.start, substeps, noise)
        except Diverged:
            estimate = Estimate.at(problem, allowed, 0 * weights, nodes.start, substeps, noise)
        loose = []
        for stage in range(STAGES):
            self.tick()
            before = estimate.refined(4, enough=10)
            before = before.accurate(enough=20) if stage else before
            estimate = before.renoised(2, measurement=stage > 0)
            loose += [before] if stage in (1, 2) else []
            if stage and before.reachable_cost - estimate.reachable_cost < 10:
                break
        tight = _with_best_growth(estimate.refined(2, enough=10)).without_needless_slip()
        return [*loose, tight]

    def _propose(self, wide: Estimate, start: Mask, penalties: Floats, rivalry: float) -> None:
        """Judge the subsets of a wide estimate's terms that promise most."""
        search = SubsetSearch(wide.quadratic, penalties[wide.free], self.required[wide.free])
        ranked = search.ranked(start[wide.free], self.rng, TRIES)
        for score, terms in ranked:
            chosen = np.zeros_like(start)
            chosen[wide.free] = terms
            if score <= ranked[0][0] + rivalry and chosen.tobytes() not in self.judged:
                self.tick()
                with suppress(Diverged):
                    self._keep(wide.narrowed(chosen))

    def _keep(self, estimate: Estimate) -> None:
        estimate = settled(estimate)
        if np.isfinite(estimate.cost + estimate.step[2]):
            self.judged[estimate.free.tobytes()] = estimate


def settled(estimate: Estimate) -> Estimate:
    """With its own likeliest noise, and no slip unless the evidence calls for some."""
    nodes = estimate.problem.nodes
    estimate = estimate.refined(6)
    if not estimate.noise.slip.any():
        estimate = estimate.renoised(1)
        scale = np.where(nodes.is_measured, estimate.noise.measurement, 1e-4 * nodes.spread**2)
        slip = estimate.problem.driven * scale / nodes.step
        trials = [
            estimate.with_noise(replace(estimate.noise, slip=f * slip)) for f in (1e-5, 1e-3, 0.1)
        ]
        slipping = min(trials, key=lambda trial: trial.reachable_cost)
        if slipping.reachable_cost > estimate.reachable_cost - SLIP_GAIN / 2:
            return estimate.accurate().refined(4)
        estimate = slipping
    for _ in range(8):
        before = estimate
        estimate = estimate.renoised(2).without_needless_slip().accurate().refined(5)
        if before.cost - estimate.cost < 2 or not estimate.noise.slip.any():
            break
    return estimate


def plain_penalties(samples: float, degrees: Floats) -> Floats:
    return np.asarray(np.log(samples) * (BASE_PENALTY + DEGREE_PENALTY * degrees))


def block_sums(rows: Floats) -> Floats:
    """Sums over stretches of each row, long enough to be about independent of each other."""
    size = rows.shape[1]
    edges = np.linspace(0, size, min(BLOCKS, size), endpoint=False).astype(int)
    return np.add.reduceat(rows, edges, axis=1)


def dependence(estimate: Estimate) -> float:
    """How many times over the residual repeats itself."""
    design, residual = estimate.chain.design, estimate.aim(estimate.free)[1]
    if not len(design):
        return 1.0
    spread = np.sum(block_sums(design * residual) ** 2, axis=1)
    return max(float(np.median(spread / (np.sum(design**2, axis=1) + 1e-300))), 1.0)


def _with_best_growth(estimate: Estimate) -> Estimate:
    nodes = estimate.problem.nodes
    if np.all(nodes.curve_noise <= nodes.least_noise):
        return estimate
    best, bar = estimate, estimate.reachable_cost - GROWTH_GAIN
    for growth in GROWTHS:
        trial = estimate.with_noise(replace(estimate.noise, growth=growth)).renoised(3)
        if trial.reachable_cost > bar:
            break
        best, bar = trial, trial.reachable_cost
    return best
