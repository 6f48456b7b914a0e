"""The result of `sincfit.reconstruct`."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.core.neighbours import nearest, tree_of
from sincfit.core.splines import Singles, SplineGrid
from sincfit.core.vectors import dots, unit
from sincfit.support.arrays import Floats, Mask, as_floats
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import as_count
from sincfit.support.plots import draw_dots
from sincfit.surfaces import trimming
from sincfit.surfaces.cloud import Cloud
from sincfit.surfaces.contours import Contour, newton_moves, zero_set
from sincfit.surfaces.implicit import Basis
from sincfit.surfaces.prior import Prior
from sincfit.surfaces.report import Findings, summary

if TYPE_CHECKING:
    from trimesh import Trimesh

# A shape is closed if no more of it than this has to be invented.
MOST_INVENTED = {2: 0.06, 3: 0.13}
NET_CHANCE = 0.08  # Errors in the points' areas leave this much net normal on a closed shape.
FEWEST_FACES, PLOTTED_FACES = 100, 60_000
NEWTON_STEPS, LONGEST_MOVE, ON_SURFACE = 8, 0.03, 1e-7


@dataclass(frozen=True, repr=False, eq=False)
class Surface:
    """A curve in the plane or a surface in space, as the zero set of a band-limited function.

    Points are (..., dimensions), and all lengths are in their units.
    """

    centre: Floats
    """Of the box around the points."""
    size: float
    """That box's diagonal. The other fields are about the centre, in units of it."""
    grid: SplineGrid
    """The grid that the function is held on."""
    prior: Prior
    """The function's prior spectrum."""
    cloud: Cloud
    """The points as they were fitted: cleaned, pooled and oriented."""
    patches: Floats
    """Each one's normal, times the area that it stands for."""
    weights: Floats
    """Of each one's kernel, and of that kernel's slopes."""
    outliers: Mask
    """True for each of the given points that was set aside."""
    findings: Findings
    """What was measured and decided."""
    solved: Singles | None = None
    """The function's coefficients on the grid, if they are at hand."""

    def __post_init__(self) -> None:
        self.centre.flags.writeable = self.outliers.flags.writeable = False

    def __call__(self, points: ArrayLike) -> Floats:
        """The function: negative inside, positive outside, and near zero about the distance."""
        x, shape = self._scaled(points)
        return self.size * self._read(x)[:, 0].reshape(shape[:-1])

    def contains(self, points: ArrayLike) -> Mask:
        """Whether each point is inside; for an open scan, whether it lies just behind it."""
        return self(points) < 0

    def normals(self, points: ArrayLike) -> Floats:
        """The outward unit normals at the points' projections."""
        x, shape = self._scaled(points)
        return unit(self._read(self._projected(x))[:, 1:]).reshape(shape)

    def project(self, points: ArrayLike) -> Floats:
        """The points moved on to the surface along its normals, which denoises a scan."""
        x, shape = self._scaled(points)
        return (self.centre + self.size * self._projected(x)).reshape(shape)

    def curvature(self, points: ArrayLike, kind: str = "mean") -> Floats:
        """The "mean", "gaussian" or "principal" curvature at the points' projections.

        It is positive where the shape is convex, and is averaged over about the points' spacing.
        Principal curvatures lie along a last axis, rising.
        """
        if kind not in ("mean", "gaussian", "principal"):
            raise InputError(f"kind must be 'mean', 'gaussian' or 'principal', not {kind!r}")
        x, shape = self._scaled(points)
        x = self._projected(x)
        is_known = np.isfinite(x[:, 0])
        x, reach = x[is_known], max(self.grid.step, self.findings.spacing / self.size / 2)
        tangents = np.linalg.svd(self._read(x)[:, None, 1:]).Vh[:, 1:]
        turns = []
        for move in reach * tangents.swapaxes(0, 1):
            ahead, behind = self._projected(x + move), self._projected(x - move)
            turn = unit(self._read(ahead)[:, 1:]) - unit(self._read(behind)[:, 1:])
            run = dots(ahead - behind, move / reach).clip(reach)
            turns.append(dots(tangents, turn[:, None]) / run[:, None])
        operator = np.stack(turns, axis=1)
        principal = np.full((len(is_known), self.dimensions - 1), np.nan)
        principal[is_known] = np.linalg.eigvalsh(operator + operator.mT) / (2 * self.size)
        principal = principal.reshape(*shape[:-1], self.dimensions - 1)
        if kind == "principal":
            return principal
        return np.asarray(principal.mean(axis=-1) if kind == "mean" else principal.prod(axis=-1))

    def mesh(self, faces: int | None = None) -> "Trimesh":
        """A mesh of at most `faces` triangles, with the scan's colours if it had any."""
        from trimesh import Trimesh

        if self.dimensions == 2:
            raise InputError("points in a plane give curves, not a mesh; call curves()")
        contour = self._within(faces)
        colours = self._colours(contour.vertices) if self.cloud.colours.size else None
        vertices = self.centre + self.size * contour.vertices
        return Trimesh(vertices, contour.cells.copy(), vertex_colors=colours, process=False)

    def curves(self) -> list[Floats]:
        """A shape in the plane as polylines, each (m, 2). A closed one ends on its first point."""
        if self.dimensions == 3:
            raise InputError("points in space give a mesh, not curves; call mesh()")
        vertices = self.centre + self.size * self.contour.vertices
        return [vertices[chain] for chain in self.contour.chains()]

    @property
    def dimensions(self) -> int:
        """2 for curves in the plane, or 3 for a surface in space."""
        return len(self.centre)

    @property
    def noise(self) -> float:
        """The points' RMS distance from the true surface, as estimated or stated."""
        return self.findings.noise

    @property
    def bandwidth(self) -> float:
        """The function's highest frequency, in cycles per unit of length."""
        return self.prior.band / (2 * np.pi * self.size)

    @property
    def closed(self) -> bool:
        """Whether holes are filled, rather than the surface trimmed to the points."""
        forced = self.findings.forced_closed
        return self.invented <= MOST_INVENTED[self.dimensions] if forced is None else forced

    @cached_property
    def invented(self) -> float:
        """The share of the closed surface that lies far from every point."""
        share = trimming.invented_share(
            self._whole[0], self._read, self.cloud, self.noise / self.size
        )
        # Whatever closes it must at least cancel the points' net normal.
        net = float(np.linalg.norm(self.patches.sum(axis=0)))
        return max(share, net / (net + np.linalg.norm(self.patches, axis=1).sum()) - NET_CHANCE)

    @property
    def fragments(self) -> int:
        """How many separate parts were dropped for having almost no points."""
        return self._whole[1]

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons, if any, not to trust the result."""
        return tuple(self.findings.warnings)

    @cached_property
    def contour(self) -> Contour:
        """The mesh or the curves, in the units of `size`."""
        if self.closed:
            return self._whole[0]
        contour = trimming.trimmed(self._whole[0], self._read, self.cloud, self.noise / self.size)
        return trimming.without_fragments(contour, self.cloud)[0]

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw the curves over their points, or the surface from three sides.

        `ax`, if given, is a figure; or one axes for curves, or three for a surface.
        """
        from sincfit.support.outlines import plot_curves, plot_mesh

        if self.dimensions == 3:
            return plot_mesh(self.mesh(PLOTTED_FACES), ax)
        axes = plot_curves(self.curves(), ax)
        draw_dots(axes[0], *(self.centre + self.size * self.cloud.points).T)
        return axes

    def save(self, path: str | PathLike[str]) -> None:
        """Write the surface and its points to a file that `sincfit.load` opens."""
        settings = {name: asdict(getattr(self, name)) for name in ("grid", "prior", "findings")}
        arrays = {
            name: getattr(self, name) for name in ("centre", "patches", "weights", "outliers")
        }
        arrays |= {each.name: getattr(self.cloud, each.name) for each in fields(Cloud)}
        write_model(path, ModelFile("surface", settings | {"size": self.size}, arrays))

    @classmethod
    def from_file(cls, model: ModelFile) -> "Surface":
        settings, arrays, grid = model.settings, model.arrays, model.settings["grid"]
        if arrays["weights"].shape != (len(arrays["points"]), len(arrays["centre"]) + 1) or not (
            all(np.isfinite(each).all() for each in arrays.values()) and arrays["counts"].all()
        ):
            raise ValueError("the arrays do not belong together")
        return cls(
            arrays["centre"],
            float(settings["size"]),
            SplineGrid(tuple(grid["origin"]), grid["step"], tuple(grid["shape"])),
            Prior(**settings["prior"]),
            Cloud(*(arrays[each.name] for each in fields(Cloud))),
            arrays["patches"],
            arrays["weights"],
            arrays["outliers"],
            Findings(**settings["findings"]),
        )

    def __repr__(self) -> str:
        return "\n".join(summary(self))

    @cached_property
    def _coefficients(self) -> Singles:
        if self.solved is not None:
            return self.solved
        basis = Basis(self.grid, self.prior, self.cloud)
        return basis.coefficients(basis.mean(self.patches) + basis.far(self.weights), self.weights)

    @cached_property
    def _whole(self) -> tuple[Contour, int]:
        return trimming.without_fragments(zero_set(self.grid, self._coefficients), self.cloud)

    def _within(self, faces: int | None) -> Contour:
        if faces is None or as_count(faces, "faces", least=FEWEST_FACES) >= len(self.contour.cells):
            return self.contour
        contour = self.contour.decimated(faces)
        if self.closed and (len(contour.cells) > faces or not contour.is_closed):
            # Decimation can pinch thin parts. A coarser grid loses them, but never leaks.
            contour, coarsening = self.contour, 1.0
            while len(contour.cells) > faces:
                coarsening *= 1.01 * np.sqrt(len(contour.cells) / faces)
                contour = zero_set(self.grid, self._coefficients, coarsening)
                contour = trimming.without_fragments(contour, self.cloud)[0]
        if not 0 < len(contour.cells) <= faces:
            raise InputError("the shape is too thin or intricate for so few faces; allow more")
        return contour

    def _colours(self, vertices: Floats) -> Any:
        distances, near = nearest(self.cloud.tree, vertices, 3)
        shares = 1 / (distances**2 + (self.grid.step / 10) ** 2)
        shares /= shares.sum(axis=1, keepdims=True)
        return np.einsum("nk,nkc->nc", shares, self.cloud.colours[near]).round().astype(np.uint8)

    def _scaled(self, points: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
        x = as_floats(points, "points")
        if x.shape[-1:] != (self.dimensions,):
            raise InputError(f"points have the shape {x.shape}, not (..., {self.dimensions})")
        return (x.reshape(-1, self.dimensions) - self.centre) / self.size, x.shape

    def _read(self, x: Floats) -> Floats:
        """Beyond the grid, where the function would repeat, it grows with the distance instead."""
        inside = np.nan_to_num(x).clip(self.grid.origin, self.grid.end)
        readings = self.grid.read(self._coefficients, inside)
        beyond = np.flatnonzero((x != inside).any(axis=1))
        distances = np.hypot.reduce(x[beyond] - inside[beyond], axis=1)
        readings[beyond, 0] = np.abs(readings[beyond, 0]) + distances
        readings[beyond[np.isnan(distances)]] = np.nan
        return readings

    def _projected(self, x: Floats) -> Floats:
        x = np.where(np.isfinite(x).all(axis=1, keepdims=True), x, np.nan)
        rows = np.flatnonzero(np.isfinite(x[:, 0]))
        # The function levels off away from the surface, so far points start from a vertex.
        readings = self._read(x[rows])
        far = rows[
            np.abs(readings[:, 0]) > LONGEST_MOVE / 2 * np.linalg.norm(readings[:, 1:], axis=1)
        ]
        if len(far):
            vertices = self.contour.vertices
            x[far] = vertices[nearest(tree_of(vertices), x[far].clip(-1e6, 1e6), 1)[1][:, 0]]
        for _ in range(NEWTON_STEPS):
            moves = newton_moves(self._read(x[rows])).clip(-LONGEST_MOVE, LONGEST_MOVE)
            x[rows] += moves
            rows = rows[dots(moves, moves) > ON_SURFACE**2]
        return x
