"""The surfaces paper's Figure 5: a duck from random samples of its surface.

Errors are mean two-way distances × 10⁴ on a unit diagonal.
"""

import time

import numpy as np
import trimesh
from matplotlib.figure import Figure
from protocol import parser, print_row
from surfaces_trials import Truth, draw_mesh

import sincfit
from sincfit import lifting
from sincfit.support.plots import CURVE, DATA

SIDE = 11


def smallest_vector(points: np.ndarray) -> trimesh.Trimesh:
    """The paper's Eq. 4 as it stands, on the box that `fit_shape` would choose."""
    period = np.ptp(points, axis=0) / 0.75
    corner = points.min(axis=0) - period / 8
    features = lifting.feature_map(points - corner, SIDE, period=period)
    c = np.linalg.eigh(features.conj().T @ features)[1][:, 0]
    real = (c + c[::-1].conj()).reshape(SIDE, SIDE, SIDE)
    mesh = lifting.BandLimited.from_coefficients(real, period=period).mesh(resolution=64)
    return mesh.apply_translation(corner)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="surfaces_figure5.png")
    options.add_argument("--shape", default="bob", help="another mesh under shapes/")
    options.add_argument("--points", type=int, default=1000)
    given = options.parse_args()
    truth = Truth(given.shape)
    points = truth.sample(given.points)
    methods = {
        "smallest singular vector": smallest_vector,
        "fit_shape": lambda x: lifting.fit_shape(x, SIDE).mesh(),
        "sincfit.reconstruct": lambda x: sincfit.reconstruct(x).mesh(),
    }
    figure = Figure((16, 3.6), layout="constrained")
    axes = figure.subplots(1, 5, subplot_kw={"projection": "3d"})
    draw_mesh(axes[0], truth.shape, CURVE)
    axes[1].plot(*points.T, ".", color=DATA, ms=2)
    titles = ["truth", f"{len(points)} points"]
    print_row("method", "error", "pieces", "watertight", "seconds")
    for axis, (name, method) in zip(axes[2:], methods.items(), strict=True):
        start = time.process_time()
        mesh = method(points)
        seconds, error = time.process_time() - start, 1e4 * truth.error(mesh)
        print_row(name, error, mesh.body_count, mesh.is_watertight, seconds)
        draw_mesh(axis, mesh, CURVE)
        titles.append(f"{name}: {error:.1f}")
    limits = dict(zip(["xlim", "ylim", "zlim"], truth.shape.bounds.T, strict=True))
    for axis, title in zip(axes, titles, strict=True):
        axis.view_init(25, -50, vertical_axis="y")
        axis.set(title=title, aspect="equal", **limits)
        axis.set_axis_off()
    figure.savefig(given.output, dpi=80)
    print(f"Wrote {given.output}")
