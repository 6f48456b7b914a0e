"""`sincfit train`, and `sincfit eval` on its models."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import sincfit
from sincfit.io.images import read_image, write_image
from sincfit.nn import objective


def small(width=32, steps=120):
    return "--width", width, "--hidden-layers", 2, "--steps", steps, "--device", "cpu"


def shading(height, width):
    """The same picture at any size, sampled at the pixels' centres."""
    down, across = np.meshgrid(*((np.arange(n) + 0.5) / n for n in (height, width)), indexing="ij")
    return np.dstack([down, across, 0.5 + 0.4 * np.sin(5 * down * across)])


@pytest.fixture
def table(tmp_path):
    t = np.linspace(0, 6, 150)
    pd.DataFrame({"time": t, "y": np.sin(t)}).to_csv(tmp_path / "in.csv", index=False)
    return "in.csv"


def test_a_deep_image_comes_back_at_any_size(command, tmp_path):
    write_image(tmp_path / "in.png", 65535 * shading(20, 30), np.uint16)
    assert "PSNR" in command("train", "in.png", "--save", "m", *small()).out
    for options, shape in [([], (20, 30)), (["--scale", 2], (40, 60)), (["--size", "9x7"], (7, 9))]:
        assert not command("eval", "m", "-o", "out.png", *options).code
        pixels = read_image(tmp_path / "out.png")
        assert pixels.dtype == np.uint16
        np.testing.assert_allclose(pixels / 65535, shading(*shape), atol=0.01)
    assert not (tmp_path / "m.partial").exists()


def test_colours_under_full_transparency_change_nothing(command, tmp_path):
    pixels = np.dstack([255 * shading(16, 16), np.full((16, 16), 255)]).astype(np.uint8)
    for hidden in 0, 200:
        pixels[:5] = hidden, hidden, hidden, 0
        Image.fromarray(pixels).save(tmp_path / "in.png")
        command("train", "in.png", "-o", f"{hidden}.png", "--plot", "plot.png", *small())
    assert (tmp_path / "0.png").read_bytes() == (tmp_path / "200.png").read_bytes()


def test_sound_at_other_rates_has_no_aliases(command, tmp_path):
    def chord(rate, tones):
        t = np.arange(rate // 50) / rate
        return sum(0.4 * np.sin(2 * np.pi * tone * t) for tone in tones)

    soundfile.write(tmp_path / "in.wav", chord(8000, [100, 800]), 8000, "PCM_24")
    command("train", "in.wav", "--save", "m", *small(width=64))
    for rate, tones in (24_000, [100, 800]), (1000, [100]):
        command("eval", "m", "-o", "out.flac", "--rate", rate)
        samples, found = soundfile.read(tmp_path / "out.flac")
        assert found == rate and soundfile.info(tmp_path / "out.flac").subtype == "PCM_24"
        np.testing.assert_allclose(samples[4:-4], chord(rate, tones)[4:-4], atol=0.02)


def test_a_volume(command, tmp_path):
    volume = np.asfortranarray(np.indices((6, 8, 10)).prod(axis=0).astype(">i2"))
    np.save(tmp_path / "in.npy", volume)
    command("train", "in.npy", "--save", "m", *small())
    command("eval", "m", "-o", "out.npy", "--size", "3x4x5")
    expected = volume.reshape(3, 2, 4, 2, 5, 2).mean(axis=(1, 3, 5))
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1, rtol=0.01)


def test_a_series_and_its_derivative(command, table):
    assert len(command("train", table, "--save", "m", "-o", "-", *small()).table()) == 150
    found = command("eval", "m", "--at", "1,2,9", "--derivative", 1).table()
    assert list(found) == ["time", "y", "y_d1"]
    np.testing.assert_allclose(found["y_d1"], [np.cos(1), np.cos(2), np.nan], atol=0.01)


def test_dates(command, tmp_path):
    days = pd.date_range("2024-03-01", periods=60)
    pd.DataFrame({"date": days, "v": np.arange(60.0) ** 2}).to_csv(tmp_path / "in.csv", index=False)
    command("train", "in.csv", "--save", "m", "--time-unit", "day", *small())
    found = command("eval", "m", "--at", "2024-03-11", "--derivative", 1).table()
    assert found.iloc[0].tolist() == [
        "2024-03-11",
        pytest.approx(100, 0.02),
        pytest.approx(20, 0.02),
    ]


def test_scattered_points(command, tmp_path):
    east, north = np.random.default_rng(0).uniform(0, 10, (2, 400)) + np.array([[512_000], [0]])
    columns = {"east": east, "north": north, "height": 3 * (east - 512_000) - north}
    pd.DataFrame(columns).to_csv(tmp_path / "in.csv", index=False)
    command("train", "in.csv", "--coordinates", "east,north", "--save", "m", *small())
    found = command("eval", "m", "--size", "4x5", "--derivative", 1).table()
    assert len(found) == 20
    np.testing.assert_allclose(found[["height_d1_east", "height_d1_north"]].mean(), [3, -1], 0.02)


def test_a_field_from_python_is_tabulated(command, tmp_path):
    t = np.linspace(0, 1, 50)
    sincfit.nn.fit(t, t**2, width=16, steps=60).save(tmp_path / "m")
    np.testing.assert_allclose(
        command("eval", "m", "--step", 0.5).table().y, [0, 0.25, 1], atol=0.01
    )


def test_the_same_command_resumes_after_ctrl_c(command, table, tmp_path, monkeypatch):
    rows = objective.Batches.rows

    def interrupted(self, step):
        if step == 50:
            raise KeyboardInterrupt
        return rows(self, step)

    with monkeypatch.context() as patch:
        patch.setattr(objective.Batches, "rows", interrupted)
        stopped = command("train", table, "--save", "m", *small())
    assert stopped.err.endswith("sincfit: stopped; the same command resumes from m.partial\n")
    assert not (tmp_path / "m").exists()
    assert "interrupted run" in command("train", table, "--save", "m", *small()).err
    command("train", table, "--save", "whole", *small())
    assert command("eval", "m").out == command("eval", "whole").out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_training_outlives_an_output_that_cannot_be_written(command, table):
    arguments = "train", table, "--save", "m", *small(steps=10)
    full = command(*arguments, "-o", "/dev/full")
    assert full.code == 1 and full.err.endswith("the same command resumes from m.partial\n")
    assert "Found m.partial" in command(*arguments, "-o", "out.csv").err
    assert not Path("m.partial").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "in.csv"], "would be lost"),
        (["train", "in.csv", "-o", "in.csv"], "overwrite"),
        (["train", "in.csv", "-o", "out.png"], "unknown table format"),
        (["train", "absent.png", "--save", "m2"], "absent.png"),
        (["train", "in.csv", "--save", "m2", "--activation", "swoosh"], "unknown activation"),
        (["eval", "m", "--rate", 8000], "does not apply"),
        (["eval", "m", "--points", 10**12], "ask for fewer"),
    ],
)
def test_mistakes_get_one_line(command, table, arguments, message):
    command("train", table, "--save", "m", *small(steps=10))
    result = command(*arguments)
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1


def test_codes_in_a_table_are_missing_values(command, table):
    rows = pd.read_csv(table)
    rows.loc[[20, 70, 71], "y"] = -999.99
    rows.to_csv(table, index=False)
    run = command("train", table, "-o", "-", *small())
    assert "took 3 codes such as -999.99 as missing" in run.err
    np.testing.assert_allclose(run.table().y, np.sin(rows.time), atol=0.03)
    assert "codes" not in command("train", table, "--exact", "-o", "-", *small(steps=2)).err


def test_scattered_points_are_not_taken_for_a_series(command):
    points = np.random.default_rng(0).random((50, 3))
    pd.DataFrame(points, columns=["east", "north", "height"]).to_csv("in.csv", index=False)
    assert "give --coordinates east,north" in command("train", "in.csv", "-o", "-", *small()).err
