"""Scattered points: `sincfit.fit` beside SciPy's `RBFInterpolator` with 50 neighbours.

The peer's smoothing is tuned on the truth, at the very points that score it. sincfit's constants
were set on other functions.

    python benchmarks/scattered.py [accuracy|speed|large|volume|terrain]
"""

import resource
import sys
import time

import numpy as np
from matplotlib.cbook import get_sample_data
from scipy.interpolate import RBFInterpolator
from scipy.optimize import minimize_scalar

import sincfit

SCORED = 1000


def peaks(points):
    x, y = 6 * points.T[:2] - 3
    first = 3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2) - np.exp(-((x + 1) ** 2) - y**2) / 3
    return first - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)


def ripples(points):
    radius = np.linalg.norm(points - 0.4, axis=1)
    return np.cos(60 * radius**2) * np.exp(-2 * radius)


def vortex(points):
    offset = points - 0.55
    squares = np.sum(offset**2, axis=1)
    return offset[:, 1] * -np.expm1(-squares / 0.08**2) / squares


def crease(points):
    return np.abs(points[:, 0] - 0.5 - 0.2 * np.sin(5 * points[:, 1]))


def fault(points):
    return np.sin(3 * points[:, 1]) + 0.5 * (points[:, 0] + 0.3 * points[:, 1] > 0.7)


def hills(points):
    """Rough at every scale down to a fortieth of the side."""
    rng, total = np.random.default_rng(7), np.zeros(len(points))
    for rate in np.geomspace(4, 250, 80):
        direction = rng.normal(size=points.shape[1])
        angle = points @ direction * (rate / np.linalg.norm(direction)) + rng.uniform(0, 7)
        total += np.cos(angle) / rate**1.2
    return total


FUNCTIONS = [peaks, ripples, vortex, crease, fault, hills]


def sample(function, count, noise, dimensions=2):
    rng = np.random.default_rng(count)
    x, scored = rng.random((count, dimensions)), rng.uniform(0.01, 0.99, (SCORED, dimensions))
    truth = function(x)
    return x, truth + noise * truth.std() * rng.normal(size=count), scored


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def tuned_peer(x, y, scored, truth):
    """The least error over the smoothing, which runs from interpolation to a local plane."""
    peer = RBFInterpolator(x, y, neighbors=50)

    def error(exponent):
        peer.smoothing[:] = 10.0**exponent / len(x)
        return rms(peer(scored) - truth)

    return minimize_scalar(error, bounds=(-4, 4), options={"xatol": 0.2}).fun


def compare(count, noise, dimensions=2, functions=FUNCTIONS):
    """Prints the error over the peer's, then the coverage of 95% bands on values and slopes."""
    cells, step = [], 1e-6 * np.eye(dimensions)[0]
    for function in functions:
        x, y, scored = sample(function, count, noise, dimensions)
        start = time.process_time()
        f, truth = sincfit.fit(x, y), function(scored)
        seconds = time.process_time() - start
        slope = (function(scored + step) - function(scored - step)) / 2e-6
        misses, covered = [], []
        for nu, true in (0, truth), ((1, 0, 0)[:dimensions], slope):
            misses.append(f(scored, nu, extrapolate=True) - true)
            covered.append(np.mean(abs(misses[-1]) < 1.96 * f.std(scored, nu, extrapolate=True)))
        ratio = rms(misses[0]) / tuned_peer(x, y, scored, truth)
        cells.append(
            f"{function.__name__} {ratio:.3f} ({covered[0]:.0%}, {covered[1]:.0%}, {seconds:.1f} s)"
        )
    print(f"{count:>9,} points, noise {noise}:", "; ".join(cells), flush=True)


def accuracy():
    for count, noise in (10**3, 0.1), (10**4, 0.1), (10**5, 0.1), (10**3, 0.01), (10**3, 0):
        compare(count, noise)


def volume():
    compare(10**4, 0.1, 3)


def terrain():
    """Real heights, from the elevation model that Matplotlib ships; unseen cells score the fit."""
    heights = get_sample_data("jacksboro_fault_dem.npz")["elevation"].astype(float)
    order = np.random.default_rng(0).permutation(heights.size)
    x, y = np.argwhere(np.ones_like(heights))[order] / len(heights), heights.ravel()[order]
    scored, truth = x[-SCORED:], y[-SCORED:]
    for count, noise in (10**3, 15), (10**4, 15), (10**5, 15), (10**4, 0):
        noisy = y[:count] + noise * np.random.default_rng(1).normal(size=count)
        start = time.process_time()
        f = sincfit.fit(x[:count], noisy)
        seconds, miss = time.process_time() - start, f(scored, extrapolate=True) - truth
        ratio = rms(miss) / tuned_peer(x[:count], noisy, scored, truth)
        covered = np.mean(abs(miss) < 1.96 * f.std(scored, extrapolate=True))
        print(f"{count:>9,} heights, noise {noise} m: {ratio:.3f} ({covered:.0%}, {seconds:.1f} s)")


def large():
    compare(10**6, 0.1, functions=[peaks, ripples, hills])
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB on Linux")


def speed(count=10**5):
    """Fitting, and evaluating at as many points. The peer's tuning is not charged."""
    wanted = np.random.default_rng(0).random((count, 2))
    x, y, _ = sample(peaks, count, 0.1)
    sincfit.fit(x[:100], y[:100])  # Imports are not timed.
    start = time.process_time()
    RBFInterpolator(x, y, neighbors=50, smoothing=0.01)(wanted)
    peer = time.process_time() - start
    print(f"RBFInterpolator: {peer:.1f} s, whatever the function")
    for function in FUNCTIONS:
        x, y, _ = sample(function, count, 0.1)
        start = time.process_time()
        sincfit.fit(x, y)(wanted)
        seconds = time.process_time() - start
        print(f"{function.__name__}: {seconds:.2f} s, {peer / seconds:.1f} times as fast")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, large, volume, terrain)}
    for name in sys.argv[1:] or parts:
        parts[name]()
