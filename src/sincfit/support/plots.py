"""What all plots share: their colours, their grid of axes, and the way to a file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.errors import InputError
from sincfit.support.files import safe_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVE, DATA, ACCENT = "#1f5fbf", "#555555", "#d1342f"
MAX_DOTS = 20_000
SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def grid_of_axes(ax: Any, rows: int, columns: int) -> NDArray[np.object_]:
    """The given axes as a grid; or new ones, in the given figure or else in one of pyplot's."""
    from matplotlib.figure import Figure

    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure()
    if isinstance(ax, Figure):
        ax.set_size_inches(4 + 4 * columns, 1.4 + 2 * rows)
        ax.set_layout_engine("constrained")
        ax = ax.subplots(rows, columns, sharex="col")
    if np.size(ax) != rows * columns:
        raise InputError(f"ax must hold {rows} by {columns} axes")
    axes = np.reshape(np.asarray(ax, dtype=object), (rows, columns))
    for axis in axes.flat:
        axis.grid(alpha=0.25)
        axis.spines[["top", "right"]].set_visible(False)
    return axes


def draw_dots(axis: "Axes", t: NDArray[Any], y: NDArray[Any]) -> None:
    stride = len(t) // MAX_DOTS + 1
    size = float(np.clip(80 / np.sqrt(len(t) / stride + 1), 1, 6))
    axis.plot(t[::stride], y[::stride], ".", color=DATA, ms=size, alpha=0.6, zorder=1, label="data")


def legend_above(axis: "Axes") -> None:
    axis.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, fontsize="small")


def check_plot_path(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: unknown plot format; end the name with {', '.join(SUFFIXES)}")


def write_plot(path: Path, plot: Callable[..., object]) -> None:
    """`plot` is a result's method. No window opens, since pyplot is not involved."""
    from matplotlib.figure import Figure

    figure = Figure()
    plot(ax=figure)
    with safe_path(path) as temporary:
        figure.savefig(temporary, dpi=120)
