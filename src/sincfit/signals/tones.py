"""Finding narrow tones, which take a few numbers each where a band would take dozens."""

from dataclasses import replace

import numpy as np

from sincfit.core.band import Band
from sincfit.signals.basis import Tone
from sincfit.signals.model import Model, best_of
from sincfit.support.arrays import Complexes, Floats

MAX_TONES = 6
MAX_DEGREE = 6
FEWEST_CYCLES = 1.5
OVERSAMPLING = 4
# Falls in χ² that make a tone worth trying, and one more degree worth keeping.
WORTH_TRYING, PAYS_ALONE, WORTH_A_DEGREE = 11.0, 35.0, 25.0
# One tone of several may not pay for itself until the others are out of the band too.
PATIENCE = 1


def with_tones(model: Model) -> Model:
    """The model with the tones that the evidence supports."""
    best = current = model
    while len(current.terms.tones) < min(MAX_TONES, len(best.terms.tones) + PATIENCE + 1):
        found = _next_tone(current)
        if found is None:
            break
        terms = replace(current.terms, tones=(*current.terms.tones, found))
        current = _polished(current.refitted(terms, afresh=True))
        best = best_of(best, current)
    return best


def _next_tone(model: Model) -> Tone | None:
    tried = []
    for propose in (_steady,) if model.terms.tones else (_drifting, _steady):
        if (tone := propose(model)) is not None:
            tried.append(_aligned(model, tone))
            if tried[-1][0] > 0.8 * model.wave_freedom:
                break
    gain, tone = max(tried, key=lambda pair: pair[0], default=(0.0, None))
    return tone if gain > _needed(model) - 4 else None


def _needed(model: Model) -> float:
    """A tone that holds a fair share of the band's signal also pays by narrowing the band."""
    return float(np.clip(0.2 * model.wave_freedom, WORTH_TRYING, PAYS_ALONE))


def _steady(model: Model) -> Tone | None:
    """The highest peak of the periodogram, measured against what the prior expects there."""
    samples = model.window.samples
    highest = _highest(model)
    half = int(OVERSAMPLING * highest)
    if highest <= FEWEST_CYCLES:
        return None
    x = 2 * np.pi / OVERSAMPLING * samples.t
    sums = Band((half,)).project(samples.weight * model.residual, x)
    frequency = np.arange(half + 1) / OVERSAMPLING
    power = (sums[half:] ** 2 + sums[half::-1] ** 2) * (frequency >= FEWEST_CYCLES)
    noise = model.window.noise.weight * model.solution.variance
    gain = power * (1 + np.exp(model.spectrum.log_ratio(frequency))) / noise
    peak = int(np.argmax(gain))
    needed = _needed(model) if frequency[peak] < model.spectrum.cutoff else PAYS_ALONE
    return Tone(np.array([0, 1j * np.pi * frequency[peak]])) if gain[peak] > needed else None


def _drifting(model: Model) -> Tone | None:
    """The curve as one oscillation, read from the phase and size of its analytic signal."""
    half, period = model.band.half[0], model.clock.period
    if model.wave_freedom < WORTH_TRYING or half < 4 * FEWEST_CYCLES * period:
        return None
    coefficients = model.solution.posterior.coefficients
    positive = (1 - 1j) * coefficients[half:] + (1 + 1j) * coefficients[half::-1]
    positive[: int(FEWEST_CYCLES * period)] = 0
    analytic = np.fft.ifft(positive, 4 * half)[: int(4 * half / period) + 1]
    v = 2 * np.arange(len(analytic)) * period / (4 * half) - 1
    size = np.abs(analytic) + 1e-300
    log = np.log(size / size.max()) + 1j * np.unwrap(np.angle(analytic))
    powers = np.vander(v, MAX_DEGREE + 1, increasing=True)
    # The leading columns of one factorisation give the fit of every lower degree.
    orthonormal, triangle = np.linalg.qr(powers * size[:, None] ** 2)
    parts = np.linalg.pinv(triangle) * (orthonormal.T @ (log * size**2))
    exponents = np.cumsum(parts, axis=1)[:, 1:]
    fitted = powers @ exponents
    waves = size.max() * np.exp(np.minimum(fitted.real, 3) + 1j * fitted.imag)
    misses = np.sum(np.abs(waves - analytic[:, None]) ** 2, axis=0) / (size @ size)
    if misses.min() > 0.1:
        return None
    degree = 1 + int(np.argmax(misses < 2 * misses.min() + 1e-4))
    return Tone(exponents[: degree + 1, degree - 1])


def _aligned(model: Model, tone: Tone) -> tuple[float, Tone]:
    """Gauss–Newton steps with the prior held fixed; the fall in χ² beyond its columns' due."""
    best = (0.0, tone)
    for _ in range(6):
        matrix, side = model.weigh(tone.columns(model.window.samples.t))
        amplitudes = np.asarray(np.linalg.solve(matrix, side), float)
        gain = float(amplitudes @ side) - len(side)
        if gain < best[0] or not _oscillates(model, tone):
            break
        tone, settled = _moved(tone, amplitudes), gain < 1.02 * best[0] + 0.5
        best = (gain, tone)
        if settled:
            break
    return best


def _polished(model: Model) -> Model:
    """Move every tone to its best place as the prior narrows, and let it drift if it does."""
    for _ in range(6):
        pairs = zip(model.terms.tones, model.terms.tone_columns, strict=True)
        tones = tuple(_moved(tone, model.amplitudes[columns]) for tone, columns in pairs)
        tones = (*tones[:-1], _raised(model, tones[-1]))
        if _is_settled(model, tones) or not all(_oscillates(model, tone) for tone in tones):
            break
        trial = model.refitted(replace(model.terms, tones=tones))
        gain, model = model.score - trial.score, best_of(model, trial)
        if gain < 3:
            break
    return model.well_padded()


def _is_settled(model: Model, tones: tuple[Tone, ...]) -> bool:
    """Whether the moves are so small that the tones' own columns already span them."""
    # What a column misses is of second order in the move.
    slight = np.sqrt(model.solution.variance / model.window.noise.weight)
    return all(
        new.degree == old.degree and np.abs(new.exponent - old.exponent)[1:].sum() ** 2 < slight
        for new, old in zip(tones, model.terms.tones, strict=True)
    )


def _raised(model: Model, tone: Tone) -> Tone:
    """The tone with one more degree, if the residual asks for it."""
    if tone.degree == MAX_DEGREE:
        return tone
    higher = Tone(np.append(tone.exponent, 0))
    new = higher.columns(model.window.samples.t)[[higher.degree, -1]]
    matrix, side = model.weigh(new)
    return higher if side @ np.linalg.solve(matrix, side) > WORTH_A_DEGREE else tone


def _moved(tone: Tone, amplitudes: Floats) -> Tone:
    """Absorb the fitted envelope a(v) into the exponent, as a·exp p ≈ a₀·exp(p + a/a₀ − 1)."""
    cosine, sine = np.split(amplitudes, 2)
    envelope = cosine - 1j * sine
    powers = np.vander(np.linspace(-1, 1, 33), len(envelope), increasing=True)
    strength = np.exp(_levelled(tone.exponent).real @ powers.T)
    values = powers @ envelope
    typical = np.average(values, weights=strength**2) + 1e-300
    change = values / typical - 1
    largest = np.abs(change * strength).max()
    return Tone(_levelled(tone.exponent + envelope / typical / max(1.0, largest)))


def _levelled(exponent: Complexes) -> Complexes:
    """With the constant term that makes the largest amplitude in the window 1."""
    rest = np.append(0, exponent[1:])
    rest[0] = -np.polyval(rest.real[::-1], np.linspace(-1, 1, 33)).max()
    return rest


def _oscillates(model: Model, tone: Tone) -> bool:
    frequency = tone.frequency(np.linspace(0, 1, 9))
    return bool(frequency.mean() > FEWEST_CYCLES and frequency.max() < _highest(model) + 0.5)


def _highest(model: Model) -> float:
    """Nearer to the Nyquist frequency, the samples show a tone's cosine part but not its sine."""
    return min(model.window.max_frequency, len(model.x) / 2) - 2.5
