"""Channels as the flat arrays and JSON of a model file."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.core.band import Band
from sincfit.core.regression import Information
from sincfit.signals.basis import Break, Clock, Terms, Tone
from sincfit.signals.channel import Channel
from sincfit.signals.curve import Curve
from sincfit.signals.patch import Patch
from sincfit.support.arrays import Floats

_FINDINGS = [field.name for field in fields(Channel) if field.name not in ("curve", "wild")]


def pack(channel: Channel, prefix: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Each part of the patches is one array, with the length of each patch's share beside it."""
    patches = [_parts(patch) for patch in channel.curve.patches]
    arrays: dict[str, NDArray[Any]] = {f"{prefix}wild": channel.wild.astype(np.int64)}
    for name in patches[0]:
        arrays[prefix + name] = np.concatenate([parts[name].ravel() for parts in patches])
        arrays[f"{prefix}{name}.sizes"] = np.array([p[name].size for p in patches], np.int64)
    return {name: getattr(channel, name) for name in _FINDINGS}, arrays


def unpack(findings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], prefix: str) -> Channel:
    shares = {
        key.removeprefix(prefix): np.split(array, np.cumsum(arrays[f"{key}.sizes"])[:-1])
        for key, array in arrays.items()
        if key.startswith(prefix) and f"{key}.sizes" in arrays
    }
    patches = [
        _patch(dict(zip(shares, parts, strict=True)))
        for parts in zip(*shares.values(), strict=True)
    ]
    return Channel(curve=Curve(tuple(patches)), wild=arrays[f"{prefix}wild"], **findings)


def _parts(patch: Patch) -> dict[str, Floats]:
    terms, information, nothing = patch.terms, patch.information, np.zeros(0)
    exponents = np.concatenate([np.zeros(0, complex), *(tone.exponent for tone in terms.tones)])
    return {
        "units": np.array([patch.start, patch.span, patch.offset, patch.scale]),
        "choices": np.array(
            [patch.noise, patch.caution, patch.cutoff, patch.nyquist, patch.clock.period]
        ),
        "form": np.array([terms.degree, terms.periodic], float),
        "warp": patch.clock.warp,
        "breaks": np.array([(each.position, each.order) for each in terms.breaks], float),
        "tone_sizes": np.array([len(tone.exponent) for tone in terms.tones], float),
        "tones": exponents.view(float),
        "moments": information.moments if information else nothing,
        "whitener": information.whitener if information else nothing,
        "overlap": information.overlap if information else nothing,
        "deviations": patch.deviations,
        "coefficients": patch.coefficients,
        "amplitudes": patch.amplitudes,
    }


def _patch(parts: dict[str, Floats]) -> Patch:
    start, span, offset, scale = parts["units"].tolist()
    noise, caution, cutoff, nyquist, period = parts["choices"].tolist()
    degree, periodic = map(int, parts["form"])
    breaks = tuple(Break(at, int(order)) for at, order in parts["breaks"].reshape(-1, 2).tolist())
    exponents = np.split(parts["tones"].view(complex), np.cumsum(parts["tone_sizes"], dtype=int))
    band, free = Band((len(parts["coefficients"]) // 2,)), len(parts["amplitudes"])
    information = None
    if len(parts["moments"]):
        information = Information(
            band,
            parts["moments"].reshape(band.doubled().size),
            parts["whitener"].reshape(free, free),
            parts["overlap"].reshape(free, band.size),
        )
    return Patch(
        start=start,
        span=span,
        offset=offset,
        scale=scale,
        noise=noise,
        caution=caution,
        cutoff=cutoff,
        nyquist=nyquist,
        clock=Clock(period, parts["warp"]),
        terms=Terms(degree, bool(periodic), breaks, tuple(map(Tone, exponents[:-1]))),
        information=information,
        deviations=parts["deviations"].reshape(band.size),
        coefficients=parts["coefficients"],
        amplitudes=parts["amplitudes"],
    )
