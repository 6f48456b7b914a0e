"""The result of `sincfit.fit`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sincfit.signals import report, storage
from sincfit.signals.channel import Channel
from sincfit.signals.curve import Curve
from sincfit.signals.timeline import Timeline
from sincfit.support.arrays import Floats, Mask
from sincfit.support.modelfiles import ModelFile, write_model
from sincfit.support.options import as_count
from sincfit.support.threads import one_blas_thread

MAX_ORDER = 50
LARGEST_SPECTRUM = 2**22


@dataclass(frozen=True)
class Labels:
    """What the user calls things."""

    time: str
    channels: tuple[str, ...]
    units: dict[str, str]
    zone: str | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """A continuous function fitted to a series. Call it, print it, plot it or save it.

    Results have the shape of the times given, then one entry a channel if `y` had channels.
    Times outside the data give NaN unless `extrapolate=True` or a period was stated.
    """

    t: NDArray[Any]  # the times, as given
    y: Floats  # the values, as given
    timeline: Timeline
    channels: tuple[Channel, ...]
    labels: Labels
    skipped: tuple[int, ...]  # how many rows of each channel had no time, value or error
    stated_bandwidth: float | None = None  # if one was given
    stated_period: float | None = None  # if one was given, in the unit of time
    order: int = 0  # how many times it has been differentiated

    def __call__(self, t: ArrayLike, nu: int = 0, *, extrapolate: bool | None = None) -> Floats:
        """The values, or the derivative of order `nu`."""
        order = self._order(nu)
        return self._at(t, extrapolate, 1, lambda curve, x: curve.jet(x, order)[order:])[0, ...]

    def std(self, t: ArrayLike, nu: int = 0, *, extrapolate: bool | None = None) -> Floats:
        """The standard error of the values, or of a derivative. ±1.96 of it is a 95% band."""
        orders = [self._order(nu)]
        return self._at(t, extrapolate, 1, lambda curve, x: curve.std(x, orders))[0, ...]

    def derivatives(
        self, t: ArrayLike, nu: int = 1, *, extrapolate: bool | None = None
    ) -> tuple[Floats, Floats]:
        """Every order from 0 to `nu` along a new first axis, and their standard errors."""
        orders = list(range(self.order, self._order(nu) + 1))

        def both(curve: Curve, x: Floats) -> Floats:
            return np.vstack([curve.jet(x, orders[-1])[self.order :], curve.std(x, orders)])

        rows = self._at(t, extrapolate, 2 * len(orders), both)
        return rows[: len(orders)], rows[len(orders) :]

    def derivative(self, nu: int = 1) -> "Fit":
        """The derivative as a function of its own."""
        return replace(self, order=self._order(nu))

    def integrate(self, a: ArrayLike, b: ArrayLike, *, extrapolate: bool | None = None) -> Floats:
        """The integral from `a` to `b`. Either may be an array, which gives a running integral."""
        ends = np.array(np.broadcast_arrays(self.timeline.offsets(a), self.timeline.offsets(b)))
        low, high = self._on(ends, extrapolate, 1, lambda c, x: c.integral(x, self.order)[None])[0]
        return np.asarray(high - low)

    def local_bandwidth(self, t: ArrayLike) -> Floats:
        """The frequency above which the data near each time hold only noise."""
        return self._at(t, None, 1, lambda curve, x: curve.bandwidth(x)[None])[0, ...]

    def spectrum(self) -> tuple[Floats, Floats]:
        """Frequencies in cycles per unit of time, and the curve's one-sided power density there.

        It is the periodogram of the curve less its mean, under a taper at the ends, and integrates
        to the curve's variance.
        """
        from scipy.signal import periodogram

        first, last = self._span
        highest = max(report.highest_frequency(channel.curve) for channel in self.channels)
        count = int(np.clip(5 * highest * (last - first), 256, LARGEST_SPECTRUM))
        x, step = np.linspace(first, last, count, retstep=True)
        values = self._on(x, None, 1, lambda curve, x: curve.jet(x, self.order)[self.order :])[0]
        centred = np.nan_to_num(values - np.nanmean(values, axis=0))
        frequency, power = periodogram(centred, 1 / step, ("tukey", 0.5), 4 * count, False, axis=0)
        power = power * np.nanvar(values, axis=0) / (power.sum(axis=0) * frequency[1] + 1e-300)
        return np.asarray(frequency, float), np.asarray(power, float)

    @cached_property
    def bandwidth(self) -> float | Floats:
        """The stated bandwidth, or the highest local one, in cycles per unit of time."""
        stated = self.stated_bandwidth
        return self._each([stated or report.highest_frequency(c.curve) for c in self.channels])

    @property
    def noise(self) -> float | Floats:
        """The standard deviation of the measurements about the true curve."""
        return self._each([channel.noise for channel in self.channels])

    @property
    def period(self) -> float | Floats:
        """The period that was stated or found; NaN for a curve that is not periodic."""
        return self._each([channel.curve.period or np.nan for channel in self.channels])

    @property
    def jumps(self) -> NDArray[Any] | list[NDArray[Any]]:
        """The times at which the curve jumps; a list of them if `y` had channels."""
        times = [self.timeline.times(channel.curve.breaks(0)) for channel in self.channels]
        return times if self.y.ndim > 1 else times[0]

    @property
    def outliers(self) -> Mask:
        """True for each value of `y` that was set aside as wild."""
        wild = np.zeros((len(self.y), len(self.channels)), bool)
        for column, channel in enumerate(self.channels):
            wild[channel.wild, column] = True
        return wild.reshape(self.y.shape)

    @property
    def domain(self) -> NDArray[Any]:
        """The first and the last time that has a value."""
        return self.timeline.times(np.array(self._span))

    @property
    def names(self) -> tuple[str, ...]:
        """Of the channels."""
        return self.labels.channels

    @property
    def warnings(self) -> tuple[str, ...]:
        """The reasons, if any, not to trust the result."""
        named = zip(self.names, self.channels, strict=True)
        return tuple(f"{name}: {text}" for name, each in named for text in report.doubts(each))

    def plot(self, nu: int = 1, *, ax: Any = None) -> NDArray[np.object_]:
        """Draw the data, the curve and its 95% band, with derivatives up to `nu` beneath.

        `ax`, if given, is a figure, or nu + 1 rows of axes with a column for each channel.
        """
        from sincfit.signals.plotting import plot_fit

        self._order(nu)
        return plot_fit(self, nu, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit and its samples to a file that `sincfit.load` opens."""
        packed = [storage.pack(each, f"{index}.") for index, each in enumerate(self.channels)]
        arrays = {name: array for _, part in packed for name, array in part.items()}
        arrays |= {"t": self.t.view(np.int64), "y": self.y}
        settings = {
            "time_type": self.t.dtype.name,
            "timeline": vars(self.timeline),
            "labels": vars(self.labels),
            "channels": [findings for findings, _ in packed],
            "skipped": self.skipped,
            "bandwidth": self.stated_bandwidth,
            "period": self.stated_period,
            "order": self.order,
        }
        write_model(path, ModelFile("series", settings, arrays))

    @classmethod
    def from_file(cls, model: ModelFile) -> "Fit":
        settings, arrays = model.settings, model.arrays
        labels = settings["labels"] | {"channels": tuple(settings["labels"]["channels"])}
        channels = enumerate(settings["channels"])
        return cls(
            t=arrays["t"].view(settings["time_type"]),
            y=arrays["y"],
            timeline=Timeline(**settings["timeline"]),
            channels=tuple(storage.unpack(each, arrays, f"{index}.") for index, each in channels),
            labels=Labels(**labels),
            skipped=tuple(settings["skipped"]),
            stated_bandwidth=settings["bandwidth"],
            stated_period=settings["period"],
            order=settings["order"],
        )

    def __repr__(self) -> str:
        return "\n".join(report.summary(self))

    @property
    def _span(self) -> tuple[float, float]:
        return min(c.first for c in self.channels), max(c.last for c in self.channels)

    def _order(self, nu: int) -> int:
        return self.order + checked_order(nu, MAX_ORDER - self.order)

    def _each(self, values: list[float]) -> float | Floats:
        return np.array(values) if self.y.ndim > 1 else values[0]

    def _at(
        self,
        t: ArrayLike,
        extrapolate: bool | None,
        rows: int,
        read: Callable[[Curve, Floats], Floats],
    ) -> Floats:
        return self._on(self.timeline.offsets(t), extrapolate, rows, read)

    def _on(
        self,
        x: Floats,
        extrapolate: bool | None,
        rows: int,
        read: Callable[[Curve, Floats], Floats],
    ) -> Floats:
        """Some rows of values from each channel's curve, as (rows, *x.shape, *channels)."""
        if extrapolate is None:
            extrapolate = self.stated_period is not None
        flat = x.ravel()
        result = np.full((rows, len(flat), len(self.channels)), np.nan)
        with one_blas_thread():
            for column, channel in enumerate(self.channels):
                inside = np.isfinite(flat) if extrapolate else self._covers(channel, flat)
                if inside.any():
                    result[:, inside, column] = read(channel.curve, flat[inside])
        return result.reshape(rows, *x.shape, *self.y.shape[1:])

    def _covers(self, channel: Channel, x: Floats) -> Mask:
        # Times that are worked out, not copied, may miss an end by rounding.
        origin = 0 if isinstance(self.timeline.origin, str) else abs(self.timeline.origin)
        slack = 4 * np.finfo(float).eps * (origin + channel.last) + 1e-9 * (
            channel.last - channel.first
        )
        return (x >= channel.first - slack) & (x <= channel.last + slack)


def checked_order(nu: int, highest: int = MAX_ORDER) -> int:
    return as_count(nu, "the order of a derivative", highest, least=0)
