"""The features, their counts, and shapes from their null space."""

import doctest
from pathlib import Path

import numpy as np
import pytest
import trimesh
from matplotlib.figure import Figure

from sincfit import InputError, lifting
from sincfit.lifting import BandLimited, random_shape, recover, recovery
from sincfit.support.errors import FitWarning
from sincfit.support.modelfiles import read_model


def rank(points, bandwidth):
    values = np.linalg.svd(lifting.feature_map(points, bandwidth), compute_uv=False)
    return np.sum(values > 1e-11 * values[0])


def oval(level, shift=(0, 0)):
    """cos 2πx + cos 2πy − level, moved by `shift`."""
    x, y = np.exp(-2j * np.pi * np.array(shift)) / 2
    return BandLimited.from_coefficients(
        [[0, x.conjugate(), 0], [y.conjugate(), -level, y], [0, x, 0]]
    )


def mismatch(found, truth):
    a, b = (f.coefficients / np.linalg.norm(f.coefficients) for f in (found, truth))
    return min(np.abs(a - b).max(), np.abs(a + b).max())


def test_counts():
    assert [lifting.samples_needed(b) for b in [(3, 3), (3, 3, 3), (5, 5)]] == [8, 26, 24]
    assert lifting.feature_rank(13, (3, 3)) == 48
    assert lifting.feature_rank(3, (5, 5)) == 9
    assert lifting.union_bandwidth((3, 3), (3, 5), 3) == (7, 9)


@pytest.mark.parametrize(
    ("bandwidth", "count"), [((3, 3), 8), ((3, 3, 3), 26), ((5, 3), 14), ((3,) * 4, 80)]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_count_recovers_and_one_fewer_fails(bandwidth, count, seed):
    shape = random_shape(bandwidth, rng=seed)
    points = shape.sample(count, rng=seed)
    assert mismatch(recover(points, bandwidth), shape) < 1e-8
    with pytest.raises(InputError, match=f"fit 2 independent.*needs {count} distinct points"):
        recover(points[:-1], bandwidth)


@pytest.mark.parametrize(("dimension", "ranks"), [(2, [8, 16, 24, 32, 40, 48]), (3, [26, 98, 218])])
def test_ranks_in_wider_bands(dimension, ranks):
    points = random_shape((3,) * dimension).sample(500)
    for side, expected in zip(range(3, 15, 2), ranks, strict=False):
        assert rank(points, side) == lifting.feature_rank(side, (3,) * dimension) == expected


def test_unions_need_enough_points_on_each_part():
    first, second = oval(0.5), oval(0.3, (0.4, 0.25))

    def points(a, b):
        return np.vstack([first.sample(a), second.sample(b, rng=1)])

    for split in (12, 12), (8, 16):
        assert mismatch(recover(points(*split), 5), first * second) < 1e-7
    with pytest.raises(InputError, match=r"fit 2 independent.*every part"):
        recover(points(7, 100), 5)
    with pytest.raises(InputError, match=r"fit 9 independent.*needs 24"):
        recover(points(8, 8), 5)
    cloud = points(300, 300)
    anchors = lifting.choose_anchors(cloud, 13, period=1)
    assert rank(cloud, 13) == len(anchors) == lifting.feature_rank(13, (5, 5)) == 88
    assert min(np.sum(anchors < 300), np.sum(anchors >= 300)) >= 40


def test_coefficients_multiply_the_feature_map():
    shape, x = random_shape((3, 5), period=(2, 3)), np.random.default_rng(0).normal(size=(20, 2))
    features = lifting.feature_map(x, (3, 5), period=(2, 3))
    assert features @ shape.coefficients.ravel() == pytest.approx(shape(x))
    assert oval(0.5)(x) == pytest.approx(np.cos(2 * np.pi * x).sum(axis=1) - 0.5)
    assert oval(0.5).gradient(x) == pytest.approx(-2 * np.pi * np.sin(2 * np.pi * x))
    assert shape(x.reshape(4, 5, 2)).shape == (4, 5)
    assert shape(x[0]).shape == ()
    assert shape(x[:0]).shape == (0,)


@pytest.mark.parametrize("gap", [0, 1e-300, 1e-15, 1e-9, 1e-4, 0.5, 1, 3 + 1e-12])
def test_the_kernel_is_the_features_inner_product(gap):
    x = np.vstack([np.zeros(3), np.random.default_rng(0).random((5, 3))])
    left, right = (lifting.feature_map(p, (3, 13, 5)) for p in (x, x + gap))
    kernel = lifting.dirichlet_kernel(x, x + gap, (3, 13, 5))
    assert kernel == pytest.approx(left @ right.conj().T, abs=1e-11)


def test_the_kernel_needs_no_features():
    assert lifting.dirichlet_kernel(np.ones((1, 49)), np.ones((1, 49)), 13) == pytest.approx(13**49)


def test_the_sum_of_squares_vanishes_only_on_the_shape():
    shape = oval(0.5)
    with pytest.raises(InputError, match="sum_of_squares"):
        recover(shape.sample(100), 7)
    squares = lifting.sum_of_squares(shape.sample(25), 7)
    x = np.random.default_rng(0).random((2000, 2))
    assert np.abs(squares(shape.sample(200, rng=1))).max() < 1e-10
    assert (squares(x) > 0.01 * shape(x) ** 2).all()
    assert squares.coefficients[6, 6] == pytest.approx(1)
    for trace in squares.curves, lambda: squares.sample(1):
        with pytest.raises(InputError, match="change sign"):
            trace()
    with pytest.raises(InputError, match="may not determine"):
        lifting.sum_of_squares(shape.sample(23), 7)


def test_the_soft_sum_of_squares_takes_noisy_points():
    shape = random_shape((3, 3))
    points = shape.sample(300) + 0.002 * np.random.default_rng(0).normal(size=(300, 2))
    squares = lifting.sum_of_squares(50 * points, 11, period=None, softness=1e-5)
    assert np.median(squares(50 * points)) < 0.02 * squares(50 * points.mean(axis=0))


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (250, -100), (30, 5e6)])
def test_units_do_not_matter(scale, offset):
    shape = random_shape((3, 3))
    points, others = (scale * shape.sample(40, rng=seed) + offset for seed in (0, 1))
    found = recover(points, 3, period=scale)
    assert np.abs(found(others)).max() < 1e-8
    x = np.random.default_rng(0).uniform(0.2, 0.8, (50, 2))
    fitted = lifting.fit_shape(points, 9)(scale * x + offset) / scale
    assert fitted == pytest.approx(lifting.fit_shape(shape.sample(40), 9)(x), abs=1e-6)


def test_rounded_points_need_a_tolerance():
    shape = random_shape((3, 3))
    points = shape.sample(50).astype(np.float32)
    with pytest.raises(InputError, match="raise tolerance"):
        recover(points, 3)
    assert mismatch(recover(points, 3, tolerance=1e-6), shape) < 1e-5


def test_a_circle_and_a_ball_in_their_own_units():
    directions = np.random.default_rng(0).normal(size=(400, 3))
    circle, ball = (
        7 * d / np.linalg.norm(d, axis=1)[:, None] + 100 for d in (directions[:, :2], directions)
    )
    fitted = lifting.fit_shape(circle, 9)
    (line,) = fitted.curves()
    assert np.linalg.norm(line - 100, axis=1) == pytest.approx(7, abs=0.01)
    assert fitted([107.1, 100]) == pytest.approx(0.1, rel=0.5)
    mesh = lifting.fit_shape(ball, 7).mesh(resolution=40)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * 7**3, rel=0.01)


def test_a_square_gets_no_stray_curves():
    directions = np.random.default_rng(0).normal(size=(200, 2))
    fitted = lifting.fit_shape(directions / np.abs(directions).max(axis=1, keepdims=True), 9)
    (line,) = fitted.curves()
    assert np.abs(np.abs(line).max(axis=1) - 1).mean() < 0.01
    assert fitted([0, 0]) < 0 and fitted([1.05, 0]) == pytest.approx(0.05, rel=0.5)
    assert len(fitted.plot(ax=Figure())[0].lines) == 1


def test_a_box_gets_no_stray_sheets():
    points = trimesh.sample.sample_surface(trimesh.creation.box([1, 2, 3]), 800, seed=0)[0]
    fitted = lifting.fit_shape(points, 7)
    mesh = fitted.mesh(resolution=40)
    assert mesh.is_watertight and mesh.body_count == 1
    assert mesh.volume == pytest.approx(6, rel=0.03)
    assert len(fitted.plot(ax=Figure())) == 3


def test_nested_curves_keep_their_hole():
    ring = np.exp(1j * np.arange(300.0)).view(float).reshape(-1, 2)
    fitted = lifting.fit_shape(np.vstack([ring, ring[:150] / 2]), 9)
    assert np.sign(fitted([[0, 0], [0.75, 0], [1.1, 0]])).tolist() == [1, -1, 1]


def test_an_open_curve_is_a_warning():
    x = np.linspace(0, 3, 200)
    with pytest.warns(FitWarning, match="the shape is open"):
        lifting.fit_shape(np.column_stack([x, np.sin(x)]), 9)


def test_functions_are_saved_whole(tmp_path):
    points = 5 + random_shape((3, 5)).sample(60)
    for labels in points[:, 0], np.sin(points):
        for function in lifting.learn(points, labels, 5), lifting.interpolate(points, labels, 5):
            function.save(tmp_path / "f")
            loaded = type(function).from_file(read_model(tmp_path / "f"))
            np.testing.assert_array_equal(loaded(points), function(points))
            np.testing.assert_array_equal(loaded.bounds, function.bounds)
            assert repr(loaded) == repr(function)


@pytest.mark.parametrize(("name", "kind"), [("", BandLimited), ("learned-", lifting.Learned)])
def test_a_file_of_format_1_still_opens(name, kind):
    function = kind.from_file(read_model(Path(__file__).with_name(f"{name}format-1.safetensors")))
    np.testing.assert_allclose(function(CLOUD), np.cos(2 * np.pi * CLOUD[:, 0]), atol=1e-5)


def test_random_shapes_are_closed():
    for seed in range(10):
        lines = random_shape((5, 7), rng=seed).curves(resolution=64)
        assert all(np.array_equal(line[0], line[-1]) for line in lines)


LINE = np.linspace(0, 1, 30)[:, None] * [0.3, 0.7]
CLOUD = np.random.default_rng(0).random((30, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recover(CLOUD, 4), "odd"),
        (lambda: recover(CLOUD, (3, 3, 3)), "one side per axis"),
        (lambda: recover(CLOUD, 3), "no function of band 3×3"),
        (lambda: recover(10 * CLOUD, 3), "more than the period"),
        (lambda: recover(CLOUD, 3, period=0), "positive"),
        (lambda: recover(CLOUD[:, 0], 3), "one row"),
        (lambda: recover(np.vstack([CLOUD, [np.nan, 0]]), 3), "in 1 rows"),
        (lambda: recover(np.tile(CLOUD[:2], (9, 1)), 3), "there are 2"),
        (lambda: recover(LINE * [1, 0], 3), "on a line"),
        (lambda: recover(CLOUD, 101), "over the limit of 5,000"),
        (lambda: recover(np.zeros((3, 49)), 13), "side 13 in 49 dimensions"),
        (lambda: lifting.feature_map(np.zeros((3, 49)), 3), "over the limit"),
        (lambda: lifting.dirichlet_kernel(CLOUD, np.ones((2, 3)), 3), "the same"),
        (lambda: lifting.samples_needed(3), "one side per axis"),
        (lambda: lifting.fit_shape(LINE + 1e6, 5), "on a line"),
        (lambda: lifting.fit_shape(CLOUD[:5], 5), "at least 8"),
        (lambda: lifting.fit_shape(np.ones((20, 2)), 5), "coincide"),
        (lambda: BandLimited.from_coefficients([1, 2, 3]), "not real"),
        (lambda: oval(0.5).mesh(), "2-D"),
        (lambda: oval(0.5).curves(resolution=10**6), "resolution"),
        (lambda: oval(0.5)([1, 2, 3]), "2 coordinates"),
        (lambda: oval(3).curves(), "change sign"),
        (lambda: random_shape((1, 3)), "3 or more"),
    ],
)
def test_unusable_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_public_names_and_the_example():
    assert all(callable(getattr(lifting, name)) for name in lifting.__all__)
    assert doctest.testmod(recovery) == (0, 4)
