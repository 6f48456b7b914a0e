"""The operator of Eq. 3, the prediction of Theorem 3.7, and the networks built on them."""

import math

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from pytest import approx

import sincfit
import sincfit.nn
from sincfit import InputError
from sincfit.theory import approximate, build_network, predict_error

DOMAIN = -6, 6


def packet(x):
    return np.exp(-x * x) * np.cos(5 * x)


def slope(x):
    """Large at both ends of its domain."""
    return np.sin(3 * x) + x


def dense_error(function, signal, domain, count=3000):
    edges = np.linspace(*domain, count + 1)
    x = (edges[1:] + edges[:-1]) / 2
    return np.max(
        np.linalg.norm(function(x) - signal(x), axis=0) / np.linalg.norm(signal(x), axis=0)
    )


def test_the_weights_are_inner_products_with_the_dual(analysed):
    basis, y = analysed("bspline2(x - 3.25)"), np.arange(-6, 6, 1 / 400)
    series = approximate(packet, DOMAIN, step=0.4, activation=basis)
    for k in -5, -3, 0:
        product = np.sum(packet(y) * basis.dual(y / 0.4 - k)) / 400 / 0.4
        assert series.weights[series.shifts == k] == approx(product, abs=1e-6)


@pytest.mark.parametrize("name", ["bspline0", "bspline3", "gaussian", "1/(1+x^2)", "exp(i*x-x^2)"])
def test_predicted_and_measured_errors_agree(analysed, name):
    series = approximate(packet, DOMAIN, step=0.2, activation=analysed(name))
    assert series.error == approx(dense_error(series, packet, DOMAIN), rel=1e-3)
    assert series.error == approx(series.predicted_error, rel=1e-3)


def test_sinc_loses_what_lies_beyond_its_band(analysed):
    # |ŝ|² is exp(−ξ²/2), so a share erfc(π/(T√2)) of the energy is lost.
    options = {"step": 0.9, "activation": analysed("sinc")}
    lost = math.erfc(np.pi / 0.9 / 2**0.5) ** 0.5
    assert predict_error("gaussian", (-99, 99), **options) == approx(lost, rel=0.02)
    assert approximate("gaussian", (-99, 99), **options).error == approx(lost, rel=0.02)


def test_at_a_coarse_step_the_prediction_is_the_mean_over_shifts(analysed):
    options = {"step": 0.7, "activation": analysed("bspline1")}
    shifted = [lambda x, by=by: packet(x - by) for by in np.arange(8) * 0.7 / 8]
    errors = np.array([approximate(each, (-9, 9), **options).error for each in shifted])
    assert np.ptp(errors) > 0.1
    assert np.mean(errors**2) ** 0.5 == approx(predict_error(packet, (-9, 9), **options), rel=1e-3)


@pytest.mark.parametrize("degree", range(6))
def test_splines_converge_at_their_known_rates(analysed, degree):
    basis = analysed(f"bspline{degree}")
    coarse, fine = (approximate(packet, DOMAIN, step=t, activation=basis) for t in (0.03, 0.015))
    assert np.log2(coarse.error / fine.error) == approx(degree + 1, abs=0.06)


@pytest.mark.parametrize(
    ("name", "kernel"), [("gaussian", 5.35058e-9), ("gaussian(2*x)", 0.0141798)]
)
def test_a_gaussian_stalls_at_its_floor(analysed, name, kernel):
    basis = analysed(name)
    for step in 0.01, 0.005:
        series = approximate("gaussian", DOMAIN, step=step, activation=basis)
        assert series.error == approx(kernel**0.5, rel=2e-3)
    with pytest.raises(InputError, match="stalls at"):
        approximate(packet, DOMAIN, tolerance=0.9 * kernel**0.5, activation=basis)


def test_the_chosen_step_is_nearly_the_largest(analysed):
    basis = analysed("bspline3")
    series = approximate(packet, DOMAIN, tolerance=1e-5, activation=basis)
    assert (
        series.error
        < 1e-5
        < approximate(packet, DOMAIN, step=1.1 * series.step, activation=basis).error
    )
    assert series.width < 12 / series.step + 5
    assert series.plot(ax=Figure())[1, 0].lines[0].get_ydata().std() < 1e-5


@pytest.mark.parametrize(
    ("signal", "domain", "activation", "tolerance", "layers"),
    [
        (packet, DOMAIN, "sinc", 1e-9, 1),
        (slope, (-1, 2), "sinc", 1e-7, 2),
        (slope, (-1, 2), "bspline3", 1e-5, 4),
        (slope, (1e6, 1e6 + 3), "bspline1", 1e-4, 3),
        (packet, DOMAIN, "gaussian", 1e-3, 1),
        (slope, (-1, 2), lambda x: np.exp(-x * x / 4), 1e-6, 2),
        (np.sqrt, (0, 1), "bspline3", 3e-3, 1),
        (lambda x: np.sign(x - 0.3), (-1, 1), "bspline2(x - 3.3)", 0.1, 2),
        (lambda x: np.stack([np.sin(x), 1e6 * np.cos(4 * x)], -1), (0, 5), "bspline3", 1e-4, 2),
    ],
)
def test_built_networks_meet_their_tolerance(
    analysed, signal, domain, activation, tolerance, layers
):
    options = {"tolerance": tolerance, "activation": analysed(activation), "hidden_layers": layers}
    field = build_network(signal, domain, **options)
    assert type(field.network) is sincfit.nn.Network
    assert field.network.hidden_layers == layers
    assert dense_error(field, signal, domain) <= 1.02 * field.error + 1e-15
    assert field.error <= tolerance


@pytest.mark.parametrize("name", ["sinc", "gaussian(2*x)"])
def test_a_series_of_shifts_gets_its_own_weights_back(analysed, name):
    basis = analysed(name)

    def signal(x):
        return basis.function(x - 3) - 2 * basis.function(x + 1)

    field = build_network(signal, (-8, 8), step=1, tolerance=1e-9, activation=basis)
    large = np.abs(field.series.weights) > 1e-8
    assert field.series.shifts[large].tolist() == [-1, 3]
    assert field.series.weights[large] == approx([-2, 1])
    assert dense_error(field, signal, (-8, 8)) < 1e-9


@pytest.mark.parametrize("activation", ["sinc", "bspline5", lambda x: np.exp(-x * x / 4)])
def test_a_built_network_is_differentiated_and_saved(analysed, activation, tmp_path):
    basis, x, path = analysed(activation), np.linspace(-1, 2, 7), tmp_path / "built.safetensors"
    build_network(slope, (-1, 2), tolerance=1e-8, activation=basis).save(path)
    is_built_in = activation == "sinc"
    field = sincfit.load(path) if is_built_in else sincfit.nn.Field.load(path, basis.to_torch())
    assert field(x, nu=1) == approx(3 * np.cos(3 * x) + 1, abs=1e-4)
    assert field(torch.zeros(1)).item() == approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"domain": None}, "domain"),
        ({"domain": (1, 0)}, "domain"),
        ({"tolerance": 2}, "under 1"),
        ({"hidden_layers": 0}, "whole number"),
        ({"step": 1e-9}, "give a step from"),
        ({"step": 1}, "leaves an error"),
        ({"activation": "relu"}, "stable basis"),
        ({"activation": "exp(i*x-x^2)", "tolerance": 0.1}, "complex"),
        ({"signal": "log(x)"}, "no finite value"),
        ({"signal": "sign(x)"}, "out of reach"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        build_network(**{"signal": packet, "domain": DOMAIN, "activation": "bspline1"} | options)
