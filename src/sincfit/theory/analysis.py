"""From an activation to its verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sincfit.support.errors import InputError
from sincfit.support.threads import one_blas_thread
from sincfit.theory.bounds import SIGNIFICANT, Extreme, extreme, truly_vanishes
from sincfit.theory.generator import as_generator
from sincfit.theory.holes import mended
from sincfit.theory.kernel import ErrorKernel
from sincfit.theory.lattice import Lattice
from sincfit.theory.result import NEITHER, RIESZ, UNDECIDED, WEAK, Analysis, Comparison
from sincfit.theory.singularities import MOST_SINGULARITIES, gaps_around, singular_frequencies
from sincfit.theory.tails import Tails, survey
from sincfit.theory.zak import SIDES, Zak

SQUARE_INTEGRABLE = 0.51  # the least power of decay that is measurably above 1/2
SIZES = 1e-100, 1e100  # so that squares stay finite
ACCURACY = 1e-4  # A number that is less sure than this gets a warning.
# Shares of the energy beyond the finest panels: the most that is borne, and a sure divergence.
MOST_UNRESOLVED, STEEP_POLE = 1e-3, 0.95
POORLY_CONDITIONED = 1e6
# The shifts are not said to sum to 1 unless that is known to within this.
LOOSEST_UNITY = 1e-3
# A sum that is noticeably off on no more than this share of the line points to cancellation.
NOTICEABLE, SLIVER = 1e-6, 1e-3


def analyse(activation: Any, *, name: str | None = None) -> Analysis:
    """Whether the whole-number shifts of an activation can represent signals, and how well.

    `activation` is a name, a formula in x, a torch module, or any function of arrays, tensors or
    single numbers. Only its values are used.

    >>> found = analyse(lambda x: np.exp(-x**2))
    >>> found.verdict, round(found.lower, 5), round(found.upper, 5)
    ('weak Riesz', 0.04519, 3.14159)
    """
    if isinstance(activation, Analysis):
        return replace(activation, name=name or activation.name)
    function = mended(as_generator(activation, name))
    tails = survey(function)
    blank = Analysis(function.name, function)
    if not tails.peak:
        reason = (
            "F is zero at every point that was tried, so either A is 0 or it is a narrow bump far "
            "away; shift that to 0, which changes no verdict"
        )
        return replace(blank, reason=reason)
    if np.isinf(tails.reach) and (tails.decay < SQUARE_INTEGRABLE and SIZES[0] < tails.peak):
        return _not_square_integrable(blank, tails)
    if not SIZES[0] < tails.peak < SIZES[1]:
        raise InputError(
            f"{function.name} has values of size {tails.peak:.3g}; scale it nearer to 1"
        )
    with one_blas_thread():
        lattice = Lattice.of(function, tails)
        if lattice.unresolved > STEEP_POLE and lattice.is_unbounded:
            reason = "F has a pole that is not square-integrable, so B is infinite"
            return replace(blank, verdict=NEITHER, reason=reason, upper=np.inf, unity_defect=np.inf)
        if obstacle := _obstacle(lattice):
            return replace(blank, reason=obstacle)
        singular = singular_frequencies(lattice)
        if len(singular) > MOST_SINGULARITIES or len(singular) * lattice.blur > 2:
            return replace(blank, reason="its slow tail holds too many frequencies to be summed")
        gaps = [gap for each in singular for gap in gaps_around(lattice, each, singular)]
        return _judged(*_measured(blank, Zak(lattice, tuple(gaps))))


def compare(activations: Iterable[Any] | Mapping[str, Any]) -> Comparison:
    """Several analyses that print as one table and share one figure. A mapping names them."""
    if isinstance(activations, Mapping):
        analyses = [analyse(each, name=str(name)) for name, each in activations.items()]
    elif isinstance(activations, Iterable) and not isinstance(activations, str):
        analyses = [analyse(each) for each in activations]
    else:
        analyses = [analyse(activations)]
    if not analyses:
        raise InputError("there is nothing to compare; give one or more activations")
    return Comparison(analyses)


def _not_square_integrable(blank: Analysis, tails: Tails) -> Analysis:
    vanishes = tails.decay > 0.02
    habit = f"falls only like |x|^−{tails.decay:.2g}" if vanishes else "does not die away"
    reason = f"F {habit}, so it is not square-integrable and B is infinite"
    defect = np.nan if vanishes else np.inf
    return replace(blank, verdict=NEITHER, reason=reason, upper=np.inf, unity_defect=defect)


def _obstacle(lattice: Lattice) -> str | None:
    if lattice.unresolved > MOST_UNRESOLVED:
        return "F has a pole, noise or detail too fine to integrate"
    if lattice.is_cut_short and not lattice.tails.settles_within(lattice.length / 8):
        return f"F is too wide to sum over ±{lattice.length:,} shifts; narrow it"
    return None


def _measured(blank: Analysis, zak: Zak) -> tuple[Analysis, Extreme, Extreme]:
    lattice, kernel = zak.lattice, ErrorKernel(zak)
    lowest, highest = extreme(zak, 1), extreme(zak, -1)
    has_pole = any(gap.is_pole for gap in zak.gaps)
    is_whole = all(gap.is_pole or np.isfinite(gap.error) for gap in zak.gaps)

    doubt = SIGNIFICANT * (zak.doubt(SIDES).max() + lattice.jitter.max())
    integral = (zak.total @ lattice.panels.weights).item()
    integral = 0.0 if abs(integral) <= SIGNIFICANT * zak.doubt(SIDES).max() else integral
    curve = lattice.panels.curve(zak.total)[1]

    def defect(level: complex) -> float:
        if lattice.is_unbounded or any(gap.is_pole and not gap.frequency for gap in zak.gaps):
            return np.inf
        miss = float(np.abs(curve - level).max())
        return miss if miss > doubt else 0.0 if doubt <= LOOSEST_UNITY else np.nan

    analysis = replace(
        blank,
        lower=0.0 if lowest.is_zero else float(lowest.norm**2) if is_whole else np.nan,
        upper=np.inf if has_pole else float(highest.norm**2) if is_whole else np.nan,
        integral=integral,
        unity_defect=defect(1),
        scaled_defect=defect(integral) / abs(integral) if integral else np.inf,
        floor=kernel.at_zero**0.5,
        order=kernel.order,
        resolution=float(doubt),
        kernel=kernel,
    )
    return analysis, lowest, highest


def _judged(found: Analysis, lowest: Extreme, highest: Extreme) -> Analysis:
    verdict, reason = _verdict(found, lowest)
    warnings = []
    unresolved = found.zak.lattice.unresolved
    for letter, value, each in ("A", found.lower, lowest), ("B", found.upper, highest):
        if 0 < value < np.inf and (share := 2 * each.doubt / each.norm + 3 * unresolved) > ACCURACY:
            warnings.append(f"{letter} is known only to within {100 * share:.2g}%")
    if POORLY_CONDITIONED < found.condition < np.inf:
        gain = f"{found.condition**0.5:.2g}"
        warnings.append(f"the shifts are nearly dependent: weights may be magnified {gain} times")
    return replace(found, verdict=verdict, reason=reason, warnings=tuple(warnings))


def _verdict(found: Analysis, lowest: Extreme) -> tuple[str, str]:
    zak, unseen = found.zak, f"{(SIGNIFICANT * lowest.doubt) ** 2:.0e}"
    if poles := [abs(gap.frequency) for gap in zak.gaps if gap.is_pole]:
        return NEITHER, (
            f"F falls only like |x|^−{zak.lattice.tails.decay:.2g}, so G(ω) is unbounded "
            f"near ω = {min(poles):.4g} and B is infinite"
        )
    if lowest.is_zero and truly_vanishes(zak, lowest):
        place = abs(round(lowest.frequency, 3))
        return NEITHER, (
            f"G(ω) vanishes at ω = {place:g} (it is under {unseen}), so A is 0: "
            "some weights cancel out"
        )
    if lowest.is_zero:
        return UNDECIDED, (
            f"A is under {unseen}, where rounding cannot tell it "
            "from 0; either way the shifts are too nearly dependent to use, so narrow F"
        )
    if unknown := [abs(gap.frequency) for gap in zak.gaps if np.isinf(gap.error)]:
        return UNDECIDED, f"F̂ has detail too fine to resolve near ω = {min(unknown):.4g}"
    stable = "the shifts are stable (0 < A ≤ B < ∞)"
    is_off = found.unity_defect > 0 and np.abs(zak.total - 1) > NOTICEABLE
    if np.any(is_off) and zak.lattice.panels.weights[is_off].sum() < SLIVER:
        return UNDECIDED, (
            f"{stable} and sum to 1 except on a sliver, where F may only be losing digits; "
            "it is Riesz or weak Riesz"
        )
    if found.unity_defect > 0:
        cure = f"; those of F/{found.integral:.6g} do" if found.scaled_defect == 0 else ""
        cure += f", to within {found.resolution:.0e}" if cure and not found.order > 0 else ""
        return WEAK, f"{stable}, but do not sum to 1{cure}"
    # A true partition of unity shows as a zero of E whose order can be read.
    if not found.order > 0 or np.isnan(found.unity_defect):
        return UNDECIDED, (
            f"{stable} and sum to 1 within {found.resolution:.0e}, but a smaller defect may "
            "remain; it is Riesz or weak Riesz"
        )
    return RIESZ, f"{stable} and sum to 1, within {found.resolution:.0e}"
