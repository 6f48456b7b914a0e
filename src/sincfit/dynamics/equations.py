"""A system of differential equations: printing it, and running it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from sincfit.dynamics.inputs import exact_inputs
from sincfit.dynamics.integration import integrated
from sincfit.dynamics.variables import Variables
from sincfit.support.arrays import Floats, as_floats, as_named_floats
from sincfit.support.errors import InputError

Inputs = Callable[[float], ArrayLike] | ArrayLike | None


@dataclass(frozen=True)
class Summand:
    coefficient: float
    term: sympy.Expr
    error: float = 0.0  # the standard error; 0 for a coefficient that was given


@dataclass(frozen=True, repr=False)
class Equations:
    """For each measured state, the sum that gives its derivative of the system's order."""

    variables: Variables
    sides: tuple[tuple[Summand, ...], ...]
    held: tuple[bool, ...] = ()  # whether each input keeps its value between samples

    def expressions(self) -> dict[str, sympy.Expr]:
        named = map(self.variables.named, self._sums)
        return dict(zip(self.variables.measured, named, strict=True))

    def lines(self, *, errors: bool = True) -> Iterator[str]:
        marks = "'" * self.variables.order
        for name, side in zip(self.variables.measured, self.sides, strict=True):
            parts = [(s, term_text(self.variables.named(s.term, printed=True))) for s in side]
            yield f"{name}{marks} = " + _joined(parts, "({} ± {})" if errors else None, str)

    def latex(self) -> str:
        count, order = len(self.variables.measured), self.variables.order
        names = [_latex_name(name) for name in self.variables.names]
        names[count : count * order] = [rf"\dot{{{name}}}" for name in names[: count * (order - 1)]]
        spelling = dict(zip(self.variables.symbols, names, strict=True))
        rows = []
        for name, side in zip(names, self.sides, strict=False):
            parts = [
                (s, _bracketed(s.term, sympy.latex(s.term, symbol_names=spelling))) for s in side
            ]
            total = _joined(parts, r"({} \pm {})", _latex_number)
            rows.append(rf"\{'d' * order}ot{{{name}}} &= {total}")
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def rhs(self, inputs: Callable[[float], ArrayLike] | None = None) -> Callable[..., Floats]:
        """f(t, x) for `solve_ivp`. At order 2, x is the positions and then the velocities."""
        names, function = self.variables.inputs, self._function
        if names and inputs is None:
            raise InputError(f"these equations need their inputs: {', '.join(names)}")

        def rates(t: float, x: ArrayLike) -> Floats:
            drive = np.atleast_1d(inputs(t)) if inputs and names else ()
            if len(drive) != len(names):
                raise InputError(f"inputs must give {len(names)} values, not {len(drive)}")
            return np.array(function(*np.asarray(x, float).flat, *drive, t), float)

        return rates

    def simulate(
        self, x0: ArrayLike, t: ArrayLike, *, inputs: Inputs = None, scale: Floats | None = None
    ) -> Floats:
        """The states at the times, starting from `x0` at the first. `scale` is their usual size."""
        states = self.variables.states
        start, times = np.atleast_1d(as_named_floats(x0, "x0", states)), as_floats(t, "t")
        if start.shape != (len(states),) or not np.isfinite(start).all():
            raise InputError(f"the start must be {len(states)} finite numbers: {', '.join(states)}")
        direction = np.sign(times[-1] - times[0]) if times.ndim == 1 and len(times) else np.nan
        if (
            not np.isfinite(direction)
            or not np.all(direction * np.diff(times) >= 0)
            or (not direction and np.ptp(times))
        ):
            raise InputError("t must be a list of finite times, in rising or in falling order")
        size = np.maximum(np.abs(start), 1 if scale is None else scale)
        if inputs is not None and not callable(inputs):
            values = as_named_floats(inputs, "inputs", self.variables.inputs)
            inputs = exact_inputs(times, np.atleast_1d(values), self.held)
        rates = self.rhs(inputs)
        # Inputs may change at any sample, so no step may pass over one.
        longest = np.abs(np.diff(times)).max(initial=0) if self.variables.inputs else 0
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return integrated(rates, start, times, size, longest)

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    @cached_property
    def _sums(self) -> list[sympy.Expr]:
        return [
            sympy.Add(*(sympy.Float(s.coefficient) * s.term for s in side)) for side in self.sides
        ]

    @cached_property
    def _function(self) -> Callable[..., list[Any]]:
        count = len(self.variables.measured)
        velocities = self.variables.symbols[count : count * self.variables.order]
        return self.variables.compiled([*velocities, *self._sums])

    def __getstate__(self) -> dict[str, Any]:
        """Compiled functions cannot be pickled, and are quickly made again."""
        return {"variables": self.variables, "sides": self.sides, "held": self.held}


def term_text(term: sympy.Expr) -> str:
    text = sympy.sstr(term, full_prec=False).replace("**", "^").replace("Abs(", "abs(")
    return _bracketed(term, text)


def _bracketed(term: sympy.Expr, text: str) -> str:
    return "" if term == 1 else f"({text})" if term.is_Add else text


def _joined(
    parts: Sequence[tuple[Summand, str]], with_error: str | None, spelt: Callable[[str], str]
) -> str:
    """Each coefficient has as many digits as its standard error warrants."""
    text = ""
    for summand, term in parts:
        size, error = abs(summand.coefficient), summand.error
        digits = (
            int(np.clip(np.floor(np.log10(size or 1)) - np.floor(np.log10(error)) + 2, 2, 7))
            if error
            else 7
        )
        number = spelt(f"{size:.{digits if with_error else min(digits, 4)}g}")
        if error and with_error:
            number = with_error.format(number, spelt(f"{error:.2g}"))
        sign = "-" if summand.coefficient < 0 else "+"
        text += f" {sign} " + (
            term if term and number == "1" and not error else f"{number} {term}".rstrip()
        )
    return text.removeprefix(" + ").replace(" - ", "-", int(text.startswith(" - "))) or "0"


def _latex_number(text: str) -> str:
    mantissa, _, power = text.partition("e")
    return rf"{mantissa} \times 10^{{{int(power)}}}" if power else text


def _latex_name(name: str) -> str:
    """SymPy's spelling of a plain name such as theta_1; anything else is kept as text."""
    if name.isascii() and name.replace("_", "").isalnum():
        return str(sympy.latex(sympy.Symbol(name)))
    escaped = "".join(rf"\symbol{{{ord(c)}}}" if c in "\\{}$&#^_%~<>" else c for c in name)
    return rf"\text{{{escaped}}}"
