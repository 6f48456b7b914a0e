"""The nuclear-norm denoiser and its automatic settings."""

import numpy as np
import pytest

from sincfit import InputError
from sincfit.lifting import BandLimited, denoise, denoising, random_shape


def noisy(points, noise):
    return points + noise * np.random.default_rng(1).normal(size=points.shape)


def distance(shape, points):
    return np.sqrt(np.mean(shape(points) ** 2 / np.sum(shape.gradient(points) ** 2, axis=1)))


def cube(count, dimension):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (count, dimension))
    points[np.arange(count), rng.integers(dimension, size=count)] = rng.choice([-1, 1], count)
    return points


def test_the_oval_of_150_points():
    shape = BandLimited.from_coefficients([[0, 0.5, 0], [0.5, -0.5, 0.5], [0, 0.5, 0]])
    points = noisy((shape.sample(150) + 0.5) % 1 - 0.5, 0.02)
    assert distance(shape, denoise(points)) < 0.5 * distance(shape, points)


@pytest.mark.parametrize(
    ("bandwidth", "count", "noise", "gain"),
    [
        ((5, 5), 60, 0.002, 1),
        ((5, 5), 600, 0.001, 0.7),
        ((5, 5), 600, 0.01, 0.5),
        ((3, 3), 2000, 0.03, 0.5),
        ((3, 3, 3), 1000, 0.01, 0.6),
    ],
)
def test_points_come_closer_to_the_shape_and_to_where_they_were(bandwidth, count, noise, gain):
    shape = random_shape(bandwidth)
    truth = shape.sample(count)
    points = noisy(truth, noise)
    found = denoise(points)
    assert distance(shape, found) <= gain * distance(shape, points)
    assert np.linalg.norm(found - truth) <= np.linalg.norm(points - truth)


@pytest.mark.parametrize("count", [200, 3000])
@pytest.mark.parametrize("dimension", [2, 3])
def test_clean_points_stay_put(count, dimension):
    for points in cube(count, dimension), random_shape((5,) * dimension).sample(count):
        assert np.array_equal(denoise(points), points)


def test_a_thin_wall_is_not_taken_for_noise():
    rng = np.random.default_rng(0)
    wall = np.column_stack([rng.random((1500, 2)), rng.choice([0, 0.03], 1500)])
    assert np.array_equal(denoise(wall), wall)


def test_a_sparse_part_is_not_smoothed_like_a_dense_one():
    angles = np.random.default_rng(0).uniform(0, np.pi, 840) + np.pi * (np.arange(840) < 40)
    radii = 1 + 0.3 * np.cos(5 * angles)
    points = noisy(radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]), 0.02)
    before, after = (
        np.std(np.hypot(x, y) - 0.3 * np.cos(5 * np.arctan2(y, x)))
        for x, y in (points[:40].T, denoise(points)[:40].T)
    )
    assert after < before


def test_a_curve_in_twenty_dimensions():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, (400, 1)) * [1, 2]
    truth = (
        np.hstack([np.cos(angles), np.sin(angles)]) @ np.linalg.qr(rng.normal(size=(20, 4)))[0].T
    )
    points = noisy(truth, 0.03)
    assert np.linalg.norm(denoise(points, noise=0.03) - truth) < 0.5 * np.linalg.norm(
        points - truth
    )


def test_units_do_not_matter_and_copies_move_together():
    points = noisy(random_shape((3, 3)).sample(200), 0.005)
    expected = denoise(points)
    for scale, offset in (1e-9, 0), (1e3, 5e6):
        found = denoise(scale * points + offset, progress=True)
        assert (found - offset) / scale == pytest.approx(expected, abs=1e-7)
    assert denoise(np.repeat(points, 3, axis=0))[1::3] == pytest.approx(expected, abs=1e-7)


def test_the_work_is_linear(monkeypatch):
    sizes = []
    monkeypatch.setattr(denoising, "_tune", lambda *_: (50, 1.0))
    monkeypatch.setattr(denoising, "patch_moves", lambda x, _: sizes.append(len(x)) or 0 * x)
    for count in 2000, 20_000:
        sizes.clear()
        denoise(noisy(cube(count, 3), 0.01), noise=0.01)
        assert count < sum(sizes) < 7 * count


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (cube(10, 2), {}, "at least 16"),
        (np.ones((100, 3)), {}, "1 distinct"),
        (cube(100, 4), {}, "give noise"),
        (cube(100, 3), {}, "give noise"),
        (cube(100, 1), {}, "one coordinate"),
        (cube(100, 2), {"noise": -1}, "positive"),
        (cube(100, 2) * np.nan, {}, "missing"),
    ],
)
def test_unusable_input(points, options, message):
    with pytest.raises(InputError, match=message):
        denoise(points, **options)
