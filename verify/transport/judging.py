"""Verdicts on a user's answer: choose the tolerances, find the evidence, and ask the kernel."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from verify.allowances import Tolerance
from verify.coupling.answers import decimal
from verify.coupling.model import EXACT_ENTRIES, Model
from verify.coupling.plans import Plan
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.numbers import brief, nearest_float
from verify.kernel.rows import Floats
from verify.kernel.verdicts import Verdict
from verify.results import Result, unknown
from verify.tolerances.costs import Scales, is_free, slacks_of, value_error
from verify.tolerances.digits import Digits
from verify.tolerances.terms import ROUNDOFF_FLOAT32, Terms, covering, is_single, shares
from verify.tolerances.weights import marginal_limits
from verify.transport.cycles import improvement
from verify.transport.forest import Forest
from verify.transport.instances import either_way
from verify.transport.nearby import marginals
from verify.transport.posed import Posed
from verify.transport.repair import quick_bracket
from verify.transport.rounded import may_be_rounded

# Judges a plan that meets the weights. It is given the problem's fields `plan` and `marginals`.
Judge = Callable[[Plan, Fields], Result]


def quick_pass(posed: Posed, entries: Fields, terms: Terms, u: Floats, v: Floats) -> Result | None:
    """A large plan that these potentials show to be optimal, with no solve."""
    if posed.large and (evidence := quick_bracket(posed.model, entries, u, v)):
        plan = Plan(entries, posed.model)
        limits, doubt = marginal_limits(plan, terms, entropic=False)
        gap = Scales.around(plan, terms).tied_gap(*(side.floats for side in evidence["potentials"].values()))
        claim = {"plan": plan, "marginals": limits, "gap": gap}
        if doubt is None and holds(result := posed.checked("plan", claim, evidence)):
            return result
    return None


def check_plan(posed: Posed, entries: Fields, terms: Terms, digits: Digits | None) -> Result:
    return either_way(posed.model, entries, partial(as_printed, posed, check_moves, terms, digits, None))


def check_moves(posed: Posed, entries: Fields, terms: Terms) -> Result:
    """The same for a plan whose orientation is not in doubt."""
    return audited(posed, entries, terms, partial(_judge_gap, posed, terms), None)


def as_printed(
    posed: Posed,
    check: Callable[[Posed, Fields, Terms], Result],
    terms: Terms,
    digits: Digits | None,
    epsilon: Fraction | None,
    entries: Fields,
) -> Result:
    """The verdict of `check`, but no refutation that rounding to the plan's digits can explain."""
    result = check(posed, entries, terms)
    if result.verdict is not Verdict.REFUTED or digits is None or (epsilon and terms.atol is not None):
        return result
    plan = Plan(entries, posed.model)
    if not may_be_rounded(posed, plan, digits, terms, epsilon):
        return result
    miss = covering(max(plan.worst_miss(axis, Tolerance.read(0, 0))[0] for axis in (0, 1)))
    if epsilon is None:
        # Rounding brings no new pair into use, so it excuses only the marginals.
        lenient = check(posed, entries, replace(terms, marginal_atol=miss))
        if lenient.verdict is Verdict.REFUTED:
            return lenient
        advice = f"marginal_atol={decimal(miss)} accepts{' its marginals' if not holds(lenient) else ' it'}"
    else:
        total = digits.error(plan.amounts.floats).max() * posed.model.cost.floats.size
        share = covering(2 * Fraction(total) / posed.model.mass + terms.rtol)
        advice = f"rtol={decimal(share)} with marginal_atol={decimal(miss)} allows for that"
    reason = (
        f"{result.notes[0]} The plan has few digits, and rounding a right one to them can do that. "
        f"Save it in full, or decide: {advice}, and marginal_atol=0 refutes it."
    )
    return undecided(result, reason)


def holds(result: Result) -> bool:
    return result.verdict is Verdict.CERTIFIED


def undecided(result: Result, reason: str, **facts: Fraction) -> Result:
    return unknown(result.statement, reason, **{**result.facts, **facts})


def audited(posed: Posed, entries: Fields, terms: Terms, judge: Judge, epsilon: Fraction | None) -> Result:
    """The marginals come first, and then the judge."""
    if posed.model.cost.has_infinity:
        posed.optimum()  # shows if there is no plan, and may move the weights by rounding
    plan = Plan(entries, posed.model)
    limits, doubt = marginal_limits(plan, terms, entropic=epsilon is not None)
    claim = {"plan": plan, "marginals": limits}
    if plan.audit(limits)[1]:
        if epsilon is None:
            return posed.checked("plan", claim | {"gap": Scales.around(plan, terms).sure_gap}, {})
        return posed.checked("entropic_plan", claim | {"epsilon": epsilon, "distance": terms.rtol}, {})
    result = judge(plan, claim)
    if doubt is None or result.verdict is Verdict.REFUTED:
        return result
    strict = marginal_limits(plan, Terms(terms.rtol, marginal_atol=Fraction()), epsilon is not None)[0]
    _, fault, facts = plan.audit(strict)
    reason = (
        f"{fault or 'A marginal is at the edge of its tolerance.'} That is within a float solver's residual, "
        f"so it is a fault only if so little mass matters: marginal_atol={decimal(doubt)} accepts it, and "
        "marginal_atol=0 refutes it."
    )
    return undecided(result, reason, **facts).annotated(notes=result.notes)


def _judge_gap(posed: Posed, terms: Terms, plan: Plan, claim: Fields) -> Result:
    scales, near = Scales.around(plan, terms), posed.optimum_near(plan)
    if not _is_plainly_slack(scales, near):
        result = posed.checked("plan", {**claim, "gap": scales.sure_gap}, near.evidence())
        if holds(result):
            return result
    evidence, own = posed.optimum().evidence(), posed.optimum_of(own_model(plan))

    def ask(gap: Fraction, **more: object) -> Result:
        return posed.checked("plan", {**claim, "gap": gap}, evidence | more)

    slacks, gap = slacks_of(plan, *own.potentials())
    band = scales.gap_band(slacks, is_free(posed.model, posed.essential_plan()))
    if gap <= band.fails:
        limit, potentials = band.passes if gap <= band.passes else covering(gap), own.evidence()["potentials"]
        if not holds(result := ask(limit, own=potentials)):
            result = ask(limit, own=potentials, exactly=True)
        if holds(result) and gap > band.passes:
            reason = f"The plan costs {brief(gap, 4)} more than the least for its marginals. {_hangs(gap)}"
            facts = {**result.facts, "tolerance": band.passes}
            return unknown(f"The optimality of {plan} in {posed.model}", reason, **facts)
        if holds(result):
            return result
    for more in _rearrangements(posed, plan, own):
        if (result := ask(band.passes, **more)).verdict is not Verdict.UNKNOWN:
            break
    if result.verdict is not Verdict.REFUTED:
        return result
    is_sample = len(more["cheaper"]["part"]) < len(plan.kept)
    whole = f"That saving is on a sample of its entries. On all, it is about {brief(gap, 3).lstrip('~')}."
    return result.annotated(notes=filter(None, [whole * is_sample, improvement(plan, own)]))


@np.errstate(all="ignore")
def _is_plainly_slack(scales: Scales, optimum: Forest) -> bool:
    """Whether a long plan is too far from the optimum for the quick pass to be worth trying."""
    if len(scales.rows) <= EXACT_ENTRIES:
        return False
    u, v = (side.floats for side in optimum.potentials())
    return bool(scales.amounts @ scales.slacks(u, v) > 1e-6 * (abs(u).max() + abs(v).max()))


def _rearrangements(posed: Posed, plan: Plan, own: Forest) -> Iterator[Fields]:
    """Evidence from the best use of ever larger samples of a plan's entries, and at last of them all."""
    count, rng = len(plan.kept), np.random.default_rng(0)
    size = count if count <= EXACT_ENTRIES else EXACT_ENTRIES // 20
    while True:
        part = np.sort(rng.choice(count, size, replace=False)) if size < count else np.arange(count)
        if count > EXACT_ENTRIES:
            own = posed.optimum_of(
                plan.model.between(*(plan.sums(k, plan.kept[part], True)[0] for k in (0, 1)))
            )
        cheaper = {"cheaper": {"part": part, "plan": own.plan()}}
        yield cheaper
        if size >= count:
            yield cheaper | {"own": own.evidence()["potentials"], "exactly": True}
            return
        size *= 8


def _hangs(error: Fraction) -> str:
    return (
        "Whether that is a fault hangs on the scale of the costs that matter: "
        f"atol={decimal(covering(error))} accepts it, and atol=0 refutes it."
    )


def own_model(plan: Plan) -> Model:
    """The problem for the plan's own marginals. A long plan's are near enough, and still have a plan."""
    if len(plan.kept) <= EXACT_ENTRIES:
        return plan.model.between(*(plan.sums(axis, plan.kept, True)[0] for axis in (0, 1)))
    amounts = shares(plan.amounts.take(plan.kept), plan.model.mass)
    counts, sides = np.rint(amounts / amounts.sum() * 2.0**61).astype(np.int64), []
    for groups, count in zip((plan.rows, plan.columns), plan.model.shape, strict=True):
        totals = np.zeros(count, dtype=np.int64)
        np.add.at(totals, groups[plan.kept], counts)
        sides.append(
            Numbers.ratio(totals.astype(object), 2**61).times(plan.model.mass * Fraction(amounts.sum()))
        )
    return plan.model.between(*sides)


def check_value(posed: Posed, value: Fraction, p: int | None, terms: Terms) -> Result:
    """The least cost, or with `p` the p-th root of the least cost per unit of mass."""
    evidence = posed.optimum().evidence()
    model = posed.model
    claim = {"value": value, **({"p": p} if p else {}), "rtol": terms.rtol, "atol": terms.atol or Fraction()}
    result = posed.checked("value", claim, evidence)
    if result.verdict is not Verdict.REFUTED or not terms.rtol:
        return result

    def without_dust(plan: Fields) -> Result:
        if len(plan["rows"]) == len(evidence["plan"]["rows"]):
            return result
        return posed.checked("value", claim | {"nearby": marginals(model, plan)}, evidence | {"plan": plan})

    if holds(other := without_dust(plan := posed.essential_plan())):
        return other
    miss, (error, band) = result.facts["error"], value_error(model, plan, value, p, terms)
    if error <= band.passes:
        return posed.checked("value", claim | {"atol": covering(miss)}, evidence)
    if terms.atol is None and (
        error <= band.fails
        or miss <= _blur_of_points(posed, value, p)
        or holds(without_dust(posed.essential_plan(surely=False)))
    ):
        return undecided(result, f"{result.notes[0]} {_hangs(miss)}")
    return result


def _blur_of_points(posed: Posed, value: Fraction, p: int | None) -> float:
    """How far a value can move between float32 points and the decimals that print them."""
    clouds = [posed.problem[name].floats for name in "xy" if is_single(posed.problem.get(name))]
    rounded = [np.where((x % 1 == 0) & (abs(x) < 2**24), 0, abs(x)) for x in clouds]
    shift = ROUNDOFF_FLOAT32 * sum(float(x.sum(axis=1).max()) for x in rounded)
    if p or not shift:
        return shift
    mass = nearest_float(posed.model.mass)
    if posed.problem["metric"] != "sqeuclidean":
        return mass * shift
    return shift * (2 * (mass * abs(nearest_float(value))) ** 0.5 + mass * shift)


def bracket(posed: Posed, entries: Fields) -> Result:
    """The kernel sums a long plan's cost in any order, and so needs more room than `Plan.cost` does."""
    evidence, plan = posed.optimum().evidence(), Plan(entries, posed.model)
    low, high = plan.cost(plan.kept) if len(plan.kept) > EXACT_ENTRIES else (Fraction(), Fraction())
    margin = (high - low) * (1 + sum(posed.model.shape) // 16)
    return posed.checked("bracket", {"plan": plan}, evidence | {"margins": {"price": margin}})
