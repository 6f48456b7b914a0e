"""`sincfit nerf`."""

import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

from sincfit.io.images import read_image


@pytest.fixture
def model(radiance, tmp_path):
    radiance.save(tmp_path / "model")
    return "model"


def test_training_counts_missing_frames_and_its_model_stands_alone(command, spheres, tmp_path):
    scene = shutil.copytree(spheres, tmp_path / "scene")
    (scene / "train/r_3.png").unlink()
    done = command("nerf", "train", "scene", "--steps", 3, "--save", "m")
    assert "skipped 1 of 24 frames" in done.out and "from 23 views" in done.out
    shutil.rmtree(scene)
    assert not command("nerf", "render", "m", "--frames", 2, "--scale", 0.5, "-o", "views").code
    assert read_image(tmp_path / "views/orbit_0001.png").shape == (16, 16, 4)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "views"]


def test_poses_are_rendered_under_their_names(command, model, spheres, tmp_path):
    command(
        "nerf", "render", model, "--poses", spheres / "transforms_test.json", "-o", "v", "--depth"
    )
    found, truth = (
        read_image(each / "r_2.png") / 255 for each in (tmp_path / "v", spheres / "test")
    )
    assert np.abs(found * found[..., 3:] - truth * truth[..., 3:]).mean() < 0.015
    depth = read_image(tmp_path / "v/r_2_depth.tif")[..., 0]
    assert np.isnan(depth[0, 0]) and 3 < np.nanmedian(depth) < 4.2


def test_renderings_never_replace_the_photographs(command, model, spheres):
    poses = spheres / "transforms_test.json"
    done = command("nerf", "render", model, "--poses", poses, "-o", spheres / "test")
    assert "would overwrite the input" in done.err


def test_a_video_scores_and_a_mesh(command, model, spheres, tmp_path):
    command("nerf", "render", model, "--frames", 5, "-o", "orbit.gif")
    with Image.open(tmp_path / "orbit.gif") as film:
        assert film.n_frames == 5
    scores = command("nerf", "eval", model, spheres, "--per-view").out
    assert scores.startswith("r_0: 3") and "on 3 held-out views" in scores
    command("nerf", "mesh", model, "-o", "mesh.ply", "--faces", 500)
    assert 200 < len(trimesh.load(tmp_path / "mesh.ply").faces) <= 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nerf", "render", "model", "-o", "view.png"], "give -o a folder"),
        (["nerf", "render", "model", "-o", "a.gif", "--depth"], "holds no depth"),
        (["nerf", "render", "model", "-o", "v", "--scale", "1e9"], "limit|over"),
        (["nerf", "mesh", "model", "-o", "mesh.doc"], "mesh.doc"),
        (["nerf", "train", ".", "--save", "m"], "no transforms.json"),
        (["eval", "model", "-o", "a.png"], "sincfit nerf render"),
    ],
)
def test_bad_requests(command, model, arguments, message):
    done = command(*arguments)
    assert done.code == 1 and any(part in done.err for part in message.split("|"))
