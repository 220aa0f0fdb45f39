"""Format 1 had checkers for transport, with rules for tolerances. This states theorems, with numbers.

Each marginal had `rtol` of the whole mass, and the cost was compared with the optimum for the given weights.
A note says so where today's rules, on the same evidence, would not give the same verdict.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verify.allowances import Tolerance
from verify.coupling import questions
from verify.coupling.answers import Comparison, distance, read_tolerance
from verify.coupling.costs import Cost, row_blocks
from verify.coupling.entropic import entropic_distance, read_epsilon
from verify.coupling.model import Bracket, Model
from verify.coupling.plans import Plan
from verify.kernel.arrays import ROUNDING_FLOAT32
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import Interval
from verify.kernel.errors import Rejected, require
from verify.kernel.numbers import brief, exact, integer
from verify.kernel.verdicts import Conclusion, Verdict
from verify.migration import Part
from verify.tolerances.costs import Scales, is_free, slacks_of, value_error
from verify.tolerances.terms import Terms
from verify.tolerances.weights import marginal_limits, transposed, without_dust

# An optimum below this share of the smallest cost times the mass counted as 0.
_NEGLIGIBLE = Fraction(1, 10**12)
_LATER_FIELDS = ("nearby", "gap", "distance")

# A verdict by today's rules, if the evidence shows it, and its reason.
Opinion = tuple[Verdict | None, str]


def upgrade(part: Part) -> Part:
    part = replace(part, problem={k: x for k, x in part.problem.items() if k not in _LATER_FIELDS})
    restate = {
        "transport.plan": _upgrade_plan,
        "transport.value": _upgrade_value,
        "transport.entropic_plan": _upgrade_entropic_plan,
        "transport.infeasible": _upgrade_infeasible,
    }.get(part.kind)
    model = Model(part.problem)
    part = restate(part, model) if restate else part
    found = _instance(part, model)
    return Part("numeric.instance", found.problem, dict(found.evidence), part.notes, wording=found.wording)


def reworded(part: Part) -> Conclusion:
    require(part.kind == "numeric.instance", "only a theorem at arrays has a subject")
    return questions.reworded(part.problem)


def _instance(part: Part, model: Model) -> questions.Instance:
    return questions.Question(part.kind.partition(".")[2], part.problem, part.evidence).instance(model)


def _upgrade_plan(part: Part, model: Model) -> Part:
    plan, fields = Plan(part.problem["plan"], model), _marginals(part, model)
    bracket = Bracket.read(part.evidence, model)
    best = _best(model, bracket)
    if not plan.audit(fields["marginals"])[1]:
        for exactly in (False, True):  # a long plan was priced exactly only where floats could not decide
            rule = _at_zero(
                model, plan.cost(plan.kept, exactly), bracket.bounds, read_tolerance(part.problem), 0
            )
            if rule is not None:
                fields, part = (
                    {**fields, **rule},
                    replace(part, evidence={**part.evidence, "exactly": exactly}),
                )
                break

    def judge(plan: Plan, terms: Terms) -> Opinion:
        slacks, gap = slacks_of(plan, bracket.u, bracket.v)
        band = Scales.around(plan, terms).gap_band(slacks, is_free(model, best))
        verdict = (
            Verdict.CERTIFIED
            if gap <= band.passes
            else Verdict.UNKNOWN
            if gap <= band.fails
            else Verdict.REFUTED
        )
        return verdict, (
            f"The plan costs up to {brief(gap, 4)} more than the least for its own marginals, "
            f"and the tolerance is {brief(band.passes, 4)}."
        )

    return _noted(part, model, fields, _plan_opinion(plan, _terms(part), judge, entropic=False))


def _upgrade_entropic_plan(part: Part, model: Model) -> Part:
    plan, epsilon = Plan(part.problem["plan"], model), read_epsilon(part.problem["epsilon"], model)

    def judge(plan: Plan, terms: Terms) -> Opinion:
        limit = Scales.around(plan, terms).distance_band(epsilon).passes
        with suppress(Rejected):
            low, high = entropic_distance(part.evidence["entropic_potentials"], plan, epsilon, limit)
            if high <= limit or low > limit:
                return Verdict.CERTIFIED if high <= limit else Verdict.REFUTED, (
                    f"Its distance from the entropic plan for its marginals is {brief(low, 4)} to "
                    f"{brief(high, 4)} of the mass, and the tolerance is {brief(limit, 4)}."
                )
        return None, "They ask for its distance from the entropic plan, which the objective hardly shows."

    terms = replace(_terms(part), atol=None)
    return _noted(part, model, _marginals(part, model), _plan_opinion(plan, terms, judge, entropic=True))


def _upgrade_value(part: Part, model: Model) -> Part:
    value, tolerance = exact(part.problem["value"], "the value"), read_tolerance(part.problem)
    p = integer(part.problem["p"], "p", 1, 2) if "p" in part.problem else 0
    bracket = Bracket.read(part.evidence, model)
    best = _best(model, bracket)
    essential = best["amounts"].dot(model.cost.exact(best["rows"], best["columns"]))
    optima = [bracket.bounds, (essential, essential)] if tolerance.rtol else [bracket.bounds]
    error, band = value_error(model, best, value, p, _terms(part))
    if error < band.passes or any(_compare(model, (value, value), x, tolerance, p).passes for x in optima):
        opinion = Verdict.CERTIFIED, "The value is off by no more than rounding."
    else:
        verdict = Verdict.UNKNOWN if error <= band.fails and not tolerance.atol else Verdict.REFUTED
        opinion = verdict, "The optimum is too near 0 for rtol to give the error a scale: that takes an atol."
    return _noted(part, model, _at_zero(model, (value, value), bracket.bounds, tolerance, p) or {}, opinion)


def _upgrade_infeasible(part: Part, model: Model) -> Part:
    shortfall = _instance(part, model).wording.facts["shortfall"]
    if shortfall > ROUNDING_FLOAT32 * model.mass or model.a.denominator == model.b.denominator == 1:
        return part
    note = (
        "This format 1 certificate takes the weights as exact. If they are rounded, so small a shortfall "
        "may be only that, and solving again would find a plan."
    )
    return replace(part, notes=(note,))


def _terms(part: Part) -> Terms:
    tolerance = read_tolerance(part.problem)
    return Terms(tolerance.rtol, tolerance.atol or None)


def _marginals(part: Part, model: Model) -> dict[str, Any]:
    allowed = read_tolerance(part.problem).rtol * model.mass
    return {"marginals": {"rtol": 0, "atol": allowed, "negative": allowed, "forbidden": 0}}


def _best(model: Model, bracket: Bracket) -> Fields:
    plan = bracket.plan
    return without_dust(model, {"rows": plan.rows, "columns": plan.columns, "amounts": plan.amounts})


def _plan_opinion(
    plan: Plan, terms: Terms, judge: Callable[[Plan, Terms], Opinion], entropic: bool
) -> Opinion:
    def opinion(plan: Plan) -> Opinion:
        limits, doubt = marginal_limits(plan, terms, entropic)
        if fault := plan.audit(limits)[1]:
            return Verdict.REFUTED, fault
        verdict, reason = judge(plan, terms)
        if doubt and verdict is not Verdict.REFUTED:
            return (
                Verdict.UNKNOWN,
                "A light point misses its weight, though by no more than a solver's residual.",
            )
        return verdict, f"Its marginals pass. {reason}"

    found, (m, n) = opinion(plan), plan.model.shape
    if found[0] is Verdict.REFUTED and m == n:
        turned = transposed({"rows": plan.rows, "columns": plan.columns, "amounts": plan.amounts})
        if opinion(Plan(turned, plan.model))[0] is Verdict.CERTIFIED:
            return Verdict.UNKNOWN, "The plan passes only when transposed."
    return found


def _noted(part: Part, model: Model, fields: Fields, opinion: Opinion) -> Part:
    problem, (verdict, reason) = {**part.problem, **fields}, opinion
    recorded = _instance(replace(part, problem=problem), model).wording.verdict
    today = (
        f"today's rules would not call the answer {recorded}" if verdict else "today's rules cannot decide"
    )
    note = (
        "This format 1 certificate holds under the tolerances in its statement. "
        f"On its evidence, {today}, so check again. {reason}"
    )
    return Part(part.kind, problem, part.evidence, () if verdict is recorded else (note,))


def _compare(model: Model, answer: Interval, optimum: Interval, tolerance: Tolerance, p: int) -> Comparison:
    return Comparison.of("answer", answer, distance(optimum, model.mass, p) if p else optimum, tolerance)


def _at_zero(
    model: Model, answer: Interval, optimum: Interval, tolerance: Tolerance, p: int
) -> Fields | None:
    """At an optimum of 0, rtol was relative to moving all the mass at the smallest nonzero cost.

    Returns the fields that say so, which are none elsewhere; or None if the answer is too wide to decide.
    """
    comparison, fields = _compare(model, answer, optimum, tolerance, p), {}
    if not comparison.passes and tolerance.rtol:
        below, above = (end * model.mass for end in _smallest_nonzero(model.cost))
        if above and max(optimum[0], -optimum[1]) <= _NEGLIGIBLE * above:
            low, high = map(
                tolerance.allowance, distance((below, above), model.mass, p) if p else (below, above)
            )
            low = low if max(map(abs, optimum)) <= _NEGLIGIBLE * below else comparison.allowance[0]
            comparison = replace(comparison, allowance=(low, max(high, comparison.allowance[1])))
            fields = {"rtol": Fraction(), "atol": comparison.allowance[comparison.fails]}
    return fields if comparison.passes or comparison.fails else None


def _smallest_nonzero(cost: Cost) -> Interval:
    """Bounds on the least size of a finite cost other than 0, or 0 if there is none."""
    lows: list[Fraction] = []
    highs: list[Fraction] = []
    for block in row_blocks(cost.floats):
        sizes = abs(cost.floats[block])
        cut = sizes.min(where=sizes > cost.error, initial=math.inf) + 4 * cost.error
        rows, columns = np.nonzero((sizes <= cut) & cost.allowed(block, slice(None)))
        low = cost.exact(rows + block.start, columns)
        high = cost.exact(rows + block.start, columns, up=True) if cost.error else low
        for found, near in ((lows, low), (highs, high)):
            found += [Fraction(abs(top), near.denominator) for top in set(near.numerators) if top]
    return min(lows, default=Fraction()), min(highs, default=Fraction())
