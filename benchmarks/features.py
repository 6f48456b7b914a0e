"""Every feature from Python and from the command, on a small, a usual and a tenfold input.

Usage: python features.py [FEATURE ...]

Each size has a process of its own, so `first` includes the imports. The command reads a file and
writes the output, the model and, where it has one, the plot. No default was tuned on these inputs.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import run

import sincfit

SINCFIT = Path(sys.executable).with_name("sincfit")
TRAINING_STEPS = 30


class Case(NamedTuple):
    make: Callable  # gives the result
    uses: dict[str, Callable]  # each takes the result
    commands: dict[str, str]


def write_table(**columns):
    table = np.column_stack(list(columns.values()))
    np.savetxt("in.csv", table, "%.9g", ",", header=",".join(columns), comments="")


def series_case(t, y):
    write_table(t=t, y=y)
    uses = {"values": lambda f: f(t, nu=1), "errors": lambda f: f.std(t, nu=1)}
    commands = {
        "command": "fit in.csv -o out.csv --plot out.png --save m",
        "eval": "eval m -o e.csv",
    }
    return Case(lambda: sincfit.fit(t, y), uses, commands)


def series(n, rng):
    """Two beating tones on a wandering level, at uneven times."""
    t = np.cumsum(rng.gamma(4, 1 / 4, n))
    truth = np.sin(t / 17) * np.cos(t / 410) + np.sin(t / 61 + 3 * np.sin(t / 900))
    return series_case(t, truth + 0.05 * rng.standard_normal(n))


def pulses(n, rng):
    """Sharp beats of varying height, about 80 even samples apart, as in a heart's record."""
    t = np.arange(n, dtype=float)
    phase = t / 80 + 0.4 * np.sin(t / 530) + 0.2 * np.sin(t / 170)
    truth = (1 + 0.2 * np.sin(t / 310)) * np.exp(30 * (np.cos(2 * np.pi * phase) - 1))
    return series_case(t, truth + 0.02 * rng.standard_normal(n))


def scattered(n, rng):
    """A ridge and ripples."""
    x = rng.uniform(-1, 1, (n, 2))
    truth = np.tanh(6 * (x[:, 0] - x[:, 1] ** 2)) + 0.3 * np.cos(9 * np.hypot(*x.T))
    y = truth + 0.03 * rng.standard_normal(n)
    write_table(a=x[:, 0], b=x[:, 1], y=y)
    uses = {"values": lambda f: f(x), "errors": lambda f: f.std(x)}
    command = "fit in.csv --coordinates a,b -o out.csv --plot out.png --save m"
    return Case(lambda: sincfit.fit(x, y), uses, {"command": command, "eval": "eval m -o e.csv"})


def halvorsen(n, rng):
    """A chaotic flow, by midpoint steps, at about 40 samples a cycle with 3% noise."""

    def rate(x, y, z):
        return [-1.4 * a - 4 * b - 4 * c - b * b for a, b, c in ((x, y, z), (y, z, x), (z, x, y))]

    state, path, step = [-5.0, 0.0, 0.0], [], 0.004
    for _ in range(10 * n):
        middle = [a + step / 2 * b for a, b in zip(state, rate(*state), strict=True)]
        path.append(state := [a + step * b for a, b in zip(state, rate(*middle), strict=True)])
    x = np.array(path[::10])
    return 10 * step * np.arange(n), x + 0.03 * x.std() * rng.standard_normal(x.shape)


def equations(n, rng):
    t, x = halvorsen(n, rng)
    write_table(t=t, x=x[:, 0], y=x[:, 1], z=x[:, 2])
    commands = {
        "command": "discover in.csv -o out.csv --plot out.png --save m",
        "simulate": "simulate m -o e.csv",
    }
    return Case(
        lambda: sincfit.discover(t, x), {"simulate": lambda m: m.simulate(x[0], t)}, commands
    )


def attractor(n, rng):
    t, x = halvorsen(n, rng)
    write_table(t=t, x=x[:, 0])
    commands = {"command": "embed in.csv -o out.csv --plot out.png --save m"}
    return Case(lambda: sincfit.embed(t, x[:, 0]), {"report": str}, commands)


def write_picture(n, name):
    """scikit-image's public-domain photograph of an astronaut, mirrored or cut to n pixels."""
    from PIL import Image
    from skimage.data import astronaut

    side = round(n**0.5)
    pixels = np.pad(astronaut(), [(0, side), (0, side), (0, 0)], "symmetric")[:side, :side]
    Image.fromarray(pixels).save(name)
    return pixels


def image(n, rng):
    """With a third of the pixels missing."""
    from PIL import Image

    pixels = write_picture(n, "in.png")
    known = rng.random(pixels.shape[:2]) > 1 / 3
    Image.fromarray(known).save("known.png")
    uses = {"enlarge": lambda f: f.render((2 * len(pixels),) * 2)}
    commands = {
        "command": "image in.png --known known.png -o out.png --save m",
        "eval": "eval m -o e.png",
    }
    return Case(lambda: sincfit.fit_image(pixels, known=known), uses, commands)


def surface(n, rng):
    """A bumpy ring, with a little noise and no normals."""
    around, across = rng.uniform(0, 2 * np.pi, (2, n))
    tube = (0.35 + 0.08 * np.sin(5 * around) * np.cos(2 * across)) * np.exp(1j * across)
    ring = (1 + tube.real) * np.exp(1j * around)
    points = np.column_stack([ring.real, ring.imag, tube.imag]) + rng.normal(0, 0.003, (n, 3))
    write_table(x=points[:, 0], y=points[:, 1], z=points[:, 2])
    uses = {"mesh": lambda s: s.mesh(), "values": lambda s: s(points)}
    commands = {
        "command": "surface in.csv -o out.ply --plot out.png --save m",
        "eval": "eval m -o e.ply",
    }
    return Case(lambda: sincfit.reconstruct(points), uses, commands)


def network(n, rng):
    pixels = write_picture(n, "in.png")
    x = np.indices(pixels.shape[:2]).reshape(2, -1).T.astype(float)

    def make():
        from sincfit import nn

        return nn.fit(x, pixels.reshape(-1, 3) / 255, steps=TRAINING_STEPS)

    commands = {
        "command": f"train in.png --steps {TRAINING_STEPS} -o out.png --plot plot.png --save m",
        "eval": "eval m -o e.png",
    }
    return Case(make, {"render": lambda field: field.render(pixels.shape[:2])}, commands)


def radiance(n, rng):
    """24 views of three spheres, with n pixels in all."""
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    from make_scene import make_scene

    make_scene("scene", size=round((n / 24) ** 0.5))
    steps = 10 * TRAINING_STEPS

    def make():
        from sincfit import nerf

        return nerf.train("scene", steps=steps)

    uses = {"render": lambda f: f.render(f.orbit(4)[0]), "mesh": lambda f: f.mesh()}
    commands = {
        "command": f"nerf train scene --steps {steps} --plot out.png --save m",
        "8 views": "nerf render m --frames 8 -o views",
        "mesh command": "nerf mesh m -o e.ply",
    }
    return Case(make, uses, commands)


def activation(n, rng):
    return Case(
        lambda: sincfit.theory.analyse(lambda x: 1 / np.cosh(x)),
        {},
        {"command": "analyse 1/cosh(x) --plot out.png"},
    )


SIZES = {
    series: (200, 10**4, 10**5),
    pulses: (400, 10**4, 10**5),
    scattered: (200, 10**4, 10**5),
    equations: (300, 10**4, 10**5),
    attractor: (1000, 10**4, 10**5),
    image: (64**2, 512**2, 1620**2),
    surface: (500, 30_000, 300_000),
    network: (32**2, 256**2, 810**2),
    radiance: (24 * 32**2, 24 * 100**2, 24 * 316**2),
    activation: (1,),
}


def measure(feature: Callable, n: int) -> None:
    def timed(label, work):
        start = time.perf_counter()
        result = work()
        print(f"{label} {time.perf_counter() - start:.2f}", end=", ")
        return result

    def plot():
        from sincfit.support.plots import write_plot

        write_plot(Path("plot.png"), result.plot)

    warnings.simplefilter("ignore", sincfit.FitWarning)
    case = feature(n, np.random.default_rng(n))
    result = timed("first", case.make)
    if n == SIZES[feature][0]:
        timed("again", case.make)
    for label, use in case.uses.items():
        timed(label, partial(use, result))
    timed("plot", plot)
    if hasattr(result, "save"):
        timed("save", lambda: result.save("saved"))
        timed("load", lambda: sincfit.load("saved"))
    for label, words in case.commands.items():
        timed(label, partial(run, SINCFIT, *words.split()))


if __name__ == "__main__":
    features = {feature.__name__: feature for feature in SIZES}
    if sys.argv[-1].isdigit():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            measure(features[sys.argv[1]], int(sys.argv[2]))
    else:
        for name in sys.argv[1:] or features:
            for size in SIZES[features[name]]:
                _, memory, seconds = run(sys.executable, __file__, name, str(size))
                print(f"{name}, {size:,}: {seconds}{memory:.0f} MB", flush=True)
