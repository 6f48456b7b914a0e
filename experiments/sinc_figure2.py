"""The sinc paper's Figures 2 and 3: attractors from one state, under three kinds of sampling.

Each panel's number is the error of benchmarks/attractors.py: how badly neighbours in the embedding
predict the last state. The raw Hankel SVD gets the best of six windows.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from protocol import parser, print_row

import sincfit
import sincfit.nn
from sincfit.dynamics.systems import SYSTEMS, Sampling
from sincfit.support.plots import CURVE

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from attractors import error, raw_hankel

NAMES = "van-der-pol", "limit-cycle", "lorenz", "duffing"
TIMES = np.linspace(0, 100, 5000)
# The paper gives no sizes. The noise is uniform, within this share of the state's deviation.
CONDITIONS = {
    "noisy": (TIMES, Sampling(0.5, relative=True, uniform=True)),
    "random": (TIMES, Sampling(0.1, relative=True, uniform=True, keep=0.3)),
    "sparse": (TIMES[::10], Sampling(0.1, relative=True, uniform=True)),
}
WINDOWS = 4, 8, 16, 32, 64, 128


def embeddings(t: np.ndarray, y: np.ndarray, hidden, width: int) -> dict[str, tuple]:
    def network(t: np.ndarray, y: np.ndarray):
        return sincfit.nn.fit(t, y, width=width, hidden_layers=3)

    raw = min((raw_hankel(t, y, w) for w in WINDOWS), key=lambda each: error(*each, hidden))
    ours = {"sinc network": sincfit.embed(t, y, smoother=network), "embed": sincfit.embed(t, y)}
    return {"raw": raw} | {name: (each.t, each.points) for name, each in ours.items()}


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="sinc_figure2.png")
    given = options.parse_args()
    warnings.simplefilter("ignore", sincfit.FitWarning)
    figure = Figure((14, 6.4), layout="constrained")
    print_row("System", *(f"{name}: raw, network, embed" for name in CONDITIONS))
    for name, row in zip(NAMES, figure.subplots(4, 9), strict=True):
        system, rng, cells = SYSTEMS[name], np.random.default_rng(0), []
        states = system.equations().simulate(system.start, TIMES)

        def hidden(at: np.ndarray, state: np.ndarray = states[:, -1]) -> np.ndarray:
            return np.interp(100 * at, TIMES, state)

        for (condition, (grid, sampling)), axes in zip(
            CONDITIONS.items(), row.reshape(3, 3), strict=True
        ):
            t = sampling.times(grid, rng)
            y = sampling.measured(states[TIMES.searchsorted(t), 0], rng)
            found = embeddings(t / 100, y, hidden, 256 if given.full else 128)
            errors = [f"{error(*each, hidden):.3f}" for each in found.values()]
            for axis, (method, (_, points)), text in zip(axes, found.items(), errors, strict=True):
                axis.plot(*points.T[:2], color=CURVE, lw=0.3)
                axis.set(xticks=[], yticks=[], xlabel=text)
                axis.set_title(f"{condition}: {method}" if name == NAMES[0] else "", size="medium")
            cells.append(", ".join(errors))
        row[0].set_ylabel(name)
        print_row(name, *cells)
    figure.savefig(given.output, dpi=72)
    print(f"Wrote {given.output}")
