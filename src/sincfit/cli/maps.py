"""Scattered points in `sincfit fit` and `sincfit eval`: their columns, and the grid written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sincfit.cli.outputs import check_requests, check_table_size, distinct
from sincfit.cli.printing import say
from sincfit.cli.renderings import Wish, as_points, derivative_orders, even_points
from sincfit.io.records import Scattered, parse_times, select_scattered
from sincfit.io.tables import Table
from sincfit.io.writing import write_table
from sincfit.scattered.result import MAX_ORDER, ScatteredFit
from sincfit.signals.result import checked_order
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.plots import write_plot

AT_THE_INPUT = "input"


@dataclass(frozen=True)
class MapRequest:
    table: Path | None
    plot: Path | None
    model: Path | None
    wish: Wish

    def check(self, source: Path) -> None:
        """Refuse what can be refused without reading anything."""
        checked_order(self.wish.derivative or 0, MAX_ORDER)
        self.wish.check("table")
        check_requests(self.table, self.plot, self.model, [source])

    def points(
        self, x: Floats, domain: Floats, axes: Sequence[str], names: Sequence[str]
    ) -> Floats:
        """The table's points, given the input's. Refuses a table that could not be written."""
        if self.wish.at is None:
            x = even_points(domain[0], domain[1], self.wish)
        elif self.wish.at != AT_THE_INPUT:
            x = as_points(parse_times(self.wish.at, dates=False), axes)
        if self.table is not None:
            check_table_size(self.table, len(x), len(self._headings(axes, names)))
        return x

    def write(self, fit: ScatteredFit) -> None:
        if self.table is not None:
            points = self.points(fit.x, fit.domain, fit.coordinates, fit.names)
            columns = list(points.T)
            for nu in derivative_orders(fit.coordinates, self.wish.derivative or 0).values():
                both = [f(points, nu, extrapolate=self.wish.extrapolate) for f in (fit, fit.std)]
                columns += list(np.stack(both, axis=-1).reshape(len(points), -1).T)
            if self.wish.at and (empty := int(np.isnan(columns[points.shape[1]]).sum())):
                cure = "--extrapolate fills those that have coordinates"
                say(f"Note: {empty:,} of the points lie outside the data; {cure}", aside=True)
            headings = self._headings(fit.coordinates, fit.names)
            write_table(self.table, dict(zip(headings, columns, strict=True)))
        if self.plot is not None:
            write_plot(self.plot, fit.plot)
        if self.model is not None:
            fit.save(self.model)

    def _headings(self, axes: Sequence[str], names: Sequence[str]) -> list[str]:
        orders = derivative_orders(axes, self.wish.derivative or 0)
        fitted = (name + order + end for order in orders for name in names for end in ("", "_std"))
        return distinct([*axes, *fitted])


def select_points(
    table: Table, coordinates: str, columns: str | None, errors: str | None, rows: str | None
) -> tuple[Scattered, Floats | None]:
    """The points and their values, and the values' errors."""
    chosen = select_scattered(table, coordinates, columns, rows)
    if len(chosen.coordinates) not in (2, 3):
        raise InputError(
            f"{table.source}: --coordinates takes two or three columns; for one, use --time"
        )
    if errors is None:
        return chosen, None
    stated = select_scattered(table, coordinates, errors, rows)
    kept = [index for index, name in enumerate(chosen.names) if name not in stated.names]
    if not kept or len(stated.names) not in (1, len(kept)):
        raise InputError(
            f"{table.source}: {len(stated.names)} error columns do not match the {len(kept)} to "
            "fit; give --errors one column for all, or one for each of --columns"
        )
    names = tuple(chosen.names[index] for index in kept)
    return replace(chosen, y=chosen.y[:, kept], names=names), stated.y
