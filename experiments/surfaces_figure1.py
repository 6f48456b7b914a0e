"""The surfaces paper's Figure 1: 8 points determine a 3×3 curve, and 26 a 3×3×3 surface."""

import numpy as np
from matplotlib.figure import Figure
from protocol import parser, print_row
from scipy.linalg import null_space
from surfaces_trials import draw_mesh

from sincfit import lifting
from sincfit.support.plots import ACCENT, CURVE

TRIALS = 100


def solve(points: np.ndarray) -> tuple[lifting.BandLimited, int]:
    """One real null vector, even where `recover` would refuse to choose, and the nullity."""
    null = null_space(lifting.feature_map(points, 3), rcond=1e-12)
    if null.shape[1] == 1:
        return lifting.recover(points, 3), 1
    real = (null[:, 0] + null[::-1, 0].conj()).reshape((3,) * points.shape[1])
    return lifting.BandLimited.from_coefficients(real), null.shape[1]


def mismatch(found: lifting.BandLimited, truth: lifting.BandLimited) -> float:
    a, b = (f.coefficients / np.linalg.norm(f.coefficients) for f in (found, truth))
    return min(np.linalg.norm(a - b), np.linalg.norm(a + b))


def draw(axis, shape: lifting.BandLimited, points: np.ndarray, title: str) -> None:
    if points.shape[1] == 2:
        for line in shape.curves():
            axis.plot(*line.T, color=CURVE)
    else:
        draw_mesh(axis, shape.mesh(resolution=40), CURVE)
        axis.set(zlim=(0, 1), zticks=[])
    axis.plot(*points.T, "o", color=ACCENT, ms=4, zorder=10)
    axis.set(title=title, xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect="equal")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="surfaces_figure1.png")
    given = options.parse_args()
    figure = Figure((10, 7), layout="constrained")
    print_row("band", "points", f"unique, of {TRIALS}", "median error", "largest")
    for row, band in enumerate([(3, 3), (3, 3, 3)]):
        needed, name = lifting.samples_needed(band), "×".join(map(str, band))
        shapes = [lifting.random_shape(band, rng=seed) for seed in range(TRIALS)]
        clouds = [shape.sample(needed, rng=seed) for seed, shape in enumerate(shapes)]
        axes = [
            figure.add_subplot(2, 3, 3 * row + column, projection="3d" if row else None)
            for column in (1, 2, 3)
        ]
        draw(axes[0], shapes[0], clouds[0][:0], f"a {name} shape")
        for axis, count in zip(axes[1:], (needed - 1, needed), strict=True):
            found, nullities = zip(*(solve(cloud[:count]) for cloud in clouds), strict=True)
            errors = list(map(mismatch, found, shapes))
            print_row(
                name, count, nullities.count(1), f"{np.median(errors):.0e}", f"{max(errors):.0e}"
            )
            draw(axis, found[0], clouds[0][:count], f"from {count} points")
    figure.savefig(given.output, dpi=80)
    print(f"Wrote {given.output}")
