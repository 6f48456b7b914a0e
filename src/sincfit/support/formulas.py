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
DEEPEST = 5  # SymPy's time multiplies with each tanh inside another.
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
    aliases = {name: f"_variable{index}" for index, name in enumerate(names)}
    pattern = "|".join(map(re.escape, names))
    # A name is not matched inside a longer word, nor where it is really a function being called.
    calls = "|".join(functions)
    plain = re.sub(rf"(?<![\w.])(?!(?:{calls})\()({pattern})(?!\w)", lambda m: aliases[m[1]], text)
    known = CONSTANTS | {aliases[name]: symbols[name] for name in names}
    try:
        expression = _built(_tree(plain), known, functions)
    except _UnknownName as error:
        raise InputError(
            f"{text!r} uses the unknown name {error}; the variables are {', '.join(symbols)} "
            f"and the functions {', '.join(name for name in functions if name.islower())}"
        ) from None
    except _NotReal:
        raise InputError(f"{text!r} is not a real, finite formula; correct it") from None
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"cannot read {text!r} as a formula; write it like 2*x^2 + sin(x), "
            f"with powers up to {HIGHEST_POWER} and functions at most {DEEPEST} deep"
        ) from error
    return expression


def formula_text(expression: sympy.Expr) -> str:
    """Text that reads back to the same expression, to the last bit of each number."""
    return str(_Exact().doprint(expression))


class _Exact(sympy.StrPrinter):  # type: ignore[misc]
    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))


class _UnknownName(Exception):
    pass


class _NotReal(Exception):
    pass


def _tree(text: str) -> ast.expr:
    if "#" in text:
        raise ValueError("Python would drop the rest as a comment")
    tree = ast.parse(text.replace("^", "**").replace("−", "-").strip(), mode="eval").body
    if _depth(tree) > DEEPEST:
        raise ValueError("too deep")
    return tree


def _depth(node: ast.AST) -> int:
    """The most functions that stand inside one another."""
    return isinstance(node, ast.Call) + max(map(_depth, ast.iter_child_nodes(node)), default=0)


def _built(node: ast.expr, known: Mapping[str, Any], functions: Mapping[str, Any]) -> sympy.Expr:
    built = partial(_built, known=known, functions=functions)
    match node:
        case ast.Constant(value=int(value) | float(value)) if not isinstance(value, bool):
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
            _check_power(power)
            result = base**power
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            result = OPERATORS[type(op)](built(left), built(right))
        case _:
            raise ValueError("not arithmetic")
    _check_numbers(result)
    for merged in result.atoms(sympy.Pow):  # x^20*x^20 would be saved in a form that is refused.
        _check_power(merged.exp)
    return result


def _check_power(power: sympy.Expr) -> None:
    if power.is_number and abs(power) > HIGHEST_POWER:
        raise ValueError("too high a power")


def _check_numbers(part: sympy.Expr) -> None:
    """Every part is checked, as SymPy can take for ever over powers of huge or complex numbers."""
    if part.has(sympy.zoo, sympy.oo, -sympy.oo, sympy.nan, sympy.I):
        raise _NotReal
    value = complex(part) if part.is_number else 0
    if value.imag:
        raise _NotReal
    sizes = [abs(value), *map(abs, part.atoms(sympy.Float))]
    digits = [max(abs(number.p), number.q) for number in part.atoms(sympy.Rational)]
    if max(sizes) > 1e300 or max(digits, default=0) > 10**60:
        raise OverflowError("too large a number")
