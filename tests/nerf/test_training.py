import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import sincfit
from sincfit import nerf
from sincfit.nerf import growth, meshing
from sincfit.nerf.pixels import Pixels
from sincfit.nerf.placing import find_space
from sincfit.nerf.scores import compare
from sincfit.nerf.training import Trainer

pytestmark = pytest.mark.filterwarnings("ignore:it matches its own photographs")


def picture(field):
    return field.render(field.cameras[1]).colour


def test_unseen_views_are_predicted(radiance, spheres):
    scores = radiance.evaluate(spheres)
    assert scores.names == ("r_0", "r_1", "r_2")
    assert scores.psnr > 30 and scores.ssim > 0.96
    assert not radiance.warnings
    assert "32 × 32 pixels" in repr(radiance.render(radiance.cameras[0]))
    assert_allclose(radiance.space.centre, 0, atol=1e-6)
    assert radiance.plot(ax=Figure()).shape == (2, 4)


def test_the_mesh_lies_on_the_spheres(radiance, maker):
    mesh, spheres = radiance.mesh(), maker.SPHERES
    gaps = np.linalg.norm(mesh.vertices[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]
    assert np.quantile(np.abs(gaps).min(axis=1), 0.9) < 0.1  # A pixel is 0.08 wide.
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * np.sum(spheres[:, 3] ** 3), rel=0.3)


def test_a_mesh_has_cells_of_a_pixel_unless_they_would_be_too_many_or_too_few():
    extent = np.array([5.0, 8, 10])
    assert meshing._resolution(extent, 0.1) == 0.1
    assert np.prod(extent / meshing._resolution(extent, 0.01)) == pytest.approx(meshing.MOST_NODES)
    assert meshing._resolution(extent, 3) < 0.5


def test_an_orbit_goes_round_at_the_cameras_distance(radiance):
    positions = np.array([camera.position for camera in radiance.orbit(12)])
    assert_allclose(positions.mean(axis=0), 0, atol=0.1)
    assert_allclose(np.linalg.norm(positions, axis=1), 4, rtol=0.15)


def test_a_capture_with_a_backdrop_holds_views_out(maker, tmp_path):
    scene = maker.make_scene(tmp_path, size=24, views=48, opaque=True)
    field = nerf.train(scene, steps=300)
    scores = field.evaluate(scene)
    assert (len(field.cameras), len(scores.names)) == (42, 6)
    assert scores.psnr > 22
    assert (field.render(field.cameras[0]).opacity == 1).all()


def test_a_plain_network_learns(spheres, tmp_path, monkeypatch):
    monkeypatch.setattr("sincfit.nerf.fitting.SCOUTING_STEPS", 190)
    field = nerf.train(spheres, model="plain", width=48, hidden_layers=2, steps=100)
    assert field.evaluate(spheres).psnr > 20
    field.save(tmp_path / "model")
    assert_allclose(picture(sincfit.load(tmp_path / "model")), picture(field), atol=1e-6)


def test_the_units_and_the_place_of_a_scene_change_nothing(spheres):
    scene, shift = nerf.read_scene(spheres), np.array([512434, 5405590, 348.5])
    views = [
        replace(
            v,
            camera=replace(v.camera, pose=np.c_[v.camera.rotation, 30 * v.camera.position + shift]),
        )
        for v in scene.train
    ]
    scenes = scene, nerf.Scene(views, ())
    near, far = (nerf.train(each, steps=5, holdout_every=0) for each in scenes)
    assert_allclose(picture(far), picture(near), atol=2e-3)


def test_colours_under_alpha_zero_and_under_a_mask_change_nothing(spheres, tmp_path):
    scene, pictures = shutil.copytree(spheres, tmp_path / "scene"), []
    about = json.loads((scene / "transforms_train.json").read_text())
    about["frames"][0]["mask_path"] = "mask.png"
    (scene / "transforms_train.json").write_text(json.dumps(about))
    Image.fromarray(np.indices((32, 32))[0] > 15).save(scene / "mask.png")
    for hidden in 0, 200:
        pixels = np.array(Image.open(scene / "train/r_0.png"))
        pixels[pixels[..., 3] == 0, :3] = pixels[:16] = hidden
        Image.fromarray(pixels).save(scene / "train/r_0.png")
        pictures.append(picture(nerf.train(scene, steps=5)))
    assert_array_equal(*pictures)


def test_parallel_cameras_find_the_depth_of_what_they_see(maker, tmp_path):
    views = []
    for index, (x, z) in enumerate(np.random.default_rng(0).uniform(-0.6, 0.6, (8, 2))):
        camera = nerf.Camera.looking_at(
            [x, -4, z], [x, 0, z], [0, 0, 1], width=48, height=48, focal=90
        )
        Image.fromarray(maker.photograph(camera, False)).save(tmp_path / f"{index}.png")
        views.append(nerf.View(camera, tmp_path / f"{index}.png"))
    assert find_space(Pixels(views, 1)).distance == pytest.approx(3.8, abs=0.6)


def test_a_run_resumes_exactly_and_its_checkpoint_renders(spheres, tmp_path, monkeypatch):
    monkeypatch.setattr(growth, "FEWEST_STEPS", 12)
    monkeypatch.setattr(growth, "VISITS", 1)
    whole, step, path = nerf.train(spheres, steps=50), Trainer.step, tmp_path / "run"

    def interrupted(trainer, share):
        if trainer.progress.step == 21:
            raise KeyboardInterrupt
        step(trainer, share)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "step", interrupted)
        nerf.train(spheres, steps=50, checkpoint=path)
    assert sincfit.load(path).report.steps == 21
    with pytest.raises(sincfit.InputError, match="not a checkpoint of these"):
        nerf.train(spheres, steps=50, checkpoint=path, rng=1)
    assert_allclose(
        picture(nerf.train(spheres, steps=50, checkpoint=path)), picture(whole), atol=1e-5
    )


def test_two_processes_train_one_field(spheres, tmp_path):
    (tmp_path / "work.py").write_text(
        "import os, sys\n"
        "from sincfit import nerf\n"
        "field = nerf.train(sys.argv[1], steps=130, device='cpu', checkpoint='run')\n"
        "field.save(os.environ['RANK'])\n"
    )
    launch = "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"
    subprocess.run(
        [sys.executable, "-m", *launch, "work.py", spheres], cwd=tmp_path, check=True, timeout=300
    )
    first, second = (sincfit.load(tmp_path / rank) for rank in "01")
    assert "in 2 processes" in repr(first)
    assert first.medium.lattice.cell < 2 / growth.FIRST_SIDE
    assert_array_equal(picture(first), picture(second))
    assert first.evaluate(spheres).psnr > 24


def test_a_file_of_the_first_format_still_opens(spheres):
    field = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    assert field.evaluate(spheres).psnr > 24


def test_scores_follow_their_definitions():
    grey, usable = np.full((20, 20, 3), 0.5), np.indices((20, 20))[0] < 12
    assert_allclose(compare(grey + 0.1, grey), [20, (0.6 + 1e-4) / (0.61 + 1e-4)])
    assert compare(grey + 0.1 + ~usable[..., None], grey, usable)[0] == pytest.approx(20)


def test_a_poor_fit_is_called_so(spheres):
    with pytest.warns(sincfit.FitWarning, match="camera-to-world"):
        nerf.train(spheres, steps=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "grid"}, "use hybrid or plain"),
        ({"activation": "swish"}, "unknown activation"),
        ({"seconds": 0}, "seconds must"),
        ({"holdout_every": 1}, "nothing to train on"),
        ({"holdout_every": 0.1}, "holdout_every"),
        ({"downscale": 0.5}, "downscale must"),
    ],
)
def test_bad_options(spheres, options, message):
    with pytest.raises(sincfit.InputError, match=message):
        nerf.train(spheres, **options)


def test_views_that_cannot_show_depth(spheres):
    views = nerf.read_scene(spheres).train
    turned = [
        replace(v, camera=replace(v.camera, pose=v.camera.pose * [1, -1, -1, 1])) for v in views
    ]
    cases = (views[:2], "too few views"), (views[:1] * 4, "from one place"), (turned, "look away")
    for few, message in cases:
        with pytest.raises(sincfit.InputError, match=message):
            nerf.train(nerf.Scene(few, ()))
