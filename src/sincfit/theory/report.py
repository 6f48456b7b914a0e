"""Analyses in words and in a table."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from sincfit.theory.result import Analysis

# The heading of each column, and the attribute under it.
COLUMNS = {
    "A": "lower",
    "B": "upper",
    "B/A": "condition",
    "integral": "integral",
    "defect": "unity_defect",
    "scaled": "scaled_defect",
    "floor": "floor",
    "order": "order",
}


def summary(found: "Analysis") -> Iterator[str]:
    yield f"{found.name}: {found.verdict}"
    yield f"  {found.reason[0].upper()}{found.reason[1:]}."
    if found.kernel is not None:
        cell = {heading: _number(getattr(found, name), 6) for heading, name in COLUMNS.items()}
        yield f"  Riesz bounds        A = {cell['A']}, B = {cell['B']}, B/A = {cell['B/A']}"
        yield (
            f"  Partition of unity  defect {cell['defect']} as given, "
            f"{cell['scaled']} after dividing by the integral, {cell['integral']}"
        )
        yield f"  Approximation       {_approximation(found)}"
    yield from (f"  warning: {text}" for text in found.warnings)


def table(analyses: Sequence["Analysis"]) -> Iterator[str]:
    rows = [["activation", "verdict", *COLUMNS]]
    for found in analyses:
        numbers = (_number(getattr(found, name), 4) for name in COLUMNS.values())
        rows.append([found.name, found.verdict, *numbers])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    yield ""
    for found in analyses:
        yield f"{found.name}: {found.reason}."
        yield from (f"  warning: {text}" for text in found.warnings)


def _approximation(found: "Analysis") -> str:
    if found.floor > 0:
        return f"order 0: however small the step, the relative error stalls at {found.floor:.4g}"
    if found.order == np.inf:
        return "infinite order: a band-limited signal is exact at a small enough step"
    if found.order > 0:
        return f"order {found.order:g}: the error falls like step^{found.order:g}"
    if found.order == 0:
        return "order 0, but the error stalls only below rounding"
    return "its order could not be measured"


def _number(value: complex, digits: int) -> str:
    if np.isnan(value):
        return "?"
    if abs(value.imag) <= 1e-12 * abs(value):
        value = value.real
    return f"{value:.{digits}g}"
