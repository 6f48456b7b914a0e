import io
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pypcd4
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from sincfit.io.clouds import read_cloud
from sincfit.support.errors import InputError

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(40, 3))
NORMALS = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
COLOURS = RNG.integers(0, 256, (40, 3), dtype=np.uint8)
INTENSITY = RNG.integers(0, 256, 40)
SURVEY = POINTS + np.array([512434, 5405590, 348.5])


def text(path, content):
    path.write_text(content)
    return path


def table(path, *blocks, header="", separator=" "):
    np.savetxt(path, np.column_stack(blocks), "%.17g", separator, header=header, comments="")
    return path


def ply(path, encoding="binary_little_endian", points=POINTS, colours=COLOURS, names=None):
    names = (names or "x y z nx ny nz red green blue").split()
    columns = [*points.T, *NORMALS.T, *colours.T]
    layout = [(name, column.dtype) for name, column in zip(names, columns, strict=True)]
    rows = np.rec.fromarrays(columns, np.dtype(layout).newbyteorder("<>"["big" in encoding]))
    with path.open("wb") as file:
        file.write(f"ply\nformat {encoding} 1.0\ncomment café\nelement vertex 40\n".encode())
        file.write("".join(f"property {kind} {name}\n" for name, kind in layout).encode())
        file.write(b"element range_grid 2\nproperty list uchar int vertex_indices\nend_header\n")
        if encoding == "ascii":
            np.savetxt(file, np.column_stack(columns), "%.17g", footer="0\n1 7", comments="")
        else:
            file.write(rows.tobytes() + b"\0\1\0\0\0\0")
    return path


def pcd(path, encoding="binary", kind=np.float32):
    packed = (COLOURS.astype(np.uint32) @ np.array([2**16, 2**8, 1], np.uint32)).view(kind)
    points = POINTS.copy()
    points[3] = np.nan
    names = ("x", "y", "z", "normal_x", "normal_y", "normal_z", "rgb")
    cloud = pypcd4.PointCloud.from_points(
        [*points.T, *NORMALS.T, packed], names, [np.float32] * 6 + [kind]
    )
    cloud.save(path, encoding=pypcd4.Encoding(encoding))
    return path


def las(path, factor=257):
    header = laspy.LasHeader(point_format=2)
    header.offsets, header.scales = [512000, 5405000, 0], [1e-4] * 3
    data = laspy.LasData(header)
    data.x, data.y, data.z = SURVEY.T
    data.red, data.green, data.blue = COLOURS.T.astype(np.uint16) * factor
    data.write(path)
    return path


def check(cloud, points=POINTS, normals=None, colours=None, atol=1e-12):
    assert cloud.points.dtype == np.float64
    assert_allclose(cloud.points, points, rtol=0, atol=atol)
    assert (cloud.normals is None, cloud.colours is None) == (normals is None, colours is None)
    if normals is not None:
        assert_allclose(cloud.normals, normals, rtol=0, atol=atol)
    if colours is not None:
        assert_array_equal(cloud.colours, colours, strict=True)


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("points", [SURVEY, POINTS.astype(np.float32)])
@pytest.mark.parametrize("colours", [COLOURS, COLOURS * np.uint16(257), COLOURS / np.float32(255)])
def test_ply(tmp_path, encoding, points, colours):
    cloud = read_cloud(ply(tmp_path / "a.PLY", encoding, points, colours))
    check(cloud, points, NORMALS, COLOURS)
    assert cloud.notes == ()


def test_ply_with_other_names(tmp_path):
    names = "x y z normal_x normal_y normal_z diffuse_red diffuse_green diffuse_blue"
    check(read_cloud(ply(tmp_path / "a.ply", names=names)), POINTS, NORMALS, COLOURS)


@pytest.mark.parametrize("before", ["", "element camera 1\nproperty float k\n"])
def test_text_ply_layouts(tmp_path, before):
    header = "element vertex 2\nproperty float x\nproperty float y\nproperty float z\n"
    body = ("9\n" if before else "") + "1 2 3\n4 5 6\n"
    path = text(tmp_path / "a.ply", f"ply\nformat ascii 1.0\n{before}{header}end_header\n{body}")
    check(read_cloud(path), [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("faces", "paired"), [("", True), ("f 1//1 2//2 3//3", True), ("f 1//2 2//1 3//3", False)]
)
def test_obj(tmp_path, faces, paired):
    lines = "mtllib none.mtl\nv 0 0 1 1 0 0\nv 0 2 0 0 1 0 # note\n v 3 0 0 0 0 .2\n"
    path = text(tmp_path / "a.obj", f"{lines}vt 0 0\nvn 1 0 0\nvn 0 1 0\nvn 0 0 1\n{faces}")
    colours = np.diag([255, 255, 51]).astype(np.uint8)
    cloud = read_cloud(path)
    check(cloud, [[0, 0, 1], [0, 2, 0], [3, 0, 0]], np.eye(3) if paired else None, colours)
    assert bool(cloud.notes) != paired


@pytest.mark.parametrize("suffix", ["stl", "off", "glb", "ply", "obj"])
def test_vertices_of_a_mesh(tmp_path, suffix):
    box = trimesh.creation.box((2, 4, 6))
    box.export(tmp_path / f"a.{suffix}")
    points = read_cloud(tmp_path / f"a.{suffix}").points
    assert sorted(points.tolist()) == sorted(box.vertices.tolist())


@pytest.mark.parametrize(
    ("encoding", "kind"),
    [("ascii", np.uint32), ("binary", np.float32), ("binary_compressed", np.uint32)],
)
def test_pcd(tmp_path, encoding, kind):
    points = POINTS.copy()
    points[3] = np.nan
    check(read_cloud(pcd(tmp_path / "a.pcd", encoding, kind)), points, NORMALS, COLOURS, 1e-6)


def test_old_text_pcd_with_colours_as_floats(tmp_path):
    header = "VERSION .5\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 1\n"
    path = text(tmp_path / "a.pcd", f"{header}POINTS 1\nDATA ascii\n5405590.01 2 3 4.2108e+06 \n")
    check(read_cloud(path), [[5405590.01, 2, 3]], None, np.uint8([[128, 128, 224]]))


@pytest.mark.parametrize("suffix", ["las", "laz"])
@pytest.mark.parametrize("factor", [0, 1, 256, 257])
def test_las(tmp_path, suffix, factor):
    cloud = read_cloud(las(tmp_path / f"a.{suffix}", factor))
    check(cloud, SURVEY, None, COLOURS if factor else None, 5.1e-5)


@pytest.mark.parametrize(
    ("name", "header", "blocks", "normals", "colours"),
    [
        ("a.xyz", "", [POINTS], None, None),
        ("a.xyz", "", [POINTS, INTENSITY], None, None),
        ("a.xyz", "", [np.arange(40), POINTS], None, None),
        ("a.xyz", "", [POINTS, NORMALS, COLOURS], NORMALS, COLOURS),
        ("a.xyz", "", [POINTS, COLOURS / 255, NORMALS], NORMALS, COLOURS),
        ("a.xyz", "", [POINTS, COLOURS, np.full(40, 255)], None, COLOURS),
        ("a.xyz", "", [POINTS, INTENSITY * 200, COLOURS], None, COLOURS),
        ("a.xyz", "", [POINTS, INTENSITY, COLOURS], None, None),
        ("a.xyzn", "", [POINTS, 3 * NORMALS], 3 * NORMALS, None),
        ("a.xyzrgb", "", [POINTS, COLOURS / 255], None, COLOURS),
        ("a.pts", "40", [POINTS, INTENSITY, COLOURS], None, COLOURS),
        ("a.asc", "//X Y Z R G B Nx Ny Nz", [POINTS, COLOURS, NORMALS], NORMALS, COLOURS),
        ("a.txt", "ID Z Y X", [INTENSITY, POINTS[:, ::-1]], None, None),
        ("a.txt", "Northing Easting Elevation(m)", [POINTS[:, [1, 0, 2]]], None, None),
        ("a.txt", "index u v w", [INTENSITY, POINTS], None, None),
    ],
)
def test_tables(tmp_path, name, header, blocks, normals, colours):
    check(read_cloud(table(tmp_path / name, *blocks, header=header)), POINTS, normals, colours)


def test_skipped_columns_are_noted(tmp_path):
    assert read_cloud(table(tmp_path / "a.xyz", POINTS, INTENSITY)).notes == ("skipped 'column4'",)


@pytest.mark.parametrize("header", ["", "x y nx ny"])
def test_curves(tmp_path, header):
    flat = POINTS[:, :2]
    normals = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    normals[5] = 0
    check(read_cloud(table(tmp_path / "a.txt", flat, header=header[:3])), flat)
    check(read_cloud(table(tmp_path / "b.txt", flat, normals, header=header)), flat, normals)


def test_labels_gaps_and_standard_input(monkeypatch):
    content = b"P1;1,5;2;3;tree\nP2;4;;6;kerb\nP3;7;8;9,5;kerb\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    check(read_cloud(Path("-")), [[1.5, 2, 3], [4, np.nan, 6], [7, 8, 9.5]])


def test_npy(tmp_path):
    np.save(tmp_path / "a.npy", np.hstack([POINTS, NORMALS]))
    check(read_cloud(tmp_path / "a.npy"), POINTS, NORMALS)


def test_pts_with_two_scans(tmp_path):
    cloud = read_cloud(text(tmp_path / "a.pts", "2\n1 2 3 -5\n4 5 6 -7\n1\n7 8 9 -6\n"))
    check(cloud, [[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    assert cloud.notes == ("skipped 'column4'",)


def test_columns_override(tmp_path):
    path = table(tmp_path / "a.txt", POINTS, 2 * NORMALS, header="a b c d e f")
    check(read_cloud(path, columns="c,1"), POINTS[:, [2, 0]])
    check(read_cloud(path, columns="a,b,c,4,5,6"), POINTS, 2 * NORMALS)
    check(read_cloud(ply(tmp_path / "a.ply"), columns="x,y"), POINTS[:, :2], None, COLOURS)
    unnamed = table(tmp_path / "b.txt", INTENSITY, POINTS, NORMALS, COLOURS)
    check(read_cloud(unnamed, columns="2,3,4"), POINTS, NORMALS, COLOURS)
    for columns in ("a", "a,a", "a,b,c,d,e", "a,q"):
        with pytest.raises(InputError, match=r"a\.txt: --columns: "):
            read_cloud(path, columns=columns)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "a,b,c,d\n1,2,3,4\n5,6,7,8\n", "which of 'a', 'b'"),
        ("a.csv", "x,y,depth\n1,2,3\n5,6,7\n", "'depth' holds a third"),
        ("a.csv", "x,X,y\n1,2,3\n5,6,7\n", "mean the same"),
        ("a.csv", "lon,lat,z\n1,2,3\n5,6,7\n", "not lengths"),
        ("a.csv", "x,y,z\n1,2,low\n5,6,high\n", "column 'z'"),
        ("a.xyz", "7 .1 2 3\n2 .5 6 7\n4 .2 1 1\n", "x or a point number"),
        ("a.xyz", "1.5 2 3\n" * 9 + "4 5 6..1\n" * 3, "'column3' has 3 cells"),
        ("a.xyz", "1\n2\n3\n", "2 or 3 columns"),
        ("a.pts", "5\n1 2 3\n4 5 6\n", "cut off after 2 of its 5"),
        ("a.pts", "100000001\n1 2 3\n", "over the limit"),
        ("a.ply", "ply\nformat ascii 1.0\nelement vertex 100000001\nend_header\n", "the limit"),
        ("a.ply", "ply\nformat ascii 1.0\nelement vertex 0\nend_header\n", "no points"),
        ("a.ply", "ply\nformat ascii 1.0\nelem", "inside its header"),
        ("a.obj", "v 1 2 3\nv 1 2", "cut off"),
    ],
)
def test_refusals(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_cloud(text(tmp_path / name, content))


@pytest.mark.parametrize("suffix", ["ply", "obj", "pcd", "las", "laz", "stl", "off", "glb", "pts"])
def test_missing_empty_and_foreign_files(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    with pytest.raises(InputError, match="cannot read it"):
        read_cloud(path)
    with pytest.raises(InputError, match="empty"):
        read_cloud(text(path, ""))
    with pytest.raises(InputError, match=f"a.{suffix}: "):
        read_cloud(text(path, "<html>Not found</html>\n" * 20))


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        *(("a.ply", ply, [kind]) for kind in ("ascii", "binary_big_endian")),
        *(("a.pcd", pcd, [kind]) for kind in ("ascii", "binary", "binary_compressed")),
        *((name, las, []) for name in ("a.las", "a.laz")),
    ],
)
def test_cut_off_files(tmp_path, name, write, options):
    path = write(tmp_path / name, *options)
    data = path.read_bytes()
    for length in range(1, len(data) - 200, 53):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match=f"{name}: "):
            read_cloud(path)


def test_a_face_is_not_taken_for_a_lost_vertex(tmp_path):
    header = "ply\nformat ascii 1.0\nelement vertex 3\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    with pytest.raises(InputError, match="damaged"):
        read_cloud(text(tmp_path / "a.ply", header + "0 0 1\n1 0 0\n3 0 1 2\n"))


def test_huge_counts_in_a_damaged_laz_are_not_believed(tmp_path):
    path = las(tmp_path / "a.laz")
    data = path.read_bytes()
    start = int.from_bytes(data[96:100], "little")
    chunk_table = int.from_bytes(data[start : start + 8], "little")
    for place, cause in [(103, "more records"), (chunk_table + 7, "more chunks")]:
        path.write_bytes(data[:place] + b"\x7f" + data[place + 1 :])
        with pytest.raises(InputError, match=cause):
            read_cloud(path)


def test_ply_needs_no_heavy_library(tmp_path):
    code = (
        "import sys, pathlib, sincfit.io.meshes, sincfit.io.clouds as clouds;"
        "clouds.read_cloud(pathlib.Path(sys.argv[1]));"
        "assert not {'pandas', 'trimesh', 'laspy', 'pypcd4'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, ply(tmp_path / "a.ply")], check=True)


def test_real_scans(shapes_data):
    bunny = read_cloud(shapes_data / "bun000.ply")
    assert bunny.points.shape == (40256, 3)
    assert bunny.points[0].tolist() == [-0.06325, 0.0359793, 0.0420873]
    milk = read_cloud(shapes_data / "milk.pcd")
    assert milk.points.shape == milk.colours.shape == (12575, 3)
    assert 0.1 < np.ptp(milk.points, axis=0).max() < 0.4
