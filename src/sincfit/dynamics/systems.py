"""The systems of the sinc paper's experiments, and made-up measurements of any system.

The paper misprints Lorenz's third equation, and seven of the 14-mode system's. These are the
corrected ones: the 14 modes come from projecting the convection equations, with σ = 10.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sincfit.dynamics.candidates import Atoms
from sincfit.dynamics.equations import Equations, Summand
from sincfit.dynamics.library import Library
from sincfit.dynamics.model import Model
from sincfit.dynamics.variables import Variables
from sincfit.signals.inputs import MAX_SAMPLES
from sincfit.support.arrays import Floats, as_positive
from sincfit.support.errors import InputError

# For each state, in units of a = 1/√2: the quadratic terms, and the coupling to its partner.
# Then its damping. The Rayleigh number R is 6.75 × 45.92.
_CONVECTION = {
    "p11": ("-7/3*p13*p22 - 17/6*p13*p24 - 1/3*p31*p22 - 9/2*p33*p24 + 20/3*t11", 15),
    "p13": ("-9/19*p11*p22 + 33/38*p11*p24 + 2/19*p31*p22 - 125/38*p31*p24 + 20/19*t13", 95),
    "p22": ("4/3*p11*p13 - 2/3*p11*p31 - 4/3*p13*p31 + 10/3*t22", 60),
    "p31": ("9/11*p11*p22 + 14/11*p13*p22 + 85/22*p13*p24 + 60/11*t31", 55),
    "p33": ("11/6*p11*p24 + 20/9*t33", 135),
    "p24": ("-2/9*p11*p13 - p11*p33 + 5/9*p13*p31 + 10/9*t24", 180),
    "t11": (
        "p11*t02 + p13*t22 - 1/2*p13*t24 - p13*t02 + 2*p13*t04 + p22*t13 + p22*t31 + p31*t22"
        " + 3/2*p33*t24 - 1/2*p24*t13 + 3/2*p24*t33 + R*p11",
        1.5,
    ),
    "t13": (
        "-p11*t22 + 1/2*p11*t24 - p11*t02 + 2*p11*t04 - p22*t11 - 2*p22*t31 - 2*p31*t22"
        " + 5/2*p31*t24 + 1/2*p24*t11 + 5/2*p24*t31 + R*p13",
        9.5,
    ),
    "t22": (
        "p11*t13 - p11*t31 - p13*t11 + 2*p13*t31 + 4*p22*t04 - p31*t11 + 2*p31*t13 - 2*p24*t02"
        " + 2*R*p22",
        6,
    ),
    "t31": (
        "p11*t22 - 2*p13*t22 + 5/2*p13*t24 - p22*t11 + 2*p22*t13 + 3*p31*t02 - 3*p33*t02"
        " + 6*p33*t04 - 5/2*p24*t13 + 3*R*p31",
        5.5,
    ),
    "t33": ("3/2*p11*t24 - 3*p31*t02 + 6*p31*t04 - 3/2*p24*t11 + 3*R*p33", 13.5),
    "t24": (
        "-1/2*p11*t13 - 3/2*p11*t33 + 1/2*p13*t11 - 5/2*p13*t31 - 2*p22*t02 - 5/2*p31*t13"
        " - 3/2*p33*t11 + 2*R*p24",
        18,
    ),
    "t02": (
        "-1/2*p11*t11 + 1/2*p11*t13 + 1/2*p13*t11 + p22*t24 + p24*t22 - 3/2*p31*t31"
        " + 3/2*p31*t33 + 3/2*p33*t31",
        4,
    ),
    "t04": ("-p11*t13 - p13*t11 - 2*p22*t22 - 3*p31*t33 - 3*p33*t31", 16),
}


@dataclass(frozen=True)
class Setup:
    """Equations, with a start and times for when the user gives none."""

    equations: Equations
    start: Sequence[float]
    origin: float
    duration: float
    step: float
    scale: Floats | None = None

    @classmethod
    def like_first_record(cls, model: Model) -> "Setup":
        run = model.runs[0]
        known = np.isfinite(run.states).all(axis=1)
        if not known.any():
            raise InputError("the model has no refined state to start from; discover it again")
        start = run.states[known][np.argmin(run.t[known])].tolist()
        return cls(model.system, start, 0, 0, 0, model.scale).over(run.t[known])

    def over(self, t: Floats) -> "Setup":
        times = np.unique(t)
        step = float(np.median(np.diff(times)))
        return replace(self, origin=float(times[0]), duration=float(np.ptp(times)), step=step)

    def grid(self, duration: float | None, step: float | None, points: int | None) -> Floats:
        """Even times, from any two of the three."""
        given = {"the duration": duration, "the step": step, "the number of points": points}
        for name, value in given.items():
            if value is not None:
                as_positive(value, name)
        if None not in given.values():
            raise InputError("a duration, a step and a number of points are one too many; give two")
        duration = duration or self.duration
        step = step or (duration / max(points - 1, 1) if points else self.step)
        count = points or duration / step + 1 + 1e-6
        if count > MAX_SAMPLES:
            raise InputError(f"that would be over {MAX_SAMPLES:,} samples; ask for fewer")
        return self.origin + step * np.arange(int(count), dtype=np.float64)


@dataclass(frozen=True)
class System:
    """Right-hand sides as text, with a start and a sampling that show the system well."""

    sides: dict[str, str]
    start: tuple[float, ...]
    duration: float
    step: float

    def equations(self) -> Equations:
        variables = Variables(tuple(self.sides))
        atoms = Atoms(variables)
        sums = [atoms.sum(text) for text in self.sides.values()]
        library = Library.holding(variables, atoms.functions, [])
        sides = [tuple(Summand(c, library.expression(term)) for c, term in parts) for parts in sums]
        return Equations(variables, tuple(sides))

    def setup(self) -> Setup:
        return Setup(self.equations(), self.start, 0, self.duration, self.step)


SYSTEMS = {
    "lorenz": System(
        {"x": "10*(y - x)", "y": "28*x - y - x*z", "z": "x*y - 8/3*z"}, (-8, 7, 27), 10, 0.01
    ),
    "rossler": System(
        {"x": "-y - z", "y": "x + 0.2*y", "z": "0.2 + z*(x - 5.7)"}, (1, 1, 1), 100, 0.1
    ),
    "van-der-pol": System({"x": "x - x^3/3 - y", "y": "x"}, (2, 0), 30, 0.03),
    "chen": System(
        {"x": "5*x - y*z", "y": "-10*y + x*z", "z": "-0.38*z + x*y/3"}, (5, 10, 10), 20, 0.02
    ),
    "duffing": System({"x": "y", "y": "x - x^3 - 0.3*y + 0.5*cos(1.2*t)"}, (1, 0), 100, 0.1),
    "limit-cycle": System(
        {"x": "x - y - x*(x^2 + y^2)", "y": "x + y - y*(x^2 + y^2)"}, (0.1, 0), 20, 0.02
    ),
    "lorenz14": System(
        {
            name: f"({driving.replace('R', '309.96')})/sqrt(2) - {damping}*{name}"
            for name, (driving, damping) in _CONVECTION.items()
        },
        (1,) * 14,
        5,
        0.002,
    ),
}


@dataclass(frozen=True)
class Sampling:
    """How a made-up experiment measures a system."""

    noise: float = 0.0  # a deviation, or the half-width if uniform
    relative: bool = False  # whether that is a share of each state's deviation
    uniform: bool = False
    keep: float = 1.0  # the share of the times that is kept, at random
    random_times: bool = False

    def __post_init__(self) -> None:
        if self.noise:
            as_positive(self.noise, "the noise")
        if not 0 < self.keep <= 1:
            raise InputError(f"the share to keep must be above 0 and at most 1, not {self.keep}")

    def times(self, grid: Floats, rng: np.random.Generator) -> Floats:
        """The first time always stays, since the start belongs to it."""
        later = (
            np.sort(rng.uniform(grid[0], grid[-1], len(grid) - 1))
            if self.random_times
            else grid[1:]
        )
        return np.append(grid[0], later[rng.random(len(later)) < self.keep])

    def measured(self, states: Floats, rng: np.random.Generator) -> Floats:
        draws = (
            rng.uniform(-1, 1, states.shape) if self.uniform else rng.standard_normal(states.shape)
        )
        return states + self.noise * (states.std(axis=0) if self.relative else 1) * draws
