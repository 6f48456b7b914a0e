"""The pictures and figures of docs/theory.md: the sinc paper's §3 and its constructions."""

import argparse
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image
from protocol import print_row

import sincfit.nn
from sincfit import theory
from sincfit.theory.plotting import COLOURS

DOMAIN = -6, 6
BASES = "sinc", "gaussian", "bspline1", "bspline3"
TRAINED = "sinc", "gaussian", "sine", "relu"
WIDTH, STEPS, SAMPLES = 64, 1000, 2000


def signal(x):
    return np.exp(-x * x) * np.cos(5 * x)


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=80)
    Image.open(path).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path)


def draw_rates(axis, analyses) -> None:
    steps = np.geomspace(0.01, 1, 81)
    for found, colour in zip(analyses, COLOURS, strict=False):
        predicted = [theory.predict_error(signal, DOMAIN, step=t, activation=found) for t in steps]
        series = [theory.approximate(signal, DOMAIN, step=t, activation=found) for t in steps[::8]]
        axis.loglog(steps, predicted, color=colour, label=found.name)
        axis.loglog(steps[::8], [each.error for each in series], "o", color=colour, ms=4)
    axis.set(xlabel="step", ylabel="relative error", ylim=(1e-10, 2))
    axis.set_title("Predicted (lines) and measured (dots)", loc="left", fontsize="medium")
    axis.legend(fontsize="small", loc="upper left", ncols=2)


def print_widths(analyses) -> None:
    print_row("activation", "order", "step 0.1: predicted", "measured", "width: 1e-3", "1e-6")
    for found in analyses:
        series, widths = theory.approximate(signal, DOMAIN, step=0.1, activation=found), []
        for tolerance in 1e-3, 1e-6:
            try:
                built = theory.build_network(signal, DOMAIN, tolerance=tolerance, activation=found)
                widths.append(built.network.width)
            except sincfit.InputError:
                widths.append("out of reach")
        errors = (f"{each:.3e}" for each in (series.predicted_error, series.error))
        print_row(found.name, f"{found.order:g}", *errors, *widths)


def draw_trained(axis) -> None:
    """The same small network with each activation, trained from three seeds."""
    x, between = np.linspace(*DOMAIN, SAMPLES), np.linspace(*DOMAIN, 3 * SAMPLES + 7)
    for place, name in enumerate(TRAINED):
        options = {"activation": name, "width": WIDTH, "hidden_layers": 2, "steps": STEPS}
        fields = [sincfit.nn.fit(x, signal(x), **options, rng=seed) for seed in range(3)]
        misses = [np.linalg.norm(field(between) - signal(between)) for field in fields]
        errors = np.array(misses) / np.linalg.norm(signal(between))
        axis.semilogy([place] * len(errors), errors, "o", color=COLOURS[0], ms=4)
        print_row(f"trained {name}", *(f"{each:.1e}" for each in errors))
    labels = [f"{name}\n({theory.analyse(name).verdict})" for name in TRAINED]
    axis.set_xticks(range(len(TRAINED)), labels)
    axis.set_xlim(-0.5, len(TRAINED) - 0.5)
    axis.set_title(f"Trained, 2 × {WIDTH} units, three seeds", loc="left", fontsize="medium")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("-o", "--output", type=Path, default=Path(), help="a folder")
    folder = options.parse_args().output
    torch.set_num_threads(1)

    analyses, figure = theory.compare(BASES), Figure()
    print(analyses)
    analyses.plot(ax=figure)
    save(figure, folder / "theory.png")

    print_widths(analyses)
    figure = Figure((10, 3.4), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    draw_rates(axes[0], analyses)
    draw_trained(axes[1])
    for axis in axes:
        axis.grid(alpha=0.25)
        axis.spines[["top", "right"]].set_visible(False)
    save(figure, folder / "theory_errors.png")
