"""Checking the records that the user gave, and naming their columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sincfit.signals.inputs import MAX_SAMPLES
from sincfit.signals.timeline import Timeline, as_times
from sincfit.support.arrays import Floats, as_floats, as_named_floats
from sincfit.support.errors import InputError

FEWEST_ROWS = 8


@dataclass(frozen=True)
class Experiments:
    """For each record: times (n,), states (n, states) and inputs (n, inputs)."""

    records: list[tuple[Floats, Floats, Floats]]
    names: tuple[str, ...]
    input_names: tuple[str, ...]
    several: bool
    stacked: bool  # whether a table was split where its time restarted
    time_unit: str | None


def experiments(
    t: Any,
    x: Any,
    inputs: Any,
    names: Sequence[str] | None,
    input_names: Sequence[str] | None,
    time_unit: str | None,
) -> Experiments:
    # A list of rows is one record. A list of tables, or of series with lists of times, is several.
    several = (
        _is_list_of_arrays(t, 1)
        or _is_list_of_arrays(x, 2)
        or (isinstance(x, np.ndarray) and x.ndim == 3)
    )
    tables = list(x) if several else [x]
    times = list(t) if _is_list_of_arrays(t, 1) else [t] * len(tables)
    drives = [inputs] * len(tables) if inputs is None or not several else list(inputs)
    if not len(tables) == len(times) == len(drives):
        raise InputError("give as many lists of times, and of inputs, as there are records")
    clocks = [as_times(each) for each in times]
    if any(clock.ndim != 1 for clock in clocks):
        raise InputError("t must have the shape (n,), or be a list of such arrays")
    if sum(map(len, clocks)) > MAX_SAMPLES:
        raise InputError(
            f"too many samples: the limit is {MAX_SAMPLES:,} rows; use part of the record"
        )
    if len({clock.dtype.kind in "Mm" for clock in clocks}) > 1:
        raise InputError(
            "some records have dates and others numbers; give all the same kind of time"
        )
    timeline = Timeline.of(np.concatenate(clocks), time_unit)
    # Equations may depend on time, so it keeps the user's origin wherever floats can hold that.
    exact = timeline.unit is None and abs(float(timeline.origin)) < 2**53
    records = []
    for clock, table, drive in zip(clocks, tables, drives, strict=True):
        if len(clock) < FEWEST_ROWS:
            raise InputError(f"too few samples: a record needs {FEWEST_ROWS}, and has {len(clock)}")
        states = _columns(table, tables[0], len(clock), "x")
        driving = (
            np.zeros((len(clock), 0))
            if drive is None
            else _columns(drive, drives[0], len(clock), "inputs")
        )
        offsets = clock.astype(float) if exact else timeline.offsets(clock)
        records += [(offsets[run], states[run], driving[run]) for run in _runs(offsets)]
    if len({(states.shape[1], driving.shape[1]) for _, states, driving in records}) > 1:
        raise InputError("the records have different numbers of columns; give each the same")
    _, states, driving = records[0]
    state_names = _names(names, tables[0], states.shape[1], "x", "names")
    drive_names = _names(input_names, drives[0], driving.shape[1], "u", "input_names")
    return Experiments(
        records, state_names, drive_names, several, len(records) > len(tables), timeline.unit
    )


def _runs(t: Floats) -> list[slice]:
    """Runs stacked in one table show as long rising stretches, each going back over the last."""
    starts = [0, *(np.flatnonzero(np.diff(t) < 0) + 1).tolist(), len(t)]
    runs = list(map(slice, starts[:-1], starts[1:]))
    if np.diff(starts).min() < FEWEST_ROWS:
        return [slice(None)]
    for before, after in pairwise(t[run] for run in runs):
        shared = min(np.nanmax(before), np.nanmax(after)) - max(np.nanmin(before), np.nanmin(after))
        if shared < min(np.nanmax(run) - np.nanmin(run) for run in (before, after)) / 2:
            return [slice(None)]
    return runs


def _is_list_of_arrays(value: Any, dimensions: int) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and np.ndim(value[0]) == dimensions


def _labels(table: Any) -> list[Any] | None:
    if isinstance(table, Mapping) or hasattr(table, "columns"):
        return list(table.keys())
    return [table.name] if isinstance(getattr(table, "name", None), str) else None


def _columns(table: Any, first: Any, rows: int, name: str) -> Floats:
    """As (rows, columns). Named columns are put in the order of the first record's."""
    if isinstance(table, Mapping) or hasattr(table, "columns"):
        order = _labels(first) or list(table.keys())
        if set(order) != set(table.keys()):
            raise InputError(f"the records' {name} have different columns; give each the same")
        values = as_named_floats(table, name, order)
    else:
        values = as_floats(table, name)
    if values.ndim not in (1, 2) or len(values) != rows or not values.size:
        raise InputError(
            f"{name} must have the shape ({rows},) or ({rows}, columns), not {values.shape}"
        )
    return values.reshape(rows, -1)


def _names(
    given: Sequence[str] | None, table: Any, count: int, stem: str, option: str
) -> tuple[str, ...]:
    if given is None:
        labels = _labels(table) or []
        if labels and all(isinstance(label, str) for label in labels):
            return tuple(labels)
        return (stem,) if count == 1 else tuple(f"{stem}{index}" for index in range(count))
    names = (given,) if isinstance(given, str) else tuple(map(str, given))
    if len(names) != count:
        raise InputError(f"{option} must name {count} columns, not {len(names)}")
    return names
