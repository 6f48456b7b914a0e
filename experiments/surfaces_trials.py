"""The shapes and distances that the surface experiments share.

As a command, it prints how the nuclear-norm denoiser changes the RMS distance to each shape, with
its default settings, and how well noisy colours are learnt.
Noise is the standard deviation of each coordinate, on a unit diagonal.
"""

import time

import numpy as np
import trimesh
from protocol import data_file, parser, print_row
from scipy.spatial import KDTree

import sincfit
from sincfit import lifting
from sincfit.core.neighbours import tree_of

RADII = {
    "flower": lambda t: 1 + 0.3 * np.cos(5 * t),
    "square": lambda t: 1 / np.maximum(abs(np.cos(t)), abs(np.sin(t))),
    "leaf": lambda t: 1 + 0.35 * np.sin(t) + 0.25 * np.cos(3 * t) + 0.1 * np.sin(7 * t),
}


class Truth:
    """A curve or a mesh with a diagonal of 1, as dense uniform samples with their normals."""

    def __init__(self, name: str) -> None:
        if name in RADII:
            t = np.linspace(0, 2 * np.pi, 4001)
            line = RADII[name](t)[:, None] * np.column_stack([np.cos(t), np.sin(t)])
            self.shape = [line / np.linalg.norm(np.ptp(line, axis=0))]
        else:
            self.shape = trimesh.load(data_file(f"shapes/{name}.obj"), force="mesh")
            self.shape.apply_scale(1 / np.linalg.norm(self.shape.extents))
        self.points, self.normals = spread_over(self.shape, 30_000 if name in RADII else 300_000)
        self.tree = tree_of(self.points)

    def sample(self, count: int, noise: float = 0.0, seed: int = 0) -> np.ndarray:
        rng = np.random.default_rng(seed)
        points = rng.choice(self.points, count, replace=False)
        return points + noise * rng.normal(size=points.shape)

    def rms(self, points: np.ndarray) -> float:
        return float(np.sqrt(np.mean(distances(points, self.tree, self.normals) ** 2)))

    def error(self, shape: list[np.ndarray] | trimesh.Trimesh, count: int = 100_000) -> float:
        """The mean two-way distance to polylines or a mesh."""
        points, normals = spread_over(shape, count)
        there = distances(points[:5000], self.tree, self.normals)
        return (there.mean() + distances(self.points[:5000], tree_of(points), normals).mean()) / 2


def spread_over(
    shape: list[np.ndarray] | trimesh.Trimesh, count: int
) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(shape, trimesh.Trimesh):
        points, faces = trimesh.sample.sample_surface(shape, count, seed=0)
        return np.asarray(points), shape.face_normals[faces]
    rng = np.random.default_rng(0)
    starts = np.vstack([line[:-1] for line in shape])
    steps = np.vstack([np.diff(line, axis=0) for line in shape])
    lengths = np.linalg.norm(steps, axis=1)
    drawn = rng.choice(len(starts), count, p=lengths / lengths.sum())
    normals = steps[drawn, ::-1] * [1, -1] / lengths[drawn, None]
    return starts[drawn] + rng.random((count, 1)) * steps[drawn], normals


def distances(points: np.ndarray, tree: KDTree, normals: np.ndarray) -> np.ndarray:
    """To the tangent plane at the nearest sample, unless the point is well off to one side."""
    gaps, near = tree.query(points)
    return np.where(gaps > 0.01, gaps, abs(np.sum((points - tree.data[near]) * normals[near], 1)))


def draw_mesh(axis, mesh: trimesh.Trimesh, color: str) -> None:
    axis.plot_trisurf(*mesh.vertices.T, triangles=mesh.faces, color=color, antialiased=False)


def print_denoising() -> None:
    levels = 0, 0.0005, 0.002, 0.005, 0.02
    print_row("shape", "points", *(f"noise {level}" for level in levels), "seconds")
    cases = [(name, (60, 600, 6000)) for name in RADII]
    cases += [(name, (300, 3000)) for name in ("bunny", "fandisk", "koala", "spot")]
    for name, counts in cases:
        truth = Truth(name)
        for count in counts:
            cells, longest = [], 0.0
            for level in levels:
                points, start = truth.sample(count, level, seed=7), time.process_time()
                found = lifting.denoise(points)
                longest = max(longest, time.process_time() - start)
                same = np.array_equal(found, points)
                cells.append("same" if same else f"{truth.rms(found) / truth.rms(points):.2f}")
            print_row(name, count, *cells, longest)


def print_scaling() -> None:
    truth = Truth("bunny")
    print_row("bunny, noise 0.005", "denoise", "seconds", "reconstruct and project", "seconds")
    for count in 1000, 10_000, 100_000:
        points, cells = truth.sample(count, 0.005), []
        for method in lifting.denoise, lambda x: sincfit.reconstruct(x).project(x):
            start = time.process_time()
            found, seconds = method(points), time.process_time() - start
            cells += [f"{truth.rms(found) / truth.rms(points):.2f}", seconds]
        print_row(count, *cells)


def print_colours() -> None:
    truth = Truth("bunny")
    points, others = truth.points[:100_000], truth.points[-10_000:]

    def colours(x: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.sin(20 * x + 3 * np.sin(8 * x[:, [1, 2, 0]]))

    labels = colours(points) + 0.1 * np.random.default_rng(0).normal(size=points.shape)
    print_row("band", "held-out error, from noise of 0.1", "noise found", "seconds")
    for side in 7, 11:
        start = time.process_time()
        found, seconds = lifting.learn(points, labels, side), time.process_time() - start
        error = np.sqrt(np.mean((found(others) - colours(others)) ** 2))
        print_row(side, f"{error:.3f}", f"{found.noise.mean():.3f}", seconds)


if __name__ == "__main__":
    parser(__doc__).parse_args()
    print_denoising()
    print_scaling()
    print_colours()
