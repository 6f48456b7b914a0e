"""From the user's description of the model to the terms that each equation may hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
import sympy

from sincfit.dynamics.library import Library, Term, products
from sincfit.dynamics.variables import Variables
from sincfit.support.arrays import Floats, Mask
from sincfit.support.errors import InputError
from sincfit.support.options import as_count

USUAL_DEGREE, HIGHEST_DEGREE = 3, 10
MOST_COEFFICIENTS = 2500
# So that x is preferred to sin(x) where the data cannot tell them apart.
FUNCTION_DEGREE = 1.5
TRIG, EVERYTHING = "trig", "*"

Listing = Mapping[str, Sequence[str] | str]


@dataclass(frozen=True)
class Candidates:
    """Masks and coefficients are (states, terms)."""

    library: Library
    known: Floats
    required: Mask
    levels: list[Mask]  # the allowed terms, for each degree in turn
    degrees: Floats
    note: str | None


class Atoms:
    """Takes expressions apart into terms, and collects the functions that it meets."""

    def __init__(self, variables: Variables, functions: Sequence[sympy.Expr] = ()) -> None:
        self.variables, self.functions = variables, list(functions)

    def split(self, expression: sympy.Expr) -> tuple[float, Term]:
        """A product, as its number and its term."""
        symbols, atoms = self.variables.symbols, []
        number, rest = expression.as_independent(*symbols, as_Add=False)
        for factor in sympy.Mul.make_args(rest) if rest.free_symbols else ():
            base, power = factor.as_base_exp()
            if not (power.is_Integer and 0 < power <= HIGHEST_DEGREE):
                base, power = factor, 1
            if base not in symbols and base not in self.functions:
                self.functions.append(base)
            atoms += [[*symbols, *self.functions].index(base)] * int(power)
        if len(atoms) > HIGHEST_DEGREE:
            raise InputError(f"a term may have {HIGHEST_DEGREE} factors at most")
        return float(number), tuple(sorted(atoms))

    def term(self, text: str) -> Term:
        return self.split(self.variables.parse(text))[1]

    def sum(self, text: str) -> list[tuple[float, Term]]:
        expression = self.variables.parse(text)
        # Multiplying out lets a known term be recognised, but a long product would take for ever.
        if expression.count(sympy.Add) <= 8:
            expression = sympy.expand_mul(expression, deep=False)
        return [self.split(part) for part in sympy.Add.make_args(expression)]


def candidates(
    variables: Variables,
    degree: int | None,
    terms: Sequence[str] | str,
    explicit_time: bool,
    known: Mapping[str, str],
    require: Listing,
    forbid: Listing,
) -> Candidates:
    atoms, texts, measured = Atoms(variables), _listed(terms), len(variables.measured)
    factors = list(range(len(variables.names) - (not explicit_time)))
    cosines: list[int] = []
    for symbol in variables.symbols[:measured] if TRIG in texts else ():
        factors += atoms.split(sympy.sin(symbol))[1]
        cosines += atoms.split(sympy.cos(symbol))[1]
    factors += cosines
    top, note = _top_degree(degree, len(factors), measured)
    # cos² would only repeat 1 − sin².
    built = [
        term
        for each in range(top + 1)
        for term in products(sorted(factors), each)
        if all(term.count(cosine) < 2 for cosine in cosines)
    ]
    written = [atoms.term(text) for text in texts if text != TRIG]
    _check_size((len(built) + len(written)) * measured)
    fixed = [
        (row, *part) for row, text in _rows(variables, known, "known") for part in atoms.sum(text)
    ]
    fixed += [(row, 1.0, (measured + row,)) for row in range(measured * (variables.order - 1))]
    needed = [(row, atoms.term(text)) for row, text in _rows(variables, require, "require")]
    banned = [
        (row, None if text == EVERYTHING else atoms.term(text))
        for row, text in _rows(variables, forbid, "forbid")
    ]
    wanted = [*built, *written, *(term for *_, term in fixed + needed)]
    library = Library.holding(variables, atoms.functions, wanted)
    place, shape = library.place, (len(variables.states), len(library.terms))

    coefficients, required, allowed = np.zeros(shape), np.zeros(shape, bool), np.zeros(shape, bool)
    allowed[-measured:, [place[term] for term in built + written]] = True
    for row, number, term in fixed:
        coefficients[row, place[term]] += number
    for row, ban in banned:
        if ban is None or ban in place:
            allowed[row, slice(None) if ban is None else place[ban]] = False
    for row, term in needed:
        if (row, term) in banned or coefficients[row, place[term]]:
            raise InputError("a required term cannot also be forbidden or known; list it once")
        required[row, place[term]] = True
    allowed &= coefficients == 0

    lengths = np.array([1 if term in written else len(term) for term in library.terms])
    functions = np.array([sum(a >= len(variables.names) for a in term) for term in library.terms])
    degrees = np.where(
        [term in written for term in library.terms], 1, lengths + (FUNCTION_DEGREE - 1) * functions
    )
    levels = [allowed & (lengths <= each) | required for each in range(1, max(top, 1) + 1)]
    return Candidates(library, coefficients, required, levels, degrees, note)


def _top_degree(degree: int | None, factors: int, equations: int) -> tuple[int, str | None]:
    def size(top: int) -> int:
        return equations * comb(factors + top, top)

    if degree is not None:
        degree = as_count(degree, "degree", HIGHEST_DEGREE, least=0)
        _check_size(size(degree))
        return degree, None
    _check_size(size(2))
    if size(USUAL_DEGREE) <= MOST_COEFFICIENTS:
        return USUAL_DEGREE, None
    return 2, f"degree 3 was not searched: it would have {size(USUAL_DEGREE):,} coefficients"


def _check_size(coefficients: int) -> None:
    if coefficients > MOST_COEFFICIENTS:
        raise InputError(
            f"the library has {coefficients:,} coefficients, and {MOST_COEFFICIENTS:,} is the most "
            "that can be searched; lower the degree, or use fewer states or terms"
        )


def _listed(texts: Sequence[str] | str) -> list[str]:
    return (
        list(map(str, texts)) if np.iterable(texts) and not isinstance(texts, str) else [str(texts)]
    )


def _rows(variables: Variables, listing: Listing, option: str) -> list[tuple[int, str]]:
    """The row of each equation that is named, once for each formula given for it."""
    if not isinstance(listing, Mapping):
        raise InputError(f"{option} must map the names of states to formulas")
    rows = []
    for name, texts in listing.items():
        if name not in variables.measured:
            states = ", ".join(variables.measured)
            raise InputError(f"{option} names {name!r}, which is not among the states: {states}")
        row = variables.measured.index(name) + len(variables.states) - len(variables.measured)
        rows += [(row, text) for text in _listed(texts)]
    return rows
