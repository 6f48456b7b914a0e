"""`sincfit.fit` as a PySINDy differentiation method."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import sincfit
from sincfit.support.arrays import Floats, as_floats


class SincDerivative:
    """Differentiates `d` times along `axis`, which is time in PySINDy's (*space, time, feature).

    Further options go to `sincfit.fit`. After a call, `smoothed_x_` holds the fitted values, from
    which PySINDy builds its features.
    """

    def __init__(self, d: int = 1, axis: int = -2, **options: Any) -> None:
        self.d, self.axis, self.options = d, axis, options

    def __call__(self, x: ArrayLike, t: ArrayLike = 1) -> Floats:
        """The derivative, shaped like `x`. `t` is the step, or the times."""
        return self._differentiate(x, t)

    def _differentiate(self, x: ArrayLike, t: ArrayLike = 1) -> Floats:
        values, times = as_floats(x, "x"), np.asarray(t)
        axis = self.axis if values.ndim > 1 else 0
        series = np.moveaxis(values, axis, 0)
        if times.ndim == 0:
            times = times * np.arange(len(series))
        fit = sincfit.fit(times, series.reshape(len(series), -1), **self.options)
        self.smoothed_x_, derivative = (
            np.moveaxis(fit(times, nu, extrapolate=True).reshape(series.shape), 0, axis)
            for nu in (0, self.d)
        )
        return derivative

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """For scikit-learn's `clone` and parameter searches."""
        return {"d": self.d, "axis": self.axis, **self.options}

    def set_params(self, **params: Any) -> Self:
        """Change `d`, `axis` or any option."""
        self.d, self.axis = params.pop("d", self.d), params.pop("axis", self.axis)
        self.options = self.options | params
        return self
