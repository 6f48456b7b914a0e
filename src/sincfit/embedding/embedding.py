"""`sincfit.embed`: checking what the user gave, and running the steps."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from sincfit.embedding.choices import Evidence
from sincfit.embedding.coordinates import Embedding, Method, Shape, Survey, embedding
from sincfit.embedding.findings import TOO_SHORT, Findings, measure
from sincfit.embedding.result import Attractor, Origin
from sincfit.embedding.sampling import Series
from sincfit.embedding.steadiness import drifts, has_tone
from sincfit.embedding.tracing import Smoother, Trace, direct_trace, smoothed_trace
from sincfit.signals.fitting import fit_series
from sincfit.signals.inputs import measurements
from sincfit.signals.result import Fit
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError, require_extra
from sincfit.support.options import Seed, as_count
from sincfit.support.reports import warn_of
from sincfit.support.threads import one_blas_thread

MOST_DIMENSIONS, MOST_CHANNELS = 100, 32
# A folded curve is regular by construction, so it must miss under this share of the deviation.
FOLDED = 0.1


def embed(
    t: ArrayLike,
    y: ArrayLike,
    *,
    method: Method | None = None,
    delay: Any = None,
    window: Any = None,
    dimension: int | None = None,
    smoother: Literal["fit", "network"] | Smoother = "fit",
    denoise: bool = True,
    keep_outliers: bool = False,
    time_unit: str | None = None,
    names: Sequence[str] | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Attractor:
    """Reconstruct the attractor behind a record, choosing the delay, window and dimension.

    Parameters
    ----------
    t : (n,) numbers, dates or durations; they may be uneven and have gaps.
    y : (n,) or (n, channels) values, in any units. NaN marks a missing one.
    method : "svd" for the Hankel matrix's singular vectors, or "delays" for plain delayed values.
        By default the first, unless a delay is stated or the samples are a map's.
    delay, window : the time between delayed values, and from the first of them to the last.
    dimension : the number of coordinates.
    smoother : "fit", "network" for a sinc network, or a function that takes one channel's (t, y)
        and returns a function of time, as `sincfit.fit` does. Its times count from the first.
    denoise : whether the default smoother's curve is refined from the record's other cycles.
    keep_outliers, time_unit, names, progress : as in `sincfit.fit`.
    rng : seeds the network.

    Raises ValueError for data that cannot be embedded, and warns with `FitWarning` if the record
    looks like noise, drifts, or is too short to tell.

    Examples
    --------
    >>> t = np.linspace(0, 300, 3000)
    >>> attractor = embed(t, np.sin(t))
    >>> attractor.dimension, attractor.behaviour
    (2, 'regular')
    """
    _check_options(method, dimension, smoother)
    if np.ndim(y) == 2 and np.shape(y)[1] > MOST_CHANNELS:
        raise InputError(f"y has {np.shape(y)[1]} channels; embed at most {MOST_CHANNELS}")
    fit = fit_series(
        measurements(t, y, names=names),
        steady=True,
        keep_outliers=keep_outliers,
        time_unit=time_unit,
        progress=progress,
    )
    lengths = {"delay": delay, "window": window}
    stated = {name: fit.timeline.length(x, name) for name, x in lengths.items() if x is not None}
    with one_blas_thread():
        trace = _trace(Series.each_of(fit), smoother, denoise, rng, progress)
        steps = {name: length / trace.grid.step for name, length in stated.items()}
        survey = Survey.of(trace.track, bool(trace.forecast and trace.forecast.is_lasting))
        shape = Shape(method, steps.get("delay"), steps.get("window"), dimension)
        found = embedding(trace.track, survey, shape)
    attractor = _attractor(fit, trace, survey, found, (*stated, *["dimension"] * bool(dimension)))
    warn_of(attractor.warnings)
    return attractor


def _check_options(method: str | None, dimension: int | None, smoother: object) -> None:
    if method is not None and method not in get_args(Method):
        raise InputError(f"method must be 'svd' or 'delays', not {method!r}")
    if dimension is not None:
        as_count(dimension, "the dimension", MOST_DIMENSIONS)
    if isinstance(smoother, Fit) or not (callable(smoother) or smoother in ("fit", "network")):
        raise InputError("smoother must be 'fit', 'network', or a function such as sincfit.fit")
    if smoother == "network":
        require_extra("torch", "torch", "the network smoother")


def _trace(
    series: list[Series],
    smoother: str | Smoother,
    denoise: bool,
    rng: Seed,
    progress: bool,
) -> Trace:
    if callable(smoother):
        return smoothed_trace(series, smoother, "smoother")
    if smoother == "network":
        from sincfit import nn

        network = partial(nn.fit, width=128, hidden_layers=3, rng=rng, progress=progress)
        return smoothed_trace(series, network, "network")
    return direct_trace(series, denoise)


def _attractor(
    fit: Fit, trace: Trace, survey: Survey, found: Embedding, stated: tuple[str, ...]
) -> Attractor:
    grid, series = trace.grid, trace.series
    names, points = _in_user_units(found, series, fit.names)
    doubt, findings = _judgement(trace, survey)
    origin = Origin(
        rows=len(fit.t),
        source=trace.source,
        noise=tuple(each.noise * each.scale for each in series),
        set_aside=int(fit.outliers.sum()),
        cycles=trace.track.cycles,
        step=grid.step,
        stated=stated,
    )
    information = survey.information
    return Attractor(
        t=fit.timeline.times(grid.origin + grid.step * found.centres),
        points=points,
        names=names,
        method=found.method,
        delay=found.delay * grid.step,
        window=found.window * grid.step,
        gaps=fit.timeline.times(grid.gaps),
        mutual_information=Evidence(
            information.x * grid.step, information.y, information.choice * grid.step
        ),
        false_neighbours=found.false_neighbours,
        singular_values=found.singular_values,
        warnings=(doubt,) if doubt else (),
        timeline=fit.timeline,
        labels=fit.labels,
        origin=origin,
        measure=findings,
    )


def _in_user_units(
    found: Embedding, series: list[Series], channels: Sequence[str]
) -> tuple[tuple[str, ...], Floats]:
    """Modes that mix channels stay in units of their deviations."""
    columns = range(found.points.shape[1])
    if found.method == "svd":
        scale = series[0].scale if len(series) == 1 else 1
        return tuple(f"v{column + 1}" for column in columns), found.points * scale
    lags, own = np.divmod(columns, len(series))
    names = tuple(f"{channels[index]}_{lag}" for lag, index in zip(lags, own, strict=True))
    mean, scale = np.array([(each.mean, each.scale) for each in series])[own].T
    return names, mean + scale * found.points


def _judgement(trace: Trace, survey: Survey) -> tuple[str, Callable[[], Findings]]:
    """The reason, if any, not to trust the picture, and the way to measure it."""
    ahead, track = trace.forecast, trace.track
    if trace.is_noise and has_tone(track.excerpt()):
        return (
            "the record holds a steady tone, but the rest of it looks like noise, and is too "
            "strong for an attractor to show",
            partial(Findings.none, "unclear", "the record is a tone in strong noise"),
        )
    if trace.is_noise:
        return (
            "the record looks like noise: its past predicts it no better than in filtered noise, "
            "so it has no attractor of few dimensions, or is too short or sparse to show one",
            partial(Findings.none, "noise", "the record looks like noise"),
        )
    if not track.discrete and any(s.curve.period and s.noise > FOLDED for s in trace.series):
        return (
            "the samples are too sparse to follow, so the record was folded on its main period; "
            "what that leaves out may be noise or chaos",
            partial(Findings.none, "unclear", "the samples are too sparse"),
        )
    if drifts(track):
        return (
            "the record's level, size or pace drifts, as in a trend, a transient, slow noise or a "
            "change of regime, so no one attractor fits; remove any trend, or embed a steady part",
            partial(Findings.none, "unclear", "the record is not steady"),
        )
    if ahead is None or ahead.is_noise:
        return (
            "the record is too short, or too broken by gaps, to tell an attractor from noise",
            partial(Findings.none, "unclear", TOO_SHORT),
        )
    unfolding = int(survey.false_neighbours.choice)
    excerpt = track.excerpt()
    return "", partial(measure, excerpt, ahead, survey.natural_window, unfolding, trace.grid.step)
