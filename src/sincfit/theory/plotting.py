"""The figures of analyses and of approximations."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.arrays import Floats
from sincfit.support.plots import ACCENT, CURVE, DATA, grid_of_axes, legend_above
from sincfit.theory.result import Analysis

if TYPE_CHECKING:
    from sincfit.theory.approximation import Approximation

COLOURS = CURVE, ACCENT, "#2a9d5c", "#e08a00", "#8a4fbf", "#00a0b0", "#8c564b", "#e377c2"
LOOKS = tuple(product(("-", "--", ":"), COLOURS))
SHOWN_ENERGY, NARROWEST_VIEW, LONGEST_LABEL = 0.8, 4, 40
MOST_VIEWS = 8  # side by side
SMALLEST_ERROR, SMALLEST_GRAM = 1e-13, 1e-9
TITLES = (
    "F(x)",
    "G(ω), which lies between the Riesz bounds A and B",
    "ΣF(x + k), which is 1 for a partition of unity",
    "√E(ω), the relative error for a wave of ω radians a step",
)


def plot_analyses(analyses: Sequence[Analysis], ax: Any) -> NDArray[np.object_]:
    axes = grid_of_axes(ax, 2, 2)
    shapes, grams, sums, kernels = panels = axes.ravel().tolist()
    views = np.array([_view(each) for each in analyses])
    # Functions that lie far apart would be too thin to see on one axis.
    is_spread = np.ptp(views) > MOST_VIEWS * np.ptp(views, axis=1).max()
    origins = views.mean(axis=1) * is_spread
    views -= origins[:, None]
    x = np.linspace(views.min(), views.max(), 2001)
    curves = [each.function(x + origin) for each, origin in zip(analyses, origins, strict=True)]
    # Only a complex F treats negative frequencies differently.
    turns = np.linspace(-2 if any(map(np.iscomplexobj, curves)) else 0, 2, 401) + 1e-9
    lines = []
    for found, values, (style, colour) in zip(analyses, curves, cycle(LOOKS), strict=False):
        lines += shapes.plot(x, values.real, style, color=colour, lw=1.4)
        for axis, points in zip(panels[1:], _spectra(found, x, turns), strict=False):
            axis.plot(*points, style, color=colour, lw=1.4)
    sums.axhline(1, color=DATA, lw=0.8, ls=":")
    for axis, title in zip(panels, TITLES, strict=True):
        axis.set_title(title, loc="left", fontsize="medium")
    grams.set_yscale("log")
    kernels.set(yscale="log", xlabel="ω/π")
    sums.set_xlabel("x, from the centre of each" if is_spread else "x")
    _set_limits(panels, [v.real for v, each in zip(curves, analyses, strict=True) if each.kernel])
    for axis in grams, kernels:
        low, high = axis.get_ylim()
        if high > 100 * low:  # Minor ticks and typeset powers would take a third of the time.
            axis.minorticks_off()
            axis.yaxis.set_major_formatter("{x:g}")
    labels = [f"{each.name[:LONGEST_LABEL]}: {each.verdict}" for each in analyses]
    for text in shapes.legend(lines, labels, loc="upper left", fontsize="small").get_texts():
        text.set_parse_math(False)
    return axes


def plot_approximation(series: "Approximation", ax: Any) -> NDArray[np.object_]:
    axes = grid_of_axes(ax, 2, 1)
    top, bottom = axes.ravel().tolist()
    x = np.linspace(*series.domain, int(np.clip(8 * series.width, 1000, 8000)) + 2)[1:-1]
    signal = series.target.inside(x)
    values = series(x).real.reshape(signal.shape)
    top.plot(x, signal, color=DATA, lw=3, alpha=0.4)[0].set_label("signal")
    top.plot(x, values, color=CURVE, lw=1)[0].set_label(f"{series.width:,} shifts")
    bottom.plot(x, values - signal, color=ACCENT, lw=0.8)
    bottom.set(xlabel="x", ylabel="error")
    legend_above(top)
    return axes


def _view(found: Analysis) -> Floats:
    """The range of x that shows most of F."""
    centre, radius = 0, NARROWEST_VIEW
    if found.kernel:
        tails = found.zak.lattice.tails
        octave = np.searchsorted(np.cumsum(tails.energies), SHOWN_ENERGY * tails.energies.sum())
        centre, radius = tails.centre, max(radius, 2 ** (int(octave) + 1))
    return np.array([centre - radius, centre + radius], float)


def _spectra(found: Analysis, x: Floats, turns: Floats) -> list[tuple[Floats, Floats]]:
    """The points of G, of the sum of the shifts and of √E, if they exist."""
    if found.kernel is None:
        return []
    zak = found.zak
    places, total = zak.lattice.panels.curve(zak.total)
    return [
        (turns, found.gram(np.pi * turns).clip(zak.lattice.noise**2)),
        (x, np.interp(x, places, total.real, period=1)),
        (turns, np.sqrt(found.error_kernel(np.pi * turns)).clip(SMALLEST_ERROR)),
    ]


def _set_limits(panels: list[Any], decaying: list[Floats]) -> None:
    """A growing F must not flatten the others, nor a constant be drawn as its own rounding."""
    shapes, grams, sums, _ = panels
    if not decaying:
        for axis in panels[1:]:
            axis.tick_params(left=False, labelleft=False, which="both")
            axis.text(0.5, 0.7, "not found", color=DATA, ha="center", transform=axis.transAxes)
        return
    values = np.ma.masked_invalid(decaying)
    low, high = min(values.min(), 0), max(values.max(), 0)
    if high > low:
        shapes.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    high = grams.dataLim.y1
    low = max(grams.dataLim.y0, SMALLEST_GRAM * high)  # A zero runs off the bottom.
    grams.set_ylim(low / 2, 2 * high)
    low, high = sums.get_ylim()
    sums.set_ylim(min(low, 0.9), max(high, 1.1))
