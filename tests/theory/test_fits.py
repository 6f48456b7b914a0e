"""Fitted series as torch modules and as networks."""

import numpy as np
import pytest
import torch
from pytest import approx

import sincfit
from sincfit.theory import build_network, to_torch

RNG = np.random.default_rng(0)
T = np.sort(RNG.uniform(0, 20, 500))
NOISE = 0.02 * RNG.standard_normal(len(T))
DAYS = np.datetime64("2020-01-01") + np.arange(200)


@pytest.fixture(scope="module")
def rich():
    """A jump in one channel; a tone, a trend and large units in the other; far from time zero."""
    y = np.column_stack([np.sin(T) + (T > 8) + NOISE, 1e4 + 100 * np.cos(9 * T) + 5 * T + NOISE])
    return sincfit.fit(T + 1e9, y)


def assert_reproduced(fit):
    first, last = fit.domain
    t = np.append(np.linspace(first, last, 801), [first - 1, last + 1])
    times = torch.tensor(t, requires_grad=True)
    for column, values in enumerate(to_torch(fit)(times).reshape(len(t), -1).T):
        for nu in range(3):
            expected = fit(t, nu).reshape(len(t), -1)[:, column]
            known = np.isfinite(expected)
            assert nu or np.array_equal(values.isnan(), ~known)
            size = np.abs(expected[known]).max()
            assert values.detach().numpy()[known] == approx(expected[known], abs=1e-8 * size)
            (values,) = torch.autograd.grad(values.nansum(), times, create_graph=True)


def test_jumps_tones_trends_and_channels(rich):
    assert len(rich.jumps[0]) == 1
    assert_reproduced(rich)
    assert_reproduced(rich.derivative())
    assert to_torch(rich)(torch.full((3, 4), 10**9 + 5)).shape == (3, 4, 2)


def test_a_chirp_a_gap_and_a_period():
    assert_reproduced(sincfit.fit(T, np.sin(T * T / 8) + NOISE))
    assert_reproduced(sincfit.fit(T + 500 * (T > 10), np.sin(T) + NOISE))
    assert_reproduced(sincfit.fit(T, np.sin(2 * np.pi * T / 3) + NOISE, period=3))


def test_dates_count_from_the_first(analysed):
    fit = sincfit.fit(DAYS, np.sin(np.arange(200) / 10), time_unit="day")
    module, days = to_torch(fit), torch.arange(200.0)
    assert (np.datetime64(module.origin), module.unit) == (DAYS[0], "day")
    assert module(days).numpy() == approx(fit(DAYS), abs=1e-6)
    field = build_network(fit, tolerance=1e-5, activation=analysed("sinc"))
    assert np.linalg.norm(field(days.numpy()) - fit(DAYS)) < 2e-5 * np.linalg.norm(fit(DAYS))


def test_scattered_fits_are_refused():
    points = np.random.default_rng(1).random((30, 2))
    with pytest.raises(sincfit.InputError, match="only a series"):
        to_torch(sincfit.fit(points, points.sum(axis=1)))
