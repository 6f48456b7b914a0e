"""The linearised problem: nodes chained by a flow, seen through noise, and pushed off it by slip.

For each link, the innovation is how far the flow from one measurement misses the next. Innovations
have a block-tridiagonal covariance M, so one banded Cholesky factor removes the states from the
problem exactly. Unlike normal equations in the states, this stays well posed with no slip at all.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg import lapack

from sincfit.dynamics.records import Nodes
from sincfit.support.arrays import Floats, Mask

# The variance of a value that was not measured, over the state's own.
UNSEEN = 100.0
PROBES, PROBED_VALUES = 12, 100_000


@dataclass(frozen=True)
class Noise:
    """Variances for each state: of a measurement, and of the slip in a unit of time.

    Slip is whatever moves the states that the equations do not hold.
    """

    measurement: Floats
    slip: Floats
    growth: float = 0.0  # the share of both that is in proportion to the value's square

    def profile(self, nodes: Nodes) -> Floats | float:
        if not self.growth:
            return 1.0
        squares = nodes.start**2 + (0.02 * nodes.spread) ** 2
        return np.asarray(1 - self.growth + self.growth * squares / squares.mean(axis=0))

    def slipping(self, factor: float | Mask) -> "Noise":
        return replace(self, slip=self.slip * factor)


@dataclass(frozen=True)
class Links:
    """The flow over each link, linearised about some states and coefficients."""

    nodes: Nodes
    by_states: Floats  # (links, states, states)
    innovation: Floats  # (links, states)
    by_coefficients: Floats  # (coefficients, links, states)


class Chain:
    """Links with a noise model."""

    def __init__(self, links: Links, noise: Noise) -> None:
        self.links, self.noise = links, noise
        nodes, flow = links.nodes, links.by_states
        profile = np.broadcast_to(noise.profile(nodes), nodes.y.shape)
        self.sample_variance = noise.measurement * profile
        seen = self.sample_variance / np.maximum(nodes.count, 1)
        self.variance = np.where(nodes.count > 0, seen, UNSEEN * nodes.spread**2)
        # Slip grows only with amounts, such as populations; a signed state passes 0 at full speed.
        amounts = nodes.start.min(axis=0) > -0.05 * nodes.spread
        self.slip = (
            noise.slip * np.where(amounts, profile[nodes.left], 1) * nodes.steps[:, None] / 3
        )
        # Slip enters all along a link; the flow from midway is taken as halfway to the whole one.
        blocks = (flow * (self.variance[nodes.left] + self.slip)[:, None]) @ flow.swapaxes(1, 2)
        if noise.slip.any():
            carried = flow * self.slip[:, None] / 2
            blocks += carried + carried.swapaxes(1, 2)
        count = flow.shape[1]
        diagonal = blocks.reshape(len(flow), -1)[:, :: count + 1]
        diagonal += self.variance[nodes.left + 1] + self.slip
        diagonal *= 1 + 1e-13
        shared = (np.diff(nodes.left) == 1)[:, None] * self.variance[nodes.left[1:]]
        self.factor = _banded_cholesky(blocks, -flow[1:] * shared[:, None])

    def whitened(self, rows: Floats, *, transposed: bool = False) -> Floats:
        """L⁻¹ (or L⁻ᵀ) applied to each of a batch of (links, states) arrays, as (batch, size)."""
        flat = rows.reshape(len(rows), self.factor.shape[1])
        if not len(flat):
            return flat
        solved = lapack.dtbtrs(self.factor, flat.T, uplo="L", trans="T" if transposed else "N")[0]
        return np.asarray(solved.T)

    @cached_property
    def residual(self) -> Floats:
        """The whitened innovations, which are independent and of unit variance if all is well."""
        return np.asarray(self.whitened(self.links.innovation[None])[0])

    @cached_property
    def design(self) -> Floats:
        """How the residual falls with each coefficient, as (coefficients, size)."""
        return self.whitened(self.links.by_coefficients)

    @cached_property
    def misfit(self) -> float:
        return float(self.residual @ self.residual)

    @cached_property
    def cost(self) -> float:
        """−2 ln of the likelihood of every sample, with the states integrated out."""
        nodes = self.links.nodes
        pooled = np.maximum(nodes.count - 1, 0) * np.log(self.sample_variance)
        pooled += nodes.scatter / self.sample_variance
        return float(self.misfit + 2 * np.log(self.factor[0]).sum() + pooled.sum())

    def states(self, residual: Floats) -> Floats:
        """The likeliest states, given what is left of the residual."""
        return np.asarray(self.links.nodes.y - self.variance * self._pulls(residual[None])[1][0])

    def reestimated(self, residual: Floats, fitted: int) -> Noise:
        """A fixed-point step towards the likeliest variances, after `fitted` coefficients.

        Each variance is scaled by the squares that it has to explain, over those that it expects.
        """
        nodes, size = self.links.nodes, len(residual)
        batch = np.vstack([residual * np.sqrt(size / max(size - fitted, 1)), _probes(size)])
        on_links, on_nodes, on_starts = self._pulls(batch)
        seen = np.sum(on_nodes**2 * self.variance * (nodes.count > 0), axis=1)
        slipped = np.sum((on_starts**2 + on_starts * on_links + on_links**2) * self.slip, axis=1)
        found = seen[0] + np.sum(nodes.scatter / self.sample_variance, axis=0)
        expected = seen[1:].mean(axis=0) + np.maximum(nodes.count - 1, 0).sum(axis=0)
        measurement = self.noise.measurement * _ratio(found, expected)
        slip = self.noise.slip * _ratio(slipped[0], slipped[1:].mean(axis=0)) ** 1.5
        return replace(
            self.noise,
            measurement=np.clip(measurement, nodes.least_noise**2, nodes.most_noise**2),
            slip=slip,
        )

    def _pulls(self, residuals: Floats) -> tuple[Floats, Floats, Floats]:
        """The multipliers M⁻¹e on the links, and their pull on each node and each link's start."""
        nodes, flow = self.links.nodes, self.links.by_states
        on_links = self.whitened(residuals, transposed=True).reshape(-1, *flow.shape[:2])
        on_starts = (on_links.swapaxes(0, 1) @ flow).swapaxes(0, 1)
        on_nodes = np.zeros((len(residuals), *nodes.y.shape))
        on_nodes[:, nodes.left + 1] = on_links
        on_nodes[:, nodes.left] -= on_starts
        return on_links, on_nodes, on_starts


def _banded_cholesky(diagonal: Floats, below: Floats) -> Floats:
    """The factor, in LAPACK's lower band form, of a block-tridiagonal matrix."""
    n, count, _ = diagonal.shape
    columns = np.zeros((n, 3 * count, count))
    columns[:, :count], columns[:-1, count : 2 * count] = diagonal, below
    place = np.arange(count)[:, None]
    band = columns[:, place + np.arange(2 * count), place].reshape(n * count, 2 * count)
    factor, failed = lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
    if failed or not np.isfinite(factor[0]).all():
        raise np.linalg.LinAlgError("the flow is too violent to be linearised")
    return np.asarray(factor)


def _ratio(found: Floats, expected: Floats) -> Floats:
    return np.clip((found + 1e-12) / (expected + 1e-12), 0.1, 10)


@cache
def _signs() -> Floats:
    return np.random.default_rng(0).choice([-1.0, 1.0], (PROBES, 10_007))


def _probes(size: int) -> Floats:
    """Fixed random signs: a quadratic form's mean over them estimates its trace."""
    # A long residual averages over itself.
    count = int(np.clip(PROBED_VALUES // size, 2, PROBES))
    return np.take(_signs()[:count], np.arange(size), axis=1, mode="wrap")
