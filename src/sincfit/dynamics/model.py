"""The result of `sincfit.discover`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from sincfit.dynamics.equations import Equations, Inputs, Summand, term_text
from sincfit.dynamics.variables import Variables
from sincfit.dynamics.verdict import Rival, Verdict
from sincfit.support.arrays import Floats
from sincfit.support.formulas import formula_text, parse_formula
from sincfit.support.modelfiles import ModelFile, write_model


@dataclass(frozen=True)
class Run:
    """One record, row for row as it was given, with what the model makes of it."""

    t: Floats
    measured: Floats  # NaN where missing or set aside
    states: Floats
    derivatives: Floats
    forecast: (
        Floats  # rows of a time and the states there, from free runs through held-out stretches
    )


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Differential equations found in records. Print it, simulate it, plot it or save it.

    In a system of order 2, states are the positions and then their velocities, `NAME_d1`.
    """

    system: Equations
    verdict: Verdict  # how far to trust the equations
    runs: tuple[Run, ...]
    noise: dict[str, float]  # the deviation of each state's measurements
    notes: tuple[str, ...]  # what was chosen or set aside on the way
    several: bool  # whether the records came as a list

    @property
    def equations(self) -> dict[str, sympy.Expr]:
        """For each state, the right-hand side in the user's names and units."""
        return self.system.expressions()

    @property
    def coefficients(self) -> dict[str, dict[sympy.Expr, float]]:
        """For each state, the coefficient of each term."""
        return self._by_term(lambda summand: summand.coefficient)

    @property
    def standard_errors(self) -> dict[str, dict[sympy.Expr, float]]:
        """Given the choice of terms. Known coefficients have 0."""
        return self._by_term(lambda summand: summand.error)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the states, in the order that `simulate` takes and returns them."""
        return self.system.variables.states

    @property
    def states(self) -> Floats | list[Floats]:
        """The refined states at the records' times: an array, or a list if a list was given."""
        return self._each([run.states for run in self.runs])

    @property
    def derivatives(self) -> Floats | list[Floats]:
        """Those of `states`, from the equations."""
        return self._each([run.derivatives for run in self.runs])

    @property
    def scale(self) -> Floats:
        """The largest size that each state reached, which sets the integrator's tolerance."""
        sizes = np.abs(np.nan_to_num(np.vstack([run.states for run in self.runs]))).max(axis=0)
        return np.where(sizes > 0, sizes, 1)

    def rhs(
        self, t: float, x: ArrayLike, inputs: Callable[[float], ArrayLike] | None = None
    ) -> Floats:
        """The derivatives, for `solve_ivp(model.rhs, ...)`; pass inputs as `args=(function,)`."""
        return self.system.rhs(inputs)(t, x)

    def simulate(self, x0: ArrayLike, t: ArrayLike, *, inputs: Inputs = None) -> Floats:
        """The states (len(t), states) from `x0` at `t[0]`.

        `inputs` is a function of time, or their values at `t`. If the solution blows up, this
        raises `SimulationError`, whose `time` says when.
        """
        return self.system.simulate(x0, t, inputs=inputs, scale=self.scale)

    def to_latex(self) -> str:
        """The equations and their standard errors, as an `aligned` environment."""
        return self.system.latex()

    def to_json(self) -> str:
        """The equations, their standard errors and the verdict, for other programs."""
        verdict, variables = self.verdict, self.system.variables
        report = {
            "order": variables.order,
            "inputs": variables.inputs,
            **_described(self.system),
            "noise": self.noise,
            "verdict": vars(verdict)
            | {name: getattr(verdict, name) for name in ("level", "at_noise_level", "reasons")}
            | {"rivals": [_described(r.equations) | {"gap": r.gap} for r in verdict.rivals]},
            "notes": self.notes,
        }
        return json.dumps(report, indent=2)

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw the data against the model: a row for each state, a column for each record."""
        from sincfit.dynamics.plotting import plot_model

        return plot_model(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its records to a file that `sincfit.load` opens."""
        variables = self.system.variables
        rivals = [{"sides": _packed(r.equations), "gap": r.gap} for r in self.verdict.rivals]
        settings = {
            "variables": [variables.measured, variables.inputs, variables.order],
            "sides": _packed(self.system),
            "held": self.system.held,
            "verdict": vars(self.verdict) | {"rivals": rivals},
            "runs": len(self.runs),
            "noise": self.noise,
            "notes": self.notes,
            "several": self.several,
        }
        arrays = {
            f"{i}.{name}": a for i, run in enumerate(self.runs) for name, a in vars(run).items()
        }
        write_model(path, ModelFile("equations", settings, arrays))

    @classmethod
    def from_file(cls, model: ModelFile) -> "Model":
        settings, (measured, inputs, order) = model.settings, model.settings["variables"]
        variables, held = Variables(tuple(measured), tuple(inputs), order), tuple(settings["held"])
        verdict: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in settings["verdict"].items()
        }
        verdict["rivals"] = tuple(
            Rival(_unpacked(variables, r["sides"], held), r["gap"]) for r in verdict["rivals"]
        )
        runs = [
            Run(**{name: model.arrays[f"{index}.{name}"] for name in Run.__annotations__})
            for index in range(settings["runs"])
        ]
        system, notes = _unpacked(variables, settings["sides"], held), tuple(settings["notes"])
        return cls(
            system, Verdict(**verdict), tuple(runs), settings["noise"], notes, settings["several"]
        )

    def __repr__(self) -> str:
        noise = ", ".join(f"{name} {size:.3g}" for name, size in self.noise.items())
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([repr(self.system), "", f"Noise: {noise}", repr(self.verdict), *notes])

    def _repr_latex_(self) -> str:
        return f"$${self.to_latex()}$$\n\nVerdict: {self.verdict.level}"

    def _each(self, arrays: list[Floats]) -> Floats | list[Floats]:
        return arrays if self.several else np.vstack(arrays)

    def _by_term(self, read: Callable[[Summand], float]) -> dict[str, dict[sympy.Expr, float]]:
        variables = self.system.variables
        sides = zip(variables.measured, self.system.sides, strict=True)
        return {name: {variables.named(s.term): read(s) for s in side} for name, side in sides}


def _described(system: Equations) -> dict[str, Any]:
    variables = system.variables
    terms = {
        name: [
            {
                "term": term_text(variables.named(s.term)) or "1",
                "coefficient": s.coefficient,
                "standard_error": s.error,
            }
            for s in side
        ]
        for name, side in zip(variables.measured, system.sides, strict=True)
    }
    return {
        "equations": {name: formula_text(e) for name, e in system.expressions().items()},
        "terms": terms,
    }


def _packed(system: Equations) -> list[list[tuple[float, str, float]]]:
    return [[(s.coefficient, formula_text(s.term), s.error) for s in side] for side in system.sides]


def _unpacked(variables: Variables, sides: list[list[Any]], held: tuple[bool, ...]) -> Equations:
    """Terms are read by the same parser as users' formulas, so nothing in the file is executed."""
    symbols = {symbol.name: symbol for symbol in variables.symbols}
    if len(sides) != len(variables.measured):
        raise ValueError("the equations do not match the states")
    return Equations(
        variables,
        tuple(
            tuple(Summand(float(c), parse_formula(term, symbols), float(e)) for c, term, e in side)
            for side in sides
        ),
        held,
    )
