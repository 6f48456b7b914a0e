"""An attractor, with the curves behind each choice and estimate."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from sincfit.embedding.choices import Evidence
from sincfit.embedding.estimates import Estimate
from sincfit.embedding.report import time_unit
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.plots import ACCENT, CURVE, MAX_DOTS

if TYPE_CHECKING:
    from sincfit.embedding.result import Attractor

MOST_MODES = 14


def plot_attractor(attractor: "Attractor", ax: Any) -> NDArray[np.object_]:
    if isinstance(ax, Axes):
        _draw_orbit(ax, attractor)
        return np.array([ax])
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure()
    if not isinstance(ax, Figure):
        raise InputError("ax must be a figure, or one axes")
    ax.set_size_inches(12, 7.5)
    ax.set_layout_engine("constrained")
    rows = ax.add_gridspec(2, 1, height_ratios=[3, 1])
    projections = [None, "3d"] if attractor.dimension > 2 else [None]
    cells = rows[0].subgridspec(1, len(projections))
    views = [ax.add_subplot(cells[n], projection=each) for n, each in enumerate(projections)]
    for view in views:
        _draw_orbit(view, attractor)
    for view in views[1:]:
        view.set_box_aspect(None, zoom=0.88)  # type: ignore[call-arg]  # The labels need room.
    panels = np.ravel(np.array(rows[1].subgridspec(1, 5).subplots()))
    _draw_curves(panels, attractor)
    for axis in views[0], *panels:
        axis.spines[["top", "right"]].set_visible(False)
    return np.array([*views, *panels])


def _draw_orbit(axis: Axes, attractor: "Attractor") -> None:
    count = 3 if axis.name == "3d" else 2
    t = attractor.timeline.offsets(attractor.t[:MAX_DOTS])
    columns, names = [*attractor.points[: len(t)].T], [*attractor.names]
    while len(columns) < count:
        columns, names = [t, *columns], [attractor.labels.time, *names]
    if attractor.origin.source == "samples":
        axis.plot(*columns[:count], ".", color=CURVE, ms=1.5)
    else:
        lines = _smoothly(t, np.column_stack(columns[:count]), attractor.origin.step).T
        width = float(np.clip(25 / np.sqrt(len(t)), 0.15, 1))
        axis.plot(*lines, color=CURVE, lw=width, alpha=min(0.5 + width, 1))
    axis.set(**dict(zip(["xlabel", "ylabel", "zlabel"], names[:count], strict=False)))


def _smoothly(t: Floats, points: Floats, step: float) -> Floats:
    """With more points between, if there are few, and NaN to lift the pen over each gap."""
    count = int(np.clip(MAX_DOTS // len(t), 2, 8))
    fine = CubicSpline(t, points)(t[:-1, None] + step / count * np.arange(count))
    fine[np.diff(t) > 1.5 * step, 1:] = np.nan
    return np.reshape(fine, (-1, points.shape[1]))


def _draw_curves(panels: Any, attractor: "Attractor") -> None:
    information, false, singular, lyapunov, correlation = panels
    _draw_choice(information, attractor.mutual_information, attractor.delay)
    information.set(title="mutual information (bits)", xlabel="delay")
    _draw_choice(false, attractor.false_neighbours, attractor.false_neighbours.choice)
    false.set(title="share of false neighbours", xlabel="dimension")
    _draw_choice(singular, attractor.singular_values, attractor.singular_values.choice, MOST_MODES)
    singular.set(title="singular values", xlabel="mode", yscale="log")
    for axis in false, singular:
        axis.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _draw_estimate(lyapunov, attractor.lyapunov)
    lyapunov.set(title=f"growth per {time_unit(attractor)}", xlabel="time followed")
    _draw_estimate(correlation, attractor.correlation_dimension)
    correlation.set(title="correlation sum's slope", xlabel="relative radius")
    if len(attractor.correlation_dimension.x):
        correlation.set_xscale("log")
        correlation.xaxis.set_minor_formatter(NullFormatter())
    for axis in panels:
        axis.title.set_fontsize("medium")


def _draw_choice(axis: Axes, evidence: Evidence, used: float, most: int | None = None) -> None:
    axis.plot(evidence.x[:most], evidence.y[:most], ".-", color=CURVE, ms=4)
    axis.axvline(used, color=ACCENT, lw=1)


def _draw_estimate(axis: Axes, estimate: Estimate) -> None:
    if len(estimate.x):
        axis.plot(estimate.x, estimate.y, ".-", color=CURVE, ms=4)
        axis.axhline(0, color="black", lw=0.5)
    else:
        axis.set(xticks=[], yticks=[])
    if estimate.reason:
        axis.text(0.5, 0.5, "not estimated", ha="center", color=ACCENT, transform=axis.transAxes)
    else:
        axis.axvspan(*estimate.range, color=ACCENT, alpha=0.1, lw=0)
        axis.plot(estimate.range, [estimate.value] * 2, color=ACCENT)
