"""The analysis against closed forms."""

import doctest
import math

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from pytest import approx
from scipy.interpolate import BSpline

import sincfit.nn
from sincfit import InputError
from sincfit.theory import analyse, analysis, approximation, compare
from sincfit.theory.catalogue import NAMED

PI, INF = np.pi, np.inf
OMEGA = np.linspace(-PI, PI, 601)
TURNS = 2 * PI * np.arange(-300, 301)


def gaussian(s):
    return lambda x: np.exp(-((x / s) ** 2))


def gabor(rate):
    return lambda x: np.exp(-(x**2)) * np.cos(rate * x)


def bspline(degree):
    spline = BSpline.basis_element(np.arange(degree + 2) - (degree + 1) / 2, extrapolate=False)
    return lambda x: np.nan_to_num(spline(x))


def raised_cosine(roll):
    return lambda x: np.sinc(x) * np.cos(PI * roll * x) / (1 - (2 * roll * x) ** 2)


def keys(x):
    u = np.abs(x)
    return np.where(u < 1, (1.5 * u - 2.5) * u**2 + 1, (u < 2) * -0.5 * (u - 1) * (u - 2) ** 2)


# A, B, F̂(0), the defect as given and scaled, E(0), the verdict.
TABLE = [
    (np.sinc, 1, 1, 1, 0, 0, 0, "Riesz"),
    (lambda x: np.sin(x) / x, 0, PI**2, PI, PI - 1, 0, 0, "neither"),
    (gaussian(0.5), 0.457460, 0.796695, 0.886227, 0.263994, 0.169713, 0.0141798, "weak Riesz"),
    (gaussian(1), 0.0451879, 3.141593, 1.772454, 0.772637, 1.03446e-4, 5.35058e-9, "weak Riesz"),
    (gabor(PI), 0.0338910, 1.570959, 0.150313, 1, 1, 0.333333, "weak Riesz"),
    (gabor(5), 0.279448, 0.81967, 0.00342164, 2.170938, 343.216, 0.999983, "weak Riesz"),
    (bspline(1), 1 / 3, 1, 1, 0, 0, 0, "Riesz"),
    (bspline(3), 17 / 315, 1, 1, 0, 0, 0, "Riesz"),
]


@pytest.mark.parametrize("row", TABLE)
def test_the_reference_table(row):
    function, *numbers, verdict = row
    found = analyse(function)
    measured = [found.lower, found.upper, found.integral, found.unity_defect, found.scaled_defect]
    assert [*measured, found.floor**2] == approx(numbers, rel=1e-5, abs=0)
    assert (found.verdict, found.warnings) == (verdict, ())


@pytest.mark.parametrize(
    ("formula", "transform"),
    [
        ("exp(-abs(x))", lambda w: 2 / (1 + w**2)),
        ("1/(1+x^2)", lambda w: PI * np.exp(-abs(w))),
        ("sech(x)", lambda w: PI / np.cosh(np.clip(PI * w / 2, -300, 300))),
        ("bspline3(x/1.3 - 770.1)", lambda w: 1.3 * np.sinc(1.3 * w / (2 * PI)) ** 4),
        ("(1-x^2)*e^(-x^2/2)", lambda w: np.sqrt(2 * PI) * w**2 * np.exp(-(w**2) / 2)),
        ("exp(2*i*x - x^2)", lambda w: np.sqrt(PI) * np.exp(-((w - 2) ** 2) / 4)),
        ("gaussian(x/2)", lambda w: 2 * np.sqrt(PI) * np.exp(-(w**2))),
        ("gaussian(100*(x-0.3))", lambda w: np.sqrt(PI) / 100 * np.exp(-((w / 200) ** 2))),
    ],
)
def test_bounds_and_kernel_match_the_transform(analysed, formula, transform):
    def gram(w):
        return np.sum(transform(w[:, None] + TURNS) ** 2, axis=1)

    found, w = analysed(formula), np.array([-7.1, -2, 0.004, 0.6, 3, 11])
    assert [found.lower, found.upper] == approx(np.sort(gram(OMEGA))[[0, -1]], rel=1e-4, abs=0)
    assert found.gram(w) == approx(gram(w), rel=1e-6, abs=0)
    assert found.error_kernel(w) == approx(1 - transform(w) ** 2 / gram(w), rel=1e-5, abs=1e-14)
    assert found.verdict == "weak Riesz"


@pytest.mark.parametrize(
    ("function", "lower", "order"),
    [
        ("bspline0(x - 0.3)", 1, 1),
        ("bspline2", 2 / 15, 3),
        ("bspline4", 62 / 2835, 5),
        ("bspline5", 1382 / 155925, 6),
        ("relu(x+1) - 2*relu(x) + relu(x-1)", 1 / 3, 2),
        (lambda x: bspline(3)(x).astype(np.float32), 17 / 315, 4),
        (keys, 17 / 35, 3),
        ("sinc(x - 77.7)", 1, INF),
        ("(1 - cos(2*pi*x)) / (2*pi^2*x^2)", 1 / 2, 1),
        (raised_cosine(0.35), 1 / 2, INF),
        (raised_cosine(1), 1 / 2, 2),
        (lambda x: np.sinc(x.astype(np.float32)), 1, INF),
        (lambda x: max(0, 1 - abs(x)), 1 / 3, 2),
    ],
)
def test_partitions_of_unity(function, lower, order):
    found = analyse(function)
    assert (found.verdict, found.order, found.unity_defect) == ("Riesz", order, 0)
    assert [found.lower, found.upper] == approx([lower, 1], rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "verdict", "lower", "upper"),
    [
        ("bspline0(2*x - 0.5) - bspline0(2*x - 1.5)", "weak Riesz", 1, 1),
        ("bspline0(x/1.7)", "weak Riesz", 0.3, 3.1),
        ("gaussian(1e6*x)", "weak Riesz", 1e-6 * math.sqrt(PI / 2), 1e-6 * math.sqrt(PI / 2)),
        ("sinc(2*x)", "weak Riesz", 0.5, 0.5),
        ("bspline0(x/2)", "neither", 0, 4),
        ("bspline0(x/3)", "neither", 0, 9),
        ("sinc(x/2)", "neither", 0, 4),
        ("bspline1(x + 1234567.3)", "Riesz", 1 / 3, 1),
        ("sinc(x - 1e6)", "Riesz", 1, 1),
    ],
)
def test_other_bounds(formula, verdict, lower, upper):
    found = analyse(formula)
    assert found.verdict == verdict
    assert [found.lower, found.upper] == approx([lower, upper], rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "function",
    [
        *("relu", "gelu", "tanh", "sigmoid", "sine", "finer", "hermite", "1", "1/x"),
        *("(1+abs(x))^-0.4", "(1+abs(x))^-0.75", "1/(1+abs(x))", "gaussian(x) + 1e-6"),
        *(math.exp, torch.nn.PReLU(), torch.nn.ReLU(inplace=True), sincfit.nn.Sine),
    ],
)
def test_an_unbounded_spectrum_is_neither(function):
    found = analyse(function)
    assert (found.verdict, found.upper) == ("neither", INF)
    assert "B is infinite" in repr(found)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("gaussian(x/5)", "rounding cannot tell"),  # A is 4e-52.
        ("(1 - x^2/4) * exp(-x^2/8)", "rounding cannot tell"),  # A is G(0), 3e-63.
        ("gaussian(x/1e4)", "too wide"),
        ("gaussian(x/2) / (2*sqrt(pi))", "a smaller defect"),  # It is 1e-17.
        ("gaussian(x/3) / (3*sqrt(pi))", "a smaller defect"),
        ("sinc(0.9999*x)", "too fine"),  # A is 0, on a sliver of the band.
        ("gaussian(x - 1e9)", "zero at every point"),
        ("0", "zero at every point"),
    ],
)
def test_it_says_when_it_cannot_decide(formula, reason):
    found = analyse(formula)
    assert found.verdict == "undecided"
    assert reason in found.reason


def test_every_kind_of_callable_gives_the_same(analysed):
    class Bell(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.rate = torch.nn.Parameter(torch.ones(1))

        def forward(self, x):
            return torch.exp(-self.rate * x * x)

    bell, expected = Bell(), analysed("gaussian")
    others = lambda x: math.exp(-x * x), lambda x: torch.exp(-x * x), sincfit.nn.Gaussian(omega=1)
    for found in compare([bell, *others]):
        assert [found.lower, found.floor] == approx([expected.lower, expected.floor], rel=1e-8)
    assert bell.rate.dtype == torch.float32
    assert bell.training


@pytest.mark.parametrize("name", ["sinc", "gaussian", "gabor", "sine", "finer", "relu"])
def test_names_mean_what_they_do_in_networks(name):
    x = torch.linspace(-4, 4, 101, dtype=torch.float64)
    expected = sincfit.nn.activations.ACTIVATIONS[name](omega=1)(x).numpy()
    assert NAMED[name](x.numpy()) == approx(expected, abs=1e-12)


@pytest.mark.parametrize("formula", ["bspline3(x - 7.25)", "gaussian", "exp(i*x - x^2)"])
def test_the_dual_is_biorthogonal(analysed, formula):
    found, x = analysed(formula), np.arange(-20, 30, 1 / 64)
    dual = found.dual(x).conj()
    products = [np.sum(found.function(x - k) * dual) / 64 for k in range(-2, 3)]
    assert products == approx([0, 0, 1, 0, 0], abs=1e-6)


def test_sinc_is_its_own_dual(analysed):
    x = np.linspace(-30, 30, 41)
    assert analysed("sinc").dual(x) == approx(np.sinc(x), abs=1e-9)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("gausian", "unknown activation"),
        ("sqrt(x)", "no finite value"),
        (3, "a name, a formula or a function"),
        (np.cumsum, "each number alone"),
        (lambda x, y: x, "each number to a number"),
    ],
)
def test_bad_activations(function, message):
    with pytest.raises(InputError, match=message):
        analyse(function)


def test_a_comparison_prints_and_plots(analysed):
    both = compare({"_$\\hat$": analysed("bspline1"), "ramp": "relu"})
    assert repr(both).splitlines()[1].split()[:5] == ["_$\\hat$", "Riesz", "0.3333", "1", "3"]
    figure = Figure()
    axes = both.plot(ax=figure)
    figure.draw_without_rendering()
    assert axes[0, 0].get_legend().get_texts()[0].get_text() == "_$\\hat$: Riesz"
    assert axes[0, 1].lines[0].get_ydata().min() == approx(1 / 3)


def test_the_docstrings_examples():
    assert doctest.testmod(analysis) == (0, 2)
    assert doctest.testmod(approximation) == (0, 1)


def test_functions_far_apart_are_drawn_about_their_centres():
    shapes = compare(["gaussian", "gaussian(x - 1e6)"]).plot(ax=Figure()).flat[0]
    assert [line.get_ydata().max() for line in shapes.lines] == approx([1, 1])
