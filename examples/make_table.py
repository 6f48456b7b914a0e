"""Write a table as a lab might record it: a swinging pendulum, badly measured.

Usage: python make_table.py OUT.csv
"""

import sys

import numpy as np
from scipy.integrate import solve_ivp

rng = np.random.default_rng(0)
t = np.sort(rng.uniform(0, 12, 330))
t = t[(t < 7.1) | (t > 7.7)]  # the camera dropped out
swing = solve_ivp(
    lambda _, u: [u[1], -9.81 * np.sin(u[0]) - 0.25 * u[1]], (0, 12), [3, 0], t_eval=t, rtol=1e-9
)
angle = swing.y[0] + 0.08 * rng.standard_normal(len(t))
angle[[40, 150, 260]] = -999.99  # the logger's code for a failed reading
np.savetxt(sys.argv[1], np.c_[t, angle], "%.4f", ",", header="time,angle", comments="")
