"""Functions on surfaces, from anchors and from noisy labels."""

import tracemalloc

import numpy as np
import pytest

from sincfit import InputError, lifting
from sincfit.lifting import choose_anchors, interpolate, learn, random_shape

FUNCTION = random_shape((13, 13), rng=5)


def oval(level):
    return lifting.BandLimited.from_coefficients([[0, 0.5, 0], [0.5, -level, 0.5], [0, 0.5, 0]])


def error(anchors, points):
    found = interpolate(anchors, FUNCTION(anchors), 13, period=1)
    return np.abs(found(points) - FUNCTION(points)).max() / np.abs(FUNCTION(points)).max()


def test_48_anchors_are_enough_and_47_are_not():
    points, others = (oval(0.5).sample(1000, rng=seed) for seed in (0, 1))
    anchors = points[choose_anchors(points, 13, period=1)]
    assert len(anchors) == 48
    assert error(anchors, others) < 1e-12
    assert error(anchors[:-1], others) > 1e-6
    assert error(points[:48], others) < 1e-3
    assert error(anchors, np.random.default_rng(0).random((100, 2))) > 0.1


@pytest.mark.parametrize(("level", "ratio"), [(0.5, 5e-4), (1, 1e-6), (1.5, 1e-10)])
def test_small_ovals_are_badly_conditioned_yet_interpolated(level, ratio):
    points = oval(level).sample(1000)
    values = np.linalg.svd(lifting.feature_map(points, 13), compute_uv=False)
    assert ratio / 3 < values[47] / values[0] < ratio * 3
    assert error(points[choose_anchors(points, 13, period=1)], points) < 1e-11


def test_anchors_stop_at_the_numerical_rank():
    points = oval(1.9).sample(1000)
    assert 33 <= len(choose_anchors(points, 13, period=1)) <= 37
    assert len(choose_anchors(points, 13, period=1, tolerance=1e-3)) < 25


def test_anchors_reach_a_part_with_few_points():
    points = np.vstack([oval(0.5).sample(20_000), [[0.5, 0.5], [0.4, 0.55]]])
    anchors = choose_anchors(points, 7, period=1)
    assert len(anchors) == 24 + 2
    assert {20_000, 20_001} < set(anchors)


def test_interpolation_is_the_kernel_formula_in_every_channel():
    points = random_shape((3, 3, 3)).sample(400)
    anchors = points[choose_anchors(points, 5, period=1)]
    labels = np.random.default_rng(0).normal(size=(98, 2))
    weights = np.linalg.solve(lifting.dirichlet_kernel(anchors, anchors, 5), labels)
    found = interpolate(anchors, labels, 5, period=1)
    expected = lifting.dirichlet_kernel(points, anchors, 5) @ weights
    assert found(points) == pytest.approx(expected, abs=1e-4)
    assert found.coefficients.shape == (5, 5, 5, 2)
    assert found.gradient(points).shape == (400, 2, 3)


@pytest.mark.parametrize(("count", "gain"), [(150, 1), (500, 0.45), (20_000, 0.08)])
def test_noisy_labels_are_averaged(count, gain):
    shape = random_shape((3, 3))
    points, others, noise = shape.sample(count), shape.sample(500, rng=1), np.array([0.3, 0.03])
    labels = FUNCTION(points)[:, None] + noise * np.random.default_rng(0).normal(size=(count, 2))
    found = learn(points, labels, 13, period=1)
    misses = found(others) - FUNCTION(others)[:, None]
    assert (np.sqrt(np.mean(misses**2, axis=0)) < gain * noise).all()
    assert found.noise == pytest.approx(noise, rel=0.3)
    assert (found.freedom < 48.01).all()


def test_learning_ignores_units_and_keeps_constants():
    points = random_shape((3,) * 4).sample(300)
    labels = np.sin(3 * points[:, 0]) + 0.1 * np.random.default_rng(0).normal(size=300)
    expected = learn(points, labels, 3)(points)
    moved = 1e3 * points + 1e6
    assert learn(moved, 255 * labels + 9, 3)(moved) == pytest.approx(255 * expected + 9, abs=1e-5)
    assert learn(points, np.full(300, 7), 3, progress=True)(points) == pytest.approx(7)


def test_colours_of_a_large_scan_take_little_memory():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    colours = np.sin(3 * points)
    tracemalloc.start()
    found = learn(points, colours + 0.2 * rng.normal(size=colours.shape), 7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert np.std(found(points) - colours) < 0.01


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: learn(x, x[:5], 3), "each of 20 points"),
        (lambda x: learn(x[:2], x[:2], 3), "at least 4"),
        (lambda x: learn(x, x[:, 0] * np.inf, 3), "infinite"),
        (lambda x: learn(0 * x, x, 3), "coincide"),
        (lambda x: learn(x, x, 3).curves(), "channels"),
        (lambda x: interpolate(x, x, 99), "over the limit"),
        (lambda x: choose_anchors(x, 3, tolerance=-1), "positive"),
    ],
)
def test_unusable_input(call, message):
    with pytest.raises(InputError, match=message):
        call(np.random.default_rng(0).random((20, 2)))
