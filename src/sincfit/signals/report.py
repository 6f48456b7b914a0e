"""What a fit says about itself, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from sincfit.signals.channel import Channel
from sincfit.signals.curve import Curve
from sincfit.support.reports import LISTED, counted, listing

if TYPE_CHECKING:
    from sincfit.signals.result import Fit


def summary(fit: "Fit") -> Iterator[str]:
    timeline, labels = fit.timeline, fit.labels
    unit = timeline.unit or labels.units.get(labels.time, f"unit of {labels.time}")
    ends = timeline.offsets(fit.domain)
    span = max(channel.last for channel in fit.channels)
    first, last = (timeline.describe(end, span) for end in ends)
    what = f"Derivative {fit.order} of a fit" if fit.order else "Fit"
    heading = f"{what} of {len(fit.t):,} rows, {labels.time} from {first} to {last}"
    yield heading + (f"; derivatives are per {timeline.unit}" if timeline.unit else "")
    values = fit.y.reshape(len(fit.y), -1)
    for index, (name, channel) in enumerate(zip(fit.names, fit.channels, strict=True)):
        noise = f"{channel.noise:.3g} {labels.units.get(name, '')}".rstrip()
        bandwidth = np.atleast_1d(fit.bandwidth)[index]
        yield f"  {name}: noise {noise}, bandwidth {bandwidth:.3g} cycles per {unit}"
        if channel.held:
            yield f"    {counted(channel.held, 'row')} only repeat the reading before"
        if channel.correlated:
            yield "    the noise is correlated from sample to sample; the error bars allow for it"
        if channel.curve.period and fit.stated_period is None:
            yield (
                f"    found a period of {channel.curve.period:.9g}, too short for the sampling "
                "to follow, and folded the record on it"
            )
        for order, noun in enumerate(["jump", "kink"]):
            if len(times := channel.curve.breaks(order)):
                places = [timeline.describe(time, span) for time in times[:LISTED]]
                yield f"    {counted(len(times), noun)} at {listing(places, len(times))}"
        if fit.skipped[index]:
            yield f"    set aside {counted(fit.skipped[index], 'row')} with something missing"
        if len(channel.wild):
            wild = np.unique(values[channel.wild, index])
            shown = listing([f"{value:.6g}" for value in wild[:LISTED]], len(wild))
            yield f"    set aside {counted(len(channel.wild), 'wild value')}: {shown}"
        yield from (f"    warning: {text}" for text in doubts(channel))


def doubts(channel: Channel) -> Iterator[str]:
    if channel.is_sparse:
        yield (
            "the samples are too few or too sparse to tell the signal from the noise, so the curve "
            "and its derivatives are unreliable; state a period or a bandwidth if you know one"
        )
    elif channel.is_noise:
        yield (
            f"the curve explains only {max(1 - channel.unexplained, 0):.0%} of the variance: the "
            "samples are mostly noise, or too sparse to resolve the signal"
        )
    if channel.left_period:
        yield (
            f"a cycle of period {channel.left_period:.6g} is left in the residual and counted as "
            "noise: the samples are too sparse to follow it"
        )
    if channel.is_scattered:
        yield (
            f"the scatter is {channel.excess:.3g} times the stated errors: they are too small, or "
            "the samples are too sparse to resolve the signal; the error bars follow the scatter"
        )


def highest_frequency(curve: Curve) -> float:
    grid = np.linspace(0, 1, 257)
    return max(float(p.bandwidth(p.start + p.span * grid).max()) for p in curve.patches)
