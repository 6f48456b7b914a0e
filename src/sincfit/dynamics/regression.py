"""The sinc paper's method: smooth each record, differentiate it, and regress sparsely."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sincfit.dynamics.candidates import Candidates
from sincfit.dynamics.records import Record
from sincfit.dynamics.search import block_sums, plain_penalties
from sincfit.dynamics.subsets import Quadratic, SubsetSearch
from sincfit.support.arrays import Floats, Mask, as_floats
from sincfit.support.errors import InputError

# From times (n,) and one channel's values (n,), a function of (times, order of derivative).
Smoother = Callable[[Floats, Floats], Callable[[Floats, int], Any]]

# Smoothing biases a derivative, so a term must make up this share of it to be believed.
SLIGHTEST = 0.015


def smoothed(record: Record, order: int, smoother: Smoother | None) -> tuple[Floats, Floats]:
    """The states and their derivatives at the record's times; NaN outside a channel's samples."""
    if smoother is None:
        jet = np.array([record.smooth(record.t, nu) for nu in range(order + 1)])
    else:
        jet = np.full((order + 1, *record.y.shape), np.nan)
        for channel, values in enumerate(record.y.T):
            known = np.isfinite(record.t + values)
            times, places = np.unique(record.t[known], return_inverse=True)
            curve = smoother(times, np.bincount(places, values[known]) / np.bincount(places))
            inside = (record.t >= times[0]) & (record.t <= times[-1])
            for nu in range(order + 1):
                jet[nu, inside, channel] = as_floats(
                    curve(record.t[inside], nu), "the smoother's result"
                ).ravel()
    return np.hstack(list(jet[:-1])), np.hstack(list(jet[1:]))


def regress(
    records: Sequence[Record],
    curves: Sequence[tuple[Floats, Floats]],
    candidates: Candidates,
    threshold: float | None,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The sparse coefficients and their standard errors, both (states, terms)."""
    states, rates = map(np.vstack, zip(*curves, strict=True))
    known = np.isfinite(states + rates).all(axis=1)
    drive = np.vstack([record.drive(np.nan_to_num(record.t)) for record in records])
    if known.sum() < 4:
        raise InputError("the smoother left too few finite values; try another")
    columns = candidates.library.evaluate(np.hstack([states, drive])[known].T)[0]
    rest = rates[known].T - candidates.known @ columns
    weights, errors = np.zeros((2, *candidates.known.shape))
    for row, allowed in enumerate(candidates.levels[-1]):
        if not allowed.any():
            continue
        design, required = columns[allowed], candidates.required[row, allowed]
        zero = np.zeros(len(design))
        quadratic = Quadratic.of(design, rest[row], zero, zero + 1e-200)
        if threshold is None:
            penalties = plain_penalties(len(rest.T), candidates.degrees[allowed])
            chosen = _searched(quadratic, design, rest[row], penalties, required, rng)
        else:
            chosen = _thresholded(quadratic, threshold, required)
        values, root, _ = quadratic.minimum(chosen)
        pulls = root.T @ root @ block_sums(design[chosen] * (rest[row] - values @ design))
        weights[row, allowed] = values
        errors[row, np.flatnonzero(allowed)[chosen]] = np.linalg.norm(pulls, axis=1)
    return weights, errors


def _thresholded(quadratic: Quadratic, threshold: float, required: Mask) -> Mask:
    """Sequentially thresholded least squares (Brunton, Proctor and Kutz, 2016)."""
    chosen = np.ones_like(required)
    while not np.array_equal(
        chosen, large := required | (np.abs(quadratic.minimum(chosen)[0]) >= threshold)
    ):
        chosen = large
    return chosen


def _searched(
    quadratic: Quadratic,
    design: Floats,
    rate: Floats,
    penalties: Floats,
    required: Mask,
    rng: np.random.Generator,
) -> Mask:
    residual = rate - quadratic.minimum(np.ones_like(required))[0] @ design
    # Errors of a smoothed derivative are not independent, so their size is taken from long blocks.
    spread = np.median(
        np.sum(block_sums(design * residual) ** 2, axis=1) / quadratic.hessian.diagonal()
    )
    unit = max(spread, np.mean(residual**2), SLIGHTEST**2 * (rate @ rate) / penalties.min(), 1e-300)
    return SubsetSearch(quadratic, unit * penalties, required).ranked(required, rng, 1)[0][1]
