"""Scenes as people have them: every kind of file, untidy, and broken."""

import copy
import json
import os
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageFile

from sincfit.core.cameras import Camera
from sincfit.io.images import read_image, write_image
from sincfit.io.scenes import read_poses, read_scene
from sincfit.support.errors import InputError

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "make_scene.py"))
POSE = [[0, 0, 1, 4], [1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 0, 1]]
RGB = np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8)
LIKE = Camera(np.eye(4), 20, 10, (30, 31), (9, 6), (0.1, 0, 0, 0, 0, 0))


def frame(path="images/a.png", **keys):
    return {"file_path": path, "transform_matrix": POSE} | keys


class Folder:
    """A scene under construction, which starts with the 12×8 image images/a.png."""

    def __init__(self, path):
        self.path = path
        self.image("images/a.png")

    def image(self, name, pixels=RGB, orientation=None):
        (self.path / name).parent.mkdir(exist_ok=True)
        exif = Image.Exif()
        if orientation:
            exif[ExifTags.Base.Orientation] = orientation
        Image.fromarray(pixels).save(self.path / name, exif=exif)
        return self.path / name

    def write(self, *frames, name="transforms.json", **top):
        scene = {"fl_x": 10, "frames": frames or [frame()]} | top
        (self.path / name).write_text(json.dumps(scene))
        return self.path / name

    def scene(self, *frames, **top):
        return read_scene(self.write(*frames, **top))

    def view(self, *frames, **top):
        (view,) = self.scene(*frames, **top).train
        return view


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def names(views):
    return [view.camera.name for view in views]


@pytest.mark.parametrize(
    "lens",
    [
        {"camera_angle_x": 2 * np.arctan(0.6)},
        {"camera_angle_y": 2 * np.arctan(0.4)},
        {"x_fov": np.degrees(2 * np.arctan(0.6))},
        {"fl_y": 10, "w": 12.0},
        {"fl_x": "10", "w": "12", "h": " 8 ", "cx": "6e0", "camera_model": "pinhole"},
        {"fl_x": 10, "camera_angle_x": 1, "is_fisheye": "false"},
    ],
)
def test_every_way_to_state_one_lens(folder, lens):
    camera = folder.view(**{"fl_x": None} | lens).camera
    assert_allclose([*camera.focal, *camera.centre], [10, 10, 6, 4])
    assert (camera.width, camera.height, camera.is_fisheye) == (12, 8, False)
    assert_array_equal(camera.pose, POSE[:3])


def test_a_frames_intrinsics_go_before_the_files(folder):
    own = frame(camera_angle_x=np.pi / 2, cx=5, k1=0.2, camera_model="OPENCV_FISHEYE")
    shared, own = (v.camera for v in folder.scene(frame(), own, fl_y=11, k1=0.1, p2=0.01).train)
    assert shared.lens == (12, 8, (10, 11), (6, 4), (0.1, 0, 0, 0, 0, 0.01), False)
    assert own.lens[3:] == ((5, 4), (0.2, 0, 0, 0, 0, 0.01), True)
    assert_allclose(own.focal, 6)


def test_a_reduced_copy_gets_scaled_intrinsics(folder):
    scene = folder.scene(w=48, h=33, fl_x=40, fl_y=33, cx=20, cy=16.5)
    assert scene.train[0].camera.lens[:4] == (12, 8, (10, 8), (5, 4))
    assert "scaled" in scene.notes[0]


@pytest.mark.parametrize(
    "path",
    [
        "./images/a",
        ".\\images\\a.png",
        "Images/A.PNG",
        "C:\\captures\\desk\\images\\a.png",
        "/captures/desk/images/a",
        "/captures/a.png",
        "../../data/desk/images/a.png",
    ],
)
def test_paths_from_anywhere(folder, path):
    view = folder.view(frame(path))
    assert view.path.samefile(folder.path / "images/a.png")
    assert view.camera.name.lower() == "a"


def test_a_left_out_suffix_is_found_unless_it_is_ambiguous(folder):
    path = folder.image("images/frame_1.5.JPG")
    view = folder.view(frame("images/frame_1.5"))
    assert (view.path, view.camera.name) == (path, "frame_1.5")
    folder.image("images/frame_1.5.bmp")
    with pytest.raises(InputError, match="exact name"):
        folder.view(frame("images/frame_1.5"))


@pytest.mark.parametrize("other", ["/left/a.png", "images/a.png"])
def test_two_different_paths_never_share_an_image(folder, other):
    with pytest.raises(InputError, match="two different paths"):
        folder.scene(frame(other), frame("right/images/a.png"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_typed_by_hand(folder, encoding):
    path = folder.image("train/façade.png")
    text = f"""{{"fl_x": 10, // pixels\r
        "frames": [{{"file_path": ".\\train\\façade", "transform_matrix": {POSE}}}, // the last\r
        ]}}"""
    (folder.path / "Transforms.JSON").write_bytes(text.encode(encoding))
    (view,) = read_scene(folder.path).train
    assert (view.path, view.camera.lens) == (path, folder.view().camera.lens)


def test_missing_frames_are_counted_aloud(folder):
    scene = folder.scene(frame("images/b.png"), frame(), frame(None), frame("other/a.png"))
    assert len(scene.train) == 1
    assert "3 of 4 frames" in scene.notes[0]
    assert "images/b.png" in scene.notes[0]


def test_the_blender_splits(folder):
    for split in ("train", "val", "test"):
        folder.image(f"{split}/{split}_0.png")
        folder.write(frame(f"./{split}/{split}_0"), name=f"transforms_{split}.json")
    for path in (folder.path, folder.path / "transforms_train.json"):
        scene = read_scene(path)
        assert (names(scene.train), names(scene.test), scene.notes) == (["train_0"], ["test_0"], ())
        assert len(scene.files) == 6
    shutil.rmtree(folder.path / "test")
    scene = read_scene(folder.path)
    assert names(scene.test) == ["val_0"]
    assert "transforms_test.json: skipped 1 of 1" in scene.notes[0]


@pytest.mark.parametrize(
    ("lists", "train", "test"),
    [
        ({}, "abc", ""),
        ({"train": "a", "val": "b", "test": "c"}, "a", "c"),
        ({"val": "b"}, "ac", "b"),
        ({"train": "ab", "test": "b"}, "ab", "b"),
    ],
)
def test_nerfstudios_splits(folder, lists, train, test):
    frames = [frame(folder.image(f"{name}.png").name) for name in "abc"]
    top = {f"{split}_filenames": [f"./{n}.png" for n in listed] for split, listed in lists.items()}
    scene = folder.scene(*frames, **top)
    assert (names(scene.train), names(scene.test)) == (list(train), list(test))
    assert bool(scene.notes) == bool(set(train) & set(test))


@pytest.mark.parametrize("name", ["turned.jpg", "turned.png", "turned.tif"])
def test_a_turned_image_is_matched_to_w_and_h(folder, name):
    upright = read_image(folder.image(name, orientation=6))
    assert upright.shape == (12, 8, 3)
    assert_array_equal(folder.view(frame(name), w=8, h=12).pixels()[..., :3], upright)
    assert_array_equal(folder.view(frame(name), w=24, h=16).pixels()[..., :3], np.rot90(upright))


@pytest.mark.parametrize(("orientation", "size"), [(6, {}), (3, {"w": 12, "h": 8})])
def test_a_turn_that_the_size_cannot_settle_is_refused_by_name(folder, orientation, size):
    folder.image("turned.jpg", orientation=orientation)
    with pytest.raises(InputError, match=r"turned\.jpg.*EXIF"):
        folder.scene(frame("turned.jpg"), **size)


def test_only_headers_are_read(folder, monkeypatch):
    path = folder.path / "images/a.png"
    path.write_bytes(path.read_bytes()[:-100])
    with monkeypatch.context() as patch:
        patch.delattr(ImageFile.ImageFile, "load")
        view = folder.view()
    with pytest.raises(InputError, match=r"a\.png: it is cut off"):
        view.pixels()


@pytest.mark.parametrize("downscale", [1, 2, 5])
def test_colours_under_alpha_0_change_nothing(folder, downscale):
    is_solid = RGB[..., :1] > 150
    folder.image("noisy.png", np.dstack([RGB, np.uint8(255) * is_solid]))
    folder.image("clean.png", np.dstack([RGB * is_solid, np.uint8(255) * is_solid]))
    noisy, clean = folder.scene(frame("noisy"), frame("clean")).train
    assert_array_equal(noisy.pixels(downscale), clean.pixels(downscale))


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_any_depth_and_grey_become_rgba(folder, dtype, white, channels):
    write_image(folder.path / "b.tif", np.full((2, 4, channels), 0.6 * white), dtype)
    view = folder.view(frame("b.tif"))
    for pixels in (view.pixels(), view.pixels(2)):
        assert pixels.dtype == np.uint8
        assert (pixels == [153, 153, 153, 255 if channels % 2 else 153]).all()


@pytest.mark.parametrize(("downscale", "shape"), [(2, (4, 6)), (3, (3, 4)), (99, (1, 1))])
def test_downscaling_averages_premultiplied_areas(folder, downscale, shape):
    rgba = np.dstack([RGB, RGB[::-1, :, 0]])
    folder.image("b.png", rgba)
    alpha = rgba[..., 3:] / 255
    fine = np.dstack([RGB * alpha, alpha]).repeat(shape[0], 0).repeat(shape[1], 1)
    means = fine.reshape(shape[0], 8, shape[1], 12, 4).mean(axis=(1, 3))
    expected = np.dstack([means[..., :3] / means[..., 3:], 255 * means[..., 3:]])
    assert_allclose(folder.view(frame("b.png")).pixels(downscale), expected, atol=0.501)


@pytest.mark.parametrize(("white", "scale"), [(255, 1), (1, 1), (255, 2)])
def test_a_pixel_that_touches_a_masks_black_is_not_usable(folder, white, scale):
    mask = np.indices((8, 12))[1] > 2
    path = folder.image("mask.png", np.uint8(white) * mask.repeat(scale, 0).repeat(scale, 1))
    scene = folder.scene(frame(mask_path="mask.png"), frame())
    masked, bare = scene.train
    assert_array_equal(masked.usable(1), mask)
    assert_array_equal(masked.usable(2), np.indices((4, 6))[1] > 1)
    assert bare.usable(1) is None
    assert path in scene.files


def test_names_are_safe_and_distinct(folder):
    expected = [
        ("./test/r_0", "r_0"),
        ("frame_1.5.png", "frame_1.5"),
        (None, "frame_0002"),
        ("../..", "frame_0003"),
        ("left/x.png", "left_x"),
        ("right\\X.JPG", "right_X"),
        ("../../a:b", "a_b"),
        ("same", "same"),
        ("same.png", "same_2"),
        ("é" * 300, "é" * 100),
    ]
    cameras = read_poses(folder.write(*(frame(path) for path, _ in expected)), LIKE)
    assert [camera.name for camera in cameras] == [name for _, name in expected]


def test_poses_borrow_what_they_do_not_state(folder):
    def lens(**top):
        return read_poses(folder.write(frame("absent"), **top), LIKE)[0].lens

    assert lens(fl_x=None) == LIKE.lens
    assert lens(fl_x=None, w=40) == LIKE.resized(40, 20).lens
    assert lens(fl_x=None, w=40, h=40).focal == (60, 62)
    assert lens() == (20, 10, (10, 10), (10, 5), (0,) * 6, False)
    assert lens(w=6, h=4)[:4] == (6, 4, (10, 10), (3, 2))


def test_nerfstudios_camera_path(folder):
    flight = [{"camera_to_world": np.ravel(POSE).tolist(), "fov": 90, "aspect": 2}] * 2
    path = folder.write(frames=None, camera_path=flight, render_width=16, render_height=8)
    first, second = read_poses(path, LIKE)
    assert_allclose([first.width, first.height, *first.focal], [16, 8, 4, 4])
    assert_array_equal(second.pose, POSE[:3])
    assert second.name == "frame_0001"


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ({"frames": []}, "no frames"),
        ({"frames": None}, "no list"),
        ({"frames": [frame("b.png")]}, "no frame has an image"),
        ({"frames": [frame(transform_matrix=None)]}, "no pose"),
        ({"frames": [frame(transform_matrix=[[np.nan] * 4] * 4)]}, r"frame 1 .*a\.png.*NaN"),
        ({"frames": [frame(transform_matrix=[[0] * 4] * 4)]}, "singular"),
        ({"frames": [frame(transform_matrix=np.diag([-1, 1, 1, 1]).tolist())]}, "mirrored"),
        ({"frames": [frame(mask_path="m.png")]}, r"m\.png.*missing"),
        ({"fl_x": None}, "no focal length"),
        ({"fl_x": "10,5"}, "fl_x"),
        ({"fl_x": None, "camera_angle_x": 40}, "camera_angle_x is 40"),
        ({"w": 8, "h": 12}, "not the shape"),
        ({"cx": 600, "cy": 400}, "cx and cy lie outside"),
        ({"camera_model": "EQUIRECTANGULAR"}, "EQUIRECTANGULAR"),
        ({"latlong": True}, "latlong"),
        ({"test_filenames": ["b.png"]}, "lists 'b'"),
        ({"test_filenames": ["images/a.png"]}, "left to train on"),
    ],
)
def test_a_broken_scene_gets_the_file_the_cause_and_the_cure(folder, top, cause):
    with pytest.raises(InputError, match=rf"transforms\.json: .*{cause}.*; \w"):
        folder.scene(**top)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"frames": [{"file_pa', "cut off"),
        (b"", "empty"),
        (b'{"fl_x": 1, "fl_x": 2}', "two different values"),
        (b"[" * 100_000, "nested|broken"),
        (bytes(range(256)), "not text"),
    ],
    ids=range(5),
)
def test_broken_json(tmp_path, data, cause):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(InputError, match=rf"a\.json: .*({cause})"):
        read_scene(tmp_path / "a.json")


def test_no_scene(tmp_path):
    with pytest.raises(InputError, match=r"no transforms\.json"):
        read_scene(tmp_path)
    with pytest.raises(InputError, match="absent: cannot read"):
        read_scene(tmp_path / "absent")


ODD_VALUES = [
    *(None, True, 0, -1, 0.5, 1e-320, 1e14, 1e308, 10**400, np.nan, np.inf),
    *("", ".", "..", "/", "7", "a\nb", "\0", "\ud800", "x" * 5000, "transforms.json"),
    *([], [[]], [1, [2]], [None], ["a"], {}, {"a": 1}),
]


def mutated(scene, rng):
    """The text of a scene with a few values replaced, and sometimes a byte."""
    scene = json.loads(json.dumps(scene))
    for _ in range(rng.integers(1, 3)):
        node = scene
        while True:
            key = rng.choice(list(node)) if isinstance(node, dict) else rng.integers(len(node))
            if not (isinstance(node[key], dict | list) and node[key]) or rng.random() < 0.2:
                break
            node = node[key]
        node[key] = copy.deepcopy(ODD_VALUES[rng.integers(len(ODD_VALUES))])
    data = bytearray(json.dumps(scene).encode())
    if rng.random() < 0.2:
        data[rng.integers(len(data))] = rng.integers(256)
    return data


def test_mutated_json_loads_or_gets_one_line(folder, rounds=120):
    rng, path = np.random.default_rng(0), folder.path / "transforms.json"
    frames = [frame(mask_path="images/a"), frame(fl_x=9, k2=0.1)]
    scenes = [
        {"frames": frames, "camera_angle_x": 1, "w": 12, "h": 8, "cx": 6, "k1": 0.1, "p1": 0.01},
        {"frames": frames, "fl_y": 9, "camera_model": "OPENCV", "train_filenames": ["images/a"]},
        {"frames": frames, "x_fov": 50, "h": 8, "distortion_params": [0.1] * 6, "is_fisheye": True},
        {"camera_path": [{"camera_to_world": POSE, "fov": 50}], "render_width": 4},
    ]
    for index in range(rounds):
        path.write_bytes(mutated(scenes[index % len(scenes)], rng))
        for read in (lambda: read_scene(path).train[0].camera, lambda: read_poses(path, LIKE)[0]):
            try:
                camera = read()
            except InputError as error:
                assert str(error).startswith(str(path))
                assert "\n" not in str(error)
            else:
                assert np.isfinite(replace(camera, width=3, height=2).local_directions()).all()


def test_the_examples_silhouettes_are_its_spheres(tmp_path):
    scene = read_scene(EXAMPLE["make_scene"](tmp_path, size=24, views=3, tests=1))
    assert (len(scene.train), len(scene.test), scene.notes) == (3, 1, ())
    for view in scene.train + scene.test:
        camera, spheres = view.camera, EXAMPLE["SPHERES"]
        rays = camera.local_directions() @ camera.rotation.T
        misses = np.linalg.norm(
            np.cross(rays[..., None, :], spheres[:, :3] - camera.position), axis=3
        )
        gap, alpha = (misses - spheres[:, 3]).min(axis=2), view.pixels()[..., 3]
        assert set(alpha[gap < -0.06]) == {255}
        assert set(alpha[gap > 0.06]) == {0}
        assert len(np.unique(alpha)) > 2


def test_the_opaque_example_states_no_split(tmp_path):
    scene = read_scene(EXAMPLE["make_scene"](tmp_path, size=8, views=2, opaque=True))
    assert (len(scene.train), scene.test) == (2, ())
    assert read_image(scene.train[0].path).shape == (8, 8, 3)


@pytest.mark.parametrize(("name", "counts"), [("lego", (100, 25)), ("fox", (50, 0))])
def test_real_cameras_face_the_middle(name, counts):
    path = Path(os.environ.get("SINCFIT_DATA", "no-data")) / "scenes" / name
    if not path.is_dir():
        pytest.skip("SINCFIT_DATA does not point at the outside data")
    scene = read_scene(path)
    assert (len(scene.train), len(scene.test)) == counts
    for camera in (view.camera for view in scene.train):
        assert np.all(
            np.abs(camera.project([[0, 0, 0]]) / (camera.width, camera.height) - 0.5) < 0.5
        )
