import re
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from sincfit.io.clouds import read_cloud
from sincfit.io.meshes import (
    check_mesh_output,
    check_points_output,
    write_curves,
    write_mesh,
    write_points,
)
from sincfit.support.errors import InputError

SHIFT = np.array([512434, 5405590, 348.5])
BALL = trimesh.creation.icosphere(1)
COLOURS = np.random.default_rng(0).integers(0, 256, (42, 3), dtype=np.uint8)
CURVES = [np.array([[0, 0], [2, 0], [1 / 3, 1], [0, 0]]), np.array([[0.5, 0.2], [1, 0.2]])]


def ball(size=1.0, shift=0.0, colours=None):
    vertices = BALL.vertices * size + shift
    return trimesh.Trimesh(vertices, BALL.faces, vertex_colors=colours, process=False)


@pytest.mark.parametrize("suffix", ["ply", "obj", "stl", "glb"])
@pytest.mark.parametrize(("size", "shift"), [(1, 0), (1, SHIFT), (1e-6, 0), (1e-6, 1e-3)])
def test_meshes_keep_their_precision(tmp_path, suffix, size, shift):
    mesh, path = ball(size, shift), tmp_path / f"a.{suffix}"
    note = write_mesh(path, mesh)
    loaded = trimesh.load_mesh(path, process=False)
    assert_allclose(loaded.triangles, mesh.triangles, rtol=0, atol=1e-7 * size)
    assert (note is not None) == (suffix == "stl" and np.any(shift))


def test_ply_is_double_only_when_it_must_be(tmp_path):
    for shift, kind in ((0, b"float"), (SHIFT, b"double")):
        write_mesh(tmp_path / "a.ply", ball(shift=shift))
        assert b"property %b x" % kind in (tmp_path / "a.ply").read_bytes()


@pytest.mark.parametrize("suffix", ["ply", "obj", "glb"])
def test_colours(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    assert write_mesh(path, ball(shift=SHIFT, colours=COLOURS)) is None
    cloud = read_cloud(path)
    assert_array_equal(cloud.colours, COLOURS)
    assert_allclose(cloud.points - SHIFT, BALL.vertices, atol=1e-7)
    write_mesh(path, ball())
    assert read_cloud(path).colours is None


def test_tiny_stl_has_unit_normals_and_no_colours(tmp_path):
    assert "no colours; write .ply" in write_mesh(tmp_path / "a.stl", ball(1e-9, colours=COLOURS))
    facets = np.fromfile(tmp_path / "a.stl", "(4,3)<f4, <u2", offset=84)["f0"]
    assert_allclose(facets[:, 0], BALL.face_normals, atol=1e-6)


@pytest.mark.parametrize("suffix", ["obj", "stl"])
def test_text_is_whole_across_chunks(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("sincfit.io.meshes._CHUNK_ROWS", 9)
    write_mesh(tmp_path / f"a.{suffix}", ball(shift=SHIFT))
    loaded = trimesh.load_mesh(tmp_path / f"a.{suffix}", process=False)
    assert_array_equal(loaded.triangles, ball(shift=SHIFT).triangles)


def test_curves_as_csv(tmp_path):
    curves = [curve + SHIFT[:2] for curve in CURVES]
    write_curves(tmp_path / "a.csv", curves)
    rows = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert rows["curve"].tolist() == [1, 1, 1, 1, 2, 2]
    assert_array_equal(np.column_stack([rows["x"], rows["y"]]), np.concatenate(curves))


@pytest.mark.parametrize(("size", "shift"), [(1, SHIFT[:2]), (1e-6, 0)])
def test_curves_as_svg(tmp_path, size, shift):
    curves = [curve * size + shift for curve in CURVES]
    write_curves(tmp_path / "a.svg", curves)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    closed, opened = (path.get("d") for path in root.iterfind(".//{*}path"))
    assert root.get("viewBox") == "-20 -20 1040 540"
    assert closed.endswith("Z") and not opened.endswith("Z")
    pixels = np.array(re.findall(r"([\d.]+),([\d.]+)", closed), float)
    assert_allclose(pixels, [[0, 500], [1000, 500], [500 / 3, 0]], atol=1e-5)
    left, pixel, top, _ = map(float, re.findall(r"\d[\d.e-]*", root.find("{*}desc").text))
    assert_allclose((left, top) + pixels * (pixel, -pixel), curves[0][:3], rtol=0, atol=1e-8 * size)


@pytest.mark.parametrize("suffix", ["ply", "xyz", "csv", "npy", "xlsx"])
def test_points_read_back(tmp_path, suffix):
    path, points = tmp_path / f"a.{suffix}", BALL.vertices + SHIFT
    assert write_points(path, points, BALL.vertices, COLOURS) is None
    cloud = read_cloud(path)
    assert_allclose(cloud.points, points, rtol=0, atol=1e-8)
    assert_allclose(cloud.normals, BALL.vertices, atol=1e-7)
    assert_array_equal(cloud.colours, COLOURS)


def test_points_in_a_plane(tmp_path):
    assert "z is 0" in write_points(tmp_path / "a.ply", CURVES[1], None, None)
    assert_allclose(read_cloud(tmp_path / "a.ply").points, [[0.5, 0.2, 0], [1, 0.2, 0]])
    assert "no colours" in write_points(tmp_path / "a.xyz", CURVES[0], None, COLOURS[:4])
    assert_allclose(read_cloud(tmp_path / "a.xyz").points, CURVES[0])


def test_refusals(tmp_path):
    with pytest.raises(InputError, match=r"a\.svg: .*\.ply \.obj \.stl \.glb"):
        check_mesh_output(tmp_path / "a.svg", 3)
    with pytest.raises(InputError, match=r"a\.ply: .*\.svg or \.csv"):
        check_mesh_output(tmp_path / "a.ply", 2)
    with pytest.raises(InputError, match=r"a\.stl: .*\.ply"):
        check_points_output(tmp_path / "a.stl")
    with pytest.raises(InputError, match="no faces"):
        write_mesh(tmp_path / "a.ply", trimesh.Trimesh())
    with pytest.raises(InputError, match="no curves"):
        write_curves(tmp_path / "a.svg", [])
    with pytest.raises(InputError, match="cannot write it"):
        write_mesh(tmp_path / "missing" / "a.ply", ball())
    assert not list(tmp_path.iterdir())
