"""Bounds on the entropic optimum, and verdicts on an entropic plan."""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial

from verify.allowances import Tolerance
from verify.coupling.answers import decimal
from verify.coupling.entropic import entropic, entropic_distance
from verify.coupling.model import Model, once
from verify.coupling.optimum import spelled
from verify.coupling.plans import Plan
from verify.kernel.certificate import Fields
from verify.kernel.errors import Rejected
from verify.kernel.numbers import brief
from verify.kernel.verdicts import Verdict
from verify.results import Result, unknown
from verify.tolerances.costs import Scales
from verify.tolerances.digits import Digits
from verify.tolerances.terms import Terms, covering, rounded
from verify.transport.instances import either_way
from verify.transport.judging import as_printed, audited, holds, own_model, undecided
from verify.transport.posed import Posed
from verify.transport.sinkhorn import Sinkhorn


def check_entropic_plan(
    posed: Posed, entries: Fields, terms: Terms, digits: Digits | None, epsilon: Fraction
) -> Result:
    bounded = cache(partial(_evidence, posed, epsilon, Terms.read(None, None)))

    def check(posed: Posed, entries: Fields, terms: Terms) -> Result:
        return audited(
            posed, entries, terms, partial(_judge_entropic, posed, terms, epsilon, bounded), epsilon
        )

    return either_way(posed.model, entries, partial(as_printed, posed, check, terms, digits, epsilon))


def entropic_bounds(posed: Posed, epsilon: Fraction, terms: Terms) -> Result:
    """`unknown` unless they are as close as the tolerance."""
    evidence, is_narrow = _evidence(posed, epsilon, terms)
    result = posed.checked("entropic", {"epsilon": epsilon}, evidence)
    if is_narrow or not holds(result):
        return result
    reason = f"It lies {spelled(result.facts['bounds'])}, but floats cannot narrow that to the tolerance."
    return unknown(f"The entropic optimum of {posed.model}", reason)


def _evidence(posed: Posed, epsilon: Fraction, terms: Terms) -> tuple[Fields, bool]:
    """For bounds on the entropic optimum, and whether they are as close as the tolerance."""
    optimum = posed.optimum()
    # The objective's two terms can cancel, so atol defaults to a share of the entropy's unit.
    default = terms.rtol * epsilon * posed.model.mass / 10**4
    tolerance = Tolerance(terms.rtol, default if terms.atol is None else terms.atol)
    for evidence in Sinkhorn(posed.model, optimum, epsilon).attempts():
        with suppress(Rejected):
            low, high = entropic(posed.model, {"epsilon": epsilon}, evidence).facts["bounds"]
            if (room := tolerance.allowance(max(low, -high, Fraction())) - (high - low)) >= 0:
                return _widened(posed.model, epsilon, evidence, room), True
    return _widened(posed.model, epsilon, evidence, None), False


def _widened(model: Model, epsilon: Fraction, evidence: Fields, room: Fraction | None) -> Fields:
    """With a margin for the kernel's floats, if there is room for it. Without one it must use Arb."""
    f, g = (abs(side) for side in evidence["entropic_potentials"].values())
    size = model.a.dot(f) + model.b.dot(g) + epsilon * model.mass * (1 + abs(Fraction(math.log(model.mass))))
    margin = covering(size * (10_000 + 4 * sum(model.shape)) / 10**15)
    margin = margin if room is None else min(margin, rounded(room / 4))
    return {**evidence, "margins": {"objective": margin, "high": margin * ("counts" in evidence["plan"])}}


def _judge_entropic(
    posed: Posed,
    terms: Terms,
    epsilon: Fraction,
    bounded: Callable[[], tuple[Fields, bool]],
    plan: Plan,
    claim: Fields,
) -> Result:
    if not len(plan.kept):
        return unknown(f"The entropic plan in {posed.model}", "Floats cannot measure this plan's distance.")
    claim, evidence = {**claim, "epsilon": epsilon}, bounded()[0]
    band = Scales.around(plan, terms).distance_band(epsilon)
    own, distance = _own_potentials(posed, plan, epsilon, band.passes)
    result = posed.checked("entropic_plan", claim | {"distance": band.passes}, {**evidence, "own": own})
    if terms.atol and not holds(result):
        for attempt in Sinkhorn(posed.model, posed.optimum(), epsilon).attempts():
            other = posed.checked(
                "entropic_plan",
                claim | {"rtol": Fraction(), "atol": terms.atol},
                _widened(posed.model, epsilon, attempt, terms.atol / 100),
            )
            if other.verdict is not Verdict.UNKNOWN:
                return other if holds(other) else result
    if holds(result) or distance is None or distance > band.fails or terms.atol is not None:
        return result
    reason = (
        f"The plan is within {brief(distance, 4)} of the mass from the entropic plan for its marginals, and "
        f"the tolerance is {decimal(band.passes)}. Rounding can do that, and so can a solver that stops on "
        f"the objective: rtol={decimal(covering(distance * 11 / 10))} accepts it, and atol=0 does not."
    )
    return undecided(result, reason)


def _own_potentials(
    posed: Posed, plan: Plan, epsilon: Fraction, limit: Fraction
) -> tuple[Fields, Fraction | None]:
    """Entropic potentials for the plan's own marginals, as exact as the limit on its distance needs, and the
    bound on that distance that they give."""
    own, high = own_model(plan), None
    for potentials in Sinkhorn(own, posed.optimum_of(own), epsilon).refinements():
        with suppress(Rejected):
            low, high = once(entropic_distance, potentials, plan, epsilon, limit)
            if high <= limit or (low > limit and high < low * Fraction(11, 10)):
                break
    return potentials, high
