"""Cameras against closed forms, and rays against projection."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from sincfit.core.cameras import Camera
from sincfit.support.errors import InputError

PLAIN = Camera(np.eye(4), 40, 30, (50, 45), (21, 14))
TURN = Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix()
POSED = replace(PLAIN, pose=np.column_stack([TURN, [1, -2, 3]]))
LENSES = [
    {},
    {"distortion": (0.06, -0.08, 0, 0, -1e-3, 2e-4)},
    {"distortion": (-0.3, 0.1, -0.01, 0.001, 0.01, -0.02)},
    {"distortion": (2, 1, 0, 0, 0, 0)},
    {"is_fisheye": True, "focal": (18, 18)},
    {"is_fisheye": True, "focal": (20, 20), "distortion": (0.03, -0.01, 2e-3, -1e-4, 0, 0)},
]


def test_a_pinholes_rays_pass_through_pixel_centres():
    ray = np.array([(0.5 - 21) / 50, (14 - 0.5) / 45, -1])
    directions = PLAIN.local_directions()
    assert (directions.shape, directions.dtype) == ((30, 40, 3), np.float32)
    assert_allclose(directions[0, 0], ray / np.linalg.norm(ray), atol=1e-7)


def test_distortion_is_opencvs():
    k1, k2, k3, _, p1, p2 = distortion = (0.1, -0.05, 0.02, 0, 0.01, -0.02)
    x, y = 0.3, -0.2
    s = x * x + y * y
    radial = 1 + k1 * s + k2 * s**2 + k3 * s**3
    u = x * radial + 2 * p1 * x * y + p2 * (s + 2 * x * x)
    v = y * radial + 2 * p2 * x * y + p1 * (s + 2 * y * y)
    pixels = replace(PLAIN, distortion=distortion).project([[2 * x, -2 * y, -2]])
    assert_allclose(pixels, [[21 + 50 * u, 14 + 45 * v]])


def test_a_fisheyes_radius_is_a_polynomial_in_the_angle():
    camera = replace(PLAIN, is_fisheye=True, distortion=(0.1, 0, 0, 0.01, 0, 0))
    pixels = camera.project([[np.sin(1.2), 0, -np.cos(1.2)], [0, 0, -1]])
    assert_allclose(pixels, [[21 + 50 * (1.2 + 0.1 * 1.2**3 + 0.01 * 1.2**9), 14], [21, 14]])


@pytest.mark.parametrize("lens", LENSES)
def test_rays_project_back_to_their_pixels(lens):
    camera = replace(POSED, **lens)
    rays = camera.local_directions().reshape(-1, 3)
    assert_allclose(np.linalg.norm(rays, axis=1), 1, atol=1e-6)
    centres = np.indices((30, 40))[::-1].reshape(2, -1).T + 0.5
    pixels = camera.project(camera.position + 3 * rays @ camera.rotation.T)
    assert_allclose(pixels, centres, atol=1e-4)


def test_points_behind_or_past_the_fold_have_no_pixel():
    camera = replace(PLAIN, distortion=(-1 / 3, 0, 0, 0, 0, 0))  # r − r³/3 peaks at 1.
    pixels = camera.project([[0.99, 0, -1], [1.01, 0, -1], [0, 0, 1], [0, 0, 0], [1, 0, 0]])
    assert np.isfinite(pixels[0]).all()
    assert np.isnan(pixels[1:]).all()


def test_pixels_that_the_lens_cannot_reach_get_the_last_ray():
    camera = replace(PLAIN, focal=(10, 10), distortion=(-1 / 3, 0, 0, 0, 0, 0))
    assert camera.local_directions()[0, 0, 2] == pytest.approx(-np.sqrt(0.5))


def test_a_scaled_pose_is_the_same_camera():
    scaled = replace(POSED, pose=POSED.pose * [0.01, 0.01, 0.01, 1])
    assert_allclose(scaled.rotation, TURN, atol=1e-12)
    assert_allclose([scaled.up, scaled.forward], [TURN[:, 1], -TURN[:, 2]], atol=1e-12)


def test_resizing_scales_pixel_coordinates():
    camera = replace(POSED, **LENSES[2])
    points = camera.position + camera.forward + 0.1 * np.eye(3)
    assert_allclose(camera.resized(10, 15).project(points), camera.project(points) / [4, 2])


def test_looking_at_centres_the_target_with_up_above_it():
    camera = Camera.looking_at((4, 1, 1), (0, 1, 1), (1, 0, 3), width=8, height=6, focal=4)
    assert_allclose(camera.project([[0, 1, 1], [0, 1, 2], [0, 2, 1]]), [[4, 3], [4, 2], [5, 3]])
    with pytest.raises(InputError, match="along `up`"):
        Camera.looking_at((0, 0, 2), (0, 0, 0), (0, 0, 1), width=8, height=6, focal=4)


def test_settings_survive_json():
    camera = replace(POSED, name="r_0", **LENSES[-1])
    copy = Camera.from_settings(json.loads(json.dumps(camera.settings())))
    assert (copy.lens, copy.name, copy.pose.tolist()) == (camera.lens, "r_0", camera.pose.tolist())
    with pytest.raises(InputError):
        Camera.from_settings({"width": 3})


def test_cameras_share_a_lens_but_not_its_array():
    assert len({PLAIN.lens, POSED.lens, PLAIN.resized(4, 3).lens}) == 2
    PLAIN.local_directions()[:] = 0
    assert POSED.local_directions().any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pose": np.eye(3)}, "shape"),
        ({"pose": np.full((3, 4), np.nan)}, "NaN"),
        ({"pose": np.zeros((3, 4))}, "singular"),
        ({"pose": np.diag([1, 2, 1, 1])}, "stretched"),
        ({"pose": np.diag([1, 1, -1, 1])}, "mirrored"),
        ({"pose": np.vstack([POSED.pose, [0, 0, 0, 1]]).T}, "transpose"),
        ({"width": 0}, "width"),
        ({"height": 2.5}, "height"),
        ({"width": 10**9}, "smaller"),
        ({"focal": (1, -1)}, "focal"),
        ({"centre": (np.inf, 0)}, "principal"),
        ({"distortion": (0.1,)}, "distortion"),
    ],
)
def test_bad_values_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(PLAIN, **change)


@pytest.mark.parametrize(
    ("factor", "size"), [(2, (6, 4)), (5, (2, 1)), (99, (1, 1)), (0.5, (24, 14))]
)
def test_a_reduced_camera_has_whole_pixels_and_the_same_view(factor, size):
    camera = Camera(np.eye(4), 12, 7, (10, 10), (6, 3))
    reduced, point = camera.reduced(factor), [[0.1, 0.2, -1]]
    assert reduced.size == size
    np.testing.assert_allclose(reduced.project(point) / size, camera.project(point) / (12, 7))
