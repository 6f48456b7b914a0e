"""What an attractor says about itself, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sincfit.embedding.estimates import Estimate
from sincfit.support.reports import LISTED, counted, listing

if TYPE_CHECKING:
    from sincfit.embedding.result import Attractor

METHODS = {"svd": "Hankel SVD", "delays": "plain delays"}
SOURCES = {
    "fit": "a band-limited fit",
    "denoised": "a band-limited fit, refined from the record's other cycles",
    "samples": "the samples as they are, since no curve joins them",
    "smoother": "the given smoother's curve",
    "network": "a sinc network",
}
BEHAVIOURS = {
    "chaotic": "chaotic",
    "regular": "regular (periodic or quasi-periodic)",
    "noise": "looks like noise",
    "unclear": "unclear",
}


def summary(attractor: "Attractor") -> Iterator[str]:
    origin, labels = attractor.origin, attractor.labels
    yield (
        f"Attractor of {', '.join(labels.channels)} by {METHODS[attractor.method]}: "
        f"{len(attractor.t):,} points in {counted(attractor.dimension, 'dimension')}"
    )
    record = f"  record: {origin.rows:,} rows"
    if origin.source != "samples":
        noise = ", ".join(f"{level:.3g}" for level in origin.noise)
        record += f", about {counted(round(origin.cycles), 'cycle')}, noise {noise}"
    yield record
    yield f"  curve: {SOURCES[origin.source]}"
    if origin.set_aside:
        yield f"  set aside {counted(origin.set_aside, 'wild value')}"
    if len(attractor.gaps):
        yield f"  left out {counted(len(attractor.gaps), 'gap')}: {_gaps(attractor)}"
    yield from _choices(attractor)
    yield f"Behaviour: {BEHAVIOURS[attractor.behaviour]}"
    unit = time_unit(attractor)
    yield "  largest Lyapunov exponent: " + _stated(attractor.lyapunov, f" per {unit}", "times")
    yield "  correlation dimension: " + _stated(
        attractor.correlation_dimension, "", "relative radii"
    )
    yield from (f"  warning: {text}" for text in attractor.warnings)


def time_unit(attractor: "Attractor") -> str:
    time = attractor.labels.time
    usual = "row" if time == "row" else f"unit of {time}"
    return attractor.timeline.unit or attractor.labels.units.get(time, usual)


def _choices(attractor: "Attractor") -> Iterator[str]:
    stated = attractor.origin.stated
    notes = {
        "delay": f"mutual information suggests {attractor.mutual_information.choice:.3g}",
        "window": "",
        "dimension": f"false neighbours suggest {attractor.false_neighbours.choice:.0f}, "
        f"singular values {attractor.singular_values.choice:.0f}",
    }
    if "delay" not in stated and attractor.delay == attractor.mutual_information.choice:
        notes["delay"] = (
            "one step" if attractor.origin.source == "samples" else "from mutual information"
        )
    for name, note in notes.items():
        remarks = "; ".join(filter(None, ["as stated" * (name in stated), note]))
        yield f"  {name}: {getattr(attractor, name):.3g}" + f" ({remarks})" * bool(remarks)


def _gaps(attractor: "Attractor") -> str:
    timeline = attractor.timeline
    span = float(timeline.offsets(attractor.t[-1]))
    shown = timeline.offsets(attractor.gaps[:LISTED])
    ranges = [" to ".join(timeline.describe(end, span) for end in gap) for gap in shown]
    return listing(ranges, len(attractor.gaps))


def _stated(estimate: Estimate, unit: str, along: str) -> str:
    if estimate.reason:
        return f"not estimated, as {estimate.reason}"
    low, high = estimate.range
    return (
        f"{estimate.value:.3g} ± {estimate.error:.2g}{unit} (over {along} {low:.3g} to {high:.3g})"
    )
