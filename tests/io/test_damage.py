"""Every format that is not plain text, cut off or with a flipped bit."""

import json

import laspy
import numpy as np
import pandas as pd
import pypcd4
import pytest
import soundfile
import trimesh
from numpy.testing import assert_array_equal

from sincfit.core.cameras import Camera
from sincfit.io.clouds import read_cloud
from sincfit.io.images import read_image, write_image
from sincfit.io.meshes import write_mesh
from sincfit.io.scenes import read_poses
from sincfit.io.sound import read_sound
from sincfit.io.tables import read_table
from sincfit.io.volumes import read_volume, write_volume
from sincfit.io.writing import write_table
from sincfit.support.errors import InputError

VALUES = np.random.default_rng(0).random((400, 30, 3))
POINTS = VALUES[0]
COLUMNS = {"t": np.arange(30.0), "y": POINTS[:, 0]}
LIKE = Camera(np.eye(4), 4, 4, (5, 5), (2, 2))


def save_las(path):
    data = laspy.LasData(laspy.LasHeader(point_format=2))
    data.x, data.y, data.z = POINTS.T
    data.write(path)


def save_poses(path):
    frames = [{"transform_matrix": np.eye(4).tolist(), "fl_x": 12.5}] * 2
    path.write_text(json.dumps({"frames": frames}, indent=1))


def table(path):
    return read_table(path).frame.to_numpy()


def points(path):
    return read_cloud(path).points


def each(suffixes, save, read):
    return dict.fromkeys(suffixes.split(), (save, read))


FORMATS = {
    **each("xlsx parquet npy npz", lambda path: write_table(path, COLUMNS), table),
    **each("csv.gz", lambda path: pd.DataFrame(COLUMNS).to_csv(path, index=False), table),
    **each(
        "grid.npy", lambda path: write_volume(path, VALUES[:4]), lambda p: read_volume(p).copy()
    ),
    **each(
        "png jpg tif bmp webp", lambda path: write_image(path, VALUES[:9] * 255, "u1"), read_image
    ),
    **each(
        "wav aiff flac ogg mp3",
        lambda path: soundfile.write(path, VALUES.ravel() - 0.5, 16_000),
        lambda path: read_sound(path).samples,
    ),
    **each("ply stl glb", lambda path: write_mesh(path, trimesh.creation.icosphere(1)), points),
    **each("pcd", lambda path: pypcd4.PointCloud.from_xyz_points(POINTS).save(path), points),
    **each("las laz", save_las, points),
    **each("json", save_poses, lambda path: [c.focal for c in read_poses(path, LIKE)]),
}
# In the others, nothing tells a changed value from a true one.
WITH_CHECKSUMS = ("xlsx", "parquet", "npz", "csv.gz", "png", "flac", "ogg")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_damaged_file_reads_rightly_or_gets_one_line(tmp_path, outcome, suffix):
    (save, read), path = FORMATS[suffix], tmp_path / f"a.{suffix}"
    save(path)
    data, expected, rng = path.read_bytes(), read(path), np.random.default_rng(0)
    near = rng.integers(min(len(data), 300), size=15)  # Headers and indexes lie at the ends.
    for place in [*near, *(len(data) - 1 - near), *rng.integers(len(data), size=15)]:
        if (values := outcome(read, path, data[:place])) is not None:
            assert_array_equal(values, expected)
        flipped = bytearray(data)
        flipped[place] ^= 1 << rng.integers(8)
        if (values := outcome(read, path, flipped)) is not None and suffix in WITH_CHECKSUMS:
            assert_array_equal(values, expected)


def test_sound_with_a_tag_or_no_stated_length_is_not_taken_for_damaged(tmp_path):
    for suffix in ("ogg", "mp3"):
        (save, read), path = FORMATS[suffix], tmp_path / f"a.{suffix}"
        save(path)
        path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
        assert len(read(path)) == VALUES.size
    soundfile.write(
        path, VALUES.ravel() - 0.5, 16_000, bitrate_mode="CONSTANT", compression_level=0.5
    )
    path.write_bytes(path.read_bytes().replace(b"Info", bytes(4)) + bytes(900))
    assert len(read(path)) >= VALUES.size


def test_an_mp3_that_is_longer_than_it_seems_is_refused(tmp_path):
    path, loud_then_silent = tmp_path / "a.mp3", np.pad(VALUES.ravel() - 0.5, (0, 200_000))
    soundfile.write(path, loud_then_silent, 44_100, bitrate_mode="VARIABLE", compression_level=0.5)
    data = path.read_bytes()
    without_xing_frame = data[data.index(data[:2], 30) :]
    for content in (without_xing_frame, data + data):
        path.write_bytes(content)
        with pytest.raises(InputError, match="only its start can be read; convert it"):
            read_sound(path)


def test_a_damaged_directory_hides_no_array(tmp_path):
    write_table(path := tmp_path / "a.npz", COLUMNS)
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\1\2") + 33] ^= 1  # in the length of the first entry's comment
    path.write_bytes(data)
    with pytest.raises(InputError, match="its directory is broken"):
        read_table(path)
