import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from sincfit.support.errors import InputError
from sincfit.support.formulas import parse_formula

X, V, H = sympy.symbols("x v h")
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
        "(" * 900 + "x" + ")" * 900,
    ],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(InputError):
        parse_formula(text, NAMES)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"x019.+-*/^() ',", "sin(", "log(", "e", "x'"]), max_size=10))
def test_any_text_gives_an_expression_or_a_clear_error(pieces):
    try:
        assert parse_formula("".join(pieces), NAMES).free_symbols <= {X, V}
    except InputError as error:
        assert repr("".join(pieces)) in str(error)
