"""The noise in a cloud, apart from the detail of its shape.

The scatter about local quadrics holds both, and a denoiser that believes it wears clean shapes
down. Noise differs in three ways: it is as strong in the smoothest places as elsewhere, it does not
grow with the size of the neighbourhood, and it does not fall in two layers as a thin wall does.
"""

import numpy as np

from sincfit.core.clouds import Quadrics, measure_cloud, patch_size, quadrics
from sincfit.core.neighbours import nearest, tree_of
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError

# Points needed in each dimension that is measured at all.
FEWEST = {2: 50, 3: 200}
PROBES = 400
SMOOTHEST = 0.2
# The smoothest small patches' scatter over that of typical patches of twice the points: near 1 for
# noise and 0.2 for detail. Between these values, a rising share of it is believed.
RATIOS = 0.3, 0.7
# Of the spacing. The facets of a mesh leave this much.
NEGLIGIBLE = 0.01
WIDTH = 4.0  # a patch's least radius, over the noise
MOST_NEIGHBOURS = 200
# The kurtosis of two layers is 1, of uniform noise 1.8, and of Gaussian noise 3.
LAYERED = 1.7


def noise_level(points: Floats, rng: np.random.Generator) -> float:
    """A cautious estimate, which is 0 if there may be no noise. The points are in random order."""
    dimension = points.shape[1]
    if len(points) < FEWEST.get(dimension, np.inf):
        raise InputError(
            f"noise cannot be told from shape with {len(points)} points in {dimension}-D; "
            "give noise, the standard deviation of each coordinate"
        )
    measured, least = measure_cloud(points, rng), 5 * (dimension - 1)
    ratio = _scatter(points, least, SMOOTHEST)[0] / (_scatter(points, 2 * least, 0.5)[0] + 1e-300)
    belief = float(np.interp(ratio, RATIOS, (0, 1)))
    # A neighbourhood that is not much wider than the noise cuts its tails off.
    count = max(
        int(patch_size(np.array(WIDTH * measured.noise / measured.spacing), dimension)), least
    )
    level, radius = _scatter(points, count, SMOOTHEST)
    while radius < WIDTH * level and (count := 3 * count // 2) < len(points) / 6:
        level, radius = _scatter(points, count, SMOOTHEST)
    level = belief * (min(level, measured.noise) if count == least else level)
    if level <= NEGLIGIBLE * measured.spacing:
        return 0.0
    return 0.0 if _is_layered(points, max(count, 6 * least)) else level


def _scatter(points: Floats, count: int, quantile: float) -> tuple[float, float]:
    """The noise that would give this quantile of the residuals, and the patches' median radius."""
    fits, distances = _fit(points, count)
    return fits.noise(distances.shape[1], quantile), float(np.median(distances[:, -1]))


def _is_layered(points: Floats, count: int) -> bool:
    fits = _fit(points, count)[0]
    squares = fits.heights**2 / (fits.residuals**2 + 1e-24)
    return bool(np.mean(squares**2) < LAYERED * np.mean(squares) ** 2)


def _fit(points: Floats, count: int) -> tuple[Quadrics, Floats]:
    """Quadrics as wide as `count` neighbours, from a thinner cloud if those are many."""
    stride = 1 + count // MOST_NEIGHBOURS
    probes, sample = points[:PROBES], points[::stride]
    distances, near = nearest(tree_of(sample), probes, count // stride)
    return quadrics(sample, probes, near), distances
