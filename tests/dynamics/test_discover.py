import json
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import odeint, solve_ivp
from scipy.interpolate import make_smoothing_spline
from scipy.signal import lsim

import sincfit
from sincfit.dynamics.systems import SYSTEMS
from sincfit.support.formulas import parse_formula

T = np.linspace(0, 20, 500)
LORENZ = SYSTEMS["lorenz"].equations()
SPIRAL_LAW = {"x": "-0.1*x + 2*y", "y": "-2*x - 0.1*y"}


def solve(rhs, start, t=T):
    return solve_ivp(rhs, t[[0, -1]], start, "DOP853", t, rtol=1e-10, atol=1e-12).y.T


def noisy(x, size, seed=0):
    return x + size * np.random.default_rng(seed).standard_normal(x.shape)


def spiral(t, start=2):
    z = start * np.exp((-0.1 - 2j) * t)
    return np.c_[z.real, z.imag]


def assert_law(model, law, rel=0.05):
    for name, side in law.items():
        wanted = sympy.expand(sympy.sympify(side)).as_coefficients_dict()
        found = model.equations[name].as_coefficients_dict()
        assert found.keys() == wanted.keys(), model
        assert_allclose(*np.array([(found[k], wanted[k]) for k in wanted], float).T, rtol=rel)


MODEL = sincfit.discover(T, noisy(spiral(T), 0.02), names=["x", "y"])


def test_a_plain_record_gives_its_law_and_a_good_verdict():
    assert_law(MODEL, SPIRAL_LAW)
    assert (MODEL.verdict.level, MODEL.verdict.reasons) == ("good", ())
    assert_allclose(list(MODEL.noise.values()), 0.02, rtol=0.1)
    assert_allclose(MODEL.states, spiral(T), atol=0.01)
    assert_allclose(MODEL.derivatives, spiral(T, 2 * (-0.1 - 2j)), atol=0.02)


def test_standard_errors_match_the_scatter_over_seeds():
    t, x = np.linspace(0, 5, 100), sympy.Symbol("x")
    models = [sincfit.discover(t, noisy(np.exp(-t), 0.03, seed)) for seed in range(25)]
    z = [(m.coefficients["x"][x] + 1) / m.standard_errors["x"][x] for m in models]
    assert 0.7 < np.sqrt(np.mean(np.square(z))) < 1.35


def test_the_law_comes_in_the_users_units():
    model = sincfit.discover(1e-3 * T + 1e6, noisy(spiral(T), 0.02) * [1e-2, 1e2], names=["x", "y"])
    assert_law(model, {"x": "-100*x + 0.2*y", "y": "-2e7*x - 100*y"})


def test_the_cubic_term_is_found_with_no_options():
    t = np.linspace(0, 1.2, 200)
    x = solve(lambda _, u: [-u[1], u[0] - (1 - u[0] ** 2) * u[1]], [1, 2], t)
    assert_law(sincfit.discover(t, x, names=["x", "y"]), {"x": "-y", "y": "x - y + x**2*y"}, 1e-3)


def test_lorenz_is_found_where_the_sampling_aliases_it():
    t = 0.1 * np.arange(400)
    model = sincfit.discover(t, noisy(LORENZ.simulate([-8, 7, 27], t), 0.5), names=list("xyz"))
    assert_law(model, LORENZ.expressions())


def test_untidy_records_of_different_lengths():
    rng = np.random.default_rng(0)
    times = [rng.uniform(0, 20, 400), np.r_[0:4:0.05, 12:15:0.05]]
    tables = [
        pd.DataFrame(noisy(spiral(t, k), 0.02), columns=["x", "y"])
        for t, k in zip(times, (2, 1j), strict=True)
    ]
    tables[0].loc[::2, "x"] = tables[0].loc[1::2, "y"] = np.nan
    tables[1].loc[30, "y"] = -999.99
    model = sincfit.discover(times, [tables[0], tables[1][["y", "x"]]])
    assert_law(model, SPIRAL_LAW)
    assert_allclose(model.states[0], spiral(times[0]), atol=0.02)
    assert "wild values set aside: 1" in model.notes


def test_noise_that_grows_with_the_value():
    x = solve(lambda _, u: [u[0] * (1 - u[1]), u[1] * (u[0] - 1)], [4, 1])
    model = sincfit.discover(T, x * noisy(np.ones_like(x), 0.1), names=["x", "y"])
    assert_law(model, {"x": "x - x*y", "y": "x*y - y"}, 0.02)
    assert any("grows" in note for note in model.notes)


def test_a_long_record_uses_every_sample():
    t = np.linspace(0, 20, 60_000)
    model = sincfit.discover(t, noisy(spiral(t), 0.02), names=["x", "y"])
    assert_law(model, SPIRAL_LAW, 0.004)


def test_dates_set_the_unit_of_time():
    days = np.datetime64("2024-01-01") + np.arange(60)
    assert_law(sincfit.discover(days, np.exp(-np.arange(60) / 20), time_unit="day"), {"x": "-x/20"})


PENDULUM = noisy(solve(lambda _, u: [u[1], -9 * np.sin(u[0]) - 0.2 * u[1]], [3, 0]), 0.02)


def test_a_second_order_law_from_positions_alone():
    model = sincfit.discover(T, PENDULUM[:, 0], names=["a"], order=2, terms="trig")
    assert_law(model, {"a": "-9*sin(a) - 0.2*a_d1"})
    assert repr(model).startswith("a'' = ")
    assert_allclose(model.simulate([3, 0], T[:20]), PENDULUM[:20], atol=0.1)


def test_known_required_and_forbidden_terms():
    model = sincfit.discover(
        T,
        PENDULUM,
        names=["a", "w"],
        terms=["sin(a)"],
        known={"a": "w", "w": "-0.2*w"},
        require={"w": "a^2"},
        forbid={"a": "*"},
    )
    a, w = sympy.symbols("a w")
    assert model.coefficients["a"] == {w: 1}
    wanted = {w: -0.2, sympy.sin(a): -9, a**2: 0}
    assert model.coefficients["w"] == pytest.approx(wanted, abs=0.02)
    assert model.standard_errors["w"][w] == 0


def test_time_and_written_terms():
    x = solve(lambda t, u: -u + 0.3 * t + np.cos(1.2 * t), [3])
    model = sincfit.discover(T, noisy(x, 0.02), explicit_time=True, terms=["cos(1.2*t)"])
    assert_law(model, {"x": "-x + 0.3*t + cos(1.2*t)"})


def test_a_model_with_an_input_simulates_at_ten_times():
    def force(t):
        return np.sin(t) + 0.5 * np.cos(2.7 * t)

    x = solve(lambda t, u: -0.5 * u - u**3 + 2 * force(t), [0])
    model = sincfit.discover(T, noisy(x, 0.02), inputs=force(T))
    assert_law(model, {"x": "-0.5*x - x**3 + 2*u"})
    for inputs in force, force(T[:10]):
        assert_allclose(model.simulate([0], T[:10], inputs=inputs), x[:10], atol=0.01)
    assert_allclose(solve_ivp(model.rhs, (0, 20), [0], args=(force,)).y[0, -1], x[-1], atol=0.03)
    with pytest.raises(ValueError, match="need their inputs: u"):
        model.simulate([0], T)


@pytest.mark.parametrize(
    "options", [{}, {"smoother": make_smoothing_spline, "threshold": 0.05, "degree": 1}]
)
def test_the_papers_method(options):
    model = sincfit.discover(T, noisy(spiral(T), 0.01), names=["x", "y"], method="paper", **options)
    assert_law(model, SPIRAL_LAW, 0.1)


@pytest.mark.parametrize(
    "x", [noisy(np.zeros((200, 2)), 1), LORENZ.simulate([-8, 7, 27], 10 * np.arange(60))]
)
def test_noise_and_undersampled_records_are_refused(x):
    with pytest.raises(ValueError, match="noise, or undersampled"):
        sincfit.discover(np.arange(len(x)), x)


@pytest.mark.parametrize(
    "x",
    [
        np.cumsum(noisy(np.zeros((300, 2)), 1), axis=0),
        LORENZ.simulate([-8, 7, 27], 0.4 * np.arange(300)),
        noisy(LORENZ.simulate([-8, 7, 27], 0.02 * np.arange(300))[:, :2], 0.1),
    ],
    ids=["random walk", "sparse", "hidden state"],
)
def test_records_with_no_law_to_find_are_called_poor(x):
    with pytest.warns(sincfit.FitWarning, match="poor"):
        assert sincfit.discover(np.arange(len(x)), x).verdict.level == "poor"


@pytest.mark.filterwarnings("ignore::sincfit.FitWarning")
def test_a_library_that_lacks_the_true_term_is_told_which():
    verdict = sincfit.discover(T, PENDULUM, names=["a", "w"]).verdict
    assert verdict.level != "good"
    assert "sin(a)" in verdict.missing_terms


def test_a_state_that_never_moves_makes_terms_ambiguous():
    x = np.exp(-T / 5)
    verdict = sincfit.discover(T, noisy(np.c_[np.ones_like(x), x], 0.01)).verdict
    assert verdict.level == "ambiguous"
    assert verdict.rivals


def test_a_long_chaotic_record_has_honest_standard_errors():
    # Halvorsen's flow folds sharply. One exact orbit through all this is 19 errors off.
    def halvorsen(x, _):
        return [-1.4 * x[i] - 4 * x[i - 2] - 4 * x[i - 1] - x[i - 2] ** 2 for i in range(3)]

    t = 0.04 * np.arange(20_000)
    x = odeint(halvorsen, [-5.0, 0, 0], t, rtol=1e-11, atol=1e-11)
    noise = 0.03 * x.std() * np.random.default_rng(0).standard_normal(x.shape)
    model = sincfit.discover(t, x + noise, names=["x", "y", "z"])
    for name, side in zip("xyz", halvorsen(sympy.symbols("x y z"), 0), strict=True):
        truth, errors = side.as_coefficients_dict(), model.standard_errors[name]
        assert set(model.coefficients[name]) == set(truth)
        for term, value in model.coefficients[name].items():
            assert abs(value - truth[term]) < 4 * errors[term] < 0.01


def test_the_last_fit_converges_over_a_thousand_cycles():
    t = 0.25 * np.arange(40_000)
    x = odeint(lambda u, _: [u[0] - u[1] - u[0] ** 3 / 3, u[0]], [2.0, 0], t, rtol=1e-11)
    noise = 0.05 * x.std(axis=0) * np.random.default_rng(1).standard_normal(x.shape)
    model = sincfit.discover(t, x + noise, names=["x", "y"])
    assert not model.notes
    assert_law(model, {"x": "x - y - x**3/3", "y": "x"}, 0.006)
    assert np.std(model.states - x) < 0.003


@pytest.mark.parametrize(("step", "hold", "order"), [(0.02, 10_000, 1), (0.001, 20_000, 2)])
def test_a_few_steps_in_a_long_record_are_found(step, hold, order):
    t, u = step * np.arange(5 * hold), np.repeat([0, 1, 3, 2, 0.0], hold)
    x = lsim(([[0, 1], [-4, -0.6]], [[0], [3]], np.eye(2), [[0], [0]]), u, t, interp=False)[1]
    names = ["x", "v"][: 3 - order]
    model = sincfit.discover(t, noisy(x[:, : 3 - order], 0.03), names=names, inputs=u, order=order)
    laws = {1: {"x": "v", "v": "3*u - 4*x - 0.6*v"}, 2: {"x": "3*u - 4*x - 0.6*x_d1"}}
    assert_law(model, laws[order], 0.01)
    assert model.verdict.level == "good"


@pytest.mark.parametrize("first", [900, 1900])
def test_a_law_that_fails_in_part_of_a_long_record_is_not_called_good(first):
    def rate(u, t):
        return [u[0] - u[1] - u[0] ** 3 / 3, u[0] * (1.05 if first < t < first + 200 else 1)]

    t = 0.1 * np.arange(40_000)
    x = odeint(rate, [2.0, 0], t, rtol=1e-10, hmax=0.1)
    model = sincfit.discover(t, noisy(x, 0.03), names=["x", "y"])
    assert model.verdict.level == "approximate"
    assert np.std(model.states - x) < 0.02


def test_inputs_lose_their_codes_and_labels_are_read_by_name():
    levels = pd.DataFrame({"u": np.repeat([0, 1, 3, 2, 0.0], 100), "w": np.arange(500) // 35 % 2})
    system = [[0, 1], [-4, -0.6]], [[0, 2], [3, 0]], np.eye(2), np.zeros((2, 2))
    x = lsim(system, levels, T, interp=False)[1]
    logged = levels.copy()
    logged.loc[250, "u"] = -999.99
    model = sincfit.discover(T, noisy(x, 0.01), names=["x", "v"], inputs=logged)
    assert_law(model, {"x": "v + 2*w", "v": "3*u - 4*x - 0.6*v"})
    expected = model.simulate([1, 0], T, inputs=levels.to_numpy())
    for start in pd.Series({"v": 0, "x": 1}), {"v": 0, "x": 1}:
        assert_array_equal(model.simulate(start, T, inputs=levels[["w", "u"]]), expected)


def test_a_blow_up_is_reported_with_its_time():
    t = np.linspace(0, 0.9, 100)
    with pytest.raises(sincfit.SimulationError, match="blows up near t = ") as caught:
        sincfit.discover(t, 1 / (1 - t)).simulate([1], np.linspace(0, 2, 8))
    assert caught.value.time == pytest.approx(1, abs=1e-3)
    assert len(caught.value.states) == 4


@pytest.mark.parametrize(
    ("side", "cause"), [("-sign(x)", "too many steps|leaves"), ("-1/sqrt(x)", "leaves")]
)
def test_simulations_that_cannot_go_on_stop(side, cause):
    system = type(SYSTEMS["lorenz"])({"x": side}, (1,), 0, 0).equations()
    with pytest.raises(sincfit.SimulationError, match=cause):
        system.simulate([1], [0, 5])


def test_simulating_backwards_and_at_one_time():
    assert_allclose(MODEL.simulate(spiral(T)[99], T[99::-1]), spiral(T)[99::-1], atol=0.02)
    assert MODEL.simulate([1, 2], [3]).tolist() == [[1, 2]]


def test_every_form_of_the_result_agrees():
    report = json.loads(MODEL.to_json())
    assert report["verdict"]["level"] == "good"
    for name, side in MODEL.equations.items():
        assert (
            parse_formula(
                report["equations"][name], dict(zip("xy", sympy.symbols("x y"), strict=True))
            )
            == side
        )
    rates = [float(side.subs({"x": 1, "y": 2})) for side in MODEL.equations.values()]
    assert_allclose(MODEL.rhs(0, [1, 2]), rates)
    assert MODEL.to_latex().count(r"\pm") == 4
    assert_array_equal(MODEL.plot()[1, 0].lines[1].get_ydata(), MODEL.states[:, 1])
    plt.close("all")


def test_names_are_only_ever_text(tmp_path):
    names = ["__import__('os').getcwd()", "E (V) $\\input{x}"]
    model = sincfit.discover(T, spiral(T), names=names, terms=f"sin({names[1]})")
    assert model.equations[names[0]].free_symbols == set(map(sympy.Symbol, names))
    assert r"\input" not in model.to_latex()
    model.save(tmp_path / "m")
    assert_allclose(sincfit.load(tmp_path / "m").simulate([2, 0], T), spiral(T), atol=1e-3)


def test_a_saved_model_opens_whole(tmp_path):
    model = sincfit.discover(
        [T, T],
        [PENDULUM[:, 0]] * 2,
        order=2,
        terms=["sin(x)", "abs(x')*x'"],
        require={"x": "exp(-t/3.3)"},
    )
    model.save(tmp_path / "m")
    model.rhs(0, [1, 1])
    for copy in sincfit.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert (repr(copy), copy.to_json(), copy.equations) == (
            repr(model),
            model.to_json(),
            model.equations,
        )
        assert_array_equal(copy.states, model.states)
        assert_array_equal(copy.simulate([1, 0], T), model.simulate([1, 0], T))


def test_a_file_of_format_1_still_opens():
    assert_law(sincfit.load(Path(__file__).with_name("format-1.safetensors")), SPIRAL_LAW)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones((500, 40)), {}, "34,440 coefficients"),
        (spiral(T), {"degree": 50}, "degree must be"),
        (spiral(T), {"order": 3}, "order must be"),
        (spiral(T)[1:], {}, r"shape \(500,\)"),
        (spiral(T), {"names": ["a", "a"]}, "distinct"),
        (spiral(T), {"terms": "log(x0)"}, "not finite"),
        (spiral(T), {"terms": "z"}, "unknown name 'z'"),
        (spiral(T), {"require": {"z": "1"}}, "not among the states"),
        (spiral(T), {"require": {"x0": "1"}, "forbid": {"x0": "1"}}, "list it once"),
        (spiral(T), {"threshold": 0.1}, "paper's method"),
    ],
)
def test_bad_input_names_its_cause(x, options, message):
    with pytest.raises(ValueError, match=message):
        sincfit.discover(T, x, **options)


def test_two_samples_are_too_few_and_ten_are_enough():
    with pytest.raises(ValueError, match="too few samples"):
        sincfit.discover([0, 1], [1, 2])
    assert_law(sincfit.discover(np.arange(10), np.exp(-np.arange(10) / 3)), {"x": "-x/3"})


@pytest.mark.parametrize("shift", [(273.15, 273.15), (0, 1000)])
def test_large_offsets(shift):
    x = solve(lambda _, u: [u[0] * (1 - u[1]), u[1] * (u[0] - 1)], [4, 1])
    model = sincfit.discover(T, noisy(x, 0.03) + shift, names=["x", "y"])
    a, b = (f"({name} - {offset})" for name, offset in zip("xy", shift, strict=True))
    assert_law(model, {"x": f"{a}*(1 - {b})", "y": f"{b}*({a} - 1)"})


def test_explicit_unix_time():
    x = solve(lambda t, u: -u + 0.1 * t, [3])
    model = sincfit.discover(T + 1.7e9, noisy(x, 0.01), explicit_time=True)
    assert_law(model, {"x": "-x + 0.1*(t - 1.7e9)"})


@pytest.mark.parametrize("samples_a_level", [1, 3, 50])
def test_held_inputs(samples_a_level, tmp_path):
    u, x = np.repeat(noisy(np.zeros(500), 1, 5), samples_a_level)[:500], np.zeros(500)
    for k in range(499):
        x[k + 1] = 2 * u[k] + (x[k] - 2 * u[k]) * np.exp(-T[1])
    sincfit.discover(T, noisy(x, 0.02 * x.std()), inputs=u).save(tmp_path / "m")
    model = sincfit.load(tmp_path / "m")
    assert_law(model, {"x": "2*u - x"}, 0.02)
    assert model.verdict.level == "good"
    assert_allclose(model.simulate([0], T[:60], inputs=u[:60])[:, 0], x[:60], atol=0.02)


@pytest.mark.parametrize("n", [60, 1000])
def test_logarithmic_times(n):
    t = np.geomspace(0.01, 50, n)
    x = np.c_[np.exp(-10 * t), (np.exp(-0.1 * t) - np.exp(-10 * t)) / 0.99]
    model = sincfit.discover(t, noisy(x, 0.005), names=["a", "b"])
    assert_law(model, {"a": "-10*a", "b": "10*a - 0.1*b"})
    assert model.verdict.at_noise_level
    assert model.verdict.level != "poor"


def test_runs_stacked_in_one_table_are_told_apart():
    x = np.vstack([spiral(T), spiral(T, 1j)])
    model = sincfit.discover(np.r_[T, T], noisy(x, 0.02), names=["x", "y"], known={"x": 0})
    assert_law(model, SPIRAL_LAW)
    assert_allclose(model.states, x, atol=0.01)


def test_a_last_fit_that_fails_is_noted(monkeypatch):
    x = noisy(np.column_stack([np.cos(T), np.sin(T)]), 0.01)
    assert not sincfit.discover(T, x, degree=1).notes
    monkeypatch.setattr("sincfit.dynamics.discovery.on_all_nodes", lambda estimate, nodes: None)
    assert "did not converge" in repr(sincfit.discover(T, x, degree=1))
