"""The fitted curve of one window, in the record's units."""

from dataclasses import dataclass

import numpy as np

from sincfit.core.band import Band
from sincfit.core.blending import rise
from sincfit.core.jets import chain_matrix, product
from sincfit.core.regression import Information
from sincfit.signals.basis import Clock, Terms
from sincfit.signals.model import warped_jet
from sincfit.support.arrays import Floats, Mask

# Standard errors are worked out at this many nodes a mode, and interpolated if more are asked for.
NODES_A_MODE = 6
CHUNK = 4096


@dataclass(frozen=True)
class Patch:
    """offset + scale·(g(x(u)) + terms(u)), where u = (t − start)/span."""

    start: float
    span: float
    offset: float
    scale: float
    noise: float  # of a sample of weight 1, over `scale`
    caution: float  # the standard errors allow for a band this many times wider
    cutoff: float  # in cycles a window, before warping
    nyquist: float  # likewise
    clock: Clock
    terms: Terms
    # With no information, the samples fix each mode independently, and the deviations (which are
    # relative to the noise) are the posterior's instead of the prior's.
    information: Information | None
    deviations: Floats
    coefficients: Floats
    amplitudes: Floats

    @property
    def end(self) -> float:
        return self.start + self.span

    @property
    def band(self) -> Band:
        return Band((len(self.coefficients) // 2,))

    def jet(self, t: Floats, order: int) -> Floats:
        u = self._unit(t)
        jet = warped_jet(self.band, self.coefficients, self.clock, u, order)
        terms = np.array([self.terms.columns(u, nu) for nu in range(order + 1)])
        if self._outside(u).any():
            fleeting = self.amplitudes * self.terms.drifting
            jet = product(self._presence(u, order), jet + fleeting @ terms)
            jet += (self.amplitudes - fleeting) @ terms
        else:
            jet += self.amplitudes @ terms
        jet *= self.scale / self.span ** np.arange(order + 1)[:, None]
        jet[0] += self.offset
        return jet

    def std(self, t: Floats, orders: list[int]) -> Floats:
        """The standard error of each order of derivative, one a row."""
        nu = np.array(orders)[:, None]
        units = self.noise * self.scale * self.caution ** (nu + 0.5) / self.span**nu
        if self.information is None:
            rates = 2 * np.pi / self.clock.period * self.band.frequencies[:, 0]
            variance = rates ** (2 * nu) @ self.deviations[:, None] ** 2
            return np.repeat(np.sqrt(variance) * units, len(t), axis=1)
        u = self._unit(t)
        outside = self._outside(u)
        variance = np.empty((len(orders), len(u)))
        direct = np.ones(len(u), bool)
        if len(u) > NODES_A_MODE * (self.band.size + 40):
            nodes, direct = self._nodes(NODES_A_MODE), outside
            logs = np.log(self._variance(self.information, nodes, orders) + 1e-300)
            variance[:, ~direct] = np.exp([np.interp(u[~direct], nodes, row) for row in logs])
        places = np.flatnonzero(direct)
        for first in range(0, len(places), CHUNK):
            part = places[first : first + CHUNK]
            variance[:, part] = self._variance(self.information, u[part], orders)
        return np.asarray(np.sqrt(variance) * units)

    def bandwidth(self, t: Floats) -> Floats:
        """The highest frequency that the curve holds near each time."""
        u = np.clip(self._unit(t), 0, 1)
        rate = self.clock.jet(u, 1)[1] * self.clock.period / (2 * np.pi)
        tones = [tone.frequency(u) for tone in self.terms.tones]
        highest = np.max([self.cutoff * rate, *tones], axis=0)
        return np.asarray(np.minimum(highest, self.nyquist) / self.span)

    def knots(self) -> Floats:
        """Times between which the curve is smooth and makes under half an oscillation."""
        return self.start + self.span * self._nodes(1)

    def _unit(self, t: Floats) -> Floats:
        u = (t - self.start) / self.span
        return u % 1 if self.terms.periodic else u

    def _outside(self, u: Floats) -> Mask:
        return np.abs(u - 0.5) > 0.5 + 1e-9

    def _presence(self, u: Floats, order: int) -> Floats:
        """The jet of a weight that fades the band-limited part out before it can repeat."""
        padding = self.clock.period - 1
        entering = rise(u, -0.6 * padding, -0.3 * padding, order)
        return entering - rise(u, 1 + 0.3 * padding, 1 + 0.6 * padding, order)

    def _nodes(self, per_mode: int) -> Floats:
        """Even on the clock, with more at the ends and on both sides of each break."""
        grid = np.linspace(0, 1, 1025)
        x = self.clock.jet(grid)[0]
        cycles = max((tone.frequency(grid).max() for tone in self.terms.tones), default=0)
        count = per_mode * (self.band.size + 8)
        nodes = [np.interp(np.linspace(x[0], x[-1], count), x, grid)]
        nodes.append(np.linspace(0, 1, per_mode * int(4 * cycles + 8)))
        closing = 2.0 ** -np.arange(0, 4, 1 / per_mode) / count * per_mode
        for place in 0, 1, *(each.position for each in self.terms.breaks):
            nodes += [place - closing, place + closing, np.array([place - 1e-12, place])]
        return np.unique(np.clip(np.concatenate(nodes), 0, 1))

    def _variance(self, information: Information, u: Floats, orders: list[int]) -> Floats:
        """In units of the noise variance."""
        band, x = self.band, self.clock.jet(u, max(orders))
        bell, designs = chain_matrix(x), [band.design(x[0])]
        for _ in range(max(orders)):
            designs.append(designs[-1][:, ::-1] * band.frequencies[:, 0])
        modes = np.array(
            [sum(bell[nu, k, :, None] * designs[k] for k in range(nu + 1)) for nu in orders]
        )
        free = np.array([self.terms.columns(u, nu).T for nu in orders])
        forgotten = 0.0
        if self._outside(u).any():
            # What fades out is as uncertain as the prior says.
            presence = self._presence(u, 0)[0]
            drifting = self.terms.drifting
            prior = modes**2 @ self.deviations**2
            prior += self._drifting_power(orders)[:, None] / self.noise**2
            forgotten = (1 - presence**2) * prior
            modes *= presence[:, None]
            free[..., drifting] *= presence[:, None]
        return information.variance(self.deviations, modes, free) + forgotten

    def _drifting_power(self, orders: list[int]) -> Floats:
        grid, fleeting = np.linspace(0, 1, 257), self.amplitudes * self.terms.drifting
        return np.array([np.mean((fleeting @ self.terms.columns(grid, nu)) ** 2) for nu in orders])
