"""The surfaces paper's Figure 3: the denoiser's structure, and its activation beside others."""

import numpy as np
import torch
from matplotlib.figure import Figure
from protocol import parser

from sincfit.nn.denoiser import dirichlet
from sincfit.support.plots import ACCENT, CURVE, DATA


def draw_network(axis):
    layers = [
        ("noisy patch", ["$x_1$", "$x_2$", "⋮", "$x_n$"], DATA),
        ("$D(w_i·x + c_i)$", ["$D$", "$D$", "$D$", "⋮", "$D$"], CURVE),
        ("correction", ["Σ", "Σ", "⋮", "Σ"], DATA),
    ]
    before = []
    for x, (name, labels, colour) in enumerate(layers):
        heights = (len(labels) - 1) / 2 - np.arange(len(labels))
        nodes = [y for y, label in zip(heights, labels, strict=True) if label != "⋮"]
        for y in nodes:
            for start in before:
                axis.plot([x - 1, x], [start, y], color="0.75", lw=0.8)
        axis.plot([x] * len(nodes), nodes, "o", ms=26, mfc="white", mec=colour, zorder=2.5)
        for y, label in zip([*heights, -2.8], [*labels, name], strict=True):
            axis.text(x, y, label, ha="center", va="center")
        before = nodes
    axis.set(title="(a) one hidden layer on each patch", xlim=(-0.4, 2.4), ylim=(-3, 2.5))
    axis.axis("off")


def draw_activations(axis):
    z = torch.linspace(-1.2, 1.2, 2401)
    for name, style in ("relu", "-"), ("tanh", "--"), ("sigmoid", ":"):
        axis.plot(z, getattr(torch, name)(z), style, color=DATA, lw=1, label=name)
    for bandwidth, colour in (13, ACCENT), (15, CURVE):
        axis.plot(z, dirichlet(z, bandwidth), color=colour, label=f"Dirichlet, {bandwidth}")
    axis.set(title="(b) activations", xlabel="z")
    axis.legend(loc="lower right", ncols=2, frameon=False, fontsize="small")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="surfaces_figure3.png")
    given = options.parse_args()
    figure = Figure((11, 4), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    draw_network(left)
    draw_activations(right)
    figure.savefig(given.output, dpi=90)
    print(f"Wrote {given.output}")
