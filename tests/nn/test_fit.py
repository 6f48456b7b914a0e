"""`sincfit.nn.fit`, against closed forms and invariances."""

import doctest
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import sincfit
from sincfit import nn
from sincfit.nn import budget, fitting, objective

from .helpers import T, fit, rms


def waves(x):
    return np.stack([np.sin(2 * x[..., 0]) * np.cos(x[..., 1] / 10), x[..., 0] * x[..., 1]], -1)


@pytest.fixture(scope="module")
def surface():
    x = np.random.default_rng(0).uniform([0, 0], [3, 50], (1500, 2))
    return fit(x, waves(x), width=64, steps=200)


def test_values_and_derivatives_are_in_the_users_units(surface):
    x = np.random.default_rng(1).uniform([0.3, 5], [2.7, 45], (4, 25, 2))
    a, b = np.moveaxis(x, -1, 0)
    slopes = [[2 * np.cos(2 * a) * np.cos(b / 10), -np.sin(2 * a) * np.sin(b / 10) / 10], [b, a]]
    np.testing.assert_allclose(surface(x), waves(x), atol=0.02, rtol=0.003)
    jacobian = surface.jacobian(x)
    np.testing.assert_allclose(jacobian, np.transpose(slopes, (2, 3, 0, 1)), atol=0.1, rtol=0.02)
    np.testing.assert_allclose(surface(x, (0, 1)), jacobian[..., 1])
    assert rms(surface.laplacian(x)[..., 0] + 4.01 * waves(x)[..., 0]) < 0.1
    assert rms(surface(x, (1, 1))[..., 1] - 1) < 0.05


@pytest.mark.parametrize("nu", [1, (1,), (1, -1), (3, 2), (0.5, 0), "x", ((1, 0), 1)])
def test_an_unclear_derivative_is_refused(surface, nu):
    with pytest.raises(sincfit.InputError, match="each of the 2 axes"):
        surface([1, 20], nu)


def test_tensors_keep_their_graph_only_if_they_have_one(surface):
    x = torch.tensor([[1.0, 20.0]])
    assert surface(x).dtype == torch.float32 and not surface(x).requires_grad
    with torch.inference_mode():
        expected = surface.jacobian(x)
    torch.testing.assert_close(torch.func.jacrev(surface)(x[0]), expected[0])
    (bend,) = torch.autograd.grad(surface.jacobian(x.requires_grad_())[0, 0, 0], x)
    torch.testing.assert_close(bend[0, 0], surface(x, (2, 0))[0, 0])


def test_saving_and_plotting(surface, tmp_path):
    surface.save(tmp_path / "f.safetensors")
    loaded = sincfit.load(tmp_path / "f.safetensors")
    np.testing.assert_array_equal(loaded.render((5, 7)), surface.render((5, 7)))
    assert repr(loaded) == repr(surface)
    assert loaded.plot()[-1].get_xlabel() == "coordinate 1"


def test_a_data_frames_columns_are_matched_by_name():
    x = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    assert rms(fit(x, x.a)(x[["b", "a"]]) - x.a) < 0.01


def test_many_similar_channels():
    y = np.sin(T[:, None] + np.arange(300))
    assert rms(fit(T, y)(T) - y) < 0.01


def test_a_signal_far_below_the_noise_is_not_memorised():
    t = np.linspace(0, 6, 2000)
    with pytest.warns(sincfit.FitWarning, match="explains little"):
        field = fit(t, np.sin(t) + np.random.default_rng(0).normal(0, 4, 2000))
    assert rms(field(t) - np.sin(t)) < 0.5


@pytest.mark.parametrize(("shift", "scale"), [(1.7e9, 1), (0, 1e-12), (-3e20, 1e18)])
def test_units_do_not_matter(shift, scale):
    field = fit(shift + scale * T, shift + scale * np.sin(T))
    assert rms((field(shift + scale * T) - shift) / scale - np.sin(T)) < 1e-3
    assert rms(field(shift + scale * T, nu=1) - np.cos(T)) < 0.01


@pytest.mark.parametrize("cycles", [1, 30, 300])
def test_the_frequency_follows_the_data(cycles):
    t = np.linspace(0, 1, 3000)
    field = fit(t, np.sin(2 * np.pi * cycles * t), width=128, batch=500)
    assert cycles < field.report.frequency[0] < 2.5 * cycles
    between = t[10:-10] + 1 / 6000
    assert rms(field(between) - np.sin(2 * np.pi * cycles * between)) < 0.06


@pytest.mark.parametrize("activation", ["sine", "gaussian", "gabor", "finer", "hermite", "relu"])
def test_every_activation(activation):
    assert rms(fit(T, np.sin(T), activation=activation)(T) - np.sin(T)) < 0.02


def test_an_activations_own_parameters_are_trained():
    field = fit(T, np.sin(T), activation=torch.nn.PReLU(init=0.25))
    assert field.network.activation.function.weight.item() != 0.25


def test_noise_is_left_unfitted_however_long_the_budget():
    t = np.linspace(0, 6, 600)
    field = fit(t, np.sin(2 * t) + np.random.default_rng(0).normal(0, 0.1, 600), steps=10**6)
    assert field.report.stopped and field.report.held_out == 60
    assert field.report.error[0] == pytest.approx(0.1, rel=0.25)
    assert rms(field(t) - np.sin(2 * t)) < 0.04


def test_an_image_is_reproduced_however_much_it_looks_like_noise():
    pixels = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
    field = fit(nn.Grid((12, 20)), pixels, width=64, hidden_layers=3, steps=200)
    assert np.abs(field.render() - pixels).max() < 0.5


def test_a_new_grid_tiles_the_same_area():
    ramp = np.add.outer(np.arange(10.0), 2 * np.arange(16.0))
    halved = fit(nn.Grid(ramp.shape), ramp).render((5, 8))
    np.testing.assert_allclose(halved, ramp.reshape(5, 2, 8, 2).mean(axis=(1, 3)), atol=0.05)


def test_missing_values_are_passed_over_and_constants_are_exact():
    t, y = T.copy(), np.column_stack([np.sin(T), np.cos(T), np.full(200, 3e-9)])
    y[::2, 0], y[1::2, 1], t[7], y[9] = np.nan, np.inf, np.nan, np.nan
    field = fit(t, y)
    assert field.report.skipped == 2
    assert rms(field(T)[:, :2] - np.column_stack([np.sin(T), np.cos(T)])) < 0.01
    np.testing.assert_array_equal(field(T)[:, 2], 3e-9)


def test_a_custom_loss_solves_a_differential_equation():
    def loss(field, t, y):
        return (field(t, nu=1) + field(t)).square().mean() + (field(0 * t[:1]) - 1).square().sum()

    field = fit(T / 2, np.full(200, np.nan), loss=loss, steps=200)
    assert rms(field(T / 2) - np.exp(-T / 2)) < 0.005


@pytest.mark.parametrize("size", [1e-4, 1e3])
def test_a_loss_with_no_targets_finds_its_own_scale(size):
    def loss(field, t, y):
        return (field(t, nu=1) - size * t.cos()).square().mean() + field(0 * t[:1]).square().sum()

    field = fit(T, np.full(200, np.nan), loss=loss, steps=200, frequency=0.2)
    assert rms(field(T) / size - np.sin(T)) < 0.02


def test_the_eikonal_example():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "signed_distance.py"))
    assert example["error"] < 0.02


def test_it_serves_as_the_smoother_of_discover():
    t = np.linspace(0, 12, 300)
    x = np.exp(-0.1 * t)[:, None] * np.column_stack([np.sin(2 * t), np.cos(2 * t)])
    x += np.random.default_rng(0).normal(0, 0.002, x.shape)
    model = sincfit.discover(t, x, names=["x", "y"], method="paper", smoother=fit)
    found = {str(term): float(c) for term, c in model.equations["x"].as_coefficients_dict().items()}
    assert found == pytest.approx({"x": -0.1, "y": 2}, abs=0.01)


def test_a_time_budget_ends_training(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(budget.time, "perf_counter", lambda: next(ticks))
    assert 40 < fit(T, np.sin(T), steps=None, seconds=50).report.steps < 50


def test_the_reported_time_includes_the_last_check(monkeypatch):
    clock, watch = [0], objective.Objective.watch

    def slow_watch(self):
        clock[0] += 1
        return watch(self)

    monkeypatch.setattr(budget.time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(objective.Objective, "watch", slow_watch)
    assert fit(T, np.sin(T), steps=10).report.seconds == clock[0] == 2


def test_divergence_is_undone():
    calls = iter(range(10**6))

    def loss(field, t, y):
        return (field(t) - y).square().mean() * (np.nan if next(calls) == 20 else 1)

    field = fit(T, np.sin(T), loss=loss)
    assert field.report.recoveries == 1 and "diverged" in repr(field)
    assert rms(field(T) - np.sin(T)) < 0.01


def test_lasting_divergence_is_an_error():
    with pytest.raises(sincfit.TrainingError, match="finite gradients"):
        fit(T, np.sin(T), loss=lambda field, t, y: (0 * field(t)).sqrt().sum(), steps=20)


def test_learning_nothing_is_a_warning():
    with pytest.warns(sincfit.FitWarning, match="explains little"):
        fit(np.arange(20_000), np.random.default_rng(0).normal(size=20_000), width=8)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_options_for_accelerators_work_on_a_cpu(monkeypatch):
    real = torch.compile
    monkeypatch.setattr(torch, "compile", lambda module, **_: real(module, backend="aot_eager"))
    assert rms(fit(T, np.sin(T), compile=True)(T) - np.sin(T)) < 1e-3
    assert rms(fit(T, np.sin(T), mixed_precision=True)(T) - np.sin(T)) < 0.02


def test_held_out_rows_are_never_trained_on_and_the_rest_once_a_pass():
    batches = objective.Batches(1000, 75, 0.1, seed=3)
    rows = np.concatenate([batches.watched, *map(batches.rows, range(12))])
    np.testing.assert_array_equal(np.sort(rows), np.arange(1000))


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (T, T[1:], {}, "shape"),
        (T[:1], T[:1], {}, "too few"),
        (0 * T, T, {}, "same coordinates"),
        (T, np.column_stack([T, np.nan * T]), {}, "channel 2"),
        (T, T + 1j, {}, "complex"),
        (T, T, {"activation": "swoosh"}, "unknown activation"),
        (T, T, {"encoding": "morse"}, "unknown encoding"),
        (T, T, {"steps": 0}, "steps"),
        (T, T, {"rng": 0.5}, "rng must"),
        (T, T, {"seconds": -1}, "seconds"),
        (T, T, {"width": 10**6}, "width"),
        (T, T, {"holdout": 1}, "holdout"),
        (T, T, {"frequency": [1, 2]}, "frequency"),
        (T, T, {"device": "abacus"}, "not available"),
        (T, T, {"loss": lambda field, x, y: field(x)}, "one number"),
    ],
)
def test_bad_input_is_named(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        fit(x, y, **options)


def test_the_docstrings_example():
    assert doctest.testmod(fitting) == (0, 3)
