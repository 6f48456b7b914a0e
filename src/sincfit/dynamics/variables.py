"""The variables of a system: its states, then its inputs, then time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from sincfit.support.errors import InputError
from sincfit.support.formulas import parse_formula


@dataclass(frozen=True)
class Variables:
    """Formulas are kept in symbols v0, v1, …, so that users' names never reach generated code.

    In a system of order 2 the states are the measured positions, then their velocities.
    """

    measured: tuple[str, ...]
    inputs: tuple[str, ...] = ()
    order: int = 1

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names) or not all(map(str.strip, self.names)):
            raise InputError(f"names must be distinct and not empty, but are {self.names[:-1]}")

    @cached_property
    def states(self) -> tuple[str, ...]:
        velocities = [f"{name}_d1" for name in self.measured] if self.order == 2 else []
        return (*self.measured, *velocities)

    @cached_property
    def names(self) -> tuple[str, ...]:
        taken = (*self.states, *self.inputs)
        return (*taken, next(name for name in ("t", "time", "time_") if name not in taken))

    @cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        return tuple(sympy.Symbol(f"v{index}", real=True) for index in range(len(self.names)))

    @cached_property
    def printed_names(self) -> tuple[str, ...]:
        count = len(self.measured)
        velocities = [f"{name}'" for name in self.measured] if self.order == 2 else []
        return (*self.measured, *velocities, *self.names[count * self.order :])

    def parse(self, text: str) -> sympy.Expr:
        spellings = zip(self.names + self.printed_names, self.symbols * 2, strict=True)
        return parse_formula(text, dict(spellings))

    def named(self, expression: sympy.Expr, *, printed: bool = False) -> sympy.Expr:
        """In plain symbols of the user's names."""
        names = map(sympy.Symbol, self.printed_names if printed else self.names)
        return expression.xreplace(dict(zip(self.symbols, names, strict=True)))

    def compiled(self, expressions: Sequence[sympy.Expr]) -> Callable[..., list[Any]]:
        """A NumPy function of all the variables."""
        function: Callable[..., list[Any]] = sympy.lambdify(self.symbols, expressions, "numpy")
        return function
