"""Which columns of a table tell the time, and the times that they give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sincfit.io.cells import quoted
from sincfit.io.dates import joined
from sincfit.io.names import bare, hints_time, listed, names_time, words
from sincfit.support.errors import InputError

_CALENDAR = {
    "year": ("year", "yr", "yyyy"),
    "month": ("month", "mon", "mo"),
    "day": ("day", "dy", "dd"),
    "hour": ("hour", "hr", "hh"),
    "minute": ("minute",),
    "second": ("second", "sec"),
}
_COUNTER = re.compile(r"column1|unnamed: 0|index|idx|id|row|no\.?|nr\.?|#|record", re.IGNORECASE)
_PARTS_OF_YEAR = {"quarter", "season", "month", "week", "day", "doy"}
_DAY = 86_400.0
_FEW_ROWS = 8  # Fewer values than this are often in order by chance.


@dataclass(frozen=True)
class Times:
    values: NDArray[Any]
    """float64, or naive datetime64."""
    sources: tuple[str, ...]
    zone: str | None = None
    unit: str | None = None
    note: str | None = None


def times_from(frame: pd.DataFrame, name: str) -> Times:
    """The times in one column, joined with its partner if it is a date or a clock time."""
    column, sources, note = frame[name], (name,), None
    if pair := _date_and_clock(frame, name):
        moments = joined(frame[pair[0]], frame[pair[1]])
        return _from_dates(moments, pair, f"time is {quoted(pair[0])} plus {quoted(pair[1])}")
    if column.dtype.kind == "M":
        return _from_dates(column, sources, None)
    if column.dtype.kind == "f":
        return Times(column.to_numpy(), sources)
    seconds = column.to_numpy() / np.timedelta64(1, "s")
    known = np.isfinite(seconds)
    midnights = np.diff(seconds[known], prepend=seconds[known][:1]) < -_DAY / 2
    if midnights.any() and seconds[known].max() <= _DAY:
        unwrapped = seconds[known] + _DAY * np.cumsum(midnights)
        if _is_ordered(unwrapped):  # Otherwise the rows are shuffled, within one day.
            seconds[known] = unwrapped
            note = f"{quoted(name)} passes midnight, so it counts on from the first day"
    return Times(seconds, sources, unit="s", note=note)


def find_times(frame: pd.DataFrame, names: Sequence[str]) -> Times | None:
    """The times, from among the columns `names`, or None if they hold none."""
    usable = [name for name in names if frame[name].dtype.kind in "fmM" and frame[name].count()]
    candidates = [times_from(frame, name) for name in time_like(frame, usable)]
    if calendar := _from_calendar(frame, usable):
        others = (times for times in candidates if times.sources[0] not in calendar.sources)
        candidates = [calendar, *others]
    candidates = list({times.sources: times for times in candidates}.values())
    if len(candidates) > 1:
        return _finest(candidates)
    if candidates:
        _check_years(frame, candidates[0])
        return candidates[0]
    if not usable or sum(dtype.kind == "f" for dtype in frame.dtypes) < 2:
        return None
    return _by_order(frame, usable)


def time_like(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The columns that are times by their type or name."""
    return [
        name
        for name in names
        if frame[name].dtype.kind in "mM"
        or names_time(name)
        or (hints_time(name) and frame[name].dtype.kind == "f" and _is_ordered(_known(frame[name])))
    ]


def is_counter(frame: pd.DataFrame, name: str) -> bool:
    """Whether the column only numbers the rows, as pandas and R do when saving."""
    if not _COUNTER.fullmatch(name) or (name == "column1" and "column2" in frame):
        return False
    return frame[name].dtype.kind == "f" and bool((np.diff(frame[name]) == 1).all())


def note_on_digits(times: Times) -> str | None:
    """A clock without its colons leaps by 40 more than its step at every hundred."""
    if times.values.dtype.kind != "f" or times.unit or not times.sources:
        return None
    values = _known(times.values)
    steps, leaps = np.diff(values), np.diff(values // 100) > 0
    if not (values % 100 < 60).all() or not leaps.any() or leaps.all():
        return None
    step = np.median(steps[~leaps])
    if not abs(np.median(steps[leaps]) - step - 40) < step / 2 < 20:
        return None
    return (
        f"{quoted(times.sources[0])} was read as plain numbers, but skips 60 to 99; "
        "if it is a clock, give --date-format %H%M or %H%M%S"
    )


def _from_dates(dates: "pd.Series[Any]", sources: tuple[str, ...], note: str | None) -> Times:
    if dates.dt.tz is None:
        return Times(dates.to_numpy(), sources, note=note)
    return Times(dates.dt.tz_convert(None).to_numpy(), sources, "UTC", note=note)


def _date_and_clock(frame: pd.DataFrame, name: str) -> tuple[str, str] | None:
    if frame[name].dtype.kind not in "mM":
        return None
    names = list(frame.columns)
    days = [other for other in names if _holds_days(frame[other])]
    for day in days:
        for clock in (other for other in names if frame[other].dtype.kind == "m"):
            beside = abs(names.index(day) - names.index(clock)) == 1 and clock.startswith("column")
            follows = names.index(clock) == names.index(day) + 1 and frame[day].duplicated().any()
            if name in (day, clock) and (hints_time(clock) or beside or follows):
                return day, clock
    return None


def _holds_days(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "M" and column.dropna().equals(column.dropna().dt.normalize())


def _from_calendar(frame: pd.DataFrame, names: Sequence[str]) -> Times | None:
    """Dates from columns called year, month and so on, or from a date and an hour."""
    numeric = {bare(name).lower(): name for name in names if frame[name].dtype.kind == "f"}
    days = next((name for name in names if _holds_days(frame[name])), None)
    found = {
        part: numeric[spelling]
        for part, spellings in _CALENDAR.items()
        for spelling in spellings
        if spelling in numeric
    }
    # Short of these signs, "min" is a minimum and "mm" is rain.
    after_hour = dict(pairwise(names)).get(found.get("hour", ""), "")
    is_short = after_hour.lower() in ("min", "mn", "mm") and "max" not in numeric
    if is_short and frame[after_hour].dropna().isin(range(60)).all():
        found.setdefault("minute", after_hour)
    clock = {part: found[part] for part in ("hour", "minute", "second") if part in found}
    if days and "hour" in clock:
        sources, dates = [days], frame[days]
    elif "year" in found and "month" in found:
        parts = {part: found[part] for part in ("year", "month", "day") if part in found}
        fields = pd.DataFrame({"day": 1.0, **{part: frame[name] for part, name in parts.items()}})
        if (fields % 1 > 0).any(axis=None):
            return None
        sources, dates = list(parts.values()), pd.to_datetime(fields, errors="coerce")
        watch = [name for name in names if frame[name].dtype.kind == "m" and hints_time(name)]
        if "day" in parts and watch and not clock:
            sources, dates = [*sources, watch[0]], joined(dates, frame[watch[0]])
    else:
        return None
    for part, name in clock.items():
        size, limit = {"hour": (3600, 24), "minute": (60, 60), "second": (1, 61)}[part]
        if frame[name].dropna().between(0, limit).all():
            dates = dates + pd.to_timedelta(frame[name] * size, unit="s").dt.as_unit("us")
            sources.append(name)
    if dates.count() < frame[sources[0]].count() / 2:
        return None
    return _from_dates(dates, tuple(sources), f"time is built from {listed(sources)}")


def _check_years(frame: pd.DataFrame, times: Times) -> None:
    """Years alone would pile up the quarters or weeks that another column tells apart."""
    name = times.sources[0]
    if len(times.sources) > 1 or name.lower() not in _CALENDAR["year"] or frame[name].is_unique:
        return
    for other in frame.columns:
        if _PARTS_OF_YEAR & set(words(other)):
            raise _ambiguous(f"{quoted(name)} repeats, and {quoted(other)} cannot be added to it")


def _finest(candidates: Sequence[Times]) -> Times:
    """Several clocks agree if they rise together; then any that tells the rows apart will do."""
    names = [times.sources[0] for times in candidates]
    distinct = [len(pd.unique(_known(times.values))) for times in candidates]
    best = candidates[distinct.index(max(distinct))]
    order = np.argsort(best.values, kind="stable")
    twins = [  # Loggers that give each channel its own time column.
        times
        for times, name in zip(candidates, names, strict=True)
        if name.rstrip("_0123456789") == best.sources[0].rstrip("_0123456789")
    ]
    agree = all(
        count == 1 or _is_ordered(_known(times.values[order]))
        for times, count in zip(candidates, distinct, strict=True)
    )
    stands_out = max(distinct) > 0.9 * len(order) and _is_ordered(_known(best.values))
    same = all(pd.Series(times.values).equals(pd.Series(best.values)) for times in twins)
    # A clock time beside a date that we could not read would lose the days.
    undated = best.unit is not None and any(
        "date" in words(name) and 1 < count < max(distinct)
        for name, count in zip(names, distinct, strict=True)
    )
    if undated or not same or not (agree or stands_out):
        raise _ambiguous(f"{listed(names)} all look like times")
    note = best.note or f"time is {quoted(best.sources[0])}"
    return Times(best.values, best.sources, best.zone, best.unit, f"{note} (change with --time)")


def _by_order(frame: pd.DataFrame, names: Sequence[str]) -> Times | None:
    """With no name or type to go by, time is a first column that is in order."""
    first, *others = names
    values = _known(frame[first])
    rising = [
        name
        for name in others
        if frame[name].count() >= _FEW_ROWS and (np.diff(_known(frame[name])) > 0).all()
    ]
    steps = np.diff(values)
    is_first = first == next(name for name in frame.columns if frame[name].dtype.kind == "f")
    if is_first and (_is_ordered(values) or _is_grid(values)):
        if rising and (steps == 0).mean() > 0.5:
            raise _ambiguous(f"{quoted(first)} repeats, while {quoted(rising[0])} rises steadily")
        if (steps == 0).mean() > 0.9:
            raise _ambiguous(f"{quoted(first)} is in order but seldom changes")
        if is_counter(frame, first) and len(others) > 1 and others[0] in rising:
            raise _ambiguous(f"{quoted(first)} counts the rows, and {quoted(others[0])} rises too")
        note = f"time is {quoted(first)}, the first column (change with --time or --rate)"
        return Times(frame[first].to_numpy(), (first,), note=note)
    if not is_first and _is_ordered(values):
        rising = [first, *rising]
    if rising:
        raise _ambiguous(f"{quoted(rising[0])} rises steadily but is not the first column")
    moves = steps[steps != 0]
    if len(moves) >= _FEW_ROWS and max((moves > 0).mean(), (moves < 0).mean()) >= 0.9:
        order = "falls" if (moves < 0).mean() > 0.5 else "is only partly in rising order"
        raise _ambiguous(f"{quoted(first)} {order}")
    if others and _sorts_smoothly(frame[first], frame[others[0]]):
        raise _ambiguous(f"{quoted(first)} could be shuffled times")
    return None


def _ambiguous(cause: str) -> InputError:
    return InputError(
        f"cannot tell which column is time: {cause}; "
        "name it with --time, or give --rate if the rows are evenly spaced"
    )


def _known(column: "pd.Series[Any] | NDArray[Any]") -> NDArray[np.float64]:
    """The finite values, with dates as ticks from the first."""
    values = np.asarray(column)
    values = values[np.isfinite(values)]
    return np.asarray(values - values[:1] if values.dtype.kind == "M" else values, dtype=float)


def _is_ordered(values: NDArray[np.float64]) -> bool:
    """Rising, but for a few small steps back."""
    steps = np.diff(values)
    back = -steps[steps < 0]
    if not (steps > 0).any():
        return False
    return bool(len(back) <= 0.1 * np.count_nonzero(steps) and back.sum() < np.ptp(values) / 4)


def _is_grid(values: NDArray[np.float64]) -> bool:
    """Evenly spaced with no repeats, in whatever order: no measurement is like that."""
    steps = np.diff(np.sort(values))
    return len(values) >= _FEW_ROWS and steps[0] > 0 and np.allclose(steps, steps[0], 1e-3, 0)


def _sorts_smoothly(x: "pd.Series[float]", y: "pd.Series[float]") -> bool:
    """Whether x jumps about from row to row, while y is smooth as a function of x."""
    pairs = np.column_stack([x, y])[:100_000]
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    if len(pairs) < 2 * _FEW_ROWS:
        return False
    by_row = np.abs(np.diff(pairs, axis=0)).mean(axis=0)
    by_x = np.abs(np.diff(pairs[np.argsort(pairs[:, 0], kind="stable"), 1])).mean()
    return bool(by_row[0] > pairs[:, 0].std() * 0.9 and by_x < by_row[1] / 2)
