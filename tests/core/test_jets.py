import numpy as np
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose

from sincfit.core.blending import rise
from sincfit.core.jets import chain_matrix, product

F, G, X = Polynomial([1, -2, 3, 0.5, 1]), Polynomial([0, 1, 1, -1]), np.linspace(-1, 1, 7)


def jet(polynomial, x):
    return np.array([polynomial.deriv(nu)(x) for nu in range(7)])


def test_products_and_compositions_match_polynomial_algebra():
    assert_allclose(product(jet(F, X), jet(G, X)), jet(F * G, X), atol=1e-10)
    composed = np.einsum("mkn,kn->mn", chain_matrix(jet(G, X)), jet(F, G(X)))
    assert_allclose(composed, jet(F(G), X), atol=1e-8)


def test_a_rise_and_its_mirror_image_sum_to_one():
    x = np.linspace(0, 5, 2001)
    weight = rise(x, 1, 4, 2)
    assert_allclose(weight[0] + weight[0, ::-1], 1)
    assert_allclose(np.gradient(weight[:2], x, axis=1), weight[1:], atol=1e-4)
