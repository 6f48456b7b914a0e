"""The table, plot and model that a command was asked for: checked first, written last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.io.names import unique_names
from sincfit.io.records import parse_times
from sincfit.io.writing import check_table_output, write_table
from sincfit.signals.inputs import MAX_SAMPLES, MAX_VALUES
from sincfit.signals.result import Fit, Labels, checked_order
from sincfit.signals.timeline import Timeline
from sincfit.support.arrays import as_positive
from sincfit.support.errors import InputError
from sincfit.support.files import check_model_output, check_outputs
from sincfit.support.plots import check_plot_path, write_plot

if TYPE_CHECKING:
    from sincfit.embedding.result import Attractor

MOST_PLOTTED_DERIVATIVES = 4


@dataclass(frozen=True)
class Request:
    table: Path | None
    plot: Path | None
    model: Path | None
    derivative: int
    at: str | None
    step: float | None
    points: int | None
    extrapolate: bool

    def check(self, source: Path) -> None:
        """Refuse what can be refused without reading anything."""
        checked_order(self.derivative)
        if sum(each is not None for each in (self.at, self.step, self.points)) > 1:
            raise InputError("--at, --step and --points all set the output's times; give only one")
        check_requests(self.table, self.plot, self.model, [source])

    def times(self, t: NDArray[Any], timeline: Timeline, labels: Labels) -> NDArray[Any]:
        """The table's times, given the input's. Refuses a table that could not be written."""
        times = t
        if self.at is not None:
            times = parse_times(self.at, dates=timeline.has_dates)
        elif self.step is not None or self.points is not None:
            times = self._even_times(t, timeline)
        if self.table is not None:
            check_table_size(self.table, len(times), len(self._headings(labels)))
        return times

    def write(self, fit: Fit, times: NDArray[Any]) -> None:
        if self.table is not None:
            values, errors = fit.derivatives(
                times, self.derivative, extrapolate=self.extrapolate or None
            )
            shape = self.derivative + 1, len(times), -1
            columns = [times]
            for value, error in zip(values.reshape(shape), errors.reshape(shape), strict=True):
                columns += [each for pair in zip(value.T, error.T, strict=True) for each in pair]
            named = dict(zip(self._headings(fit.labels), columns, strict=True))
            write_table(self.table, named, zone=fit.labels.zone)
        if self.plot is not None:
            write_plot(self.plot, partial(fit.plot, min(self.derivative, MOST_PLOTTED_DERIVATIVES)))
        if self.model is not None:
            fit.save(self.model)

    def _headings(self, labels: Labels) -> list[str]:
        orders = ["", *(f"_d{order}" for order in range(1, self.derivative + 1))]
        headings = [labels.time]
        for order in orders:
            headings += [name + order + end for name in labels.channels for end in ("", "_std")]
        return distinct(headings)

    def _even_times(self, t: NDArray[Any], timeline: Timeline) -> NDArray[Any]:
        known = t[np.isfinite(t)]
        span = float(timeline.offsets(known.max()))
        if self.points is None:
            step = as_positive(self.step or 0, "--step")
            count = span / step + 1 + 1e-9
        else:
            step, count = span / max(self.points - 1, 1), as_positive(self.points, "--points")
        if count > MAX_SAMPLES:
            raise InputError(f"the table would have over {MAX_SAMPLES:,} rows; ask for fewer")
        return timeline.times(step * np.arange(int(count), dtype=np.float64))


def write_attractor(path: Path, attractor: "Attractor") -> None:
    headings = unique_names([attractor.labels.time, *attractor.names])
    check_table_size(path, len(attractor.t), len(headings))
    columns = dict(zip(headings, [attractor.t, *attractor.points.T], strict=True))
    write_table(path, columns, zone=attractor.labels.zone)


def distinct(headings: list[str]) -> list[str]:
    if len(set(headings)) < len(headings):
        twice = next(name for name in headings if headings.count(name) > 1)
        raise InputError(
            f"the output would have two columns named {twice!r}; choose what to fit with "
            "--columns, or name a column of errors with --errors"
        )
    return headings


def check_table_size(path: Path, rows: int, columns: int) -> None:
    check_table_output(path, rows)
    if rows * columns > MAX_VALUES:
        raise InputError(f"the table would have over {MAX_VALUES:,} cells; ask for less")


def check_requests(
    table: Path | None, plot: Path | None, model: Path | None, sources: Sequence[Path | None]
) -> None:
    """Refuse outputs that could not be written, before any work is done."""
    check_plot_path(plot)
    check_model_output(model)
    if table is not None:
        check_table_output(table, 0)
    check_outputs([table, plot, model], sources)
