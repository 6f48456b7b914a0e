"""The second derivative of a filmed arm's angle, against an accelerometer on the arm.

Usage: python pezzack.py
The data are Pezzack, Norman and Winter's (1977), as Vint and Hinrichs (1996) published them.
"""

import numpy as np
from common import data_file

import sincfit

if __name__ == "__main__" and (path := data_file("series/Pezzack.txt")):
    t, raw, noisy, measured = np.loadtxt(path, skiprows=6, unpack=True)
    for name, angle in ("raw", raw), ("noisy", noisy):
        acceleration = sincfit.fit(t, angle).derivative(2)
        lags = np.linspace(0, 0.02, 21)
        misses = acceleration(t - lags[:, None], extrapolate=True) - measured
        rms = np.sqrt(np.mean(misses**2, axis=1))
        print(
            f"{name}: RMS {rms[0]:.2f} rad/s²; {rms.min():.2f} if the accelerometer "
            f"is taken to lag by {1000 * lags[rms.argmin()]:.0f} ms"
        )
