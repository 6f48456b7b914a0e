"""Dates and clock times, from text to pandas' datetimes and timedeltas."""

from typing import Any

import numpy as np
import pandas as pd

from sincfit.io.cells import quoted
from sincfit.io.moments import split_moments
from sincfit.support.errors import InputError

# Orders to try, once every separator is a space and month names have three letters.
_ORDERS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y"),
)
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_NANOSECOND_YEARS = 1678, 2230  # With room for a clock time of 9,999 days.
_ZONED = r"[T ][0-9][0-9:.]* ?(?:Z|[-+][0-9][0-9](?::?[0-9][0-9])?)$"


def check_date_format(date_format: str) -> None:
    try:
        pd.to_datetime(["?"], format=date_format, errors="coerce")
        valid = "%" in date_format
    except Exception:  # pandas lets re.error through for a repeated code.
        valid = False
    if not valid:
        raise InputError(f"{date_format!r} is not a date format; try --date-format %d/%m/%Y")


def with_format(cells: "pd.Series[str]", date_format: str) -> "pd.Series[Any]":
    """Read whole cells by a strptime format. One without a date gives timedeltas."""
    zoned = "%z" in date_format.lower()
    moments = pd.to_datetime(cells, format=date_format, errors="coerce", utc=zoned)
    if any(f"%{code}" in date_format for code in "YyGdjmbBcx"):
        return moments
    return moments - pd.Timestamp("1900-01-01", tz="UTC" if zoned else None)


def to_moments(
    cells: "pd.Series[str]", date_format: str | None
) -> "tuple[pd.Series[Any], str | None]":
    """Datetimes (in UTC if zoned) or, for bare clock times, timedeltas; and a note, if any."""
    if cells.str.match(r"[0-9]{4}-[0-9][0-9]-|[0-9]{8}T").all():
        zoned = _all_or_none(cells.str.contains(_ZONED), cells)
        moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        if moments.notna().all():
            return (moments if zoned else moments.dt.tz_localize(None)), None

    parts = split_moments(cells)
    if parts["date"].count() < parts["hour"].count() / 2:
        return _bare_clock(parts)
    days = _to_days(parts["date"], date_format)
    moments = joined(days, _since_midnight(parts).where(parts["hour"].notna(), pd.Timedelta(0)))
    if _all_or_none(parts["offset"].notna()[moments.notna()], cells):
        moments = (moments - pd.to_timedelta(parts["offset"], unit="m")).dt.tz_localize("UTC")
    return moments, None


def joined(days: "pd.Series[Any]", clock: "pd.Series[Any]") -> "pd.Series[Any]":
    """Dates plus clock times. A date that is too far off to count in nanoseconds is missing."""
    if clock.dt.unit == "ns":
        days = days.where(days.dt.year.between(*_NANOSECOND_YEARS))
    return days + clock


def from_digits(
    numbers: "pd.Series[float]", date_format: str | None, *, shortest: int
) -> "pd.Series[Any] | None":
    """Dates written as digits alone, such as 20240131, if every number is one."""
    known = numbers.dropna()
    if known.empty or not 0 <= known.min() <= known.max() < 1e15 or (known % 1 != 0).any():
        return None
    if date_format is None:
        length = len(str(int(known.min())))
        years = known // 10 ** (length - 4)
        earliest = 1900 if length == 10 else 1700  # Unix seconds start with 17 or 18.
        if length < shortest or length not in _COMPACT or not years.between(earliest, 2200).all():
            return None
        date_format = _COMPACT[length]
    width = len(pd.Timestamp("2000-01-01").strftime(date_format))
    for part in (known.head(100), known):  # Most columns fail at once.
        moments = with_format(part.astype(np.int64).astype(str).str.zfill(width), date_format)
        if moments.isna().any():
            return None
    return moments.reindex(numbers.index)


def _first(cells: "pd.Series[str]", where: "pd.Series[bool]") -> str:
    return quoted(cells.loc[where.index[where][0]])


def _all_or_none(zoned: "pd.Series[bool]", cells: "pd.Series[str]") -> bool:
    if zoned.any() and not zoned.all():
        raise InputError(
            f"{_first(cells, zoned)} has a time zone but {_first(cells, ~zoned)} "
            "has none; give a zone on every row or on none"
        )
    return bool(zoned.any())


def _to_days(dates: "pd.Series[str]", date_format: str | None) -> "pd.Series[Any]":
    codes, distinct = pd.factorize(dates)
    written = pd.Series(distinct, dtype=str)
    if date_format is None or written.str.match(r"[0-9]{4}-").all():
        days = _infer_days(written)
    else:
        days = with_format(written, date_format)
        if days.isna().all() or days.dtype.kind != "M":
            raise InputError(
                f"{quoted(written[0])} does not match {date_format!r}; correct --date-format"
            )
    return pd.Series(days.reindex(codes).to_numpy(), index=dates.index)


def _infer_days(written: "pd.Series[str]") -> "pd.Series[Any]":
    spaced = written.str.replace(r"([A-Za-z]{3})[A-Za-z]*", r" \1 ", regex=True)
    spaced = spaced.str.replace(r"[-/., ]+", " ", regex=True).str.strip()
    readings = {order: with_format(spaced, order) for order in _ORDERS}
    best = max(readings, key=lambda order: readings[order].count())
    days = readings[best]
    for order, rival in readings.items():
        if order == best or rival.count() == 0:
            continue
        # Most two-digit dates also fit year first, but then they scatter over decades.
        if order == "%y %m %d" and rival.max() - rival.min() > days.max() - days.min():
            continue
        clash = rival.notna() & (rival != days)
        if clash.any() and rival.count() == days.count():
            example = written[clash].iloc[0]
            raise InputError(
                f"the date {quoted(example)} can be read in two orders; choose with "
                f"--date-format {_spelled(best, example)} or {_spelled(order, example)}"
            )
        if (only_rival := rival.notna() & days.isna()).any() and order != "%y %m %d":
            raise InputError(
                f"the dates {_first(written, days.notna() & rival.isna())} and "
                f"{_first(written, only_rival)} are written in different orders; "
                "correct them, or choose one order with --date-format"
            )
    # A two-digit year is taken to lie from 1969 to 2068.
    if "%y" in best and (leaps := days.dt.year.dropna().diff().abs() > 90).any():
        raise InputError(
            f"the century changes at {_first(written, leaps)}; write the years with four digits"
        )
    return days


def _spelled(order: str, example: str) -> str:
    return order.replace(" ", next((mark for mark in "/.-" if mark in example), " "))


def _since_midnight(parts: pd.DataFrame) -> "pd.Series[Any]":
    hour = (parts["hour"] % 12 + parts["half"]).fillna(parts["hour"])
    days, second, nanosecond = (parts[name].fillna(0) for name in ("days", "second", "nanosecond"))
    seconds = ((days * 24 + hour) * 60 + parts["minute"]) * 60 + second
    tick, unit = (1, "ns") if (nanosecond % 1000).any() else (1000, "us")
    nanoseconds = seconds.fillna(0).astype(np.int64) * 10**9 + nanosecond.astype(np.int64)
    ticks = (nanoseconds // tick).to_numpy().astype(f"m8[{unit}]")
    return pd.Series(ticks, index=parts.index).where(hour.notna())


def _bare_clock(parts: pd.DataFrame) -> "tuple[pd.Series[Any], str | None]":
    if parts["second"].notna().any() or parts["half"].notna().any():
        return _since_midnight(parts), None
    if parts["nanosecond"].notna().any() or parts["hour"].max() > 24:
        shifted = parts.assign(minute=parts["hour"], second=parts["minute"], hour=0)
        return _since_midnight(shifted).where(parts["hour"].notna()), "read as minutes:seconds"
    return _since_midnight(parts), "read as hours:minutes (if not, use --date-format %M:%S)"
