"""The error that Theorem 3.7 predicts, and the step that it calls for."""

import numpy as np

from sincfit.support.errors import InputError
from sincfit.theory.result import Analysis
from sincfit.theory.target import Target, middle_half, rms

MOST_STEPS = 8000  # across the domain
BISECTIONS = 8


def predicted(target: Target, basis: Analysis, step: float) -> float:
    """√(∫E(Tξ)|ŝ(ξ)|²dξ/2π), the part of it within the domain, over the signal's norm there."""
    frequencies, transform, _ = target.spectrum
    gains = np.sqrt(basis.known_kernel.interpolated(step * frequencies))
    lost = middle_half(np.fft.ifft(gains[:, None] * transform, axis=0))
    return float(np.max(rms(lost) / target.sizes))


def step_for(target: Target, basis: Analysis, tolerance: float) -> float:
    """About the largest step whose predicted error is within the tolerance."""
    if tolerance <= basis.floor:
        raise InputError(
            f"the error of {basis.name} stalls at {basis.floor:.3g}, however small the step; "
            "allow more, widen it, or choose an activation whose shifts sum to a constant"
        )
    step, finest = target.length / 2, target.length / MOST_STEPS
    while (error := predicted(target, basis, step)) > tolerance:
        if step == finest:
            raise out_of_reach(error)
        step = max(step / 2, finest)
    for power in 0.5 ** np.arange(1, BISECTIONS + 1):
        if predicted(target, basis, step * 2**power) <= tolerance:
            step *= 2**power
    return float(step)


def out_of_reach(error: float) -> InputError:
    return InputError(
        f"the tolerance is out of reach: up to {MOST_STEPS:,} shifts leave an error of "
        f"{error:.2g}; allow more, or shorten the domain"
    )
