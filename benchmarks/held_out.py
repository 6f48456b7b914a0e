"""Derivative error and the honesty of the error bars, on signals that no default was tuned on.

Usage: python held_out.py
The protocol is that of derivatives.py.
"""

import numpy as np
from derivatives import Signal, cases, orbit, score, signals
from scipy.special import airy, erf

import sincfit

NOT_SMOOTH = {"triangle", "rectified"}


def held_out() -> dict[str, Signal]:
    rng = np.random.default_rng(11)
    frequencies, phases = rng.uniform(0, 14, 60), rng.uniform(0, 2 * np.pi, 60)
    return {
        "brusselator": orbit(
            lambda x, y: [1 + x * x * y - 4 * x, 3 * x - x * x * y], [1, 1], 22, 0
        ),
        "pendulum": orbit(lambda x, v: [v, -np.sin(x) - 0.08 * v], [3, 0], 55, 0),
        "epidemic": orbit(lambda s, i: [-3 * s * i, 3 * s * i - i], [0.999, 0.001], 14, 1),
        "chen": orbit(
            lambda x, y, z: [5 * x - y * z, -10 * y + x * z, -0.38 * z + x * y / 3],
            [5, 10, 10],
            9,
            1,
        ),
        "orbit": orbit(
            lambda x, y, u, v: [u, v, -x / np.hypot(x, y) ** 3, -y / np.hypot(x, y) ** 3],
            [1.6, 0, 0, 0.5],
            20,
            0,
        ),
        "airy": lambda t: airy(4 - 30 * t)[0],
        "beats": lambda t: np.sin(2 * np.pi * 11 * t) + np.sin(2 * np.pi * 12.3 * t),
        "vibrato": lambda t: np.sin(2 * np.pi * 9 * t + 2.5 * np.sin(2 * np.pi * 2.1 * t)),
        "fronts": lambda t: erf((t - 0.3) / 0.02) - 0.6 * erf((t - 0.7) / 0.08),
        "lines": lambda t: (
            1 / (1 + ((t - 0.35) / 0.015) ** 2) + 0.5 / (1 + ((t - 0.6) / 0.05) ** 2)
        ),
        "saturation": lambda t: t / (0.15 + t),
        "random band": lambda t: np.cos(2 * np.pi * np.outer(t, frequencies) + phases).sum(axis=1),
        "rectified": lambda t: np.maximum(np.sin(2 * np.pi * 2.4 * t + 0.5), 0),
    }


def coverage(suite: dict[str, Signal]) -> float:
    """The share of true first derivatives inside the 95% band, over three draws of the noise."""
    smooth = {name: signal for name, signal in suite.items() if name not in NOT_SMOOTH}
    inside = []
    for seed in range(3):
        for _, t, y, slope in cases(smooth, seed):
            f = sincfit.fit(t, y)
            inside.append(np.abs(f(t, nu=1) - slope) < 1.96 * f.std(t, nu=1))
    return float(np.mean(inside))


if __name__ == "__main__":
    print(f"inside the 95% band: {coverage(signals()):.1%}, held out {coverage(held_out()):.1%}")
    ours, theirs = score("sincfit", held_out()), score("gp", held_out())
    print(f"over the GP: error {ours[0] / theirs[0]:.2f}, speed {theirs[1] / ours[1]:.0f}×")
