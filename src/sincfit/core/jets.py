"""Derivatives of any order of products and compositions.

A jet is an array whose first axis holds a function's value and its successive derivatives.
"""

from math import comb

import numpy as np

from sincfit.support.arrays import Floats


def product(first: Floats, second: Floats) -> Floats:
    """The jet of a product, by Leibniz's rule."""
    jet = np.zeros_like(second)
    for m in range(len(jet)):
        for k in range(m + 1):
            jet[m] += comb(m, k) * first[m - k] * second[k]
    return jet


def chain_matrix(jet: Floats) -> Floats:
    """Bell polynomials B with (g∘x)⁽ᵐ⁾ = Σ B[m, k]·g⁽ᵏ⁾(x), given the jet of x."""
    bell = np.zeros((len(jet), *jet.shape))
    bell[0, 0] = 1
    for m in range(1, len(jet)):
        for i in range(1, m + 1):
            bell[m, 1:] += comb(m - 1, i - 1) * jet[i] * bell[m - i, :-1]
    return bell
