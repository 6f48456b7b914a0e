"""The zero set of a function on a grid, as triangles in space or segments in the plane."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage.measure import find_contours, marching_cubes

from sincfit.core.splines import Singles, SplineGrid
from sincfit.core.vectors import dots
from sincfit.support.arrays import Floats, Ints, Mask

# Values are kept this many steps from zero, so that no two vertices meet when a file rounds them.
CLEARANCE = 2e-3
DECIMATION_SIZE = 10


@dataclass(frozen=True, eq=False)
class Contour:
    vertices: Floats
    cells: Ints  # three vertices for each triangle, or two for each segment

    def keeping(self, is_kept: Mask) -> "Contour":
        """The cells all of whose vertices are kept, and no unused vertices."""
        cells = self.cells[is_kept[self.cells].all(axis=1)]
        is_used = np.bincount(cells.ravel(), minlength=len(is_kept)) > 0
        return Contour(self.vertices[is_used], (np.cumsum(is_used) - 1)[cells])

    def parts(self, among: Mask | None = None) -> Ints:
        """A label for each vertex, shared by those connected to it through `among` alone."""
        first, second = self.cells[:, :-1].ravel(), self.cells[:, 1:].ravel()
        if among is not None:
            is_open = among[first] & among[second]
            first, second = first[is_open], second[is_open]
        links = coo_array((np.ones(len(first), bool), (first, second)), (len(self.vertices),) * 2)
        return np.asarray(connected_components(links, directed=False)[1], np.intp)

    @property
    def is_closed(self) -> bool:
        """Whether every edge of a triangle is shared with just one other."""
        ends = np.sort([self.cells.ravel(), np.roll(self.cells, 1, axis=1).ravel()], axis=0)
        counts = np.unique(ends[0] * len(self.vertices) + ends[1], return_counts=True)[1]
        return bool(np.all(counts == 2))

    def decimated(self, faces: int) -> "Contour":
        """About this many triangles, or fewer, by collapsing the edges that matter least."""
        import fast_simplification

        # Its thresholds are absolute, and suit shapes some ten units across.
        vertices, cells = fast_simplification.simplify(
            DECIMATION_SIZE * self.vertices, self.cells, target_count=faces
        )
        return Contour(vertices / DECIMATION_SIZE, cells.astype(np.intp))

    def chains(self) -> list[Ints]:
        """The segments joined end to end. A closed chain repeats its first vertex."""
        following = dict(self.cells.tolist())
        heads = sorted(following.keys() - following.values())
        chains = []
        for start in [*heads, *following]:
            chain = [start]
            while chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 1:
                chains.append(np.array(chain))
        return chains


def zero_set(grid: SplineGrid, coefficients: Singles, coarsening: float = 1.0) -> Contour:
    """It is closed, and faces the positive side. Its vertices lie on the function itself."""
    step = coarsening * grid.step
    if coarsening == 1:
        values = grid.node_values(coefficients)
    else:
        shape = [int((length - 1) / coarsening) + 1 for length in grid.shape]
        nodes = grid.origin + step * np.indices(shape, float).reshape(len(shape), -1).T
        values = grid.read(coefficients, nodes)[:, 0].reshape(shape).astype(np.float32)
    near = np.flatnonzero((values > -CLEARANCE * step) & (values < CLEARANCE * step))
    values.flat[near] = np.copysign(CLEARANCE * step, values.flat[near])
    for axis in range(values.ndim):
        faces = np.moveaxis(values, axis, 0)
        faces[[0, -1]] = np.maximum(faces[[0, -1]], step)
    if min(values.shape) < 3 or values.min() > 0:
        return Contour(np.zeros((0, values.ndim)), np.zeros((0, values.ndim), np.intp))
    places, cells = _triangles(values) if values.ndim == 3 else _segments(values)
    vertices = grid.origin + step * places
    moves = newton_moves(grid.read(coefficients, vertices))
    return Contour(vertices + moves * (dots(moves, moves) < step**2 / 4)[:, None], cells)


def newton_moves(readings: Floats) -> Floats:
    """From values and gradients, the shortest moves to where the function would vanish."""
    gradients = readings[:, 1:]
    return -gradients * (readings[:, 0] / (dots(gradients, gradients) + 1e-12))[:, None]


def _triangles(values: Singles) -> tuple[Floats, Ints]:
    # Marching is slow even through empty cells, so it is shown only those that the surface crosses.
    some = every = values < 0
    for axis in range(3):
        some, every = some | np.roll(some, 1, axis), every & np.roll(every, 1, axis)
    places, faces, *_ = marching_cubes(values, 0.0, mask=some & ~every)  # type: ignore[no-untyped-call]
    return places.astype(float), faces.astype(np.intp)


def _segments(values: Singles) -> tuple[Floats, Ints]:
    loops = [loop[:-1] for loop in find_contours(values, 0.0)]  # type: ignore[no-untyped-call]
    ends = np.cumsum([len(loop) for loop in loops])
    following = np.arange(1, ends[-1] + 1)
    following[ends - 1] = np.append(0, ends[:-1])
    return np.vstack(loops), np.column_stack([np.arange(ends[-1]), following])
