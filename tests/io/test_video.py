"""Films read back as they were written."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence

from sincfit.io.video import SUFFIXES, check_video_output, write_video
from sincfit.support.errors import InputError, MissingExtraError

COLOURS = [(200, 30, 30), (30, 200, 30), (30, 30, 200)]


def frames(height=9, width=15):
    return (np.full((height, width, 3), colour, np.uint8) for colour in COLOURS)


@pytest.mark.parametrize("name", ["a.gif", "a.WEBP"])
def test_an_animation_keeps_its_frames_and_mean_rate(tmp_path, name):
    write_video(tmp_path / name, frames())
    with Image.open(tmp_path / name) as film:
        read = [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(film)
        ]
    pixels, durations = zip(*read, strict=True)
    assert_allclose(np.array(pixels, float), list(frames()), atol=4)
    assert sum(durations) == 100


@pytest.mark.parametrize(("size", "even"), [((9, 15), (10, 16)), ((1, 2), (2, 2))])
def test_an_mp4_of_odd_size_is_padded(tmp_path, size, even):
    av = pytest.importorskip("av")
    write_video(tmp_path / "a.mp4", frames(*size), rate=12.5)
    with av.open(str(tmp_path / "a.mp4")) as film:
        assert film.streams.video[0].average_rate == 12.5
        pixels = [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
    assert_allclose(np.array(pixels, float), list(frames(*even)), atol=5)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("bad", [[], [*frames(), *frames(4, 4)], [np.zeros((4, 4, 3))]])
def test_bad_frames_leave_the_old_file(tmp_path, suffix, bad):
    if suffix == ".mp4":
        pytest.importorskip("av")
    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    with pytest.raises(InputError, match=rf"a\{suffix}: .*frame"):
        write_video(path, bad)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_what_cannot_be_written_is_known_before_rendering(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(MissingExtraError, match=r"sincfit\[video\]"):
        check_video_output("a.mp4")
    with pytest.raises(InputError, match="unknown video format"):
        check_video_output("a.avi")
    with pytest.raises(InputError, match="rate"):
        write_video(tmp_path / "a.gif", frames(), rate=0)
