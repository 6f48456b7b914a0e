import numpy as np
import pytest
from scipy.integrate import odeint


@pytest.fixture(scope="session")
def lorenz():
    """Times, and the three states, over 250 time units."""

    def rates(state, _):
        x, y, z = state.tolist()
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3]

    t = np.linspace(0, 250, 12_501)
    return t, odeint(rates, [-8, 7, 27], t)


@pytest.fixture(scope="session")
def noisy():
    def add(x, share):
        return x + share * x.std(axis=0) * np.random.default_rng(0).standard_normal(x.shape)

    return add
