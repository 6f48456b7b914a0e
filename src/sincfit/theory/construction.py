"""The paper's constructions: from a signal and a tolerance to a network, with no training."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from sincfit.support.errors import InputError, naming
from sincfit.support.options import as_count
from sincfit.theory.approximation import approximate, as_tolerance, stable_basis

if TYPE_CHECKING:
    from sincfit.theory.networks import BuiltField

SERIES_SHARE = 0.7  # of a deep network's tolerance; the rest is for the layers before the last
# A ramp is fitted on a wider interval, since the one before it may overshoot.
RAMP_DOMAIN = -1.1, 1.1
MOST_RAMPS, FINEST_RAMP = 6, 2e-14
MOST_WEIGHTS = 10**8


def build_network(
    signal: Any,
    domain: ArrayLike | None = None,
    *,
    tolerance: float = 1e-4,
    activation: Any = "sinc",
    hidden_layers: int = 1,
    step: float | None = None,
) -> "BuiltField":
    """A `sincfit.nn.Field` whose relative L² error on the domain is within the tolerance.

    The arguments are those of `approximate`. One hidden layer is Theorem 3.10, or Theorem 3.4 if
    the `step` is given. With more, the first ones hand the coordinate on (Theorems B.3 and B.4).
    """
    from sincfit.theory.networks import BuiltField  # isort: skip

    from sincfit.nn.network import MOST_LAYERS

    ramps = as_count(hidden_layers, "hidden_layers", MOST_LAYERS) - 1
    tolerance, basis = as_tolerance(tolerance), stable_basis(activation)
    share = SERIES_SHARE if ramps else 1
    series = approximate(signal, domain, step=step, tolerance=share * tolerance, activation=basis)
    accuracy = room = tolerance - series.error
    for _ in range(MOST_RAMPS if ramps else 1):
        stages = []
        if ramps:
            with naming(f"a deep network must hand its input on to within {accuracy:.1g}"):
                ramp = approximate(lambda u: u, RAMP_DOMAIN, tolerance=accuracy, activation=basis)
            stages, accuracy = [ramp] * ramps, min(accuracy, ramp.error)
            if ramps * max(ramp.width, series.width) ** 2 > MOST_WEIGHTS:
                raise InputError(f"that needs over {MOST_WEIGHTS:,} weights; use fewer layers")
        field = BuiltField(series, stages)
        if field.error <= tolerance:
            return field
        accuracy = max(accuracy * room / field.drift / 2, FINEST_RAMP)
    raise InputError(
        f"the network's error stays at {field.error:.2g}; allow more, or use fewer layers"
    )


def to_torch(fit: Any) -> Any:
    """A result of `sincfit.fit` as a `torch.nn.Module` that gives the same values and derivatives.

    It takes a tensor of times. Dates are counted from `module.origin`, in `module.unit`.
    """
    from sincfit.theory.conversion import FitModule

    return FitModule(fit)
