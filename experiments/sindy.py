"""What Table 2 and Figure 4 share: noisy records, and the equations that each method finds."""

import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import pysindy
import sympy
from scipy.integrate import solve_ivp

import sincfit
import sincfit.nn
from sincfit.dynamics.systems import SYSTEMS, Sampling

Flow = Callable[[np.ndarray], np.ndarray]  # from states (3, n) to their rates

STEP, COUNT, NAMES = 0.1, 1000, ["x", "y", "z"]
TIMES = STEP * np.arange(COUNT)
NYQUIST = 0.5 / STEP
# The records are not periodic, so the spectral derivative is useless at the ends.
TRIMMED = slice(COUNT // 20, -COUNT // 20)


def as_flow(sides) -> Flow:
    function = sympy.lambdify(sympy.symbols(NAMES), list(sides))
    return lambda states: np.array(np.broadcast_arrays(*function(*states), states[0])[:-1])


def true_flow(system: str) -> Flow:
    return as_flow(map(sympy.sympify, SYSTEMS[system].sides.values()))


def follow(flow: Flow, starts: np.ndarray, times: np.ndarray) -> np.ndarray:
    """States (3, starts, times). They are held within ±1000, so a wrong model cannot blow up."""

    def rates(_, flat):
        return np.where(np.abs(flat) < 1e3, flow(flat.reshape(3, -1)).ravel(), 0)

    ends = times[0], times[-1]
    run = solve_ivp(rates, ends, np.ravel(starts), "DOP853", times, rtol=1e-7, atol=1e-7)
    return run.y.reshape(3, -1, len(times))


@cache
def orbit(system: str) -> np.ndarray:
    return follow(true_flow(system), np.array(SYSTEMS[system].start, float), TIMES)[:, 0].T


def record(system: str, noise: float, seed: int, uniform: bool = False) -> np.ndarray:
    return Sampling(noise, uniform=uniform).measured(orbit(system), np.random.default_rng(seed))


def regressed(states: np.ndarray, rates: np.ndarray) -> Flow:
    model = pysindy.SINDy(pysindy.STLSQ(0.1, alpha=0), pysindy.PolynomialLibrary(2))
    with warnings.catch_warnings(action="ignore"):
        model.fit(states[TRIMMED], STEP, x_dot=rates[TRIMMED], feature_names=NAMES)
    names = model.get_feature_names()
    terms = [sympy.sympify(name.replace(" ", "*")) for name in names]
    return as_flow(np.dot(model.coefficients(), terms))


def spectral(measured: np.ndarray) -> Flow:
    factors = 2j * np.pi * np.fft.rfftfreq(COUNT, STEP)[:, None]
    return regressed(measured, np.fft.irfft(factors * np.fft.rfft(measured, axis=0), axis=0))


def network(measured: np.ndarray, activation: str, band: float | None, width: int) -> Flow:
    """`band` is the first layer's, over the Nyquist frequency; None leaves it to `fit`."""
    with warnings.catch_warnings(action="ignore"):
        field = sincfit.nn.fit(
            TIMES,
            measured,
            activation=activation,
            width=width,
            hidden_layers=3,
            frequency=band and band * NYQUIST,
        )
    return regressed(field(TIMES), field(TIMES, nu=1))


def discovered(measured: np.ndarray) -> Flow:
    with warnings.catch_warnings(action="ignore"):
        return as_flow(sincfit.discover(TIMES, measured, names=NAMES).equations.values())
