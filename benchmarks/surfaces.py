"""Mesh error and CPU time of `sincfit.reconstruct` beside MeshLab's screened Poisson.

Usage: python surfaces.py [usual] [strays] [unseen] [million] [scans]. MeshLab needs libGL.

Each shape, scaled to a unit diagonal, is sampled 1,000 and 10,000 times, clean and with noise of
0.005, with and without normals. The error is the mean distance between the two surfaces, taken
both ways, times 10,000. Both methods run with their defaults.
"""

import itertools
import resource
import sys
import tempfile
import time

import numpy as np
import point_cloud_utils as pcu
import pymeshlab
import trimesh
from common import data_file, run

import sincfit
from sincfit.io.clouds import read_cloud

SHAPES = "bob", "bunny", "fandisk", "koala", "spot"


def unit_sized(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    low, high = mesh.bounds
    vertices = (mesh.vertices - (low + high) / 2) / np.linalg.norm(high - low)
    return trimesh.Trimesh(vertices, mesh.faces)


def shape(name: str) -> trimesh.Trimesh:
    return unit_sized(trimesh.load_mesh(data_file(f"shapes/{name}.obj")))


def unseen_shapes() -> list[trimesh.Trimesh]:
    """Made-up shapes on which no default was chosen."""
    make, rough = trimesh.creation, trimesh.creation.icosphere(5)
    rough.vertices *= 1 + 0.15 * np.prod(np.sin(5 * rough.vertices + [1, 2, 3]), axis=1)[:, None]
    made = make.torus(1, 0.15, 96, 48), make.annulus(0.6, 1, 0.8, 96), make.cone(1, 2, 96), rough
    return [unit_sized(each) for each in (*made, make.box([1, 0.6, 0.15]))]


def gaps(probes: np.ndarray, mesh: trimesh.Trimesh) -> np.ndarray:
    return pcu.closest_points_on_mesh(*map(np.array, (probes, mesh.vertices, mesh.faces)))[0]


def distance(first: trimesh.Trimesh, second: trimesh.Trimesh) -> float:
    pairs = (first, second), (second, first)
    means = [gaps(trimesh.sample.sample_surface(a, 20_000, seed=1)[0], b).mean() for a, b in pairs]
    return 1e4 * float(np.mean(means))


def with_sincfit(points: np.ndarray, normals: np.ndarray | None) -> trimesh.Trimesh:
    return sincfit.reconstruct(points, normals).mesh()


def with_poisson(points: np.ndarray, normals: np.ndarray | None) -> trimesh.Trimesh:
    meshes = pymeshlab.MeshSet()
    if normals is None:
        meshes.add_mesh(pymeshlab.Mesh(vertex_matrix=points))
        meshes.compute_normal_for_point_clouds()
    else:
        meshes.add_mesh(pymeshlab.Mesh(vertex_matrix=points, v_normals_matrix=normals))
    meshes.generate_surface_reconstruction_screened_poisson(threads=1)
    result = meshes.current_mesh()
    return trimesh.Trimesh(result.vertex_matrix(), result.face_matrix(), process=False)


def score(method, shapes, noise, counts=(1_000, 10_000), sides=(True, False), strays=0.0) -> None:
    """Strays are uniform in a box a tenth larger than the shape's, with random normals."""
    rng, rows, closed = np.random.default_rng(0), [], 0
    for truth, count, oriented in itertools.product(shapes, counts, sides):
        points, faces = trimesh.sample.sample_surface(truth, count, seed=0)
        points = np.array(points) + noise * rng.standard_normal(points.shape)
        normals, size = truth.face_normals[faces], (int(strays * count), 3)
        points = np.vstack([points, rng.uniform(*1.1 * truth.bounds, size)])
        normals = np.vstack([normals, trimesh.unitize(rng.standard_normal(size))])
        start = time.process_time()
        mesh = method(points, normals if oriented else None)
        seconds = time.process_time() - start
        rows.append((distance(mesh, truth), seconds))
        closed += mesh.is_watertight
    error, cost = np.exp(np.log(rows).mean(axis=0))
    name, tight = method.__name__.removeprefix("with_"), f"{closed}/{len(rows)} watertight"
    print(f"  {name}, noise {noise}: error {error:.2f}, {cost:.2f} s, {tight}", flush=True)


def compare(shapes) -> None:
    for noise, method in itertools.product((0, 0.005), (with_sincfit, with_poisson)):
        score(method, shapes, noise)


def strays() -> None:
    for noise in 0, 0.005:
        score(with_sincfit, map(shape, SHAPES), noise, strays=0.05)


def million() -> None:
    for method in with_sincfit, with_poisson:
        for noise, oriented in (0, True), (0, False), (0.002, True):
            print("with normals" if oriented else "without", end=":")
            score(method, [shape("bunny")], noise, [10**6], [oriented])
        print(f"peak so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


def scans() -> None:
    """The distance to a held-out tenth of the points, and the area far from all of them."""
    for name in "bun000.ply", "milk.pcd":
        points = read_cloud(path := data_file(f"shapes/{name}")).points
        points = points / np.linalg.norm(np.ptp(points, axis=0))
        held = np.random.default_rng(0).random(len(points)) < 0.1
        for method in with_sincfit, with_poisson:
            start = time.process_time()
            mesh = method(points[~held], None)
            seconds = time.process_time() - start
            probes = np.array(trimesh.sample.sample_surface(mesh, 20_000, seed=1)[0])
            invented = np.mean(pcu.k_nearest_neighbors(probes, points, 1)[0] > 0.015)
            error = 1e4 * gaps(points[held], mesh).mean()
            print(f"  {name} {method.__name__}: {error:.2f}, {invented:.1%} far, {seconds:.1f} s")
        with tempfile.TemporaryDirectory() as folder:
            command = sys.executable, "-m", "sincfit", "surface", path, "-o", f"{folder}/mesh.ply"
            print(f"  the command: {run(*command)[0]:.1f} s")


PARTS = {
    "usual": lambda: compare(list(map(shape, SHAPES))),
    "strays": strays,
    "unseen": lambda: compare(unseen_shapes()),
    "million": million,
    "scans": scans,
}

if __name__ == "__main__" and data_file("shapes/bunny.obj"):
    for part in sys.argv[1:] or PARTS:
        print(part)
        PARTS[part]()
