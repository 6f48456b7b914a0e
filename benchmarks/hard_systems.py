"""Equation recovery where it is hard: aliasing, heavy noise, 14 states, and a million samples.

Usage: python hard_systems.py [paper | heavy_noise | convection | long_record | wrong_library ...]
"""

import json
import sys
import time
import warnings
from collections import Counter

import numpy as np
import sympy
from common import data_file, run
from equations import System, miss, odebench, records, terms_of

import sincfit
from sincfit.dynamics.systems import SYSTEMS


def attempt(name: str, t, x) -> tuple[bool, sincfit.Model, float]:
    """Whether exactly the true terms were found, the model, and the seconds that it took."""
    system, start = SYSTEMS[name], time.process_time()
    model = sincfit.discover(t, x, names=list(system.sides))
    truth = terms_of(list(system.equations().expressions().values()))
    wrong, _ = miss(terms_of(list(model.equations.values())), truth)
    return not wrong, model, time.process_time() - start


def over_seeds(name: str, t: np.ndarray, x: np.ndarray, noise: float, seeds: int) -> None:
    draws = [np.random.default_rng(seed).standard_normal(x.shape) for seed in range(seeds)]
    exact, models, seconds = zip(*(attempt(name, t, x + noise * d) for d in draws), strict=True)
    missed = [model.verdict.level for model, right in zip(models, exact, strict=True) if not right]
    print(
        f"{name}, noise {noise:.3g}: exact in {sum(exact)} of {seeds}, median "
        f"{np.median(seconds):.1f} s; verdicts on the rest: {', '.join(missed) or 'none'}"
    )


def paper() -> None:
    """The sinc paper's setting: 1,000 samples at step 0.1."""
    t = 0.1 * np.arange(1000)
    for name in "lorenz", "rossler":
        x = SYSTEMS[name].equations().simulate(SYSTEMS[name].start, t)
        for noise in 0.1, 0.5, 1:
            over_seeds(name, t, x, noise, 10)


def heavy_noise() -> None:
    """Noise of 30% of the pooled deviation."""
    t = 0.01 * np.arange(1000)
    x = SYSTEMS["lorenz"].equations().simulate([-8, 8, 27], t)
    over_seeds("lorenz", t, x, 0.3 * x.std(), 20)


def convection() -> None:
    """The 14-mode system: 16 runs of 100 samples at step 0.001, from random starts, 1% noise."""
    system, rng = SYSTEMS["lorenz14"].equations(), np.random.default_rng(0)
    spread = system.simulate(np.ones(14), np.linspace(0, 10, 1000)).std(axis=0)
    # On the attractor the strongly damped modes only follow the others, so they start well off it.
    spread = np.repeat([spread[:6].max(), spread[6:].max()], [6, 8])
    t = 0.001 * np.arange(100)
    runs = np.array([system.simulate(spread * rng.standard_normal(14), t) for _ in range(16)])
    runs += 0.01 * runs.std(axis=(0, 1)) * rng.standard_normal(runs.shape)
    _, model, seconds = attempt("lorenz14", t, runs)
    found, truth = (terms_of(list(e.values())) for e in (model.equations, system.expressions()))
    print(
        f"14 modes: {len(found.keys() & truth.keys())} of {len(truth)} terms, "
        f"{len(found.keys() - truth.keys())} false ones, coefficient error "
        f"{miss(found, truth)[1]:.4f}, {seconds:.0f} s, verdict {model.verdict.level}"
    )


def van_der_pol(n: int) -> None:
    """67 samples a cycle, with 5% noise."""
    t = 0.1 * np.arange(n)
    cycle = SYSTEMS["van-der-pol"].equations().simulate([2, 0], np.linspace(0, 66.63287, 100_001))
    # After the transient the orbit repeats, which spares integrating all of it.
    steps = np.where(t < 60, t, 59.96958 + (t - 59.96958) % 6.663287) / 66.63287e-5
    x = np.column_stack([np.interp(steps, np.arange(len(cycle)), state) for state in cycle.T])
    x += 0.05 * x.std(axis=0) * np.random.default_rng(0).standard_normal(x.shape)
    exact, _, seconds = attempt("van-der-pol", t, x)
    print(f"{'exact' if exact else 'wrong'}, {seconds:.1f} s", end="")


def long_record() -> None:
    for n in 10**3, 10**4, 10**5, 10**6:
        _, memory, output = run(sys.executable, __file__, str(n))
        print(f"Van der Pol, {n:,} samples: {output}, {memory:.0f} MB")


def wrong_library() -> None:
    """The verdicts on ODEBench's other systems, whose true terms are not in the library."""
    if path := data_file("series/odebench.json"):
        polynomial, t = {system.name for system in odebench()}, np.linspace(0, 10, 512)
        entries = [e for e in json.loads(path.read_text()) if str(e["id"]) not in polynomial]
        for noise in 0.01, 0.05:
            rng, levels = np.random.default_rng(0), Counter()
            for entry in entries:
                system = System("", sympy.sympify(entry["substituted"][0]), entry["init"], t)
                levels[sincfit.discover(t, records(system, noise, rng)).verdict.level] += 1
            print(f"outside the library, noise {noise:.0%}: {dict(levels)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", sincfit.FitWarning)
    # The long records come first, since a child process inherits its parent's peak memory.
    everything = "long_record", "paper", "heavy_noise", "convection", "wrong_library"
    for name in sys.argv[1:] or everything:
        van_der_pol(int(name)) if name.isdigit() else globals()[name]()
