"""`sincfit.reconstruct`: from points to a curve or a surface."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sincfit.core.clouds import measure_cloud
from sincfit.core.vectors import dots, unit
from sincfit.support.arrays import Floats, as_noise, as_positive
from sincfit.support.errors import InputError
from sincfit.support.options import Seed, as_rng
from sincfit.support.progress import progress_count
from sincfit.support.reports import warn_of
from sincfit.support.threads import one_blas_thread
from sincfit.surfaces import orientation
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.evening import evened
from sincfit.surfaces.implicit import Basis, Solver
from sincfit.surfaces.inputs import as_cloud, require_shape
from sincfit.surfaces.outliers import remote, strays
from sincfit.surfaces.report import Findings
from sincfit.surfaces.result import Surface
from sincfit.surfaces.settings import Settings
from sincfit.surfaces.whitening import Whitener

NOISY_ROUNDS, ROUND_SLACK = 2, 3
SHAPELESS = 0.035  # Noise above this share of the diagonal leaves little of a shape.
MOST_STRAYS = 0.35
LEAST_SLOPE, MOST_UNRESOLVED = 0.1, 0.02


def reconstruct(
    points: ArrayLike,
    normals: ArrayLike | None = None,
    *,
    colours: ArrayLike | None = None,
    closed: bool | None = None,
    noise: float | None = None,
    resolution: float | None = None,
    keep_outliers: bool = False,
    rng: Seed = 0,
    progress: bool = False,
) -> Surface:
    """Find the curve or the surface that points lie on.

    Parameters
    ----------
    points : (n, 2) or (n, 3), in any order and any units. Rows with NaN are set aside.
    normals : like `points`, if known. A zero or NaN row marks an unknown one.
    colours : RGB for each point, from 0 to 255 or from 0 to 1, for the mesh.
    closed : True fills every hole, and False trims the surface to the points. By default a shape
        is closed if that invents little of it.
    noise : the points' RMS distance from the true surface; found by default.
    resolution : the size of the mesh's cells. By default it follows the spacing and the noise.
    keep_outliers : fit stray points too.
    rng : seeds the choice of probes and of an order for the points.
    progress : count the work on standard error if it takes a while.

    Raises ValueError for too few or collinear points, and warns with `FitWarning` if the points
    are more a cloud than a shape, or if a part is too small for the cells.

    Examples
    --------
    >>> angles = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    >>> circle = reconstruct(2 * np.column_stack([np.cos(angles), np.sin(angles)]))
    >>> print(circle.contains([[0, 0], [2, 2]]), circle.curvature([2, 0]).round(1))
    [ True False] 0.5
    """
    stated_noise = as_noise(noise)
    cell = None if resolution is None else as_positive(resolution, "resolution")
    cloud, places = as_cloud(points, normals, colours)
    generator = as_rng(rng)
    with one_blas_thread(), progress_count(progress) as report:
        report("measuring")
        is_stray = np.zeros(len(cloud), bool) if keep_outliers else remote(cloud.points)
        cloud, centre, size = _framed(cloud[~is_stray] if is_stray.any() else cloud)
        cloud, pools = evened(cloud)
        measures = measure_cloud(cloud.points, generator, cloud.tree)
        if (
            not keep_outliers
            and (found := strays(cloud, measures, len(cloud) < 0.9 * len(pools))).any()
        ):
            # They stretched the frame, and raised the noise.
            is_stray[~is_stray] = found[pools]
            pools = (np.cumsum(~found) - 1)[pools[~found[pools]]]
            cloud, shift, stretch = _framed(cloud[~found])
            centre, size = centre + size * shift, size * stretch
            measures = measure_cloud(cloud.points, generator, cloud.tree)

        has_normals = bool(np.mean(cloud.normals.any(axis=1)) > 0.5)
        is_oriented = has_normals and orientation.is_consistent(cloud)
        settings = Settings.of(cloud, measures, is_oriented, size, stated_noise, cell)
        is_shapeless = settings.noise > SHAPELESS or is_stray.mean() > MOST_STRAYS
        if settings.lost:  # Left in, they would vanish or swell into blobs.
            found = np.isin(np.arange(len(cloud)), np.hstack([part.rows for part in settings.lost]))
            is_stray[~is_stray], cloud = found[pools], cloud[~found]
        report("pooling")
        cloud = settings.reduced(cloud if is_oriented else cloud.with_normals(0 * cloud.normals))
        cloud, patches, solver, origin, converged = _solve(cloud, settings, generator, report)
        coefficients = solver.basis.coefficients(solver.far, solver.weights)

    doubts = [
        f"a separate part only {size * part.width:.2g} across is too small for the cells, so its "
        f"{len(part.rows):,} points were set aside; reconstruct it alone"
        for part in settings.lost
    ]
    if not converged or _is_unresolved(cloud, solver, settings):
        doubts.append(
            "some parts are finer than the cells, and may be lost; try a finer resolution"
        )
    if is_shapeless:
        doubts.append("the points are too scattered or too few to show a shape clearly")
    if has_normals and not is_oriented:
        origin = "found, as the given ones point both ways"
    skipped = int(np.sum(places < 0))
    findings = Findings(
        size * settings.noise, size * measures.spacing, skipped, origin, closed, doubts
    )
    outliers = np.append(is_stray, False)[places]
    surface = Surface(
        centre,
        size,
        settings.grid,
        solver.basis.prior,
        cloud,
        patches,
        solver.weights,
        outliers,
        findings,
        coefficients,
    )
    if coefficients.min() >= 0:
        raise InputError("the points outline no shape; check their columns, and the normals")
    warn_of(doubts)
    return surface


def _is_unresolved(cloud: Cloud, solver: Solver, settings: Settings) -> bool:
    """Where the grid is too coarse for a part, the function cannot rise through its points."""
    slopes = dots(solver.readings[:, 1:], cloud.normals)
    share = np.mean(slopes < LEAST_SLOPE * dots(cloud.normals, cloud.normals))
    return bool(share > MOST_UNRESOLVED and settings.noise < 0.1 * settings.spacing)


def _framed(cloud: Cloud) -> tuple[Cloud, Floats, float]:
    """The cloud about its box's centre in units of the diagonal, then that centre and diagonal."""
    low, high = cloud.points.min(axis=0), cloud.points.max(axis=0)
    centre, size = low / 2 + high / 2, math.hypot(*(high - low))
    cloud = replace(cloud, points=(cloud.points - centre) / size)
    require_shape(cloud)
    return cloud, centre, size


def _solve(
    cloud: Cloud, settings: Settings, rng: np.random.Generator, report: Callable[[str], object]
) -> tuple[Cloud, Floats, Solver, str, bool]:
    variances, prior = settings.variances(cloud), settings.prior_for(cloud)
    whitener = Whitener.of(cloud.points, variances, prior, rng)
    areas = cloud.gaps[:, None] ** (cloud.dimensions - 1)
    normals, origin = cloud.normals, "as given"
    if not settings.is_oriented:
        spacing, scatter = np.median(cloud.gaps), settings.noise / np.sqrt(cloud.counts.mean())
        tick = partial(report, "orienting")
        normals, origin = orientation.orient(cloud, spacing, scatter, whitener, tick), "found"
        if not settings.is_blind:
            normals = orientation.refined(normals, whitener)
    sign = orientation.facing_out(cloud, areas * normals, settings.is_oriented)
    normals, patches = sign * normals, sign * areas * normals
    if sign < 0 and settings.is_oriented:
        origin = "reversed, as they pointed inwards"

    basis = Basis(settings.grid, prior, cloud)
    solver = Solver(basis, variances, whitener, basis.mean(patches))
    tick = partial(report, "solving")
    for _ in range(NOISY_ROUNDS if settings.is_blind else 0):
        solver.solve(normals, tick, slack=ROUND_SLACK)
        normals = unit(solver.readings[:, 1:])
    converged = solver.solve(normals, tick)
    return cloud.with_normals(normals), patches, solver, origin, converged
