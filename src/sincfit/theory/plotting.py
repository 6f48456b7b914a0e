"""The figures of analyses and of approximations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.arrays import Floats
from sincfit.support.plots import ACCENT, CURVE, DATA, grid_of_axes, legend_above
from sincfit.theory.result import Analysis

if TYPE_CHECKING:
    from sincfit.theory.approximation import Approximation

COLOURS = CURVE, ACCENT, "#2a9d5c", "#e08a00", "#8a4fbf", "#00a0b0", "#8c564b", "#e377c2"
STYLES = "-", "--", ":"
SHOWN_ENERGY, NARROWEST_VIEW, LONGEST_LABEL = 0.9, 4, 40
SMALLEST_ERROR = 1e-13
TITLES = (
    "F(x)",
    "G(ω), which lies between the Riesz bounds A and B",
    "ΣF(x + k), which is 1 for a partition of unity",
    "√E(ω), the relative error for a wave of ω radians a step",
)


def plot_analyses(analyses: Sequence[Analysis], ax: Any) -> NDArray[np.object_]:
    axes = grid_of_axes(ax, 2, 2)
    shapes, grams, sums, kernels = axes.flat
    views = np.array([_view(each) for each in analyses])
    x = np.linspace(views.min(), views.max(), 2001)
    is_even = not any(np.iscomplexobj(each.function(x[:1])) for each in analyses)
    turns = np.linspace(0 if is_even else -2, 2, 401) + 1e-9
    lines, heights = [], []
    for index, found in enumerate(analyses):
        colour, style = COLOURS[index % len(COLOURS)], STYLES[index // len(COLOURS) % len(STYLES)]
        look = {"color": colour, "ls": style, "lw": 1.4}
        values = found.function(x).real
        lines += shapes.plot(x, values, **look)
        if found.kernel:
            heights.append(values[np.isfinite(values)])
            gram = found.gram(np.pi * turns)
            grams.plot(turns, np.maximum(gram, found.zak.lattice.noise**2), **look)
            errors = np.sqrt(found.kernel.interpolated(np.pi * turns))
            kernels.plot(
                turns, np.where(np.isnan(gram), np.nan, errors.clip(SMALLEST_ERROR)), **look
            )
            places, total = found.zak.lattice.panels.curve(found.zak.total)
            sums.plot(x, np.interp(x, places, total.real, period=1), **look)
    if heights and len(heights) < len(analyses):  # One that grows must not flatten the others.
        low, high = np.percentile(np.concatenate(heights), [0, 100])
        shapes.set_ylim(low - 0.3 * (high - low), high + 0.3 * (high - low))
    sums.axhline(1, color=DATA, lw=0.8, ls=":")
    for axis, title in zip(axes.flat, TITLES, strict=True):
        axis.set_title(title, loc="left", fontsize="medium")
    grams.set_yscale("log")
    kernels.set_yscale("log")
    if heights:
        # A constant would otherwise be drawn as its own rounding.
        low, high = grams.get_ylim()
        grams.set_ylim(min(low, high / 4), max(high, 2 * low))
        low, high = sums.get_ylim()
        sums.set_ylim(min(low, 0.9), max(high, 1.1))
    else:
        for axis in grams, sums, kernels:
            axis.text(0.5, 0.6, "not defined", color=DATA, ha="center", transform=axis.transAxes)
    sums.set_xlabel("x")
    kernels.set_xlabel("ω/π")
    labels = [f"{each.name[:LONGEST_LABEL]}: {each.verdict}" for each in analyses]
    legend = shapes.legend(lines, labels, loc="upper left", fontsize="small", framealpha=0.7)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return axes


def plot_approximation(series: "Approximation", ax: Any) -> NDArray[np.object_]:
    axes = grid_of_axes(ax, 2, 1)
    top, bottom = axes.flat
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
