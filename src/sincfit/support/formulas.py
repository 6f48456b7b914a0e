"""Formulas that users write as text. They are parsed into SymPy expressions, never executed."""

import ast
import operator
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import sympy

from sincfit.support.errors import InputError

LONGEST = 2000
HIGHEST_POWER = 20
FUNCTIONS = {
    name: getattr(sympy, name)
    for name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt", "sign")
} | {"abs": sympy.Abs, "Abs": sympy.Abs, "ln": sympy.log}
CONSTANTS = {"pi": sympy.pi, "E": sympy.E}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def parse_formula(
    text: str, symbols: Mapping[str, sympy.Symbol], functions: Mapping[str, Any] = FUNCTIONS
) -> sympy.Expr:
    """Arithmetic on numbers, the named symbols and a few functions; `^` is a power too.

    A name may be any text, such as `θ'` or `Height (m)`.
    """
    if not isinstance(text, str) or len(text) > LONGEST:
        raise InputError(f"a formula must be text of at most {LONGEST:,} characters")
    names = sorted(symbols, key=len, reverse=True)
    aliases = {name: f"_{index}" for index, name in enumerate(names)}
    pattern = "|".join(map(re.escape, names))
    # A name is not matched inside a longer word, nor where it is really a function being called.
    calls = "|".join(functions)
    plain = re.sub(rf"(?<![\w.])(?!(?:{calls})\()({pattern})(?!\w)", lambda m: aliases[m[1]], text)
    known = CONSTANTS | {aliases[name]: symbols[name] for name in names}
    try:
        tree = ast.parse(plain.replace("^", "**").replace("−", "-").strip(), mode="eval")
        expression = _built(tree.body, known, functions)
    except _UnknownName as error:
        raise InputError(
            f"{text!r} uses the unknown name {error}; the variables are {', '.join(symbols)} "
            f"and the functions {', '.join(name for name in functions if name.islower())}"
        ) from None
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"cannot read {text!r} as a formula; write it like 2*x^2 + sin(x), "
            f"with powers up to {HIGHEST_POWER}"
        ) from error
    if expression.has(sympy.zoo, sympy.oo, -sympy.oo, sympy.nan, sympy.I):
        raise InputError(f"{text!r} is not a real, finite formula; correct it")
    return expression


def formula_text(expression: sympy.Expr) -> str:
    """Text that reads back to the same expression, to the last bit of each number."""
    return str(_Exact().doprint(expression))


class _Exact(sympy.StrPrinter):  # type: ignore[misc]
    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))


class _UnknownName(Exception):
    pass


def _built(node: ast.expr, known: Mapping[str, Any], functions: Mapping[str, Any]) -> sympy.Expr:
    built = partial(_built, known=known, functions=functions)
    match node:
        case ast.Constant(value=int(value) | float(value)):
            result = sympy.Integer(value) if isinstance(value, int) else sympy.Float(value)
        case ast.Name(id=name) if name in known:
            result = known[name]
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in functions:
            result = functions[name](built(argument))
        case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if name not in functions:
            raise _UnknownName(repr(name))
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            result = built(operand) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            base, power = built(left), built(right)
            if power.is_number and abs(power) > HIGHEST_POWER:
                raise ValueError("too high a power")
            result = base**power
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            result = OPERATORS[type(op)](built(left), built(right))
        case _:
            raise ValueError("not arithmetic")
    # Towers of exact powers would take SymPy for ever.
    if any(max(abs(number.p), number.q) > 10**60 for number in result.atoms(sympy.Rational)):
        raise OverflowError("too large a number")
    if result.is_number and result.is_finite and abs(result) > 1e300:
        raise OverflowError("too large a number")
    return result
