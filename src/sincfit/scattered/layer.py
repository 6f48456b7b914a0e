"""Fitting one channel of scattered samples: cleaning them, covering them, judging the result."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from sincfit.scattered.cells import flatness
from sincfit.scattered.covering import Cover
from sincfit.scattered.mosaic import Mosaic, Orders
from sincfit.scattered.patch import Limits, Points
from sincfit.scattered.region import Region
from sincfit.signals.channel import LARGEST, copied_rows, require_sane
from sincfit.signals.noise import rounding_step
from sincfit.signals.outliers import missing_value_codes
from sincfit.support.arrays import Floats, Ints
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile

FEWEST_PLACES = 8
FEW_LEVELS = 8  # Among so few values, as with counts or classes, a rare one is not wild.
COLLINEAR = 1e-9  # a ratio of variances
REDONE = 10.0  # If wild values made the spread this many times too large, they hid others.


@dataclass(frozen=True)
class Findings:
    """The plain numbers about one channel."""

    centre: float  # The mosaic's values are about this, in units of the spread.
    spread: float
    noise: float  # the RMS deviation of a measurement from the true function
    used: int  # rows
    skipped: int  # rows with no place, value or error
    copies: int  # rows that repeat another exactly
    excess: float  # the scatter over the stated errors
    unexplained: float  # the share of the variance that is left as noise


@dataclass(frozen=True, eq=False)
class Layer:
    """One channel's function on the unit box."""

    mosaic: Mosaic
    region: Region
    wild: Ints  # the rows set aside as outliers
    findings: Findings

    def values(self, x: Floats, nu: Orders) -> Floats:
        offset = 0.0 if any(nu) else self.findings.centre
        return offset + self.findings.spread * self.mosaic.values(x, nu)

    def std(self, x: Floats, nu: Orders) -> Floats:
        return self.findings.spread * self.mosaic.std(x, nu)

    def arrays(self, prefix: str) -> dict[str, Any]:
        arrays = self.mosaic.arrays() | {"anchors": self.region.anchors, "wild": self.wild}
        return {prefix + name: array for name, array in arrays.items()}

    @classmethod
    def from_file(cls, model: ModelFile, prefix: str, findings: dict[str, Any]) -> "Layer":
        def read(name: str) -> Any:
            return model.arrays[prefix + name]

        numbers = Findings(*(findings[field.name] for field in fields(Findings)))
        return cls(Mosaic.from_arrays(read), Region(read("anchors")), read("wild"), numbers)


def fit_layer(
    x: Floats,
    y: Floats,
    errors: Floats | None,
    bandwidth: Floats,
    keep_outliers: bool,
    advance: Callable[[float], object],
) -> Layer:
    """x is in the unit box, and NaN in the rows that have no place."""
    usable = np.isfinite(x[:, 0]) & np.isfinite(y) & (errors is None or np.isfinite(errors))
    rows, wild = np.flatnonzero(usable), np.zeros(len(y), bool)
    if len(rows) and not keep_outliers:
        wild[rows] = missing_value_codes(y[rows], is_series=False)
    rows = rows[~wild[rows]]
    originals = rows[_copied_rows(x[rows], y[rows])]
    distinct = kept = rows[originals == rows]
    require_enough(x[kept])
    require_sane(y[kept], None if errors is None else errors[kept], kept)
    unit = 1.0 if errors is None else float(np.median(errors[kept]))
    # Rounding is noise. Sorted, since the order of scattered points means nothing.
    least = rounding_step(np.sort(y[kept])) / np.sqrt(12) if errors is None else unit
    keep_outliers = keep_outliers or len(np.unique(y[kept])) <= FEW_LEVELS
    while True:
        centre = float(np.median(y[kept]))
        spread = float(np.std(y[kept] - centre)) or abs(centre) or 1.0
        weight = np.ones(len(kept)) if errors is None else (unit / errors[kept]) ** 2
        limits = Limits(bandwidth, min(least / spread, LARGEST) ** 2)
        points = Points(x[kept], (y[kept] - centre) / spread, weight)
        cover = Cover(points, limits, keep_outliers, advance if kept is distinct else _ignore)
        joined = cover.whole()
        wild[kept[cover.wild]] = True
        kept, variance, weight = kept[~cover.wild], cover.variance[~cover.wild], weight[~cover.wild]
        if not cover.wild.any() or REDONE * np.std(y[kept]) > spread:
            break
    wild[rows] = wild[originals]
    noise, total = spread * float(np.sqrt(np.mean(variance / weight))), float(np.var(y[kept]))
    is_free = bool(np.isinf(bandwidth).all() and np.ptp(y[kept]) > 0)
    findings = Findings(
        centre=centre,
        spread=spread,
        noise=noise,
        used=len(kept),
        skipped=int((~usable).sum()),
        copies=len(rows) - len(distinct),
        # Above a stated bandwidth everything is noise by the user's wish, and no cause for doubt.
        excess=spread * float(np.sqrt(variance.mean())) / unit * (is_free and errors is not None),
        unexplained=noise**2 / total if is_free else 0.0,
    )
    # A lone wild value leaves no hole, but a field of missing-value codes does.
    return Layer(joined, Region.of(x[rows]), np.flatnonzero(wild), findings)


def require_enough(x: Floats) -> None:
    if len(x) < FEWEST_PLACES:
        raise InputError(
            f"too few samples: a fit needs values at {FEWEST_PLACES} points, and there are {len(x)}"
        )
    if flatness(x) < COLLINEAR:
        shape = "on a line" if x.shape[1] == 2 else "in a plane"
        raise InputError(f"the points lie {shape}; leave out one of the coordinates")


def _copied_rows(x: Floats, y: Floats) -> Ints:
    """For each row, the row that it copies, or itself."""
    # Irrational factors give each place a key of its own, which sorts far faster than rows do.
    key = x @ np.sqrt([1.0, 2.0, 3.0][: x.shape[1]])
    if np.diff(np.sort(key)).all():
        return np.arange(len(x))
    order = np.lexsort([y, *x.T])
    originals = np.empty_like(order)
    place = np.cumsum(np.append(False, np.diff(x[order], axis=0).any(axis=1)))
    originals[order] = order[copied_rows(place.astype(float), y[order])]
    return originals


def _ignore(share: float) -> None:
    """A second covering adds nothing to the bar, which the first has filled."""
