"""What a surface says about itself, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sincfit.surfaces.result import Surface


@dataclass(frozen=True)
class Findings:
    noise: float
    spacing: float
    skipped: int  # points with a missing coordinate
    normals: str  # where they came from
    forced_closed: bool | None
    warnings: Sequence[str]


def summary(surface: "Surface") -> Iterator[str]:
    found, given = surface.findings, len(surface.outliers)
    noun, cells = ("surface", "faces") if surface.dimensions == 3 else ("curve", "segments")
    yield (
        f"{'Closed' if surface.closed else 'Open'} {noun} from {given:,} points: "
        f"{len(surface.contour.cells):,} {cells}"
    )
    cell = surface.size * surface.grid.step
    yield f"  noise {found.noise:.2g}, spacing {found.spacing:.2g}, resolution {cell:.2g}"
    yield f"  normals: {found.normals}"
    share = f"{surface.invented:.0%} of the {noun}"
    if not surface.closed:
        yield f"  trimmed to the points; closing it would have invented {share}"
    elif surface.invented >= 0.005:
        yield f"  filled holes, which make up {share}"
    if len(surface.cloud) < 0.9 * (given - found.skipped - surface.outliers.sum()):
        yield f"  pooled the points into {len(surface.cloud):,} means"
    dropped = {
        "points with a missing coordinate": found.skipped,
        "stray points": surface.outliers.sum(),
        "specks of surface that no points bear out": surface.fragments * surface.closed,
    }
    yield from (f"  set aside {what}: {count:,}" for what, count in dropped.items() if count)
    yield from (f"  warning: {text}" for text in found.warnings)
