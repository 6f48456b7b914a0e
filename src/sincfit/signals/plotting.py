"""Drawing a fit: the data, the curve, its derivatives and their bands."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.arrays import Floats
from sincfit.support.plots import ACCENT, CURVE, draw_dots, grid_of_axes, legend_above

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sincfit.signals.result import Fit

MAX_COLUMNS = 6
MAX_CURVE_POINTS, BAND_POINTS = 60_000, 1_500
# A periodic record longer than this many periods is drawn folded.
MOST_PERIODS = 12


def plot_fit(fit: "Fit", nu: int, ax: Any) -> NDArray[np.object_]:
    axes = grid_of_axes(ax, nu + 1, min(len(fit.channels), MAX_COLUMNS))
    for index, column in enumerate(axes.T):
        _draw_channel(fit, index, column)
    if len(fit.channels) > MAX_COLUMNS:
        axes[0, 0].figure.suptitle(f"The first {MAX_COLUMNS} of {len(fit.channels)} channels")
    return axes


def _draw_channel(fit: "Fit", index: int, axes: NDArray[np.object_]) -> None:
    channel, labels = fit.channels[index], fit.labels
    curve, t = channel.curve, fit.timeline.offsets(fit.t)
    first, last, period = channel.first, channel.last, curve.period
    place, title = fit.timeline.times, _with_unit(labels.time, labels.units.get(labels.time))
    if period and last - first > MOST_PERIODS * period:
        t, first, last = t % period, 0.0, period
        place, title = (lambda offsets: offsets / period), f"phase, for a period of {period:.7g}"
    knots = curve.knots(first, last)
    count = int(np.clip(3 * len(knots), BAND_POINTS, MAX_CURVE_POINTS))
    grid = np.union1d(np.linspace(first, last, count), knots[:: len(knots) // count + 1])
    orders = list(range(fit.order, fit.order + len(axes)))
    values, errors = curve.jet(grid, orders[-1])[fit.order :], curve.std(grid, orders)
    # Many points share a pixel, so the band is drawn as their envelope.
    starts = np.arange(0, len(grid), max(len(grid) // BAND_POINTS - 2, 1))
    for axis, order, value, error in zip(axes, orders, values, errors, strict=True):
        low = np.minimum.reduceat(value - 1.96 * error, starts)
        high = np.maximum.reduceat(value + 1.96 * error, starts)
        axis.fill_between(
            place(grid[starts]), low, high, color=CURVE, alpha=0.25, lw=0, label="95% band"
        )
        axis.plot(place(grid), value, color=CURVE, lw=1.3, label="fit")
        name = fit.names[index]
        label = f"{name}, derivative {order}" if order else _with_unit(name, labels.units.get(name))
        axis.set_ylabel(label, parse_math=False)
    axes[-1].set_xlabel(title, parse_math=False)
    if fit.timeline.has_dates and place == fit.timeline.times:
        axes[-1].tick_params(axis="x", labelrotation=30, labelrotation_mode="xtick")
    if fit.order == 0:
        y = fit.y.reshape(len(t), -1)[:, index]
        if channel.wrap:
            fitted = np.interp(t, grid, values[0])
            y = y + channel.wrap * np.round((fitted - y) / channel.wrap)
        known = np.isfinite(t)
        wild = fit.outliers.reshape(len(t), -1)[known, index]
        _draw_samples(axes[0], place(t[known]), y[known], wild)
    legend_above(axes[0])


def _draw_samples(axis: "Axes", t: NDArray[Any], y: Floats, wild: NDArray[np.bool_]) -> None:
    draw_dots(axis, t[~wild], y[~wild])
    if wild.any():
        # Drawn at the edge, since a −999 would flatten everything else.
        limits = axis.get_ylim()
        edge = np.clip(y[wild], *limits)
        axis.plot(t[wild], edge, "x", color=ACCENT, ms=5, clip_on=False, label="set aside")
        axis.set_ylim(limits)


def _with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit and unit not in name[1:] else name
