"""The pieces of the search, against differences, dense algebra and brute force."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

from sincfit.dynamics.candidates import candidates
from sincfit.dynamics.chain import Chain, Links, Noise
from sincfit.dynamics.flow import advance, sensitivities
from sincfit.dynamics.library import Field
from sincfit.dynamics.records import Record, nodes_of
from sincfit.dynamics.subsets import Quadratic, SubsetSearch
from sincfit.dynamics.systems import SYSTEMS
from sincfit.dynamics.variables import Variables


def test_sensitivities_match_differences():
    rng = np.random.default_rng(0)
    variables = Variables(("x", "y"), ("u",))
    library = candidates(variables, 2, ["trig", "exp(-x*y)*t"], True, {}, {}, {}).library
    weights = rng.normal(size=(2, len(library.terms))) / 3
    states, steps, drive = rng.normal(size=(5, 2)), rng.uniform(0.05, 0.1, 5), rng.random((7, 2, 5))
    wanted = rng.random(weights.shape) < 0.5

    def end(dx=0.0, dw=0.0):
        return advance(Field(library, weights + dw), states + dx, steps, drive)

    ends, by_states, by_weights = sensitivities(
        Field(library, weights), states, steps, drive, wanted
    )
    assert_allclose(ends, end())
    for index, dx in enumerate(1e-6 * np.eye(2)):
        assert_allclose(by_states[..., index], (end(dx) - end(-dx)) / 2e-6, atol=1e-7)
    for found, place in zip(by_weights, np.flatnonzero(wanted), strict=True):
        dw = 1e-6 * (np.arange(weights.size) == place).reshape(weights.shape)
        assert_allclose(found, (end(dw=dw) - end(dw=-dw)) / 2e-6, atol=1e-7)


@pytest.mark.parametrize("slip", [0, 0.3])
def test_the_banded_chain_matches_dense_algebra(slip):
    rng, t = np.random.default_rng(1), np.linspace(0, 5, 12)
    record = Record.of(t, np.c_[np.sin(t), np.cos(t)], np.zeros((12, 0)), ["a", "b"], None, False)
    nodes = nodes_of([record, record], 1, 100)
    nodes = replace(nodes, count=nodes.count * (rng.random(nodes.count.shape) > 0.2))
    n = len(nodes.left)
    flow, innovation = rng.normal(size=(n, 2, 2)), rng.normal(size=(n, 2))
    links = Links(nodes, flow, innovation, np.zeros((0, n, 2)))
    chain = Chain(links, Noise(np.array([0.1, 0.4]), slip * np.array([1, 2])))

    difference, covariance = np.zeros((n, 2, *nodes.y.shape)), np.zeros((2 * n, 2 * n))
    for link, (node, f) in enumerate(zip(nodes.left, flow, strict=True)):
        difference[link, :, node], difference[link, :, node + 1] = -f, np.eye(2)
        q, middle = np.diag(chain.noise.slip) * nodes.steps[link], (f + np.eye(2)) / 2
        block = slice(2 * link, 2 * link + 2)
        covariance[block, block] = (f @ q @ f.T + 4 * middle @ q @ middle.T + q) / 6
    difference, variance = difference.reshape(2 * n, -1), chain.variance.ravel()
    covariance += difference * variance @ difference.T
    multipliers = np.linalg.solve(covariance, innovation.ravel())
    assert chain.cost == pytest.approx(
        innovation.ravel() @ multipliers + np.linalg.slogdet(covariance)[1]
    )
    states = nodes.y.ravel() - variance * (multipliers @ difference)
    assert_allclose(chain.states(chain.residual).ravel(), states, atol=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_the_subset_search_finds_what_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(9, 3)) @ rng.normal(size=(3, 60)) + 0.3 * rng.normal(size=(9, 60))
    residual = design[:3].sum(axis=0) + 0.2 * rng.normal(size=60)
    quadratic = Quadratic.of(design, residual, np.zeros(9), np.zeros(9))
    penalties, required = rng.uniform(0.3, 1, 9), np.arange(9) == 8

    def score(chosen):
        fitted = np.linalg.lstsq(design[chosen].T, residual)[0] @ design[chosen]
        return np.sum((residual - fitted) ** 2) + penalties[chosen].sum()

    subsets = [np.array([*bits, True]) for bits in itertools.product([False, True], repeat=8)]
    found = SubsetSearch(quadratic, penalties, required).ranked(required, rng, 1)[0][1]
    assert found.tolist() == min(subsets, key=score).tolist()


def test_the_limit_cycle_and_van_der_pol_match_known_values():
    t = np.linspace(0, 5, 20)
    x, y = SYSTEMS["limit-cycle"].equations().simulate([0.1, 0], t).T
    assert_allclose(x + 1j * y, np.exp(1j * t) / np.sqrt(1 + 99 * np.exp(-2 * t)), atol=1e-8)
    _, first, second = SYSTEMS["van-der-pol"].equations().simulate([2, 0], [0, 40, 46.663287])
    assert_allclose(first, second, atol=1e-5)


def test_the_14_mode_system_conserves_what_it_should_and_matches_known_values():
    system = SYSTEMS["lorenz14"].equations()
    watched = [system.variables.states.index(name) for name in ("p11", "t11", "t02")]
    assert_allclose(
        system.rhs()(0, np.ones(14))[watched], [-17.357023, 223.331672, -1.171573], atol=1e-6
    )
    end = system.simulate(np.ones(14), [0, 0.5])[1]
    assert_allclose(end[watched], [22.267867, 45.129035, -282.744091], rtol=1e-6)
    sides = system.expressions()
    assert sum(side.diff(sympy.Symbol(name)) for name, side in sides.items()) == pytest.approx(-614)
    x = np.random.default_rng(0).normal(size=14)
    quadratic = (system.rhs()(0, x) + system.rhs()(0, -x)) / 2
    kappa = np.array([int(name[1]) ** 2 / 2 + int(name[2]) ** 2 for name in list(sides)[:6]])
    for weights in [*kappa, *[0] * 8], [*kappa**2, *[0] * 8], [0] * 6 + [1] * 6 + [2, 2]:
        assert abs(np.sum(weights * x * quadratic)) < 1e-9
