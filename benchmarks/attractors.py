"""`sincfit.embed`: hidden states, invariants and speed. Usage: python attractors.py [PART ...]

hidden: one state is seen at 2,500 random times with 10% noise. Another is predicted from the ten
nearest neighbours in the embedding, cross-validated; the error is its RMS over that state's
deviation. The peer interpolates linearly, takes a Hankel SVD, and gets the best of three windows.
invariants: the exponent and the dimension from one state, at 50 even samples a cycle.
verdicts: what records without chaos are called, and the exponents of maps.
speed: CPU time beside teaspoon's MI_for_delay and FNN_n, if it is installed.
"""

import sys
import time
import tracemalloc
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from derivatives import Signal, geometric_mean, orbit
from numpy import sin
from numpy.lib.stride_tricks import sliding_window_view
from scipy.integrate import odeint
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import sincfit
from sincfit.embedding.coordinates import Survey
from sincfit.embedding.sampling import Series
from sincfit.embedding.tracing import direct_trace
from sincfit.signals.fitting import fit_series
from sincfit.signals.inputs import measurements

SAMPLES = 2500


class Flow(NamedTuple):
    rates: Callable
    start: list[float]
    cycle: float  # roughly


def chua(x: float, y: float, z: float) -> list[float]:
    return [15.6 * (y - 2 / 7 * x + 3 / 14 * (abs(x + 1) - abs(x - 1))), x - y + z, -28 * y]


# The constants of `embed` were set on these, with other starts and seeds.
FAMILIAR = {
    "lorenz": Flow(
        lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3], [-8, 7, 27], 0.77
    ),
    "rossler": Flow(lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)], [3, 5, 0.1], 6),
    "chen": Flow(
        lambda x, y, z: [5 * x - y * z, x * z - 10 * y, x * y / 3 - 0.38 * z], [5, 10, 10], 1.6
    ),
    "duffing": Flow(lambda x, y, p: [y, x - x**3 - 0.3 * y + 0.5 * np.cos(p), 1.2], [1, 0, 0], 7),
    "van der pol": Flow(lambda x, y: [x - x**3 / 3 - y, x], [2, 0], 6.7),
}
HELD_OUT = {
    "halvorsen": Flow(
        lambda *u: [-1.4 * u[k] - 4 * (u[k - 2] + u[k - 1]) - u[k - 2] ** 2 for k in range(3)],
        [-5, 0, 0],
        1.5,
    ),
    "thomas": Flow(lambda *u: [sin(u[k - 2]) - 0.18 * u[k] for k in range(3)], [1, 0, 2], 18),
    "chua": Flow(chua, [0.7, 0, 0], 1.7),
    "sprott b": Flow(lambda x, y, z: [y * z, x - y, 1 - x * y], [0.5, 0.5, 0.5], 7),
    "rucklidge": Flow(lambda x, y, z: [6.7 * y - 2 * x - y * z, x, y * y - z], [1, 0, 4.5], 4),
    "jerk": Flow(lambda x, y, z: [y, z, -0.6 * z - y + abs(x) - 1], [0, 0, 0], 6.5),
    "brusselator": Flow(lambda x, y: [1 + x * x * y - 4 * x, 3 * x - x * x * y], [1, 1], 7.2),
    "fitzhugh": Flow(lambda v, w: [v - v**3 / 3 - w + 0.5, 0.08 * (v + 0.7 - 0.8 * w)], [0, 0], 39),
}
# The points' window was set on both groups above, and then checked on these.
FURTHER = {
    "shimizu": Flow(lambda x, y, z: [y, x - 0.75 * y - x * z, x * x - 0.45 * z], [0.1] * 3, 9),
    "dadras": Flow(
        lambda x, y, z: [y - 3 * x + 2.7 * y * z, 1.7 * y - x * z + z, 2 * x * y - 9 * z],
        [1, 1, 1],
        2.5,
    ),
    "lorenz 84": Flow(
        lambda x, y, z: [2 - y * y - z * z - x / 4, x * (y - 4 * z) - y + 1, x * (4 * y + z) - z],
        [1, 1, 1],
        1.6,
    ),
    "burke-shaw": Flow(
        lambda x, y, z: [-10 * (x + y), -y - 10 * x * z, 10 * x * y + 4.272], [0.6, 0, 0], 0.6
    ),
    "arneodo": Flow(lambda x, y, z: [y, z, 5.5 * x - 3.5 * y - z - x**3], [0.2] * 3, 3.5),
    "ueda": Flow(lambda x, y, p: [y, 7.5 * sin(p) - x**3 - 0.05 * y, 1], [2.5, 0, 0], 4),
    "selkov": Flow(lambda x, y: [(0.08 + x * x) * y - x, 0.6 - (0.08 + x * x) * y], [1, 1], 10),
    "sprott g": Flow(lambda x, y, z: [0.4 * x + z, x * z - y, y - x], [0.05] * 3, 6.5),
}
MAPS = {
    "henon": (lambda x, y: (1 - 1.4 * x * x + y, 0.3 * x), 0.419),
    "logistic": (lambda x, _: (4 * x * (1 - x), 0), 0.693),
}


def error(times: np.ndarray, points: np.ndarray, hidden: Signal) -> float:
    at = np.linspace(0.02, 0.98, 3000)
    cloud = np.column_stack([np.interp(at, times, axis) for axis in points.T])
    guess = cross_val_predict(KNeighborsRegressor(10), cloud, hidden(at))
    return float(np.sqrt(np.mean((guess - hidden(at)) ** 2)) / hidden(at).std())


def raw_hankel(t: np.ndarray, y: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    grid = np.linspace(0, 1, len(t))
    hankel = sliding_window_view(np.interp(grid, t, y), window)
    vectors, values, _ = np.linalg.svd(hankel - hankel.mean(), full_matrices=False)
    return sliding_window_view(grid, window).mean(axis=1), (vectors * values)[:, :3]


def ratio(seen: Signal, hidden: Signal, seed: int, **options) -> float:
    """sincfit's error over the peer's."""
    rng = np.random.default_rng(seed)
    t = np.sort(rng.random(SAMPLES))
    y = seen(t) + 0.1 * seen(t).std() * rng.standard_normal(SAMPLES)
    peer = min(error(*raw_hankel(t, y, window), hidden) for window in (8, 16, 32))
    attractor = sincfit.embed(t, y, **options)
    return error(attractor.t, attractor.points, hidden) / peer


def states(flow: Flow, cycles: float, samples: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Even samples, after 20 cycles from a nudged start."""
    start = flow.start + 0.01 * np.random.default_rng(seed).standard_normal(len(flow.start))
    t = np.linspace(0, cycles * flow.cycle, samples)
    times = np.append(flow.cycle * np.arange(-20, 0), t)
    path = odeint(lambda u, _: flow.rates(*u.tolist()), start, times, mxstep=10**5)
    return t, path[20:]


def noisy(x: np.ndarray, share: float, seed: int) -> np.ndarray:
    return x + share * x.std() * np.random.default_rng(seed).standard_normal(len(x))


def true_exponent(flow: Flow, cycles: int = 1000) -> float:
    """From two orbits of the equations, brought back together every two cycles."""
    u, size, logs = states(flow, 1, 2, 0)[1][-1], len(flow.start), []
    away = np.eye(size)[0] * 1e-6

    def both(pair: np.ndarray, _: float) -> list[float]:
        return [*flow.rates(*pair[:size].tolist()), *flow.rates(*pair[size:].tolist())]

    for _ in range(cycles // 2):
        end = odeint(both, [*u, *(u + away)], [0, 2 * flow.cycle], mxstep=10**5)[-1]
        u, away = end[:size], end[size:] - end[:size]
        logs.append(np.log(np.linalg.norm(away) / 1e-6))
        away /= np.exp(logs[-1])
    return float(np.mean(logs) / (2 * flow.cycle))


def hidden() -> None:
    lorenz = FAMILIAR["lorenz"]
    x, z = (orbit(lorenz.rates, lorenz.start, 100, channel) for channel in (0, 2))
    print("Lorenz's z from x, seeds 0 to 4:", *(f"{ratio(x, z, seed):.2f}" for seed in range(5)))
    print(f"  seed 0 without denoising {ratio(x, z, 0, denoise=False):.2f}")
    for label, flows in ("familiar", FAMILIAR), ("held out", HELD_OUT), ("further", FURTHER):
        ratios = []
        for seed, (name, flow) in enumerate(flows.items(), 100):
            row = []
            for cycles in 30, 100:
                t, path = states(flow, cycles, 20_000, seed)
                first, second = (
                    lambda at, u=u, t=t: np.interp(at * t[-1], t, u) for u in path.T[:2]
                )
                row += [ratio(first, second, seed), ratio(second, first, seed)]
            print(f"  {name}:", *(f"{each:.2f}" for each in row), flush=True)
            ratios += row
        worse = sum(each > 1 for each in ratios)
        print(f"{label}: {geometric_mean(ratios):.2f}, over 1 in {worse} of {len(ratios)}")


def invariants() -> None:
    for cycles in 130, 260, 650:
        found = []
        for seed in range(100, 108):
            t, path = states(FAMILIAR["lorenz"], cycles, 50 * cycles, seed)
            attractor = sincfit.embed(t, noisy(path[:, 0], 0.01, seed))
            found.append([attractor.lyapunov.value, attractor.correlation_dimension.value])
        rates, dimensions = np.sort(np.transpose(found)).round(3)
        print(f"Lorenz for {t[-1]:.0f} time units: exponents {rates}, dimensions {dimensions}")
    for seed, (name, flow) in enumerate((FAMILIAR | HELD_OUT).items(), 100):
        t, path = states(flow, 400, 20_000, seed)
        cells = []
        for share in 0.01, 0.1:
            attractor = sincfit.embed(t, noisy(path[:, 0], share, seed))
            rate, dimension = attractor.lyapunov, attractor.correlation_dimension.value
            cells.append(
                f"{attractor.behaviour} {rate.value:.3f} ± {rate.error:.3f}, {dimension:.2f}"
            )
        print(f"  {name} ({true_exponent(flow):.3f}):", " | ".join(cells), flush=True)


def iterates(step: Callable, samples: int, seed: int) -> np.ndarray:
    state, values = (0.1 + 0.01 * np.random.default_rng(seed).random(), 0.1), []
    for _ in range(samples + 100):
        state = step(*state)
        values.append(state[0])
    return np.array(values[100:])


def not_chaotic(samples: int, seed: int) -> dict[str, np.ndarray]:
    rng, k = np.random.default_rng(seed), np.arange(samples)
    white, rate = rng.standard_normal(samples), rng.uniform(0.1, 0.5)
    frequency = 2 * np.pi * np.fft.rfftfreq(samples) + 1 / samples

    def coloured(gain: np.ndarray) -> np.ndarray:
        x = np.fft.irfft(np.fft.rfft(white) * gain, samples)
        return x / x.std()

    narrow = coloured(np.exp(-((frequency / rate - 1) ** 2) / rng.uniform(0.02, 0.2) ** 2))
    low, share = coloured(np.exp(-((frequency / rate) ** 2))), 10 ** rng.uniform(-3, -0.7)
    first, second = sin(rate * k), sin(rate * rng.uniform(0.2, 1) * k)
    return {
        "white noise": white,
        "power-law noise": coloured(frequency ** -rng.uniform(0.3, 1.2)),
        "narrow-band noise": noisy(narrow, share, seed + 1),
        "distorted noise": np.exp(low) if seed % 2 else np.tanh(2 * narrow),
        "wandering phase": sin(rate * k + np.cumsum(white) * 10 ** rng.uniform(-2, -1)),
        "limit cycle": noisy(np.exp(2 * first), share, seed + 1),
        "torus": noisy(np.exp(first + 0.7 * second), share, seed + 1),
    }


def verdicts() -> None:
    tallies = defaultdict(Counter)
    for seed in range(100, 124):
        for name, y in not_chaotic([1000, 4000, 16_000][seed % 3], seed).items():
            tallies[name][sincfit.embed(np.arange(len(y)), y).behaviour] += 1
    for name, tally in tallies.items():
        print(f"  {name}: {dict(tally)}")
    for name, (step, exponent) in MAPS.items():
        x = iterates(step, 5000, 100)
        found = [sincfit.embed(np.arange(5000), noisy(x, share, 0)) for share in (0, 0.01)]
        print(f"  {name} ({exponent}):", *(f"{each.lyapunov.value:.3f}" for each in found))


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed() -> None:
    t, path = states(FAMILIAR["lorenz"], 1300, 10**5, 0)
    for share in 0.01, 0.1:
        y = noisy(path[:, 0], share, 0)
        plain = seconds(lambda y=y: sincfit.embed(t, y, denoise=False))
        track = direct_trace(
            Series.each_of(fit_series(measurements(t, y), steady=True)), denoise=False
        ).track
        choice = seconds(lambda track=track: Survey.of(track))
        whole = seconds(lambda y=y: sincfit.embed(t, y))
        measured = seconds(lambda y=y: sincfit.embed(t, y).lyapunov)
        print(f"10^5 samples, {share:.0%} noise: {whole:.2f} s; {plain:.2f} s without denoising;")
        print(f"  {measured:.2f} s with the invariants; the choices alone {choice:.3f} s")
        try:
            from teaspoon.parameter_selection.FNN_n import FNN_n
            from teaspoon.parameter_selection.MI_delay import MI_for_delay
        except ImportError:
            continue
        print(f"  teaspoon: {seconds(lambda y=y: FNN_n(y, MI_for_delay(y))):.2f} s")
    t, path = states(FAMILIAR["lorenz"], 5000, 10**6, 0)
    kept = np.random.default_rng(0).random(len(t)) < 0.97
    for label, rows in ("even", slice(None)), ("3% missing", kept):
        y, start = noisy(path[rows, 0], 0.05, 0), time.process_time()
        rate = sincfit.embed(t[rows], y).lyapunov.value
        took = time.process_time() - start
        tracemalloc.start()
        sincfit.embed(t[rows], y)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"10^6 samples, {label}: {took:.1f} s, {peak:.0f} MB allocated, exponent {rate:.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", sincfit.FitWarning)
    parts = {part.__name__: part for part in (hidden, invariants, verdicts, speed)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
