"""Time, memory and error on long records, beside whittaker-eilers' automatic smoother.

Usage: python long_records.py
Needs: whittaker-eilers.

Each run has a process of its own. The time is that of fitting and then evaluating at the samples.
The error is the RMS distance from the true values. The signals have unit size and noise 0.1.
"""

import sys
import time

import numpy as np
from common import run

# By default its cross-validation takes every fifth sample.
PEERS = "whittaker order 2", "whittaker order 3", "whittaker order 3 on every sample"


def drifting(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """3.5 cycles in a thousand uneven samples, at a frequency that rises and sways."""
    t = np.cumsum(rng.uniform(0.2, 1.8, n))
    cycles = 0.002 * t + 0.0015 * t**2 / n + 8 * np.sin(t / 2e4)
    return t, np.sin(2 * np.pi * cycles)


def random_band(n: int, rng: np.random.Generator, cutoff: float) -> np.ndarray:
    spectrum = np.fft.rfft(rng.standard_normal(n)) / np.sqrt(1 + (np.fft.rfftfreq(n) / cutoff) ** 8)
    values = np.fft.irfft(spectrum, n)
    return values / values.std()


def broadband(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A random signal with no tone in it, at uneven times."""
    kept = np.sort(rng.choice(3 * n, n, replace=False))
    return kept / 3, random_band(3 * n, rng, 0.004 / 3)[kept]


def wide_even(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Only ten even samples a cycle."""
    return np.arange(n, dtype=float), random_band(n, rng, 0.1)


def wide_uneven(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The same at uneven times, which is sincfit's slow case."""
    kept = np.sort(rng.choice(3 * n, n, replace=False))
    return kept / 3, random_band(3 * n, rng, 0.1 / 3)[kept]


def measure(method: str, signal: str, n: int) -> None:
    rng = np.random.default_rng(0)
    t, truth = globals()[signal](n, rng)
    y = truth + 0.1 * rng.standard_normal(n)
    if method == "sincfit":
        from sincfit import fit

        start = time.perf_counter()
        values = fit(t, y)(t)
    else:
        from whittaker_eilers import WhittakerSmoother

        start = time.perf_counter()
        smoother = WhittakerSmoother(1e3, int(method.split()[2]), n, x_input=t)
        values = (
            smoother.smooth_optimal(y, "every sample" not in method).get_optimal().get_smoothed()
        )
    print(time.perf_counter() - start, np.sqrt(np.mean((values - truth) ** 2)))


def report(method: str, signal: str, n: int) -> None:
    _, memory, output = run(sys.executable, __file__, method, signal, str(n))
    seconds, error = map(float, output.split())
    print(f"{signal}, {n:,}, {method}: {seconds:.2f} s, {memory:.0f} MB, error {error:.4f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    else:
        for name in "drifting", "broadband", "wide_even", "wide_uneven":
            for peer in "sincfit", *PEERS:
                report(peer, name, 10**6)
        for size in 10**3, 10**4, 10**5, 10**7:
            report("sincfit", "drifting", size)
