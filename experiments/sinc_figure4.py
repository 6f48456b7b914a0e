"""The sinc paper's Figure 4: the orbits of the equations recovered from noisy records."""

from functools import partial

import numpy as np
import sindy
from matplotlib.figure import Figure
from protocol import parser

from sincfit.support.plots import CURVE, DATA

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="sinc_figure4.png")
    options.add_argument("--noise", type=float, default=0.5)
    given = options.parse_args()
    width = 256 if given.full else 128
    methods = {
        "spectral derivative": sindy.spectral,
        "sinc network": partial(sindy.network, activation="sinc", band=None, width=width),
        "discover": sindy.discovered,
    }
    figure = Figure((11, 5.5), layout="constrained")
    rows = figure.subplots(2, 4, subplot_kw={"projection": "3d"})
    for axes, (system, duration) in zip(rows, [("rossler", 150), ("lorenz", 40)], strict=True):
        truth, measured = sindy.orbit(system), sindy.record(system, given.noise, seed=0)
        flows = {name: method(measured) for name, method in methods.items()}
        flows = {"truth, and the samples": sindy.true_flow(system)} | flows
        axes[0].plot(*measured.T, ".", color=DATA, ms=1)
        box = np.sort(truth, axis=0)[[0, -1]] + np.outer([-0.15, 0.15], np.ptp(truth, axis=0))
        limits = dict(zip(["xlim", "ylim", "zlim"], box.T, strict=True))
        for axis, (name, flow) in zip(axes, flows.items(), strict=True):
            path = sindy.follow(flow, truth[100], np.linspace(0, duration, 8000))[:, 0]
            axis.plot(*path, color=CURVE, lw=0.4, axlim_clip=True)
            axis.set(title=name, xticks=[], yticks=[], zticks=[], **limits)
    figure.savefig(given.output, dpi=80)
    print(f"Wrote {given.output}")
