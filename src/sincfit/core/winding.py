"""Winding numbers, which are 1 inside a closed surface and 0 outside, and normals from them."""

from collections.abc import Callable

import numpy as np

from sincfit.core.splines import Singles, SplineGrid
from sincfit.core.vectors import dots, unit
from sincfit.support.arrays import Floats

STEPS, WIDEST = 12, 0.04
COARSEST, FINEST = 1.7, 1.4  # steps of the grid, in widths of the blur
MARGIN = 0.04
BLUR_SPACINGS, BLUR_NOISES, LEAST_BLUR = 0.6, 1.1, {2: 0.001, 3: 0.004}


def blurred_potential(grid: SplineGrid, width: float) -> Callable[[Floats, Floats], Singles]:
    """Turns dipoles of −area·normal at points into their winding number, up to a constant."""

    def spectrum(squares: Singles) -> Singles:
        exponent = np.minimum(width**2 / 2 * squares, 30)  # Subnormal numbers are slow.
        return np.asarray(np.exp(-exponent) / np.where(squares, squares, np.inf))

    return grid.convolution(spectrum, 5 / width)


def winding_numbers(points: Floats, patches: Floats, places: Floats, blur: float) -> Floats:
    """`patches` are the outward normals times the area that each point stands for."""
    grid = SplineGrid.around(points, FINEST * blur, 4 * MARGIN + 2.5 * blur)
    potential = blurred_potential(grid, blur)(points, np.pad(-patches, [(0, 0), (1, 0)]))
    # The grid would repeat, and its sides are outside already.
    readings = grid.read(potential, places.clip(grid.origin, grid.end))
    return np.asarray(readings[:, 0] - potential.flat[0])


def winding_normals(
    points: Floats, spacing: float, noise: float, tick: Callable[[], object]
) -> Floats:
    """Outward normals, by making the winding number ½ at every point as its blur narrows.

    Each step descends on that misfit, then turns every dipole to the winding number's gradient,
    as WNNC does (Lin, Shi and Liu, 2024). Lengths are in units of the points' diagonal.
    """
    count, dimensions = points.shape
    finest = max(BLUR_SPACINGS * spacing, BLUR_NOISES * noise, LEAST_BLUR[dimensions])
    dipoles, grid = np.zeros((count + 1, dimensions + 1)), None
    for width in np.geomspace(max(WIDEST, finest), finest, STEPS):
        if grid is None or grid.step > COARSEST * width:
            grid = SplineGrid.around(points, FINEST * width, max(MARGIN, 2.5 * width))
            # The last site is a corner of the box, where the winding number is taken as zero.
            sites = np.vstack([points, grid.origin])
        potential = blurred_potential(grid, width)
        field = grid.read(potential(sites, dipoles), sites)
        charges = np.zeros_like(dipoles)
        charges[:-1, 0] = 0.5 - field[:-1, 0] + field[-1, 0]
        charges[-1, 0] = -charges[:, 0].sum()
        descent = grid.read(potential(sites, charges), sites)
        descent[:, 0] = descent[-1] = 0
        change = grid.read(potential(sites, descent), sites)
        length = np.sum(descent**2) / (np.sum((change[:-1, 0] - change[-1, 0]) ** 2) + 1e-300)
        dipoles += length * descent
        own = dipoles[:, 1:] / (dimensions * (2 * np.pi * width**2) ** (dimensions / 2))
        inward = unit((field + length * change)[:, 1:] - own)
        dipoles[:, 1:] = np.sqrt(dots(dipoles, dipoles))[:, None] * inward
        tick()
    return -inward[:-1]
