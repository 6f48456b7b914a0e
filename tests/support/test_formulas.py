import math
import operator

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from sincfit.support.errors import InputError
from sincfit.support.formulas import formula_text, parse_formula

X, V, H = sympy.symbols("x v h", real=True)
NAMES = {"x": X, "x'": V, "Height (m)": H}


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        ("2*x^2 − exp(-x)/3", 2 * X**2 - sympy.exp(-X) / 3),
        (" abs(x')*x' ", abs(V) * V),
        ("sin(pi*Height (m))", sympy.sin(sympy.pi * H)),
    ],
)
def test_formulas(text, expression):
    assert parse_formula(text, NAMES) == expression


@pytest.mark.parametrize(
    "text",
    [
        "open('f', 'w')",
        "x.real",
        "[x]",
        "lambda: x",
        "x; x",
        "2x",
        "",
        "9^9^9",
        "((9^20)^20)^20",
        "1/0",
        "sqrt(-1)",
        "exp(exp(exp(9)))",
        "sin(x, x)",
        "(-8)^(1/3)",
        "log(1 - 0.5^((-2.5)^E))",
        "(1e300*x)^2",
        "x^20*x^20",
        "x # + 1",
        "True*x",
        "_0",
        "tanh(" * 30 + "x" + ")" * 30,
        "(" * 900 + "x" + ")" * 900,
    ],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(InputError):
        parse_formula(text, NAMES)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"x019.+-*/^() ',", "sin(", "log(", "e", "x'"]), max_size=10))
def test_any_text_gives_an_expression_or_a_clear_error(pieces):
    try:
        assert parse_formula("".join(pieces), NAMES).free_symbols <= {X, V}
    except InputError as error:
        assert repr("".join(pieces)) in str(error)


# Each is some text and its value at POINT. They stay small and real.
POINT = {X: 0.7, V: -0.3, H: 1.9}
LEAVES = [*((name, POINT[symbol]) for name, symbol in NAMES.items()), ("pi", math.pi)]
LEAVES += [("2", 2), (".5", 0.5), ("1e-1", 0.1), ("3.", 3)]
UNARY = {
    **{f"{sign}({{}})": operator.neg for sign in "-−"},
    **{f"({{}}){power}2": lambda a: a * a for power in ("^", "**", " ^ ")},
    "1/(1 + abs({}))": lambda a: 1 / (1 + abs(a)),
    "sin ( {} )": math.sin,
    "ln(2 + cos({}))": lambda a: math.log(2 + math.cos(a)),
}
BINARY = {"{}+{}": operator.add, "{} - ({})": operator.sub, "({})*({})": operator.mul}


def applied(forms, *operands):
    def joined(form, *parts):
        texts, values = zip(*parts, strict=True)
        return form.format(*texts), forms[form](*values)

    return st.builds(joined, st.sampled_from(list(forms)), *operands)


def formulas(depth):
    if not depth:
        return st.sampled_from(LEAVES)
    inner = formulas(depth - 1)
    return inner | applied(BINARY, inner, inner) | applied(UNARY, inner)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(applied(BINARY, formulas(2), formulas(2)))
def test_a_formula_has_its_value_and_keeps_it_as_text(formula):
    text, value = formula
    expression = parse_formula(text, NAMES)
    again = parse_formula(formula_text(expression), {str(symbol): symbol for symbol in POINT})
    for each in (expression, again):
        assert float(each.subs(POINT)) == pytest.approx(value, abs=1e-9)
