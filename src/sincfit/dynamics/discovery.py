"""`sincfit.discover`: from records to a model and a verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sincfit.dynamics import verdict as checks
from sincfit.dynamics.candidates import Candidates, Listing, candidates
from sincfit.dynamics.centring import centred
from sincfit.dynamics.estimation import Estimate, Problem
from sincfit.dynamics.experiments import Experiments, experiments
from sincfit.dynamics.finishing import (
    equations_at,
    equations_of,
    on_all_nodes,
    states_at_samples,
)
from sincfit.dynamics.model import Model, Run
from sincfit.dynamics.records import Nodes, Record, nodes_of
from sincfit.dynamics.regression import Smoother, regress, smoothed
from sincfit.dynamics.search import RIVALRY, Search
from sincfit.dynamics.variables import Variables
from sincfit.support.arrays import Mask, as_positive
from sincfit.support.errors import InputError
from sincfit.support.options import Seed, as_rng
from sincfit.support.progress import progress_count
from sincfit.support.reports import warn_of
from sincfit.support.threads import one_blas_thread

# Terms are chosen on this many nodes at most, and on fewer if their design has more cells.
SEARCH_NODES, SEARCH_CELLS = 3000, 6 * 10**7
# The least nodes a record, where it has the samples: for the search, and for the final estimate.
COARSE, FINE = 128, 1024
# The curves only start the joint estimate, so past this many samples they seek no tones or warps.
MANY_SAMPLES = 2500
MOST_RIVALS = 4
SLIGHT_SLIP = 0.002  # of a derivative: what the last fit may need just to converge through chaos


def discover(
    t: Any,
    x: Any,
    *,
    names: Sequence[str] | None = None,
    inputs: Any = None,
    input_names: Sequence[str] | None = None,
    hold: bool | None = None,
    order: int = 1,
    degree: int | None = None,
    terms: Sequence[str] | str = (),
    explicit_time: bool = False,
    known: Mapping[str, str] | None = None,
    require: Listing | None = None,
    forbid: Listing | None = None,
    method: str = "joint",
    smoother: Smoother | None = None,
    threshold: float | None = None,
    time_unit: str | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Model:
    """Find the differential equations that noisy records obey, and say how far to trust them.

    Parameters
    ----------
    t, x : times (n,) and states (n,) or (n, states), or lists of them for several records.
        NaN marks a missing value.
    names : of the states; a DataFrame's own by default.
    inputs, input_names : measured inputs, shaped and named like the states.
    hold : whether inputs keep their value until their next sample. By default those that move in
        steps or leaps do, and the others follow a smooth curve.
    order : 2 finds the accelerations of states that are positions.
    degree : the highest degree of polynomial. By default it goes up to 3 as needed.
    terms : further candidates: formulas such as "cos(1.2*t)", or "trig" for the sines and cosines
        of the states and their products.
    explicit_time : let `t` be a factor of the polynomial terms.
    known : for some states, a part of the right-hand side with its coefficients: {"x": "10*y"}.
    require, forbid : for some states, terms that must or must not appear: {"x": ["1", "x*y"]}.
        Forbidding "*" leaves only the known and the required ones.
    method : "joint" refines states and coefficients together; "paper" smooths, differentiates
        and regresses.
    smoother : for the paper's method, a function of (t, y) that returns one of (t, nu), such as
        `scipy.interpolate.make_smoothing_spline`. `sincfit.fit` by default.
    threshold : for the paper's method, drop coefficients under this size, instead of searching.
    time_unit : for dates, the unit of time in the equations, as in `sincfit.fit`.
    rng : seeds the restarts of the search for terms.
    progress : count the work on standard error if it takes a while.

    Raises ValueError for data that show no dynamics, and warns with `FitWarning` if the verdict
    is "poor".

    Examples
    --------
    >>> t = np.linspace(0, 5, 100)
    >>> print(discover(t, np.exp(-2 * t), names=["x"]).equations["x"].n(4))
    -2.0*x
    """
    _check_options(order, method, smoother, threshold)
    given = experiments(t, x, inputs, names, input_names, time_unit)
    variables = Variables(given.names, given.input_names, order)
    offered = candidates(
        variables, degree, terms, explicit_time, known or {}, require or {}, forbid or {}
    )
    generator = as_rng(rng)
    # Trial models overflow all the time, and are recognised by their results.
    with one_blas_thread(), np.errstate(all="ignore"), progress_count(progress) as report:
        report("smoothing")
        steady = method == "joint" and sum(len(t) for t, _, _ in given.records) > MANY_SAMPLES
        records = [Record.of(*record, given.names, hold, steady) for record in given.records]
        _require_dynamics(records)
        coarse = nodes_of(records, order, COARSE)
        search = _search(coarse, offered, generator, lambda: report("trying models"))
        if method == "joint":
            search = _run(search, offered.levels, may_centre=not (require or forbid))
            best = _best(search)
            report("refining")
            whole = on_all_nodes(best, nodes_of(records, order, FINE))
            final, converged = whole or best, whole is not None
            system = equations_at(final)
            curves = states_at_samples(final)
        else:
            curves = [smoothed(record, order, smoother) for record in records]
            weights, errors = regress(records, curves, offered, threshold, generator)
            free = (weights != 0) | offered.required
            search.judge(free)
            final = best = _best(search)
            converged = True
            system = equations_of(best.problem, free, weights, errors)
            search.improve(rounds=1)
        report("checking")
        forecast = checks.forecast(best)
        verdict = _verdict(search, best, final, forecast)
    nodes = best.problem.nodes
    predicted = np.column_stack([nodes.t, forecast.states])
    runs = [
        Run(record.t, record.y, *curves[index], predicted[nodes.record == index])
        for index, record in enumerate(records)
    ]
    noise = dict(zip(given.names, np.sqrt(final.noise.measurement).tolist(), strict=False))
    notes = tuple(_notes(given, records, offered, final, converged))
    if verdict.level == "poor":
        warn_of(["the equations are poor: " + "; ".join(verdict.reasons)])
    return Model(system, verdict, tuple(runs), noise, notes, given.several)


def _check_options(
    order: int, method: str, smoother: Smoother | None, threshold: float | None
) -> None:
    if order not in (1, 2):
        raise InputError(f"order must be 1 or 2, not {order}")
    if method not in ("joint", "paper"):
        raise InputError(f"method must be 'joint' or 'paper', not {method!r}")
    if method != "paper" and (smoother is not None or threshold is not None):
        raise InputError("a smoother or a threshold belongs to the paper's method; choose that too")
    if threshold is not None:
        as_positive(threshold, "threshold")


def _require_dynamics(records: Sequence[Record]) -> None:
    if all(channel.is_noise for record in records for channel in record.smooth.channels):
        raise InputError(
            "no sample predicts the next: the record is noise, or undersampled; "
            "sample the system more often"
        )


def _search(
    nodes: Nodes, offered: Candidates, rng: np.random.Generator, tick: Callable[[], object]
) -> Search:
    allowed = offered.levels[-1]
    most = min(SEARCH_NODES, SEARCH_CELLS // (len(allowed) * max(int(allowed.sum()), 1)))
    problem = Problem(nodes.thinned(most), offered.library, offered.known)
    if len(undefined := np.flatnonzero(~np.isfinite(problem.columns).all(axis=1))):
        library = offered.library
        term = library.variables.named(library.expression(library.terms[undefined[0]]))
        raise InputError(f"the term {term} is not finite over the range of the data; leave it out")
    return Search(problem, offered.required, allowed, offered.degrees, rng, tick)


def _run(search: Search, levels: list[Mask], may_centre: bool) -> Search:
    """The search once it has run, or the same search in centred variables if that did better."""
    searches = [search]
    if may_centre and (problem := centred(search.problem)):
        searches.append(replace(search, problem=problem, judged={}))
    for each in searches:
        each.run(levels)
    return min(
        searches, key=lambda s: s.best.cost + s.plain[s.best.free].sum() if s.judged else np.inf
    )


def _best(search: Search) -> Estimate:
    if not search.judged:
        raise InputError(
            "no model could be followed from one sample to the next: the record is undersampled, "
            "or the known terms are wrong; sample the system more often, or check them"
        )
    return search.best


def _verdict(
    search: Search, best: Estimate, final: Estimate, forecast: checks.Forecast
) -> checks.Verdict:
    nodes, problem, ranked = best.problem.nodes, best.problem, search.ranked()
    own = next(score for score, estimate in ranked if estimate is best)
    rivals = [
        checks.Rival(equations_at(each), score - own)
        for score, each in ranked
        # Any model fits about as well with one more term; that is a rival only if it nearly wins.
        if each is not best and score < own + RIVALRY / (4 if each.free[best.free].all() else 1)
    ][:MOST_RIVALS]
    residual = np.sqrt(best.noise.measurement) / nodes.curve_noise
    slip, overall = (np.sqrt(each.noise.slip / nodes.step) / nodes.speed for each in (best, final))
    if not slip.any() and overall.max() > SLIGHT_SLIP:
        slip = overall
    return checks.Verdict(
        residual=tuple(residual[nodes.is_measured].tolist()),
        slip=tuple(slip[problem.driven].tolist()),
        prediction_error=forecast.error,
        prediction_noise=forecast.noise,
        horizon=forecast.horizon,
        undersampled=checks.is_undersampled(best),
        rivals=tuple(rivals),
        missing_terms=checks.missing_terms(search, best),
    )


def _notes(
    given: Experiments,
    records: Sequence[Record],
    offered: Candidates,
    final: Estimate,
    converged: bool,
) -> Iterator[str]:
    if not converged:
        yield "the last fit, on every sample, did not converge; these are the search's coefficients"
    if given.time_unit:
        yield f"the unit of time is 1 {given.time_unit}"
    if given.stacked:
        yield f"time restarts, so the rows were taken as {len(records)} separate runs"
    if held := [
        name
        for name, is_held in zip(given.input_names, final.problem.nodes.held, strict=True)
        if is_held
    ]:
        yield f"held from each sample to the next: {', '.join(held)}"
    if wild := sum(int(record.smooth.outliers.sum()) for record in records):
        yield f"wild values set aside: {wild:,}"
    if missing := sum(sum(record.smooth.skipped) for record in records):
        yield f"values missing: {missing:,}"
    if final.noise.growth:
        yield "the noise grows with the value, and samples were weighted to suit"
    if final.problem.library.centre:
        yield "large offsets make the terms nearly cancel, so copy coefficients from the JSON"
    if offered.note:
        yield offered.note
