"""However a table, cloud or scene is saved as text it reads back. A cut invents no number."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sincfit.core.cameras import Camera
from sincfit.io.clouds import read_cloud
from sincfit.io.records import select_record
from sincfit.io.scenes import read_poses
from sincfit.io.tables import read_table

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
one_of = st.sampled_from

FIXED_FORMS = ("%.2f", "%.6f", "%.18e", "%+.4E", "%12.5f")
FORMS = (*FIXED_FORMS, "%r", "%g", "%.0f")
DATE_FORMS = (
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S"),
    *("%m/%d/%Y %I:%M:%S %p", "%d-%b-%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S+00:00", "%Y%m%dT%H%M%S"),
)


@dataclass(frozen=True)
class Saved:
    text: str
    encoding: str
    t: np.ndarray
    y: np.ndarray


def numbers(seed, shape, form):
    """Cells of text, and the values that they stand for."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-1, 5, shape[1])
    cells = [[form % value for value in row] for row in values.tolist()]
    return cells, np.array([[float(cell) for cell in row] for row in cells])


@st.composite
def tables(draw, forms=FORMS, lengths=(4, 9, 60)):
    rows, width, form = draw(one_of(lengths)), draw(st.integers(1, 3)), draw(one_of(forms))
    separator, decimal = draw(one_of([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]))
    cells, y = numbers(draw(st.integers(0, 99)), (rows, width), form)
    if missing := draw(one_of([None, "NaN", "NA", "#N/A", "" if separator != " " else "nan"])):
        cells[2][0], y[2, 0] = missing, np.nan
    t = np.arange(rows) / 4
    times = [f"{each:.2f}".replace(".", decimal) for each in t]
    if date_form := draw(st.none() | one_of(DATE_FORMS)):
        moments = pd.date_range("2024-01-30 22:59:58", periods=rows, freq="3607s")
        t, times = moments.to_numpy(), moments.strftime(date_form)
    lines = [["time", *["Höhe", "v", "y_2"][:width]]]
    lines += [["s", *["m", "°C", "m/s"][:width]]] * draw(
        st.booleans() if not date_form else st.just(0)
    )
    for time, row in zip(times, cells, strict=True):
        lines.append([time, *(cell.replace(".", decimal) for cell in row)])
    quote = draw(one_of(["", '"']))
    trailing = draw(one_of(["", separator]))
    body = "\n".join(separator.join(quote + c + quote for c in line) + trailing for line in lines)
    above = draw(one_of(["", "Run 3\n\n", "# a, b; c\n", "Gain: 2.5\n", "Logger 7\n2024-01-05\n"]))
    text = above + body + draw(one_of(["", "\n", "\n\n", "\n\nEnd of log\n"]))
    text = text.replace("\n", draw(one_of(["\n", "\r\n", "\r"])))
    return Saved(text, draw(one_of(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), t, y)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def read_record(path):
    return select_record(read_table(path))


@seeded
@given(tables())
def test_a_table_reads_back(folder, saved):
    (folder / "a.csv").write_bytes(saved.text.encode(saved.encoding))
    record = read_record(folder / "a.csv")
    assert_array_equal(record.t, saved.t)
    assert_array_equal(record.y, saved.y)
    assert record.names[0] == "Höhe"


@seeded
@given(tables(FIXED_FORMS, [60]), st.integers(1, 100))
def test_a_cut_off_table_keeps_only_true_numbers(folder, outcome, saved, lost):
    data = saved.text.encode(saved.encoding)
    if record := outcome(read_record, folder / "a.csv", data[:-lost]):
        rows, known = len(record.t), ~np.isnan(record.y)
        assert rows > 45
        assert_array_equal(record.t, saved.t[:rows])
        assert_array_equal(record.y[known], saved.y[:rows][known])


@seeded
@given(tables(lengths=(4, 9)), st.randoms(use_true_random=True))
def test_a_damaged_table_is_read_or_gets_one_line(folder, outcome, saved, random):
    data = bytearray(saved.text.encode(saved.encoding))
    for _ in range(random.randint(1, 3)):
        place, length = random.randrange(len(data)), random.choice([0, 1, 1, 30])
        data[place : place + length] = [random.choice(b'\0\n\r\t ",;:#-./09e\xff')]
    outcome(read_record, folder / "a.csv", data[: random.choice([None, random.randrange(99)])])


PLY = "ply\nformat ascii 1.0\nelement vertex {n}\n" + "".join(
    f"property float {a}\n" for a in "xyz"
)
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {n}\nHEIGHT 1\nPOINTS {n}\n"
CLOUDS = {
    ".ply": (PLY + "end_header\n", ""),
    ".pcd": ("# .PCD v0.7\nVERSION 0.7\n" + PCD + "DATA ascii\n", ""),
    ".obj": ("# a scan\no scan\n", "v "),
    ".off": ("OFF\n{n} 0 0\n", ""),
    ".pts": ("{n}\n", ""),
    ".xyz": ("", ""),
}


@st.composite
def clouds(draw, forms=FORMS[:-1]):
    suffix, gap = draw(one_of(list(CLOUDS))), draw(one_of([" ", "\t", "   "]))
    cells, points = numbers(draw(st.integers(0, 99)), (60, 3), draw(one_of(forms)))
    (header, start), end = CLOUDS[suffix], draw(one_of(["", " "]))
    text = header.format(n=60) + "\n".join(start + gap.join(row) + end for row in cells)
    text += draw(one_of(["", "\n", "\n\n"]))
    return suffix, text.replace("\n", draw(one_of(["\n", "\r\n"]))).encode(), points


@seeded
@given(clouds())
def test_a_cloud_reads_back(folder, saved):
    suffix, data, points = saved
    (folder / f"a{suffix}").write_bytes(data)
    assert_array_equal(read_cloud(folder / f"a{suffix}").points, points)


@seeded
@given(clouds(FIXED_FORMS), st.integers(1, 100))
def test_a_cut_off_cloud_keeps_only_true_numbers(folder, outcome, saved, lost):
    suffix, data, points = saved
    if cloud := outcome(read_cloud, folder / f"a{suffix}", data[:-lost]):
        known = ~np.isnan(cloud.points)
        assert len(known) == len(points) or suffix in (".obj", ".xyz")  # They state no count.
        assert_array_equal(cloud.points[known], points[: len(known)][known])


@seeded
@given(st.data())
def test_a_camera_reads_back(folder, data):
    draw, side = data.draw, st.integers(1, 5000)
    position = [draw(st.floats(1, 1e7)) for _ in range(3)]
    width, height, focal = draw(side), draw(side), draw(st.floats(10, 1e4))
    camera = Camera.looking_at(
        position, [0, 0, 0], [0, 0, 1], width=width, height=height, focal=focal
    )
    pose = np.vstack([camera.pose, [0, 0, 0, 1]])[: draw(one_of([3, 4]))]
    frame = {
        "file_path": "a//é,}.png",
        "transform_matrix": pose.reshape(draw(one_of([-1, (-1, 4)]))).tolist(),
    }
    across, down = (2 * np.arctan(length / 2 / focal) for length in camera.size)
    focals = {"fl_x": focal, "fl_y": focal, "camera_angle_x": across, "y_fov": np.degrees(down)}
    key, spelt = draw(one_of(list(focals))), draw(one_of([float, str]))
    top = {"frames": [frame]}
    for name, value in {key: focals[key], "w": width, "h": height}.items():
        (frame if draw(st.booleans()) else top)[name] = spelt(value)
    text = json.dumps(top, indent=draw(one_of([None, 2])), ensure_ascii=draw(st.booleans()))
    text = text[:-1] + draw(one_of(["}", ",}", ', // "w": 1,\n}\n']))
    encoding = draw(one_of(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    (folder / "a.json").write_bytes(text.encode(encoding))
    (found,) = read_poses(folder / "a.json", camera.resized(7, 5))
    assert_array_equal(found.pose, camera.pose)
    assert (found.size, found.centre, found.name) == (camera.size, camera.centre, "é,}")
    assert_allclose(found.focal, focal)
