"""Column names: making them unique, looking them up, and what they say about a column."""

import re
from collections.abc import Iterable, Sequence

from sincfit.io.cells import quoted
from sincfit.support.errors import InputError

# A spreadsheet runs text that starts like this; an apostrophe in front keeps it text.
FORMULA = re.compile(r"'*\s*[=+\-@]")

_TIME_NAMES = {
    *("time", "times", "date", "dates", "datetime", "timestamp", "year", "years", "yr"),
    *("jd", "mjd", "hjd", "bjd", "zeit", "datum", "temps", "tiempo", "fecha", "tijd", "jahr"),
}
_TIME_UNITS = {
    *("s", "sec", "secs", "second", "seconds", "ms", "millis", "us", "µs", "micros", "ns"),
    *("min", "mins", "minute", "minutes", "h", "hr", "hour", "hours", "d", "day", "days"),
    *("week", "weeks", "month", "months", "utc", "stamp", "elapsed", "epoch"),
}
_PREFIXED_UNIT = r"[pnuµμmcdhkMG]?(?:m|s|g|A|V|W|J|N|K|L|l|Pa|Hz|Ω|bar|mol|rad|eV|Nm|Wh)"
_OTHER_UNIT = (
    r"(?i:sec|secs|seconds?|min|minutes?|hr|hours?|days?|years?|deg ?[cf]?|degrees?|volts?|amps?"
    r"|ohms?|met(?:er|re)s?|celsius|kelvin|pp[mb]|rpm|psi|db|px|counts?|mag|a\.u\.|utc)|[hCF1-]"
)
_UNIT = re.compile(
    rf"[\[(].*[\])]|[°%].*|(?:{_PREFIXED_UNIT}|{_OTHER_UNIT})(?:\^?-?[23²³])?(?:[/·* ].{{1,8}})?"
)


def unique_names(written: Iterable[object]) -> list[str]:
    """Tidy names, with `column3` for a blank third one and `x_2` for a second `x`."""
    names = [" ".join(str(name).split()) for name in written]
    reserved = set(names)
    unique: dict[str, None] = {}
    for number, given in enumerate(names, 1):
        name = stem = given or f"column{number}"
        copy = 1
        while name in unique or (name != given and name in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        unique[name] = None
    return list(unique)


def find_column(names: Sequence[str], key: str | int) -> str:
    """The column that `key` means: a name, a number from 1, or a name without case and unit."""
    key = str(key).strip()
    if key in names:
        return key
    if re.fullmatch(r"[0-9]{1,9}", key) and 1 <= int(key) <= len(names):
        return names[int(key) - 1]
    similar = [name for name in names if key.lower() in (name.lower(), bare(name).lower())]
    if len(similar) == 1:
        return similar[0]
    raise InputError(
        f"no column {quoted(key)}; give a number from 1 to {len(names)} or one of {listed(names)}"
    )


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(quoted(name) for name in names[:12])
    return shown if len(names) <= 12 else f"{shown} and {len(names) - 12} more"


def bare(name: str) -> str:
    """The name without a unit in brackets or after a slash."""
    return re.split(r"(?<=.)[\[(/]", name)[0].strip()


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare(name)).lower())


def names_time(name: str) -> bool:
    """Whether the name alone settles it: `t`, `Time (s)` and `date_utc`, but not `T`."""
    first, *rest = words(name) or [""]
    is_time = first in _TIME_NAMES or (first == "t" and not re.match(r"T|t\d", name))
    return is_time and set(rest) <= (_TIME_UNITS | _TIME_NAMES) - {"min", "d", "h"}


def hints_time(name: str) -> bool:
    """Whether the column is a time if it is also in order: `elapsed`, `day`, `gps_time`."""
    found = set(words(name))
    return bool(found & _TIME_NAMES) or any(
        len(word) > 1 and word in _TIME_UNITS and found <= _TIME_UNITS | {"t"} for word in found
    )


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))
