"""`sincfit.reconstruct`, against shapes with closed forms."""

import doctest
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import trimesh
from matplotlib.textpath import TextPath
from scipy.spatial import KDTree

import sincfit
from sincfit.core.vectors import unit
from sincfit.io.clouds import read_cloud
from sincfit.surfaces import reconstruction

TUBE = 0.4


def sphere(count, dimensions=3, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, dimensions)))


def torus(count, noise=0.0):
    rng = np.random.default_rng(0)
    around, across = rng.uniform(0, 2 * np.pi, (2, count))
    ring = np.column_stack([np.cos(around), np.sin(around), 0 * around])
    normals = np.cos(across)[:, None] * ring + np.sin(across)[:, None] * [0, 0, 1]
    return ring + TUBE * normals + rng.normal(0, noise, ring.shape), normals


def off_torus(points):
    return np.hypot(np.hypot(*points.T[:2]) - 1, points[:, 2]) - TUBE


def off_sphere(points):
    return np.abs(np.linalg.norm(points, axis=1) - 1)


@pytest.fixture(scope="module")
def ring():
    return sincfit.reconstruct(torus(2000)[0])


def test_a_torus_without_normals(ring):
    mesh = ring.mesh()
    assert ring.prior.is_split and ring.closed and mesh.is_watertight and mesh.euler_number == 0
    assert mesh.volume == pytest.approx(2 * np.pi**2 * TUBE**2, rel=0.005)
    assert np.abs(off_torus(mesh.vertices)).mean() < 2e-4


def test_values_normals_and_curvature(ring):
    points, normals = (each[:300] for each in torus(700))
    np.testing.assert_allclose(ring(points + 0.02 * normals), 0.02, atol=0.005)
    np.testing.assert_allclose(ring.normals(points - 0.05 * normals), normals, atol=0.05)
    around = (1 - 1 / np.hypot(*points.T[:2])) / TUBE
    expected = np.column_stack([around, np.full(300, 1 / TUBE)])
    assert np.median(np.abs(ring.curvature(points, "principal") - expected)) < 0.03
    assert np.median(np.abs(ring.curvature(points, "gaussian") - around / TUBE)) < 0.08


def test_inside_and_projection_are_right_far_from_the_surface(ring):
    points = np.random.default_rng(0).uniform(-4, 4, (4000, 3)) * [0.5, 0.5, 0.2]
    points = np.vstack([points, 1e3 * points[:20]])
    distances = off_torus(points)
    clear = np.abs(distances) > 0.01
    np.testing.assert_array_equal(ring.contains(points)[clear], distances[clear] < 0)
    moved = np.linalg.norm(ring.project(points) - points, axis=1)
    np.testing.assert_allclose(moved, np.abs(distances), atol=0.02)
    assert np.isnan([ring([np.nan, 0, 0]), ring.curvature([0, np.inf, 0])]).all()


def test_the_middle_of_a_densely_sampled_ball_is_inside():
    assert sincfit.reconstruct(sphere(6000), sphere(6000), resolution=0.03).contains([0, 0, 0])


@pytest.mark.parametrize("faces", [500, 5000])
def test_a_budget_of_faces_stays_watertight(ring, faces):
    mesh = ring.mesh(faces)
    assert 0.7 * faces < len(mesh.faces) <= faces and mesh.is_watertight


def test_saving_and_plotting(ring, tmp_path):
    ring.save(tmp_path / "s")
    loaded, points = sincfit.load(tmp_path / "s"), torus(50, 0.1)[0]
    np.testing.assert_allclose(loaded(points), ring(points), atol=1e-5)
    assert loaded.mesh().is_watertight and len(loaded.plot()) == 3


def test_a_file_of_format_1_still_opens():
    circle = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    assert off_sphere(circle.curves()[0]).max() < 0.01


@pytest.mark.parametrize(("shift", "scale"), [((512434, 5405590, 348.5), 1), (0, 1e-9)])
def test_units_and_origin_do_not_matter(ring, shift, scale):
    mesh = sincfit.reconstruct(np.add(shift, scale * torus(2000)[0])).mesh()
    np.testing.assert_allclose((mesh.vertices - shift) / scale, ring.mesh().vertices, atol=1e-4)


@pytest.mark.parametrize(
    ("count", "oriented", "error"), [(4000, False, 0.007), (60_000, True, 0.002)]
)
def test_noise_is_measured_and_removed(count, oriented, error):
    points, normals = torus(count, 0.025)
    surface = sincfit.reconstruct(points, normals if oriented else None)
    assert surface.noise == pytest.approx(0.025, rel=0.15)
    assert np.abs(off_torus(surface.project(points))).mean() < error
    assert surface.mesh().euler_number == 0


def test_strays_near_and_far_are_set_aside():
    strays = np.random.default_rng(1).uniform(-1.5, 1.5, (200, 3)) * [1, 1, 0.5]
    points = np.vstack([torus(2000)[0], strays, 1e5 + strays[:15], [[np.nan, 0, 0]]])
    surface = sincfit.reconstruct(points)
    assert surface.outliers[:2000].mean() < 0.01 and surface.outliers[2000:].mean() > 0.9
    assert np.abs(off_torus(surface.mesh().vertices)).mean() < 1e-3
    assert "missing coordinate: 1" in repr(surface)


def test_a_thinly_sampled_side_is_kept():
    points = sphere(20_000)
    points = points[np.random.default_rng(1).random(20_000) < 40 ** (points[:, 2] / 2 - 0.5) / 2]
    surface = sincfit.reconstruct(points)
    assert surface.closed and not surface.outliers.any()
    assert off_sphere(surface.mesh().vertices).max() < 0.01


@pytest.mark.parametrize("fault", ["one zero", "inward", "either way", "a few", "repeated"])
def test_faulty_normals_and_repeated_points(fault):
    points = sphere(5000 if fault == "one zero" else 500)
    signs = {
        "one zero": np.arange(len(points)) != 7,
        "a few": np.where(np.arange(len(points)) % 40, 1, -1),
        "inward": -np.ones(len(points)),
        "either way": np.random.default_rng(1).choice([-3, 3], len(points)),
    }.get(fault, np.ones(len(points)))
    copies = 6 if fault == "repeated" else 1
    normals = np.tile(signs[:, None] * points, (copies, 1))
    mesh = sincfit.reconstruct(np.tile(points, (copies, 1)), normals).mesh()
    assert mesh.volume == pytest.approx(4 / 3 * np.pi, rel=0.005)
    assert off_sphere(mesh.vertices).max() < 0.003


@pytest.mark.parametrize("kind", ["rings", "clumps"])
def test_scan_lines_and_clumps_make_one_surface(kind):
    if kind == "rings":
        up, around = np.meshgrid(np.linspace(-1.4, 1.4, 16), np.linspace(0, 2 * np.pi, 600))
        points = np.dstack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    else:
        points = sphere(500) + np.random.default_rng(0).normal(0, 0.001, (10, 500, 3))
    mesh = sincfit.reconstruct(points.reshape(-1, 3)).mesh()
    assert mesh.is_watertight and off_sphere(mesh.vertices).mean() < 0.003


def test_noise_on_one_side_only():
    points = sphere(4000)
    points += np.random.default_rng(1).normal(0, 0.02, points.shape) * (points[:, 2:] > 0.3)
    mesh = sincfit.reconstruct(points).mesh()
    assert mesh.euler_number == 2 and off_sphere(mesh.vertices).mean() < 0.005


def test_a_thin_wall_with_true_normals_keeps_both_sides():
    plate = trimesh.creation.box([1, 1, 0.015])
    points, faces = trimesh.sample.sample_surface(plate, 4000, seed=0)
    mesh = sincfit.reconstruct(points, plate.face_normals[faces]).mesh()
    assert mesh.is_watertight and mesh.volume == pytest.approx(0.015, rel=0.1)


def test_lettering():
    outlines = TextPath((0, 0), "Bag8 iM", size=10).to_polygons()
    strokes = [
        np.linspace(start, end, int(np.hypot(*(end - start)) / 0.1) + 1, endpoint=False)
        for outline in outlines
        for start, end in pairwise(outline)
    ]
    surface = sincfit.reconstruct(np.vstack(strokes))
    assert surface.closed and len(surface.curves()) == len(outlines)


@pytest.mark.parametrize(("count", "arc"), [(8, 2 * np.pi), (20, np.pi), (45, 1.5 * np.pi)])
def test_a_few_even_points_on_an_arc(count, arc):
    angles = arc * np.arange(count) / count
    (curve,) = sincfit.reconstruct(np.column_stack([np.cos(angles), np.sin(angles)])).curves()
    assert np.hypot(*np.diff(curve, axis=0).T).sum() == pytest.approx(arc, rel=0.08)


def test_trimming_leaves_an_evenly_sampled_circle_whole():
    angles = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    circle = sincfit.reconstruct(np.column_stack([np.cos(angles), np.sin(angles)]), closed=False)
    (curve,) = circle.curves()
    assert (curve[0] == curve[-1]).all()


def with_a_moon(radius, dimensions):
    centre, moon = 1.5 * np.eye(dimensions)[0], sphere(200, dimensions, seed=1)
    normals = np.vstack([sphere(2000 if dimensions == 3 else 400, dimensions), moon])
    return np.vstack([normals[:-200], centre + radius * moon]), normals, centre


@pytest.mark.parametrize(("radius", "dimensions"), [(0.025, 3), (0.003, 2)])
def test_a_tiny_dense_part_gets_cells_that_show_it(radius, dimensions):
    points, normals, centre = with_a_moon(radius, dimensions)
    surface = sincfit.reconstruct(points, normals)
    vertices = surface.mesh().vertices if dimensions == 3 else np.vstack(surface.curves())
    radii = np.linalg.norm(vertices[vertices[:, 0] > 1.1] - centre, axis=1)
    assert len(radii) > 6 and radii == pytest.approx(radius, rel=0.1)


def test_a_part_too_small_for_any_grid_is_named_and_leaves_no_blob():
    points = with_a_moon(0.004, 3)[0]
    with pytest.warns(sincfit.FitWarning, match="0.008 across .* 200 points were set aside"):
        surface = sincfit.reconstruct(np.vstack([[[0, 2.5, 0], [0, 0, 0.3]], points]))
    np.testing.assert_array_equal(np.flatnonzero(surface.outliers), [0, 1, *range(2002, 2202)])
    assert off_sphere(surface.mesh().vertices).max() < 0.01


def test_a_close_up_among_sparser_points_is_pooled():
    points = np.vstack([sphere(4000), unit(np.add([0, 0, 1], 0.05 * sphere(3000, seed=1)))])
    surface = sincfit.reconstruct(points, points)
    assert len(surface.cloud) < 4200 and off_sphere(surface.mesh().vertices).max() < 0.001


def test_a_hollow_ball():
    surface = sincfit.reconstruct(np.vstack([sphere(2000), 0.7 * sphere(1000, seed=1)]))
    assert surface.contains([[0, 0, 0], [0.85, 0, 0]]).tolist() == [False, True]


def test_an_open_scan_is_trimmed_unless_it_is_to_be_closed():
    points = sphere(3000)
    dome, holed = points[points[:, 2] > 0], points[points[:, 2] > -0.9]
    mesh = sincfit.reconstruct(dome).mesh()
    assert mesh.euler_number == 1 and mesh.area == pytest.approx(2 * np.pi, rel=0.04)
    assert sincfit.reconstruct(dome, closed=True).mesh().is_watertight
    assert sincfit.reconstruct(holed).mesh().is_watertight
    assert sincfit.reconstruct(holed, closed=False).mesh().euler_number == 1


@pytest.mark.parametrize("height", [0, 0.05])
def test_coplanar_points_and_terrain_give_one_sheet(height):
    def ground(x, y):
        return height * np.sin(9 * x) * np.cos(7 * y)

    x, y = np.random.default_rng(0).random((2, 2000))
    surface = sincfit.reconstruct(np.column_stack([x, y, ground(x, y)]))
    mesh = surface.mesh()
    assert mesh.face_normals[:, 2].mean() > 0.9 and 0.95 < surface.mesh(300).area < 1.1
    assert mesh.euler_number == 1 and 0.95 < mesh.area < 1.1
    assert np.abs(mesh.vertices[:, 2] - ground(*mesh.vertices.T[:2])).mean() < 2e-4


def test_colours_carry_over():
    points = sphere(2000)
    mesh = sincfit.reconstruct(points, colours=(points + 1) / 2).mesh()
    assert np.abs(mesh.visual.vertex_colors[:, :3] - 127.5 * (mesh.vertices + 1)).mean() < 3


def test_closed_and_open_curves():
    rng = np.random.default_rng(0)
    circles = np.vstack([sphere(300, 2), 0.5 * sphere(150, 2) + [3, 0]])
    curves = sincfit.reconstruct(circles + rng.normal(0, 0.01, circles.shape)).curves()
    lengths = sorted(np.hypot(*np.diff(curve, axis=0).T).sum() for curve in curves)
    assert lengths == pytest.approx([np.pi, 2 * np.pi], rel=0.02)
    assert all((curve[0] == curve[-1]).all() for curve in curves)

    x = rng.uniform(0, 6, 400)
    wave = sincfit.reconstruct(np.column_stack([x, np.sin(x) + rng.normal(0, 0.02, 400)]))
    (curve,) = wave.curves()
    assert np.abs(curve[:, 1] - np.sin(curve[:, 0])).mean() < 0.008
    assert np.ptp(curve[:, 0]) == pytest.approx(6, abs=0.15) and len(wave.plot()) == 1


def test_a_shapeless_cloud_is_a_warning():
    with pytest.warns(sincfit.FitWarning, match="too scattered"):
        sincfit.reconstruct(np.random.default_rng(0).normal(size=(1000, 3)))


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        *[(np.outer(np.arange(n), [1, 2, 3]), {}, "too few") for n in (0, 1, 10)],
        (np.outer(np.arange(100), [1, 2, 3]), {}, "straight line"),
        (np.outer(np.arange(100), [1, 2]), {}, "straight line"),
        (np.ones((100, 3)), {}, "too few"),
        (np.pad(sphere(300, 2), [(0, 0), (0, 1)]), {}, "curves in one plane"),
        (sphere(100).T, {}, "shape"),
        (sphere(100), {"normals": sphere(99)}, "normals"),
        (sphere(100), {"colours": 999 * np.ones((100, 3))}, "colours"),
        (sphere(100), {"resolution": 1e-9}, "resolution"),
        (sphere(100), {"noise": 5}, "check its units"),
        (sphere(100), {"noise": -1}, "noise"),
    ],
)
def test_degenerate_input_is_named(points, options, message):
    with pytest.raises(ValueError, match=message):
        sincfit.reconstruct(points, **options)


@pytest.mark.parametrize("name", ["bun000.ply", "milk.pcd"])
def test_real_open_scans_get_no_invented_surface(shapes_data, name):
    points = read_cloud(shapes_data / name).points
    surface = sincfit.reconstruct(points)
    vertices, diagonal = surface.mesh().vertices, np.linalg.norm(np.ptp(points, axis=0))
    assert not surface.closed
    assert np.mean(KDTree(points).query(vertices)[0] > 0.015 * diagonal) < 0.002
    assert np.mean(KDTree(vertices).query(points)[0] > 0.01 * diagonal) < 0.01


def test_the_docstrings_example():
    assert doctest.testmod(reconstruction) == (0, 3)
