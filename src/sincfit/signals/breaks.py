"""Finding jumps and kinks, which would make a band-limited curve ring."""

from dataclasses import replace

import numpy as np

from sincfit.signals.basis import Break
from sincfit.signals.model import Model, best_of
from sincfit.support.arrays import Floats

MAX_BREAKS = 32
HIGHEST_ORDER = 3
SHORTLIST = 8
# Samples on each side, without which a break cannot be told from a wild value or a bend.
MARGIN = 3
# Falls in χ². Breaks make the prior rough, and under a rough prior each of them looks slight.
CLEAR, HINT, WORTH_KEEPING = 22.0, 4.0, 9.0
ROUGH = 1.2
LEAP = 6.0  # times the usual surprise in a step
POLISH_GAINS = 5.0  # what moving a new break to its best place may yet bring


def with_breaks(model: Model, *, thorough: bool = True) -> Model:
    """The model with the breaks that the evidence supports.

    Uneven samples of a fast signal leap all the time. Unless `thorough`, that alone earns no refit.
    """
    best = _polished(model) if model.terms.breaks else model
    if 0 < len(leaps := _leaps(best)) <= MAX_BREAKS and (thorough or _stand_out(best, leaps)):
        terms = replace(best.terms, breaks=tuple(leaps))
        trial = best.refitted(terms, afresh=True)
        best = _polished(trial.well_padded()) if trial.score < best.score else best
    while found := _next_breaks(best):
        breaks = tuple(sorted({*best.terms.breaks, *found}))
        if len(breaks) > MAX_BREAKS:
            break
        trial = best.refitted(replace(best.terms, breaks=breaks))
        if trial.score < best.score + POLISH_GAINS * len(found):
            trial = _polished(trial)
        if trial.score > best.score - 3:
            break
        best = trial
    return best.well_padded() if best is not model else model


def has_too_many_jumps(model: Model) -> bool:
    return len(_leaps(model)) > MAX_BREAKS


def _leaps(model: Model) -> list[Break]:
    """Steps that the slope on neither side accounts for.

    With little noise the band bends to follow a jump, and then the residual does not show it.
    """
    t, y = model.window.samples.t, model.window.samples.y
    if model.terms.breaks or len(t) < 4 * MARGIN or model.is_exact:
        return []
    slopes, steps, spacings = (y[2:] - y[:-2]) / (t[2:] - t[:-2]), np.diff(y), np.diff(t)
    # Near an end, the one side that there is stands for both.
    left = steps - np.concatenate([slopes[1:3], slopes[:-1]]) * spacings
    right = steps - np.concatenate([slopes[1:], slopes[-3:-1]]) * spacings
    surprise, sizes = np.minimum(np.abs(left), np.abs(right)), np.pad(np.abs(steps), 1)
    # On a steep, smooth front the steps on either side are large too.
    excess = surprise * (left * right > 0) * (sizes[1:-1] > np.maximum(sizes[:-2], sizes[2:]))
    places = np.flatnonzero(
        excess > max(LEAP * np.quantile(surprise, 0.7), excess.max() / 30, 1e-6)
    )
    places = places[np.diff(places, prepend=-MARGIN) >= MARGIN]
    # At an end a steep start looks the same, so it counts only in a window that has other jumps.
    if not np.any((places >= MARGIN - 1) & (places <= len(steps) - MARGIN)):
        return []
    return [Break(float(t[place] + t[place + 1]) / 2, 0) for place in places]


def _stand_out(model: Model, breaks: list[Break]) -> bool:
    matrix, side = model.weigh(_columns(model, breaks))
    return bool(np.any(side**2 > WORTH_KEEPING * matrix.diagonal()))


def _next_breaks(model: Model) -> list[Break]:
    """Forward selection from a shortlist, with the prior held fixed."""
    if len(model.x) < 4 * MARGIN or model.is_exact:
        return []
    present = set(model.terms.breaks)
    companions = {replace(each, order=each.order + 1) for each in present} - present
    candidates = _shortlist(model) + sorted(c for c in companions if c.order <= HIGHEST_ORDER)
    if not candidates:
        return []
    matrix, side = model.weigh(_columns(model, candidates))
    rough = model.spectrum.sharpness < ROUGH and model.wave_freedom > 4
    orders = np.array([each.order for each in candidates])
    positions = np.array([each.position for each in candidates])
    needed = np.where(rough & (orders == 1), HINT, CLEAR)
    needed[[each in companions for each in candidates]] = WORTH_KEEPING
    # A step beside a kink mimics it well, but a ramp beside a jump does not.
    preference = np.where(orders == 0, 1 / 3, 1)
    least = 1e-6 * matrix.diagonal()
    chosen: list[Break] = []
    while True:
        gain = side**2 / np.maximum(matrix.diagonal(), least)
        pick = int(np.argmax(preference * gain * (gain > needed)))
        if gain[pick] <= needed[pick]:
            return chosen
        chosen.append(candidates[pick])
        # Beside a large break the rest are mostly its echoes.
        needed = np.maximum(needed, gain[pick] / 10)
        needed[np.abs(positions - positions[pick]) < 0.7 / model.spectrum.cutoff] = np.inf
        share = matrix[pick] / max(matrix[pick, pick], least[pick])
        side, matrix = side - share * side[pick], matrix - np.outer(share, matrix[pick])


def _shortlist(model: Model) -> list[Break]:
    """The places where a step or a ramp best matches the residual."""
    samples = model.window.samples
    middles = (samples.t[1:] + samples.t[:-1]) / 2
    steps = np.cumsum((samples.weight * model.residual)[:0:-1])[::-1]
    areas = steps * np.diff(samples.t)
    ramps = np.cumsum(areas[::-1])[::-1] - areas / 2
    if model.terms.periodic:
        steps, ramps = steps - areas.sum(), ramps - (1 - middles) * areas.sum()
        ramps -= ramps.mean()
    found = []
    for order, match in enumerate(np.abs([steps, ramps])):
        peaks = 1 + np.flatnonzero((match[1:-1] >= match[:-2]) & (match[1:-1] > match[2:]))
        peaks = peaks[(peaks >= MARGIN - 1) & (peaks <= len(match) - MARGIN)]
        for _ in range(SHORTLIST):
            if len(peaks):
                top = peaks[np.argmax(match[peaks])]
                found.append(Break(float(middles[top]), order))
                peaks = peaks[np.abs(middles[peaks] - middles[top]) > 0.3 / model.spectrum.cutoff]
    return [new for new in found if not any(_too_close(model, new, b) for b in model.terms.breaks)]


def _too_close(model: Model, one: Break, other: Break) -> bool:
    first, second = model.window.samples.t.searchsorted([one.position, other.position])
    return bool(abs(first - second) < MARGIN and one.order >= other.order)


def _polished(model: Model) -> Model:
    """Move each break to its best place, and drop those that no longer pay."""
    for _ in range(6):
        breaks = _relocated(model)
        if breaks == model.terms.breaks:
            break
        trial = model.refitted(replace(model.terms, breaks=breaks))
        gain, model = model.score - trial.score, best_of(model, trial)
        if gain < 3:
            break
    return model


def _relocated(model: Model) -> tuple[Break, ...]:
    breaks, columns = model.terms.breaks, model.terms.break_columns
    sizes = dict(zip(breaks, model.amplitudes[columns], strict=True))
    variances = model.solution.posterior.amplitude_covariance.diagonal()[columns]
    worth = model.amplitudes[columns] ** 2 / (variances * model.solution.variance)
    kept = [b for b, gain in zip(breaks, worth, strict=True) if gain > WORTH_KEEPING]
    leading = {each.position: each for each in reversed(kept)}
    leading = {position: each for position, each in leading.items() if each.order <= 1}
    moves = {p: _jump_position(model, b, sizes[b]) for p, b in leading.items() if b.order == 0}
    kinks = [each for each in leading.values() if each.order == 1]
    if kinks:
        # Moving a kink by δ adds a step of −δ times its change of slope.
        matrix, side = model.weigh(_columns(model, [replace(each, order=0) for each in kinks]))
        for kink, step in zip(kinks, np.linalg.solve(matrix, side), strict=True):
            reach = 1 / model.spectrum.cutoff
            moves[kink.position] = kink.position - float(np.clip(step / sizes[kink], -reach, reach))
    t = model.window.samples.t
    inside = {old: new for old, new in moves.items() if t[0] < new < t[-1]}
    moved = {replace(b, position=inside[b.position]) for b in kept if b.position in inside}
    return tuple(sorted(moved))


def _jump_position(model: Model, jump: Break, size: float) -> float:
    """Between the two samples where the step leaves the least residual."""
    samples = model.window.samples
    here = int(samples.t.searchsorted(jump.position))
    near = np.arange(max(here - 50, 1), min(here + 50, len(samples)))
    without = model.residual[near] + size * (near >= here)
    cost_of_moving_past = samples.weight[near] * (without**2 - (without - size) ** 2)
    first_after = near[np.argmin(np.cumsum(cost_of_moving_past) - cost_of_moving_past)]
    return float(samples.t[first_after - 1] + samples.t[first_after]) / 2


def _columns(model: Model, breaks: list[Break]) -> Floats:
    u, periodic = model.window.samples.t, model.terms.periodic
    return np.array([each.column(u, 0, periodic) for each in breaks])
