"""Pictures of a field."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.support.plots import CURVE, grid_of_axes

if TYPE_CHECKING:
    from sincfit.nn.field import Field

MOST_PANELS, CURVE_POINTS, MAP_SIDE = 6, 4000, 256


def plot_field(field: "Field", ax: Any) -> NDArray[np.object_]:
    inputs, count = field.network.inputs, min(field.network.outputs, MOST_PANELS)
    names = field.source.get("channels") or [f"channel {index + 1}" for index in range(count)]
    labels = field.source.get("inputs") or [f"coordinate {axis + 1}" for axis in range(inputs)]
    low, high = field.domain
    lines = np.linspace(low, high, CURVE_POINTS if inputs == 1 else MAP_SIDE).T
    values = field.on_axes([*lines[:2], *((low + high) / 2)[2:, None]])
    values = values.reshape(*values.shape[: min(inputs, 2)], -1)
    axes = grid_of_axes(ax, count, 1)[:, 0]
    for channel, (axis, name) in enumerate(zip(axes, names, strict=False)):
        if inputs == 1:
            axis.plot(lines[0], values[:, channel], color=CURVE)
            axis.set_ylabel(name, parse_math=False)
            continue
        # An array's first axis runs down the page, and a table's first coordinate across it.
        across, down = (1, 0) if field.layout.grid else (0, 1)
        picture = values[..., channel].transpose(down, across)
        mesh = axis.pcolormesh(lines[across], lines[down], picture, rasterized=True)
        axis.figure.colorbar(mesh, ax=axis).set_label(name, parse_math=False)
        axis.yaxis.set_inverted(bool(field.layout.grid))
        axis.set_ylabel(labels[down], parse_math=False)
        axis.grid(False)
    axes[-1].set_xlabel(labels[0 if inputs == 1 else across], parse_math=False)
    return axes
