"""Results as tables: a series, a map or a network with its derivatives, and an attractor."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sincfit.cli.grids import even_points
from sincfit.cli.outputs import Writer
from sincfit.cli.wishes import TableWish
from sincfit.io.names import unique_names
from sincfit.io.records import parse_times
from sincfit.io.writing import check_table_output, write_table
from sincfit.signals.inputs import MAX_VALUES
from sincfit.signals.result import Fit, Labels, checked_order
from sincfit.signals.timeline import Timeline
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.reports import counted

if TYPE_CHECKING:
    from sincfit import Attractor, ScatteredFit
    from sincfit.nn import Field

AT_THE_INPUT = "input"
MOST_PLOTTED_DERIVATIVES = 4


def check_table(path: Path | None, rows: int = 0, columns: int = 0) -> None:
    if path is None:
        return
    check_table_output(path, rows)
    if rows * columns > MAX_VALUES:
        raise InputError(f"the table would have over {MAX_VALUES:,} cells; ask for less")


def write_columns(
    path: Path, headings: Sequence[str], columns: Sequence[NDArray[Any]], zone: str | None
) -> None:
    """A heading that is taken gets a number."""
    check_table(path, len(columns[0]), len(columns))
    write_table(path, dict(zip(unique_names(headings), columns, strict=True)), zone=zone)


def write_attractor(path: Path, attractor: "Attractor") -> None:
    headings = [attractor.labels.time, *attractor.names]
    write_columns(path, headings, [attractor.t, *attractor.points.T], attractor.labels.zone)


@dataclass(frozen=True)
class FunctionTable:
    """The axes, then every channel, then their derivatives order by order."""

    path: Path
    axes: Sequence[str]
    channels: Sequence[str]
    order: int
    ends: Sequence[str] = ("", "_std")
    """Of the columns that stand side by side."""
    zone: str | None = None

    @property
    def orders(self) -> dict[str, list[int]]:
        """The suffix and the orders of each derivative along one axis: _d2, or else _d2_x."""
        orders = {"": [0] * len(self.axes)}
        for nu in range(1, self.order + 1):
            for axis in self.axes:
                suffix = f"_d{nu}_{axis}" if len(self.axes) > 1 else f"_d{nu}"
                orders[suffix] = [nu * (other == axis) for other in self.axes]
        return orders

    @property
    def headings(self) -> list[str]:
        names = [name + suffix for suffix in self.orders for name in self.channels]
        return [*self.axes, *(name + end for name in names for end in self.ends)]

    def check(self, rows: int) -> None:
        headings = self.headings
        if len(set(headings)) < len(headings):
            twice = next(name for name in headings if headings.count(name) > 1)
            raise InputError(
                f"the output would have two columns named {twice!r}; choose what to fit with "
                "--columns, or lower --derivative"
            )
        check_table(self.path, rows, len(headings))

    def write(self, places: Sequence[NDArray[Any]], blocks: Iterable[Sequence[Floats]]) -> None:
        """A place for each axis. For each order, a block with an array for each of the `ends`."""
        columns = list(places)
        for block in blocks:
            by_channel = (array.reshape(len(places[0]), -1).T for array in block)
            columns += [column for beside in zip(*by_channel, strict=True) for column in beside]
        write_table(self.path, dict(zip(self.headings, columns, strict=True)), zone=self.zone)


def series_writer(
    path: Path, wish: TableWish, t: NDArray[Any], timeline: Timeline, labels: Labels
) -> Writer:
    """The rows are at `t` unless the user wants others."""
    order = checked_order(wish.order)
    table = FunctionTable(path, [labels.time], labels.channels, order, zone=labels.zone)
    if wish.at not in (None, AT_THE_INPUT):
        t = parse_times(str(wish.at), dates=timeline.has_dates)
    elif wish.step is not None or wish.points is not None:
        span = timeline.offsets(t[np.isfinite(t)].max(keepdims=True))
        t = timeline.times(even_points(0 * span, span, wish)[:, 0])
    table.check(len(t))

    def write(fit: Fit) -> list[str]:
        values, errors = fit.derivatives(t, order, extrapolate=wish.extrapolate or None)
        table.write([t], zip(values, errors, strict=True))
        return _note_on_gaps(values[0], wish)

    return write


def series_plot(fit: Fit, wish: TableWish) -> Callable[..., object]:
    return partial(fit.plot, min(wish.order, MOST_PLOTTED_DERIVATIVES))


def map_writer(
    path: Path, wish: TableWish, x: Floats, box: Floats, axes: Sequence[str], names: Sequence[str]
) -> Writer:
    """The rows are a grid over the box unless the user wants others."""
    from sincfit.scattered.result import MAX_ORDER

    table = FunctionTable(path, axes, names, checked_order(wish.order, MAX_ORDER))

    def places(x: Floats, box: Floats) -> Floats:
        if wish.at is None:
            return even_points(box[0], box[1], wish)
        return x if wish.at == AT_THE_INPUT else _points(parse_times(wish.at, dates=False), axes)

    table.check(len(places(x, box)))

    def write(fit: "ScatteredFit") -> list[str]:
        points = places(fit.x, fit.domain)
        blocks = [
            [f(points, nu, extrapolate=wish.extrapolate or None) for f in (fit, fit.std)]
            for nu in table.orders.values()
        ]
        table.write(list(points.T), blocks)
        return _note_on_gaps(blocks[0][0], wish)

    return write


def network_writer(path: Path, wish: TableWish, about: dict[str, Any], x: Floats | None) -> Writer:
    """The rows are at `x`, or else a grid over the domain, unless the user wants others."""
    from sincfit.nn.field import MOST_ORDER

    order, axes = checked_order(wish.derivative or 0, MOST_ORDER), about["inputs"]
    table = FunctionTable(path, axes, about["channels"], order, [""], about.get("zone"))
    timeline = Timeline(**about.get("timeline", {"origin": 0, "unit": None}))
    if wish.at == AT_THE_INPUT:
        raise InputError("a network does not keep its samples; give --at the times or points")
    if wish.at is not None:
        x = _points(timeline.offsets(parse_times(wish.at, dates=timeline.has_dates)), axes)
    table.check(0 if x is None else len(x))

    def write(field: "Field") -> list[str]:
        low, high = field.domain
        points = even_points(low, high, wish) if x is None else x
        table.check(len(points))
        is_shown = np.all((points >= low) & (points <= high), axis=1) | wish.extrapolate
        blocks = [
            [np.where(is_shown[:, None], field(points, nu).reshape(len(points), -1), np.nan)]
            for nu in table.orders.values()
        ]
        table.write([timeline.times(axis) for axis in points.T], blocks)
        return _note_on_gaps(blocks[0][0], wish)

    return write


def _points(numbers: Floats, axes: Sequence[str]) -> Floats:
    if len(numbers) % len(axes):
        raise InputError(f"give --at {len(axes)} numbers for each point: {', '.join(axes)}")
    return numbers.reshape(-1, len(axes))


def _note_on_gaps(values: Floats, wish: TableWish) -> list[str]:
    """For places that the user listed; a grid is expected to have empty corners."""
    if wish.at in (None, AT_THE_INPUT) or wish.extrapolate:
        return []
    empty = int(np.isnan(values.reshape(len(values), -1)).all(axis=1).sum())
    note = f"left {counted(empty, 'point')} outside the data empty (change with --extrapolate)"
    return [note] if empty else []
