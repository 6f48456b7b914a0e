"""The terms that equations may be made of, and the right-hand side for given coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy

from sincfit.dynamics.variables import Variables
from sincfit.support.arrays import Floats, Ints

# A product of atoms, as their indices in rising order. The constant is ().
Term = tuple[int, ...]


@dataclass(frozen=True)
class Library:
    """The atoms are the variables, then some functions of them.

    With each term the library also holds every term with one atom fewer. So derivatives by an atom
    are combinations of terms, and each term is one multiplication away from an earlier one.
    """

    variables: Variables
    functions: tuple[sympy.Expr, ...]
    terms: tuple[Term, ...]
    centre: tuple[float, ...] = ()  # taken off the variables where they are factors themselves

    @classmethod
    def holding(
        cls, variables: Variables, functions: Sequence[sympy.Expr], wanted: Sequence[Term]
    ) -> "Library":
        terms: set[Term] = {()}
        waiting = set(wanted)
        while waiting:
            terms |= waiting
            waiting = {t[:i] + t[i + 1 :] for t in waiting for i in range(len(t))} - terms
        return cls(variables, tuple(functions), tuple(sorted(terms, key=lambda t: (len(t), t))))

    @cached_property
    def place(self) -> dict[Term, int]:
        return {term: index for index, term in enumerate(self.terms)}

    def expression(self, term: Term) -> sympy.Expr:
        atoms = self.variables.symbols + self.functions
        return sympy.Mul(*(atoms[index] for index in term))

    def evaluate(self, values: Floats) -> tuple[Floats, Floats]:
        """The terms (terms, n) at the variables' values (variables, n).

        Also returns the functions' derivatives by the states, as (functions, states, n).
        """
        count, states = len(self.functions), len(self.variables.states)
        functions = np.empty((count * (1 + states), values.shape[1]))
        for row, result in zip(functions, self._functions(*values), strict=True):
            row[:] = result
        if self.centre:
            values = values - np.array(self.centre)[:, None]
        atoms = np.vstack([values, functions[:count]]) if count else values
        columns = np.empty((len(self.terms), values.shape[1]))
        columns[0] = 1
        for level, parents, factors in self._levels:
            np.multiply(columns[parents], atoms[factors], out=columns[level])
        return columns, functions[count:].reshape(count, states, values.shape[1])

    def by_atoms(self, coefficients: Floats) -> Floats:
        """The coefficients (equations, atoms, terms) of derivatives by each state and function."""
        atoms, terms, lower = self._lowerings
        result = np.zeros((len(coefficients), len(self._moving_atoms), len(self.terms)))
        np.add.at(result.transpose(1, 2, 0), (atoms, lower), coefficients[:, terms].T)
        return result

    @cached_property
    def _moving_atoms(self) -> list[int]:
        first = len(self.variables.names)
        return [*range(len(self.variables.states)), *range(first, first + len(self.functions))]

    @cached_property
    def _lowerings(self) -> tuple[Ints, Ints, Ints]:
        moving = {atom: index for index, atom in enumerate(self._moving_atoms)}
        rows = [
            (moving[atom], index, self.place[term[:i] + term[i + 1 :]])
            for index, term in enumerate(self.terms)
            for i, atom in enumerate(term)
            if atom in moving
        ]
        atoms, terms, lower = np.array(rows, np.intp).reshape(-1, 3).T
        return atoms, terms, lower

    @cached_property
    def _levels(self) -> list[tuple[slice, Ints, Ints]]:
        levels = []
        for degree in range(1, len(self.terms[-1]) + 1):
            terms = [term for term in self.terms if len(term) == degree]
            first = self.place[terms[0]]
            parents = np.array([self.place[term[:-1]] for term in terms])
            levels.append(
                (slice(first, first + len(terms)), parents, np.array([t[-1] for t in terms]))
            )
        return levels

    @cached_property
    def _functions(self) -> Callable[..., list[Any]]:
        if not self.functions:
            return lambda *values: []
        states = self.variables.symbols[: len(self.variables.states)]
        slopes = [
            function.diff(state).replace(sympy.DiracDelta, lambda *_: 0)
            for function in self.functions
            for state in states
        ]
        return self.variables.compiled([*self.functions, *slopes])


class Field:
    """The right-hand side: `coefficients` has a row for each state and a column for each term."""

    def __init__(self, library: Library, coefficients: Floats) -> None:
        self.library, self.coefficients = library, coefficients
        self._by_atoms = library.by_atoms(coefficients).reshape(-1, len(library.terms))

    def rates(self, states: Floats, drive: Floats) -> Floats:
        """For states (states, n), and the inputs and time (inputs + 1, n)."""
        return self.coefficients @ self.library.evaluate(np.concatenate([states, drive]))[0]

    def linearised(self, states: Floats, drive: Floats) -> tuple[Floats, Floats, Floats]:
        """The rates, their Jacobian (n, states, states) and the terms (terms, n)."""
        columns, slopes = self.library.evaluate(np.concatenate([states, drive]))
        count, n = states.shape
        by_atoms = (columns.T @ self._by_atoms.T).reshape(n, count, -1)
        jacobian = by_atoms[..., :count]
        if len(slopes):
            jacobian = jacobian + by_atoms[..., count:] @ slopes.transpose(2, 0, 1)
        return self.coefficients @ columns, jacobian, columns


def products(atoms: Sequence[int], degree: int) -> list[Term]:
    """Every product of exactly `degree` of the atoms."""
    return list(combinations_with_replacement(atoms, degree))
