"""Finding wild values before the fit, without mistaking a peak, a jump or a kink for one."""

import re

import numpy as np
from scipy.ndimage import median_filter

from sincfit.support.arrays import Floats, Ints, Mask

NEIGHBOURS = 8  # through which a cubic predicts a suspect
BLOCK = 48  # samples that share one estimate of the noise
# A wild value misses by this many deviations: of the noise, and of what else the cubic misses.
OVER_NOISE, OVER_SHAPE = 5.0, 8.0
# At either end a steep start looks the same, so more is asked.
AT_AN_END = 5.0
# No real peak is this many times the range of everything else.
GROSS = 50.0
LEAPING = 0.99  # the quantile that counts as often
WIDE_GAP = 0.9  # a quantile of the spans of three samples
LIMIT_CODES = {-32768.0, -32767.0, 32767.0, 65535.0, -(2.0**31), 2.0**31 - 1, -999.25}


def missing_value_codes(y: Floats, *, is_series: bool = True) -> Mask:
    """Codes such as −999.99 or 32767 far outside the other values, in runs of any length."""
    codes = np.zeros(len(y), bool)
    for _ in range(4):
        rest = y[~codes] if is_series else np.sort(y[~codes])  # Only a series has steps.
        code = next((v for v in (rest.min(), rest.max()) if _is_code(float(v), rest)), None)
        if code is None:
            break
        codes |= y == code
    return codes


def _is_code(value: float, y: Floats) -> bool:
    nines = re.fullmatch(r"-?9{2,}(\.9+)?", f"{value:.7g}") or re.fullmatch(
        r"-?9{7,}", f"{value:.0f}"
    )
    if not (nines or value in LIMIT_CODES or abs(value) >= 1e20 or _is_dropout(y == value)):
        return False
    rest = y[y != value]
    if len(rest) < 3:
        return False
    gap, spread = np.abs(rest - value).min(), np.ptp(rest)
    if abs(value) >= 1e20:
        return bool(gap > 1e10 * np.abs(rest).max())
    if value <= -99 and (nines or value in LIMIT_CODES):
        return bool(gap > min(spread, max(spread / 10, 10 * np.median(np.abs(np.diff(rest))))))
    # A few exact levels may be a staircase that happens to end on 99.
    return bool(gap > spread and len(np.unique(rest)) >= 10)


def _is_dropout(same: Mask) -> bool:
    """Whether one exact value keeps turning up for a sample or two, as a failure's 0 does."""
    runs = np.count_nonzero(same[1:] & ~same[:-1])
    return bool(runs >= 5 and np.count_nonzero(same) < 2 * runs)


def wild_values(t: Floats, y: Floats, deviation: Floats) -> Mask:
    """Isolated values far from their neighbours; t is sorted, and `deviation` is relative."""
    wild = np.zeros(len(y), bool)
    if len(y) < NEIGHBOURS + 2 or t[0] == t[-1]:
        return wild
    t = _untied(t)
    # The median sees through clusters; the chord also sees a small miss on a steep slope.
    chord = None
    for round_number in range(4):
        kept = np.flatnonzero(~wild) if wild.any() else slice(None)
        left = t[kept], y[kept], deviation[kept]
        chord = _off_chord(*left) if chord is None else chord
        found = _one_round(*left, chord, by_median=round_number == 0)
        if len(found):
            wild[np.arange(len(y))[kept][found]], chord = True, None
        elif round_number > 0:
            break
    return wild


def _one_round(t: Floats, y: Floats, deviation: Floats, chord: Floats, by_median: bool) -> Ints:
    noise = _regional_noise(chord, np.diff(y) / deviation[1:])
    offset, suspect = (
        _off_median(y, deviation, noise) if by_median else (chord, _peaks(chord, noise))
    )
    suspects, others = np.flatnonzero(suspect), np.flatnonzero(~suspect)
    if not len(suspects) or len(others) < NEIGHBOURS:
        return suspects[:0]
    place = others.searchsorted(suspects)
    first = np.clip(place - NEIGHBOURS // 2, 0, len(others) - NEIGHBOURS)
    around = others[first[:, None] + np.arange(NEIGHBOURS)]
    miss, gain, misfit = _cubic_miss(t, y, deviation, suspects, around)
    over_noise = max(OVER_NOISE, np.sqrt(2 * np.log(len(y))) + 1.7)  # above the largest by chance
    shape = np.sqrt(np.maximum(misfit**2 - 2 * noise[suspects] ** 2, 0))
    over_shape = np.where((place == 0) | (place == len(others)), AT_AN_END, 1) * OVER_SHAPE
    allowed = gain * np.hypot(over_noise * noise[suspects], over_shape * shape)
    gross = offset[suspects] * deviation[suspects] > GROSS * np.ptp(y[others])
    confirmed = (miss > allowed) & (miss > offset[suspects] / 2)
    # A sample beside a jump may miss the cubic, but lies on the line of its own side.
    for near, far in (place - 1, place - 3), (place, place + 2):
        a, b = others[np.clip([near, far], 0, len(others) - 1)]
        slope = (y[a] - y[b]) / np.where(a == b, 1, t[a] - t[b])
        off_line = np.abs(y[suspects] - y[a] - slope * (t[suspects] - t[a]))
        confirmed &= off_line > miss * deviation[suspects] / 3
    # If the signal itself often leaps that far, a value within its range may be real.
    calm = y[others]
    in_range = confirmed & (y[suspects] >= calm.min()) & (y[suspects] <= calm.max())
    if in_range.any():
        reach = _reach(t[others], calm, deviation[others], t[suspects])
        off_line = np.abs(y[suspects] - np.interp(t[suspects], t[others], calm))
        confirmed &= ~in_range | (np.minimum(miss, off_line / deviation[suspects]) > reach)
    confirmed &= _are_no_peak(suspects, y[suspects], confirmed)
    wild: Mask = confirmed | (gross & (noise[suspects] > 0))
    return suspects[wild]


def _reach(t: Floats, y: Floats, deviation: Floats, at: Floats) -> Floats:
    """How far the signal could leap off its chord at some times: further, across a wide gap."""
    after = t.searchsorted(at).clip(1, len(t) - 1)
    widths = (t[after] - t[after - 1]) / np.quantile(t[2:] - t[:-2], WIDE_GAP)
    return np.asarray(2 * np.quantile(_off_chord(t, y, deviation), LEAPING) * widths.clip(1))


def _off_median(y: Floats, deviation: Floats, noise: Floats) -> tuple[Floats, Mask]:
    """Each sample's distance from the running median, and the suspects."""
    offset = np.abs(y - median_filter(y, 7, mode="mirror")) / deviation
    suspect = offset > OVER_NOISE * noise
    if suspect.any():  # Four in seven hide each other, until their neighbours are gone.
        rest = ~suspect
        offset[rest] = np.abs(y[rest] - median_filter(y[rest], 9, mode="mirror")) / deviation[rest]
        suspect |= offset > GROSS * noise
    return offset, suspect


def _peaks(chord: Floats, noise: Floats) -> Mask:
    """The samples that lie far from their chord, and further than their neighbours do."""
    beside = np.pad(chord, 1)
    return (chord > (OVER_NOISE - 1) * noise) & (chord >= beside[:-2]) & (chord > beside[2:])


def _are_no_peak(suspects: Ints, values: Floats, confirmed: Mask) -> Mask:
    """Neighbouring suspects are a narrow peak, with two exceptions.

    Lone ones may be common enough to meet by chance, and a stuck sensor repeats one value.
    """
    run = np.cumsum(np.diff(suspects, prepend=-2) > 1) - 1
    length = np.bincount(run)[run]
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    stuck = np.maximum.reduceat(values, starts) == np.minimum.reduceat(values, starts)
    lone = np.count_nonzero(confirmed & (length == 1))
    return np.asarray(stuck[run] | (lone >= np.count_nonzero(confirmed & (length > 1))))


def _untied(t: Floats) -> Floats:
    """Repeated times, spread over a little of the step to the next time."""
    steps = np.diff(t)
    if steps.all():
        return t
    tie = 0.01 * np.median(steps[steps > 0])
    return np.append(0, np.cumsum(np.where(steps > 0, steps, tie)))


def _off_chord(t: Floats, y: Floats, deviation: Floats) -> Floats:
    """The distance of each sample from the line through its neighbours, in units of its noise."""
    after = (t[1:-1] - t[:-2]) / (t[2:] - t[:-2])
    before = 1 - after
    miss = np.abs(y[1:-1] - before * y[:-2] - after * y[2:])
    miss /= np.sqrt(
        deviation[1:-1] ** 2 + (before * deviation[:-2]) ** 2 + (after * deviation[2:]) ** 2
    )
    return np.pad(miss, 1)


def _regional_noise(chord: Floats, steps: Floats) -> Floats:
    """A robust deviation for each sample: the largest of its own block's and the next ones'."""
    inner = chord[1:-1]
    size = min(BLOCK, len(inner))
    blocks = inner[: len(inner) // size * size].reshape(-1, size)
    typical = np.pad(np.partition(blocks, size // 2, axis=1)[:, size // 2] / 0.675, 1, "edge")
    noise = np.maximum(typical[1:-1], np.maximum(typical[:-2], typical[2:]))
    # Counts and coarse converters are often exactly flat, and then one step is not wild.
    moves = np.abs(steps[steps != 0])
    if NEIGHBOURS < len(moves) < 0.9 * len(steps):
        noise = np.maximum(noise, np.quantile(moves, 0.1) / 2)
    return np.pad(np.repeat(noise, size), (0, len(chord) - blocks.size), "edge")


def _cubic_miss(
    t: Floats, y: Floats, deviation: Floats, targets: Ints, around: Ints
) -> tuple[Floats, Floats, Floats]:
    """How far a cubic through the neighbours misses each target, in units of its noise.

    Also returns that miss's deviation under unit noise, and the cubic's misfit to the neighbours.
    """
    offsets = t[around] - t[targets, None]
    offsets /= np.abs(offsets).max(axis=1, keepdims=True)
    design = offsets[..., None] ** np.arange(4) / deviation[around][..., None]
    values = ((y[around] - y[targets, None]) / deviation[around])[..., None]
    inverse = np.linalg.pinv(design)
    coefficients = inverse @ values
    misfit = np.linalg.norm(values - design @ coefficients, axis=(1, 2)) / np.sqrt(NEIGHBOURS - 4)
    gain = np.hypot(1, np.linalg.norm(inverse[:, 0], axis=1) / deviation[targets])
    return np.abs(coefficients[:, 0, 0]) / deviation[targets], gain, misfit
