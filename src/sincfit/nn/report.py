"""What a trained field says about its training."""

from collections.abc import Sequence
from dataclasses import dataclass

from sincfit.support.reports import counted, listing

LISTED = 6


@dataclass(frozen=True)
class Report:
    """How a network's training went."""

    samples: int
    """How many were usable."""
    skipped: int
    """How many rows had no coordinates or no value."""
    held_out: int
    """How many samples were kept aside."""
    steps: int
    """The steps taken, with those of any resumed run."""
    seconds: float
    """The time taken, with that of any resumed run."""
    device: str
    """Where it was trained."""
    stopped: str
    """Why training ended before its budget did; empty if it did not."""
    recoveries: int
    """How often it diverged and went back."""
    frequency: Sequence[float]
    """The first layer's highest, in cycles per unit of each coordinate."""
    noise: float
    """The share of the values' variance that was left unfitted as noise."""
    loss: float
    """The loss on the held-out samples, or else on some of the others."""
    error: Sequence[float]
    """Each channel's RMS error on the same samples; empty for a custom loss."""
    warnings: Sequence[str]
    """The reasons, if any, not to trust the result."""

    def __str__(self) -> str:
        kind = f"{self.held_out:,} held-out samples" if self.held_out else "the samples"
        measure = f"RMS error {_listing(self.error)}" if self.error else f"loss {self.loss:.3g}"
        lines = [
            f"{self.samples:,} samples, {self.steps:,} steps, {self.seconds:.1f} s on {self.device}"
            + (f"; stopped early, as {self.stopped}" if self.stopped else ""),
            f"first layer up to {_listing(self.frequency)} cycles per unit",
            f"{measure} on {kind}",
        ]
        if self.noise:
            lines.append(f"found noise of about {self.noise**0.5:.1%} of the values' deviation")
        if self.skipped:
            lines.append(f"rows set aside with something missing: {self.skipped:,}")
        if self.recoveries:
            lines.append(
                f"diverged {counted(self.recoveries, 'time')}, and went back with a lower rate"
            )
        lines += [f"warning: {text}" for text in self.warnings]
        return "\n".join(f"  {line}" for line in lines)


def _listing(values: Sequence[float]) -> str:
    return listing([f"{value:.3g}" for value in values[:LISTED]], len(values))
