"""The surfaces paper's Figure 4: a curve from 600 noisy points, against a level-set method.

Both methods are tuned on the truth, as in the paper; `sincfit.reconstruct` is not. Errors are mean
two-way distances × 10⁴ on a unit diagonal.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from matplotlib.figure import Figure
from protocol import parser, print_row
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import find_contours
from skimage.segmentation import morphological_geodesic_active_contour
from surfaces_trials import Truth

import sincfit
from sincfit import lifting
from sincfit.support.plots import ACCENT, CURVE, DATA

COUNT, NOISE, PIXELS = 600, 0.01, 256
Candidates = Iterator[tuple[str, list[np.ndarray]]]


def null_space(points: np.ndarray) -> Candidates:
    for noise in np.array([0.5, 0.7, 1]) * NOISE:
        denoised = lifting.denoise(points, noise=noise)
        for side, softness in product([11, 15, 21, 29], [1e-6, 1e-5, 1e-4, 1e-3]):
            curves = lifting.fit_shape(denoised, side, softness=softness).curves()
            yield f"noise {noise:.3g}, band {side}, softness {softness:.0e}", curves


def level_set(points: np.ndarray) -> Candidates:
    """A geodesic contour shrinks from the border into the valley of the distance to the points."""
    corner, step = points.min(axis=0) - 0.05, (np.ptp(points, axis=0).max() + 0.1) / PIXELS
    gaps = KDTree(points).query(corner + step * np.indices((PIXELS, PIXELS)).transpose(1, 2, 0))[0]
    start = ndimage.binary_fill_holes(gaps < 0.04)
    for blur, smoothing in product([2, 3, 4, 6], [0, 1, 2, 3]):
        valley = ndimage.gaussian_filter(gaps, blur)
        inside = morphological_geodesic_active_contour(valley, 60, start, smoothing=smoothing)
        # The contour follows pixel edges until it is blurred too.
        for finish in 1, 2, 4:
            lines = find_contours(ndimage.gaussian_filter(inside.astype(float), finish), 0.5)
            settings = f"blur {blur}, smoothing {smoothing}, final blur {finish}"
            yield settings, [corner + step * line for line in lines]


def defaults(points: np.ndarray) -> Candidates:
    yield "defaults", sincfit.reconstruct(points).curves()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="surfaces_figure4.png")
    given = options.parse_args()
    truth = Truth("leaf")
    points = truth.sample(COUNT, NOISE)
    methods = {
        "level set": level_set,
        "nuclear norm and null space": null_space,
        "sincfit.reconstruct": defaults,
    }
    figure = Figure((14, 4), layout="constrained")
    axes = figure.subplots(1, 4, sharex=True, sharey=True)
    axes[0].plot(*points.T, ".", color=DATA, ms=3)
    axes[0].set_title(f"{COUNT} points, and the truth")
    print_row("method", "error", "best settings")
    for axis, (name, method) in zip(axes[1:], methods.items(), strict=True):
        scored = (
            (truth.error(lines, 5000), text, lines) for text, lines in method(points) if lines
        )
        error, settings, lines = min(scored, key=lambda entry: entry[0])
        print_row(name, 1e4 * error, settings)
        for line in lines:
            axis.plot(*line.T, color=CURVE)
        axis.set_title(f"{name}: {1e4 * error:.1f}")
    for axis in axes:
        axis.plot(*truth.shape[0].T, color=ACCENT, lw=0.7)
        axis.set(xticks=[], yticks=[], aspect="equal")
    figure.savefig(given.output, dpi=80)
    print(f"Wrote {given.output}")
