import numpy as np
import pysindy
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from sincfit.adapters.pysindy import SincDerivative
from sincfit.adapters.sklearn import SincRegressor

RNG = np.random.default_rng(0)
T = np.linspace(0, 10, 300)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([SincRegressor()])
def test_scikit_learn_conventions(estimator, check):
    try:
        check(estimator)
    except (ValueError, AssertionError) as error:
        if "must have 1 feature" not in f"{error} {error.__cause__}":
            raise
        pytest.skip("this check fits several features")


def test_a_search_over_the_regressor_finds_the_bandwidth():
    y = np.sin(4 * T) + 0.05 * RNG.standard_normal(300)
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(SincRegressor(), {"bandwidth": [0.2, 1.0]}, cv=folds).fit(T[:, None], y)
    assert search.best_params_ == {"bandwidth": 1.0}
    mean, std = search.best_estimator_.predict([[2.0]], return_std=True)
    assert abs(mean - np.sin(8)) < 3 * std < 0.06


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("t", [T, T[1]])
def test_pysindy_finds_a_damped_oscillator(t):
    z = 2 * np.exp((-0.1 - 2j) * T)
    x = np.c_[z.real, z.imag] + 0.05 * RNG.standard_normal((300, 2))
    model = pysindy.SINDy(
        pysindy.STLSQ(threshold=0.05),
        pysindy.PolynomialLibrary(2),
        differentiation_method=clone(SincDerivative()),
    ).fit(x, t=t)
    truth = [[0, -0.1, 2, 0, 0, 0], [0, -2, -0.1, 0, 0, 0]]
    assert_allclose(model.coefficients(), truth, atol=0.03)


@pytest.mark.filterwarnings("ignore")
def test_pysindy_finds_the_heat_equation():
    x, t = np.linspace(0, 6, 30), np.linspace(0, 1, 12)
    u = sum(np.sin(k * x)[:, None] * np.exp(-0.5 * k * k * t) for k in (1, 2))[..., None]
    library = pysindy.PDELibrary(
        pysindy.PolynomialLibrary(1, include_bias=False),
        derivative_order=2,
        spatial_grid=x,
        include_interaction=False,
        differentiation_method=SincDerivative,
    )
    model = pysindy.SINDy(pysindy.STLSQ(0.1), library, SincDerivative()).fit(u, t=t)
    assert_allclose(model.coefficients(), [[0, 0, 0.5]], atol=0.01)
