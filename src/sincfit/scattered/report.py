"""What a fit to scattered points says about itself, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from sincfit.scattered.layer import Layer
from sincfit.signals.channel import EXCESS_SCATTER, UNEXPLAINED_SHARE
from sincfit.support.reports import LISTED, counted, listing

if TYPE_CHECKING:
    from sincfit.scattered.result import ScatteredFit

FEW_POINTS = 30


def summary(fit: "ScatteredFit") -> Iterator[str]:
    spans = map(_span, fit.coordinates, *fit.domain)
    yield f"Fit of {len(fit.x):,} points, {', '.join(spans)}"
    if far := int(np.sum(np.isfinite(fit.x).all(axis=1) & ~fit.placed)):
        yield f"  {counted(far, 'point')} far from the rest, taken as missing"
    for index, (name, layer) in enumerate(zip(fit.names, fit.layers, strict=True)):
        channel, found = fit.channel(index), layer.findings
        bands = zip(channel.bandwidth, fit.coordinates, strict=True)
        widths = ", ".join(f"{width:.3g} along {axis}" for width, axis in bands)
        yield f"  {name}: noise {found.noise:.3g}, bandwidth in cycles per unit {widths}"
        if (count := len(layer.mosaic.patches)) > 1:
            yield f"    in {count:,} patches, each with its own noise and bandwidth"
        if found.copies:
            yield f"    ignored {counted(found.copies, 'repeated row')}"
        if found.skipped:
            yield f"    set aside {counted(found.skipped, 'row')} with something missing"
        if len(wild := np.unique(channel.y[layer.wild])):
            shown = listing([f"{value:.6g}" for value in wild[:LISTED]], len(wild))
            yield f"    set aside {counted(len(layer.wild), 'wild value')}: {shown}"
        yield from (f"    warning: {text}" for text in doubts(layer))


def doubts(layer: Layer) -> Iterator[str]:
    if layer.findings.used < FEW_POINTS:
        yield "the points are too few to tell the signal from the noise; distrust the error bars"
    elif layer.findings.unexplained > UNEXPLAINED_SHARE:
        yield (
            f"the fit explains only {max(1 - layer.findings.unexplained, 0):.0%} of the variance: "
            "the values are mostly noise, or the points too sparse to resolve them"
        )
    if layer.findings.excess > EXCESS_SCATTER:
        yield (
            f"the scatter is {layer.findings.excess:.3g} times the stated errors: they are too "
            "small, or the points too sparse; the error bars follow the scatter"
        )


def _span(name: str, low: float, high: float) -> str:
    """To four digits of the length, however far from zero a survey lies."""
    places = 3 - int(np.floor(np.log10(high - low)))
    first, last = (f"{round(float(end), places) + 0.0:.15g}" for end in (low, high))
    return f"{name} from {first} to {last}"
