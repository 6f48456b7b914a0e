"""`sincfit.fit` as a scikit-learn regressor."""

from typing import Any, Self

from numpy.typing import ArrayLike

import sincfit
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError, require_extra

require_extra("sklearn", "sklearn", "the scikit-learn adapter")

from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class SincRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Regression on one feature. The parameters are those of `sincfit.fit`.

    After fitting, `function_` is the `sincfit.Fit`, for derivatives and the rest.
    """

    def __init__(
        self,
        *,
        bandwidth: float | None = None,
        period: float | None = None,
        keep_outliers: bool = False,
    ) -> None:
        self.bandwidth = bandwidth
        self.period = period
        self.keep_outliers = keep_outliers

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` is (n, 1), and `y` is (n,) or (n, channels)."""
        times, values = validate_data(self, X, y, multi_output=True, y_numeric=True)
        if times.shape[1] != 1:
            raise InputError(f"X must have 1 feature, the time, but has {times.shape[1]} features")
        self.function_ = sincfit.fit(times, values, **self.get_params())
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Extrapolates outside the training data, as cross-validation requires."""
        check_is_fitted(self)
        times: Any = validate_data(self, X, reset=False)[:, 0]
        values = self.function_(times, extrapolate=True)
        return (values, self.function_.std(times, extrapolate=True)) if return_std else values
