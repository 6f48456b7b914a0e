"""The result of `sincfit.embed`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.embedding import report
from sincfit.embedding.choices import Evidence
from sincfit.embedding.coordinates import Method
from sincfit.embedding.estimates import Estimate
from sincfit.embedding.findings import Behaviour, Findings
from sincfit.embedding.tracing import Source
from sincfit.signals.result import Labels
from sincfit.signals.timeline import Timeline
from sincfit.support.arrays import Floats
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.threads import one_blas_thread

_EVIDENCE = "mutual_information", "false_neighbours", "singular_values"
_ESTIMATES = "lyapunov", "correlation_dimension"
_PLAIN = "names", "method", "delay", "window", "warnings"


@dataclass(frozen=True)
class Origin:
    """Where the points came from."""

    rows: int
    source: Source
    noise: tuple[float, ...]  # of each channel
    set_aside: int  # wild values
    cycles: float
    step: float  # between points
    stated: tuple[str, ...]  # which of the delay, window and dimension the user gave


@dataclass(frozen=True, repr=False, eq=False)
class Attractor:
    """A delay embedding. Print it, plot it, save it, or give `t` and `points` to `discover`."""

    t: NDArray[Any]
    """The time at the centre of each point's window, (m,)."""
    points: Floats
    """The states, (m, dimension)."""
    names: tuple[str, ...]
    """Of the points' columns: v1, v2… for modes, or a channel and its number of delays."""
    method: Method
    """How the points were made: "svd" or "delays"."""
    delay: float
    """The time between delayed values."""
    window: float
    """The time from a point's first delayed value to its last."""
    gaps: NDArray[Any]
    """The times between which the record was left out, (gaps, 2)."""
    mutual_information: Evidence
    """In bits against the delay, with the delay that it suggests."""
    false_neighbours: Evidence
    """Their share against the dimension, with the dimension that it suggests."""
    singular_values: Evidence
    """Each mode's strength, with the number of modes that it suggests."""
    warnings: tuple[str, ...]
    """The reasons, if any, not to trust the result."""
    timeline: Timeline
    """Converts between the user's times and offsets from the first."""
    labels: Labels
    """What the user calls the time and the channels."""
    origin: Origin
    """Where the points came from."""
    measure: Callable[[], Findings]
    """Finds the behaviour, the exponent and the dimension, when they are first asked for."""

    def __post_init__(self) -> None:
        self.t.flags.writeable = self.points.flags.writeable = self.gaps.flags.writeable = False

    @property
    def dimension(self) -> int:
        """The number of coordinates of a point."""
        return len(self.names)

    @property
    def behaviour(self) -> Behaviour:
        """One of "chaotic", "regular" (periodic or quasi-periodic), "noise" and "unclear"."""
        return self._findings.behaviour

    @property
    def lyapunov(self) -> Estimate:
        """The largest Lyapunov exponent, per unit of time. Its range is of times followed."""
        return self._findings.lyapunov

    @property
    def correlation_dimension(self) -> Estimate:
        """The attractor's fractal dimension. Its range is of radii, over the RMS radius."""
        return self._findings.correlation_dimension

    def plot(self, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw the attractor in two and three dimensions, and the curves behind each number.

        `ax`, if given, is a figure; or one flat or 3-D axes, which gets the attractor alone.
        """
        from sincfit.embedding.plotting import plot_attractor

        return plot_attractor(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the points and the findings to a file that `sincfit.load` opens."""
        settings = {name: getattr(self, name) for name in (*_PLAIN, "behaviour")}
        settings |= {name: vars(getattr(self, name)) for name in ("timeline", "labels", "origin")}
        settings["time_type"] = self.t.dtype.name
        arrays = {
            "t": self.t.view(np.int64),
            "gaps": self.gaps.view(np.int64),
            "points": self.points,
        }
        for name in *_EVIDENCE, *_ESTIMATES:
            settings[name] = parts = dict(vars(getattr(self, name)))
            arrays[name] = np.array([parts.pop("x"), parts.pop("y")])
        write_model(path, ModelFile("attractor", settings, arrays))

    @classmethod
    def from_file(cls, model: ModelFile) -> "Attractor":
        settings, arrays = _with_tuples(model.settings), model.arrays
        curves = {
            name: settings[name] | dict(zip("xy", arrays[name], strict=True))
            for name in (*_EVIDENCE, *_ESTIMATES)
        }
        estimates = [Estimate(**curves[name]) for name in _ESTIMATES]
        fields: dict[str, Any] = {name: settings[name] for name in _PLAIN}
        fields |= {name: Evidence(**curves[name]) for name in _EVIDENCE}
        return cls(
            t=arrays["t"].view(settings["time_type"]),
            points=arrays["points"].reshape(len(arrays["t"]), len(settings["names"])),
            gaps=arrays["gaps"].view(settings["time_type"]),
            timeline=Timeline(**settings["timeline"]),
            labels=Labels(**settings["labels"]),
            origin=Origin(**settings["origin"]),
            measure=partial(Findings, settings["behaviour"], *estimates),
            **fields,
        )

    def __repr__(self) -> str:
        return "\n".join(report.summary(self))

    @cached_property
    def _findings(self) -> Findings:
        """Measured when first asked for, which takes a fraction of a second at any length."""
        with one_blas_thread():
            return self.measure()


def _with_tuples(value: Any) -> Any:
    """JSON turns tuples into lists."""
    if isinstance(value, dict):
        return {key: _with_tuples(each) for key, each in value.items()}
    return tuple(value) if isinstance(value, list) else value
