"""A fitted series in plain torch operations: Taylor polynomials on short pieces.

Jumps, tones, trends and blends are all smooth between a curve's knots, so one form holds them all.
"""

import math
from typing import Any

import numpy as np

import sincfit.nn  # noqa: F401  # isort: skip  # It says how to install torch.

import torch
from torch import Tensor, nn

from sincfit.signals.channel import Channel
from sincfit.signals.curve import Curve
from sincfit.signals.result import Fit
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.threads import one_blas_thread

DEGREE, MOST_HALVINGS = 14, 12
ACCURACY = 1e-10  # of the curve's range
# Knots closer than this share of the record are one knot, and a time this far outside is inside.
SAME_TIME = 1e-11
CHUNK = 8192


class FitModule(nn.Module):
    """Times in, the fit's values out, with NaN outside the data unless a period was stated.

    Its parameters are frozen, in float64. Results have the times' own floating type.
    """

    def __init__(self, fit: Any) -> None:
        super().__init__()
        if not isinstance(fit, Fit):
            raise InputError(
                f"only a series' fit converts to a module, not a {type(fit).__name__}; "
                "for scattered points or images, train one with sincfit.nn.fit"
            )
        self.origin, self.unit = fit.timeline.origin, fit.timeline.unit
        self.has_channels = fit.y.ndim > 1
        repeats = fit.stated_period is not None
        with one_blas_thread():
            self.channels = nn.ModuleList(_Pieces(c, fit.order, repeats) for c in fit.channels)

    def forward(self, t: Tensor) -> Tensor:
        if not isinstance(t, Tensor):
            raise InputError("the module takes a tensor of times; call the fit itself for arrays")
        # Whole numbers are subtracted as such: as floats, nanosecond counts would lose digits.
        origin = 0 if isinstance(self.origin, str) else self.origin
        is_whole = not t.is_floating_point() and isinstance(origin, int)
        offsets = (t.long() if is_whole else t.double()) - origin
        values = torch.stack([channel(offsets.reshape(-1)) for channel in self.channels], dim=-1)
        values = values.reshape((*t.shape, len(self.channels)) if self.has_channels else t.shape)
        return values.to(t.dtype) if t.is_floating_point() else values

    def extra_repr(self) -> str:
        return f"times in {self.unit} since {self.origin}" if isinstance(self.origin, str) else ""


class _Pieces(nn.Module):
    edges: Tensor

    def __init__(self, channel: Channel, order: int, repeats: bool) -> None:
        super().__init__()
        curve = channel.curve
        self.period = curve.period if repeats else None
        low, high = channel.first, channel.last
        if self.period:
            low, high = curve.patches[0].start, curve.patches[0].end
        edges, coefficients = _pieces(curve, order, low, high)
        self.register_buffer("edges", torch.tensor(edges))
        self.coefficients = nn.Parameter(torch.tensor(coefficients), requires_grad=False)

    def forward(self, t: Tensor) -> Tensor:
        edges = self.edges
        t = t.to(edges.dtype)
        if self.period:
            t = edges[0] + (t - edges[0]) % self.period
        slack = 1e-9 * (edges[-1] - edges[0])
        is_inside = (t >= edges[0] - slack) & (t <= edges[-1] + slack)
        t = torch.where(is_inside, t, edges[0])
        piece = torch.searchsorted(edges[1:-1], t.detach().contiguous(), right=True)
        low, high = edges[piece], edges[piece + 1]
        u = (2 * t - low - high) / (high - low)
        values, *lower = self.coefficients[piece].flip(-1).unbind(-1)
        for coefficient in lower:
            values = values * u + coefficient
        return torch.where(is_inside, values, torch.nan)

    def extra_repr(self) -> str:
        return f"{len(self.coefficients):,} polynomials of degree {DEGREE}"


def _pieces(curve: Curve, order: int, low: float, high: float) -> tuple[Floats, Floats]:
    """The edges, and each piece's coefficients of powers of a time that runs from −1 to 1."""
    knots = np.union1d(curve.knots(low, high), [low, high])
    edges = np.append(low, knots[1:][np.diff(knots[1:], append=np.inf) > SAME_TIME * (high - low)])
    pending, done = np.column_stack([edges[:-1], edges[1:]]), []
    values = curve.jet(edges, order)[order]
    tolerance = ACCURACY * np.ptp(values) + 1e-13 * np.abs(values).max()
    checks = np.array([-0.999, 0.999])
    for halvings in range(MOST_HALVINGS + 1):
        middles, radii = pending.mean(axis=1), np.diff(pending) / 2
        coefficients = _taylor(curve, order, middles) * radii ** np.arange(DEGREE + 1)
        truth = curve.jet((middles[:, None] + radii * checks).ravel(), order)[order]
        misses = coefficients @ np.vander(checks, DEGREE + 1, True).T - truth.reshape(-1, 2)
        is_good = (np.abs(misses).max(axis=1) <= tolerance) | (halvings == MOST_HALVINGS)
        done.append(np.column_stack([pending[:, 0], coefficients])[is_good])
        halves = np.column_stack([pending[:, 0], middles, middles, pending[:, 1]])
        if not len(pending := halves[~is_good].reshape(-1, 2)):
            break
    rows = np.vstack(done)
    rows = rows[np.argsort(rows[:, 0])]
    return np.append(rows[:, 0], high), np.ascontiguousarray(rows[:, 1:])


def _taylor(curve: Curve, order: int, times: Floats) -> Floats:
    parts = np.array_split(times, len(times) // CHUNK + 1)
    jets = np.hstack([curve.jet(part, order + DEGREE)[order:] for part in parts])
    return np.asarray(jets.T / [math.factorial(power) for power in range(DEGREE + 1)])
