"""A first look at F on every scale: where it lives, and how fast it dies away."""

from dataclasses import dataclass

import numpy as np

from sincfit.core.probes import GOLDEN, uneven_shares
from sincfit.support.arrays import Floats, Mask
from sincfit.support.errors import InputError
from sincfit.theory.generator import Function, Generator, Values

OCTAVES, POINTS_AN_OCTAVE, FITTED_OCTAVES = 33, 1024, 8
# Shares of the peak: what is nothing, and the highest level that counts as a floor put under F.
NEGLIGIBLE, HIGHEST_FLOOR = 1e-17, 1e-12
CLIFF = 8  # A fall by this factor in one octave is no slow tail.
OFF_CENTRE, MOST_MOVES, CLEAR_OF_ROUNDING = 2, 4, 300
SEARCHED, BLOCK = 2**21, 2**15  # points on each side, if F seems to be zero


@dataclass(frozen=True)
class Tails:
    """Octave 0 holds the points within 1 of the centre, and octave n those up to 2ⁿ from it."""

    centre: int
    precision: float  # of the arithmetic behind F
    envelope: Floats  # the largest |F| in each octave, up to the reach
    energies: Floats  # ∫|F|² over each of them
    reach: float  # beyond this F is nothing but rounding; infinite if it never gets so small
    floor: float  # |F| just beyond the reach
    is_complex: bool

    @property
    def peak(self) -> float:
        return float(self.envelope.max())

    @property
    def decay(self) -> float:
        """The p with which F falls like |x|⁻ᵖ at the end of the survey."""
        if not np.isfinite(self.energies).all():
            return -np.inf
        last = self.energies[1 : self._clear_octaves][-FITTED_OCTAVES:]
        if len(last) < 2 or not last.all():
            return np.inf
        return float(1 - np.polyfit(np.arange(len(last)), np.log2(last), 1)[0]) / 2

    def settles_within(self, distance: float) -> bool:
        """Whether all that lies farther out is a small tail that keeps falling."""
        tail = self.envelope[int(np.log2(distance)) : self._clear_octaves]
        return bool(np.all(tail < 0.1 * self.peak) and np.all(tail[2:] < tail[:-2]))

    @property
    def _clear_octaves(self) -> int:
        """Past these, a tail that is a difference of larger terms has few digits left."""
        is_clear = self.envelope > CLEAR_OF_ROUNDING * self.precision * self.peak
        return len(is_clear) - int(is_clear[::-1].argmax())


def survey(function: Generator) -> Tails:
    """Centred on F's peak. The points thin out with distance, so that is approached in turns."""
    centre = 0
    for _ in range(MOST_MOVES):
        tails, top = _survey_about(function, centre)
        if not tails.peak:
            top = _lone_bump(function)
        if abs(top - centre) <= OFF_CENTRE:
            break
        centre = round(top)
    return tails


def _lone_bump(function: Generator) -> float:
    """A place where F is not zero, from points under a unit apart; 0 if there is none."""
    for first in range(0, SEARCHED, BLOCK):
        x = np.outer([-1, 1], (first + np.arange(BLOCK)) * GOLDEN).ravel()
        sizes = np.nan_to_num(np.abs(function.raw(x)))
        if sizes.any():
            return float(x[sizes.argmax()])
    return 0.0


def _survey_about(function: Generator, centre: int) -> tuple[Tails, float]:
    """Also where F peaks, or the centre if it does not die away."""
    offsets = _offsets()
    x = centre + offsets
    values = function(x)
    precision = _precision(values)
    sizes = np.abs(values)
    envelope = np.nan_to_num(sizes, posinf=np.inf).max(axis=1)
    is_rounding = _is_rounding(values, function(x * (1 + 8 * precision)))
    count = _octaves_that_matter(envelope, is_rounding, precision)
    reach, floor = (np.inf, 0.0) if count == OCTAVES else (2.0 ** (count - 1), envelope[count])
    if count > FITTED_OCTAVES and envelope[count - 1] < CLIFF * floor:
        reach, floor = np.inf, 0.0  # A slow tail goes on, even where rounding hides it.
    if (holes := np.isnan(sizes[:count])).any():
        # Overflow far out, before F has died away, only ends the survey early.
        count, reach = int(holes.any(axis=1).argmax()), np.inf
        if count <= FITTED_OCTAVES:
            raise undefined(function, x[count][holes[count]][0])
    sizes = sizes[:count]
    top = float(x.flat[sizes.argmax()])
    dies_away = reach < np.inf or envelope[count - 1] < sizes.max() / 2
    energies, is_complex = _energies(sizes, offsets), bool(np.nan_to_num(values.imag).any())
    tails = Tails(centre, precision, envelope[:count], energies, reach, float(floor), is_complex)
    return tails, top if dies_away else centre


def undefined(function: Generator, place: float) -> InputError:
    return InputError(
        f"{function.name} has no finite value at x = {place:.6g}; define it on the whole line"
    )


def jitter(function: Function, x: Floats, precision: float) -> Floats:
    """How much each value changes with the last digits of x, as it does beside a 0/0."""
    values, unit = function(x), precision * (1 + np.abs(x))
    changes = [np.abs(function(x + steps * unit) - values) for steps in (-1.7, 2.9)]
    return np.asarray(np.max(changes, axis=0))


def _offsets() -> Floats:
    """(octaves, points), rising along each row. The jitter keeps them off any lattice."""
    count = np.arange(POINTS_AN_OCTAVE)
    shares = (count + 0.05 + 0.9 * uneven_shares(len(count))) / POINTS_AN_OCTAVE
    right = 2.0 ** np.arange(-1, OCTAVES - 1)[:, None] * (1 + shares)
    right[0] = np.append(np.geomspace(1e-10, 9e-4, 64), np.linspace(1e-3, 1, len(count) - 64))
    right[0] *= 1 - 1e-4 * np.pi
    return np.hstack([-right[:, ::-1], right])


def _energies(sizes: Floats, offsets: Floats) -> Floats:
    halves = np.abs(offsets[: len(sizes)]).reshape(len(sizes), 2, -1)
    widths = np.abs(np.gradient(halves, axis=2)).reshape(sizes.shape)
    with np.errstate(over="ignore"):
        return np.asarray((widths * sizes**2).sum(axis=1))


def _precision(values: Values) -> float:
    """Single precision shows in the values, whatever type they were handed over in."""
    sizes = np.unique(np.abs(values.real[:8]))
    sizes = sizes[(sizes > 1e-30) & (sizes < 1e30)]
    is_single = len(sizes) > 100 and np.array_equal(sizes, sizes.astype(np.float32))
    return float(np.finfo(np.float32 if is_single else np.float64).eps)


def _is_rounding(values: Values, nudged: Values) -> Mask:
    """The octaves whose values change entirely with the last digits of x, or are undefined."""
    with np.errstate(all="ignore"):
        sizes, changes = np.abs(values), np.abs(nudged - values)
        is_unsteady = np.nansum(changes, axis=1) > 0.1 * np.nansum(sizes, axis=1)
    return np.asarray(is_unsteady | (np.isnan(values) | (values == 0)).all(axis=1))


def _octaves_that_matter(envelope: Floats, is_rounding: Mask, precision: float) -> int:
    """A spline made of ReLUs cancels ever worse far out, which must not pass for growth."""
    for count in range(1, OCTAVES):
        peak, rest = envelope[:count].max(), envelope[count:]
        floor = envelope[-1] if envelope[-1] < HIGHEST_FLOOR * peak else 0.0
        is_nothing = is_rounding[count:] | (rest <= max(NEGLIGIBLE * peak, 2 * floor))
        if np.isfinite(peak) and is_nothing.all() and rest[0] <= precision**0.6 * peak:
            return count
    return OCTAVES
