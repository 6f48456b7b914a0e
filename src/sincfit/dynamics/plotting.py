"""Drawing a discovered model against its data."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.plots import ACCENT, CURVE, draw_dots, grid_of_axes, legend_above

if TYPE_CHECKING:
    from sincfit.dynamics.model import Model

MAX_ROWS, MAX_COLUMNS, MAX_POINTS = 6, 4, 60_000
LONGEST_TITLE = 110


def plot_model(model: "Model", ax: Any) -> NDArray[np.object_]:
    names, runs = model.system.variables.measured[:MAX_ROWS], model.runs[:MAX_COLUMNS]
    axes = grid_of_axes(ax, len(names), len(runs))
    lines = list(model.system.lines(errors=False))
    for run, column in zip(runs, axes.T, strict=True):
        order = np.argsort(run.t)[:: len(run.t) // MAX_POINTS + 1]
        for index, axis in enumerate(column):
            draw_dots(axis, run.t, run.measured[:, index])
            axis.plot(run.t[order], run.states[order, index], color=CURVE, lw=1.3, label="model")
            # A forecast that runs away must not set the scale.
            limits = axis.get_ylim()
            t, forecast = run.forecast[:, 0], run.forecast[:, 1 + index]
            axis.plot(t, forecast, "--", color=ACCENT, lw=1, label="held-out prediction")
            axis.set_ylim(limits)
        column[-1].set_xlabel(model.system.variables.names[-1], parse_math=False)
    for axis, name, line in zip(axes[:, 0], names, lines, strict=False):
        axis.set_ylabel(name, parse_math=False)
        title = line if len(line) < LONGEST_TITLE else line[:LONGEST_TITLE] + " ..."
        axis.set_title(title, loc="left", fontsize="medium", parse_math=False)
    legend_above(axes[0, -1])
    axes[0, 0].figure.suptitle(f"Verdict: {model.verdict.level}")
    return axes
