"""Activations by name or by formula, as functions of arrays and of tensors alike.

Only their values are defined here. They are analysed like any other function.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sincfit.support.errors import InputError

Elementwise = Callable[[Any], Any]


def _library(x: Any) -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and torch.is_tensor(x) else np


def _plain(name: str, x: Any) -> Any:
    return getattr(_library(x), name)(x)


def _erf(x: Any) -> Any:
    from scipy.special import erf

    return erf(x) if _library(x) is np else x.erf()


def _sinc(x: Any) -> Any:
    if _library(x) is np:
        return np.sinc(x)
    from sincfit.nn import sinc

    return sinc(x)


def _step(x: Any) -> Any:
    return _library(x).ones_like(x) * (x >= 0)


def _relu(x: Any) -> Any:
    return _library(x).clip(x, 0, None)


def _bspline(degree: int, x: Any) -> Any:
    """Centred on zero. Counting from the nearer end makes it exactly zero outside its support."""
    inward = (degree + 1) / 2 - _library(x).where(x < 0, -x, x)  # abs has no slope at 0
    knots = range(degree // 2 + 1)
    powers = ((-1) ** k * math.comb(degree + 1, k) * _relu(inward - k) ** degree for k in knots)
    return sum(powers) / math.factorial(degree)


_sin, _cos, _exp, _tanh = (partial(_plain, name) for name in ("sin", "cos", "exp", "tanh"))

NAMED: dict[str, Elementwise] = {
    "sinc": _sinc,
    "gaussian": lambda x: _exp(-x * x),
    "gabor": lambda x: _cos(2 * x) * _exp(-x * x),
    "sine": _sin,
    "finer": lambda x: _sin((abs(x) + 1) * x),
    "hermite": lambda x: (((16 * x + 8) * x - 44) * x - 10) * x + 10,
    "relu": _relu,
    "gelu": lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2,
    "tanh": _tanh,
    "sigmoid": lambda x: (1 + _tanh(x / 2)) / 2,
    "bspline0": lambda x: _step(x + 0.5) - _step(x - 0.5),
}
NAMED |= {f"bspline{degree}": partial(_bspline, degree) for degree in range(1, 6)}

FUNCTIONS: dict[str, Elementwise] = {
    name: partial(_plain, name)
    for name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "exp", "log", "sqrt", "sign", "abs")
}
FUNCTIONS |= {"ln": FUNCTIONS["log"], "sech": lambda x: 1 / _plain("cosh", x)}
FUNCTIONS |= {"erf": _erf, "step": _step} | NAMED
CONSTANTS = {"e": np.float64(math.e), "i": np.complex128(1j)}


def from_text(text: str) -> Elementwise:
    """A name, or a formula in x, where i is the imaginary unit."""
    if (name := text.strip().lower()) in FUNCTIONS:
        return FUNCTIONS[name]
    if name.isidentifier() and name != "x":
        raise InputError(
            f"unknown activation {text!r}; give a formula such as exp(-x^2), "
            f"or one of {', '.join(NAMED)}"
        )
    import sympy

    from sincfit.support.formulas import parse_formula

    # Functions that SymPy knows nothing of are left as they were written.
    opaque = {name: sympy.Function(name) for name in FUNCTIONS}
    formula = parse_formula(text, {name: sympy.Symbol(name) for name in ("x", *CONSTANTS)}, opaque)
    return lambda x: _value(formula, x) + _library(x).zeros_like(x)


def _value(formula: Any, x: Any) -> Any:
    if formula.is_Symbol:
        return CONSTANTS.get(formula.name, x)
    if formula.is_Atom:
        return np.float64(formula)
    first, *others = (_value(part, x) for part in formula.args)
    if formula.is_Add:
        return sum(others, start=first)
    if formula.is_Mul:
        return math.prod(others, start=first)
    return first ** others[0] if formula.is_Pow else FUNCTIONS[formula.name](first)
