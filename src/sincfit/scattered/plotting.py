"""Drawing a fit to scattered points: a map of each channel, and one of its standard error."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.arrays import Floats
from sincfit.support.plots import ACCENT, draw_dots, grid_of_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sincfit.scattered.result import ScatteredFit

MAX_COLUMNS = 4
PIXELS, ERROR_PIXELS, MOST_DOTS = 300, 120, 3000
SLICE = 0.05  # of the last axis: the points this near a slice are drawn on it
SAME_UNITS = 4.0  # Axes whose lengths differ by less than this factor are drawn to one scale.


def plot_maps(fit: "ScatteredFit", nu: tuple[int, ...], ax: Any) -> NDArray[np.object_]:
    from matplotlib.figure import Figure

    axes = grid_of_axes(ax, 2, min(len(fit.names), MAX_COLUMNS))
    figure = axes[0, 0].figure
    if ax is None or isinstance(ax, Figure):
        figure.set_size_inches(1 + 5 * axes.shape[1], 9)
    for index, (upper, lower) in enumerate(axes.T):
        _draw_channel(fit.channel(index), nu, upper, lower)
    if len(fit.names) > MAX_COLUMNS:
        figure.suptitle(f"The first {MAX_COLUMNS} of {len(fit.names)} channels")
    return axes


def _draw_channel(fit: "ScatteredFit", nu: tuple[int, ...], upper: "Axes", lower: "Axes") -> None:
    title = fit.names[0] + (f", derivative {nu}" if any(nu) else "")
    shown = np.isfinite(fit.y) & fit.placed
    level = []
    if len(nu) == 3:
        level = [np.quantile(fit.x[shown, 2], 0.5, method="nearest")]
        shown &= np.abs(fit.x[:, 2] - level[0]) <= SLICE * np.ptp(fit.domain[:, 2])
        title += f" at {fit.coordinates[2]} = {level[0]:.6g}"
    _draw_map(upper, fit, fit(_plane(fit, PIXELS, level), nu), title, "viridis")
    errors = fit.std(_plane(fit, ERROR_PIXELS, level), nu)
    _draw_map(lower, fit, errors, "its standard error, and the points", "Oranges")
    kept, wild = fit.x[shown & ~fit.outliers], fit.x[shown & fit.outliers]
    draw_dots(lower, *kept[:: len(kept) // MOST_DOTS + 1, :2].T)
    if len(wild):
        lower.plot(wild[:, 0], wild[:, 1], "x", color=ACCENT, ms=5, label="set aside")
        lower.legend(loc="upper right", fontsize="small")


def _plane(fit: "ScatteredFit", pixels: int, level: list[Any]) -> Floats:
    """The pixels' centres, in rows along the first axis."""
    low, high = fit.domain[:, :2]
    centres = low + (np.arange(pixels)[:, None] + 0.5) / pixels * (high - low)
    return np.stack(np.meshgrid(*centres.T, *level), axis=-1).reshape(pixels, pixels, -1)


def _draw_map(axis: "Axes", fit: "ScatteredFit", values: Floats, title: str, colours: str) -> None:
    (left, bottom), (right, top) = fit.domain[:, :2]
    is_square = 1 / SAME_UNITS < (right - left) / (top - bottom) < SAME_UNITS
    image = axis.imshow(
        values,
        colours,
        aspect="equal" if is_square else "auto",
        origin="lower",
        extent=(left, right, bottom, top),
    )
    axis.figure.colorbar(image, cax=axis.inset_axes((1.03, 0, 0.04, 1)))
    axis.ticklabel_format(useOffset=False, scilimits=(-4, 8))  # Survey coordinates read in full.
    axis.locator_params(nbins=4)
    axis.grid(False)
    axis.set_title(title, parse_math=False)
    axis.set_xlabel(fit.coordinates[0], parse_math=False)
    axis.set_ylabel(fit.coordinates[1], parse_math=False)
