"""`sincfit surface`, and `sincfit eval` on its models."""

import numpy as np
import pandas as pd
import pytest
import trimesh

from sincfit.core.vectors import unit

SURVEY = np.array([512434, 5405590, 348.5])


def sphere(dimensions=3):
    return unit(np.random.default_rng(0).normal(size=(400, dimensions)))


@pytest.mark.parametrize("suffix", ["ply", "obj", "stl", "glb"])
def test_survey_coordinates_keep_their_precision(command, tmp_path, suffix):
    np.savetxt(tmp_path / "in.xyz", SURVEY + sphere(), "%.6f")
    assert "Closed surface" in command("surface", "in.xyz", "-o", f"o.{suffix}", "--faces", 900).out
    mesh = trimesh.load_mesh(tmp_path / f"o.{suffix}")
    assert mesh.is_watertight and len(mesh.faces) <= 900
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices - SURVEY, axis=1), 1, atol=0.008)


def test_a_saved_surface_is_meshed_again(command, tmp_path):
    np.savetxt(tmp_path / "in.xyz", sphere())
    command("surface", "in.xyz", "--save", "m")
    command("eval", "m", "-o", "out.ply", "--faces", 3000)
    assert trimesh.load_mesh(tmp_path / "out.ply").volume == pytest.approx(4.19, rel=0.01)
    assert "does not apply" in command("eval", "m", "-o", "out.ply", "--step", 1).err


def test_curves_and_denoised_points(command, tmp_path):
    noisy = sphere(2) + np.random.default_rng(1).normal(0, 0.02, (400, 2))
    pd.DataFrame(noisy, columns=["x", "y"]).to_csv(tmp_path / "in.csv", index=False)
    curve = command(
        "surface", "in.csv", "-o", "-", "--denoised", "d.csv", "--plot", "p.png"
    ).table()
    for table in curve, pd.read_csv(tmp_path / "d.csv"):
        assert np.abs(np.hypot(table.x, table.y) - 1).mean() < 0.006


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (np.outer(np.arange(30) / 7, [1, 2, 3]), [], "in.xyz: the points lie on one straight line"),
        (sphere() * [1, np.nan, 1], [], "in.xyz: too few points: y is missing from 400 of the 400"),
        (sphere(), ["-o", "out.svg"], "out.svg"),
        (sphere(2), ["--faces", 500, "-o", "c.svg"], "no faces"),
        (sphere(), ["--denoised", "in.xyz"], "overwrite"),
    ],
)
def test_mistakes_get_one_line(command, tmp_path, points, options, message):
    np.savetxt(tmp_path / "in.xyz", points)
    result = command("surface", "in.xyz", *options)
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1
