"""Variables far from zero, such as kelvin or Unix times.

Their powers are nearly the same column, so terms are also sought in the variables less their
means. A shift spoils sparsity, though, so that search is a rival to the plain one.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from sincfit.dynamics.estimation import Problem
from sincfit.dynamics.library import Library
from sincfit.support.arrays import Floats, Mask

FAR = 6.0  # spreads
# An expanded coefficient within this many standard errors of zero is what cancelling left over.
SIGNIFICANT = 3.0


def centred(problem: Problem) -> Problem | None:
    """The problem in centred variables, if any that the polynomial terms use is far from zero."""
    nodes, library = problem.nodes, problem.library
    values = np.vstack([nodes.start.T, nodes.own_drive])
    mean, used = values.mean(axis=1), [(index,) in library.place for index in range(len(values))]
    far = used & (np.abs(mean) > FAR * values.std(axis=1)) & (np.ptp(values, axis=1) > 0)
    # Known terms are written in the user's variables, and must keep their meaning.
    known = {atom for k in np.nonzero(problem.known)[1] for atom in library.terms[k]}
    far[[atom for atom in known if atom < len(far)]] = False
    if not far.any():
        return None
    return replace(problem, library=replace(library, centre=tuple((mean * far).tolist())))


def expanded(
    library: Library, free: Mask, weights: Floats, covariance: Floats
) -> tuple[Mask, Floats, Floats]:
    """The terms, weights and covariance of a model in centred variables, in the user's own."""
    centre = np.append(library.centre, np.zeros(len(library.functions)))
    expansion = np.zeros((*free.shape, np.count_nonzero(free)))
    for column, (row, index) in enumerate(np.argwhere(free)):
        term = np.array(library.terms[index], int)
        for choice in product([True, False], repeat=len(term)):
            kept = np.array(choice, bool)
            expansion[row, library.place[tuple(term[kept])], column] += np.prod(
                -centre[term[~kept]]
            )
    values, present = weights[free], np.asarray(expansion.any(axis=2))
    while (made := present & _is_lower(library, present)).any():
        rows = expansion[made]
        pulls = rows @ covariance
        variances = np.sum(pulls * rows, axis=1)
        weakest = int(np.argmin((rows @ values) ** 2 / variances))
        size, pull, variance = rows[weakest] @ values, pulls[weakest], variances[weakest]
        if not size**2 < SIGNIFICANT**2 * variance:
            break
        present[tuple(np.argwhere(made)[weakest])] = False
        values, covariance = (
            values - pull * size / variance,
            covariance - np.outer(pull, pull) / variance,
        )
    rows = expansion[present]
    return present, expansion @ values * present, rows @ covariance @ rows.T


def _is_lower(library: Library, present: Mask) -> Mask:
    """The terms to which a higher one of the same equation contributes when it is expanded."""
    lower = np.zeros_like(present)
    for row, index in np.argwhere(present):
        term = library.terms[index]
        for place, atom in enumerate(term):
            if atom < len(library.centre) and library.centre[atom]:
                lower[row, library.place[term[:place] + term[place + 1 :]]] = True
    return lower
