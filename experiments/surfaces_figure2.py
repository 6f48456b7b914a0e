"""The surfaces paper's Figure 2: 48 anchors give a 13×13 function on a 3×3 curve."""

import numpy as np
from matplotlib.figure import Figure
from protocol import parser, print_row

from sincfit import lifting
from sincfit.support.plots import ACCENT

SIDE, DRAWS = 13, 100

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="surfaces_figure2.png")
    given = options.parse_args()
    rng = np.random.default_rng(0)
    c = rng.normal(size=(SIDE, SIDE)) + 1j * rng.normal(size=(SIDE, SIDE))
    function = lifting.BandLimited.from_coefficients(c + c[::-1, ::-1].conj())
    curve, count = lifting.random_shape((3, 3)), lifting.feature_rank(SIDE, (3, 3))
    pool, checks = curve.sample(1000), curve.sample(2000, rng=1)

    def interpolant(anchors: np.ndarray) -> lifting.BandLimited:
        return lifting.interpolate(anchors, function(anchors), SIDE, period=1)

    def errors(anchors: np.ndarray) -> np.ndarray:
        """Solved on the features, and with the kernel matrix as the paper writes it."""
        kernel, truth = lifting.dirichlet_kernel(anchors, anchors, SIDE), function(checks)
        weights = np.linalg.solve(kernel, function(anchors))
        found = (
            interpolant(anchors)(checks),
            lifting.dirichlet_kernel(checks, anchors, SIDE) @ weights,
        )
        return abs(found - truth).max(axis=1) / abs(truth).max()

    chosen = pool[lifting.choose_anchors(pool, SIDE, period=1)]
    print_row("anchors", "largest relative error on the curve, by features", "by kernel matrix")
    for size in count - 1, count:
        draws = [errors(rng.choice(pool, size, replace=False)) for _ in range(DRAWS)]
        print_row(f"{size} random, median of {DRAWS}", *(f"{e:.0e}" for e in np.median(draws, 0)))
    print_row(f"{len(chosen)} chosen", *(f"{e:.0e}" for e in errors(chosen)))

    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 300)] * 2), axis=-1)
    near = abs(curve(grid)) < 0.01 * np.linalg.norm(curve.gradient(grid), axis=-1)
    truth, found = function(grid), interpolant(pool[:count])(grid)
    panels = {
        "the curve": None,
        "the function": truth,
        "the function near the curve": np.where(near, truth, np.nan),
        f"{count} random anchors": None,
        "their interpolant": found,
        "the interpolant near the curve": np.where(near, found, np.nan),
    }
    figure, top = Figure((10, 7), layout="constrained"), abs(truth).max()
    axes = figure.subplots(2, 3).ravel()
    for axis, (title, image) in zip(axes, panels.items(), strict=True):
        if image is not None:
            axis.imshow(image, "coolwarm", vmin=-top, vmax=top, origin="lower", extent=(0, 1, 0, 1))
        for line in [] if "near" in title else curve.curves():
            axis.plot(*line.T, color="black", lw=1)
        axis.set(title=title, xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect="equal")
    axes[3].plot(*pool[:count].T, "o", color=ACCENT, ms=4)
    figure.savefig(given.output, dpi=80)
    print(f"Wrote {given.output}")
