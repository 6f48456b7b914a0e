"""What a radiance field says about itself, in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sincfit.support.reports import counted

if TYPE_CHECKING:
    from sincfit.nerf.result import RadianceField

POOR = 20.0  # dB on the training pixels


@dataclass(frozen=True)
class Report:
    """How a radiance field's training went."""

    downscale: int
    """The images' sides were divided by this."""
    held_out: int
    """How many views were not trained on."""
    steps: int
    """The steps taken, with those of any resumed run."""
    seconds: float
    """The time taken, with that of any resumed run."""
    device: str
    """Where it was trained."""
    psnr: float
    """In dB, on the last batches of training pixels."""


def summary(field: "RadianceField") -> Iterator[str]:
    report, space, first = field.report, field.space, field.cameras[0]
    places = 2 - math.floor(math.log10(space.scale))  # for a hundredth of the scale
    centre = ", ".join(f"{each:.12g}" for each in space.centre.round(places) + 0)
    reduced = f", at 1/{report.downscale} of their size" if report.downscale > 1 else ""
    yield f"Radiance field: {field.medium.describe()}"
    yield (
        f"  from {len(field.cameras)} views of {first.width} × {first.height}{reduced}; "
        f"{report.held_out} held out"
    )
    yield f"  centred on ({centre}), about {space.distance:.3g} from the cameras"
    yield (
        f"  {counted(report.steps, 'step')} in {report.seconds:.0f} s on {report.device}: "
        f"{report.psnr:.1f} dB on the training pixels"
    )
    yield from (f"  warning: {text}" for text in doubts(report))


def doubts(report: Report) -> Iterator[str]:
    if not report.psnr >= POOR:
        yield (
            f"it matches its own photographs to only {report.psnr:.1f} dB: train it for "
            "longer, and check that the poses are camera-to-world and look down −Z with +Y up"
        )
